"""Running a saved ranker on ONNX Runtime, without PyTorch."""

from collections.abc import Sequence
from pathlib import Path

import onnxruntime
from tokenizers import Tokenizer

from slotwise.errors import SlotwiseError
from slotwise.systems.ranker.config import RankerConfig
from slotwise.systems.ranker.inputs import Array, Arrays, phrase_arrays
from slotwise.systems.ranker.text import TextReader, Vocabulary
from slotwise.systems.ranker.tracker import RankerTracker
from slotwise.systems.saved import read_json

INT8_WEIGHTS = "model.onnx"
TOKENIZER = "tokenizer.json"
VOCABULARY = "vocabulary.json"
CACHED_TEXTS = 4096


def load_tracker(folder: Path, config: RankerConfig) -> RankerTracker:
    vocabulary = read_json(folder / VOCABULARY, Vocabulary)
    try:
        tokenizer = Tokenizer.from_file(str(folder / TOKENIZER))
        session = open_session(folder / INT8_WEIGHTS)
    except Exception as error:  # Neither library raises anything narrower.
        raise SlotwiseError(
            f"{folder}: {TOKENIZER} or {INT8_WEIGHTS} is missing or damaged ({error}). Copy the model again."
        ) from error

    def run(batch: Sequence[Arrays]) -> list[list[Array]]:
        # One turn at a time: int8 scales are set per call, so in a batch a turn would depend on its neighbours.
        feeds = ({name: array[None] for name, array in arrays.items()} for arrays in batch)
        return [[output[0] for output in session.run(None, feed)] for feed in feeds]

    encoder_width = next(argument.shape[-1] for argument in session.get_inputs() if argument.name == "phrases")

    def describe(tokens: list[int]) -> Array:
        return run([phrase_arrays(tokens, encoder_width)])[0][-1]

    text = TextReader(tokenizer, vocabulary, config.window, CACHED_TEXTS)
    return RankerTracker(run, text, config, describe, CACHED_TEXTS)


def open_session(path: Path) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # A turn is too short to share out; concurrent conversations use the other cores.
    options.log_severity_level = 3
    # The kernels that these fusions lead to are slower than the ones that they replace.
    unfused = {"SkipLayerNormFusion", "MatmulTransposeFusion"}
    return onnxruntime.InferenceSession(str(path), options, ["CPUExecutionProvider"], disabled_optimizers=unfused)
