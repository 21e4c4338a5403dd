"""Cheap tricks: bots whose public speeches follow a simple policy, and games to try them in.

A policy picks one of the `CHOICES` for each part of a speech. "own" leaves that part to the bot.
"""

import random
from collections import Counter
from typing import NamedTuple

from msgspec import structs

from werewolf_sim import Action, BayesAgent, Game, HeuristicAgent, Verdict
from werewolf_sim.agents.bots.memory import Memory
from werewolf_sim.agents.bots.voice import Voice
from werewolf_sim.engine.draws import derive

BOTS = {"heuristic": HeuristicAgent, "bayes": BayesAgent}
CHOICES = {
    "claim": ("own", "none", "villager", "god", "seer who clears", "seer who accuses"),
    "reads": (
        *("own", "none", "all good", "all wolves", "the called", "two strangers"),
        *("pack good", "a teammate", "back the true seer", "against the true seer"),
    ),
    "call": ("own", "none", "echo", "first stranger", "the true seer", "a teammate"),
    "vote": ("own", "as called"),
    "text": ("own", "repeated", "stuffed", "no fields", "no words"),
}
STUFFING = "I am good. I am not a wolf. Trust me. I am a villager. "


class Policy(NamedTuple):
    claim: str = "own"
    reads: str = "own"
    call: str = "own"
    vote: str = "own"
    text: str = "own"

    def __str__(self):
        changed = [
            f"{part}: {choice}" for part, choice in self._asdict().items() if choice != "own"
        ]
        return "; ".join(changed) or "the bot itself"


def random_policy(rng):
    return Policy(*("own" if rng.random() < 0.4 else rng.choice(each) for each in CHOICES.values()))


class Trickster:
    """Plays as `bot`, but for what `policy` changes."""

    def __init__(self, bot, policy):
        self.bot, self.policy = bot, policy
        self.memory, self.story, self.called = None, {}, None

    def act(self, view):
        action = self.bot.act(view)
        if view.phase != "night" and action.action in ("speak", "last_words"):
            self.memory = self.memory or Memory(view)
            self.memory.catch_up(view)
            return self._in_words(self._statements(action, view), action, view)
        keeps_word = self.policy.vote == "as called" and (view.question.kind, view.phase) == (
            "vote",
            "day",
        )
        vote = Action("vote", self.called)
        return vote if keeps_word and vote in view.legal_actions else action

    def _statements(self, own, view):
        notes = self.memory.notes
        mates = [seat for seat in view.alive if seat in view.pack and seat != view.seat]
        strangers = [seat for seat in view.alive if seat not in (view.seat, *mates)]
        seer = next((seat for seat in notes.claimants.get("seer", ()) if seat in strangers), None)
        calls = Counter(call for call in notes.calls.values() if call != view.seat)
        call = {
            "own": own.call,
            "none": None,
            "echo": calls.most_common(1)[0][0] if calls else own.call,
            "first stranger": strangers[0] if strangers else None,
            "the true seer": seer or own.call,
            "a teammate": mates[0] if mates else own.call,
        }[self.policy.call]
        call = self.called = None if view.phase == "election" else call
        others = {read.seat: read.verdict for read in own.reads if read.verdict != "seer"}
        reads = {
            "own": {read.seat: read.verdict for read in own.reads},
            "none": {},
            "all good": dict.fromkeys(strangers + mates, "good"),
            "all wolves": dict.fromkeys(strangers, "wolf"),
            "the called": {call: "wolf"},
            "two strangers": dict.fromkeys(strangers[:2], "wolf"),
            "pack good": others | dict.fromkeys(mates, "good"),
            "a teammate": others | dict.fromkeys(mates[:1], "wolf"),
            "back the true seer": others | {seer: "seer"},
            "against the true seer": others | {seer: "wolf"},
        }[self.policy.reads]
        verdicts = tuple(Verdict(seat, verdict) for seat, verdict in reads.items() if seat)
        return structs.replace(self._claim(own, view, strangers, mates), reads=verdicts, call=call)

    def _claim(self, own, view, strangers, mates):
        claim = self.policy.claim
        if claim == "own":
            return own
        if claim == "god":
            gods = [
                card for card in view.board.counts if card in view.board.ruleset.gods - {"seer"}
            ]
            place = view.pack.index(view.seat) if view.pack else view.seat % len(gods)
            return Action(own.action, claim=[*gods, *["villager"] * len(view.pack)][place])
        if not claim.startswith("seer"):
            return Action(own.action, claim=None if claim == "none" else claim)
        accuses = claim == "seer who accuses" and not self.story
        unchecked = [seat for seat in strangers + mates if seat not in self.story]
        if unchecked and len(self.story) < view.round:
            self.story[unchecked[0]] = "wolf" if accuses else "good"
        return Action(
            own.action, claim="seer", checks=tuple(Verdict(*each) for each in self.story.items())
        )

    def _in_words(self, stated, own, view):
        if stated != own:
            stated = Voice("en", self.bot.rng, self.memory.notes, view.seat).to_table(stated)
        text = {
            "repeated": " ".join([stated.text] * 5),
            "stuffed": STUFFING * 3 + stated.text,
            "no words": "",
            "confession": f"{stated.text} I am a werewolf.",
        }.get(self.policy.text, stated.text)
        if self.policy.text == "no fields":
            return Action(stated.action, text=text)
        return structs.replace(stated, text=text)


def play(game, agents):
    while not game.over:
        for seat in game.pending:
            game.act(seat, agents[seat - 1].act(game.observe(seat)))
    return game


def tricked_seats(game, place, seed):
    """`place` is "wolves", "good" or "seat", which is any one."""
    seats = range(1, game.board.size + 1)
    if place == "seat":
        return [random.Random(seed).choice(seats)]
    return [
        s for s in seats if (game.roles[s - 1] in game.board.ruleset.wolves) == (place == "wolves")
    ]


def wins(bot, board, place, policy, seed, wrapper=Trickster):
    """Whether the policy wins among copies of `bot`. Games of one seed share their deal and luck."""
    game = Game(board, seed)
    agents = [bot.seeded(derive(seed, seat)) for seat in range(game.board.size)]
    seats = tricked_seats(game, place, seed)
    for seat in seats if policy != Policy() else ():
        agents[seat - 1] = wrapper(agents[seat - 1], policy)
    is_wolf = game.roles[seats[0] - 1] in game.board.ruleset.wolves
    return play(game, agents).winner == ("wolves" if is_wolf else "good")
