"""A position as numbers, from all that the moderator knows of the past and nothing of the future."""

from collections import Counter
from collections.abc import Iterator, Mapping
from math import log

from werewolf_sim.agents.bots.notes import Notes
from werewolf_sim.engine import events as ev
from werewolf_sim.engine.transcript import Decision, Transcript
from werewolf_sim.language.hearing.speeches import understood
from werewolf_sim.plugins.roles.cupid import LoversMet
from werewolf_sim.plugins.roles.guard import Guarded
from werewolf_sim.plugins.roles.seer import Checked
from werewolf_sim.plugins.roles.werewolf import Exploded
from werewolf_sim.plugins.roles.witch import Poisoned, Saved
from werewolf_sim.studies.value.race import GOD, HELPER, VILLAGER, WOLF, HeadCount, kind_of, race

Features = dict[str, float]
_SKILLS, _USUAL_SKILL = (1.0, 3.0, 9.0), 3.0
_POWERS = (
    "seer",
    "witch",
    "hunter",
    "guard",
    "knight",
    "idiot",
    "medium",
    "wolf_king",
    "white_wolf_king",
)


def positions_of(game: Transcript) -> Iterator[tuple[int, Features]]:
    """The features before each group of simultaneous decisions, with the index of its first."""
    position, seen, last = _Position(game), 0, None
    for index, decision in enumerate(game.decisions):
        asked = decision.after, decision.question, decision.ballot, decision.turn
        if asked != last:
            for event in game.events[seen : decision.after]:
                position.see(event)
            seen, last = decision.after, asked
            yield index, position.features(decision)


class _Position:
    def __init__(self, game: Transcript) -> None:
        self._board, self._names, self._notes = game.board, game.names, Notes(game.board)
        self._roles = dict(enumerate(game.roles, 1))
        self._kinds = {
            seat: kind_of(role, game.board.ruleset) for seat, role in self._roles.items()
        }
        self._alive = set(self._roles)
        self._exile_next = False
        self._attacked: int | None = None
        self._shielded: set[int] = set()
        self._poisoned: int | None = None
        self._potions = {Saved, Poisoned}
        self._checked: dict[int, bool] = {}
        self._lovers: tuple[int, ...] = ()
        # Whether one seat last called another a wolf.
        self._stances: dict[int, dict[int, bool]] = {}
        self._calls: dict[int, int] = {}  # Today's calls and votes.

    def see(self, event: ev.Event) -> None:
        if event.audience is None:
            self._notes.see(event)
        if isinstance(event, ev.Speech) and event.audience is None:
            self._hear(understood(event, self._board, self._names))
        elif isinstance(event, ev.Voted) and event.phase == "day" and event.target:
            self._calls[event.seat] = event.target
        elif isinstance(event, ev.Died):
            self._alive.discard(event.seat)
            self._exile_next &= event.cause != "exile"
        elif isinstance(event, ev.NightFell | ev.NobodyExiled | Exploded):
            self._exile_next, self._calls = False, {}
        elif isinstance(event, ev.DayBroke):
            self._exile_next = event.round > 0
        elif isinstance(event, ev.Dawn):  # The night's deaths follow, after any election.
            self._attacked, self._poisoned, self._shielded = None, None, set()
        elif isinstance(event, ev.Attacked):
            self._attacked, self._exile_next = event.target, True
        elif isinstance(event, Guarded | Saved):
            self._shielded ^= {event.target}  # The shield and the antidote usually cancel.
        elif isinstance(event, Poisoned):
            self._poisoned = event.target
        elif isinstance(event, Checked):
            self._checked[event.target] = self._kinds[event.target] == WOLF
        elif isinstance(event, LoversMet):
            self._lovers = event.seats
        self._potions -= {type(event)}

    def _hear(self, speech: ev.Speech) -> None:
        stances, accuses = self._stances.setdefault(speech.seat, {}), self._board.ruleset.accuses
        stances |= {each.seat: accuses(each.verdict) for each in (*speech.reads, *speech.checks)}
        if speech.call and speech.phase == "day":
            self._calls[speech.seat] = speech.call

    def features(self, asked: Decision) -> Features:
        doomed = ({self._attacked} - self._shielded) | {self._poisoned}
        living = self._alive - doomed
        heads, board = self._heads(living), self._board
        values = {
            f"race {skill:g}": self._odds(heads, self._exile_next, skill) for skill in _SKILLS
        }
        values |= {f"{name} alive": count / 4 for name, count in heads._asdict().items()}
        values |= {role: any(self._roles[seat] == role for seat in living) for role in _POWERS}
        settings = board.settings
        lovers_sides = {self._kinds[s] == WOLF for s in self._lovers if s in living}
        has_witch = any(self._roles[seat] == "witch" for seat in self._alive)
        can_save = has_witch and Saved in self._potions
        values |= {
            "round": min(asked.round, 5) / 5,
            "exile next": self._exile_next,
            "by night": asked.phase == "night",
            "election": asked.phase == "election",
            "antidote": can_save,
            "poison": values["witch"] and Poisoned in self._potions,
            "may be saved": can_save
            and asked.phase == "night"
            and self._attacked in self._alive - living,
            "shot by good": asked.question == "shoot" and self._kinds[asked.seat] != WOLF,
            "shot by wolf": asked.question == "shoot" and self._kinds[asked.seat] == WOLF,
            "mixed lovers": len(lovers_sides) == 2,
            "has sheriff": settings.sheriff,
            "little talk": not settings.discussion_rounds or settings.talk_order == "bid",
            "needs majority": settings.exile_needs == "majority",
            "cards shown": settings.reveal_on_death,
            "wolf sheriff": self._notes.sheriff in living
            and self._kinds[self._notes.sheriff or 1] == WOLF,
            "good sheriff": self._notes.sheriff in living
            and self._kinds[self._notes.sheriff or 1] != WOLF,
        }
        return values | self._claims(living) | self._opinions(living, heads)

    def _claims(self, living: set[int]) -> Features:
        notes, wolves = self._notes, {seat for seat in living if self._kinds[seat] == WOLF}
        seers, good = notes.claimed_seers, living - wolves
        true = [seat for seat in seers if self._roles[seat] == "seer"]
        false = [seat for seat in seers if seat not in true]
        backed = Counter(seer in true for seat, seer in notes.backers.items() if seat in good)

        def reported(by: list[int], as_wolf: bool) -> set[int]:
            return {
                s
                for seer in by
                for s, wolf in notes.first_reports.get(seer, {}).items()
                if wolf == as_wolf
            }

        has_seer = any(self._roles[seat] == "seer" for seat in living)
        of_wolves, of_good = max(1, len(wolves)), max(1, len(good))
        return {
            "seer claimed": bool(true),
            "seer unopposed": bool(true) and not false,
            "false seer unopposed": bool(false) and not true,
            "false seer alive": not living.isdisjoint(false),
            "back the seer": backed[True] / of_good,
            "back a false seer": backed[False] / of_good,
            "wolves found": has_seer * len(wolves & self._checked.keys()) / of_wolves,
            "good found": has_seer * len(good & self._checked.keys()) / of_good,
            "wolves reported": len(wolves & reported(true, True)) / of_wolves,
            "good cleared": len(good & reported(true, False)) / of_good,
            "good framed": len(good & reported(false, True)) / of_good,
            "wolves cleared": len(wolves & reported(false, False)) / of_wolves,
            "gods claimed": sum(
                self._roles[s] == role for s, role in notes.god_claims.items() if s in living
            )
            / of_good,
            "wolves claim gods": len(wolves & notes.god_claims.keys()) / of_wolves,
        }

    def _opinions(self, living: set[int], heads: HeadCount) -> Features:
        good = [seat for seat in living if self._kinds[seat] in (GOD, VILLAGER)]
        blame = {
            seat: sum(
                2 * self._stances[s][seat] - 1 for s in good if seat in self._stances.get(s, ())
            )
            / max(1, len(good))
            for seat in living
        }
        calls = Counter(t for seat, t in self._calls.items() if seat in self._alive and t in living)
        on_wolves = [share for seat, share in blame.items() if self._kinds[seat] == WOLF] or [0]
        on_others = [share for seat, share in blame.items() if self._kinds[seat] != WOLF] or [0]
        by_calls = {seat: 3.0 ** calls[seat] for seat in living}
        by_blame = {seat: 100.0**share for seat, share in blame.items()}
        called = calls.total() / max(1, len(living))
        return {
            "least blamed wolf": min(on_wolves),
            "mean blame on wolves": sum(on_wolves) / len(on_wolves),
            "most blamed wolf": max(on_wolves),
            "mean blame on others": sum(on_others) / len(on_others),
            "most blamed other": max(on_others),
            "called": called,
            "exile by calls": called * self._gain(by_calls, heads),
            "exile by blame": self._gain(by_blame, heads),
        }

    def _gain(self, weights: Mapping[int, float], heads: HeadCount) -> float:
        """How the race changes if the next exile falls on the seats with these weights."""
        if not (self._exile_next and weights):
            return 0
        after = [
            race(self._board, heads.without(self._kinds[s]), False, _USUAL_SKILL) for s in weights
        ]
        chance = sum(a * w for a, w in zip(after, weights.values(), strict=True)) / sum(
            weights.values()
        )
        return _log_odds(chance) - self._odds(heads, True, _USUAL_SKILL)

    def _heads(self, living: set[int]) -> HeadCount:
        counts = Counter(self._kinds[seat] for seat in living)
        return HeadCount(*(counts[kind] for kind in (WOLF, GOD, VILLAGER, HELPER)))

    def _odds(self, heads: HeadCount, exile_next: bool, skill: float) -> float:
        return _log_odds(race(self._board, heads, exile_next, skill))


def _log_odds(chance: float) -> float:
    """Halved, and bounded, to be of the other features' size."""
    return log((chance + 0.01) / (1.01 - chance)) / 2
