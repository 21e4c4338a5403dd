"""Structs as the dicts and lists that JSON would give."""

from typing import Any

import msgspec


def plain(value: object) -> Any:
    return _with_lists(msgspec.to_builtins(value))


def _with_lists(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _with_lists(item) for key, item in value.items()}
    return [_with_lists(item) for item in value] if isinstance(value, list | tuple) else value
