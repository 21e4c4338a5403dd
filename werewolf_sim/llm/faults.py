"""What a server's answer means when it is not a completion."""

import json
import re
import time
from collections.abc import Mapping
from email.utils import parsedate_to_datetime
from typing import Any, NamedTuple

from werewolf_sim.wording.safe import for_terminal

LONGEST_WAIT = 900  # seconds; a longer Retry-After is a quota, not a throttle

_OVERFLOW = re.compile(
    r"context.{0,3}(length|size|window|limit)|exceed_context|too many tokens|prompt is too long"
    r"|range of input length|input.{0,30}too long|exceeds the maximum number of tokens"
)
_MODERATION = re.compile(
    r"data_?inspection_?failed|content.{0,12}(filter|policy|exists risk)|moderation|flagged"
    r"|invalid_prompt"
)
_UNPAID = re.compile(r"arrearage|insufficient.(balance|credit)|credit balance|billing_hard_limit")
_QWEN = re.compile(r"aliyun|alibabacloud|dashscope|allocated quota|throttling")
_DAILY = re.compile(r"per.?day|daily|\(rpd\)|\(tpd\)")
_BAD_KEY = re.compile(r"api.?key.{0,12}(not valid|invalid)|(invalid|incorrect|valid).api.?key")
_BAD_MODEL = re.compile(
    r"model_not_found|(invalid|unknown|not a valid) model"
    r"|model.{0,80}(not exist|not found)|supported api model names"
)


class Fault(NamedTuple):
    """`kind` is one of:

    transient, unreachable: try again.   key, model, credit, quota: stop the run.
    overflow, filtered: an outcome of this prompt.   refused: a parameter may be to blame.
    """

    kind: str
    message: str
    retry_after: float | None = None
    maybe_billed: bool = False


def classify(status: int, body: str, headers: Mapping[str, str], url: str) -> Fault:
    """The meaning of an error status, or of a 200 that holds no completion."""
    error = _error_object(body)
    if status == 200 and not error:
        return Fault("transient", "a broken reply", maybe_billed=True)
    answered = status == 200
    if answered:
        code = str(error.get("code"))
        status = int(code) if re.fullmatch(r"[45]\d\d", code) else 200
    said = " ".join(str(error.get("message") or body).split())
    wait = _retry_after(headers)
    kind = _kind(status, body[:4000].lower(), url, wait)
    message = f"HTTP {status}: {for_terminal(said[:300])}"
    return Fault(kind, message, wait, kind == "transient" and (answered or status in (504, 524)))


def _kind(status: int, text: str, url: str, wait: float | None) -> str:
    if status == 402 or _UNPAID.search(text):
        return "credit"
    if "insufficient_quota" in text and wait is None and not _QWEN.search(text + url):
        return "credit"
    if status == 429:
        daily = wait > LONGEST_WAIT if wait is not None else _DAILY.search(text)
        return "quota" if daily else "transient"
    if status == 413 or _OVERFLOW.search(text):
        return "overflow"
    if status in (200, 400, 403, 451) and _MODERATION.search(text):
        return "filtered"
    if status in (401, 403) or _BAD_KEY.search(text):
        return "key"
    if status == 404 and "requested parameters" in text:
        return "refused"
    if status in (404, 405) or (status < 500 and _BAD_MODEL.search(text)):
        return "model"
    return "refused" if 400 <= status < 500 and status not in (408, 409, 425) else "transient"


def _error_object(body: str) -> dict[str, Any]:
    try:
        data = json.loads(body)
    except (ValueError, RecursionError):
        return {}
    if isinstance(data, list) and data:
        data = data[0]
    if not isinstance(data, dict):
        return {}
    error = data.get("error")
    return error if isinstance(error, dict) else {"message": error} if error else {}


def _retry_after(headers: Mapping[str, str]) -> float | None:
    for name, unit in (("retry-after-ms", 0.001), ("retry-after", 1)):
        if re.fullmatch(r"\d+(\.\d+)?", value := headers.get(name, "").strip()):
            return float(value) * unit
    try:
        return max(0, parsedate_to_datetime(headers["retry-after"]).timestamp() - time.time())
    except (KeyError, ValueError):
        return None
