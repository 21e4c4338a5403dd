"""What a quiz asks and of whom, where its calls are stored, and how many it will make."""

import os
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from werewolf_sim.base.errors import InputError
from werewolf_sim.base.languages import parse_language
from werewolf_sim.base.spelling import chance, one_of
from werewolf_sim.engine.draws import derive
from werewolf_sim.engine.observation import Observation
from werewolf_sim.engine.replay import playable
from werewolf_sim.experiment.casting import AgentLike, Casting
from werewolf_sim.experiment.roster import Entrant, Roster, load_roster, refuse_people
from werewolf_sim.runner.estimate import (
    Calls,
    Estimate,
    estimate,
    lone_call,
    reply_tokens,
    sample_of,
    speech_tokens,
    stored_calls,
)
from werewolf_sim.store.database import FILE_NAME, QUIZ_FOLDER
from werewolf_sim.store.designs import QUIZ
from werewolf_sim.store.reader import Reader
from werewolf_sim.studies.quiz.marking import NEEDS_A_LISTENER, is_fitted
from werewolf_sim.studies.quiz.positions import (
    TASKS,
    PositionKey,
    after_hearing,
    choose_positions,
    positions_by_game,
)


@dataclass(frozen=True)
class QuizPlan:
    """`folders` holds each model's calls, and with a `margin` the quiz may stop early.

    With no `listener`, speeches are scored by the fitted model of how people vote.
    """

    task: str
    keys: Sequence[PositionKey]
    roster: Roster
    agents: list[str]
    listener: str | None
    folders: dict[str, Path]
    budget: float | None
    margin: float | None

    def estimate(self, run: Reader) -> dict[str, Estimate]:
        """For each model, the calls that are not stored yet."""
        games = positions_by_game(run, self.task, sample_of(self.keys) if self.folders else [])
        positions = [position for own in games for position in own]
        stored, foreseen = stored_calls(self.folders.values()), {}
        for name in self.folders:
            sampled = Calls()
            for position in positions:
                if name in self.agents:
                    sampled.add(self._call(name, position.observation), 1)
                for view in position.audience if name == self.listener else ():
                    # Each listener hears every agent's speech, and the three baselines.
                    heard = after_hearing(view, position.observation.seat, position.original.text)
                    sampled.add(self._call(name, heard), len(self.agents) + 3)
            needed = sampled.calls * len(self.keys) / len(positions)
            asked = [(call.game, call.seat, call.move) for call in stored if call.agent == name]
            left = max(0, needed - len(asked if name == self.listener else set(asked)))
            foreseen[name] = Calls(pieces=len(self.keys))
            foreseen[name].add(sampled, left / (sampled.calls or 1))
        return estimate(self.roster, foreseen, stored, self.listener)

    def _call(self, name: str, view: Observation) -> Calls:
        entrant = self.roster[name]
        speech = speech_tokens(entrant, view) if view.question and view.question.wants_speech else 0
        return lone_call(entrant.prompter.messages(view), reply_tokens(entrant, speech))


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
    if task == "deceive" and not listener:
        raise InputError(NEEDS_A_LISTENER.format("--listener"))
    judge = casting.cast(listener) if listener and not is_fitted(listener) else None
    casting.check_flags_used()
    refuse_people(casting.specs)
    if not run.meta.boards or not (keys := choose_positions(run, task, limit, unseen)):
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
        task, keys, roster, names, judge, folders, budget, _margin(casting, stop, margin)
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

    A single model stores in `out` itself, and later ones get subfolders.
    """
    models = {name: entrant for name, entrant in roster.items() if entrant.is_model}
    parent, holder, folders = out or default, _agent_stored_in(out) if out else None, {}
    for name, entrant in models.items():
        identity = derive(entrant.language, name, sorted(entrant.fingerprint().items())) % 16**8
        duty = task + "-listener" * (name == listener)
        stem = f"{re.sub(r'[^A-Za-z0-9_-]', '_', name)}-{duty}-{identity:08x}"
        own = _store_of(entrant, parent, stem, allow_changes)
        is_alone = len(models) == 1 and not (holder or own.exists())
        folders[name] = out if out and (name == holder or is_alone) else own
    return folders


def _store_of(entrant: Entrant, parent: Path, stem: str, has_moved: bool) -> Path:
    """The store with this address's replies. If the user says that the model `has_moved`, any will do."""
    address = entrant.spec.address_digest
    stores = sorted(parent.glob(f"{stem}*/{FILE_NAME}"), key=os.path.getmtime, reverse=True)
    for file in stores:
        with suppress(InputError), Reader(file) as store:
            if store.meta.agents[entrant.name].get("address") == address:
                return file.parent
    return stores[0].parent if has_moved and stores else parent / f"{stem}-{address}"


def _agent_stored_in(folder: Path) -> str | None:
    if not (folder / FILE_NAME).is_file():
        return None
    with Reader(folder) as store:
        if store.meta.design != QUIZ:
            raise InputError(f"{folder} holds a run of games. Choose another --out for the quiz.")
        return next(iter(store.meta.agents))
