"""`eval --method vanilla,wait,steer --options hidden` in plain PyTorch: `experiment.py JOB.json`.

The job holds the questions and settings. The answers and their tokens are printed as JSON.
"""

import json
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from safetensors import safe_open
from torch import Tensor
from transformers import AutoModel, AutoModelForCausalLM, AutoTokenizer

Ids = list[int]


@dataclass
class Reply:
    prompt: Ids
    tokens: Ids
    answer: int | None = None
    # The steered layer's output, averaged over `tokens`.
    hidden: Tensor | None = None


class Lab:
    def __init__(self, job: dict[str, Any]) -> None:
        self.job = job
        self.settings = job["settings"]
        self.tokenizer = AutoTokenizer.from_pretrained(job["model"])
        self.model = AutoModelForCausalLM.from_pretrained(job["model"], dtype=torch.float32).eval()
        self.block = self.model.model.layers[self.settings["layer"]]
        self.stop = self.tokenizer.eos_token_id

    def encode(self, text: str) -> Ids:
        return list(self.tokenizer.encode(text, add_special_tokens=False))

    def chat(self, message: str) -> Ids:
        messages = [{"role": "user", "content": message}]
        return self.encode(
            self.tokenizer.apply_chat_template(messages, add_generation_prompt=True, tokenize=False)
        )

    def padded(self, rows: list[Ids], side: str) -> Any:
        return self.tokenizer.pad({"input_ids": rows}, padding_side=side, return_tensors="pt")

    @contextmanager
    def hooked(self, change: Callable[[Tensor], Tensor | None]) -> Iterator[None]:
        with self.block.register_forward_hook(lambda _block, _inputs, hidden: change(hidden)):
            yield

    def steered(self, vectors: Tensor | None) -> Any:
        """`vectors` has a row for each row of the batch, or one for all."""
        return self.hooked(lambda hidden: None if vectors is None else hidden + vectors[:, None])

    def generate(self, prompts: list[Ids], vectors: Tensor | None = None) -> list[Reply]:
        """Prompts of like length share a batch, which keeps padding short."""
        order = sorted(range(len(prompts)), key=lambda index: len(prompts[index]))
        replies = {}
        for start in range(0, len(order), self.job["batch"]):
            batch = order[start : start + self.job["batch"]]
            inputs = self.padded([prompts[index] for index in batch], "left")
            with self.steered(None if vectors is None else vectors[batch]):
                output = self.model.generate(
                    **inputs,
                    max_new_tokens=self.settings["maxTokens"],
                    do_sample=False,
                    pad_token_id=self.stop,
                )
            for index, row in zip(batch, output[:, inputs["input_ids"].shape[1] :].tolist(), strict=True):
                replies[index] = Reply(
                    prompts[index], row[: row.index(self.stop)] if self.stop in row else row
                )
        return [replies[index] for index in range(len(prompts))]

    def read(self, reply: Reply, tail: Ids) -> Any:
        """One pass over a reply, which also notes its hidden state."""
        span = slice(len(reply.prompt), len(reply.prompt) + len(reply.tokens))

        def note(hidden: Tensor) -> None:
            reply.hidden = hidden[0, span].mean(0)

        with self.hooked(note):
            return self.model(torch.tensor([reply.prompt + reply.tokens + tail]), logits_to_keep=1)

    def grade(self, reply: Reply, choices: list[str]) -> None:
        """Takes the choice that is likeliest per character. The choices share the reply's cache."""
        lead = self.encode(self.settings["prompts"]["textReadOut"])
        options = [self.encode(f" {choice}") for choice in choices]
        cache = self.read(reply, lead[:-1]).past_key_values
        cache.batch_repeat_interleave(len(options))
        rows = self.padded([lead[-1:] + option for option in options], "right")
        ids, mask = rows["input_ids"], rows["attention_mask"]
        logps = self.model(ids[:, :-1], past_key_values=cache).logits.log_softmax(-1)
        sums = (logps.gather(-1, ids[:, 1:, None])[..., 0] * mask[:, 1:]).sum(1)
        reply.answer = int((sums / torch.tensor([len(choice.strip()) for choice in choices])).argmax())


def trigger_deltas(file: str, layer: int, texts: list[str]) -> Tensor:
    """For a fitted trigger on a sentence-transformers encoder, as the starter trigger is."""
    opener: Any = safe_open
    with opener(file, "pt") as trigger:
        name = json.loads(trigger.metadata()["thinktwice-trigger"])["encoder"]["name"]
        center, basis, weight, bias = (
            trigger.get_tensor(key).float() for key in ("center", "basis", f"weight.{layer}", "bias")
        )
    inputs = AutoTokenizer.from_pretrained(name)(texts, padding=True, truncation=True, return_tensors="pt")
    mask = inputs["attention_mask"][..., None]
    embeddings = (AutoModel.from_pretrained(name)(**inputs).last_hidden_state * mask).sum(1) / mask.sum(1)
    deltas: Tensor = (embeddings - center) @ basis.T @ weight.T + bias[layer]
    return deltas


def pair_deltas(lab: Lab, first: list[Reply], reflections: list[Reply]) -> Tensor:
    deltas = []
    for before, after in zip(first, reflections, strict=True):
        lab.read(after, [])
        assert before.hidden is not None and after.hidden is not None
        deltas.append(after.hidden - before.hidden)
    return torch.stack(deltas)


def run(lab: Lab) -> dict[str, list[Reply]]:
    questions, settings = lab.job["questions"], lab.settings
    prompts = settings["prompts"]
    texts = [question["question"] for question in questions]
    tasks = [prompts["open"].format(question=text) for text in texts]

    def graded(replies: list[Reply], vectors: Tensor | None = None) -> list[Reply]:
        for index, reply in enumerate(replies):
            with lab.steered(None if vectors is None else vectors[index, None]):
                lab.grade(reply, questions[index]["choices"])
        return replies

    first = graded(lab.generate([lab.chat(task) for task in tasks]))
    opening = lab.job["nextTurn"] + lab.encode(prompts["wait"])
    second = graded(lab.generate([reply.prompt + reply.tokens + opening for reply in first]))
    reflections = []
    if settings["source"] == "trigger":
        deltas = trigger_deltas(lab.job["trigger"], settings["layer"], texts)
    else:
        messages = [
            prompts["reflect"].format(task=task, answer=lab.tokenizer.decode(reply.tokens))
            for task, reply in zip(tasks, first, strict=True)
        ]
        reflections = lab.generate([lab.chat(message) for message in messages])
        deltas = pair_deltas(lab, first, reflections)
    vectors = settings["alpha"] * deltas.half().float()
    steered = graded(lab.generate([reply.prompt for reply in first], vectors), vectors)
    return {"vanilla": first, "wait": second, "reflect": reflections, "steer": steered}


def main(job: dict[str, Any]) -> None:
    torch.set_num_threads(job["threads"])
    lab = Lab(job)
    start = time.perf_counter()
    with torch.inference_mode():
        methods = run(lab)
    replies = {
        method: [{"prompt": reply.prompt, "tokens": reply.tokens, "answer": reply.answer} for reply in each]
        for method, each in methods.items()
    }
    json.dump(
        {"version": torch.__version__, "seconds": time.perf_counter() - start, "replies": replies}, sys.stdout
    )


if __name__ == "__main__":
    main(json.loads(Path(sys.argv[1]).read_text()))
