"""The optional libraries for models and training. Each test is skipped where its library is missing."""

import json
from pathlib import Path

import pytest

from werewolf_sim import run_experiment

pytestmark = pytest.mark.slow
MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"


def test_a_batch_gives_each_prompt_the_reply_that_it_gets_alone():
    pytest.importorskip("transformers")
    from werewolf_sim.models.backends.local_model import LocalModel

    model, system = LocalModel(MODEL), {"role": "system", "content": "Answer in few words."}
    schema = {"type": "object", "properties": {"cold": {"type": "boolean"}}, "required": ["cold"]}
    asked = [("Name the capital of France.", None, 12), ("Tell a story about a wolf.", None, 4)]
    asked += [("Is ice cold?", schema | {"additionalProperties": False}, 12)]
    prompts = [
        ([system, {"role": "user", "content": text}], own, cap, 0) for text, own, cap in asked
    ]
    too_long = ([{"role": "user", "content": "wolf " * 9000}], None, 5, 0)
    *replies, refused = model.generate([*prompts, too_long])
    assert replies == [model.generate([prompt])[0] for prompt in prompts]
    assert [reply.cut_off for reply in replies] == [False, True, False]
    assert json.loads(replies[2].text).keys() == {"cold"}
    assert isinstance(refused, OverflowError)


def test_a_grid_loads_its_model_once_and_is_batched_across_games(monkeypatch):
    pytest.importorskip("transformers")
    from werewolf_sim.models.backends.local_model import LocalModel

    batches, generate = [], LocalModel.generate
    monkeypatch.setattr(
        LocalModel, "generate", lambda own, p: batches.append((own, len(p))) or generate(own, p)
    )
    templates = str(Path(__file__).parents[2] / "experiments/training/prompts")
    agent = {
        "type": "llm",
        "backend": "transformers",
        "model": MODEL,
        "style": "direct",
        "templates": templates,
    }
    experiment = {
        "board": "mini-mafia-4",
        "games": 4,
        "matchups": [["m", "bot"]],
        "rules": {"discussion_rounds": 0},
    }
    agents = {"m": agent | {"grid": {"temperature": [0, 1]}}, "bot": "random"}
    run = run_experiment(experiment | {"agents": agents}, "run", progress=False)
    assert list(run.calls.outcome) == ["ok"] * 4
    assert len({model for model, _ in batches}) == 1
    assert max(size for _, size in batches) > 1


def test_trl_loads_both_kinds_of_rows(werewolf, bots):
    trl = pytest.importorskip("trl")
    from datasets import load_dataset

    for table, trainer, config in (
        ("chat", trl.SFTTrainer, trl.SFTConfig),
        ("kto", trl.KTOTrainer, trl.KTOConfig),
    ):
        werewolf(
            "export", bots.path, table, "--role", "hunter", "--details", "--out", f"{table}.jsonl"
        )
        rows = load_dataset(
            "json", data_files=f"{table}.jsonl", split="train", cache_dir="cache"
        ).select(range(8))
        settings = config("out", use_cpu=True, bf16=False, max_length=4096, report_to="none")
        made = trainer(MODEL, args=settings, train_dataset=rows)
        assert len(made.train_dataset) == 8
        assert any(column.endswith("_ids") for column in made.train_dataset.column_names)
