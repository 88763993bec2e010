"""The report: one HTML page that needs no other file."""

import io
import json
import warnings
from base64 import b64encode
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import get_args

import matplotlib
from jinja2 import Environment, StrictUndefined
from matplotlib.figure import Figure

from slotwise.analysis.mistakes import Judged, Kind, by_familiarity, by_slot, by_turn, judged_turns
from slotwise.analysis.suspects import Inspector, Noise, Suspect
from slotwise.corpora import Corpus
from slotwise.dialogue import Dialogue, State, Turn, nest
from slotwise.metrics import Prediction, score
from slotwise.metrics.pairing import pair_split
from slotwise.metrics.protocols import state_protocol
from slotwise.metrics.result import Ratio

# From the turns so far, a draft and the amended state, to the pieces of the amending pass's input and their weights.
Attention = Callable[[Sequence[Turn], State, State], list[tuple[str, float]]]

MOST_MAPS = 12
_TEMPLATE = Path(__file__).with_name("page.html")


def render_page(
    corpus: Corpus,
    split: str,
    predictions: Sequence[Prediction],
    *,
    title: str,
    protocol: str = "strict",
    attention: Attention | None = None,
    progress: Callable[[Sequence[Dialogue]], Iterable[Dialogue]] = iter,
) -> str:
    judge, result = state_protocol(protocol), score(corpus, split, predictions, protocol=protocol)
    pairs = pair_split(corpus, split, predictions)
    inspector, dialogues = Inspector(corpus), []
    for dialogue, pair in zip(progress(corpus.split(split)), pairs, strict=True):
        own = [(it, list(inspector.suspects(dialogue, it))) for it in judged_turns(corpus, pair, judge)]
        dialogues.append((dialogue, own))
    turns = [it for _, own in dialogues for it, _ in own]
    amended = [(dialogue, it) for dialogue, own in dialogues for it, _ in own if it.amended]

    def attended(dialogue: Dialogue, it: Judged) -> list[tuple[str, float]]:
        return attention(dialogue.turns[: it.number], nest(it.draft or {}), nest(it.predicted)) if attention else []

    plots = {
        "By slot, over the turns in which either state has it": by_slot(turns),
        "The whole state, by turn number": by_turn(turns),
    }
    if "train" in corpus.splits:
        plots["New values, by how many train dialogues have them"] = by_familiarity(turns, corpus)
    environment = Environment(autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True)
    environment.filters["value"] = lambda it: (
        it if isinstance(it, str) else "" if it is None else json.dumps(it, ensure_ascii=False)
    )
    return environment.from_string(_TEMPLATE.read_text(encoding="utf-8")).render(
        title=title,
        result=result,
        plots=[(caption, _plot(groups), groups) for caption, groups in plots.items() if groups],
        kinds=get_args(Kind),
        mistakes=Counter(mistake for it in turns for mistake in it.mistakes.values()),
        noises=get_args(Noise),
        suspects=Counter(each.kind for _, own in dialogues for _, found in own for each in found),
        has_drafts=any(it.draft is not None for it in turns),
        amendments=Counter(outcome for _, it in amended for outcome in it.amended.values()),
        maps=[(dialogue.id, it, pieces) for dialogue, it in amended[:MOST_MAPS] if (pieces := attended(dialogue, it))],
        dialogues=dialogues,
        findings=_findings,
        slots=sorted({slot for _, own in dialogues for _, slot in _findings(own)}),
    )


def _findings(turns: Iterable[tuple[Judged, Iterable[Suspect]]]) -> list[tuple[str, str]]:
    """Each kind of error, doubtful label or amendment in a dialogue, with its slot."""
    found: set[tuple[str, str]] = set()
    for turn, suspects in turns:
        found |= {(mistake.kind, slot) for slot, mistake in turn.mistakes.items()}
        found |= {(it.kind, it.slot) for it in suspects} | {("amended", slot) for slot in turn.amended}
    return sorted(found)


def _plot(groups: Mapping[str, Ratio]) -> str:
    """As an image's address. The browser draws its text, so any script will do."""
    with matplotlib.rc_context({"svg.fonttype": "none", "text.parse_math": False}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph")
        figure = Figure((5.5, 0.7 + 0.24 * len(groups)), layout="constrained")
        axes = figure.subplots()
        bars = axes.barh(list(groups), [100 * part / whole for part, whole in groups.values()], color="#5b8fd9")
        axes.bar_label(
            bars, [f"{part / whole:.0%} of {whole:,}" for part, whole in groups.values()], padding=3, fontsize=8
        )
        axes.set(xlim=(0, 135), xticks=range(0, 101, 25), ylim=(len(groups) - 0.5, -0.5), xlabel="Right (%)")
        axes.spines[["top", "right"]].set_visible(False)
        figure.savefig(drawn := io.BytesIO(), format="svg", metadata={"Date": None})
    return f"data:image/svg+xml;base64,{b64encode(drawn.getvalue()).decode()}"
