"""Train a small model to vote with TRL's GRPO, examine it before and after, and enter it in a tournament.

    pip install ".[train]"
    python experiments/training/train_grpo.py

It is sized for two processor cores: the prompts in prompts/ are short, and only the top layers learn.
"""

import argparse
import time
from pathlib import Path

import torch
from datasets import Dataset
from transformers import AutoModelForCausalLM
from trl import GRPOConfig, GRPOTrainer

from werewolf_sim import Action, LLMAgent, ReplyError, read_reply, run_experiment
from werewolf_sim.training import TextEnv

BOARD = "quick-6"
TEMPLATES = str(Path(__file__).with_name("prompts"))
MAX_TOKENS, GROUP = 24, 8


def bots_games(seed, games, out):
    experiment = {"board": BOARD, "seed": seed, "games": games, "agents": {"bot": "heuristic"}}
    return run_experiment(experiment, out, progress=False)


def train(name, run, steps, top_layers, out):
    problems = TextEnv(BOARD, style="direct", templates=TEMPLATES).problems(run, "vote")
    rows = [{"prompt": each.messages, "problem": number} for number, each in enumerate(problems)]

    def reward(completions, problem, **_):
        replies = (completion[0]["content"] for completion in completions)
        return [problems[n].step(reply).reward for n, reply in zip(problem, replies, strict=True)]

    model = AutoModelForCausalLM.from_pretrained(name, dtype=torch.float32).requires_grad_(False)
    model.model.layers[-top_layers:].requires_grad_(True)
    on_a_processor = {"use_cpu": True, "bf16": False} if not torch.cuda.is_available() else {}
    config = GRPOConfig(
        output_dir=str(out),
        max_steps=steps,
        learning_rate=3e-4,
        num_generations=GROUP,
        per_device_train_batch_size=GROUP,
        max_completion_length=MAX_TOKENS,
        gradient_checkpointing=False,
        logging_steps=5,
        save_strategy="no",
        report_to="none",
        seed=1,
        **on_a_processor,
    )
    trainer = GRPOTrainer(model, reward, config, train_dataset=Dataset.from_list(rows))
    trainer.train()
    trainer.save_model()


class OneTry(LLMAgent):
    """Plays its first reply, as in training. The `llm` agent would ask twice more."""

    async def act(self, observation):
        reply = await self.chat(self.messages(observation))
        try:
            return read_reply(reply.text, observation)
        except ReplyError as error:
            return Action("pass", fallback=error.outcome)


def agent(model, **keys):
    own = {"style": "direct", "templates": TEMPLATES, "temperature": 1, "concurrency": 16}
    return {"type": "llm", "backend": "transformers", "model": str(model)} | own | keys


def share(score, key):
    return f"{score[key]:.1%} ({100 * score[key + '_low']:.1f} to {100 * score[key + '_high']:.1f})"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-135M-Instruct")
    parser.add_argument("--steps", type=int, default=40)
    parser.add_argument("--top-layers", type=int, default=8)
    parser.add_argument("--positions", type=int, default=120, help="in the quiz")
    parser.add_argument("--games", type=int, default=16, help="in the tournament")
    parser.add_argument("--out", type=Path, default=Path("results/grpo"))
    given, started = parser.parse_args(), time.monotonic()
    models = {"before": given.model, "after": given.out / "model"}

    if not (models["after"] / "config.json").exists():
        seen = bots_games(1, 100, given.out / "seen")
        train(given.model, seen, given.steps, given.top_layers, models["after"])
        print(f"Trained in {(time.monotonic() - started) / 60:.1f} minutes.")

    # No schema is enforced here, so a legal reply is the model's own doing.
    examined = {name: agent(m, type=OneTry, max_tokens=MAX_TOKENS) for name, m in models.items()}
    unseen = bots_games(2, 300, given.out / "unseen")
    quiz = unseen.quiz(list(models), experiment={"agents": examined}, limit=given.positions)
    for score in quiz["agents"]:
        print(
            f"{score['agent']}: unusable replies {share(score, 'fallback_rate')}, "
            f"votes for a wolf {share(score, 'accuracy')}, chance {share(score, 'chance')}"
        )
    print(quiz["differences"])

    # It has learnt only to vote, so in whole games a schema keeps its other moves legal.
    agents = {name: agent(model, max_tokens=100) for name, model in models.items()}
    experiment = {"board": BOARD, "design": "seat", "background": "table", "games": given.games}
    experiment |= {
        "rules": {"speech_limit": 60, "statements": False},
        "agents": agents | {"table": "heuristic"},
    }
    report = run_experiment(experiment, given.out / "tournament").report()
    print(report.by_agent, *report.findings, sep="\n")
    print(f"Done in {(time.monotonic() - started) / 60:.1f} minutes.")


if __name__ == "__main__":
    main()
