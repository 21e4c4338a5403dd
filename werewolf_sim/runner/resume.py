"""Whether a stored run is the one that is about to be played."""

from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Any

import msgspec

from werewolf_sim.errors import InputError, brief
from werewolf_sim.store.rows import Meta
from werewolf_sim.store.writer import Writer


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
        new.notes, new.tallies, new.raised_caps = old.notes, old.tallies, old.raised_caps
        for name in played & old.prices.keys():
            earlier = old.prices[name]
            new.prices[name] = earlier + [p for p in new.prices.get(name, []) if p not in earlier]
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
            opaque = key in ("code", "prompts", "board", "matchups", "source", "position")
            # Version 1.0 stored extra_body whole, with any key that it held.
            values = (
                ""
                if opaque or "extra_body" in prefix + key
                else f" from {brief(before)} to {brief(after)}"
            )
            yield f"{prefix}{key} changed{values}"
