"""The state's metrics: joint goal accuracy, slot F1 and request accuracy."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from slotwise.corpora import Corpus
from slotwise.dialogue import Labels, State, flatten
from slotwise.metrics.pairing import Pair, is_predicted
from slotwise.metrics.protocols import Judge, Verdict, strict
from slotwise.metrics.result import Ratio, percentages


def judge_states(
    corpus: Corpus, pairs: Sequence[Pair], judge: Judge
) -> tuple[dict[str, list[Ratio]], list[list[Verdict]]]:
    """For each dialogue, its share of every metric, and the verdicts on its turns."""
    predicts_requests = any(turn.requests is not None for _, prediction in pairs for turn in prediction.turns)
    predicts_drafts = is_predicted("draft", pairs, lambda labels: labels.state is not None)
    verdicts: list[list[Verdict]] = []
    ratios: defaultdict[str, list[Ratio]] = defaultdict(list)
    for dialogue, prediction in pairs:
        turns = list(zip(dialogue.labels, prediction.turns, strict=True))
        stated = [(labels, turn) for labels, turn in turns if labels.state is not None]
        verdicts.append([judge(corpus, labels, turn.state) for labels, turn in stated])
        ratios["joint_goal_accuracy"].append(_joint_accuracy(verdicts[-1]))
        if predicts_drafts:
            drafts = [judge(corpus, labels, turn.draft or {}) for labels, turn in stated]
            ratios["draft_joint_goal_accuracy"].append(_joint_accuracy(drafts))
        as_written = [_same_as_written(corpus, labels, turn.state, judge) for labels, turn in stated]
        ratios["raw_joint_goal_accuracy"].append(_share(as_written))
        ratios["slot_f1"].append(_f1(verdicts[-1]))
        if predicts_requests:
            asked = [(labels.requests, turn.requests or ()) for labels, turn in turns if labels.requests is not None]
            ratios["request_accuracy"].append(_share([set(gold) == set(predicted) for gold, predicted in asked]))
    return ratios, verdicts


def _same_as_written(corpus: Corpus, labels: Labels, state: State, judge: Judge) -> bool:
    gold, predicted = flatten(labels.state or {}), flatten(state)
    if judge is not strict:
        verdict = judge(corpus, labels, state)
        gold, predicted = {key: gold[key] for key in verdict.gold}, {key: predicted[key] for key in verdict.predicted}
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


def per_domain(dialogues: Sequence[Sequence[Verdict]]) -> dict[str, dict[str, float]]:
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


def per_slot(verdicts: Sequence[Verdict]) -> dict[str, dict[str, float]]:
    """Each slot that is ever set, over all turns."""
    set_in = Counter(key for verdict in verdicts for key in (*verdict.gold, *verdict.predicted))
    right = Counter(key for verdict in verdicts for key in verdict.right)
    wrong = Counter(key for verdict in verdicts for key in verdict.wrong)
    return {
        key: {"accuracy": 100 * (1 - wrong[key] / len(verdicts)), "f1": 200 * right[key] / set_in[key]}
        for key in sorted(set_in)
    }
