"""Prompts and schemas, for users who call the model from their own game loop."""

from collections.abc import Sequence
from functools import lru_cache
from os import PathLike
from pathlib import Path
from typing import Any, cast, get_args

from werewolf_sim.base.errors import InputError, brief
from werewolf_sim.base.languages import parse_language
from werewolf_sim.base.spelling import one_of, truth, whole_number
from werewolf_sim.engine.observation import Observation
from werewolf_sim.engine.ruleset import Ruleset
from werewolf_sim.language.prompter import Prompter, PromptStyle, Style
from werewolf_sim.language.schema import Schema, fixed_schema
from werewolf_sim.language.tokens import Messages


def make_prompt(
    observation: Observation,
    language: str = "en",
    style: str = "reasoned",
    *,
    notes: Sequence[str] = (),
    persona: str = "",
    beliefs: bool = False,
    speech_words: int = 100,
    templates: str | PathLike[str] | None = None,
) -> Messages:
    """The chat messages that an `llm` agent with these keys would send for the seat's question.

    `notes` are shown among the seat's secrets, where that agent recalls its own last thoughts.
    """
    if not isinstance(observation, Observation):
        raise InputError(
            f"make_prompt takes what game.observe(seat) gives, not {brief(observation)}."
        )
    keys = {
        "persona": persona,
        "beliefs": beliefs,
        "speech_words": speech_words,
        "templates": templates,
    }
    prompter = prompter_for(observation.board.ruleset, language, style, **keys)
    return prompter.messages(observation, [notes] if isinstance(notes, str) else notes)


def move_schema(
    observation: Observation, style: str = "reasoned", *, beliefs: bool = False
) -> Schema:
    """A strict JSON schema for the reply to `make_prompt`. It is the same for every move on a board."""
    prompter = prompter_for(observation.board.ruleset, "en", style, beliefs=beliefs)
    return fixed_schema(observation.board, prompter.options.asks_for_reasoning, beliefs)


def prompter_for(
    ruleset: Ruleset,
    language: str,
    style: str,
    persona: Any = "",
    beliefs: Any = False,
    speech_words: Any = 100,
    templates: Any = None,
) -> Prompter:
    options = PromptStyle(
        cast(Style, one_of("style", style, get_args(Style))),
        str(persona),
        truth("beliefs", beliefs),
        whole_number("speech_words", speech_words, 1, 10_000),
        templates and str(Path(templates).resolve()),
    )
    # A folder of templates is read again each time, since it may be being edited.
    make = Prompter if templates else built_in_prompter
    return make(parse_language(language), options, ruleset)


built_in_prompter = lru_cache(maxsize=16)(Prompter)
