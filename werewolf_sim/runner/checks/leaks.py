"""Looking for secrets that a plug-in lets out.

Two games are played alike, but with two seats' cards swapped. What the other seats see may then
differ only by events, and an event may name a card's holder only if it declares so in `reveals`.
"""

from collections import defaultdict
from collections.abc import Iterator

from msgspec import structs

from werewolf_sim.engine import events as ev
from werewolf_sim.engine.actions import Action
from werewolf_sim.engine.boards import Board
from werewolf_sim.engine.draws import Draws, derive, shuffled
from werewolf_sim.engine.game import GameState, new_game
from werewolf_sim.engine.observation import Observation
from werewolf_sim.plugins.loading import built_in_rules

_MAX_DECISIONS = 5000
Views = dict[int, list[Observation]]  # What each seat saw each time that it was asked.


def leaks(board: Board, seed: int) -> Iterator[str]:
    roles = new_game(board, seed).roles
    game, views = _play_blind(board, seed, roles)
    yield from _told_at_night(game)
    seats = shuffled(range(1, board.size + 1), seed, "swap")
    good = [seat for seat in seats if roles[seat - 1] not in board.ruleset.wolves]
    plain = min(good, key=lambda seat: roles[seat - 1] != "villager")
    for holder in {roles[seat - 1]: seat for seat in seats if seat != plain}.values():
        swapped = list(roles)
        swapped[holder - 1], swapped[plain - 1] = roles[plain - 1], roles[holder - 1]
        other_game, other_views = _play_blind(board, seed, tuple(swapped))
        for seat in sorted(set(seats) - {holder, plain}):
            yield from _silent_differences(views[seat], other_views[seat])
            yield from _names_the_holder(game, other_game, seat, (holder, plain))


def _play_blind(board: Board, seed: int, roles: tuple[str, ...]) -> tuple[GameState, Views]:
    game, views = GameState(board, roles, Draws(seed)), defaultdict(list)
    for _ in range(_MAX_DECISIONS):
        if game.over:
            break
        view = game.observe(game.pending[0])
        views[view.seat].append(view)
        game.act(view.seat, _blind_choice(view, seed))
    return game, views


def _blind_choice(view: Observation, seed: int) -> Action:
    """It ignores the deal. At night it ignores the seat too, so a card acts alike in any seat."""
    question = view.question
    assert question is not None
    seat = 0 if view.phase == "night" else view.seat
    luck = derive(seed, seat, view.round, question.kind, question.ballot, question.turn)
    if question.wants_speech and luck % 16:
        return Action(question.kind)
    return min(view.legal_actions, key=lambda action: derive(luck, action))


def _told_at_night(game: GameState) -> Iterator[str]:
    night = False
    for event in game.events:
        if isinstance(event, ev.NightFell | ev.DayBroke | ev.Dawn):
            night = isinstance(event, ev.NightFell)
        elif night and event.audience is None and event.kind not in built_in_rules().events:
            yield (
                f"The event {event.kind!r} is told to everyone at night. Give it an audience such "
                "as (self.seat,), and announce what is public in at_dawn."
            )


def _silent_differences(ones: list[Observation], others: list[Observation]) -> Iterator[str]:
    for one, other in zip(ones, others, strict=False):
        assert one.question and other.question
        if one.events != other.events or one.question.kind != other.question.kind:
            return
        if one != other:
            yield (
                f"What the {one.role} is offered or shown with the question {one.question.kind!r} "
                "depends on cards that no event has told him of."
            )


def _names_the_holder(
    one: GameState, other: GameState, seat: int, pair: tuple[int, int]
) -> Iterator[str]:
    for ours, theirs in zip(one.observe(seat).events, other.observe(seat).events, strict=False):
        if ours == theirs:
            continue
        if ours.kind == theirs.kind and ours.kind not in built_in_rules().events:
            fields = zip(structs.astuple(ours), structs.astuple(theirs), strict=True)
            if pair in fields and pair[0] not in ours.reveals(one.board):
                yield (
                    f"The event {ours.kind!r} shows other seats who the {one.roles[pair[0] - 1]} "
                    "is. Leave his seat out of it, or declare that in its reveals()."
                )
        return
