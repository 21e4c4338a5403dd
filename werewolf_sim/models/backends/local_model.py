"""Generating a batch of replies with `transformers`, each with its own schema, cap and temperature."""

import threading
from collections.abc import Sequence
from itertools import takewhile
from math import inf
from typing import Any

import llguidance
import llguidance.hf
import torch
import transformers

from werewolf_sim.plugins.backend import Generation

# The messages, the reply's schema, the most tokens to write, and the temperature.
Prompt = tuple[list[dict[str, str]], dict[str, Any] | None, int, float | None]
_MOST_PADDING = 0.3  # A batch is split where more than this share of it would be padding.


class LocalModel:
    """`sampling` goes to the model's `generate`, such as top_p."""

    def __init__(
        self,
        name: str,
        device: str | None = None,
        dtype: str | None = None,
        batch_size: int = 16,
        chat_template_kwargs: dict[str, Any] | None = None,
        **sampling: Any,
    ) -> None:
        transformers.logging.disable_progress_bar()
        device = device or ("cuda" if torch.cuda.is_available() else "cpu")
        # Most processors are many times slower in half precision.
        dtype = dtype or ("float32" if device == "cpu" else "auto")
        self._tokenizer = transformers.AutoTokenizer.from_pretrained(name)
        self._model = transformers.AutoModelForCausalLM.from_pretrained(name, dtype=dtype).to(
            device
        )
        self._batch_size, self._sampling = batch_size, sampling
        self._template_keys = chat_template_kwargs or {}
        ends = self._model.generation_config.eos_token_id or []
        self._ends = [self._tokenizer.eos_token_id, *([ends] if isinstance(ends, int) else ends)]
        size = self._model.get_output_embeddings().weight.shape[0]
        self._vocabulary = llguidance.hf.from_tokenizer(self._tokenizer, n_vocab=size)
        self._stopped = threading.Event()

    def stop(self) -> None:
        self._stopped.set()

    def generate(self, prompts: Sequence[Prompt]) -> list[Generation | Exception]:
        tokens = [self._tokens(messages) for messages, *_ in prompts]
        context = getattr(self._model.config, "max_position_embeddings", inf)
        results: list[Generation | Exception] = [OverflowError("The prompt is too long")] * len(
            prompts
        )
        fitting = [row for row, own in enumerate(tokens) if len(own) + prompts[row][2] <= context]
        for rows in self._batches(sorted(fitting, key=lambda row: len(tokens[row])), tokens):
            replies = self._generate([prompts[row] for row in rows], [tokens[row] for row in rows])
            for row, reply in zip(rows, replies, strict=True):
                results[row] = reply
        return results

    def _tokens(self, messages: list[dict[str, str]]) -> list[int]:
        encoded = self._tokenizer.apply_chat_template(
            messages, add_generation_prompt=True, return_dict=True, **self._template_keys
        )
        return list(encoded["input_ids"])

    def _batches(self, rows: list[int], tokens: list[list[int]]) -> list[list[int]]:
        """`rows` are from the shortest prompt to the longest."""
        batches: list[list[int]] = []
        for row in rows:
            last = batches[-1] if batches else []
            is_alike = last and len(tokens[last[0]]) >= (1 - _MOST_PADDING) * len(tokens[row])
            if is_alike and len(last) < self._batch_size:
                last.append(row)
            else:
                batches.append([row])
        return batches

    def _generate(self, prompts: list[Prompt], tokens: list[list[int]]) -> list[Generation]:
        with torch.inference_mode():
            inputs = self._inputs(tokens)
            start = inputs["input_ids"].shape[1]
            steering = _Steering(
                prompts, start, self._vocabulary, self._ends, self._default_temperature()
            )
            output = self._model.generate(
                **inputs,
                **self._sampling,
                do_sample=True,
                temperature=1.0,
                max_new_tokens=max(prompt[2] for prompt in prompts) + 1,
                logits_processor=[steering],
                stopping_criteria=[lambda *_, **__: self._stopped.is_set()],
                eos_token_id=self._ends,
                pad_token_id=self._ends[0],
            )
        if self._stopped.is_set():
            raise InterruptedError("The run has ended")
        replies = []
        for prompt, own, written in zip(prompts, tokens, output[:, start:].tolist(), strict=True):
            length = next(
                (n for n, token in enumerate(written) if token in self._ends), len(written)
            )
            text = self._tokenizer.decode(written[:length], skip_special_tokens=True)
            replies.append(Generation(text, len(own), length, cut_off=length >= prompt[2]))
        return replies

    def _default_temperature(self) -> float:
        return float(self._model.generation_config.temperature or 1)

    def _inputs(self, tokens: list[list[int]]) -> dict[str, Any]:
        """The start that all the prompts share is read once, and the padding comes after it."""
        agreed = takewhile(lambda column: len(set(column)) == 1, zip(*tokens, strict=False))
        shared = min(len(list(agreed)), min(map(len, tokens)) - 1)
        config = self._model.config
        # A window of attention or a recurrent layer would count the padding as distance.
        is_plain = set(getattr(config, "layer_types", None) or ["full_attention"]) == {
            "full_attention"
        }
        if len(tokens) == 1 or not is_plain or getattr(config, "sliding_window", None):
            shared = 0
        longest, device = max(map(len, tokens)), self._model.device

        def padded(row: list[int], filler: int) -> list[int]:
            return row[:shared] + [filler] * (longest - len(row)) + row[shared:]

        inputs: dict[str, Any] = {
            "input_ids": torch.tensor(
                [padded(row, self._ends[0]) for row in tokens], device=device
            ),
            "attention_mask": torch.tensor(
                [padded([1] * len(row), 0) for row in tokens], device=device
            ),
        }
        if shared:
            cache = self._model.base_model(inputs["input_ids"][:1, :shared], use_cache=True).cache
            cache.batch_repeat_interleave(len(tokens))
            inputs["cache"] = cache
        return inputs


class _Steering:
    """A logits processor that holds each row to its own schema, cap and temperature."""

    def __init__(
        self,
        prompts: list[Prompt],
        start: int,
        vocabulary: Any,
        ends: list[int],
        temperature: float,
    ) -> None:
        self._prompts, self._start, self._ends, self._temperature = (
            prompts,
            start,
            ends,
            temperature,
        )
        self._ended: set[int] = set()
        self._matchers = [
            _matcher(schema, vocabulary) if schema else None for _, schema, *_ in prompts
        ]

    def __call__(self, tokens: torch.Tensor, scores: torch.Tensor) -> torch.Tensor:
        written = tokens.shape[1] - self._start
        for row, ((_, _, cap, given), matcher) in enumerate(
            zip(self._prompts, self._matchers, strict=True)
        ):
            last = int(tokens[row, -1])
            if written >= cap or (written and last in self._ends):
                self._ended.add(row)
            if row in self._ended:
                scores[row] = -inf
                scores[row, self._ends[0]] = 0
                continue
            if matcher:
                if written:
                    matcher.consume_token(last)
                allowed = torch.frombuffer(
                    bytearray(matcher.compute_logit_bias()), dtype=torch.uint8
                )
                scores[row].masked_fill_(allowed.to(scores.device) == 0, -inf)
            temperature = self._temperature if given is None else given
            if temperature:
                scores[row] /= temperature
            else:
                scores[row].masked_fill_(scores[row] < scores[row].max(), -inf)
        return scores


def _matcher(schema: dict[str, Any], vocabulary: Any) -> Any:
    # With free white space, a small model can fill its whole reply with it.
    spacing = {"whitespace_flexible": False, "item_separator": ", ", "key_separator": ": "}
    matcher = llguidance.LLMatcher(
        vocabulary, llguidance.LLMatcher.grammar_from_json_schema(schema, spacing)
    )
    if matcher.is_error():
        raise ValueError(f"The reply's schema cannot be enforced: {matcher.get_error()}")
    return matcher
