"""Score a finished run on its corpus's test split, make it the recipe's current result, and rewrite the docs' table.

python benchmarks/publish.py MODEL_FOLDER
"""

import json
import re
from pathlib import Path

import typer

from slotwise.cli.shared import with_progress
from slotwise.corpora import load_corpus
from slotwise.files import atomically
from slotwise.metrics import write_predictions
from slotwise.pipeline import evaluate
from slotwise.systems import load_model
from slotwise.systems.registry import part
from slotwise.systems.saved import read_manifest
from slotwise.training.run import RECORD

RESULTS = Path(__file__).parent / "results"
PAGE = Path(__file__).parents[1] / "docs" / "results.md"
TABLE = re.compile(r"(?<=<!-- generated from benchmarks/results -->\n).*?(?=<!-- end -->)", re.DOTALL)
HEADER = """\
| Recipe | Joint goal accuracy | Raw match | Before int8 | Slot F1 | Requests | Training | Parameters |
|---|---|---|---|---|---|---|---|
"""


def table():
    return HEADER + "".join(row(json.loads(path.read_text())) for path in sorted(RESULTS.glob("*.json")))


def row(result):
    metrics, (low, high) = result["metrics"], result["intervals"]["joint_goal_accuracy"]
    cells = [
        f"`{result['recipe']}`" + (f" ({result['caveat']})" if result["caveat"] else ""),
        f"**{metrics['joint_goal_accuracy']:.1f}** ({low:.1f} to {high:.1f})",
        f"{metrics['raw_joint_goal_accuracy']:.1f}",
        f"{result['full_precision_metrics']['joint_goal_accuracy']:.1f}",
        f"{metrics['slot_f1']:.1f}",
        f"{metrics['request_accuracy']:.1f}" if result["trained_on_requests"] else "not trained",
        f"{result['training_seconds'] / 60:.0f} min, {result['hardware']}",
        f"{result['parameters'] / 1e6:.1f}M",
    ]
    return f"| {' | '.join(cells)} |\n"


def main(folder: Path):
    record = json.loads((folder / RECORD).read_text())
    corpus = load_corpus(record["config"]["corpus"])
    result, predictions = evaluate(load_model(folder).tracker, corpus, "test", progress=with_progress)
    system, config = read_manifest(folder)
    in_floats = part(system, "learner")(config, [], folder).tracker()
    published = {
        **result.to_dict(),
        "full_precision_metrics": evaluate(in_floats, corpus, "test", progress=with_progress)[0].metrics,
        "trained_on_requests": any(labels.requests for each in corpus.split("train") for labels in each.labels),
        **record,
    }
    with atomically(RESULTS / f"{record['recipe']}.jsonl.gz") as scratch:
        write_predictions(scratch, predictions)
    with atomically(RESULTS / f"{record['recipe']}.json") as scratch:
        scratch.write_text(json.dumps(published, indent=2) + "\n")
    PAGE.write_text(TABLE.sub(lambda _: table(), PAGE.read_text()))
    print(table())


if __name__ == "__main__":
    typer.run(main)
