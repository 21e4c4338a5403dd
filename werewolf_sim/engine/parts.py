"""What a ruleset is made of: roles, and the protocols for talk and ballots.

The flow calls the hooks here and names no role. Built-in roles and plug-ins subclass alike.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any, ClassVar, Literal

from werewolf_sim.engine.actions import Action, Verb, on_each
from werewolf_sim.engine.events import Ballot, Choices, Event, Seats

if TYPE_CHECKING:
    from werewolf_sim.engine.effects import Night
    from werewolf_sim.engine.table import Script, Table, Wave

PACK_WAKES = 20


class Part:
    """A role or a protocol, with the actions, events and words that it brings to a game.

    `words` holds, for "en" and perhaps "zh", its `name`, `rule` and `advice`, and any tables of
    `phrases.toml` that it adds to. `rule` and `advice` are Jinja templates.
    """

    name: ClassVar[str]
    verbs: ClassVar[tuple[Verb, ...]] = ()
    events: ClassVar[tuple[type[Event], ...]] = ()
    words: ClassVar[Mapping[str, Mapping[str, Any]]] = {}


class Role(Part):
    """A card and its power. Each seat has an instance of its own, which holds the power's state.

    `group` says whether he is in the pack, and which of the good players must all die for the
    wolves to win. `side` is whom he wins with, and `seen_as` is how a check sees him; both follow
    the group unless they are given. `wakes` is his place in the night's order, where the pack is 20.
    Only a wolf can be exempt from the pack's attack, since the pack sees whom it may name.
    """

    group: ClassVar[Literal["wolf", "god", "villager"]] = "god"
    side: ClassVar[str | None] = None
    seen_as: ClassVar[Literal["wolf", "good"] | None] = None
    wakes: ClassVar[int | None] = None
    repeatable: ClassVar[bool] = False
    may_be_attacked: ClassVar[bool] = True
    aliases: ClassVar[tuple[str, ...]] = ()

    def __init__(self, seat: int) -> None:
        self.seat = seat

    def at_night(self, table: Table, night: Night) -> Script[None]:
        """Called in the waking order, while he lives."""
        yield from ()

    def at_opening(self, table: Table, night: Night) -> Script[None]:
        """Called in place of `at_night` on a first night that the setting `opening` has changed."""
        yield from ()

    def at_dawn(self, table: Table) -> None:
        """Called once the night's dead have been named and buried, also if he is dead."""

    def instead_of_speaking(self, table: Table) -> tuple[Action, ...]:
        """What he may do in place of a speech in the election or the day."""
        return ()

    def use(self, table: Table, action: Action) -> tuple[Wave, bool]:
        """Do one of those actions. Returns who dies of it, and whether the day ends."""
        raise NotImplementedError

    def extra_votes(self, table: Table) -> Mapping[int, float]:
        """Votes to add to seats in the ballot that is being counted, also if he is dead."""
        return {}

    def survives_exile(self, table: Table) -> Script[bool]:
        """Called when he is voted out."""
        yield from ()
        return False

    def also_dying(self, table: Table, wave: Wave) -> Wave:
        """Who else dies because `wave` does, and of what. Called also if he is dead."""
        return {}

    def on_death(self, table: Table, cause: str) -> Script[Wave]:
        """Called if the game goes on after his death. Returns whom he kills."""
        yield from ()
        return {}

    def acts_before_defeat(self, table: Table, cause: str) -> bool:
        """Whether `on_death` is called even though his death gives the wolves the win."""
        return False

    def choose(self, table: Table, verb: str, seats: Iterable[int]) -> Script[int | None]:
        """Ask him to aim `verb` at one of `seats`. Returns None if he passes."""
        kind = table.ruleset.verbs[verb].question
        return (yield from table.ask(self.seat, kind, on_each(verb, tuple(seats)))).target

    def agrees(self, table: Table, verb: str) -> Script[bool]:
        """Ask him whether to do `verb`, which has no target."""
        kind = table.ruleset.verbs[verb].question
        return (yield from table.ask(self.seat, kind, (Action(verb),))).action == verb


class Talk(Part):
    """How the day's discussion goes. The setting `talk_order` selects one by its name."""

    def discuss(self, table: Table, night: Wave) -> Script[None]:
        """Hold the discussion, with `give_turns`. `night` is who died in the night."""
        raise NotImplementedError


class Voting(Part):
    """How each ballot is held. The setting `ballots` selects one by its name."""

    def collect(
        self, table: Table, voters: Seats, candidates: Seats, ballot: int
    ) -> Script[Choices]:
        """Each voter's choice. By default all vote at once, and nobody sees a vote meanwhile."""
        anyone = on_each("vote", candidates)

        def options(voter: int) -> tuple[Action, ...]:
            return tuple([vote for vote in anyone if vote.target != voter])

        offered = anyone if table.settings.self_vote else options
        answers = yield from table.ask_together(voters, "vote", offered, ballot)
        return tuple([(seat, answer.target) for seat, answer in answers.items()])

    def leaders(self, table: Table, counts: Mapping[int, float]) -> Seats:
        """Who wins, given the votes for each seat: nobody, one player, or several on a tie."""
        most = max(counts.values(), default=0)
        return tuple(sorted([seat for seat, count in counts.items() if count == most]))

    def announce(self, table: Table, ballot: Ballot) -> None:
        """Tell the result. By default everyone sees every vote."""
        table.tell(ballot)
