"""What a quiz's model calls would cost, from the real prompts of a sample of its positions."""

from dataclasses import replace

from werewolf_sim.engine.observation import Observation
from werewolf_sim.experiment.roster import Entrant
from werewolf_sim.llm import tokens
from werewolf_sim.runner.estimate import Estimate, priced
from werewolf_sim.runner.rehearsal import Calls, reply_tokens, speech_tokens
from werewolf_sim.store.database import FILE_NAME
from werewolf_sim.store.reader import Reader
from werewolf_sim.studies.positions import after_hearing
from werewolf_sim.studies.sitting import QuizPlan

_SAMPLE = 200


def estimate_quiz(run: Reader, quiz: QuizPlan) -> dict[str, Estimate]:
    """For each model, the calls that are not stored yet."""
    sample = replace(quiz, places=quiz.places[:: len(quiz.places) // _SAMPLE + 1])
    positions = (
        [position for own in sample.positions(run) for position in own] if quiz.folders else []
    )
    estimates = {}
    for name, folder in quiz.folders.items():
        entrant, sampled, stored = quiz.roster[name], Calls(), []
        for position in positions:
            if name in quiz.agents:
                sampled.add(_call(entrant, position.observation), 1)
            for view in position.audience if name == quiz.listener else ():
                # Each listener hears every agent's speech, the original, and silence.
                asked = after_hearing(view, position.observation.seat, position.original.text)
                sampled.add(_call(entrant, asked), len(quiz.agents) + 2)
        if (folder / FILE_NAME).exists():
            with Reader(folder) as earlier:
                stored = list(earlier.calls())
        needed, total = sampled.calls * len(quiz.places) / len(positions), Calls()
        total.add(sampled, max(0, needed - len(stored)) / (sampled.calls or 1))
        estimates[name] = priced(quiz.roster, name, len(quiz.places), total, stored)
    return estimates


def _call(entrant: Entrant, view: Observation) -> Calls:
    """Only the rules are taken to be cached, since positions are scattered over games."""
    messages = entrant.prompter.messages(view)
    speech = speech_tokens(entrant, view) if view.question and view.question.wants_speech else 0
    rules = tokens.estimate(messages[0]["content"])
    return Calls(1, tokens.estimate_prompt(messages), rules, 0, reply_tokens(entrant, speech))
