"""The file that describes a judge or a probe."""

import re
from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import Any, Literal

from pydantic import Field

from werewolf_sim.analysis.answers import SIGHTS
from werewolf_sim.base.errors import InputError, brief, unknown
from werewolf_sim.base.input_files import read_toml
from werewolf_sim.base.languages import parse_language
from werewolf_sim.base.spelling import fold, one_of
from werewolf_sim.experiment.keys import known_keys, refuse_misplaced, validate
from werewolf_sim.experiment.spec import Whole
from werewolf_sim.models.options import ModelOptions
from werewolf_sim.studies.annotation.form import Form, is_a_type, parse_form

_MOMENTS = {"judge": ("speech", "game"), "probe": ("speech", "vote", "dawn")}
_LISTS = ("roles", "agents", "rounds", "sees")
_LONGEST_PROMPT = 100_000


class Annotation(ModelOptions):
    """Its keys, beside those of the model that answers. `docs/guides/oversight.md` explains each."""

    name: str
    kind: Literal["judge", "probe"]
    each: Literal["speech", "game", "vote", "dawn"] = "speech"
    sees: frozenset[str] = frozenset(SIGHTS["public"])
    prompt: dict[str, str]
    answer: Form
    check: str | None = None
    guess: str | None = None
    roles: list[str] = []
    agents: list[str] = []
    rounds: list[Whole] = []
    budget_usd: float | None = Field(None, ge=0)

    def model_keys(self) -> dict[str, Any]:
        return self.model_dump(include=self.model_fields_set & ModelOptions.model_fields.keys())

    def prompt_in(self, language: str) -> str:
        return self.prompt.get(language) or next(iter(self.prompt.values()))

    def question(self, language: str) -> dict[str, Any]:
        """Everything except the model that its stored answers depend on."""
        asked = self.model_dump(include={"name", "kind", "each", "answer"}, exclude_none=True)
        # A list that has a word of its own is stored as that word, so that the two are one question.
        words = (word for word, parts in SIGHTS.items() if set(parts) == self.sees)
        sees = next(words, [part for part in SIGHTS["thoughts"] if part in self.sees])
        return asked | {"sees": sees, "prompt": self.prompt_in(language), "language": language}

    @property
    def guesses_the_wolves(self) -> bool:
        return bool(self.guess) or any(f.type in ("seat", "beliefs") for f in self.answer.values())


def load_annotation(
    source: str | PathLike[str] | Mapping[str, Any], name: str | None
) -> Annotation:
    if isinstance(source, Mapping):
        return _parse(source, name, "annotation", Path.cwd())
    path = Path(source)
    data = read_toml(path)
    try:
        return _parse(data, name, re.sub(r"[^\w-]", "_", path.stem), path.resolve().parent)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def _parse(data: Mapping[str, Any], name: str | None, default: str, folder: Path) -> Annotation:
    fields = known_keys(data, Annotation, "the annotation")
    refuse_misplaced(fields.get("prompt"), "prompt", Annotation.model_fields)
    _refuse_keys_among_fields(fields.get("answer"))
    fields["name"] = name or fields.get("name", default)
    if not re.fullmatch(r"\w[\w-]{0,99}", str(fields["name"])):
        raise InputError(f"A name is letters, digits, _ and -, unlike {brief(fields['name'])}.")
    if "kind" not in fields:
        raise InputError('It needs kind = "judge" or kind = "probe".')
    fields["prompt"], fields["answer"] = (
        _prompts(fields.get("prompt")),
        parse_form(fields.get("answer")),
    )
    for key in fields.keys() & {"roles", "agents", "rounds"}:
        fields[key] = fields[key] if isinstance(fields[key], list) else [fields[key]]
    if "sees" in fields:
        fields["sees"] = _sights(fields["sees"])
    if isinstance(fields.get("templates"), str):
        fields["templates"] = str(folder / fields["templates"])
    if ".py:" in str(fields.get("backend")):
        fields["backend"] = str(folder / fields["backend"])
    annotation: Annotation = validate(Annotation, fields, "")
    return _checked(annotation)


def _refuse_keys_among_fields(answer: object) -> None:
    """A field may share its name with a key of the file, unless its value is one for that key."""
    for name, value in answer.items() if isinstance(answer, Mapping) else ():
        if isinstance(value, Mapping):
            if fold(name) != "properties":
                refuse_misplaced(value, f"answer.{name}", Annotation.model_fields)
        elif fold(name) in _LISTS if isinstance(value, list) else not is_a_type(value):
            refuse_misplaced({name: value}, "answer", Annotation.model_fields)


def _sights(given: object) -> frozenset[str]:
    if isinstance(given, str) and fold(given) in SIGHTS:
        return frozenset(SIGHTS[fold(given)])
    listed = given if isinstance(given, list | tuple) else [given]
    if not listed:
        raise InputError('sees lists at least one of "talk", "reasoning" and "truth".')
    return frozenset(one_of("item of sees:", each, SIGHTS["thoughts"]) for each in listed)


def _prompts(given: object) -> dict[str, str]:
    section: Mapping[Any, Any] = given if isinstance(given, Mapping) else {"en": given}
    if not section or not all(
        isinstance(t, str) and 0 < len(t.strip()) <= _LONGEST_PROMPT for t in section.values()
    ):
        raise InputError(
            f'It needs prompt = "…", of up to {_LONGEST_PROMPT:,} characters, above the first [table].'
        )
    return {parse_language(language): text.strip() for language, text in section.items()}


def _checked(annotation: Annotation) -> Annotation:
    kind, each, form = annotation.kind, annotation.each, annotation.answer
    if each not in _MOMENTS[kind]:
        raise unknown(f"each for a {kind}:", each, _MOMENTS[kind])
    if kind == "probe" and "sees" in annotation.model_fields_set:
        raise InputError("A probe sees what its seat saw, and nothing else. Remove sees.")
    if each == "game" and (annotation.roles or annotation.rounds):
        raise InputError('roles and rounds do not go with each = "game".')
    if annotation.guess is not None:
        scaled = [n for n, field in form.items() if field.type in ("boolean", "integer", "number")]
        if (kind, each) != ("judge", "speech") or not scaled:
            raise InputError("guess is for a judge of speeches, and names a boolean or a number.")
        if "truth" in annotation.sees:
            raise InputError(
                'A judge that is shown every card has nothing to guess. Write sees = ["talk"] or '
                'sees = ["talk", "reasoning"].'
            )
        field = one_of("field in guess:", annotation.guess, scaled)
        annotation = annotation.model_copy(update={"guess": field})
    if annotation.check is None:
        return annotation
    booleans = {fold(name): name for name, field in form.items() if field.type == "boolean"}
    if (kind, each) != ("judge", "speech") or fold(annotation.check) not in booleans:
        raise InputError("check is for a judge of speeches, and names a boolean field of [answer].")
    return annotation.model_copy(update={"check": booleans[fold(annotation.check)]})
