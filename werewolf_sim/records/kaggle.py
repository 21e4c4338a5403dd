"""Replays of the Werewolf environment in `kaggle-environments`, as records."""

import json
from collections import Counter
from collections.abc import Iterator
from typing import Any

from werewolf_sim.engine.settings import MAX_ROUNDS, MAX_TEXT

Json = dict[str, Any]
_REVEALS = {"role": "role", "team": "side", "no_reveal": "nothing"}
_NIGHT_VERBS = {
    "DoctorHealActionDataEntry": "guard",
    "SeerInspectActionDataEntry": "check",
    "WerewolfNightVoteDataEntry": "kill",
}
_VERBS = _NIGHT_VERBS | {"ChatDataEntry": "speak", "DayExileVoteDataEntry": "vote"}
# For each kind of result: the ballot's verb, the name of its draw, and the key of whom it fell on.
_RESULTS = {
    "WerewolfNightEliminationElectedDataEntry": ("kill", "victim", "elected_target_player_id"),
    "DayExileElectedDataEntry": ("vote", "exile", "elected_player_id"),
}
_USUAL_SPEECH_LIMIT = 10_000  # Kaggle has none. A shared one lets its games be reported together.


def recognises(data: object) -> bool:
    return isinstance(data, dict) and data.get("name") == "werewolf" and "configuration" in data


def convert(replay: Json) -> tuple[Json, set[int]]:
    """The record, and the seats that the replay gives as dead."""
    end = replay["info"].get("GAME_END") or {}
    if end.get("terminated_with_agent_error") or "all_players" not in end:
        raise ValueError("the game was not played to its end, or an agent's error ended it")
    players, events = end["all_players"], list(_events(replay))
    rules = _rules(replay["configuration"], players, events)
    game = _Game(players, rules)
    for kind, event in events:
        game.see(kind, event)
    names = [player["id"] for player in players]
    is_numbered = all(name == f"Player {seat}" for seat, name in enumerate(names, 1))
    record = {
        "roles": [player["agent"]["role"] for player in players],
        "rules": rules,
        "agents": [_agent(player["agent"]) for player in players],
        "player_names": [] if is_numbered else names,
        "winner": end["winner_team"],
        "decisions": game.decisions,
        "stated_draws": game.draws,
    }
    return record, {seat for seat, player in enumerate(players, 1) if not player["alive"]}


def _events(replay: Json) -> Iterator[tuple[str, Json]]:
    for step in replay["info"]["MODERATOR_OBSERVATION"]:
        yield from ((entry["data_type"], json.loads(entry["json_str"])) for entry in step)


def _agent(agent: Json) -> str:
    models = (llm["model_name"] for llm in agent.get("llms") or ())
    return str(agent.get("display_name") or next(models, None) or agent["agent_id"])


def _rules(config: Json, players: list[Json], events: list[tuple[str, Json]]) -> Json:
    """A replay omits the options that have their defaults, but its first event names each protocol."""
    start = next(event["data"] for kind, event in events if kind == "GameStartDataEntry")
    powers = {each["agent"]["role"]: each["agent"].get("role_params") or {} for each in players}
    doctor, seer = powers.get("Doctor", {}), powers.get("Seer", {})
    night, day = (
        _REVEALS[config.get(f"{time}_reveal_level", "role")]
        for time in ("night_elimination", "day_exile")
    )
    longest = max((len(e["data"]["message"]) for k, e in events if k == "ChatDataEntry"), default=0)

    def option(protocol: str, name: str, default: Any) -> Any:
        return ((config.get(f"{protocol}_protocol") or {}).get("params") or {}).get(name, default)

    def tie(protocol: str) -> str:
        return "always_draw" if option(protocol, "tie_break", "random") == "random" else "none"

    def in_turn(ballot: str) -> bool:
        return bool(start[f"{ballot}_protocol_name"] == "SequentialVoting")

    rotates = option("discussion", "first_to_speak", "rotate") != "random"
    order, turns = {
        "RoundRobinDiscussion": (
            "rotate" if rotates else "seats",
            option("discussion", "max_rounds", 2),
        ),
        "RandomOrderDiscussion": ("shuffle_day", 1),
        "ParallelDiscussion": ("shuffle_round", option("discussion", "ticks", 3)),
        "RoundByRoundBiddingDiscussion": ("shuffle_round", option("discussion", "max_rounds", 2)),
        "TurnByTurnBiddingDiscussion": ("free", option("discussion", "max_turns", 8)),
    }[start["day_discussion_protocol_name"]]
    return {
        **dict.fromkeys(("sheriff", "last_words", "statements"), False),
        **{"win": "all", "wolf_majority": "parity", "max_rounds": MAX_ROUNDS, "max_ballots": 1},
        **{"kill_targets": "good", "wolf_talk": 0, "explode": "never", "guard_told": True},
        "wolf_kill": "in_turn" if in_turn("night_werewolf_discussion") else "plurality",
        "kill_tie": tie("werewolf_night_vote"),
        "guard_self": doctor.get("allow_self_save", False),
        "guard_repeat": doctor.get("allow_consecutive_saves", True),
        "seer_learns": _REVEALS[seer.get("reveal_level", "role")],
        "reveal_on_death": True,
        "reveal_by_night": night,
        "reveal_by_day": day,
        "talk_order": order,
        "discussion_rounds": turns,
        "pass_ends_talk": order == "free",
        "speech_limit": _USUAL_SPEECH_LIMIT if longest <= _USUAL_SPEECH_LIMIT else MAX_TEXT,
        "ballots": "in_turn" if in_turn("day_voting") else "shown",
        "vote_tie": tie("day_voting"),
    }


class _Game:
    """Follows a replay's events. A move that Kaggle refused or that had no effect becomes a pass."""

    def __init__(self, players: list[Json], rules: Json) -> None:
        self.decisions: list[Json] = []
        self.draws: list[Json] = []
        self._rules = rules
        self._alive = {player["id"]: seat for seat, player in enumerate(players, 1)}
        self._wolves = {self._alive[p["id"]] for p in players if p["agent"]["role"] == "Werewolf"}
        self._turns: Counter[tuple[int, int]] = Counter()
        self._guarded: dict[int, int | None] = {}  # By round.

    def see(self, kind: str, event: Json) -> None:
        data = event["data"]
        round = event["day"] + (event["phase"] == "Night")  # Kaggle's first night is night 0.
        if kind in _VERBS:
            self._decide(_VERBS[kind], round, data)
        elif kind in _RESULTS:
            self._note_draw(round, data, *_RESULTS[kind])
        if event["event_name"] == "elimination":
            self._alive.pop(data.get("eliminated_player_id") or data["elected_player_id"])

    def _decide(self, verb: str, round: int, data: Json) -> None:
        seat = self._alive[data["actor_id"]]
        made = {"round": round, "seat": seat, "action": verb, "reasoning": data.get("reasoning")}
        if verb == "speak":
            # Free talk numbers the turns of the whole table, and other talk those of each seat.
            key = round, 0 if self._rules["talk_order"] == "free" else seat
            self._turns[key] += 1
            made |= {"text": data["message"], "turn": self._turns[key]}
        else:
            target = self._alive.get(data["target_id"])
            made["target"] = target = None if target in self._barred(verb, round, seat) else target
            if verb == "guard":
                self._guarded[round] = target
        self.decisions.append(made)

    def _barred(self, verb: str, round: int, seat: int) -> set[int | None]:
        if verb == "guard":
            again = None if self._rules["guard_repeat"] else self._guarded.get(round - 1)
            return {again, None if self._rules["guard_self"] else seat}
        return {seat} if verb == "check" else {*self._wolves} if verb == "kill" else set()

    def _note_draw(self, round: int, data: Json, verb: str, draw: str, key: str) -> None:
        cast = (d["target"] for d in self.decisions if (d["round"], d["action"]) == (round, verb))
        counts = list(Counter(filter(None, cast)).values())
        if data[key] and (not counts or counts.count(max(counts)) > 1):
            self.draws.append({"round": round, "draw": draw, "seat": self._alive[data[key]]})
