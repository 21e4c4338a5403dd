"""A model agent of your own: it makes one extra call each day, to take stock.

    werewolf play --board quick-6 --good experiments/agents/reflective.py:Reflective --model NAME

The extra call is stored, retried and budgeted like any other.
"""

from werewolf_sim import Action, LLMAgent, Observation

QUESTIONS = {
    "en": "Take stock before you act today. Whose claims fit the deaths and the votes, "
    "whose do not, and what is your plan? Use at most {words} words.",
    "zh": "今天行动之前先复盘：谁的说法和死讯、票型对得上，谁的对不上？你打算怎么打？"
    "不超过{words}字。",
}


class Reflective(LLMAgent):
    def __init__(self, words: int = 80, days_remembered: int = 2) -> None:
        self.words = words
        self.days_remembered = days_remembered
        self.last_reflection = 0

    async def act(self, observation: Observation) -> Action:
        new_day = observation.phase == "day" and observation.round > self.last_reflection
        if new_day and observation.seat in observation.alive:
            self.last_reflection = observation.round
            question = QUESTIONS[self.language].format(words=self.words)
            # `ask` shows the model all that this seat knows, and returns its plain answer.
            if reflection := await self.ask(observation, question, purpose="reflection"):
                # `notes` appear among this seat's secrets in every later prompt.
                self.notes.append(f"Day {observation.round}: {reflection}")
                del self.notes[: -self.days_remembered]
        # `decide` is the built-in move: it asks, checks, re-asks and falls back.
        return await self.decide(observation)
