"""Text from a model or a user stays text, wherever it is shown."""

import json
import re

_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]")
# The first character of a special token, such as <|im_end|>, [TOOL_CALLS], [gMASK] or [|user|].
_CHAT_MARKUP = re.compile(
    r"[<〈](?=[|｜/\w])|◁(?=/?\w+▷)|\](?=~!?b[\[\]])"
    r"|\[(?=[|@]|e~\[|/?(?:[a-z]?[A-Z][A-Z\d_]{2,}|(?:unused|control_)\d+)\])"
)
_FOLDERS = re.compile(
    r"""(?<![^\s"'(=])(?:[A-Za-z]:)?[/\\](?:[^\s/\\"'][^/\\"'\n,()]{0,80}[/\\])+"""
)
_LOOKALIKES = {"<": "‹", "〈": "‹", "◁": "‹", "[": "［", "]": "］"}


def for_terminal(text: str) -> str:
    """Show control characters as escapes, so that none reaches the terminal."""
    return _CONTROLS.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


def for_prompt(text: str) -> str:
    """Quote on one line, with nothing that a chat template could take for its own markup."""
    return json.dumps(without_chat_markup(_CONTROLS.sub(" ", text)), ensure_ascii=False)


def without_chat_markup(text: str) -> str:
    """Swap the first character of each special token for one that looks like it."""
    return _CHAT_MARKUP.sub(lambda found: _LOOKALIKES[found[0]], text)


def for_spreadsheet(text: str) -> str:
    """Put a quote before whatever a spreadsheet would run as a formula."""
    text = for_terminal(text)
    return (
        "'" + text
        if text.lstrip().startswith(("=", "+", "-", "@", "＝", "＋", "－", "＠"))
        else text
    )


def without_folders(text: str) -> str:
    """Cut each absolute path down to its last part, since folders are often named for people."""
    return _FOLDERS.sub("", text)


def json_for_terminal(encoded: str) -> str:
    """Escape the controls that JSON lets through."""
    return _CONTROLS.sub(lambda found: f"\\u{ord(found[0]):04x}", encoded)
