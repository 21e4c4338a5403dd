"""Events as the data that a page draws. Nothing is added to what an event's audience knows."""

from collections.abc import Sequence
from typing import Any

from werewolf_sim.base.languages import LANGUAGES
from werewolf_sim.display.resources import labels
from werewolf_sim.display.story import colour_group
from werewolf_sim.engine import events as ev
from werewolf_sim.engine.boards import Board
from werewolf_sim.engine.day import has_enough
from werewolf_sim.engine.names import Names
from werewolf_sim.engine.public import PublicState
from werewolf_sim.engine.ruleset import Ruleset
from werewolf_sim.language.narrator import narrator
from werewolf_sim.plugins.roles.cupid import LoversMet

Json = dict[str, Any]


def vocabulary(ruleset: Ruleset) -> Json:
    words: Json = {"groups": {role: colour_group(role, ruleset) for role in ruleset.roles}}
    for language in LANGUAGES:
        phrases = narrator(language, ruleset).phrases
        # A plug-in's side has no label of the viewer's, so it gets the plug-in's own words.
        own = {side: phrases["roles"].get(side, side) for side in ruleset.results}
        own |= {f"{side}_won": phrases["winners"].get(side, side) for side in ruleset.results}
        names = {"roles": phrases["roles"], "player": phrases["words"]["player"]}
        words[language] = own | labels(language) | names
    return words | {"results": ruleset.results}


class EventDrawer:
    """Turns one reader's events, in order, into a page's steps. `table` is the public state so far."""

    def __init__(self, table: PublicState, names: Names, sides: Sequence[str] = ()) -> None:
        """`sides` are shown with the end of the game."""
        self.table, self.sides = table, sides
        self._tellers = {each: narrator(each, table.ruleset).among(names) for each in LANGUAGES}

    def draw(self, event: ev.Event) -> Json:
        shown = {"kind": event.kind, "secret": event.audience is not None, "words": None}
        shown |= _revealed(event, self.table.board) | self._changes(event)
        if isinstance(event, ev.Speech) and not event.silent:
            return shown | self._speech(event)
        shown["words"] = {
            language: teller.line(event) for language, teller in self._tellers.items()
        }
        if isinstance(event, ev.Speech):
            return shown | {"kind": "silence", "seat": event.seat}
        if isinstance(event, ev.GameOver):
            return shown | {"winner": event.winner, "sides": self.sides}
        return shown | (_ballot(event, self.table) if isinstance(event, ev.Ballot) else {})

    def _changes(self, event: ev.Event) -> Json:
        table = self.table
        buried, sheriff = len(table.deaths), table.sheriff
        if event.audience is None:
            table.see(event)
        dead = [death.seat for death in table.deaths[buried:]]
        badge = {"sheriff": table.sheriff or 0} if table.sheriff != sheriff else {}
        return badge | ({"dead": dead} if dead else {})

    def _speech(self, speech: ev.Speech) -> Json:
        """A statement is its words, whether it is marked false, and whether it was inferred."""
        statements = {
            language: [[each.words, False, False] for each in teller.statements(speech)]
            for language, teller in self._tellers.items()
        }
        fields = {name: getattr(speech, name) for name in ("seat", "phase", "text", "cut")}
        return fields | {"statements": statements}


def _ballot(ballot: ev.Ballot, table: PublicState) -> Json:
    totals, plain = ballot.totals, ev.plain_counts(ballot.votes, ballot.sheriff)
    groups = [[t, voters, totals.get(t or 0, 0)] for t, voters in ballot.voters_by_target()]
    extra = [
        [seat, totals[seat] - plain.get(seat, 0)]
        for seat in totals
        if totals[seat] != plain.get(seat, 0)
    ]
    needs = table.board.settings.exile_needs
    falls_short = (
        ballot.phase == "day" and ballot.leaders and not has_enough(ballot, needs, len(table.alive))
    )
    fields = {name: getattr(ballot, name) for name in ("phase", "ballot", "leaders")}
    return fields | {
        "votes": groups,
        "weighted": ballot.sheriff,
        "extra": extra,
        "short_of": needs if falls_short else None,
    }


def _revealed(event: ev.Event, board: Board) -> Json:
    """What an event shows its audience about the seats."""
    shown: Json = {}
    for seat, words in event.reveals(board).items():
        possible = [word for word in words if word in ("wolf", "good", *board.cards)]
        if len(possible) == 1:
            kind = "roles" if possible[0] in board.cards else "hints"
            shown.setdefault(kind, {})[seat] = possible[0]
    return shown | ({"lovers": event.seats} if isinstance(event, LoversMet) else {})
