"""Werewolf (狼人杀) tournaments between random, heuristic and LLM agents.

The names here and the modules `plugins`, `rl` and `training` are the whole public interface.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from werewolf_sim.agents.base import Agent
from werewolf_sim.api.game import Game
from werewolf_sim.base.errors import (
    IllegalActionError,
    InputError,
    ReplyError,
    RunError,
    WerewolfError,
)
from werewolf_sim.base.version import VERSION as __version__  # noqa: N811
from werewolf_sim.engine.actions import Action, Belief, Verdict
from werewolf_sim.engine.boards import Board
from werewolf_sim.engine.events import Event
from werewolf_sim.engine.observation import Observation
from werewolf_sim.engine.questions import Question

if TYPE_CHECKING:
    from werewolf_sim.agents.bayes import BayesAgent, wolf_chances
    from werewolf_sim.agents.heuristic import HeuristicAgent
    from werewolf_sim.agents.llm import LLMAgent
    from werewolf_sim.agents.random_agent import RandomAgent
    from werewolf_sim.analysis.report import Report
    from werewolf_sim.api.runs import Run, load_run, run_experiment
    from werewolf_sim.language.hearing.heard import hear
    from werewolf_sim.language.own_loop import make_prompt, move_schema
    from werewolf_sim.language.replies.reading import read_reply
    from werewolf_sim.models.client import Reply
    from werewolf_sim.runner.checks.agent_check import check_agent
    from werewolf_sim.runner.checks.plugin_check import check_plugin

# Imported on first use, so that playing a game does not wait for pandas or aiohttp.
_HOMES = {
    "BayesAgent": "agents.bayes",
    "HeuristicAgent": "agents.heuristic",
    "LLMAgent": "agents.llm",
    "RandomAgent": "agents.random_agent",
    "Reply": "models.client",
    "Report": "analysis.report",
    "Run": "api.runs",
    "check_agent": "runner.checks.agent_check",
    "check_plugin": "runner.checks.plugin_check",
    "hear": "language.hearing.heard",
    "load_run": "api.runs",
    "make_prompt": "language.own_loop",
    "move_schema": "language.own_loop",
    "read_reply": "language.replies.reading",
    "run_experiment": "api.runs",
    "wolf_chances": "agents.bayes",
}
__all__ = [
    "Action",
    "Agent",
    "BayesAgent",
    "Belief",
    "Board",
    "Event",
    "Game",
    "HeuristicAgent",
    "IllegalActionError",
    "InputError",
    "LLMAgent",
    "Observation",
    "Question",
    "RandomAgent",
    "Reply",
    "ReplyError",
    "Report",
    "Run",
    "RunError",
    "Verdict",
    "WerewolfError",
    "__version__",
    "check_agent",
    "check_plugin",
    "hear",
    "load_run",
    "make_prompt",
    "move_schema",
    "read_reply",
    "run_experiment",
    "wolf_chances",
]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
