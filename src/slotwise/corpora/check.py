"""What is in a corpus, and what in it would trouble a tracker."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from typing import Any

from slotwise.corpora.corpus import Corpus
from slotwise.corpora.values import count_values
from slotwise.dialogue import Dialogue, Scalar, Slot, flatten
from slotwise.language.normalise import normalise


@dataclass(frozen=True)
class SplitCounts:
    dialogues: int
    turns: int
    turns_with_state: int
    dialogues_in_release: int | None


@dataclass(frozen=True)
class Findings:
    corpus: str
    caveat: str
    splits: dict[str, SplitCounts]
    unknown_slots: dict[str, list[str]]
    """Slots in the labels that the schema lacks, each with the dialogues that use it."""
    unlisted_values: dict[str, dict[str, int]]
    """For a closed slot, values outside its list, each with its number of dialogues."""
    unsaid_values: dict[str, dict[str, int]]
    """For an open slot, values that never occur in their dialogue's text, each with its number of dialogues."""

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)


def check_corpus(corpus: Corpus) -> Findings:
    slots = corpus.schema.slots
    listed = {key: {normalise(value, corpus.spellings) for value in slot.values} for key, slot in slots.items()}
    unknown: defaultdict[str, list[str]] = defaultdict(list)
    unlisted: defaultdict[str, Counter[str]] = defaultdict(Counter)
    unsaid: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for split in corpus.splits:
        for dialogue in corpus.split(split):
            for key in set(_slots_used(dialogue)) - slots.keys():
                unknown[key].append(f"{split} {dialogue.id}")
            text = normalise(" | ".join(f"{turn.system} | {turn.user}" for turn in dialogue.turns))
            for key, values in count_values([dialogue]).items():
                for value in values if key in slots else ():
                    if slots[key].closed and normalise(value, corpus.spellings) not in listed[key]:
                        unlisted[key][str(value)] += 1
                    elif not slots[key].closed and not any(
                        form in text for form in _forms(value, key, slots[key], dialogue, corpus)
                    ):
                        unsaid[key][str(value)] += 1
    return Findings(
        corpus.name,
        corpus.caveat,
        {split: _count(corpus, split) for split in corpus.splits},
        dict(sorted(unknown.items())),
        {key: dict(unlisted[key].most_common()) for key in sorted(unlisted)},
        {key: dict(unsaid[key].most_common()) for key in sorted(unsaid)},
    )


def _count(corpus: Corpus, split: str) -> SplitCounts:
    dialogues = corpus.split(split)
    stated = [labels.state is not None for dialogue in dialogues for labels in dialogue.labels]
    return SplitCounts(len(dialogues), len(stated), sum(stated), corpus.release_sizes.get(split))


def _slots_used(dialogue: Dialogue) -> Iterator[str]:
    for labels in dialogue.labels:
        yield from flatten(labels.state or {})
        yield from labels.requests or ()


def _forms(value: Scalar, key: str, slot: Slot, dialogue: Dialogue, corpus: Corpus) -> Iterator[str]:
    """The normal forms in which the text may hold a value, likeliest first."""
    yield normalise(value)
    usual = normalise(value, corpus.spellings)
    yield usual
    for wording, meant in slot.synonyms.items():
        if normalise(meant, corpus.spellings) == usual:
            yield normalise(wording)
    for labels in dialogue.labels:
        yield from map(normalise, labels.wordings.get(key, ()))
