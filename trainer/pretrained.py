"""Loads the model whose files the companion has linked into the work folder."""

from typing import Any

from .companion import Refusal
from .job import Hardware

FOLDER = "model"


def load(model_class: Any, hardware: Hardware, **options: object) -> Any:
    model, found = model_class.from_pretrained(FOLDER, output_loading_info=True, **options)
    # transformers would fill the gaps with random numbers.
    if missing := sorted(found["missing_keys"]):
        raise Refusal("damaged-file", f"The model lacks {len(missing)} tensor(s), such as {missing[0]}.")
    if hardware["recompute"]:
        model.gradient_checkpointing_enable(gradient_checkpointing_kwargs={"use_reentrant": False})
    return model
