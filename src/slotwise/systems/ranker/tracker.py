"""The ranker as a tracker, over whichever engine runs its network."""

from collections.abc import Callable, Sequence

from slotwise.dialogue import Belief, Context, Tracker
from slotwise.systems.ranker.config import RankerConfig
from slotwise.systems.ranker.decoding import Scores, decode
from slotwise.systems.ranker.features import Featuriser, Reading
from slotwise.systems.ranker.inputs import Array, Arrays
from slotwise.systems.ranker.outputs import KEEP
from slotwise.systems.ranker.shortlist import is_large, run_shortlisted
from slotwise.systems.ranker.text import TextReader
from slotwise.systems.ranker.weighing import Opinion, alternatives, weigh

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
    ) -> None:
        self.engine, self._config = engine, config
        self.featuriser = Featuriser(text, describe, config.listed_values, cache_size)

    def track_batch(self, contexts: Sequence[Context]) -> list[Belief]:
        heard = [alternatives(context, self._config) for context in contexts]
        readings = [self.featuriser.read(context) for each in heard for context, _ in each]
        focuses = [context.previous.domain for each in heard for context, _ in each]
        outputs = zip(readings, self._run(readings, focuses), strict=True)
        beliefs = []
        for context, each in zip(contexts, heard, strict=True):
            opinions = [
                Opinion(decode(typed, reading, self._scores(result)), weight, reading)
                for (typed, weight), (reading, result) in zip(each, outputs, strict=False)
            ]
            persistence = 1 if context.turns[-1].asr else self._config.persistence
            beliefs.append(weigh(context, opinions, persistence) if persistence else opinions[0].belief)
        return beliefs

    def _scores(self, result: Sequence[Array]) -> Scores:
        scores = Scores(*result[:-1])
        scores.slots[:, KEEP] += self._config.caution
        return scores

    def _run(self, readings: Sequence[Reading], focuses: Sequence[str | None]) -> Sequence[Sequence[Array]]:
        batch = [self.featuriser.arrays(reading) for reading in readings]
        if not any(map(is_large, readings)):
            return self.engine(batch) if batch else []

        def run(arrays: Arrays) -> Sequence[Array]:
            return self.engine([arrays])[0]

        return [
            run_shortlisted(run, reading, arrays, focus) if is_large(reading) else run(arrays)
            for reading, arrays, focus in zip(readings, batch, focuses, strict=True)
        ]
