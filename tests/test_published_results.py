"""The published figures are those of the published predictions."""

import json
import runpy
from functools import cache
from pathlib import Path

import pytest

from slotwise.corpora import RELEASES, load_corpus
from slotwise.metrics import read_predictions, score
from slotwise.training.recipe import Recipe

loaded = cache(load_corpus)

BENCHMARKS = Path(__file__).parents[1] / "benchmarks"
RESULTS = sorted((BENCHMARKS / "results").glob("*.json"))


def test_the_docs_tables_are_current():
    tables = runpy.run_path(str(BENCHMARKS / "tables.py"))
    pages = [path.read_text(encoding="utf-8") for path in tables["PAGES"]]
    assert RESULTS
    assert all(f"`{path.stem}`" in pages[0] for path in RESULTS)
    assert pages == list(map(tables["rewritten"], pages))


@pytest.mark.parametrize("path", RESULTS, ids=lambda path: path.stem)
def test_the_predictions_score_as_published(path):
    published = json.loads(path.read_text())
    recipe = Recipe.model_validate(published["config"])
    name, split, left_out = published.get("scored_on", {}).values() or (recipe.corpus, recipe.test_split, ())
    if name in RELEASES and not RELEASES[name].is_present:
        pytest.skip(f"$SLOTWISE_DATA has no {name}")
    predictions = read_predictions(path.with_suffix(".jsonl.gz"))
    result = score(loaded(name).without(split, left_out), split, predictions, protocol=recipe.protocol)
    if result.caveat != published["caveat"]:
        pytest.skip(f"the figure was measured on another copy of {name}")
    assert result.signature == published["signature"]
    assert result.metrics == pytest.approx(published["metrics"])
