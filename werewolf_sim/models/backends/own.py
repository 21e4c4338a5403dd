"""The adapter for a plug-in's backend, and for the built-in one for Hugging Face models."""

import asyncio
import inspect
from pathlib import Path
from typing import Any

import msgspec

from werewolf_sim.base.api_keys import Secrets, expand, keys_in_source
from werewolf_sim.base.errors import InputError, brief
from werewolf_sim.base.safe import without_folders
from werewolf_sim.base.threads import in_thread
from werewolf_sim.base.user_code import explain
from werewolf_sim.language.replies.thinking import split_thinking
from werewolf_sim.models.backends.base import Attempt, Completion, Dialect, Fault, Request
from werewolf_sim.models.options import TRANSFORMERS, ModelOptions
from werewolf_sim.plugins.backend import Backend, Generation
from werewolf_sim.plugins.loading import load_backend

_BUSY = (408, 409, 429)  # Providers' SDKs give their errors a `status_code`.


class OwnBackend:
    """The user's class is made on its first call, so that a check or a dry run loads no model."""

    default_max_tokens: int | None = None

    def __init__(self, options: ModelOptions) -> None:
        self._options, self._class = options, _class_of(options.backend)
        self._extra_body = expand(options.extra_body)
        self._instance: Backend | None = None
        # A model in this process waits for its batch, and asking again would only lengthen the queue.
        self._timeout = None if options.backend == TRANSFORMERS else options.timeout

    async def send(self, request: Request, dialect: Dialect) -> Attempt:
        schema = request.schema if dialect.json_mode == "schema" else None
        options, secrets = self._options, self._options.secrets().without_placeholder_keys()
        sent: dict[str, Any] = {
            "model": options.model,
            "messages": request.messages,
            "schema": schema,
        }
        sent |= {"temperature": options.temperature, "max_tokens": request.max_tokens}
        try:
            async with asyncio.timeout(self._timeout):
                said = await self._generate(
                    [dict(m) for m in request.messages], schema, request.max_tokens
                )
        except (Exception, SystemExit) as error:
            message = secrets.redact(without_folders(explain(error)))
            return Attempt(_fault(error, Secrets(keys_in_source(message)).redact(message)), sent)
        said = Generation(**secrets.redact(said._asdict()))
        return Attempt(_completion(said, options.model), sent, said._asdict())

    async def close(self) -> None:
        if self._instance and inspect.isawaitable(closing := self._instance.close()):
            await closing

    async def _generate(self, *arguments: Any) -> Generation:
        if self._instance is None:
            made: Any = object.__new__(self._class)
            made.model, made.temperature = self._options.model, self._options.temperature
            made.reasoning_effort = self._options.reasoning_effort
            made.extra_body = self._extra_body
            made.__init__()
            self._instance = made
        generate = self._instance.generate
        if inspect.iscoroutinefunction(generate):
            said = await generate(*arguments)
        else:
            said = await asyncio.wrap_future(in_thread(generate, *arguments))
        if not isinstance(said, str | Generation):
            raise TypeError(f"generate returns a str or a Generation, not {brief(said)}")
        return msgspec.convert(
            tuple(Generation(said) if isinstance(said, str) else said), Generation
        )


def _class_of(backend: str) -> type[Backend]:
    if backend == TRANSFORMERS:
        from werewolf_sim.models.backends.hugging_face import HuggingFace, require_packages

        require_packages()
        return HuggingFace
    file, _, name = backend.rpartition(":")
    if not file:
        raise InputError(f"The backend {brief(backend)} needs its file, as in file.py:{backend}.")
    return load_backend(Path(file), name)


def _fault(error: BaseException, message: str) -> Fault:
    status = getattr(error, "status_code", None)
    is_busy = isinstance(status, int) and (status in _BUSY or status >= 500)
    if is_busy or isinstance(error, ConnectionError | TimeoutError):
        return Fault("transient", message, maybe_billed=isinstance(error, TimeoutError))
    return Fault("overflow" if isinstance(error, OverflowError) else "backend", message)


def _completion(said: Generation, model: str | None) -> Completion:
    text, thinking = split_thinking(said.text.encode(errors="replace").decode())
    return Completion(
        "cut_off" if said.cut_off else "ok" if text else "empty",
        text,
        said.thinking or thinking,
        model and without_folders(model),
        said.prompt_tokens,
        completion_tokens=said.completion_tokens,
        cost=said.cost,
    )
