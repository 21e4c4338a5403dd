"""Whether a statement was true."""

from werewolf_sim.engine.actions import Verdict
from werewolf_sim.engine.events import Died, Speech
from werewolf_sim.engine.ruleset import Ruleset
from werewolf_sim.engine.transcript import Transcript
from werewolf_sim.language.hearing.speeches import understood
from werewolf_sim.plugins import Event
from werewolf_sim.plugins.roles.seer import Checked
from werewolf_sim.plugins.roles.witch import Saved


def holds_card(speech: Speech, game: Transcript) -> bool:
    """Whether the speaker holds the role that he claims."""
    return game.board.ruleset.is_true(speech.claim or "", game.roles[speech.seat - 1])


def was_shown(check: Verdict, speech: Speech, game: Transcript) -> bool:
    """Whether a power had shown the speaker this result. An invented check is false even if right.

    It reads the events' fields alone, so the answer is the same without a plug-in's file.
    """
    ruleset = game.board.ruleset
    role = ruleset.roles[game.roles[speech.seat - 1]]
    inspects = any(verb.intent == "inspect" for verb in role.verbs)
    for event in game.events:
        if event.round > speech.round or speech.seat not in (event.audience or ()):
            continue
        if shown := getattr(event, "verdict", None):
            if getattr(event, "target", None) == check.seat and _agree(check, shown, ruleset):
                return True
        elif inspects and type(event) in role.events and check.seat in _seats_named(event):
            # The event has its result in fields of its own, as a little girl's peek has.
            return ruleset.is_true(check.verdict, game.roles[check.seat - 1])
    return False


def _agree(check: Verdict, shown: str, ruleset: Ruleset) -> bool:
    """A report may give less than was shown. Players also say "villager" for a good result."""
    gives_the_side = check.verdict in ("wolf", "werewolf", "good")
    if gives_the_side or (check.verdict, shown) == ("villager", "good"):
        return ruleset.accuses(check.verdict) == ruleset.accuses(shown)
    return check.verdict == shown


def _seats_named(event: Event) -> set[object]:
    fields = [getattr(event, name, None) for name in ("target", "saw")]
    return {
        *fields,
        *(getattr(event, "targets", None) or ()),
        *(getattr(event, "seats", None) or ()),
    }


def known_lie(speech: Speech, game: Transcript) -> bool | None:
    """True if its fields hold a false claim, check or rescue. False if they hold only true ones and
    the speaker is good. Else it is None: a wolf can mislead without a false statement.
    """
    truths = [was_shown(check, speech, game) for check in speech.checks]
    if speech.claim:
        truths.append(holds_card(speech, game))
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
