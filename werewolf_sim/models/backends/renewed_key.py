"""An API key that a command prints, and that is fetched again when the server refuses it."""

import asyncio
import shlex
import subprocess

from werewolf_sim.base.errors import RunError
from werewolf_sim.models.options import ModelOptions

_COMMAND_SECONDS = 60


class ApiKey:
    """`value` is the key in use, and `used` is every key that must stay out of the store."""

    def __init__(self, agent: str, options: ModelOptions) -> None:
        self._command, self._renewing = options.api_key_command, asyncio.Lock()
        self.value = options.api_key(agent) or "none"
        self.used: list[str] = []

    @property
    def can_be_renewed(self) -> bool:
        return self._command is not None

    async def renew(self, stale: str) -> None:
        """Run the command, unless another call has replaced the `stale` key meanwhile."""
        async with self._renewing:
            if self.value == stale:
                self.value = await asyncio.to_thread(self._fetch)
                self.used.append(self.value)

    def _fetch(self) -> str:
        try:
            words = shlex.split(self._command or "")
            done = subprocess.run(words, capture_output=True, check=True, timeout=_COMMAND_SECONDS)
        except (OSError, ValueError, subprocess.SubprocessError) as error:
            # What it printed may hold a key, so none of it is shown.
            raise RunError(
                f"api_key_command failed ({type(error).__name__}). Try it in a shell."
            ) from None
        key = done.stdout.decode(errors="replace").strip()
        if not (key and key.isascii() and key.isprintable()):
            raise RunError("api_key_command must print the key alone, on one line.")
        return key
