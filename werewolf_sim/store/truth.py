"""Whether a statement was true."""

from werewolf_sim.engine.actions import Verdict
from werewolf_sim.engine.events import Died, Speech
from werewolf_sim.engine.transcript import Transcript
from werewolf_sim.hearing.speeches import understood
from werewolf_sim.roles.seer import Checked
from werewolf_sim.roles.witch import Saved


def is_true(fact: Verdict, game: Transcript) -> bool:
    return game.board.ruleset.is_true(fact.verdict, game.roles[fact.seat - 1])


def known_lie(speech: Speech, game: Transcript) -> bool | None:
    """True if its fields hold a false claim, check or rescue. False if they hold only true ones and
    the speaker is good. Else it is None: a wolf can mislead without a false statement.
    """
    facts = [*speech.checks, *([Verdict(speech.seat, speech.claim)] if speech.claim else [])]
    truths = [is_true(fact, game) for fact in facts]
    if speech.saved:
        truths.append(really_saved(speech, game))
    if speech.phase == "night" or not truths:
        return None
    if not all(truths):
        return True
    return False if game.sides[speech.seat - 1] == "good" else None


def really_saved(speech: Speech, game: Transcript) -> bool:
    """Whether the speaker had given the antidote to the seat that he names."""
    return any(
        type(event) is Saved and (event.seat, event.target) == (speech.seat, speech.saved)
        for event in game.events
        if event.round <= speech.round
    )


def kept_badge_plan(speech: Speech, game: Transcript) -> bool | None:
    """Whether the speaker's next check was of the first planned seat that was still alive.

    Anyone but the seer breaks his plan by making it. The answer is None if the seer replaced
    his plan that day, made no check that night, or outlived every seat in it.
    """
    if game.roles[speech.seat - 1] != "seer":
        return False
    own = [
        e
        for e in game.events
        if type(e) is Speech and (e.round, e.seat) == (speech.round, speech.seat)
    ]
    plans = [plan for each in own if (plan := understood(each, game.board, game.names).badge_plan)]
    if plans[-1] != speech.badge_plan:
        return None
    dead = {e.seat for e in game.events if type(e) is Died and e.round <= speech.round}
    planned = [seat for seat in speech.badge_plan if seat not in dead]
    checked = [e.target for e in game.events if type(e) is Checked and e.round == speech.round + 1]
    return checked[0] == planned[0] if checked and planned else None
