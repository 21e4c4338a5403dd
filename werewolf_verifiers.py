"""The text environment as a task set of the `verifiers` library: `vf-eval werewolf-verifiers`."""

import asyncio
from collections.abc import Iterator
from functools import cached_property
from typing import Any

from werewolf_sim.base.errors import InputError
from werewolf_sim.training import TextEnv

try:
    import verifiers.v1 as vf
    from verifiers.v1.harnesses.null import NullHarnessConfig
except ImportError:
    raise ImportError(
        'werewolf-verifiers needs verifiers. In the clone, run: pip install ".[verifiers]"'
    ) from None

__all__ = ["WerewolfEnv", "WerewolfTaskset"]


class WerewolfConfig(vf.TasksetConfig):  # type: ignore[misc]
    """A task is a deal. `game` has the arguments of TextEnv."""

    first_deal: int = 0
    deals: int = 1000
    game: dict[str, Any] = {}


class Deal(vf.TaskData):  # type: ignore[misc]
    seed: int


class WerewolfTask(vf.Task[Deal, vf.State, vf.TaskConfig]):  # type: ignore[misc]
    pass


class WerewolfTaskset(vf.Taskset[WerewolfTask, WerewolfConfig]):  # type: ignore[misc]
    def load(self) -> Iterator[WerewolfTask]:
        with TextEnv(**self.config.game) as env:
            episode = env.reset(0)
        if len(episode.learners) > 1:
            raise InputError(
                "A rollout is one seat's conversation. Give one learner, or none for any."
            )
        # Every seat has the same rules. Its first question is known only once its deal is played.
        rules = episode.conversation()[0]["content"]
        for seed in range(self.config.first_deal, self.config.first_deal + self.config.deals):
            deal = Deal(name=f"deal {seed}", prompt=None, system_prompt=rules, seed=seed)
            yield WerewolfTask(deal, self.config.task)


class WerewolfEnvConfig(vf.EnvConfig):  # type: ignore[misc]
    """The player only chats, so it needs neither tools nor a sandbox."""

    player: vf.AgentConfig = vf.AgentConfig(
        harness=NullHarnessConfig(id="null"), runtime=vf.SubprocessConfig(), network_notice=False
    )


class WerewolfEnv(vf.Env[WerewolfEnvConfig]):  # type: ignore[misc]
    @cached_property
    def _text_env(self) -> TextEnv:
        return TextEnv(**self.config.taskset.game)

    async def run(self, task: WerewolfTask, agents: Any) -> None:
        episode = await asyncio.to_thread(self._text_env.reset, task.data.seed)
        async with agents.player.interaction(task) as chat:
            while not episode.over:
                turn = await chat.turn(episode.conversation()[-1]["content"])
                if turn.terminated:
                    break
                await asyncio.to_thread(episode.step, turn.last_reply or "")
        usable = sum(step.error is None for step in episode.steps) / max(1, len(episode.steps))
        chat.trace.record_reward("total_reward", sum(episode.rewards.values()))
        chat.trace.record_metrics(
            {"won": float(any(episode.won.values())), "usable_replies": usable}
        )
