"""Prompts, from templates and one seat's observation.

Servers cache the start of a prompt, so the parts go from the most shared to the least: rules,
public record, table, secrets, question.
"""

from collections.abc import Sequence
from difflib import unified_diff
from functools import lru_cache
from hashlib import sha256
from pathlib import Path
from typing import Any, Literal, NamedTuple

import jinja2
from jinja2.sandbox import SandboxedEnvironment

from werewolf_sim.base import safe
from werewolf_sim.base.errors import InputError, unknown
from werewolf_sim.base.input_files import MAX_TOML_BYTES, read_text
from werewolf_sim.base.languages import built_in_folder
from werewolf_sim.engine import events as ev
from werewolf_sim.engine.boards import Board, parts_in_play, statements_in_play
from werewolf_sim.engine.names import Names
from werewolf_sim.engine.observation import Observation
from werewolf_sim.engine.parts import PACK_WAKES, Part, Role, Talk
from werewolf_sim.engine.ruleset import Ruleset
from werewolf_sim.engine.settings import unusual
from werewolf_sim.language import briefing
from werewolf_sim.language.narrator import Narrator
from werewolf_sim.language.schema import LONGEST_REASONING
from werewolf_sim.language.tokens import Messages
from werewolf_sim.plugins.phrasebook import key_of, load_phrases

THOUGHT_LENGTH = 200
_SECTIONS = ("before_the_pack", "after_the_pack", "talk_and_ballot", "by_day")

Style = Literal["direct", "reasoned", "coached"]


class PromptStyle(NamedTuple):
    """The keys of a model agent that shape its prompts."""

    style: Style = "reasoned"
    persona: str = ""
    beliefs: bool = False
    speech_words: int = 100
    templates: str | None = None
    may_ask_for_reasoning: bool = True

    @property
    def asks_for_reasoning(self) -> bool:
        return self.may_ask_for_reasoning and self.style != "direct"


class Prompter:
    """Renders one agent's prompts in one language."""

    def __init__(self, language: str, options: PromptStyle, ruleset: Ruleset | None = None) -> None:
        self.options, self.language, self._ruleset = options, language, ruleset
        folder = _own_folder(options.templates, language)
        self.narrator = Narrator(load_phrases(language, folder, ruleset))
        self._sources = _read_templates(built_in_folder(language))
        if folder:
            own = _own_templates(folder, self._sources)
            edited = {name for name, text in own.items() if text != self._sources.get(name)}
            same_phrases = self.narrator.phrases == load_phrases(language, ruleset=ruleset)
            if edited == {"advice.j2"} and same_phrases and options.style != "coached":
                raise InputError(
                    f'{folder} changes only advice.j2, which needs style = "coached". Add that.'
                )
            self._sources |= own
        sources = self._sources | self._own_words()
        self._templates = _environment(tuple(sources.items()), sandboxed=bool(folder))
        self._line = lru_cache(maxsize=32768)(self._render_line)
        self._system = lru_cache(maxsize=16)(self._render_system)

    def _own_words(self) -> dict[str, str]:
        """Each role's and protocol's rule and advice, as templates named like "rules.seer"."""
        tables = {name: self.narrator.phrases[name] for name in ("rules", "advice")}
        return {f"{name}.{key}": text for name in tables for key, text in tables[name].items()}

    def fingerprint(self) -> str:
        words = [sorted(self._sources.items()), self.narrator.phrases]
        return sha256(repr(words).encode()).hexdigest()[:16]

    def changes(self) -> str:
        """The lines in which these templates and phrases differ from the built-in ones."""
        old, new = Prompter(self.language, PromptStyle(), self._ruleset)._texts(), self._texts()
        changed = {name: difference(old.get(name, ""), text) for name, text in new.items()}
        return "\n".join(f"{name}\n{lines}" for name, lines in changed.items() if lines)

    def _texts(self) -> dict[str, str]:
        phrases = self.narrator.phrases
        lines = [
            f"{name}.{key} = {phrases[name][key]!r}" for name in phrases for key in phrases[name]
        ]
        return self._sources | {"phrases.toml": "\n".join(lines)}

    def messages(
        self,
        observation: Observation,
        notes: Sequence[str] = (),
        rounds_left_out: int = 0,
        aside: str | None = None,
    ) -> Messages:
        """The prompt for the seat's present question, or for an `aside` that is not a move."""
        if aside is None:
            question = self.question(observation)
        else:
            values = self._own_values(observation, notes, rounds_left_out)
            question = self._render("aside.j2", values | {"question": aside})
        known = self.knowledge(observation, notes, rounds_left_out)
        return [
            {"role": "system", "content": self._system(observation.board)},
            {"role": "user", "content": f"{known}\n\n{question}".lstrip()},
        ]

    def knowledge(
        self, observation: Observation, notes: Sequence[str], rounds_left_out: int
    ) -> str:
        """All that the seat knows: the public record, the table and its secrets."""
        values = self._own_values(observation, notes, rounds_left_out)
        parts = (self._render(name, values) for name in ("table.j2", "secrets.j2"))
        return "\n\n".join(filter(None, [self.record(observation, rounds_left_out), *parts]))

    def _own_values(
        self, observation: Observation, notes: Sequence[str] = (), rounds_left_out: int = 0
    ) -> dict[str, Any]:
        names = observation.names
        values = self._values(observation.board, names) | briefing.table_summary(observation)
        values |= briefing.own_position(observation)
        advised = (
            self.options.style == "coached" and observation.role in self.narrator.phrases["advice"]
        )
        values["role_advice"] = (
            self._render(f"advice.{observation.role}", values) if advised else ""
        )
        values["notes"] = [safe.for_prompt(note) for note in notes]
        values["facts"] = [
            {"round": event.round, "phase": phase, "line": self._line(event, names)}
            for event, phase in briefing.secret_facts(_kept(observation, rounds_left_out))
        ]
        return values

    def card(self, observation: Observation) -> str:
        """The text that tells a person his role, his aim and his role's rule."""
        values = self._values(observation.board, observation.names) | briefing.own_position(
            observation
        )
        own = self._render("secrets.j2", values | {"facts": [], "notes": []}).partition("\n")[2]
        has_rule = observation.role in self.narrator.phrases["rules"]
        return f"{own}\n{self._render(f'rules.{observation.role}', values) if has_rule else ''}".strip()

    def question(self, observation: Observation, problem: str | None = None) -> str:
        if observation.question is None:
            raise InputError(f"Seat {observation.seat} is not being asked, so it has no prompt.")
        values = self._values(observation.board, observation.names) | {
            "seat": observation.seat,
            "kind": observation.question.kind,
            "question": self.narrator.question(observation.question),
            "legal": briefing.legal_lines(observation, self.narrator.among(observation.names)),
            "problem": problem,
        }
        return self._render("question.j2", values)

    def update(self, observation: Observation, seen: int, problem: str | None) -> str:
        """The next question of a conversation, after the events that follow the first `seen`."""
        names = observation.names
        news = [
            {"line": self._line(event, names), "secret": event.audience is not None}
            for event in observation.events[seen:]
        ]
        values = {"news": news, "problem": problem, "alive": observation.alive}
        update = self._render("update.j2", self._values(observation.board, names) | values)
        return f"{update}\n\n{self.question(observation)}"

    def dated(self, thought: str, round: int, phase: str) -> str:
        """A seat's own reasoning as its later prompts recall it."""
        brief = shortened(" ".join(thought.split()), THOUGHT_LENGTH)
        return self.narrator.phrases["thoughts"][phase].format(round=round, thought=brief)

    def repeated_start(self, text: str, observation: Observation, rounds_left_out: int = 0) -> str:
        """The start of the user message `text` that the game's next prompts will repeat.

        That is the public record. While the wolves are awake it runs on through the pack's talk.
        """
        record = self.record(observation, rounds_left_out)
        if observation.is_wolf and observation.phase == "night":
            secret = next(e for e in reversed(observation.events) if e.audience)
            latest = self._line(secret, observation.names)
            if (found := text.rfind(latest, len(record))) > 0:
                return text[: found + len(latest)]
        return record

    def record(self, observation: Observation, rounds_left_out: int = 0) -> str:
        """The public history, with which the user message starts."""
        lines, names = [], observation.names
        for event in _kept(observation, rounds_left_out):
            if event.audience is None:
                heading = isinstance(event, ev.NightFell | ev.DayBroke)
                lines.append("## " * heading + self._line(event, names))
                if isinstance(event, ev.DayBroke) and _is_left_out(event, rounds_left_out):
                    lines.append(self.narrator.phrases["speeches"]["left_out"])
        return self._render("record.j2", {"record": "\n".join(lines)})

    def rules(self, board: Board) -> str:
        values = self._values(board)
        part_rules: dict[str, list[str]] = {section: [] for section in _SECTIONS}
        for part in sorted(parts_in_play(board), key=lambda p: getattr(p, "wakes", None) or 0):
            key = key_of(part)
            has_rule = key in self.narrator.phrases["rules"]
            rule = self._render(f"rules.{key}", values) if has_rule else ""
            if rule and (board.settings.discussion_rounds or not issubclass(part, Talk)):
                part_rules[_section_of(part)].append(rule)
        return self._render("rules.j2", values | {"part_rules": part_rules})

    def unstated_rules(self, board: Board) -> list[str]:
        """The board's roles and unusual settings that the built-in rules state, and these do not."""
        built_in = Prompter(self.language, PromptStyle(), self._ruleset)
        usual, own = (each._rule_sources() for each in (built_in, self))
        names = [name for name in unusual(board.settings) if f"rules.{name}" in usual]
        names += [] if "part_rules" in own else board.counts
        return [name for name in names if name not in own]

    def _rule_sources(self) -> str:
        source = self._sources["rules.j2"]
        parts = self.narrator.phrases["rules"].values() if "part_rules" in source else ()
        return "\n".join([source, *parts])

    def _render_system(self, board: Board) -> str:
        return self.rules(board) + "\n\n" + self._render("reply.j2", self._values(board))

    def _render_line(self, event: ev.Event, names: Names) -> str:
        return self.narrator.among(names).line(event)

    def _values(self, board: Board, names: Names = ()) -> dict[str, Any]:
        narrator = self.narrator.among(names)
        return {
            "board": board,
            "rules": board.settings,
            "cards": board.counts,
            "outsiders": {
                card: board.ruleset.sides[card]
                for card in board.counts
                if card not in board.ruleset.good | board.ruleset.wolves
            },
            "statements": statements_in_play(board),
            "has_gods": not board.ruleset.gods.isdisjoint(board.cards),
            "phrases": self.narrator.phrases,
            "role": self.narrator.role,
            "player": narrator.player,
            "players": narrator.players,
            "verdicts": narrator.verdicts,
            "style": self.options.style,
            "asks_for_reasoning": self.options.asks_for_reasoning,
            "persona": self.options.persona,
            "beliefs": self.options.beliefs,
            "reasoning_limit": LONGEST_REASONING,
            "speech_words": min(self.options.speech_words, board.settings.speech_limit // 6 + 1),
        }

    def _render(self, name: str, values: dict[str, Any]) -> str:
        try:
            return self._templates.get_template(name).render(values).strip()
        except (jinja2.TemplateError, TypeError, ArithmeticError) as error:
            line = f", line {error.lineno}" if isinstance(error, jinja2.TemplateSyntaxError) else ""
            where = f" in {self.options.templates}" if self.options.templates else ""
            raise InputError(f"The template {name}{where}{line} is faulty: {error}.") from None


def _section_of(part: type[Part]) -> str:
    if not issubclass(part, Role):
        return "talk_and_ballot"
    if part.wakes is None:
        return "by_day"
    return "before_the_pack" if part.wakes < PACK_WAKES else "after_the_pack"


def _kept(observation: Observation, rounds_left_out: int) -> list[ev.Event]:
    events = observation.events
    return [e for e in events if type(e) is not ev.Speech or not _is_left_out(e, rounds_left_out)]


def _is_left_out(event: ev.Event, rounds_left_out: int) -> bool:
    """Whether an event is in the rounds left out. Day 0 counts as part of round 1."""
    return max(event.round, 1) <= rounds_left_out


def shortened(text: str, length: int) -> str:
    """Cut the middle out of a long text, since its conclusion is at the end."""
    return text if len(text) <= length else f"{text[: length // 3]} … {text[-length * 2 // 3 :]}"


def difference(old: str, new: str) -> str:
    """A unified diff without its header, or nothing if the texts have the same lines."""
    lines = unified_diff(old.splitlines(), new.splitlines(), n=1, lineterm="")
    return "\n".join(list(lines)[2:])


@lru_cache(maxsize=32)
def _environment(sources: tuple[tuple[str, str], ...], sandboxed: bool) -> jinja2.Environment:
    """Compiling is slow, so agents whose templates are equal share them."""
    return (SandboxedEnvironment if sandboxed else jinja2.Environment)(
        loader=jinja2.DictLoader(dict(sources)),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
        auto_reload=False,
    )


def _own_folder(templates: str | None, language: str) -> Path | None:
    if templates is None:
        return None
    folder = Path(templates)
    if not folder.is_dir():
        raise InputError(f"There is no template folder {folder}.")
    return folder / language if (folder / language).is_dir() else folder


def _read_templates(folder: Path) -> dict[str, str]:
    return {path.name: read_text(path, MAX_TOML_BYTES) for path in sorted(folder.glob("*.j2"))}


def _own_templates(folder: Path, built_in: dict[str, str]) -> dict[str, str]:
    """A misnamed file would be ignored, and two agents that were meant to differ would not."""
    own = _read_templates(folder)
    for name in own:
        if name not in built_in and not any(name in source for source in own.values()):
            raise unknown(f"template in {folder}:", name, built_in)
    if not own and not (folder / "phrases.toml").is_file():
        raise InputError(f"{folder} holds no template. It may replace: {', '.join(built_in)}.")
    return own
