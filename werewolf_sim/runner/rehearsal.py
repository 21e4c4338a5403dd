"""The model calls of a game, foreseen by letting bots play its deal and rendering the real prompts."""

from collections import Counter, defaultdict
from pathlib import Path
from typing import NamedTuple

from werewolf_sim.agents.heuristic import HeuristicAgent
from werewolf_sim.engine.actions import Action
from werewolf_sim.engine.draws import derive
from werewolf_sim.engine.observation import Observation
from werewolf_sim.experiment.plan import Plan
from werewolf_sim.experiment.roster import Entrant
from werewolf_sim.language import tokens
from werewolf_sim.runner.estimate import Calls, reply_tokens, speech_tokens
from werewolf_sim.store.database import FILE_NAME
from werewolf_sim.store.reader import Reader

_RECALLED_TOKENS = 160
_MOST_DEALS, _MOST_GAMES = 12, 1200


class _PromptSize(NamedTuple):
    shared: float  # The rules and the public record, which later prompts repeat.
    private: float


class Rehearsal:
    """Each deal is played once, and its prompts rendered once for agents whose prompts are alike.

    The line-ups of a deal then differ only by arithmetic, so many models cost little more than one.
    """

    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        self._moves: dict[int, list[tuple[Observation, Action]]] = {}
        self._sizes: dict[tuple[int, object], list[_PromptSize]] = {}
        self._prompt_kinds = {
            name: (e.prompter.fingerprint(), e.spec.prompt_style)
            for name, e in plan.roster.items()
            if e.is_model
        }

    def of_games(self, numbers: list[int]) -> dict[str, Calls]:
        """Each model agent's calls in these games, from the same line-ups in the first deals."""
        plan, per_deal = self._plan, len(self._plan.schedule.slots)
        deals = range(max(1, min(_MOST_DEALS, _MOST_GAMES // per_deal, plan.games // per_deal)))
        totals = {name: Calls() for name, entrant in plan.roster.items() if entrant.is_model}
        for slot, count in Counter((number - 1) % per_deal for number in numbers).items():
            models = totals.keys() & plan.schedule.slots[slot]
            for name in models:
                totals[name].pieces += count
            for deal in deals if models else ():
                for name, calls in self.of_game(deal * per_deal + slot + 1).items():
                    totals[name].add(calls, count / len(deals))
        return totals

    def of_game(self, number: int) -> dict[str, Calls]:
        """The calls of each model agent that has a seat in it."""
        fixture = self._plan.schedule.fixture(number)
        seated = [self._plan.roster[name] for name in fixture.lineup]
        totals: dict[str, Calls] = defaultdict(Calls)
        already_cached: dict[str, float] = defaultdict(float)
        # Models say more than bots, so their speeches lengthen the prompts that follow.
        more_by_day = more_by_night = 0.0
        for index, (observation, action) in enumerate(self.moves_of(number)):
            entrant = seated[observation.seat - 1]
            if not entrant.is_model:
                continue
            spec, size = entrant.spec, self._sizes_of(number, entrant)[index]
            reasons, shared = entrant.prompter.options.asks_for_reasoning, size.shared + more_by_day
            private = (
                size.private + more_by_night * observation.is_wolf + _RECALLED_TOKENS * reasons
            )
            speech = speech_tokens(entrant, observation) if action.text else 0
            cached = min(shared, already_cached[entrant.name])
            written = 0 if spec.breakpoints == "none" else shared - cached
            call = Calls(1, shared + private, cached, written, reply_tokens(entrant, speech))
            totals[entrant.name].add(call, 1)
            already_cached[entrant.name] = shared
            more = max(0, speech - tokens.estimate(action.text))
            more_by_night += more * (observation.phase == "night")
            more_by_day += more * (observation.phase != "night")
        return totals

    def _deal_of(self, number: int) -> int:
        """Each board's games count as a deal of their own here."""
        return (number - 1) // len(self._plan.schedule.matchups)

    def moves_of(self, number: int) -> list[tuple[Observation, Action]]:
        deal, schedule = self._deal_of(number), self._plan.schedule
        if deal not in self._moves:
            fixture = schedule.fixture(number)
            game, moves = schedule.start(fixture), []
            seeds = (derive(fixture.seed, "rehearsal", seat) for seat in range(game.board.size))
            bots = [HeuristicAgent.seeded(seed, self._plan.language) for seed in seeds]
            while not game.over:
                observation = game.observe(game.pending[0])
                moves.append((observation, bots[observation.seat - 1].act(observation)))
                game.act(observation.seat, moves[-1][1])
            self._moves[deal] = moves
        return self._moves[deal]

    def _sizes_of(self, number: int, entrant: Entrant) -> list[_PromptSize]:
        key = (self._deal_of(number), self._prompt_kinds[entrant.name])
        if key not in self._sizes:
            self._sizes[key] = [_size(entrant, seen) for seen, _ in self.moves_of(number)]
        return self._sizes[key]


def games_left(plan: Plan, folder: Path) -> list[int]:
    stored: set[int] = set()
    if (folder / FILE_NAME).exists():
        with Reader(folder) as run:
            stored = run.game_numbers()
    return [number for number in range(1, plan.games + 1) if number not in stored]


def rarest_role_share(plan: Plan) -> float:
    """For the agent and role that meet least often, the deals in which they meet for each game played."""
    schedule, deals = plan.schedule, defaultdict(set)
    size = schedule.boards[0].size
    games = schedule.per_deal * size * max(1, _MOST_GAMES // schedule.per_deal // size)
    for fixture in map(schedule.fixture, range(1, games + 1)):
        for holder in zip(fixture.lineup, fixture.roles, strict=True):
            deals[holder].add(fixture.deal)
    return min(map(len, deals.values())) / games


def _size(entrant: Entrant, observation: Observation) -> _PromptSize:
    messages = entrant.prompter.messages(observation)
    shared = tokens.estimate(messages[0]["content"] + entrant.prompter.record(observation))
    return _PromptSize(shared, tokens.estimate_prompt(messages) - shared)
