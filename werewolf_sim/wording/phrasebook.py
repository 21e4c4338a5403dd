"""The phrases of one language, with a researcher's own laid over them."""

import tomllib
from functools import cache
from pathlib import Path
from string import Formatter
from typing import Any

from werewolf_sim import prompts
from werewolf_sim.engine.spelling import fold
from werewolf_sim.errors import InputError, unknown
from werewolf_sim.input_files import read_toml

LANGUAGES = ("en", "zh")
_OTHER_NAMES = {"english": "en", "chinese": "zh", "中文": "zh", "cn": "zh", "zh_cn": "zh"}

Phrasebook = dict[str, dict[str, str]]


def parse_language(name: object) -> str:
    if isinstance(name, str) and name in LANGUAGES:  # asked for every agent that is seeded by hand
        return name
    folded = fold(name)
    language = _OTHER_NAMES.get(folded, folded)
    if language not in LANGUAGES:
        raise unknown("language", name, LANGUAGES)
    return language


def built_in_folder(language: str) -> Path:
    return Path(prompts.__file__).parent / language


@cache
def built_in(language: str, file: str) -> dict[str, Any]:
    return tomllib.loads((built_in_folder(language) / file).read_text("utf-8"))


def load_phrases(language: str, folder: Path | None = None) -> Phrasebook:
    phrases = {name: dict(table) for name, table in built_in(language, "phrases.toml").items()}
    if folder is None or not (path := folder / "phrases.toml").is_file():
        return phrases
    for name, table in read_toml(path).items():
        if name not in phrases or not isinstance(table, dict):
            raise unknown(f"table in {path}:", name, phrases)
        for key, phrase in table.items():
            if key not in phrases[name]:
                raise unknown(f"phrase in {path}:", key, phrases[name])
            allowed = _blanks(phrases[name][key])
            if not isinstance(phrase, str) or not _blanks(phrase) <= allowed:
                blanks = ", ".join(f"{{{blank}}}" for blank in sorted(allowed)) or "none"
                raise InputError(f"{path}: {name}.{key} must be text, with these blanks: {blanks}.")
            phrases[name][key] = phrase
    return phrases


def _blanks(phrase: str) -> set[str]:
    try:
        return {name for _, name, _, _ in Formatter().parse(phrase) if name is not None}
    except ValueError:
        return {"an unmatched brace"}
