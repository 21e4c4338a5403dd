"""Replays in the layout of Kaggle's Werewolf environment."""

import json
from pathlib import Path

from werewolf_sim import load_run

ROLES = {"Kai": "Werewolf", "Ada": "Doctor", "Bo": "Seer", "Cy": "Villager", "Di": "Villager"}


def event(kind, day, phase, name="", **data):
    fields = {"event_name": name, "day": day, "phase": phase, "data": data}
    return {"data_type": f"{kind}DataEntry", "json_str": json.dumps(fields)}


def replay(**end):
    def move(kind, day, phase, actor, target):
        return event(kind, day, phase, actor_id=actor, target_id=target, reasoning=f"{actor}'s why")

    start = {
        "day_discussion_protocol_name": "RoundRobinDiscussion",
        "day_voting_protocol_name": "SequentialVoting",
        "night_werewolf_discussion_protocol_name": "SequentialVoting",
    }
    votes = {"Bo": "Kai", "Cy": "Bo", "Kai": "-1", "Ada": "Di"}
    events = [
        event("GameStart", 0, "Night", **start),
        move("DoctorHealAction", 0, "Night", "Ada", "Ada"),
        move("SeerInspectAction", 0, "Night", "Bo", "Kai"),
        move("WerewolfNightVote", 0, "Night", "Kai", "-1"),
        event("WerewolfNightEliminationElected", 0, "Night", elected_target_player_id="Di"),
        event("WerewolfNightElimination", 0, "Night", "elimination", eliminated_player_id="Di"),
        event("Chat", 1, "Day", actor_id="Bo", message="Kai is a wolf.", reasoning="I saw it."),
        *(move("DayExileVote", 1, "Day", *vote) for vote in votes.items()),
        event("DayExileElected", 1, "Day", "elimination", elected_player_id="Kai"),
    ]
    players = [
        {
            "id": name,
            "alive": name not in ("Kai", "Di"),
            "agent": {"role": role, "agent_id": "x", "display_name": f"model-{name in 'Kai Bo'}"},
        }
        for name, role in ROLES.items()
    ]
    info = {
        "EpisodeId": 7,
        "MODERATOR_OBSERVATION": [events],
        "GAME_END": {"winner_team": "Villagers", "all_players": players} | end,
    }
    configuration = {"night_elimination_reveal_level": "team"}
    Path("replay.json").write_text(
        json.dumps({"name": "werewolf", "configuration": configuration, "info": info}), "utf-8"
    )
    return "replay.json"


def test_a_replay_keeps_its_models_words_order_and_rules(werewolf):
    assert werewolf("referee", replay(), "--out", "run").out.startswith(
        "kaggle/7: the good side wins"
    )
    run, shown = load_run("run"), werewolf("show", "run", 1).out
    assert list(run.seats.agent) == [f"model-{name in 'Kai Bo'}" for name in ROLES]
    assert list(run.decisions.query("question == 'vote'").seat) == [3, 4, 1, 2]
    for words in ("Kai is a wolf.", "I saw it.", "Ada's why", "Di (5)'s side is shown: good"):
        assert words in shown
    assert "Kai (1)'s card is shown: werewolf" in shown


def test_a_quiz_pairs_a_candidate_with_each_model_on_its_own_positions(werewolf):
    werewolf("referee", replay(), "--out", "run")
    result = werewolf("quiz", "run", "--agent", "heuristic", "--json").lines[0]
    rows = {
        row["original"]: (row["positions"], row["original_score"]) for row in result["originals"]
    }
    assert rows == {"model-True": (1, 1.0), "model-False": (2, 0.0)}
    assert "Beside each original player" in werewolf("quiz", "run", "--agent", "heuristic").out


def test_a_wrong_winner_and_a_game_that_an_error_ended_are_refused(werewolf):
    assert "gives the winner as wolves" in werewolf("referee", replay(winner_team="Werewolves")).err
    assert "agent's error" in werewolf("referee", replay(terminated_with_agent_error=True)).err
