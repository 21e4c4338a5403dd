"""A shorthand for setting up a game.

    play("WWSVVV", "kill 4; 3 check 1; 3,5 vote 1", "kill 3", win="all")

Each letter is a seat's role and each string a round, from day 0 if there is one.
 A decision is "[seats] action [target]",
followed by any of `election`, `night`, `ballot=2`, `turn=2`, `caught=true` or `saw=1`.
"""

from itertools import islice

from werewolf_sim.engine import events as ev
from werewolf_sim.engine.replay import retrace
from werewolf_sim.plugins.loading import built_in_rules
from werewolf_sim.records.record import parse_record
from werewolf_sim.records.referee import referee, summary

RULES = built_in_rules()
ROLES = {
    **{"W": "werewolf", "X": "white_wolf_king", "K": "wolf_king", "V": "villager"},
    **{"S": "seer", "T": "witch", "H": "hunter", "G": "guard", "I": "idiot"},
    **{"C": "cupid", "L": "little_girl", "N": "knight", "B": "wolf_beauty", "E": "silencing_elder"},
    **{"P": "possessed", "M": "medium"},
}


def record(letters, *rounds, seed=0, draws=(), **rules):
    decisions = [
        {"round": int(number), **decision}
        for number, text in enumerate(rounds, rules.get("opening") != "day_zero")
        for phrase in (text or "1 pass").split(";")
        for decision in _decisions(phrase.split())
    ]
    roles = [ROLES[letter] for letter in letters]
    stated = [dict(zip(("round", "draw", "seat"), draw, strict=True)) for draw in draws]
    fields = {"roles": roles, "rules": rules, "seed": seed, "decisions": decisions}
    return fields | ({"stated_draws": stated} if stated else {})


def _decisions(words):
    seats = words.pop(0).split(",") if words[0][0].isdigit() else [None]
    fields = {"action": words.pop(0)}
    for word in words:
        if "=" in word:
            key, value = word.split("=")
            fields[key] = value.split("+") if "+" in value else value
        elif word in ("election", "night"):
            fields["phase"] = word
        elif word in ("up", "down"):
            fields["direction"] = word
        elif "+" in word:
            fields["targets"] = word.split("+")
        else:
            fields["target"] = int(word)
    return [fields | ({"seat": int(seat)} if seat else {}) for seat in seats]


class Played:
    def __init__(self, transcript):
        self.transcript = transcript
        self.winner = transcript.winner
        self.sheriff = summary(transcript)["sheriff"]
        self.deaths = {death["seat"]: death["cause"] for death in summary(transcript)["deaths"]}

    def told(self, kind, seat=None):
        events = [event for event in self.transcript.events if event.kind == kind]
        return [event for event in events if seat is None or event.is_seen_by(seat)]

    def asked(self, question, round=None):
        decisions = self.transcript.decisions
        return [d.seat for d in decisions if d.question == question and round in (None, d.round)]

    def speakers(self, phase="day", round=1):
        events = self.transcript.events
        speeches = [event for event in events if isinstance(event, ev.Speech)]
        return [
            speech.seat for speech in speeches if (speech.phase, speech.round) == (phase, round)
        ]

    def before(self, question, seat):
        """What `seat` saw when it was last asked `question`."""
        decisions = self.transcript.decisions
        index = max(i for i, d in enumerate(decisions) if (d.question, d.seat) == (question, seat))
        return next(islice(retrace(self.transcript), index, None))[0].observe(seat)


def play(letters, *rounds, **rules):
    transcript, error = referee(parse_record(record(letters, *rounds, **rules)))
    assert error is None, error
    return Played(transcript)


def refused(letters, *rounds, **rules):
    """The referee's complaint, which there must be."""
    error = referee(parse_record(record(letters, *rounds, **rules))).error
    assert error is not None
    return error


def play_out(game, agent_class, seed=0, language="en"):
    agents = {
        s: agent_class.seeded(seed * 100 + s, language) for s in range(1, game.board.size + 1)
    }
    while not game.over:
        for seat in game.pending:
            game.act(seat, agents[seat].act(game.observe(seat)))
    return game
