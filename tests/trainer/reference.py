"""Opens the trainer's results as a Python user would, with none of the trainer's code. JSON in, JSON out."""

import json
import sys
from typing import Any

import torch
from peft import AutoPeftModelForCausalLM
from safetensors import safe_open
from transformers import AutoModelForCausalLM, AutoTokenizer, BertConfig, BertModel


def surprisals(model: Any, ids: list[int]) -> list[float]:
    logits = model(input_ids=torch.tensor([ids])).logits[0, :-1]
    return torch.nn.functional.cross_entropy(logits, torch.tensor(ids[1:]), reduction="none").tolist()


def adapter(folder: str, ids: list[int]) -> list[float]:
    return surprisals(AutoPeftModelForCausalLM.from_pretrained(folder, dtype=torch.float32), ids)


def full(folder: str, question: str) -> dict[str, object]:
    message = {"role": "user", "content": question}
    prompt: Any = AutoTokenizer.from_pretrained(folder).apply_chat_template(
        [message], add_generation_prompt=True
    )
    model = AutoModelForCausalLM.from_pretrained(folder, dtype=torch.float32)
    return {"ids": prompt["input_ids"], "surprisals": surprisals(model, prompt["input_ids"])}


def trigger(path: str, ids: list[int]) -> list[list[float]]:
    """By the formula in docs/formats.md."""
    with safe_open(path, "pt") as file:
        tensors = file.get_tensors()
        config = BertConfig.from_dict(json.loads(file.metadata()["encoder/config.json"]))
    bert = BertModel(config, add_pooling_layer=False).eval()
    bert.load_state_dict({name[5:]: tensor for name, tensor in tensors.items() if name.startswith("bert.")})
    centred = bert(input_ids=torch.tensor([ids])).last_hidden_state[0, 0] - tensors["center"]
    return [
        (bias + tensors[f"weight.{layer}"] @ centred).tolist() for layer, bias in enumerate(tensors["bias"])
    ]


torch.set_num_threads(1)
torch.set_grad_enabled(False)
print("\n" + json.dumps({name: globals()[name](*given) for name, given in json.loads(sys.argv[1]).items()}))
