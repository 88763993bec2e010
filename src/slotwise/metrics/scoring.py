"""From a corpus and predictions to a signed result."""

import hashlib
from collections.abc import Iterable

from slotwise.corpora import Corpus
from slotwise.errors import SlotwiseError
from slotwise.metrics.challenge import score_challenge
from slotwise.metrics.pairing import is_predicted, pair_up
from slotwise.metrics.predictions import Prediction
from slotwise.metrics.protocols import CHALLENGE, SEQUICITY, ZSDG, find_protocol
from slotwise.metrics.result import Result, interval, percentages
from slotwise.metrics.state import judge_states, per_domain, per_slot

# Raise it with any change that can move a score: to the normaliser, a spelling table, a reader, a protocol or the
# delexicaliser.
SCORER_VERSION = 1
_VERSION = f"version:{SCORER_VERSION}"
_MOST_IDS_SHOWN = 3


def score(
    corpus: Corpus, split: str, predictions: Iterable[Prediction], *, protocol: str = "strict", limit: int | None = None
) -> Result:
    """Score predictions for exactly the dialogues of a split, or for its first `limit`, which the signature shows.

    Replies are scored too, where the predictions have them and the corpus has replies to hold them against.
    """
    judge = find_protocol(protocol)
    dialogues = corpus.split(split)[:limit]
    wanted = [prediction for prediction in predictions if prediction.id not in corpus.left_out]
    pairs = pair_up(dialogues, wanted, corpus.schema, f"{corpus.name} {split}")
    turns = sum(len(dialogue.turns) for dialogue in dialogues)
    signature = _signature(corpus, split, len(dialogues), protocol)
    has_replies = is_predicted("response", pairs, lambda labels: labels.response is not None)
    if protocol in (SEQUICITY, ZSDG) and not has_replies:
        raise SlotwiseError(
            f"The {protocol} protocol scores replies, and the predictions or {corpus.name} {split} have none. "
            "Give each turn a `response`, or use strict."
        )
    # SacreBLEU and Moses are slow to import, and chat imports this package.
    if protocol == ZSDG:
        from slotwise.metrics.zsdg import score_zsdg

        overall, domains = score_zsdg(corpus, split, pairs)
        return Result(*overall, f"{signature}|{_VERSION}", corpus.caveat, len(dialogues), turns, 0, domains, {})
    ratios, verdicts = judge_states(corpus, pairs, judge)
    if protocol == CHALLENGE:
        metrics, intervals, turns = score_challenge(corpus, pairs)
        verdicts = []  # The breakdowns would be over other turns than the metrics.
    else:
        metrics = percentages(ratios)
        intervals = {name: interval(ratios[name]) for name in metrics}
    human: dict[str, float] = {}
    if has_replies:
        from slotwise.metrics.replies import score_replies
        from slotwise.metrics.sequicity import score_sequicity

        replies = (score_sequicity if protocol == SEQUICITY else score_replies)(corpus, pairs)
        metrics, intervals, human = metrics | replies.metrics, intervals | replies.intervals, replies.human
        signature += f"|{replies.signature}"
    if not metrics:
        raise SlotwiseError(f"{corpus.name} {split}: no turn has a state to score against. Add `state` to its turns.")
    return Result(
        metrics=metrics,
        intervals=intervals,
        signature=f"{signature}|{_VERSION}",
        caveat=corpus.caveat,
        dialogues=len(dialogues),
        turns=turns,
        unparsable_turns=sum(turn.unparsable for _, prediction in pairs for turn in prediction.turns),
        per_domain=per_domain(verdicts),
        per_slot=per_slot([verdict for each in verdicts for verdict in each]),
        human=human,
    )


def _signature(corpus: Corpus, split: str, dialogues: int, protocol: str) -> str:
    scored = split if dialogues == len(corpus.split(split)) else f"{split}[:{dialogues}]"
    if ids := ",".join(sorted(corpus.left_out)):
        digest = f"{len(corpus.left_out)} dialogues #{hashlib.sha256(ids.encode()).hexdigest()[:8]}"
        scored += f" without {ids if len(corpus.left_out) <= _MOST_IDS_SHOWN else digest}"
    copy = f" ({corpus.caveat})" if corpus.caveat else ""
    return f"corpus:{corpus.name}{copy}|split:{scored}|protocol:{protocol}"
