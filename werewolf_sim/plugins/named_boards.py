"""The boards that have names. `docs/reference/rules.md` says where each differs from its source."""

# What the published research set-ups have in common.
_RESEARCH: dict[str, object] = {
    "sheriff": False,
    "win": "all",
    "wolf_majority": "parity",
    "kill_targets": "good",
    "last_words": False,
    "explode": "never",
    "max_ballots": 1,
}
_ARENA = _RESEARCH | {
    "wolf_talk": 0,
    "wolf_kill": "drawn_wolf",
    "guard_repeat": True,
    "seer_learns": "role",
    "seer_repeat": False,
    "talk_order": "bid",
    "ballots": "hidden",
    "self_vote": False,
    "may_pass": False,
    "exile_needs": "majority",
}
_KAGGLE = _RESEARCH | {
    "wolf_talk": 0,
    "wolf_kill": "in_turn",
    "kill_tie": "none",
    "guard_self": False,
    "guard_told": True,
    "seer_learns": "role",
    "reveal_on_death": True,
    "talk_order": "rotate",
    "discussion_rounds": 2,
    "ballots": "in_turn",
}
_MINI_MAFIA = _RESEARCH | {
    "opening": "scripted",
    "talk_order": "shuffle_round",
    "discussion_rounds": 2,
    "speech_limit": 200,
    "self_vote": False,
    "may_pass": False,
    "vote_tie": "draw",
}
AIWOLF_RULES = _RESEARCH | {
    "opening": "day_zero",
    "wolf_talk": 4,
    "guard_self": False,
    "guard_repeat": True,
    "talk_order": "shuffle_day",
    "discussion_rounds": 4,
    "speech_limit": 250,
    "pass_ends_talk": True,
    "vote_tie": "draw",
}

# Each has its werewolves, villagers, other cards, and the settings that differ from the defaults.
BOARDS: dict[str, tuple[int, int, str, dict[str, object]]] = {
    "standard-12": (4, 4, "seer witch hunter guard", {}),
    "idiot-12": (4, 4, "seer witch hunter idiot", {}),
    "white-wolf-king-12": (3, 4, "white_wolf_king seer witch hunter guard", {}),
    "wolf-king-12": (3, 4, "wolf_king seer witch knight guard", {}),
    "lovers-12": (4, 3, "seer witch hunter cupid little_girl", {"win": "all"}),
    "standard-10": (3, 4, "seer witch hunter", {}),
    "standard-9": (3, 3, "seer witch hunter", {}),
    "guard-9": (3, 3, "seer witch guard", {}),
    "quick-6": (2, 2, "seer witch", {"win": "all"}),
    "arena-8": (2, 4, "seer guard", _ARENA),
    "kaggle-8": (2, 4, "seer guard", _KAGGLE),
    "mini-mafia-4": (1, 2, "seer", _MINI_MAFIA),
    "aiwolf-5": (1, 2, "possessed seer", AIWOLF_RULES),
    "aiwolf-9": (2, 3, "possessed seer guard medium", AIWOLF_RULES),
    "aiwolf-13": (3, 6, "possessed seer guard medium", AIWOLF_RULES),
}
