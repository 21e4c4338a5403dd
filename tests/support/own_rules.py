"""A plug-in with one of each kind of part, written as a researcher would write it."""

from werewolf_sim.plugins import (
    EVERYONE,
    Action,
    Event,
    Role,
    Talk,
    Verb,
    Voting,
    give_turns,
    on_each,
)


class Sniffed(Event, tag="sniff"):
    seat: int
    target: int
    verdict: str


class Fox(Role):
    name = "fox"
    wakes = 45
    verbs = (Verb("sniff", "the fox sniffs one other player a night", intent="inspect"),)
    events = (Sniffed,)
    words = {
        "en": {
            "name": "fox",
            "rule": "The fox learns one player's side each night.",
            "questions": {"sniff": "Choose whom to sniff."},
            "events": {"sniff": "{seat} sniffs {target}: {verdict}."},
        }
    }

    def at_night(self, table, night):
        if target := (yield from self.choose(table, "sniff", table.others(self.seat))):
            table.tell(Sniffed(table.round, (self.seat,), self.seat, target, table.seen_as(target)))


class Killer(Role):
    name = "killer"
    group = "villager"
    side = "killers"
    wakes = 70
    verbs = (Verb("stab", "the killer stabs one other player a night", intent="harm"),)
    words = {
        "en": {
            "name": "killer",
            "rule": "The killer stabs a player each night, and wins as the last one alive.",
            "questions": {"stab": "Choose whom to stab."},
            "winners": {"killers": "The killer wins"},
        }
    }

    def at_night(self, table, night):
        if target := (yield from self.choose(table, "stab", table.others(self.seat))):
            night.doom(target, "stab")


class Volunteers(Talk):
    name = "volunteers"
    verbs = (Verb("volunteer", "a living player may ask for the floor", takes=None),)
    words = {
        "en": {
            "rule": "Twice a day, those who ask for the floor speak.",
            "questions": {"volunteer": "Decide whether to ask for the floor."},
        }
    }

    def discuss(self, table, night):
        for turn in (1, 2):
            options = (Action("volunteer"),)
            asked = yield from table.ask_together(table.alive, "volunteer", options, turn=turn)
            speakers = tuple(seat for seat in asked if asked[seat].action == "volunteer")
            yield from give_turns(table, speakers, turn=turn)


class Raised(Event, tag="hand"):
    seat: int
    target: int | None


class ShowOfHands(Voting):
    name = "hands"
    events = (Raised,)
    words = {
        "en": {
            "rule": "Players vote one by one, in sight of all.",
            "events": {"hand": "{seat} points at {target}."},
        }
    }

    def collect(self, table, voters, candidates, ballot):
        votes = []
        for seat in voters:
            vote = yield from table.ask(seat, "vote", on_each("vote", candidates), ballot)
            table.tell(Raised(table.round, EVERYONE, seat, vote.target))
            votes.append((seat, vote.target))
        return tuple(votes)


class Counted(Event, tag="count"):
    seats: tuple[int, ...]
    votes: tuple[float, ...]


class SecretBallots(Voting):
    name = "secret"
    events = (Counted,)
    words = {"en": {"rule": "Only totals are shown.", "events": {"count": "{seats}: {votes}."}}}

    def announce(self, table, ballot):
        totals = dict(sorted(ballot.totals.items()))
        table.tell(Counted(table.round, EVERYONE, tuple(totals), tuple(totals.values())))
