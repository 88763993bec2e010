"""What the learners built on GPT-2 have in common."""

from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from torch import nn

from slotwise.systems.causal.backbone import Backbone
from slotwise.systems.causal.states import slots_of
from slotwise.systems.causal.vocabulary import plain
from slotwise.systems.learning import Material


class CausalLearner:
    count: int
    """How many examples there are."""

    def __init__(
        self, backbone: Backbone, materials: Sequence[Material], added_tokens: Callable[[Iterable[str]], list[str]]
    ) -> None:
        """Give the backbone the materials' slots, the tokens that the system makes of those, and their values."""
        self.network = backbone
        schemas = [material.schema for material in materials]
        slots = dict(backbone.outline.slots) | slots_of(schemas)
        labels = (each for material in materials for dialogue in material.dialogues for each in dialogue.labels)
        backbone.extend(added_tokens(slots), slots, requests=any(each.requests for each in labels))
        values = {str(value) for schema in schemas for slot in schema.slots.values() for value in slot.values}
        backbone.allow(token for value in values for token in backbone.vocabulary.encode(plain(value)))

    @property
    def lengths(self) -> Sequence[int]:
        """All alike: nothing is padded, so batches are best left mixed."""
        return [1] * self.count

    def pretrained_parameters(self) -> list[nn.Parameter]:
        return self.network.pretrained_parameters()

    def save(self, folder: Path) -> None:
        self.network.save(folder)
