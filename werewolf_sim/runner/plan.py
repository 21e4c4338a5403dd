"""All that is needed to play a run, and whether a stored run is the same one."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import msgspec
import tomli_w

from werewolf_sim.errors import InputError, brief
from werewolf_sim.runner.experiment import Experiment
from werewolf_sim.runner.roster import Roster, load_roster, refuse_people
from werewolf_sim.runner.schedule import Schedule, schedule_of
from werewolf_sim.store.rows import Meta, versions
from werewolf_sim.store.writer import Writer

RESOLVED = "resolved.toml"


@dataclass(frozen=True)
class Plan:
    schedule: Schedule
    roster: Roster
    language: str
    games: int
    budget: float | None = None
    experiment: dict[str, Any] = field(default_factory=dict)
    notes: tuple[str, ...] = ()

    def meta(self) -> Meta:
        return Meta(
            design=self.schedule.design,
            language=self.language,
            boards=[self.schedule.board],
            planned=self.games,
            per_deal=len(self.schedule.slots),
            schedule=self.schedule.identity(),
            agents={name: entrant.fingerprint() for name, entrant in self.roster.items()},
            experiment=self.experiment,
            versions=versions(),
            notes=list(self.notes),
        )

    def write_resolved(self, folder: Path) -> None:
        """A copy for people, with every rule spelt out. The run itself never reads it."""
        if self.experiment:
            with suppress(OSError, TypeError):
                (folder / RESOLVED).write_text(tomli_w.dumps(self.experiment), "utf-8")


def plan_of(experiment: Experiment, allow_unusable: bool = False) -> Plan:
    schedule = schedule_of(experiment)
    specs = {
        name: spec.model_copy(update={"allow_unusable": True})
        if allow_unusable and spec.model
        else spec
        for name, spec in experiment.agents.items()
        if any(name in slot for slot in schedule.slots)
    }
    refuse_people(specs)
    roster = load_roster(specs, experiment.language, schedule.board)
    return Plan(
        schedule,
        roster,
        experiment.language,
        experiment.games,
        experiment.budget_usd,
        experiment.resolved(),
    )


def begin_or_resume(writer: Writer, new: Meta, allow_changes: bool) -> None:
    """Record what the run is. Refuses if it holds results that `new` would not have produced."""
    old = writer.read_meta()
    played = _agents_with_results(writer, old)
    if old is not None and played:
        if fixed := list(_differences(_seating(old), _seating(new))):
            raise InputError(
                f"{writer.folder} holds another experiment: {'; '.join(fixed[:5])}. "
                "Undo the change to resume it, or start a new run with --out."
            )
        mended = list(_differences(_players(old, played), _players(new, played)))
        if mended and not allow_changes:
            raise InputError(
                f"Since {writer.folder} was begun, {'; '.join(mended[:5])}. Start a new run with "
                "--out, or go on with --allow-changes, which the run will record."
            )
        stored, last = next(writer.query("SELECT count(*), max(game) FROM games"))
        new.notes, new.tallies = old.notes, old.tallies
        new.planned = max(new.planned, last or 0)
        if mended:
            day = datetime.now(UTC).date()
            new.notes.append(f"On {day}, after {stored} games, {'; '.join(mended)}.")
    writer.write_meta(new)


def _agents_with_results(writer: Writer, meta: Meta | None) -> set[str]:
    """An agent with nothing stored may change freely, as after a misspelt model."""
    known = meta.agents if meta else {}
    answered = {name for (name,) in writer.query("SELECT DISTINCT agent FROM calls")}
    seated = "SELECT 1 FROM games WHERE instr(seats, ?) LIMIT 1"
    return answered | {
        name
        for name in known
        if list(writer.query(seated, ["[" + msgspec.json.encode(name).decode() + ","]))
    }


def _seating(meta: Meta) -> dict[str, Any]:
    board = meta.boards[0]
    rules = msgspec.structs.asdict(board.settings)
    fixed = {"design": meta.design, "language": meta.language, "board": list(board.cards)}
    return fixed | {"rules": rules, "the list of agents": sorted(meta.agents)} | meta.schedule


def _players(meta: Meta, names: set[str]) -> dict[str, Any]:
    agents = {name: meta.agents.get(name) for name in sorted(names)}
    return {"the version of werewolf-sim": meta.versions.get("werewolf-sim"), "agents": agents}


def _differences(old: dict[str, Any], new: dict[str, Any], prefix: str = "") -> Iterator[str]:
    for key in old | new:
        before, after = old.get(key), new.get(key)
        if isinstance(before, dict) and isinstance(after, dict):
            yield from _differences(before, after, f"{prefix}{key}.")
        elif before != after:
            opaque = key in ("code", "prompts", "board", "matchups")
            values = "" if opaque else f" from {brief(before)} to {brief(after)}"
            yield f"{prefix}{key} changed{values}"
