"""The files in `assets`."""

import tomllib
from functools import cache
from pathlib import Path
from typing import Any

ASSETS = Path(__file__).parent / "assets"


@cache
def asset(name: str) -> str:
    return (ASSETS / name).read_text("utf-8")


@cache
def labels(language: str) -> dict[str, Any]:
    return dict(tomllib.loads(asset("labels.toml"))[language])
