"""All that is needed to play a run."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import combinations
from pathlib import Path
from typing import Any

import tomli_w

from werewolf_sim.experiment.file import Experiment
from werewolf_sim.experiment.roster import Roster, load_roster, refuse_people
from werewolf_sim.experiment.schedule import OneSeat, Schedule, schedule_of
from werewolf_sim.store.rows import Meta, versions

RESOLVED = "resolved.toml"


@dataclass(frozen=True)
class Plan:
    """A schedule with its agents loaded, ready to be played."""

    schedule: Schedule
    roster: Roster
    language: str
    games: int
    budget: float | None = None
    experiment: dict[str, Any] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    margin: float | None = None  # With it, the run stops once its comparisons are decided.

    def meta(self) -> Meta:
        return Meta(
            design=self.schedule.design,
            language=self.language,
            boards=[self.schedule.board],
            planned=self.games,
            per_deal=len(self.schedule.slots),
            schedule=self.schedule.identity(),
            agents={name: entrant.fingerprint() for name, entrant in self.roster.items()},
            files={name: entrant.code.digests() for name, entrant in self.roster.items()},
            templates={
                name: entrant.prompter.changes()
                for name, entrant in self.roster.items()
                if entrant.spec.templates
            },
            prices={name: entrant.prices() for name, entrant in self.roster.items()},
            experiment=self.experiment,
            versions=versions(),
            notes=list(self.notes),
        )

    def background_alone(self, deals: int) -> "Plan | None":
        """In a `seat` design, the same deals with the background in every seat, if that costs nothing."""
        schedule = self.schedule
        if not isinstance(schedule, OneSeat):
            return None
        name = schedule.slots[0][1]
        if len(self.roster) == 1 or self.roster[name].is_async:
            return None
        alone = replace(schedule, slots=((name, name),))
        return Plan(alone, {name: self.roster[name]}, self.language, deals)

    def warnings(self) -> Iterator[str]:
        """What is allowed, but is more often a mistake that would be paid for."""
        models = {
            name: (entrant.fingerprint(), entrant.spec.base_url)
            for name, entrant in self.roster.items()
            if entrant.is_model
        }
        for one, other in combinations(models, 2):
            if models[one] == models[other]:
                yield (
                    f"{one} and {other} have the same model, keys and {self.language} "
                    "prompts, so they can differ only by chance."
                )
        for name, entrant in self.roster.items():
            board = self.schedule.board
            if entrant.spec.templates and (unstated := entrant.prompter.unstated_settings(board)):
                yield (
                    f"The rules.j2 of {name} never uses {', '.join(unstated)}, which this board "
                    "changes. Check that it tells the model the rules that are played."
                )
        per_deal = len(self.schedule.slots)
        if left_over := self.games % per_deal:
            yield (
                f"A deal has {per_deal} games, so the last deal is incomplete and is left out of "
                f"comparisons. Use games = {self.games - left_over + per_deal}."
            )

    def write_resolved(self, folder: Path) -> None:
        """A copy for people, with every rule spelt out. The run itself never reads it."""
        if self.experiment:
            with suppress(OSError, TypeError):
                (folder / RESOLVED).write_text(tomli_w.dumps(self.experiment), "utf-8")


def plan_of(experiment: Experiment, allow_unusable: bool = False) -> Plan:
    schedule = schedule_of(experiment)
    specs = {
        name: spec.allowing_unusable(allow_unusable)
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
        margin=experiment.margin if experiment.stop == "decided" else None,
    )
