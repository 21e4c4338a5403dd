"""One game as the data that its web page shows.

A view holds only what its reader may know, so a page for one seat can be sent on safely.
"""

import base64
import json
from hashlib import sha256
from pathlib import Path
from typing import Any

from werewolf_sim.agents.bots.posterior import Posterior, fitted_weights
from werewolf_sim.analysis.answers import answers_in
from werewolf_sim.display.resources import labels
from werewolf_sim.display.story import Step, colour_group, statements_of, steps, words_of
from werewolf_sim.engine import events as ev
from werewolf_sim.engine.boards import Board
from werewolf_sim.engine.ruleset import Ruleset
from werewolf_sim.engine.transcript import Transcript
from werewolf_sim.roles.cupid import LoversMet
from werewolf_sim.store.reader import Reader
from werewolf_sim.wording.narrator import narrator
from werewolf_sim.wording.phrasebook import LANGUAGES

MODERATOR, PUBLIC = "moderator", "public"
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


class GamePage:
    """One stored game, from which each reader's view is made."""

    def __init__(self, run: Reader, number: int) -> None:
        self._row, self._transcript = run.game(number), run.transcript(number)
        self._steps = list(steps(self._transcript))
        self._tables = _public_changes(self._transcript)
        self._answers = _answers_by_event(run, number)
        called = run.moves_with_calls(number)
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
            "names": transcript.names,
            "personas": transcript.personas,
            "view": name,
            "label": row.label if all_seeing else None,
            "agents": [each.agent for each in row.seat_list()] if all_seeing else None,
            "steps": [
                self._step(step, all_seeing) | self._labels(step, all_seeing, seat) for step in seen
            ],
        }

    def _step(self, step: Step, all_seeing: bool) -> Json:
        event, board = step.event, self._transcript.board
        shown: Json = {
            "id": step.number if all_seeing else None,
            "kind": event.kind if event else "pass",
            "secret": event is None or event.audience is not None,
            "words": {
                language: words_of(step, self._transcript, language) for language in LANGUAGES
            },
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
            shown |= _revealed(event, board) | self._tables.get(step.number, {})
        if isinstance(event, ev.Speech):
            shown |= self._speech(event, all_seeing)
        elif isinstance(event, ev.Ballot):
            totals = event.totals
            groups = [[t, voters, totals.get(t or 0, 0)] for t, voters in event.voters_by_target()]
            shown |= {
                "phase": event.phase,
                "ballot": event.ballot,
                "votes": groups,
                "leaders": event.leaders,
            }
        return shown

    def _labels(self, step: Step, all_seeing: bool, seat: int) -> Json:
        """A judge may know every card, so a seat's view has only that seat's own probes."""
        answers = self._answers.get(step.number, [])
        own = [a | {"model": None} for a in answers if (a["kind"], a["seat"]) == ("probe", seat)]
        return {"answers": answers if all_seeing else own}

    def _speech(self, speech: ev.Speech, all_seeing: bool) -> Json:
        if speech.silent:
            return {"kind": "silence", "seat": speech.seat}
        statements = {
            language: [
                [words, lie and all_seeing, inferred]
                for words, lie, inferred in statements_of(speech, self._transcript, language)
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


def _answers_by_event(run: Reader, number: int) -> dict[int | None, list[Json]]:
    found: dict[int | None, list[Json]] = {}
    for own in answers_in(run, number):
        study = {key: own.study.experiment[key] for key in ("name", "kind")}
        form = own.study.experiment["answer"]
        for answer, fields in own.answers:
            typed = fields and [[name, form[name]["type"], fields[name]] for name in form]
            shown = {"model": answer.author, "seat": answer.seat, "fields": typed}
            found.setdefault(answer.event, []).append(study | shown)
    return found


def _revealed(event: ev.Event, board: Board) -> Json:
    """What an event shows its audience about the seats."""
    shown: Json = {}
    for seat, words in event.reveals(board).items():
        possible = [word for word in words if word in ("wolf", "good", *board.cards)]
        if len(possible) == 1:
            kind = "roles" if possible[0] in board.cards else "hints"
            shown.setdefault(kind, {})[seat] = possible[0]
    if isinstance(event, LoversMet):
        shown["lovers"] = event.seats
    if isinstance(event, ev.GameOver):
        shown["winner"] = event.winner
    return shown


def _public_changes(transcript: Transcript) -> dict[int | None, Json]:
    """By each public event's number: who died, who has the badge, and what `bayes` suspects."""
    public, changes = Posterior(transcript.board, fitted_weights()), dict[int | None, Json]()
    for number, event in enumerate(transcript.events, 1):
        if event.audience is None:
            buried, sheriff = len(public.deaths), public.sheriff
            public.see(event)
            changed = changes[number] = {}
            if dead := public.deaths[buried:]:
                changed["dead"] = [death.seat for death in dead]
            if public.sheriff != sheriff:
                changed["sheriff"] = public.sheriff or 0
            if isinstance(event, ev.Speech) and not event.silent:
                changed["suspicion"] = [round(chance, 3) for chance in public.chances({})[1:]]
    return changes


def exchanges_json(run: Reader, game: int, decision: int) -> list[Json]:
    return [
        {"outcome": exchange.row.outcome, "messages": exchange.messages, "reply": exchange.reply}
        for exchange in run.exchanges_of(game, decision)
    ]


def _asset(name: str) -> str:
    return (Path(__file__).parent / "assets" / name).read_text("utf-8")


def page(boot: Json, ruleset: Ruleset) -> str:
    """The viewer's one page. Its policy lets no script run but its own, and loads nothing."""
    script = "".join(map(_asset, ("dom.js", "game.js", "list.js", "main.js")))
    digest = base64.b64encode(sha256(script.encode()).digest()).decode()
    data = json.dumps(boot | {"vocabulary": vocabulary(ruleset)}, ensure_ascii=False).replace(
        "<", "\\u003c"
    )
    return (
        '<!doctype html>\n<html><head><meta charset="utf-8">\n'
        '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
        '<meta http-equiv="Content-Security-Policy" content="default-src \'none\'; '
        f"connect-src 'self'; img-src data:; style-src 'unsafe-inline'; script-src 'sha256-{digest}'\">\n"
        '<link rel="icon" href="data:,"><title>Werewolf</title>\n'
        f"<style>{_asset('viewer.css')}</style></head>\n"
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
    return page({"language": language, "title": run.name, "file": file}, run.meta.ruleset)
