"""All that is needed to play a run."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import combinations, product
from pathlib import Path
from typing import Any

from werewolf_sim.experiment.roster import Roster, load_roster, refuse_people
from werewolf_sim.experiment.schedule import OneSeat, Schedule, schedule_of
from werewolf_sim.experiment.sharing import OwnFiles
from werewolf_sim.experiment.spec import Experiment
from werewolf_sim.store.rows import Meta, versions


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
    plugins: Sequence[str | Path] = ()
    folder: Path = field(default_factory=Path.cwd)  # What the stored paths are relative to.
    suite: str | None = None  # The version and digest of the bench that it is a part of.

    @cached_property
    def own_files(self) -> OwnFiles:
        return OwnFiles(self.folder, self.roster, self.plugins)

    def meta(self) -> Meta:
        return Meta(
            design=self.schedule.design,
            language=self.language,
            boards=list(self.schedule.boards),
            planned=self.games,
            per_deal=self.schedule.per_deal,
            schedule=self.schedule.identity() | ({"suite": self.suite} if self.suite else {}),
            agents={name: entrant.fingerprint() for name, entrant in self.roster.items()},
            files={name: entrant.code.digests() for name, entrant in self.roster.items()},
            templates={
                name: entrant.prompter.changes()
                for name, entrant in self.roster.items()
                if entrant.spec.templates
            },
            prices={name: entrant.prices() for name, entrant in self.roster.items()},
            experiment=self.own_files.relative(self.experiment),
            versions=versions(),
            notes=[*self.notes, *self.own_files.notes()],
        )

    def background_alone(self, deals: int) -> "Plan | None":
        """In a `seat` design, the same deals with the background in every seat, if that costs nothing."""
        schedule = self.schedule
        if type(schedule) is not OneSeat:
            return None
        name = schedule.slots[0][1]
        if len(self.roster) == 1 or self.roster[name].is_async or self.roster[name].is_person:
            return None
        alone = replace(schedule, matchups=((name, name),))
        roster, games = {name: self.roster[name]}, deals * len(alone.slots)
        return Plan(alone, roster, self.language, games, plugins=self.plugins, folder=self.folder)

    def warnings(self) -> Iterator[str]:
        """Notes on choices that are allowed, but are usually costly mistakes."""
        models = {
            name: (entrant.fingerprint(), entrant.spec.base_url, entrant.spec.backend)
            for name, entrant in self.roster.items()
            if entrant.is_model
        }
        for one, other in combinations(models, 2):
            if models[one] == models[other]:
                yield (
                    f"{one} and {other} have the same model, keys and {self.language} "
                    "prompts, so they can differ only by chance."
                )
        for (name, entrant), board in product(self.roster.items(), self.schedule.boards):
            if entrant.spec.templates and (unstated := entrant.prompter.unstated_rules(board)):
                yield (
                    f"The rules.j2 of {name} never mentions {', '.join(unstated)}, which this board "
                    "has. Check that it tells the model the rules that are played."
                )
        per_deal = self.schedule.per_deal
        if left_over := self.games % per_deal:
            yield (
                f"A deal has {per_deal} games, so the last deal is incomplete and is left out of "
                f"comparisons. Use games = {self.games - left_over + per_deal}."
            )

    def write_copies(self, folder: Path) -> None:
        """Copy the resolved experiment and its files into the run's folder.

        The run itself never reads the copies, so a failure to write them is ignored.
        """
        with suppress(OSError):
            self.own_files.write_copies(folder, self.own_files.relative(self.experiment))


def plan_of(
    experiment: Experiment, allow_unusable: bool = False, with_people: bool = False
) -> Plan:
    schedule = schedule_of(experiment)
    specs = {
        name: spec.allowing_unusable(allow_unusable)
        for name, spec in experiment.agents.items()
        if any(name in slot for slot in schedule.slots)
    }
    if not with_people:
        refuse_people(specs)
    roster = load_roster(specs, experiment.language, schedule.boards)
    return Plan(
        schedule,
        roster,
        experiment.language,
        experiment.games,
        experiment.budget_usd,
        experiment.resolved(),
        margin=experiment.margin if experiment.stop == "decided" else None,
        plugins=experiment.plugins,
        folder=experiment.folder,
    )
