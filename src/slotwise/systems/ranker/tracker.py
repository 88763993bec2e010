"""The ranker as a tracker, over whichever engine runs its network."""

from collections.abc import Callable, Sequence

from slotwise.dialogue import Belief, Context, Tracker
from slotwise.systems.ranker.config import RankerConfig
from slotwise.systems.ranker.decoding import Scores, decode
from slotwise.systems.ranker.features import Featuriser
from slotwise.systems.ranker.hearing import Opinion, alternatives, weigh
from slotwise.systems.ranker.inputs import Array, Arrays
from slotwise.systems.ranker.text import TextReader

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
        results = self.engine([self.featuriser.arrays(reading) for reading in readings]) if readings else []
        outputs = zip(readings, results, strict=True)
        beliefs = []
        for context, each in zip(contexts, heard, strict=True):
            opinions = [
                Opinion(decode(typed, reading, Scores(*result[:-1])), weight, reading)
                for (typed, weight), (reading, result) in zip(each, outputs, strict=False)
            ]
            beliefs.append(weigh(context, opinions) if context.turns[-1].asr else opinions[0].belief)
        return beliefs
