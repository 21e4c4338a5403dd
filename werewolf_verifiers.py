"""The text environment for the `verifiers` library: `vf-eval werewolf-verifiers`."""

import asyncio
from typing import Any

from werewolf_sim.base.errors import InputError
from werewolf_sim.base.spelling import whole_number
from werewolf_sim.training import Episode, TextEnv

try:
    import verifiers as vf
    from datasets import Dataset
except ImportError:
    raise ImportError(
        'werewolf-verifiers needs verifiers. In the clone, run: pip install ".[verifiers]"'
    ) from None

__all__ = ["load_environment"]


def load_environment(deals: int = 1000, eval_deals: int = 100, **keys: Any) -> Any:
    """An example is a deal, and its rollouts are a group. `keys` are those of TextEnv."""
    env = TextEnv(**keys)
    if len(env.reset(0).learners) > 1:
        raise InputError("A rollout is one seat's conversation. Give one learner, or none for any.")

    def examples(first: int, size: int) -> Any:
        # A rollout's real prompt comes from its episode, which is played only when it is needed.
        rows = [
            {"question": f"Deal {seed}", "info": {"seed": seed}}
            for seed in range(first, first + size)
        ]
        return Dataset.from_list(rows)

    held_out = whole_number("eval_deals", eval_deals, 1, 10**6)
    return _Werewolf(
        env,
        dataset=examples(held_out, whole_number("deals", deals, 1, 10**6)),
        eval_dataset=examples(0, held_out),
        rubric=vf.Rubric([total_reward, won, usable_replies], weights=[1, 0, 0]),
    )


def total_reward(state: Any) -> float:
    return float(sum(state["episode"].rewards.values()))


def won(state: Any) -> float:
    return float(any(state["episode"].won.values()))


def usable_replies(state: Any) -> float:
    steps = state["episode"].steps
    return float(sum(step.error is None for step in steps) / max(1, len(steps)))


class _Werewolf(vf.MultiTurnEnv):  # type: ignore[misc]
    def __init__(self, env: TextEnv, **keys: Any) -> None:
        super().__init__(**keys)
        self._env = env

    async def setup_state(self, state: Any) -> Any:
        episode = state["episode"] = await asyncio.to_thread(self._env.reset, state["info"]["seed"])
        system, user = (message["content"] for message in episode.conversation())
        state["prompt"] = [vf.SystemMessage(content=system), vf.UserMessage(content=user)]
        return state

    async def env_response(self, messages: Any, state: Any, **_: Any) -> Any:
        episode: Episode = state["episode"]
        await asyncio.to_thread(episode.step, messages[-1].content or "")
        if episode.over:
            state["final_env_response"] = []
            return []
        return [vf.UserMessage(content=episode.conversation()[-1]["content"])]
