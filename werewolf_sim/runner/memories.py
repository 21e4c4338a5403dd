"""What agents that learn carry from game to game.

A deal is played once by each line-up, and an agent that saw two of those games would know the
cards. So each line-up has a memory of its own, and meets each deal once.
"""

import json
from collections.abc import Mapping

from werewolf_sim.base.errors import InputError
from werewolf_sim.experiment.plan import Plan
from werewolf_sim.store.codec import RequestChain
from werewolf_sim.store.reader import Learner, Reader
from werewolf_sim.store.writer import Writer

MAX_MEMORY = 16 * 1024**2
_EMPTY = b"{}"


def encode_memory(memory: object) -> bytes:
    """Raises unless it would be read back as it is, since a resumed run has only the stored form."""
    text = json.dumps(memory, ensure_ascii=False, default=lambda _: None)
    if not isinstance(memory, dict) or json.loads(text) != memory:
        raise TypeError(
            "self.memory must be a dict of JSON values: text as keys, and no tuples or sets"
        )
    if len(encoded := text.encode(errors="replace")) > MAX_MEMORY:
        raise ValueError(f"self.memory is over the limit of {MAX_MEMORY // 1024**2} MiB")
    return encoded


class Memories:
    """The latest memory of each learner. With `only`, it is what they knew before that game."""

    def __init__(self, plan: Plan, writer: Writer, only: int | None) -> None:
        learning = not plan.schedule.design.is_fork  # All of a fork's games are one deal.
        self._names = [
            sorted({name for name in slot if learning and plan.roster[name].remembers})
            for slot in plan.schedule.slots
        ]
        self._chains: dict[Learner, RequestChain] = {}
        self._latest: dict[Learner, bytes] = {}
        if any(self._names):
            with Reader(writer.folder) as run:
                for game, agent, content in run.memories(self._chains):
                    if not only or game < only:
                        self._latest[self._slot(game), agent] = content
                previous = (only or 0) - len(self._names)
                if previous > 0 and self.before(previous) and previous not in run.game_numbers():
                    raise InputError(
                        f"An agent in game {only} remembers game {previous}, which is not stored "
                        "here. Name its run with --out."
                    )

    def before(self, game: int) -> dict[str, bytes]:
        """Each learner of the game with its memory."""
        slot = self._slot(game)
        return {name: self._latest.get((slot, name), _EMPTY) for name in self._names[slot]}

    def after(self, game: int, learnt: Mapping[str, bytes]) -> tuple[tuple[str, bytes], ...]:
        """Take note of what was learnt, and return it packed for the store."""
        packed = []
        for name, content in learnt.items():
            chain = self._chains.setdefault((self._slot(game), name), RequestChain())
            packed.append((name, chain.pack(0, content)))
            chain.advance(0, content)
            self._latest[self._slot(game), name] = content
        return tuple(packed)

    def _slot(self, game: int) -> int:
        return (game - 1) % len(self._names)
