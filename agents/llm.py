"""The `llm` agent, which is also the base class for your own model agents."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cached_property
from typing import Any

from werewolf_sim.agents.base import Agent
from werewolf_sim.base.errors import InputError, RunError
from werewolf_sim.base.safe import for_terminal, without_chat_markup
from werewolf_sim.engine.actions import Action
from werewolf_sim.engine.observation import Observation
from werewolf_sim.language import schema, tokens
from werewolf_sim.language.prompter import Prompter, shortened
from werewolf_sim.language.replies.moves import Reading
from werewolf_sim.language.replies.reading import read_move
from werewolf_sim.language.replies.thinking import split_thinking
from werewolf_sim.language.replies.unusable import UnusableError, no_json
from werewolf_sim.language.tokens import Messages
from werewolf_sim.models.addresses import is_private
from werewolf_sim.models.backends.base import Request
from werewolf_sim.models.client import DID_NOT_FIT, TOO_LONG, Reply, SeatClient

RE_ASKS = 2
THOUGHTS_RECALLED = 3
_ECHO_LENGTH = 600
_ROOM_FOR_A_REPLY = 512
_LONGEST_PURPOSE = 100
# A user's override of `chat` need not know of purposes, so they travel beside its arguments.
_purpose: ContextVar[str | None] = ContextVar("purpose", default=None)


class LLMAgent(Agent):
    """Asks its model for each move. Every call is stored, retried and budgeted by the run.

    A subclass overrides `act`, and may call `decide`, `ask` and `chat` as often as it likes. It may
    override `chat` too, to change what is sent or what comes back.
    """

    _version = 2  # Raise it whenever the same replies can give other moves.
    _client: SeatClient
    _prompter: Prompter
    _rounds_left_out = 0
    _history = (
        ""  # The start of its latest prompt that later prompts repeat, and servers can cache.
    )
    _thoughts: tuple[str, ...] = ()

    def __getattr__(self, name: str) -> Any:
        if name in ("_client", "_prompter"):
            raise InputError(
                "A model agent is given its model by a run. Enter it with run_experiment, or try "
                "it with `werewolf play --model NAME`."
            )
        return super().__getattribute__(name)

    @cached_property
    def notes(self) -> list[str]:
        """Shown to this seat alone, in every prompt. They are the subclass's to keep."""
        return []

    async def act(self, observation: Observation) -> Action:
        return await self.decide(observation)

    def messages(self, observation: Observation, question: str | None = None) -> Messages:
        """The prompt for the present move, or for a private `question` of your own."""
        notes = [*self.notes, *self._thoughts]
        return self._prompter.messages(observation, notes, self._rounds_left_out, question)

    async def chat(
        self,
        messages: Messages,
        schema: dict[str, Any] | None = None,
        *,
        purpose: str | None = None,
    ) -> Reply:
        """One call, optionally with a JSON schema for the reply. `decide` and `ask` go through it."""
        own = [dict(message) for message in messages]
        first = next((each["content"] for each in own if each["role"] == "user"), "")
        history = self._history if str(first).startswith(self._history) else ""
        request = Request(own, schema, self._client.options.max_tokens, history)
        purpose = purpose or _purpose.get()
        purpose = purpose and shortened(for_terminal(str(purpose)), _LONGEST_PURPOSE)
        return await self._client.chat(request, self._rounds_left_out, purpose)

    async def ask(self, observation: Observation, question: str, *, purpose: str = "ask") -> str:
        """The model's plain answer to a private question, with all that its seat knows."""
        with _calling_for(purpose):
            reply = await self._chat_within_context(observation, question, [], None)
        return reply.text if reply.outcome in ("ok", "cut_off") else ""

    async def decide(self, observation: Observation, *, purpose: str = "move") -> Action:
        """The model's move. After three unusable replies it is a pass, marked as a fallback."""
        follow_up, schema = Messages(), self.move_schema(observation)
        for re_asks_left in range(RE_ASKS, -1, -1):
            with _calling_for(purpose):
                reply = await self._chat_within_context(observation, None, follow_up, schema)
            try:
                reading = self._read(reply, observation, insist=re_asks_left > 0)
            except UnusableError as problem:
                outcome, reason = problem.outcome, self._reject(reply, problem)
                if reply._is_final:
                    break
                follow_up += re_ask(reply, self._prompter.question(observation, reason))
            else:
                self._client.judge(reply, "ok", len(reading.repairs), reading.dropped)
                self._keep_thought(reading.action, reply, observation)
                return reading.action
        return Action("pass", fallback=outcome)

    def _read(self, reply: Reply, observation: Observation, insist: bool) -> Reading:
        if reply.outcome not in ("ok", "cut_off"):
            raise no_json() if reply.outcome == "malformed" else UnusableError(reply.outcome)
        reading = read_move(reply.text, reply.thinking, observation, reply.outcome == "cut_off")
        voting = observation.question and observation.question.kind == "vote"
        if insist and voting and self._prompter.options.beliefs and not reading.action.beliefs:
            raise UnusableError("malformed", "beliefs")
        return reading

    def _reject(self, reply: Reply, problem: UnusableError) -> str:
        """Record that a reply is unusable, and return the reason to give the model."""
        self._client.judge(reply, problem.outcome)
        return without_chat_markup(problem.reason(self._prompter.narrator.phrases))

    def _keep_thought(self, action: Action, reply: Reply, observation: Observation) -> None:
        thought = action.reasoning.removeprefix(reply.thinking).strip() or reply.thinking
        # A model that keeps its reasoning may also decline a prompt that quotes it.
        if thought and not self._client.options.keeps_its_reasoning:
            dated = self._prompter.dated(thought, observation.round, observation.phase)
            self._thoughts = (*self._thoughts, dated)[-THOUGHTS_RECALLED:]

    async def _chat_within_context(
        self,
        observation: Observation,
        question: str | None,
        follow_up: Messages,
        reply_schema: dict[str, Any] | None,
    ) -> Reply:
        """Call the model, leaving out the oldest rounds' speeches until the prompt fits."""
        context, cap = self._client.options.context_tokens, self._client.options.max_tokens
        while True:
            messages = self.messages(observation, question) + follow_up
            can_shorten = self._rounds_left_out < observation.round - 1
            needed = tokens.estimate_prompt(messages) + (cap or _ROOM_FOR_A_REPLY) if context else 0
            if not (context and can_shorten and needed > context):
                self._history = self._cacheable_start(messages, observation)
                reply = await self.chat(messages, reply_schema)
                if isinstance(reply, str):  # An override of `chat` may return just the text.
                    reply = Reply(*split_thinking(reply), "ok")
                if reply.outcome not in DID_NOT_FIT:
                    return reply
                if not can_shorten:
                    self._client.judge(reply, TOO_LONG)
                    if not reply._fresh:  # The context may have been raised since.
                        continue
                    raise RunError(
                        f"A prompt of about {tokens.estimate_prompt(messages):,.0f} tokens does not "
                        f"fit the context of {self._client.options.model!r}, even without earlier "
                        "days' speeches. Raise the server's context length and run the same "
                        "command again, or start a run with a lower speech_limit or max_tokens."
                    )
            self._rounds_left_out += 1

    def _cacheable_start(self, messages: Messages, observation: Observation) -> str:
        text = next((each["content"] for each in messages if each["role"] == "user"), "")
        if self._client.options.breakpoints == "none" or not isinstance(text, str):
            return ""
        return self._prompter.repeated_start(text, observation, self._rounds_left_out)

    def move_schema(self, observation: Observation) -> dict[str, Any]:
        """The JSON schema that `decide` sends with the prompt for this move."""
        options, board = self._client.options, observation.board
        reasoning = self._prompter.options.asks_for_reasoning
        if observation.question and options.schema_per_question:
            own = schema.question_schema(board, observation.question, reasoning, options.beliefs)
            return own if is_private(options.url) else schema.with_object_root(own)
        return schema.fixed_schema(board, reasoning, options.beliefs)


@contextmanager
def _calling_for(purpose: str) -> Iterator[None]:
    token = _purpose.set(purpose)
    try:
        yield
    finally:
        _purpose.reset(token)


def re_ask(reply: Reply, question: str) -> Messages:
    """An unusable reply, and the question that follows it."""
    echo = "" if reply.outcome == "filtered" else shortened(reply.text, _ECHO_LENGTH)
    return [
        {"role": "assistant", "content": without_chat_markup(echo) or "…"},
        {"role": "user", "content": question},
    ]
