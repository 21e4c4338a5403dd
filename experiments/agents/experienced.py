"""A model agent that learns: after each game it writes down a lesson, and reads it in later ones.

[agents.learner]
type = "agents/experienced.py:Experienced"
model = "NAME"
"""

from werewolf_sim import Action, LLMAgent, Observation

QUESTIONS = {
    "en": "The game is over, and you {result}. In one sentence, and without naming any seat, "
    "what should you do in this role next time?",
    "zh": "游戏结束，你{result}了。请用一句话说明下次拿到这个身份时该怎么打，不要提到座位号。",
}
RESULTS = {"en": ("lost", "won"), "zh": ("输", "赢")}
LESSON = {"en": "From an earlier game: {}", "zh": "以往对局的经验：{}"}


class Experienced(LLMAgent):
    remembers = True

    def __init__(self, lessons_kept: int = 3) -> None:
        self.lessons_kept = lessons_kept

    async def act(self, observation: Observation) -> Action:
        # `memory` is this seat's own copy of what earlier games left.
        lessons = self.memory.get(observation.role, [])
        self.notes[:] = map(LESSON[self.language].format, lessons)
        return await self.decide(observation)

    async def on_game_end(self, observation: Observation, won: bool) -> None:
        question = QUESTIONS[self.language].format(result=RESULTS[self.language][won])
        if lesson := await self.ask(observation, question):
            # Only what is changed here is stored, and reaches the next game.
            pool = [*self.memory.get(observation.role, []), lesson[:300]]
            self.memory[observation.role] = pool[-self.lessons_kept :]
