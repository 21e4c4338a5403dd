"""What a server's answer means by itself, when it is not a completion.

Its status, its structured fields and `x-should-retry` decide. Its words are hints: they may stop a
run and choose the advice, but they never shorten a prompt or make a fallback.
"""

import json
import re
import time
from collections.abc import Mapping
from email.utils import parsedate_to_datetime
from typing import Any, cast
from urllib.parse import urlsplit

from werewolf_sim.base.safe import for_terminal
from werewolf_sim.models.backends.base import Fault, FaultKind

LONGEST_WAIT = 900  # In seconds. A server that asks for a longer wait has run out of quota.

_BUSY = (408, 409, 425, 429, 498, 499)
# These fields repeat the prompt or the reply, whose words say nothing about the fault.
_ECHOES = ("failed_generation", "flagged_input", "input")
_WAIT_IN_WORDS = re.compile(r"(?:retry|try again) (?:in|after) ([\d.]+) ?s|retrydelay\W+([\d.]+)s")


# The meaning of an error's `code` or `type`.
_CODES: dict[str, FaultKind] = {
    **dict.fromkeys(("context_length_exceeded", "exceed_context_size_error"), "overflow"),
    **dict.fromkeys(
        ("content_filter", "content_policy_violation", "data_inspection_failed"), "filtered"
    ),
    **dict.fromkeys(("arrearage", "billing_hard_limit_reached", "billing_error"), "credit"),
    "invalid_api_key": "key",
    "json_validate_failed": "malformed",
}
# The first pattern that is found in the lower-cased error and host gives the hint.
_HINTS = {
    # OpenRouter holds credit for requests in flight, and Qwen calls throttling "insufficient_quota".
    "busy": r"in.flight|throttling|(aliyun|alibabacloud|allocated quota)(?=.*insufficient_quota)"
    r"|insufficient_quota.*(aliyun|alibabacloud)",
    "credit": r"insufficient.(quota|balance|credit|funds)|credit balance|key limit exceeded"
    r"|credits.{0,10}(depleted|exhausted)|free tier.{0,30}exhausted|exceeded_current_quota"
    r"|欠费|余额不足|额度(不足|已?用[完尽]|已?耗尽)",
    "tier": r"request too large.*(per min|tpm)",
    "quota": r"^(?!.*minute).*(usage limit|spend(ing)? (limit|cap)|使用上限)"
    r"|per.?day|daily|\([rt]pd\)|[今当每]日",
    "cut_off": r"could not finish the message|output limit was reached|max completion tokens reached",
    "region": r"(country|region|territory|location).{0,40}not (supported|available)"
    r"|(地区|区域|国家).{0,12}不",
    "key": r"api.?key.{0,12}(not valid|invalid|expired)|(invalid|incorrect|valid).api.?key|令牌|密钥",
    "model": r"model_not_found|(invalid|unknown|not a valid) model|model.{0,80}(not exist|not found)"
    r"|api model names|model_decommissioned|模型不存在",
    "cap": r"range of max_tokens|max_(completion_)?tokens.{0,60}(too large|at most|greater|> \d|范围)",
}


def classify(status: int, body: Any, headers: Mapping[str, str], url: str) -> Fault:
    """The meaning of an error status, or of a 200 whose `body` holds no completion."""
    error, answered = _error_object(body), status == 200
    if answered and not error:
        return Fault("transient", "a broken reply", maybe_billed=True)
    if answered and re.fullmatch(r"[45]\d\d", code := str(error.get("code"))):
        status = int(code)
    words = f"{_as_text(body)[:4000]} {urlsplit(url).hostname}".lower()
    written = error.get("failed_generation")
    if str(written).startswith("max completion tokens"):  # Groq puts the cause here.
        words, written = f"{words} {written}", None
    hint = next((name for name, pattern in _HINTS.items() if re.search(pattern, words)), None)
    asked, should_retry = _retry_after(headers), headers.get("x-should-retry")
    wait = _wait_in_words(words) if asked is None else asked
    if should_retry == "true":
        kind: FaultKind = "transient"
    elif status in _BUSY:
        kind = _kind_of_limit(hint if asked is None else None, wait, should_retry)
    else:
        kind = _kind_of(status, error, hint, has_text=written is not None)
    if status in (404, 405) and "requested parameters" not in words:
        hint = "model"
    return Fault(
        kind,
        f"HTTP {status}: {for_terminal(_own_words(error, body)[:500])}",
        wait,
        kind in ("cut_off", "malformed")
        or (kind == "transient" and (answered or status in (504, 524))),
        status,
        written if isinstance(written, str) else "",
        hint=hint,
        may_retry=should_retry != "false",
    )


def _kind_of_limit(hint: str | None, wait: float | None, should_retry: str | None) -> FaultKind:
    """Providers give a throttle, a day's quota and an unpaid account the same status."""
    if hint in ("credit", "quota", "tier"):
        return cast(FaultKind, hint)
    return "quota" if should_retry == "false" or (wait or 0) > LONGEST_WAIT else "transient"


def _kind_of(status: int, error: Mapping[str, Any], hint: str | None, has_text: bool) -> FaultKind:
    if status >= 500:
        return "transient"
    if status == 401:
        return "key"
    if status == 402:
        return "transient" if hint == "busy" else "credit"
    if hint in ("tier", "cut_off") and status != 200:
        return cast(FaultKind, hint)
    for field in ("code", "type"):
        if kind := _CODES.get(str(error.get(field)).lower()):
            return kind
    return "transient" if status == 200 else "malformed" if has_text else "rejected"


def _error_object(body: Any) -> dict[str, Any]:
    if isinstance(body, list) and body:  # Gemini's errors come in a list.
        body = body[0]
    if not isinstance(body, dict):
        return {}
    choices = body.get("choices")
    if isinstance(choices, list) and choices and not body.get("error"):
        return _error_object(choices[0])
    error = body.get("error") or (body.get("type") == "error" and body)  # The latter is a stream's.
    return error if isinstance(error, dict) else {"message": error} if error else {}


def _own_words(error: dict[str, Any], body: Any) -> str:
    """The server's message, and that of the provider behind it if it is a gateway."""
    metadata = error.get("metadata")
    behind = metadata.get("raw") if isinstance(metadata, dict) else None
    parts = (error.get("message") or body or "no message", behind)
    return " ".join(": ".join(_as_text(part) for part in parts if part).split())


def _as_text(value: Any) -> str:
    return (
        " ".join(value.split())
        if isinstance(value, str)
        else json.dumps(_without_echoes(value), ensure_ascii=False)
    )


def _without_echoes(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _without_echoes(item) for key, item in value.items() if key not in _ECHOES}
    return list(map(_without_echoes, value)) if isinstance(value, list) else value


def _retry_after(headers: Mapping[str, str]) -> float | None:
    for name, unit in (("retry-after-ms", 0.001), ("retry-after", 1)):
        if re.fullmatch(r"\d+(\.\d+)?", value := headers.get(name, "").strip()):
            return float(value) * unit
    try:
        return max(0, parsedate_to_datetime(headers["retry-after"]).timestamp() - time.time())
    except (KeyError, ValueError, OverflowError):
        return None


def _wait_in_words(text: str) -> float | None:
    waits = [first or second for first, second in _WAIT_IN_WORDS.findall(text)]
    return max((float(w) for w in waits if re.fullmatch(r"\d+(\.\d+)?", w)), default=None)
