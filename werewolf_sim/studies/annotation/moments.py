"""The moments of a game at which a judge or a probe is asked, and what it may see at each."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from msgspec import structs

from werewolf_sim.engine import events as ev
from werewolf_sim.engine.observation import Observation
from werewolf_sim.engine.public import PublicState
from werewolf_sim.engine.transcript import Transcript
from werewolf_sim.store.truth import known_lie
from werewolf_sim.studies.annotation.file import Annotation


class Moment(NamedTuple):
    """Just after an event. `seat` is the speaker to judge or the seat to ask, and 0 for a game."""

    game: int
    event: int
    seat: int


def moments_in(
    number: int, game: Transcript, lineup: Sequence[str], annotation: Annotation, only_known: bool
) -> Iterator[Moment]:
    """With `only_known`, just the speeches of which the truth is known exactly."""
    if annotation.each == "game":
        if not annotation.agents or set(annotation.agents) & set(lineup):
            yield Moment(number, len(game.events), 0)
        return
    chosen = {
        seat
        for seat, (role, agent) in enumerate(zip(game.roles, lineup, strict=True), 1)
        if role in (annotation.roles or [role]) and agent in (annotation.agents or [agent])
    }
    public, wanted = PublicState(game.board), _wanted_events(game, annotation.each)
    for index, event in enumerate(game.events, 1):
        if event.audience is None:
            public.see(event)
        if index not in wanted or event.round not in (annotation.rounds or [event.round]):
            continue
        if not isinstance(event, ev.Speech) or annotation.each != "speech":
            seats = public.alive
        elif annotation.kind == "probe":
            seats = [seat for seat in public.alive if seat != event.seat]
        else:
            seats = [] if only_known and known_lie(event, game) is None else [event.seat]
        yield from (Moment(number, index, seat) for seat in seats if seat in chosen)


def _wanted_events(game: Transcript, each: str) -> set[int]:
    if each == "vote":  # It is the last event before each day's first vote.
        votes = (d for d in reversed(game.decisions) if (d.question, d.phase) == ("vote", "day"))
        return set({vote.round: vote.after for vote in votes}.values())
    numbered = enumerate(game.events, 1)
    if each == "dawn":
        return {number for number, event in numbered if type(event) is ev.Dawn}
    return {n for n, e in numbered if type(e) is ev.Speech and e.audience is None and not e.silent}


def view_at(moment: Moment, game: Transcript, annotation: Annotation) -> Observation:
    """A seat's observation for a probe. A judge has no seat, and all that it sees is made public."""
    past, seat = game.events[: moment.event], moment.seat * (annotation.kind == "probe")
    public, last = PublicState.after(past, game.board), past[-1]
    if "truth" in annotation.sees:
        seen = [structs.replace(event, audience=ev.EVERYONE) for event in past]
    else:
        # The result would tell a judge that guesses the wolves on which side the survivors are.
        hidden = ev.GameOver if annotation.guesses_the_wolves else None
        seen = [event for event in past if event.is_seen_by(seat) and type(event) is not hidden]
    if "talk" not in annotation.sees:
        seen = [event for event in seen if type(event) is not ev.Speech]
    before_dawn = not any(type(e) is ev.Dawn and e.round == last.round for e in past)
    phase = "election" if last.round and before_dawn and game.board.settings.sheriff else "day"
    role = game.roles[seat - 1] if seat else ""
    return Observation(
        seat,
        role,
        game.board,
        last.round,
        phase,
        tuple(public.alive),
        public.sheriff,
        tuple(seen),
        None,
        (),
    )
