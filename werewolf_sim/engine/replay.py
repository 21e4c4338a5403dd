"""Playing a stored game again. Every replay is compared with the stored events."""

from collections.abc import Iterator

from werewolf_sim.base.errors import IllegalActionError, InputError
from werewolf_sim.engine.boards import Board, under
from werewolf_sim.engine.draws import Draws
from werewolf_sim.engine.events import Event
from werewolf_sim.engine.game import GameState, events_since
from werewolf_sim.engine.ruleset import RULES_VERSION, Ruleset
from werewolf_sim.engine.transcript import Decision, Transcript


class ReplayError(InputError):
    """Today's rules do not make the stored game of its decisions."""


def playable(board: Board, ruleset: Ruleset) -> Board:
    """A stored board with the parts of `ruleset`, in place of the run's descriptions of them."""
    settings, needed = board.settings, ", ".join(plugin.name for plugin in board.ruleset.plugins)
    protocols = settings.talk_order in ruleset.talks and settings.ballots in ruleset.votings
    if not (protocols and ruleset.roles.keys() >= set(board.cards)):
        raise InputError(
            f"Replaying this run takes the plug-in {needed}, and nothing that a run holds is "
            "executed unasked. Name the file with --plugin, or from Python with plugins=[...]. "
            "An experiment's run keeps a copy under its `sources` folder."
        )
    return under(board, ruleset)


def retrace(transcript: Transcript) -> Iterator[tuple[GameState, Decision | None]]:
    """The game just before each decision, and then at the end with None. It is one Game object."""
    draws = Draws(transcript.seed, transcript.rulings)
    game = GameState(transcript.board, transcript.roles, draws, transcript.introduced)
    checked = _check_events(game, transcript, 0)
    for number, decision in enumerate(transcript.decisions, 1):
        if checked != decision.after and checked < len(transcript.events):
            raise _differs(transcript, checked, None)
        yield game, decision
        try:
            game.act(decision.seat, decision.action)
        except IllegalActionError as error:
            problem = f"decision {number} cannot be played: {error}"
            raise ReplayError(_explained(problem, transcript)) from None
        checked = _check_events(game, transcript, checked)
    if checked < len(transcript.events):
        raise _differs(transcript, checked, None)
    yield game, None


def _check_events(game: GameState, transcript: Transcript, checked: int) -> int:
    """Compare the events that have happened since, and return how many have been compared."""
    stored = transcript.events
    for event in events_since(game, checked):
        # A record may end with a day, after which the engine has already begun the next night.
        if checked >= len(stored) and transcript.winner is None and event.round > transcript.rounds:
            break
        # A stored run's plug-in events are of other classes than the plug-in's own.
        if checked >= len(stored) or (
            stored[checked] != event and stored[checked].to_dict() != event.to_dict()
        ):
            raise _differs(transcript, checked, event)
        checked += 1
    return checked


def _differs(transcript: Transcript, index: int, replayed: Event | None) -> ReplayError:
    stored = transcript.events[index] if index < len(transcript.events) else None
    old, new = ("nothing" if e is None else repr(e.to_dict())[:300] for e in (stored, replayed))
    problem = f"event {index + 1} differs: stored {old}, replayed {new}."
    return ReplayError(_explained(problem, transcript))


def _explained(problem: str, transcript: Transcript) -> str:
    if transcript.rules_version != RULES_VERSION:
        cause = (
            f"It was played under version {transcript.rules_version} of the rules, and these are "
            f"version {RULES_VERSION}"
        )
    else:
        cause = "The rules or a plug-in have changed since it was played, or the run is damaged"
    return f"{problem} {cause}. It can be read, but not replayed."
