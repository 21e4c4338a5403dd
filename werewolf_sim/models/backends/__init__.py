"""One class for each kind of server. A backend sends a request and says what came of it.

It does not retry, wait, price or store: `Endpoint` does those for every backend.
"""

from werewolf_sim.models.backends.base import Backend
from werewolf_sim.models.options import ModelOptions


def open_backend(agent: str, options: ModelOptions) -> Backend:
    """Raises InputError for a missing key or an unusable proxy. Only here is an SDK imported."""
    if not options.is_served:
        from werewolf_sim.models.backends.own import OwnBackend

        return OwnBackend(options)
    if options.api == "responses":
        from werewolf_sim.models.backends.responses import Responses

        return Responses(agent, options)
    if options.api == "anthropic":
        from werewolf_sim.models.backends.anthropic_messages import AnthropicMessages

        return AnthropicMessages(agent, options)
    from werewolf_sim.models.backends.chat_completions import ChatCompletions

    return ChatCompletions(agent, options)
