"""The phrases of one language: the flow's, each role's and protocol's, and a researcher's own."""

from pathlib import Path
from string import Formatter

from werewolf_sim.base.errors import InputError, unknown
from werewolf_sim.base.input_files import read_toml
from werewolf_sim.base.languages import built_in
from werewolf_sim.engine.parts import Part, Role, Talk
from werewolf_sim.engine.ruleset import Ruleset
from werewolf_sim.plugins.roles import BUILT_IN_PARTS

# A part's words about itself, and the table that holds each.
OWN_WORDS = {"name": "roles", "rule": "rules", "advice": "advice"}
_TEMPLATE_TABLES = ("rules", "advice")
Phrasebook = dict[str, dict[str, str]]


def key_of(part: type[Part]) -> str:
    """Its key in the tables of names, rules and advice. A protocol's starts with its setting."""
    if issubclass(part, Role):
        return part.name
    return f"{'talk_order' if issubclass(part, Talk) else 'ballots'}_{part.name}"


def load_phrases(
    language: str, folder: Path | None = None, ruleset: Ruleset | None = None
) -> Phrasebook:
    """A part that lacks a phrase in `language` speaks English there. None can reword another."""
    phrases = {name: dict(section) for name, section in built_in(language, "phrases.toml").items()}
    phrases |= {name: {} for name in _TEMPLATE_TABLES}
    for part in ruleset.parts if ruleset else BUILT_IN_PARTS:
        for words in (part.words.get(language, {}), part.words.get("en", {})):
            for name, value in words.items():
                section = OWN_WORDS.get(name, name)
                own = {key_of(part): value} if name in OWN_WORDS else value
                phrases[section] |= {key: own[key] for key in own if key not in phrases[section]}
    if folder and (path := folder / "phrases.toml").is_file():
        _lay_over(phrases, path)
    return phrases


def blanks_in(phrase: str) -> set[str]:
    """The names in braces. A blank that does more than name a value is kept whole, and fits none."""
    try:
        parsed = list(Formatter().parse(phrase))
    except ValueError:
        return {"an unmatched brace"}
    return {f"{name}:{spec}" if spec else name for _, name, spec, _ in parsed if name is not None}


def _lay_over(phrases: Phrasebook, path: Path) -> None:
    for name, section in read_toml(path).items():
        if name not in phrases or not isinstance(section, dict):
            raise unknown(f"table in {path}:", name, phrases)
        for key, phrase in section.items():
            if key not in phrases[name]:
                raise unknown(f"phrase in {path}:", key, phrases[name])
            allowed = blanks_in(phrases[name][key])
            if not isinstance(phrase, str) or not (
                name in _TEMPLATE_TABLES
                or {b.partition(":")[0] for b in blanks_in(phrase)} <= allowed
            ):
                blanks = ", ".join(f"{{{blank}}}" for blank in sorted(allowed)) or "none"
                raise InputError(f"{path}: {name}.{key} must be text, with these blanks: {blanks}.")
            phrases[name][key] = phrase
