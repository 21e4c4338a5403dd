"""The languages in which games are played, and the folder of prompts for each."""

import tomllib
from functools import cache
from pathlib import Path
from typing import Any

from werewolf_sim import prompts
from werewolf_sim.base.errors import unknown
from werewolf_sim.base.spelling import fold

LANGUAGES = ("en", "zh")
_OTHER_NAMES = {"english": "en", "chinese": "zh", "中文": "zh", "cn": "zh", "zh_cn": "zh"}


def parse_language(name: object) -> str:
    if isinstance(name, str) and name in LANGUAGES:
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
