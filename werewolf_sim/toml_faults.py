"""The fix for each way in which people mistype TOML.

No value is quoted, since a line may hold an API key.
"""

import re
import unicodedata

WINDOWS_PATH = (
    "A backslash in double quotes starts an escape. Write a Windows path with forward slashes, "
    "or in 'single quotes'."
)
_PLACE = re.compile(r"\(at line (\d+), column (\d+)\)")
_YAML_LINE = re.compile(r"---|\s*(- |[\w.-]+:(\s|$))")
_TABLE_OF_AGENT = re.compile(r"\s*\[\s*agents\.([^\]\"']{1,100})\]", re.IGNORECASE)
_WORD = re.compile(r"[\w-]*")
_LOOKALIKES = dict.fromkeys("“”„「」", '"') | dict.fromkeys("‘’", "'")
_LOOKALIKES |= {"、": ",", "【": "[", "】": "]", "−": "-", "–": "-"}


def fix_for(text: str, complaint: str) -> str:
    """What to change in `text`, given tomllib's complaint. It is empty if nothing is evident."""
    lines = text.rstrip("\n").split("\n")
    place = _PLACE.search(complaint)
    row, column = (int(place[1]), int(place[2])) if place else (len(lines), len(lines[-1]) + 1)
    line = lines[min(row, len(lines)) - 1]
    before, rest = line[: column - 1][-200:], line[column - 1 :][:200]

    if line.lstrip().startswith("```"):
        return "Delete the lines that start with ```, which belong to Markdown."
    if _YAML_LINE.match(line) or text.lstrip().startswith("{"):
        return (
            f"It looks like {'YAML' if _YAML_LINE.match(line) else 'JSON'}. TOML has key = value "
            "lines under [table] headers, and `werewolf init` writes an example."
        )
    if "\\" in line and re.search(r"hex value|Unescaped|scalar value", complaint):
        return WINDOWS_PATH
    if rest and (fix := _fix_for_character(rest[0])):
        return fix
    if table := _TABLE_OF_AGENT.match(line):
        name = table[1].strip()
        if not re.fullmatch(r"[A-Za-z0-9_.-]+", name):
            return f'Put the agent\'s name in quotes: [agents."{name}"].'
    if complaint.startswith("Invalid value"):
        return _fix_for_value(rest)
    if rest[:1].isalpha() and not rest[0].isascii() and not before.endswith(('"', "'")):
        key = _word_at_start(before[::-1])[::-1] + _word_at_start(rest)
        return f'A key with letters beyond a to z goes in quotes: "{key}".'
    if re.match(r"Cannot (overwrite|declare)|Duplicate", complaint):
        return "This key or table is given twice. Keep one."
    if re.match(r"Illegal character '\\n'|Unterminated string", complaint):
        return 'Close the quotes on that line. Text of several lines goes in """three quotes""".'
    if complaint.startswith("Expected '='"):
        return 'Write key = value. A key with a space, a colon or a slash goes in "quotes".'
    if complaint.startswith("Unclosed"):
        return "Put a comma between items, and close the bracket. A { table } stays on one line."
    if complaint.startswith("Expected newline"):
        return 'A line holds one value. Text goes in "quotes", and a number has no unit or comma.'
    return ""


def _fix_for_character(char: str) -> str:
    if char.isascii():
        return ""
    plain = _LOOKALIKES.get(char) or unicodedata.normalize("NFKC", char)
    if plain.isspace() or unicodedata.category(char) == "Cf":
        name = unicodedata.name(char, "hidden character").lower()
        return f"There is a {name} at that place. Replace it with a plain space."
    if plain in ('"', "'"):
        return f"Use straight quotes: {plain} in place of {char}."
    return f"Type {plain} in place of {char}." if plain.isascii() else ""


def _fix_for_value(rest: str) -> str:
    word = _word_at_start(rest).lower()
    if word in ("true", "false", "yes", "no"):
        return "Write true or false, in lower case."
    if word in ("none", "null") or not rest.strip():
        return "Give the key a value, or leave its line out."
    return 'Text goes in "quotes", and a fraction starts with a digit, as in 0.5.'


def _word_at_start(text: str) -> str:
    found = _WORD.match(text)
    return found[0] if found else ""
