"""Whether a stored run is the one that is about to be played."""

from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Any

import msgspec

from werewolf_sim.base.errors import InputError, brief
from werewolf_sim.engine.boards import Board
from werewolf_sim.experiment.roster import Entrant
from werewolf_sim.plugins.description import describe
from werewolf_sim.store.designs import Design
from werewolf_sim.store.rows import Meta, versions
from werewolf_sim.store.writer import Writer

_TOO_LONG_TO_QUOTE = (
    *(
        "prompts",
        "board",
        "boards",
        "matchups",
        "source",
        "position",
        "names",
        "personas",
        "address",
    ),
)


def carry_over(writer: Writer, new: Meta, allow_changes: bool, fresh: str) -> None:
    """Add the store's history to `new`. Raises if it holds results that `new` would not give."""
    old = writer.read_meta()
    if old and new.design.is_open_ended:
        new.agents, new.prices = old.agents | new.agents, old.prices | new.prices
    # An agent with nothing stored may change freely, as after a misspelt model.
    played = {name for name in (old.agents if old else ()) if writer.has_results_of(name)}
    if old is not None and played:
        if fixed := list(_differences(_seating(old), _seating(new))):
            raise InputError(
                f"{writer.folder} holds another experiment: {'; '.join(fixed[:5])}. "
                "Undo the change to resume it, or start a new run with --out."
            )
        mended = [
            *_changed_code(old, new, played),
            *_differences(_players(old, played), _players(new, played)),
        ]
        if mended and not allow_changes:
            raise InputError(
                f"Since {writer.folder} was begun, {'; '.join(mended[:5])}. {fresh}, or go on "
                "with --allow-changes, which the run will record."
            )
        stored = list(writer.game_numbers())
        new.notes = list(dict.fromkeys(old.notes + new.notes))
        new.counts, new.raised_caps = old.counts, old.raised_caps
        for name in played & old.prices.keys():
            earlier = old.prices[name]
            new.prices[name] = earlier + [p for p in new.prices.get(name, []) if p not in earlier]
        new.planned = max(new.planned, max(stored, default=0))
        if mended:
            day = datetime.now(UTC).date()
            new.notes.append(f"On {day}, after {len(stored)} games, {'; '.join(mended)}.")


def meta_for_calls(
    design: Design, entrant: Entrant, boards: list[Board], identity: dict[str, Any]
) -> Meta:
    """For a store that holds one agent's calls, and no games."""
    return Meta(
        design=design,
        language=entrant.language,
        boards=boards,
        planned=0,
        agents={entrant.name: identity},
        files={entrant.name: entrant.code.digests()},
        prices={entrant.name: entrant.prices()},
        versions=versions(),
    )


def _seating(meta: Meta) -> dict[str, Any]:
    if meta.design.is_open_ended:
        return {"design": meta.design.name}
    rules = msgspec.structs.asdict(meta.boards[0].settings)
    fixed: dict[str, Any] = {
        "design": meta.design.name,
        "language": meta.language,
        "board": [board.cards for board in meta.boards],
        "boards": [board.settings for board in meta.boards[1:]],
    }
    # The stored games could not be read if a plug-in's cards or events were different.
    parts = describe(meta.ruleset).get("parts", [])
    fixed["plug-ins"] = {p["name"]: {"card": p["card"], "events": p["events"]} for p in parts}
    return fixed | {"rules": rules, "the list of agents": sorted(meta.agents)} | meta.schedule


def _players(meta: Meta, names: set[str]) -> dict[str, Any]:
    agents = {name: {**meta.agents.get(name, {}), "code": None} for name in sorted(names)}
    return {"the version of the rules": meta.rules_version, "agents": agents}


def _changed_code(old: Meta, new: Meta, names: set[str]) -> Iterator[str]:
    digests = {plugin.digest for plugin in old.ruleset.plugins}
    for plugin in new.ruleset.plugins:
        if plugin.digest not in digests:
            yield f"the plug-in {plugin.name} changed"
    for name in sorted(names & new.agents.keys()):
        if old.agents[name].get("code") != new.agents[name].get("code"):
            before, after = old.files.get(name, {}), new.files.get(name, {})
            files = [file for file in before | after if before.get(file) != after.get(file)]
            yield f"agents.{name}.code changed" + (f", in {' or '.join(files)}" if files else "")


def _differences(old: dict[str, Any], new: dict[str, Any], prefix: str = "") -> Iterator[str]:
    for key in old | new:
        before, after = old.get(key), new.get(key)
        if isinstance(before, dict) and isinstance(after, dict):
            yield from _differences(before, after, f"{prefix}{key}.")
        elif before != after:
            values = "" if key in _TOO_LONG_TO_QUOTE else f" from {brief(before)} to {brief(after)}"
            yield f"{prefix}{key} changed{values}"
