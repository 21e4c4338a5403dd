"""A game in the terminal, whole or as it happens."""

import json
from collections.abc import Iterable, Mapping, Sequence

from rich.console import Console
from rich.text import Text

from werewolf_sim.base.safe import for_terminal
from werewolf_sim.display.resources import labels
from werewolf_sim.display.story import (
    Step,
    colour_group,
    narrator_of,
    statements_of,
    steps,
    words_of,
)
from werewolf_sim.engine import events as ev
from werewolf_sim.engine.actions import MISSED_DEADLINE
from werewolf_sim.engine.ruleset import Ruleset
from werewolf_sim.engine.transcript import Decision, Transcript
from werewolf_sim.language.narrator import narrator
from werewolf_sim.plugins.protocols.bidding import TurnWon
from werewolf_sim.store.rows import Exchange

_WIDEST, _GUTTER = 110, 9
_GRAVE = (ev.Died, ev.Dawn, ev.Elected)
_COLOURS = {"wolf": "red", "god": "cyan", "villager": "green"}


class TranscriptPrinter:
    """The moderator's view, or with `seat` only what that seat saw.

    A seat's view has no decision numbers and no agents' names: both would tell it something.
    """

    def __init__(
        self,
        console: Console,
        language: str,
        ruleset: Ruleset,
        agents: Sequence[str],
        seat: int | None = None,
    ) -> None:
        self._console, self._language, self._agents, self._seat = console, language, agents, seat
        self._words, self._narrator = labels(language), narrator(language, ruleset)
        self._ruleset = ruleset
        self._printed = 0

    def title(self, parts: Iterable[str], transcript: Transcript) -> None:
        view = [self._words["seat_view"].format(self._seat)] if self._seat else []
        self._console.print(Text(for_terminal(" · ".join([*parts, *view])), "bold"))
        if not self._seat:
            self._seating(transcript, results=False)
            self._console.print(Text(self._words["decisions"], "dim"))

    def catch_up(self, transcript: Transcript) -> None:
        """Print what has happened since the last call."""
        story, self._narrator = list(steps(transcript)), narrator_of(transcript, self._language)
        for step in story[self._printed :]:
            if seen := step.seen_by(self._seat) if self._seat else step:
                self._step(seen, transcript)
        self._printed = len(story)

    def _step(self, step: Step, transcript: Transcript) -> None:
        event, words = step.event, words_of(step, transcript, self._language)
        if isinstance(event, ev.NightFell | ev.DayBroke):
            colour = "blue" if isinstance(event, ev.NightFell) else "yellow"
            self._console.print(Text(f"\n── {words} " + "─" * 40, f"bold {colour}"))
        elif isinstance(event, ev.GameOver):
            self._console.print(Text(f"\n{words}", "bold"))
            self._seating(transcript, results=True)
        elif isinstance(event, ev.Speech) and not event.silent:
            self._speech(step, event, transcript)
        elif self._seat or not isinstance(event, ev.Dealt | ev.PackMet):
            secret = event is None or event.audience is not None
            # Whatever a role does in public changes the game, as a death does.
            grave = isinstance(event, _GRAVE) or not isinstance(event, (*ev.FLOW_EVENTS, TurnWon))
            style = "blue" if secret else "bold" if grave else ""
            self._line(Text(for_terminal(words), style), self._numbers(step))
        if len(step.decisions) > 1 and not self._seat and isinstance(event, ev.Ballot):
            numbers = (self._words["seat_is"].format(made.seat, n) for n, made in step.decisions)
            told = self._words["vote_numbers"].format(self._narrator.words["comma"].join(numbers))
            self._line(Text(told, "dim"), margin="└ ")
        for _, decision in step.decisions:
            self._private(decision, named=len(step.decisions) > 1)

    def _speech(self, step: Step, speech: ev.Speech, transcript: Transcript) -> None:
        name = Text(self._narrator.player(speech.seat), "bold")
        if not self._seat:
            role = transcript.roles[speech.seat - 1]
            name.append(f" {self._narrator.role(role)}", f"not bold {self._colour(role)}")
        if occasion := {"night": "to_pack", "day": ""}.get(speech.phase, speech.phase):
            name.append(f" · {self._words[occasion]}", "not bold dim")
        self._line(name, self._numbers(step))
        cut = f" {self._narrator.phrases['speeches']['cut']}" if speech.cut else ""
        if speech.text:
            self._line(Text(for_terminal(speech.text)).append(cut, "dim"), margin="│ ")
        statements = statements_of(speech, transcript, self._language)
        for inferred in (False, True):
            stated = [
                Text(f"{each.words} ({self._words['false']})", "red")
                if each.false and not self._seat
                else Text(each.words, "dim")
                for each in statements
                if each.inferred == inferred
            ]
            if stated:
                label = Text(f"{self._words['inferred']}: " * inferred, "dim italic")
                self._line(Text.assemble(label, Text(" · ", "dim").join(stated)), margin="└ ")

    def _private(self, decision: Decision, named: bool) -> None:
        action, who = decision.action, f"{self._narrator.player(decision.seat)} " if named else ""
        if action.fallback:
            why = self._words["outcomes"].get(action.fallback, for_terminal(action.fallback))
            words = self._words[
                "missed" if action.fallback == MISSED_DEADLINE else "fallback"
            ].format(why)
            self._line(Text(who + words, "bold magenta"), margin="! ")
        if action.reasoning:
            thought = for_terminal(action.reasoning.strip())
            self._line(Text(f"{who}{self._words['thinks']}: {thought}", "dim italic"), margin="┊ ")
        if action.beliefs:
            beliefs = ", ".join(f"{belief.seat}: {belief.wolf:.0%}" for belief in action.beliefs)
            self._line(Text(f"{who}{self._words['believes']} {beliefs}", "dim"), margin="┊ ")

    def _numbers(self, step: Step) -> str:
        if self._seat or not step.decisions:
            return ""
        first, last = step.decisions[0][0], step.decisions[-1][0]
        return f"#{first}" if first == last else f"#{first}-{last}"

    def _line(self, text: Text, gutter: str = "", margin: str = "") -> None:
        """Every line of a player's text carries the margin, so none can pass for the moderator's."""
        console, indent = self._console, 2 if self._seat else _GUTTER
        width = max(20, min(console.width, _WIDEST) - indent - 3)
        for line in text.wrap(console, width) if console.is_terminal else text.split():
            line.rstrip()
            console.print(
                Text.assemble((gutter.ljust(indent - 1) + " " + margin, "dim"), line),
                soft_wrap=True,
            )
            gutter, margin = "", "  " if margin == "└ " else margin

    def _seating(self, transcript: Transcript, results: bool) -> None:
        sides = transcript.sides
        for seat, role in enumerate(transcript.roles, 1):
            card = Text(self._narrator.role(role), self._colour(role))
            card.pad_right(16 - card.cell_len)
            line = Text.assemble(f"{seat:>4}  ", card)
            if transcript.names:
                name = Text(for_terminal(transcript.names[seat - 1]))
                name.pad_right(max(2, 14 - name.cell_len))
                line.append(name)
            if results:
                won = sides[seat - 1] == transcript.winner
                line.append(
                    f"{self._words['won' if won else 'lost']:<6}", "green" if won else "dim"
                )
            if not self._seat:
                line.append(for_terminal(self._agents[seat - 1]))
            line.rstrip()
            self._console.print(line)

    def _colour(self, role: str) -> str:
        return _COLOURS[colour_group(role, self._ruleset)]


def print_messages(console: Console, messages: Iterable[Mapping[str, object]]) -> None:
    for message in messages:
        console.print(Text(for_terminal(f"── {message.get('role')} ") + "─" * 40, "bold"))
        console.print(Text(for_terminal(str(message.get("content")))), soft_wrap=True)


def print_exchange(console: Console, exchange: Exchange) -> None:
    row, request, reply, _ = exchange
    title = " · ".join(filter(None, [f"Call {row.call}", row.agent, row.purpose, row.outcome]))
    console.print(Text(for_terminal(title), "bold reverse"))
    print_messages(console, exchange.messages)
    settings = {
        key: value for key, value in request.items() if key not in ("system", "messages", "input")
    }
    print_messages(
        console,
        [
            {
                "role": "the rest of the request",
                "content": json.dumps(settings, ensure_ascii=False),
            },
            {"role": "reply", "content": json.dumps(reply, ensure_ascii=False, indent=2)},
        ],
    )
