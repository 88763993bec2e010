"""Rewrite the tables in the docs from the files in `results`.

python benchmarks/tables.py
"""

import json
import re
from pathlib import Path

RESULTS = Path(__file__).parent / "results"
PAGE = Path(__file__).parents[1] / "docs" / "results.md"
GENERATED = re.compile(r"(<!-- generated from benchmarks/results: ([\w -]+) -->\n).*?(?=<!-- end -->)", re.DOTALL)


def runs(metric):
    results = (json.loads(path.read_text()) for path in sorted(RESULTS.glob("*.json")))
    return [result for result in results if metric in result["metrics"]]


def name(result):
    return f"`{result['recipe']}`" + (f" ({result['caveat']})" if result["caveat"] else "")


def with_interval(result, metric):
    low, high = result["intervals"][metric]
    return f"**{result['metrics'][metric]:.1f}** ({low:.1f} to {high:.1f})"


def cost(result):
    if "parameters" not in result:
        return {"Training": "none", "Parameters": ""}
    count = result["parameters"]
    return {
        "Training": f"{result['training_seconds'] / 60:.0f} min",
        "Parameters": f"{count / 1e6:.1f}M" if count > 2e5 else f"{count / 1e3:.0f}k",
    }


def tracking(*corpora):
    for result in runs("raw_joint_goal_accuracy"):
        metrics = result["metrics"]
        if not result["config"]["corpus"].startswith(corpora):
            continue
        yield {
            "Recipe": name(result),
            "Joint goal accuracy": with_interval(result, "joint_goal_accuracy"),
            "Raw match": metrics["raw_joint_goal_accuracy"],
            "Before int8": result.get("full_precision_metrics", {}).get("joint_goal_accuracy", ""),
            "Slot F1": metrics["slot_f1"],
            "Requests": metrics["request_accuracy"] if result["trained_on_requests"] else "not trained",
            **cost(result),
        }


def challenge():
    for result in runs("joint_goal_l2"):
        metrics = result["metrics"]
        yield {
            "Tracker": name(result),
            "Joint goal accuracy": with_interval(result, "joint_goal_accuracy"),
            "L2": metrics["joint_goal_l2"],
            "Correct accepts": metrics["joint_goal_ca05"],
            "Requests": metrics["request_accuracy"],
            "Method": metrics.get("method_accuracy", ""),
            **cost(result),
        }


def amending():
    for result in runs("draft_joint_goal_accuracy"):
        metrics = result["metrics"]
        yield {
            "Recipe": name(result),
            "Draft": metrics["draft_joint_goal_accuracy"],
            "Amended": metrics["joint_goal_accuracy"],
        }


def end_to_end():
    titles = {"inform": "Inform", "success": "Success", "bleu": "BLEU", "combined": "Combined"}
    for result in runs("inform"):
        yield {"Replies": name(result), **{title: with_interval(result, key) for key, title in titles.items()}}
        yield {"Replies": "The human ones", **{title: result["human"].get(key, "") for key, title in titles.items()}}


def ablations(recipe):
    for result in json.loads((RESULTS / "ablations" / f"{recipe}.json").read_text()):
        draft = result["metrics"].get("draft_joint_goal_accuracy", "")
        yield {
            f"`{recipe}`": result["variant"],
            "Dev joint goal accuracy": with_interval(result, "joint_goal_accuracy"),
            **({"Draft": draft} if recipe.startswith("agdst") else {}),
            "Requests": result["metrics"]["request_accuracy"],
            "Steps": result["steps"],
        }


def claim(experiment):
    for result in json.loads((RESULTS / "claims" / f"{experiment}.json").read_text()):
        groups = result.get("groups", {})
        yield {
            "Variant": result["variant"],
            "Dev joint goal accuracy": with_interval(result, "joint_goal_accuracy"),
            **({"L2": result["metrics"]["joint_goal_l2"]} if "joint_goal_l2" in result["metrics"] else {}),
            **{f"{group} (of {whole})": 100 * right / whole for group, (right, whole) in groups.items()},
        }


TABLES = {
    each.__name__.replace("_", "-"): each for each in (tracking, challenge, amending, end_to_end, ablations, claim)
}


def table(title):
    kind, *arguments = title.split()
    rows = list(TABLES[kind](*arguments))
    lines = [*rows[:1], *(dict.fromkeys(row, "---").values() for row in rows[:1]), *(row.values() for row in rows)]
    cells = [[f"{cell:.1f}" if isinstance(cell, float) else str(cell) for cell in line] for line in lines]
    return "".join(f"| {' | '.join(line)} |\n" for line in cells)


def rewritten(page):
    return GENERATED.sub(lambda found: found[1] + table(found[2]), page)


def main():
    PAGE.write_text(rewritten(PAGE.read_text()))


if __name__ == "__main__":
    main()
