"""What a run's model calls would come to, found by rehearsing some games with bots."""

from dataclasses import dataclass
from os.path import commonprefix

from msgspec import structs

from werewolf_sim.agents.heuristic import HeuristicAgent
from werewolf_sim.engine.moderator import derive
from werewolf_sim.llm import tokens
from werewolf_sim.runner.plan import Plan

REASONING_TOKENS, JSON_TOKENS = 90, 35
_WORD = {"en": "words ", "zh": "发言"}
_REHEARSALS = 12


@dataclass
class Estimate:
    games: int = 0
    calls: float = 0
    prompt_tokens: float = 0
    cached_tokens: float = 0
    completion_tokens: float = 0
    cost: float | None = None  # with every repeated start of a prompt served from the cache
    cost_uncached: float | None = None


def estimate(plan: Plan, numbers: list[int]) -> dict[str, Estimate]:
    """Each model agent's share of the games `numbers`."""
    slots = plan.schedule.slots
    totals = {}
    for name, entrant in plan.roster.items():
        if entrant.is_model:
            own = [number for number in numbers if name in slots[(number - 1) % len(slots)]]
            totals[name] = total = Estimate(len(own))
            for sample in _by_slot(own, len(slots)):
                rehearsed = sample[: max(2, _REHEARSALS * len(sample) // len(own))]
                for number in rehearsed:
                    _rehearse(plan, number, name, total, len(sample) / len(rehearsed))
            if price := entrant.spec.price:
                read, written = total.prompt_tokens, total.completion_tokens
                total.cost = price.of(read, total.cached_tokens, written)
                total.cost_uncached = price.of(read, 0, written)
    return totals


def _shared_start(one: str, other: str) -> str:
    return commonprefix([one, other])  # noqa: RUF071 - by character, as meant


def _by_slot(numbers: list[int], per_deal: int) -> list[list[int]]:
    groups: dict[int, list[int]] = {}
    for number in numbers:
        groups.setdefault(number % per_deal, []).append(number)
    return list(groups.values())


def _rehearse(plan: Plan, number: int, name: str, total: Estimate, weight: float) -> None:
    fixture = plan.schedule.fixture(number)
    game, word, last_prompt = plan.schedule.start(fixture), _WORD[plan.language], ""
    # No name is in these seeds, so that agents which are alike get the same estimate.
    seeds = (derive(fixture.seed, "rehearsal", seat) for seat in range(len(fixture.roles)))
    bots = [HeuristicAgent.seeded(seed, plan.language) for seed in seeds]
    while not game.over:
        observation = game.observe(game.pending[0])
        action = bots[observation.seat - 1].act(observation)
        entrant = plan.roster[fixture.lineup[observation.seat - 1]]
        if entrant.is_model and action.text:
            action = structs.replace(action, text=word * entrant.spec.speech_words)
        if entrant.name == name:
            reasons = entrant.spec.style != "direct"
            notes = [word * 33] * 3 if reasons else []
            prompt = "".join(m["content"] for m in entrant.prompter.messages(observation, notes))
            written = tokens.estimate(action.text) + JSON_TOKENS + REASONING_TOKENS * reasons
            total.calls += weight
            total.prompt_tokens += weight * tokens.estimate(prompt)
            total.cached_tokens += weight * tokens.estimate(_shared_start(prompt, last_prompt))
            total.completion_tokens += weight * min(written, entrant.spec.max_tokens or written)
            last_prompt = prompt
        game.act(observation.seat, action)
