"""One game as the data that its web page shows.

A view holds only what its reader may know, so a page for one seat can be sent on safely.
"""

import base64
import json
from hashlib import sha256
from typing import Any

from werewolf_sim.agents.bots.notes import Notes
from werewolf_sim.agents.bots.posterior import Posterior, fitted_weights
from werewolf_sim.display.resources import asset, labels
from werewolf_sim.display.story import Step, statements_of, steps, words_of
from werewolf_sim.engine import events as ev
from werewolf_sim.engine.ballot import count_votes
from werewolf_sim.engine.roles import CARDS
from werewolf_sim.engine.transcript import Transcript
from werewolf_sim.store.reader import Reader
from werewolf_sim.wording.narrator import narrator, voters_by_target
from werewolf_sim.wording.phrasebook import LANGUAGES

MODERATOR, PUBLIC = "moderator", "public"
Json = dict[str, Any]


def vocabulary() -> Json:
    return {
        "groups": {role: card.group for role, card in CARDS.items()},
        **{
            language: labels(language)
            | {
                "roles": narrator(language).phrases["roles"],
                "player": narrator(language).words["player"],
            }
            for language in LANGUAGES
        },
    }


class GamePage:
    def __init__(self, run: Reader, number: int) -> None:
        self._row, self._transcript = run.game(number), run.transcript(number)
        self._steps = list(steps(self._transcript))
        self._suspicion = _suspicion(self._transcript)
        called = set(run.query("SELECT seat, move FROM calls WHERE game = ?", [number]))
        self._by_a_model = {
            n for move, n in self._transcript.decision_numbers().items() if move in called
        }

    @property
    def views(self) -> list[str]:
        return [MODERATOR, PUBLIC, *map(str, range(1, self._transcript.board.size + 1))]

    def view(self, name: str) -> Json:
        """`name` is "moderator", "public" or a seat's number."""
        row, transcript, all_seeing = self._row, self._transcript, name == MODERATOR
        seat = int(name) if name.isdigit() else 0
        seen = (
            self._steps if all_seeing else [s for step in self._steps if (s := step.seen_by(seat))]
        )
        return {
            "game": row.game,
            "board": transcript.board.name,
            "size": transcript.board.size,
            "view": name,
            "label": row.label if all_seeing else None,
            "agents": [each.agent for each in row.seat_list()] if all_seeing else None,
            "steps": [self._step(step, all_seeing) for step in seen],
        }

    def _step(self, step: Step, all_seeing: bool) -> Json:
        event = step.event
        shown: Json = {
            "id": step.number if all_seeing else None,
            "kind": event.kind if event else "pass",
            "secret": event is None or event.audience is not None,
            "words": {language: words_of(step, language) for language in LANGUAGES},
            "thoughts": [
                {
                    "seat": made.seat,
                    "decision": number if all_seeing else None,
                    "reasoning": made.action.reasoning,
                    "beliefs": [[belief.seat, belief.wolf] for belief in made.action.beliefs],
                    "fallback": made.action.fallback,
                    "called": all_seeing and number in self._by_a_model,
                }
                for number, made in step.decisions
            ],
        }
        if event:
            shown |= _changes(event)
        if isinstance(event, ev.Speech):
            shown |= self._speech(event, all_seeing) | {
                "suspicion": self._suspicion.get(step.number)
            }
        elif isinstance(event, ev.Ballot):
            counts = count_votes(event.votes, event.sheriff)
            groups = [[t, voters, counts.get(t or 0, 0)] for t, voters in voters_by_target(event)]
            shown |= {
                "phase": event.phase,
                "ballot": event.ballot,
                "votes": groups,
                "leaders": event.leaders,
            }
        return shown

    def _speech(self, speech: ev.Speech, all_seeing: bool) -> Json:
        if speech.silent:
            return {"kind": "silence", "seat": speech.seat}
        statements = {
            language: [
                [words, lie and all_seeing]
                for words, lie in statements_of(speech, self._transcript.roles, language)
            ]
            for language in LANGUAGES
        }
        fields = {
            "seat": speech.seat,
            "phase": speech.phase,
            "text": speech.text,
            "cut": speech.cut,
        }
        return fields | {"statements": statements, "words": None}


def _changes(event: ev.Event) -> Json:
    """What an event changes on the table, as far as its audience can tell."""
    match event:
        case ev.Dealt() | ev.Revealed():
            return {"roles": {event.seat: event.role}}
        case ev.PackMet() | ev.LoversMet():
            lovers = {"lovers": event.seats} if isinstance(event, ev.LoversMet) else {}
            return {"roles": dict(zip(event.seats, event.roles, strict=True)), **lovers}
        case ev.GameOver():
            return {"roles": dict(enumerate(event.roles, 1)), "winner": event.winner}
        case ev.Checked():
            return {"hints": {event.target: event.verdict}}
        case ev.Peeked(saw=int(seat)) | ev.Exploded(seat=seat):
            return {"hints": {seat: "wolf"}}
        case ev.Flipped():
            return {"roles": {event.seat: "idiot"}}
        case ev.Dawn():
            return {"dead": event.seats}
        case ev.Died():
            return {"dead": [event.seat]}
        case ev.Elected():
            return {"sheriff": event.seat or 0}
        case ev.BadgePassed():
            return {"sheriff": event.target or 0}
    return {}


def _suspicion(transcript: Transcript) -> dict[int | None, list[float]]:
    """The `bayes` spectator's chances after each public speech, by the event's number."""
    notes, chances = Notes(transcript.board), dict[int | None, list[float]]()
    for number, event in enumerate(transcript.events, 1):
        if event.audience is None:
            notes.note(event)
            if isinstance(event, ev.Speech) and not event.silent:
                by_seat = Posterior.of(notes, fitted_weights()).chances(notes, {})
                chances[number] = [round(chance, 3) for chance in by_seat[1:]]
    return chances


def exchanges_json(run: Reader, game: int, decision: int) -> list[Json]:
    return [
        {"outcome": exchange.row.outcome, "messages": exchange.messages, "reply": exchange.reply}
        for exchange in run.exchanges_of(game, decision)
    ]


def page(boot: Json) -> str:
    """The viewer's one page. Its policy lets no script run but its own, and loads nothing."""
    script = asset("dom.js") + asset("game.js") + asset("list.js") + asset("main.js")
    digest = base64.b64encode(sha256(script.encode()).digest()).decode()
    data = json.dumps(boot | {"vocabulary": vocabulary()}, ensure_ascii=False).replace(
        "<", "\\u003c"
    )
    return (
        '<!doctype html>\n<html><head><meta charset="utf-8">\n'
        '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
        '<meta http-equiv="Content-Security-Policy" content="default-src \'none\'; '
        f"connect-src 'self'; img-src data:; style-src 'unsafe-inline'; script-src 'sha256-{digest}'\">\n"
        '<link rel="icon" href="data:,"><title>Werewolf</title>\n'
        f"<style>{asset('viewer.css')}</style></head>\n"
        f'<body><script type="application/json" id="boot">{data}</script>\n'
        f"<script>{script}</script></body></html>\n"
    )


def standalone(run: Reader, number: int, language: str, seat: int | None) -> str:
    """One game as a file. With `seat` it holds that seat's view and nothing else."""
    game = GamePage(run, number)
    views = {name: game.view(name) for name in ([str(seat)] if seat else game.views)}
    lines: dict[str, int] = {}

    def shared(text: object) -> list[int]:
        """Prompts repeat each other, so each distinct line is stored once."""
        return [lines.setdefault(line, len(lines)) for line in str(text).split("\n")]

    exchanges: dict[int, list[Json]] = {}
    for decision, exchange in () if seat else run.exchanges_by_decision(number):
        messages = [m | {"content": shared(m["content"])} for m in exchange.messages]
        call = {"outcome": exchange.row.outcome, "messages": messages, "reply": exchange.reply}
        exchanges.setdefault(decision, []).append(call)
    file = {"game": number, "views": views, "exchanges": exchanges, "lines": list(lines)}
    return page({"language": language, "title": run.folder.resolve().name, "file": file})
