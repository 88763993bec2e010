"""The state scorer: joint goal accuracy, slot F1 and request accuracy."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

from slotwise.corpora import Corpus
from slotwise.dialogue import Dialogue, Labels, Schema, State, flatten
from slotwise.errors import SlotwiseError, unknown
from slotwise.metrics.predictions import Prediction
from slotwise.metrics.protocols import Verdict, find_protocol
from slotwise.metrics.result import Ratio, Result, interval, percentages

# Raise it with any change that can move a score: to the normaliser, a spelling table, a reader or a protocol.
SCORER_VERSION = 1


def score(
    corpus: Corpus, split: str, predictions: Iterable[Prediction], *, protocol: str = "strict", limit: int | None = None
) -> Result:
    """Score predictions for exactly the dialogues of a split, or for its first `limit`, which the signature shows."""
    judge = find_protocol(protocol)
    dialogues = corpus.split(split)[:limit]
    pairs = _pair(dialogues, list(predictions), corpus.schema, f"{corpus.name} {split}")
    predicts_requests = any(turn.requests is not None for _, prediction in pairs for turn in prediction.turns)

    verdicts: list[list[Verdict]] = []
    ratios: defaultdict[str, list[Ratio]] = defaultdict(list)
    for dialogue, prediction in pairs:
        turns = list(zip(dialogue.labels, prediction.turns, strict=True))
        states = [(labels, turn.state) for labels, turn in turns if labels.state is not None]
        verdicts.append([judge(corpus, labels, state) for labels, state in states])
        ratios["joint_goal_accuracy"].append(_joint_accuracy(verdicts[-1]))
        ratios["raw_joint_goal_accuracy"].append(_share([_same_as_written(*pair) for pair in states]))
        ratios["slot_f1"].append(_f1(verdicts[-1]))
        if predicts_requests:
            asked = [(labels.requests, turn.requests or ()) for labels, turn in turns if labels.requests is not None]
            ratios["request_accuracy"].append(_share([set(gold) == set(predicted) for gold, predicted in asked]))

    metrics = percentages(ratios)
    if not metrics:
        raise SlotwiseError(f"{corpus.name} {split}: no turn has a state to score against. Add `state` to its turns.")
    scored = split if len(dialogues) == len(corpus.split(split)) else f"{split}[:{len(dialogues)}]"
    copy = f" ({corpus.caveat})" if corpus.caveat else ""
    return Result(
        metrics=metrics,
        intervals={name: interval(ratios[name]) for name in metrics},
        signature=f"corpus:{corpus.name}{copy}|split:{scored}|protocol:{protocol}|version:{SCORER_VERSION}",
        caveat=corpus.caveat,
        dialogues=len(dialogues),
        turns=sum(len(dialogue.turns) for dialogue in dialogues),
        unparsable_turns=sum(turn.unparsable for _, prediction in pairs for turn in prediction.turns),
        per_domain=_per_domain(verdicts),
        per_slot=_per_slot([verdict for turns in verdicts for verdict in turns]),
    )


def _pair(
    dialogues: Sequence[Dialogue], predictions: Sequence[Prediction], schema: Schema, split: str
) -> list[tuple[Dialogue, Prediction]]:
    """Each dialogue with its one prediction. Nothing is skipped or filled in."""
    counts = Counter(prediction.id for prediction in predictions)
    ids = {dialogue.id for dialogue in dialogues}
    if repeated := [id_ for id_, count in counts.items() if count > 1]:
        raise SlotwiseError(f"The predictions repeat {_some(repeated)}. Keep one line for each dialogue.")
    if foreign := [id_ for id_ in counts if id_ not in ids]:
        like = f", whose ids are like {dialogues[0].id!r}" if dialogues else ""
        raise SlotwiseError(f"The predictions have {_some(foreign)} not in {split}{like}. Check the split and the ids.")
    if missing := [dialogue.id for dialogue in dialogues if dialogue.id not in counts]:
        raise SlotwiseError(f"The predictions are missing {_some(missing)} of {split}. Predict every dialogue.")
    by_id = {prediction.id: prediction for prediction in predictions}
    for dialogue in dialogues:
        _check_turns(dialogue, by_id[dialogue.id], schema)
    return [(dialogue, by_id[dialogue.id]) for dialogue in dialogues]


def _check_turns(dialogue: Dialogue, prediction: Prediction, schema: Schema) -> None:
    place = f"The prediction for dialogue {dialogue.id!r}"
    if len(prediction.turns) != len(dialogue.turns):
        raise SlotwiseError(
            f"{place} has {len(prediction.turns)} turns, but the dialogue has {len(dialogue.turns)}. "
            "Give one for each user turn."
        )
    for number, turn in enumerate(prediction.turns, start=1):
        for key in (*flatten(turn.state), *(turn.requests or ())):
            if key not in schema.slots:
                raise unknown("slot", key, schema.slots, place=f"{place}, turn {number}")


def _some(ids: Sequence[str]) -> str:
    shown = ", ".join(map(repr, ids[:3])) + (", ..." if len(ids) > 3 else "")
    return f"{len(ids)} dialogue{'s' * (len(ids) > 1)} ({shown})"


def _same_as_written(labels: Labels, state: State) -> bool:
    gold, predicted = flatten(labels.state or {}), flatten(state)
    return gold.keys() == predicted.keys() and all(
        value == gold[key] or value in labels.wordings.get(key, ()) for key, value in predicted.items()
    )


def _share(outcomes: Sequence[bool]) -> Ratio:
    return Ratio(sum(outcomes), len(outcomes))


def _joint_accuracy(verdicts: Sequence[Verdict]) -> Ratio:
    return _share([not verdict.wrong for verdict in verdicts])


def _f1(verdicts: Sequence[Verdict]) -> Ratio:
    return Ratio(
        sum(2 * len(verdict.right) for verdict in verdicts),
        sum(len(verdict.gold) + len(verdict.predicted) for verdict in verdicts),
    )


def _per_domain(dialogues: Sequence[Sequence[Verdict]]) -> dict[str, dict[str, float]]:
    """A domain's own slots, on every turn of the dialogues whose gold states involve it, as Wu et al. (2019) do."""
    involved: defaultdict[str, list[Verdict]] = defaultdict(list)
    for verdicts in dialogues:
        for domain in {key.partition(".")[0] for verdict in verdicts for key in verdict.gold}:
            involved[domain] += [
                Verdict(*(frozenset(key for key in keys if key.startswith(f"{domain}.")) for keys in verdict))
                for verdict in verdicts
            ]
    return {
        domain: percentages({"joint_goal_accuracy": [_joint_accuracy(verdicts)], "slot_f1": [_f1(verdicts)]})
        for domain, verdicts in sorted(involved.items())
    }


def _per_slot(verdicts: Sequence[Verdict]) -> dict[str, dict[str, float]]:
    """Each slot that is ever set, over all turns."""
    set_in = Counter(key for verdict in verdicts for key in (*verdict.gold, *verdict.predicted))
    right = Counter(key for verdict in verdicts for key in verdict.right)
    wrong = Counter(key for verdict in verdicts for key in verdict.wrong)
    return {
        key: {"accuracy": 100 * (1 - wrong[key] / len(verdicts)), "f1": 200 * right[key] / set_in[key]}
        for key in sorted(set_in)
    }
