"""From a corpus and predictions to a signed result."""

import hashlib
from collections.abc import Iterable, Sequence
from functools import partial

from slotwise.corpora import Corpus
from slotwise.errors import SlotwiseError
from slotwise.metrics.challenge import score_challenge
from slotwise.metrics.pairing import Pair, has_replies, pair_split
from slotwise.metrics.predictions import Prediction
from slotwise.metrics.protocols import CHALLENGE, SEQUICITY, ZSDG, find_protocol
from slotwise.metrics.result import Result, interval, percentages
from slotwise.metrics.state import judge_states, per_domain, per_slot
from slotwise.resources import collector_paused

# Raise it with any change that can move a score: to the normaliser, a spelling table, a reader, a protocol or the
# delexicaliser.
SCORER_VERSION = 1
_VERSION = f"version:{SCORER_VERSION}"
_MOST_IDS_SHOWN = 3


@collector_paused()
def score(
    corpus: Corpus, split: str, predictions: Iterable[Prediction], *, protocol: str = "strict", limit: int | None = None
) -> Result:
    """Score predictions for exactly the dialogues of a split, or for its first `limit`, which the signature shows.

    Replies are scored too, where the predictions have them and the corpus has replies to hold them against.
    """
    judge = find_protocol(protocol)
    pairs = pair_split(corpus, split, predictions, limit)
    turns = sum(len(dialogue.turns) for dialogue, _ in pairs)
    signed = partial(signature, corpus, split, len(pairs), protocol)
    refuse_without_replies(corpus, split, pairs, protocol)
    # SacreBLEU and Moses are slow to import, and chat imports this package.
    if protocol == ZSDG:
        from slotwise.metrics.zsdg import score_zsdg

        overall, domains = score_zsdg(corpus, split, pairs)
        return Result(overall.metrics, overall.intervals, signed(), corpus.caveat, len(pairs), turns, 0, domains, {})
    ratios, verdicts = judge_states(corpus, pairs, judge)
    if protocol == CHALLENGE:
        figures, turns = score_challenge(corpus, pairs)
        metrics, intervals = figures.metrics, figures.intervals
        verdicts = []  # The breakdowns would be over other turns than the metrics.
    else:
        metrics = percentages(ratios)
        intervals = {name: interval(ratios[name]) for name in metrics}
    human: dict[str, float] = {}
    if has_replies(pairs):
        from slotwise.metrics.replies import score_replies
        from slotwise.metrics.sequicity import score_sequicity

        replies = (score_sequicity if protocol == SEQUICITY else score_replies)(corpus, pairs)
        metrics, intervals, human = (
            metrics | replies.figures.metrics,
            intervals | replies.figures.intervals,
            replies.human,
        )
        signed = partial(signed, replies.signature)
    if not metrics:
        raise SlotwiseError(f"{corpus.name} {split}: no turn has a state to score against. Add `state` to its turns.")
    return Result(
        metrics=metrics,
        intervals=intervals,
        signature=signed(),
        caveat=corpus.caveat,
        dialogues=len(pairs),
        turns=turns,
        unparsable_turns=sum(turn.unparsable for _, prediction in pairs for turn in prediction.turns),
        per_domain=per_domain(verdicts),
        per_slot=per_slot([verdict for each in verdicts for verdict in each]),
        human=human,
    )


def refuse_without_replies(corpus: Corpus, split: str, pairs: Sequence[Pair], protocol: str) -> None:
    if protocol in (SEQUICITY, ZSDG) and not has_replies(pairs):
        raise SlotwiseError(
            f"The {protocol} protocol scores replies, and the predictions or {corpus.name} {split} have none. "
            "Give each turn a `response`, or use strict."
        )


def signature(corpus: Corpus, split: str, dialogues: int, protocol: str, *of_replies: str) -> str:
    scored = split if dialogues == len(corpus.split(split)) else f"{split}[:{dialogues}]"
    if ids := ",".join(sorted(corpus.left_out)):
        digest = f"{len(corpus.left_out)} dialogues #{hashlib.sha256(ids.encode()).hexdigest()[:8]}"
        scored += f" without {ids if len(corpus.left_out) <= _MOST_IDS_SHOWN else digest}"
    copy = f" ({corpus.caveat})" if corpus.caveat else ""
    return "|".join([f"corpus:{corpus.name}{copy}", f"split:{scored}", f"protocol:{protocol}", *of_replies, _VERSION])
