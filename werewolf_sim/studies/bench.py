"""One agent in each role of a frozen suite: an experiment that is extended while its budget lasts."""

import re
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from msgspec import structs

from werewolf_sim.agents.bayes import BayesAgent
from werewolf_sim.base.errors import InputError, nearest, unknown
from werewolf_sim.base.spelling import fold
from werewolf_sim.engine.ruleset import RULES_VERSION
from werewolf_sim.experiment.agent_code import BOTS
from werewolf_sim.experiment.casting import Casting
from werewolf_sim.experiment.plan import Plan, plan_of
from werewolf_sim.experiment.spec import MAX_NAME, AgentSpec, Experiment
from werewolf_sim.language.prompter import Prompter, PromptStyle
from werewolf_sim.plugins.boards import make_board
from werewolf_sim.runner.estimate import stored_calls
from werewolf_sim.runner.rehearsal import Rehearsal
from werewolf_sim.store.database import FILE_NAME
from werewolf_sim.store.reader import Reader
from werewolf_sim.studies.fork import digest

# Raise it with any change to the named boards, the rules, the prompts, the deals or the table's bot.
SUITE_VERSION = 1
TABLE_BOT, MOST_DEALS = "bayes", 1000
_SEED, _HASHED_DEALS = 20_270_101, 3
_FIRST_DEALS, _GROWTH, _SAFE_SHARE = 2, 8, 0.85


def plan_bench(
    casting: Casting,
    agent: str | None,
    table: str | None,
    board: str,
    deals: int,
    budget: float | None,
) -> Plan:
    """The plan for all `deals`. A table that is not a known agent is a model at the candidate's server."""
    if not (agent or casting.model):
        raise InputError("Say whom to rank: --model NAME, or --agent AGENT for any other agent.")
    if not agent and _is_built_in_or_a_class(str(casting.model)):
        raise InputError(f"{casting.model} is no model. Write --agent in place of --model.")
    candidate = casting.cast(agent or {"type": "llm", **casting.model_flags()})
    table = table or TABLE_BOT
    is_agent = table in casting.named or _is_built_in_or_a_class(table)
    if not is_agent and nearest(table, list(BOTS)):
        raise unknown("bot", table, BOTS)
    seated = casting.cast(
        table if is_agent else {"type": "llm", **casting.model_flags(), "model": table}
    )
    casting.check_flags_used()
    specs = casting.specs
    background = f"table: {_name(seated, specs[seated])}"[:MAX_NAME]
    agents = {_name(candidate, specs[candidate]): specs[candidate], background: specs[seated]}
    experiment = Experiment(
        board=board,
        seed=_SEED,
        games=deals * (len(make_board(board).counts) + 1),
        design="seat",
        background=background,
        each_role=True,
        agents=agents,
        budget_usd=budget,
    )
    plan = plan_of(experiment)
    return replace(plan, suite=f"{SUITE_VERSION}-{_suite_digest(plan)[:8]}")


def _is_built_in_or_a_class(name: str) -> bool:
    return fold(name) in BOTS or ".py:" in name


def _suite_digest(plan: Plan) -> str:
    """A hash of what the first deals really show a model, so that any change to them shows in it."""
    schedule, rehearsal = plan.schedule, Rehearsal(plan)
    board, firsts = (
        schedule.boards[0],
        range(1, _HASHED_DEALS * schedule.per_deal, schedule.per_deal),
    )
    prompters = [
        Prompter("en", PromptStyle(style), board.ruleset) for style in ("reasoned", "direct")
    ]
    views = (view for game in firsts for view, _ in rehearsal.moves_of(game))
    prompts = [prompter.messages(view) for view in views for prompter in prompters]
    lineups = (schedule.fixture(game).lineup for game in range(1, 20 * schedule.per_deal))
    seats = [[agent in schedule.background for agent in lineup] for lineup in lineups]
    return digest(
        RULES_VERSION, BayesAgent._version, structs.asdict(board.settings), prompts, seats
    )


def _name(cast_as: str, spec: AgentSpec) -> str:
    """An agent that the command line has made is named after its model, and any other keeps its name."""
    return (
        (spec.model or cast_as)[-MAX_NAME:]
        if cast_as.rstrip("'") in ("llm", spec.model)
        else cast_as
    )


def default_folder(plan: Plan) -> Path:
    candidate, table = plan.roster
    words = ["bench", candidate, "at", table.removeprefix("table: "), plan.schedule.boards[0].name]
    return Path("results", re.sub(r"[^\w.]+", "-", "-".join(words)))


def play_bench(plan: Plan, folder: Path, play: Callable[[Plan], str | None]) -> str | None:
    """Play whole deals in rounds, each sized by what the earlier ones cost. Returns why it was cut short."""
    per_deal, most = plan.schedule.per_deal, plan.games // plan.schedule.per_deal
    if not any(entrant.is_model for entrant in plan.roster.values()):
        return play(plan)
    deals = _deals_begun(folder) or min(most, _FIRST_DEALS)
    while not (why := play(replace(plan, games=deals * per_deal))):
        more = min(most - deals, _GROWTH * deals, _affordable(plan, folder, deals))
        if more < 1:
            break
        deals += more
    return why


def _deals_begun(folder: Path) -> int:
    if not (folder / FILE_NAME).exists():
        return 0
    with Reader(folder) as run:
        return run.meta.planned // run.meta.per_deal


def _affordable(plan: Plan, folder: Path, deals: int) -> int:
    """The further deals that the budget will finish, with room for the last to be as dear as any so far."""
    costs = [0.0] * deals
    for call in stored_calls([folder]):
        costs[min(deals - 1, (call.game - 1) // plan.schedule.per_deal)] += call.charge
    if plan.budget is None or not any(costs):
        return plan.games
    spare = plan.budget - sum(costs) - 1.25 * max(costs)
    return 0 if spare < 0 else 1 + int(_SAFE_SHARE * spare * deals / sum(costs))
