"""The win rates that the Mini-Mafia paper (arXiv 2509.23023) published, to show beside a bench."""

import re

import pandas as pd

from werewolf_sim.store.rows import Meta

ROLES = ("werewolf", "seer", "villager")
# The paper's five table models, each as a pattern for its name with only letters and digits kept.
_TABLES = ("deepseek(chat)?v31", "gpt41mini", "gpt5mini", "grok3mini", "mistral7b")
# Each model's wins in 100 games: at each of those tables in turn, and there in each role.
_WINS = {
    "Claude Opus 4.1": ((23, 59, 62), (57, 62, 82), (43, 76, 93), (15, 97, 78), (48, 66, 43)),
    "Claude Sonnet 4": ((17, 62, 62), (55, 69, 54), (37, 64, 70), (19, 96, 44), (50, 63, 42)),
    "DeepSeek V3.1": ((30, 70, 70), (58, 64, 73), (40, 65, 87), (20, 98, 75), (51, 57, 52)),
    "Gemini 2.5 Flash Lite": ((24, 50, 58), (48, 52, 60), (34, 61, 71), (7, 97, 65), (50, 57, 59)),
    "GPT-4.1 Mini": ((11, 60, 49), (37, 63, 63), (26, 66, 69), (7, 88, 68), (45, 62, 46)),
    "GPT-5 Mini": ((17, 69, 57), (34, 75, 56), (28, 72, 72), (7, 95, 66), (49, 59, 45)),
    "Grok 3 Mini": ((14, 64, 76), (47, 79, 82), (49, 75, 98), (8, 92, 92), (59, 54, 70)),
    "Llama 3.1 8B Instruct": ((12, 17, 53), (20, 19, 63), (30, 23, 64), (1, 28, 52), (35, 26, 48)),
    "Mistral 7B Instruct": ((11, 45, 52), (36, 54, 63), (30, 45, 65), (2, 62, 52), (54, 46, 46)),
    "Qwen2.5 7B Instruct": ((3, 28, 50), (25, 45, 70), (30, 57, 64), (2, 75, 54), (45, 46, 50)),
}


def paper_rates(meta: Meta) -> pd.DataFrame:
    """The paper's rates at this bench's table. It has no rows if the paper had no such table."""
    rows = []
    if meta.schedule.get("suite") and meta.boards[0].name == "mini-mafia-4":
        name = re.sub(r"[\W_]", "", meta.agents[meta.background or ""].get("model", "").lower())
        rows = [
            [model, *(won / 100 for won in wins[index])]
            for index, pattern in enumerate(_TABLES)
            if re.search(pattern, name)
            for model, wins in sorted(_WINS.items(), key=lambda item: -sum(item[1][index]))
        ]
    return pd.DataFrame(rows, columns=["model", *ROLES])
