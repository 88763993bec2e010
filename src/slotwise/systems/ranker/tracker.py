"""The ranker as a tracker, over whichever engine runs its network."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import onnxruntime
from tokenizers import Tokenizer

from slotwise.dialogue import Belief, Context, Tracker
from slotwise.errors import SlotwiseError
from slotwise.language.words import base_language
from slotwise.resources import usable_cores
from slotwise.systems.ranker.config import RankerConfig
from slotwise.systems.ranker.decoding import Hypothesis, Scores, alternatives, decode, weigh
from slotwise.systems.ranker.features import Featuriser, TurnFeatures
from slotwise.systems.ranker.inputs import Array, Arrays, phrase_arrays
from slotwise.systems.ranker.outputs import KEEP
from slotwise.systems.ranker.shortlist import is_large, run_shortlisted
from slotwise.systems.ranker.text import TextReader, Vocabulary, refuse_chinese
from slotwise.systems.saved import TOKENIZER, VOCABULARY, read_json

# From each turn's `inputs.INPUTS` to each turn's `outputs.OUTPUTS`.
Engine = Callable[[Sequence[Arrays]], Sequence[Sequence[Array]]]


class RankerTracker(Tracker):
    def __init__(
        self,
        engine: Engine,
        text: TextReader,
        config: RankerConfig,
        describe: Callable[[list[int]], Array],
        cache_size: int | None,
        threads: int = 1,
    ) -> None:
        """`threads` share the turns of a batch, which suits an engine that runs one at a time, outside Python."""
        self.engine, self._config, self._threads = engine, config, threads
        self.featuriser = Featuriser(text, describe, config.listed_values, cache_size)

    def track_batch(self, contexts: Sequence[Context]) -> list[Belief]:
        if self._threads == 1 or len(contexts) < 3:
            return self._track_together(contexts)
        first = self.track(*contexts[0])  # Alone, or each thread would prepare a new schema for itself.
        with ThreadPoolExecutor(self._threads, "slotwise-ranker") as pool:
            return [first, *pool.map(lambda context: self.track(*context), contexts[1:])]

    def _track_together(self, contexts: Sequence[Context]) -> list[Belief]:
        for schema, turns, _ in contexts:
            if self._config.chinese_words_from and base_language(schema.language) != "zh":
                refuse_chinese(turns[-1].user)
        heard = [alternatives(context, self._config) for context in contexts]
        all_features = [self.featuriser.read(context) for each in heard for context, _ in each]
        focuses = [context.previous.domain for each in heard for context, _ in each]
        outputs = zip(all_features, self._run(all_features, focuses), strict=True)
        beliefs = []
        for context, each in zip(contexts, heard, strict=True):
            weighted = [
                Hypothesis(decode(typed, features, self._scores(result)), weight, features)
                for (typed, weight), (features, result) in zip(each, outputs, strict=False)
            ]
            persistence = 1 if context.turns[-1].asr else self._config.persistence
            beliefs.append(weigh(context, weighted, persistence) if persistence else weighted[0].belief)
        return beliefs

    def _scores(self, result: Sequence[Array]) -> Scores:
        scores = Scores(*result[:-1])
        scores.slots[:, KEEP] += self._config.caution
        return scores

    def _run(self, all_features: Sequence[TurnFeatures], focuses: Sequence[str | None]) -> Sequence[Sequence[Array]]:
        batch = [self.featuriser.arrays(features) for features in all_features]
        if not any(map(is_large, all_features)):
            return self.engine(batch) if batch else []

        def run(arrays: Arrays) -> Sequence[Array]:
            return self.engine([arrays])[0]

        return [
            run_shortlisted(run, features, arrays, focus) if is_large(features) else run(arrays)
            for features, arrays, focus in zip(all_features, batch, focuses, strict=True)
        ]


INT8_WEIGHTS = "model.onnx"
CACHED_TEXTS = 4096
_MOST_THREADS = 4  # A quarter of a turn is Python, so more would only wait for the interpreter's lock.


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
    return RankerTracker(run, text, config, describe, CACHED_TEXTS, min(usable_cores(), _MOST_THREADS))


def open_session(path: Path) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # A turn is too short to share out; concurrent conversations use the other cores.
    options.log_severity_level = 3
    # The kernels that these fusions lead to are slower than the ones that they replace.
    unfused = {"SkipLayerNormFusion", "MatmulTransposeFusion"}
    return onnxruntime.InferenceSession(str(path), options, ["CPUExecutionProvider"], disabled_optimizers=unfused)
