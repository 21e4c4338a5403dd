"""An agent's limit on the tokens of a reply, which rises if thinking uses it all."""

from collections.abc import Callable

from werewolf_sim.models.backends.base import Completion
from werewolf_sim.store.writer import Writer

_BARE_MOVE_TOKENS = 32
_LARGEST_MULTIPLE = 8  # A model that thinks in circles must not get an ever larger cap.


class TokenCap:
    """A raised cap is stored with the run, so no later call pays to find it again."""

    def __init__(
        self, agent: str, configured: int | None, writer: Writer, note: Callable[[str], None]
    ) -> None:
        self._agent, self._configured, self._writer, self._note = agent, configured, writer, note
        self._ceiling = (configured or 0) * _LARGEST_MULTIPLE
        began_at, raised_to = writer.raised_cap(agent)
        self.value = raised_to if began_at == configured else configured
        self._highest_taken = configured or 0

    def raise_if_used_up(self, sent: int | None, said: Completion) -> None:
        self._highest_taken = max(self._highest_taken, sent or 0)
        # Prose may be thinking without its tags, unless the cap was meant for a bare move.
        is_prose = not said.text.startswith(("{", "```"))
        may_think = not said.text or (sent or 0) > _BARE_MOVE_TOKENS
        thought = said.thinking or said.reasoning_tokens or (is_prose and may_think)
        used_up = said.outcome == "cut_off" and thought
        if used_up and sent and sent == self.value and self._set(min(2 * sent, self._ceiling)):
            self._note(
                f"The thinking of {self._agent!r} used all of max_tokens = {sent:,}, so the cap "
                f"was raised to {self.value:,}."
            )

    def is_untried(self, cap: int | None) -> bool:
        """Whether it is a raised cap that the server has yet to accept."""
        return (cap or 0) > self._highest_taken

    def undo_raise(self, refused: int | None) -> bool:
        """Halve a raised cap that the server has no room for. False if it was not raised."""
        if not (refused and self._configured and refused > self._configured):
            return False
        self._ceiling = min(self._ceiling, max(self._configured, refused // 2))
        if self._set(min(self.value or 0, self._ceiling)):
            self._note(
                f"The server of {self._agent!r} has no room for a cap of {refused:,} tokens, so "
                f"it was lowered to {self.value:,}."
            )
        return True

    def _set(self, value: int) -> bool:
        changed, self.value = value != self.value, value
        if changed and self._configured:
            self._writer.set_raised_cap(self._agent, self._configured, value)
        return changed
