"""`backend = "transformers"`: a Hugging Face model in this process, batched across games."""

import asyncio
import json
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any
from weakref import WeakValueDictionary

from werewolf_sim.base.errors import InputError
from werewolf_sim.base.threads import in_thread
from werewolf_sim.plugins.backend import Backend, Generation

if TYPE_CHECKING:
    from werewolf_sim.models.backends.local_model import LocalModel, Prompt

_GATHERING_SECONDS = 0.05
_DEFAULT_MAX_TOKENS = 1024


def require_packages() -> None:
    if not all(map(find_spec, ("torch", "transformers", "llguidance"))):
        raise InputError(
            'backend = "transformers" needs PyTorch. In the clone, run: pip install ".[transformers]"'
        )


class _Batcher:
    """One model's queue. Whatever is asked while a batch runs makes up the next."""

    def __init__(self, name: str, settings: dict[str, Any]) -> None:
        self._name, self._settings = name, settings
        self._model: LocalModel | None = None
        self._waiting: list[tuple[Prompt, asyncio.Future[Generation]]] = []
        self._working: asyncio.Task[None] | None = None

    async def generate(self, prompt: "Prompt") -> Generation:
        reply: asyncio.Future[Generation] = asyncio.get_running_loop().create_future()
        self._waiting.append((prompt, reply))
        if self._working is None or self._working.done():
            self._working = asyncio.create_task(self._work())
        return await reply

    def stop(self) -> None:
        if self._model:
            self._model.stop()

    async def _work(self) -> None:
        while self._waiting:
            await asyncio.sleep(_GATHERING_SECONDS)
            batch, self._waiting = self._waiting, []
            results: list[Generation | Exception]
            try:
                results = await asyncio.wrap_future(in_thread(self._run, [p for p, _ in batch]))
            except Exception as error:
                results = [error] * len(batch)
            for (_, reply), result in zip(batch, results, strict=True):
                if not reply.done():
                    settle: Any = (
                        reply.set_exception if isinstance(result, Exception) else reply.set_result
                    )
                    settle(result)

    def _run(self, prompts: "list[Prompt]") -> list[Generation | Exception]:
        from werewolf_sim.models.backends.local_model import LocalModel

        self._model = self._model or LocalModel(self._name, **self._settings)
        return self._model.generate(prompts)


# The agents of a grid share one copy of their model, for as long as any of them needs it.
_LOADED: WeakValueDictionary[tuple[object, ...], _Batcher] = WeakValueDictionary()


class HuggingFace(Backend):
    """`model` is a name on the Hub or a folder. `docs/reference/models.md` lists the keys of `extra_body`."""

    name = "transformers"

    def __init__(self) -> None:
        key = (asyncio.get_running_loop(), self.model, json.dumps(self.extra_body, sort_keys=True))
        self._batcher = _LOADED.setdefault(key, _Batcher(self.model, self.extra_body))

    async def generate(
        self, messages: list[dict[str, str]], schema: dict[str, Any] | None, max_tokens: int | None
    ) -> Generation:
        prompt = (messages, schema, max_tokens or _DEFAULT_MAX_TOKENS, self.temperature)
        return await self._batcher.generate(prompt)

    def close(self) -> None:
        self._batcher.stop()
