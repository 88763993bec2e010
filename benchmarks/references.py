"""What a turn costs by the usual means. Each gives a function of a dialogue and a turn's number."""

from pathlib import Path

import numpy as np
import torch
from transformers import AutoModel, AutoModelForCausalLM, AutoTokenizer, DebertaV2Config, logging

from slotwise.dialogue import flatten
from slotwise.systems.ranker.int8 import export_int8
from slotwise.systems.ranker.learner import from_saved
from slotwise.systems.ranker.text import newest_first
from slotwise.systems.ranker.tracker import load_tracker, open_session
from slotwise.systems.saved import PACKAGED_FOLDER, read_manifest

LONGEST_HISTORY = 512  # Tokens.


class BareEncoder(torch.nn.Module):
    def __init__(self, encoder):
        super().__init__()
        self.encoder = encoder

    def forward(self, tokens):
        return self.encoder(input_ids=tokens).last_hidden_state


def bare_pass(dialogues, scratch):
    """The packaged ranker's encoder in int8, over the tokens that the ranker reads, which are found beforehand."""
    config, path = read_manifest(PACKAGED_FOLDER)[1], Path(scratch) / "encoder.onnx"
    encoder = BareEncoder(from_saved(PACKAGED_FOLDER, config)[0].encoder)
    export_int8(encoder, {"tokens": torch.ones(2, 8, dtype=torch.long)}, {"tokens": 2}, ["text"], path)
    session, text = open_session(path), load_tracker(PACKAGED_FOLDER, config).featuriser.text
    windows = {
        (each.id, turn): np.array([text.window(newest_first(each.turns[: turn + 1], 0)).ids])
        for each in dialogues
        for turn in range(len(each.turns))
    }
    return lambda dialogue, turn: session.run(None, {"tokens": windows[dialogue.id, turn]})


def bert_pass(name="google-bert/bert-base-uncased"):
    logging.set_verbosity_error()  # It would list the checkpoint's unused heads.
    model, tokenizer = AutoModel.from_pretrained(name), AutoTokenizer.from_pretrained(name, truncation_side="left")
    return torch.inference_mode()(lambda dialogue, turn: model(**_history(tokenizer, dialogue, turn)))


def extractor_pass(schema, tokenizer="google-bert/bert-base-uncased"):
    """A zero-shot extractor reads the slots' names with the message. This is such an encoder, with untrained weights.

    It has the shape of DeBERTa-v3-small, on which the smallest GLiNER is built, and lacks GLiNER's span scorer.
    """
    relative = {"relative_attention": True, "position_buckets": 256, "pos_att_type": ["p2c", "c2p"]}
    shape = {"hidden_size": 768, "num_hidden_layers": 6, "num_attention_heads": 12, "intermediate_size": 3072}
    model = AutoModel.from_config(DebertaV2Config(**shape, **relative, share_att_key=True)).eval()
    encode = AutoTokenizer.from_pretrained(tokenizer)
    names = " ; ".join(dict.fromkeys(slot.spoken_name for slot in schema.slots.values() if slot.informable))
    return torch.inference_mode()(
        lambda dialogue, turn: model(encode(names, dialogue.turns[turn].user, return_tensors="pt").input_ids)
    )


def gpt2_generate(name="openai-community/gpt2"):
    """Greedy, with its cache, for as many tokens as the gold state has in words: "hotel area north, ..."."""
    model = AutoModelForCausalLM.from_pretrained(name)
    tokenizer = AutoTokenizer.from_pretrained(name, truncation_side="left")

    def generate(dialogue, turn):
        values = flatten(dialogue.labels[turn].state)
        count = 1 + len(tokenizer.encode(", ".join(f"{key.replace('.', ' ')} {it}" for key, it in values.items())))
        options = {"min_new_tokens": count, "max_new_tokens": count, "pad_token_id": tokenizer.eos_token_id}
        model.generate(**_history(tokenizer, dialogue, turn), do_sample=False, **options)

    return generate


def _history(tokenizer, dialogue, turn):
    text = " ".join(said for each in dialogue.turns[: turn + 1] for said in (each.system, each.user) if said)
    return tokenizer(text, truncation=True, max_length=LONGEST_HISTORY, return_tensors="pt")
