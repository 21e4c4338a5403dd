"""A quiz: agents answer the same positions of stored games, and each answer is scored."""

import os
import re
import tempfile
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from math import comb
from pathlib import Path
from typing import Any

from werewolf_sim.agents.heuristic import HeuristicAgent
from werewolf_sim.analysis.intervals import fewest_deals
from werewolf_sim.analysis.quiz import Marked, quiz_differences, quiz_score
from werewolf_sim.engine.draws import derive
from werewolf_sim.engine.replay import playable
from werewolf_sim.engine.spelling import chance, one_of
from werewolf_sim.errors import InputError
from werewolf_sim.experiment.casting import AgentLike, Casting
from werewolf_sim.experiment.roster import Roster, check_models, load_roster, refuse_people
from werewolf_sim.records.held_out import was_fitted_on
from werewolf_sim.runner.coroutines import run_to_end
from werewolf_sim.runner.resume import begin_or_resume, meta_for_calls
from werewolf_sim.runner.tournament import Watcher
from werewolf_sim.store.database import FILE_NAME, QUIZ_FOLDER
from werewolf_sim.store.reader import Reader
from werewolf_sim.store.rows import Meta
from werewolf_sim.store.writer import Writer
from werewolf_sim.studies.positions import TASKS, choose_places
from werewolf_sim.studies.sitting import QuizPlan, Sitting
from werewolf_sim.wording.phrasebook import parse_language


@dataclass
class QuizResult:
    """`stopped` says why positions were left unanswered. `decided` means that it stopped early."""

    quiz: QuizPlan
    marked: list[Marked]
    notes: list[str]
    stopped: str | None
    decided: bool
    spent: dict[str, dict[str, Any]] = field(default_factory=dict)  # By each model's name.

    def to_dict(self) -> dict[str, Any]:
        """What `quiz --json` prints: one agent's score, or else a list of them and their differences."""
        quiz, nothing = self.quiz, {"calls": 0, "cost": 0.0}
        unanswered = 0 if self.decided else len(quiz.places) - len(self.marked)
        shared: dict[str, Any] = {"task": quiz.task, "unanswered": unanswered, "notes": self.notes}
        if quiz.task != "vote":
            spent = self.spent.get(quiz.listener or "", nothing)
            model = quiz.roster[quiz.listener].spec.model if quiz.listener else None
            shared |= {"listener": quiz.listener, "listener_model": model}
            shared |= {f"listener_{key}": spent[key] for key in spent}
        scores = [
            {
                "agent": name,
                "model": quiz.roster[name].spec.model,
                **quiz_score(self.marked, name, quiz.task),
                **self.spent.get(name, nothing),
            }
            for name in quiz.agents
        ]
        if len(scores) == 1:
            return scores[0] | shared
        differences = quiz_differences(self.marked, quiz.agents, quiz.margin is not None)
        return shared | {
            "positions": len(self.marked),
            "agents": scores,
            "differences": differences,
        }


def plan_quiz(
    run: Reader,
    agents: Sequence[AgentLike],
    casting: Casting,
    *,
    task: str,
    listener: AgentLike | None,
    limit: int | None,
    unseen: bool,
    language: str | None,
    budget: float | None,
    stop: str | None,
    margin: float | None,
    out: Path | None,
    allow_changes: bool,
) -> QuizPlan:
    """Check all that can be checked before anything is paid."""
    task, names = one_of("task", task, TASKS), casting.cast_all(agents)
    if not names:
        raise InputError("Name at least one agent to examine.")
    if listener and task == "vote":
        raise InputError("A listener judges speeches. Add --task deceive or --task persuade.")
    judge = casting.cast(listener) if listener else None
    casting.check_flags_used()
    refuse_people(casting.specs)
    if not run.meta.boards or not (places := choose_places(run, task, limit, unseen)):
        raise InputError(
            f"{run.folder} has no position for the task {task}, so there is nothing to ask."
        )
    language = parse_language(language or run.meta.language)
    roster = load_roster(casting.specs, language, [playable(run.meta.boards[0], run.ruleset)])
    budget = casting.budget if budget is None else budget
    folders = _folders(
        roster,
        task,
        judge if judge not in names else None,
        run.folder / QUIZ_FOLDER,
        out,
        allow_changes,
    )
    return QuizPlan(
        task, places, roster, names, judge, folders, budget, _margin(casting, stop, margin)
    )


def _margin(casting: Casting, stop: str | None, margin: float | None) -> float | None:
    source = casting.source
    if (
        one_of("stop", stop or (source.stop if source else "games"), ("games", "decided"))
        == "games"
    ):
        if margin is not None:
            raise InputError("--margin belongs to --stop decided. Add that, or remove it.")
        return None
    if margin is not None and chance("The margin", margin) in (0, 1):
        raise InputError("The margin is a share between 0 and 1, such as 0.05.")
    return margin or (source.margin if source else 0.05)


def _folders(
    roster: Roster,
    task: str,
    listener: str | None,
    default: Path,
    out: Path | None,
    allow_changes: bool,
) -> dict[str, Path]:
    """Each model has a store of its own, so that a later quiz with other agents reuses its replies.

    The first model to be examined alone in `out` has that folder itself.
    """
    models = {name: entrant for name, entrant in roster.items() if entrant.is_model}
    parent, holder, folders = out or default, _agent_stored_in(out) if out else None, {}
    for name, entrant in models.items():
        identity = derive(entrant.language, name, sorted(entrant.fingerprint().items())) % 16**8
        duty = task + "-listener" * (name == listener)
        stem = f"{re.sub(r'[^A-Za-z0-9_-]', '_', name)}-{duty}-{identity:08x}"
        own = parent / f"{stem}-{entrant.spec.address_digest}"
        if allow_changes and not own.exists():  # The user says that the model has only moved.
            own = max(parent.glob(f"{stem}*"), key=os.path.getmtime, default=own)
        is_alone = len(models) == 1 and not (holder or own.exists())
        folders[name] = out if out and (name == holder or is_alone) else own
    return folders


def _agent_stored_in(folder: Path) -> str | None:
    if not (folder / FILE_NAME).is_file():
        return None
    with Reader(folder) as store:
        if store.meta.design != "quiz":
            raise InputError(f"{folder} holds a run of games. Choose another --out for the quiz.")
        return next(iter(store.meta.agents))


def take_quiz(
    run: Reader, quiz: QuizPlan, allow_changes: bool, watch: Watcher | None
) -> QuizResult:
    """A model's calls are stored, and a second sitting is answered from them."""
    check_models(quiz.roster, quiz.budget)
    for game in {place.game for place in quiz.places} if quiz.folders else ():
        run.position(game)  # A game that does not replay must fail before anything is paid.
    with ExitStack() as stack:
        writers = {
            name: stack.enter_context(Writer(folder)) for name, folder in quiz.folders.items()
        }
        for name, writer in writers.items():
            begin_or_resume(
                writer, meta_for_calls("quiz", quiz.roster[name], run.meta.boards), allow_changes
            )
        scratch = stack.enter_context(
            Writer(Path(stack.enter_context(tempfile.TemporaryDirectory())))
        )
        scratch.write_meta(Meta(design="quiz", language="en", boards=[], planned=0, agents={}))
        sitting = Sitting(run, quiz, writers, scratch)
        run_to_end(sitting.hold(watch))
        spent = {name: _spent(writer) for name, writer in writers.items()}
    marked = sitting.marked()
    notes = [*_warnings(run, quiz), *_too_few_deals(marked, len(quiz.agents)), *sitting.notes()]
    return QuizResult(quiz, marked, notes, sitting.stopped, sitting.decided, spent)


def _spent(writer: Writer) -> dict[str, Any]:
    costs = [row.cost for row in writer.calls()]
    return {"calls": len(costs), "cost": None if None in costs else sum(filter(None, costs))}


def _too_few_deals(marked: list[Marked], agents: int) -> list[str]:
    deals, fewest = len({each.deal_key for each in marked}), fewest_deals(max(1, comb(agents, 2)))
    if not 0 < deals < fewest:
        return []
    return [
        f"No gap can show in fewer than {fewest} deals, and these positions come from {deals}. "
        "Use a run with more deals, or a higher --limit."
    ]


def _warnings(run: Reader, quiz: QuizPlan) -> list[str]:
    games = {place.game for place in quiz.places}
    seen = sum(was_fitted_on(row.label) for row in run.games() if row.game in games)
    fitted = [
        name for name, entrant in quiz.roster.items() if issubclass(entrant.cls, HeuristicAgent)
    ]
    fitted += ["the default listener"] * (quiz.task != "vote" and not quiz.listener)
    if not (seen and fitted):
        return []
    return [
        f"{seen:,} of these {len(games):,} games were used to fit {' and '.join(fitted)}, which "
        "flatters the scores. Add --unseen to use only the others."
    ]
