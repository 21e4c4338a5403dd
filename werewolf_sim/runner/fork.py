"""Playing on from a position of a stored game."""

from dataclasses import dataclass
from hashlib import sha256
from typing import Any

import msgspec

from werewolf_sim.engine.actions import VERBS, Action, describe
from werewolf_sim.engine.game import Game, branch
from werewolf_sim.engine.moderator import derive
from werewolf_sim.engine.spelling import one_of
from werewolf_sim.engine.transcript import Decision, Transcript
from werewolf_sim.errors import IllegalActionError, InputError, brief
from werewolf_sim.runner.schedule import Fixture, Schedule


@dataclass(frozen=True)
class Fork(Schedule):
    """The agents' seeds differ from game to game. The moderator's draws stay the original's."""

    design = "fork"
    source: Transcript
    played: tuple[Decision, ...]

    def fixture(self, number: int) -> Fixture:
        seed = derive(self.source.seed, "fork", self.seed, number)
        return Fixture(number, number, seed, self.source.roles, self.slots[0])

    def start(self, fixture: Fixture) -> Game:
        return branch(self.source, self.played)

    def describe(self, at: int) -> str:
        original = self.source.decisions[at - 1]
        fate = "is made anew"
        if len(self.played) == at:
            forced = self.played[-1].action
            fate = "stays" if forced == original.action else f"becomes {describe([forced])!r}"
        return (
            f"Decision {at}, seat {original.seat}'s '{describe([original.action])}', "
            f"{fate}. "
            f"The original result: {self.source.winner or 'none'}."
        )

    def identity(self) -> dict[str, Any]:
        source = self.source
        return super().identity() | {
            "source": _digest(source.seed, source.roles, source.decisions),
            "position": _digest(self.played),
        }


def _digest(*values: object) -> str:
    return sha256(msgspec.json.encode(values)).hexdigest()[:16]


def fork_at(
    source: Transcript, at: int, forced: Action | None, lineup: tuple[str, ...], seed: int
) -> Fork:
    """Decisions before number `at` stand. That one is `forced`, or is asked again."""
    if not 1 <= at <= len(source.decisions):
        raise InputError(f"This game has decisions 1 to {len(source.decisions)}, and no {at}.")
    played, original = source.decisions[: at - 1], source.decisions[at - 1]
    if forced:
        played.append(msgspec.structs.replace(original, action=forced))
    try:
        branch(source, played)
    except IllegalActionError as error:
        raise InputError(f"Decision {at} is seat {original.seat}'s. {error}") from None
    return Fork(source.board, seed, (lineup,), source, tuple(played))


def parse_forced(text: str) -> Action:
    """An action as "pass", "poison 5", "link 2 7", "order down", "speak WORDS" or JSON."""
    if text.lstrip().startswith("{"):
        try:
            fields = msgspec.json.decode(text.encode(errors="replace"))
            # A decision copied from a record also says where it belongs, which --at does here.
            return Action(
                **{k: v for k, v in fields.items() if k not in Decision.__struct_fields__[:-1]}
            )
        except (ValueError, TypeError, RecursionError) as error:
            raise InputError(f"--force {brief(text)} is not a decision in JSON: {error}.") from None
    word, _, rest = text.strip().partition(" ")
    verb = one_of("action", word, VERBS)
    takes = VERBS[verb].takes or "target"
    value = rest.replace(",", " ").split() if takes == "targets" else rest.strip()
    fields = {takes: value} if value else {}
    return Action(verb, **fields)
