"""The settings that might allow what a record does."""

from collections.abc import Iterator, Mapping

from werewolf_sim.engine.settings import Settings, choices_of
from werewolf_sim.records.record import Entry

Change = tuple[str, object]

# The settings that say whether an action is allowed.
_PERMISSIONS = {
    "kill": "kill_targets wolf_kill opening",
    "guard": "guard_repeat guard_self opening",
    "check": "seer_repeat opening",
    "save": "witch_self_save",
    "stand": "sheriff",
    "withdraw": "sheriff explosions_to_lose_badge",
    "order": "sheriff",
    "badge": "sheriff",
    "bid": "talk_order bid_turns",
    "speak": "discussion_rounds wolf_talk pass_ends_talk max_ballots election_ballots opening",
    "vote": "self_vote tied_players_vote max_ballots runoff_voters election_ballots "
    "explosions_to_lose_badge",
    "explode": "explode explosions_to_lose_badge",
    "concede": "concede",
    "shoot": "last_hunter_shoots",
    "last_words": "last_words last_words_for",
}
# The settings that change who dies and who wins, which shows only in a later decision or the result.
_OUTCOMES = (
    "win wolf_majority concede last_hunter_shoots guard_and_antidote wolf_kill kill_tie "
    "exile_needs cupid_side"
)


def changes_that_permit(entry: Entry, settings: Settings) -> Iterator[Change]:
    turn = entry.stage[2] if entry.stage else 1
    needed = dict.fromkeys(("discussion_rounds", "wolf_talk", "bid_turns"), (turn,))
    return _changes(_PERMISSIONS.get(entry.verb, ""), settings, needed | {"talk_order": ("bid",)})


def changes_of_outcome(settings: Settings, last_round: int) -> Iterator[Change]:
    needed = {"max_rounds": (max(last_round, settings.max_rounds),)}
    return _changes(f"{_OUTCOMES} max_rounds", settings, needed)


def _changes(
    names: str, settings: Settings, values: Mapping[str, tuple[object, ...]]
) -> Iterator[Change]:
    for name in names.split():
        for value in values.get(name) or choices_of(name):
            if value != getattr(settings, name):
                yield name, value
