"""Pretrained Transformers encoders."""

import torch
import transformers
from transformers import AutoModel, AutoTokenizer, PreTrainedModel, PreTrainedTokenizerBase

from slotwise.errors import SlotwiseError


def load_encoder(name: str) -> tuple[PreTrainedModel, PreTrainedTokenizerBase]:
    transformers.logging.disable_progress_bar()
    try:
        tokenizer = AutoTokenizer.from_pretrained(name)
        return AutoModel.from_pretrained(name, attn_implementation="eager", dtype=torch.float32), tokenizer
    except (OSError, ValueError) as error:
        raise SlotwiseError(
            f"model.encoder: {name!r} could not be loaded ({str(error).splitlines()[0]}) "
            "Give the hub id or the folder of a Transformers encoder."
        ) from error
