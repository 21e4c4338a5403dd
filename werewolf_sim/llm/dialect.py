"""The form of request that one server takes, found by stepping down from the strictest."""

import re
from typing import Any, NamedTuple

from werewolf_sim.llm.options import ModelOptions
from werewolf_sim.llm.tokens import Messages

_NEXT_MODE = {"schema": "object", "object": "none"}
_ABOUT_JSON = re.compile(r"response_?format|json|schema|grammar|structured")


class Request(NamedTuple):
    messages: Messages
    schema: dict[str, Any] | None
    max_tokens: int | None


class Dialect(NamedTuple):
    json_mode: str
    cap_name: str = "max_tokens"  # the only one that Ollama honours
    takes_temperature: bool = True
    must_not_think: bool = False

    def body(self, options: ModelOptions, request: Request) -> dict[str, Any]:
        body: dict[str, Any] = {"model": options.model, "messages": request.messages}
        if request.schema and self.json_mode == "schema":
            schema = {"name": "reply", "strict": True, "schema": request.schema}
            body["response_format"] = {"type": "json_schema", "json_schema": schema}
        elif request.schema and self.json_mode == "object":
            body["response_format"] = {"type": "json_object"}
        if options.temperature is not None and self.takes_temperature:
            body["temperature"] = options.temperature
        if request.max_tokens is not None:
            body[self.cap_name] = request.max_tokens
        if self.must_not_think:
            body["enable_thinking"] = False
        return body | options.extra_body

    def step_down(
        self, sent: dict[str, Any], complaint: str, may_guess: bool
    ) -> tuple["Dialect", str] | None:
        """The dialect to try after a refusal, and what changed. None if nothing is left to try."""
        complaint = complaint.lower()
        if "temperature" in sent and "temperature" in complaint and self.takes_temperature:
            return self._replace(takes_temperature=False), "refused temperature, so none is sent"
        if self.cap_name == "max_tokens" and "max_tokens" in sent and "max_tokens" in complaint:
            return self._replace(
                cap_name="max_completion_tokens"
            ), "refused max_tokens, so the cap is sent as max_completion_tokens"
        if "enable_thinking" in complaint and "enable_thinking" not in sent:
            return self._replace(
                must_not_think=True
            ), "needs enable_thinking = false, which is sent"
        if "response_format" in sent and (may_guess or _ABOUT_JSON.search(complaint)):
            mode = _NEXT_MODE[self.json_mode]
            change = f"refused the JSON mode {self.json_mode!r}, so {mode!r} is used"
            return self._replace(json_mode=mode), change
        return None
