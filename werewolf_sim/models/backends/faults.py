"""What a server's answer means when it is not a completion."""

import json
import re
import time
from collections.abc import Container, Mapping
from email.utils import parsedate_to_datetime
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from werewolf_sim.base.safe import for_terminal
from werewolf_sim.models.backends.base import Fault, FaultKind

LONGEST_WAIT = 900  # In seconds. A server that asks for a longer wait has run out of quota.

_ANY, _BELOW_500, _FROM_500 = range(600), range(500), range(500, 600)
# These fields repeat the prompt or the reply, whose words say nothing about the fault.
_ECHOES = ("failed_generation", "flagged_input", "input")
_WAIT_IN_WORDS = re.compile(r"(?:retry|try again) (?:in|after) ([\d.]+) ?s|retrydelay\W+([\d.]+)s")


class _Wording(NamedTuple):
    kind: FaultKind
    statuses: Container[int]
    pattern: str = ""


# The first row that matches decides. Patterns are searched in the lower-cased error and host.
_WORDINGS = (
    # OpenRouter holds credit for the requests in flight, and frees it as they finish.
    _Wording("transient", (402,), r"in.flight"),
    _Wording("credit", (402,)),
    _Wording(
        "credit",
        _ANY,
        r"arrearage|insufficient.(balance|credit|funds)|credit balance|billing_hard_limit"
        r"|credits.{0,10}(depleted|exhausted)|free tier.{0,30}exhausted|freetieronly"
        r"|key limit exceeded|exceeded_current_quota|欠费|余额不足|额度(不足|已?用[完尽]|已?耗尽)",
    ),
    # Qwen says "insufficient_quota" for throttling, where OpenAI means an unpaid account.
    _Wording("transient", (429,), r"aliyun|alibabacloud|allocated quota"),
    _Wording("transient", _ANY, r"throttling"),
    _Wording("credit", _ANY, r"^(?!.*retry-after).*insufficient_quota"),
    _Wording("tier", (413, 429), r"request too large.*(per min|tpm)"),
    _Wording(
        "quota",
        _BELOW_500,
        r"^(?!.*(retry-after|minute)).*(usage limit|spend(ing)? (limit|cap)|使用上限)",
    ),
    _Wording("quota", (429,), r"^(?!.*retry-after).*(per.?day|daily|\([rt]pd\)|[今当每]日)"),
    _Wording("transient", (408, 409, 425, 429, 498, 499)),
    _Wording(
        "cut_off",
        (400,),
        r"could not finish the message|output limit was reached|max completion tokens reached",
    ),
    _Wording("malformed", (400,), r"json_validate_failed|failed to (generate|validate) json"),
    _Wording("crowded", _FROM_500, r"context size has been exceeded|kv cache"),
    _Wording("overflow", (413,)),
    _Wording(
        "overflow",
        _ANY,
        r"context.{0,3}(length|size|window|limit)|exceed_context|too many tokens|prompt is too long"
        r"|range of input length|input.{0,30}too long|exceeds the maximum number of tokens"
        r"|prompt.{0,12}(length is|exceeds)|`inputs` tokens|max_tokens must be at least 1, got -"
        r"|model token limit|(prompt|输入|上下文|提示词).{0,12}(超长|过长|超[出过])",
    ),
    _Wording(
        "cap",
        _BELOW_500,
        r"max_(completion_)?tokens.{0,60}(too large|less than|at most|range|> \d|exceed|范围|超[出过])"
        r"|range of max_tokens",
    ),
    _Wording(
        "filtered",
        (200, 400, 403, 451),
        r"data_?inspection_?failed|content.{0,12}(filter|policy|exists risk)|moderation|flagged"
        r"|invalid_prompt|high risk|敏感|不安全|违规",
    ),
    _Wording(
        "region",
        (400, 403, 451),
        r"(country|region|territory|location).{0,40}not (supported|available)|unsupported_country"
        r"|not available in your (country|region)|(地区|区域|国家).{0,12}(不支持|不可用|无法)",
    ),
    _Wording("key", (401,)),
    _Wording(
        "key",
        _BELOW_500,
        r"api.?key.{0,12}(not valid|invalid|expired)|(invalid|incorrect|valid).api.?key"
        r"|(令牌|密钥).{0,8}(无效|错误|过期)|无效的?(令牌|密钥)|身份验证失败",
    ),
    # OpenRouter's 404 means that no host of the model takes one of the request's fields.
    _Wording("refused", (404,), r"requested parameters"),
    _Wording("model", (404, 405)),
    _Wording(
        "model",
        _BELOW_500,
        r"model_not_found|(invalid|unknown|not a valid) model|model.{0,80}(not exist|not found)"
        r"|supported api model names|model_decommissioned|模型不存在",
    ),
    _Wording("refused", range(300, 500)),
    _Wording("transient", _ANY),
)


def classify(status: int, body: Any, headers: Mapping[str, str], url: str) -> Fault:
    """The meaning of an error status, or of a 200 whose `body` holds no completion."""
    error = _error_object(body)
    answered = status == 200
    if answered and not error:
        return Fault("transient", "a broken reply", maybe_billed=True)
    if answered and re.fullmatch(r"[45]\d\d", code := str(error.get("code"))):
        status = int(code)

    asked = _retry_after(headers)
    names_wait = "" if asked is None else "retry-after"
    evidence = f"{names_wait} {_as_text(body)[:4000]} {urlsplit(url).hostname}".lower()
    written = error.get("failed_generation")
    if str(written).startswith("max completion tokens"):  # Groq puts the cause here too.
        evidence, written = f"{evidence} {written}", None
    kind = next(
        row.kind for row in _WORDINGS if status in row.statuses and re.search(row.pattern, evidence)
    )
    wait = _wait_in_words(evidence) if asked is None else asked
    if status == 429 and kind == "transient" and (wait or 0) > LONGEST_WAIT:
        kind = "quota"
    return Fault(
        kind,
        f"HTTP {status}: {for_terminal(_own_words(error, body)[:500])}",
        wait,
        kind in ("cut_off", "malformed")
        or (kind == "transient" and (answered or status in (504, 524))),
        status,
        written if isinstance(written, str) else "",
    )


def _error_object(body: Any) -> dict[str, Any]:
    if isinstance(body, list) and body:  # Gemini's errors come in a list.
        body = body[0]
    if not isinstance(body, dict):
        return {}
    choices = body.get("choices")
    if isinstance(choices, list) and choices and not body.get("error"):
        return _error_object(choices[0])
    error = body.get("error")
    return error if isinstance(error, dict) else {"message": error} if error else {}


def _own_words(error: dict[str, Any], body: Any) -> str:
    """The server's message, and that of the provider behind it if it is a gateway."""
    metadata = error.get("metadata")
    behind = metadata.get("raw") if isinstance(metadata, dict) else None
    parts = (error.get("message") or body or "no message", behind)
    return " ".join(": ".join(_as_text(part) for part in parts if part).split())


def _as_text(value: Any) -> str:
    return " ".join(value.split()) if isinstance(value, str) else _json_without_echoes(value)


def _json_without_echoes(value: Any) -> str:
    kept = json.loads(
        json.dumps(value),
        object_hook=lambda fields: {key: fields[key] for key in fields if key not in _ECHOES},
    )
    return json.dumps(kept, ensure_ascii=False)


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
