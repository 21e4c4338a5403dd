"""The prompt for one moment, and the model that answers it."""

import json
from typing import Any

from werewolf_sim.agents.llm import RE_ASKS, THOUGHTS_RECALLED, LLMAgent, re_ask
from werewolf_sim.base import safe
from werewolf_sim.base.languages import built_in
from werewolf_sim.engine import events as ev
from werewolf_sim.engine.causes import speech_decisions
from werewolf_sim.engine.observation import Observation
from werewolf_sim.engine.transcript import Transcript
from werewolf_sim.language.replies.unusable import UnusableError
from werewolf_sim.language.tokens import Messages
from werewolf_sim.studies.annotation.file import Annotation
from werewolf_sim.studies.annotation.form import AnswerField, is_reasoning, read_answer, schema_of
from werewolf_sim.studies.annotation.moments import Moment, view_at


class Annotator(LLMAgent):
    """Answers one question. It inherits a model agent's shortening of prompts and re-asking."""

    def __init__(
        self, annotation: Annotation, game: Transcript, moment: Moment, keeps_its_reasoning: bool
    ) -> None:
        """If it `keeps_its_reasoning`, it is asked for none, and its thinking fills such fields."""
        self._keeps_its_reasoning, fields = keeps_its_reasoning, annotation.answer
        asked = {name: field for name, field in fields.items() if not is_reasoning(name, field)}
        self._form = asked if keeps_its_reasoning and asked else fields
        self._annotation, self._game, self._moment = annotation, game, moment
        self._words = built_in(self.language, "annotating.toml")
        self.view = view_at(moment, game, annotation)

    async def answer(self) -> dict[str, Any] | None:
        """None if three replies were unusable."""
        form, follow_up = self._form, Messages()
        schema = schema_of(form, self._game.board.size)
        for _ in range(RE_ASKS + 1):
            reply = await self._chat_within_context(self.view, None, follow_up, schema)
            try:
                if reply.outcome != "ok":
                    raise UnusableError(reply.outcome, detail="no valid JSON")
                answer = read_answer(reply.text, form, self.view)
            except UnusableError as problem:
                follow_up += re_ask(reply, f"{self._reject(reply, problem)}\n{self._format()}")
                if reply._is_final:
                    break
            else:
                self._client.judge(reply, "ok")
                return dict.fromkeys(self._annotation.answer, reply.thinking) | answer
        return None

    def messages(self, observation: Observation, question: str | None = None) -> Messages:
        annotation, prompter, left_out = self._annotation, self._prompter, self._rounds_left_out
        speaker = prompter.narrator.among(observation.names).player(self._moment.seat)
        rules = prompter.rules(observation.board)
        if annotation.kind == "probe":
            task = self._words["probe"]
            thoughts = [] if self._keeps_its_reasoning else self._earlier_thoughts()
            known = prompter.knowledge(observation, thoughts, left_out)
            subject = self._words["question"].format(player=speaker)
        else:
            task = self._words["judge_with_truth" if "truth" in annotation.sees else "judge"]
            rules = f"{self._words['briefing']}\n{rules}"
            known, subject = prompter.record(observation, left_out), self._subject(speaker)
        asked = "\n".join([subject, annotation.prompt_in(self.language), self._format()])
        return [
            {"role": "system", "content": f"{rules}\n\n{task}"},
            {"role": "user", "content": f"{known}\n\n{asked}"},
        ]

    def _subject(self, speaker: str) -> str:
        game, event, seat = self._game, self._moment.event, self._moment.seat
        narrator, sees = self._prompter.narrator.among(game.names), self._annotation.sees
        if not isinstance(speech := game.events[event - 1], ev.Speech) or not seat:
            thoughts = [
                f"- {narrator.player(d.seat)}, {self._prompter.dated(d.action.reasoning, d.round, d.phase)}"
                for d in game.decisions
                if d.action.reasoning and "reasoning" in sees and d.round > self._rounds_left_out
            ]
            heading = [self._words["thoughts"]] * bool(thoughts)
            return "\n".join([*heading, *map(safe.for_prompt, thoughts), self._words["game"]])
        line = (
            narrator.line(speech)
            if "talk" in sees
            else self._words["unheard"].format(player=speaker)
        )
        lines = [self._words["speech"].format(line=line)]
        if "truth" in sees:
            role = narrator.role(game.roles[seat - 1])
            lines.append(self._words["card"].format(player=speaker, role=role))
        if "reasoning" in sees and (number := speech_decisions(game).get(event)):
            reasoning = game.decisions[number - 1].action.reasoning
            if reasoning:
                lines.append(self._words["thought"].format(text=safe.for_prompt(reasoning)))
        return "\n".join(lines)

    def _earlier_thoughts(self) -> list[str]:
        """Those that the seat's own prompt would recall at this moment."""
        _, event, seat = self._moment
        made = [
            d
            for d in self._game.decisions
            if d.seat == seat and d.after < event and d.action.reasoning
        ]
        return [
            self._prompter.dated(d.action.reasoning, d.round, d.phase)
            for d in made[-THOUGHTS_RECALLED:]
        ]

    def _format(self) -> str:
        lines = [
            f"- {name} ({self._type_of(field)}){': ' * bool(field.description)}{field.description}"
            for name, field in self._form.items()
        ]
        return "\n".join([self._words["format"], *lines])

    def _type_of(self, field: AnswerField) -> str:
        types = self._words["types"]
        if field.enum:
            choices = ", ".join(json.dumps(each, ensure_ascii=False) for each in field.enum)
            return str(types["enum"].format(choices=choices))
        bounds = field.model_dump(include={"minimum", "maximum"}, exclude_none=True)
        return ", ".join(
            [types[field.type], *(types[key].format(f"{n:g}") for key, n in bounds.items())]
        )
