"""Rewrite the tables in the docs from the files in `results`.

python benchmarks/tables.py
"""

import json
import re
from pathlib import Path
from statistics import fmean, stdev

RESULTS = Path(__file__).parent / "results"
DOCS = Path(__file__).parents[1] / "docs"
PAGES = (DOCS / "results.md", DOCS / "ablations.md", DOCS.parent / "README.md")
GENERATED = re.compile(r"(<!-- generated from benchmarks/results: ([\w -]+) -->\n).*?(?=<!-- end -->)", re.DOTALL)
CONDITIONS = {
    "restaurant": "In domain",
    "restaurant_new_values": "Unseen values",
    "restaurant_new_wording": "Unseen phrasing",
    "movie": "New domain",
}
# Others' figures for the same kind of system, which we have not verified.
PUBLISHED = {
    "agdst-multiwoz21": "57.3 (310M, on 2.2)",
    "agdst-woz2": "91.4 (310M)",
    "glad-dstc2": "74.5",
    "glad-woz2": "88.1",
    "nbt-cnn-dstc2": "73.4",
    "nbt-cnn-woz2": "84.2",
    "nbt-dnn-woz2": "84.4",
    "pointer-babi": "100",
    "pointer-dstc2": "72.1",
    "ranker-multiwoz21": "55.3 (TripPy, 110M)",
    "ranker-woz2": "92.7 (TripPy, which accepts variants)",
    "simpletod-multiwoz21": "51.8 (GPT-2, a rerun)",
}
# For each system: its recipe, what is measured, the metric, and the paper's figure if `PUBLISHED` lacks it.
HEADLINES = {
    "Henderson's DNN": ("window-dnn-dstc2", "DSTC2", "joint_goal_accuracy", "none on DSTC2"),
    "NBT": ("nbt-cnn-woz2", "WOZ 2.0", "joint_goal_accuracy", None),
    "GLAD": ("glad-woz2", "WOZ 2.0", "joint_goal_accuracy", None),
    "Pointer tracker": ("pointer-dstc2", "DSTC2", "joint_goal_accuracy", None),
    "Sequicity": ("sequicity-camrest676", "CamRest676, entity match", "entity_match", "92.7"),
    "ZSDG": ("zsdg-simdial", "Our own SimDial, BEAK in a new domain", "beak", "not comparable"),
    "SimpleTOD": ("simpletod-multiwoz21", "MultiWOZ 2.1, assembled copy", "joint_goal_accuracy", None),
    "AG-DST": ("agdst-multiwoz21", "MultiWOZ 2.1, assembled copy", "joint_goal_accuracy", None),
}


def runs(metric):
    results = (json.loads(path.read_text()) for path in sorted(RESULTS.glob("*.json")))
    return [result for result in results if metric in result["metrics"]]


def stored(folder, name):
    return json.loads((RESULTS / folder / f"{name}.json").read_text())


def minutes(result):
    return f"{result['training_seconds'] / 60:.0f} min" + " on a GPU" * result["hardware"].startswith("NVIDIA")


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
        "Training": minutes(result),
        "Parameters": f"{count / 1e6:.1f}M" if count > 2e5 else f"{count / 1e3:.0f}k",
    }


def trained_trackers():
    return [result for result in runs("joint_goal_accuracy") if "parameters" in result and "scored_on" not in result]


def turn_time(result):
    """The median in milliseconds, on the recipe's own corpus."""
    return stored("speed", result["config"]["corpus"])["milliseconds"][f"`{result['recipe']}`"]["median"]


def speed(corpus):
    return speed_rows(stored("speed", corpus))


def speed_rows(result):
    times = result["milliseconds"]
    first = next(iter(times.values()))
    for title, each in times.items():
        yield {
            "A turn": title,
            "Median, ms": float(each["median"]),
            "Mean, ms": float(each["mean"]),
            "Median against the first row's": f"{each['median'] / first['median']:.2f}",
        }


def headlines():
    for system, (recipe, measure, metric, published) in HEADLINES.items():
        result = stored("", recipe)
        figures = result["per_domain"]["movie"] if metric == "beak" else result["metrics"]
        yield {
            "System": system,
            "Test data": measure,
            "Ours": figures[metric],
            "Published": published or PUBLISHED[recipe],
        }


def tracking(*corpora):
    for result in runs("raw_joint_goal_accuracy"):
        metrics = result["metrics"]
        if "scored_on" in result or not result["config"]["corpus"].startswith(corpora):
            continue
        yield {
            "Recipe": name(result),
            "Joint goal accuracy": with_interval(result, "joint_goal_accuracy"),
            "Published": PUBLISHED.get(result["recipe"], ""),
            "Turn, ms": float(turn_time(result)),
            "Raw match": metrics["raw_joint_goal_accuracy"],
            "Before int8": result.get("full_precision_metrics", {}).get("joint_goal_accuracy", ""),
            "Slot F1": metrics["slot_f1"],
            "Requests": metrics["request_accuracy"] if result["trained_on_requests"] else "not trained",
            **cost(result),
        }


def unseen_schemas():
    for path in sorted(RESULTS.glob("*.json"), key=lambda path: path.stem):
        if "domain_mean" in (result := json.loads(path.read_text())):
            scored_on = result["scored_on"]
            yield {
                "Result": f"`{path.stem}`",
                "Scored on": f"{scored_on['corpus']} {scored_on['split']}"
                + f" ({result['caveat']})" * bool(result["caveat"]),
                "Joint goal accuracy": with_interval(result, "joint_goal_accuracy"),
                "Mean over domains": result["domain_mean"],
                "Slot F1": result["metrics"]["slot_f1"],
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
            "Turn, ms": float(turn_time(result)) if "parameters" in result else "",
            **cost(result),
        }


def amending():
    for result in runs("draft_joint_goal_accuracy"):
        yield {"Recipe": name(result), "Amended": result["metrics"]["joint_goal_accuracy"], **amending_figures(result)}


def amending_figures(result):
    draft, gain = result["metrics"].get("draft_joint_goal_accuracy", ""), result.get("amending")
    if not gain:
        return {"Draft": draft, "Turns mended": "", "Broken": "", "p": ""}
    p = f"{gain['p']:.3f}" if gain["p"] else "under 0.002"
    return {"Draft": draft, "Turns mended": gain["mended"], "Broken": gain["broken"], "p": p}


def seeds():
    titles = {"sequicity": ("entity_match", "success_f1", "bleu"), "zsdg": ("bleu", "entity_f1")}
    for path in sorted(RESULTS.glob("*.json")):
        result = json.loads(path.read_text())
        for metric in titles.get(result["config"]["system"], ["joint_goal_accuracy"]) if "seeds" in result else ():
            figures = [each[metric] for each in result["seeds"].values()]
            yield {
                "Recipe": name(result),
                "Metric": f"`{metric}`",
                "Mean": f"**{fmean(figures):.1f}**",
                "Deviation": stdev(figures),
                f"Seeds {', '.join(result['seeds'])}": ", ".join(f"{figure:.1f}" for figure in figures),
            }


def end_to_end():
    titles = {"inform": "Inform", "success": "Success", "bleu": "BLEU", "combined": "Combined"}
    results = runs("inform")
    for result in results:
        source = " with the table policy" * (result["config"]["system"] == "ranker")
        result["recipe"] += f"-{result['scored_on']['corpus']}" if "scored_on" in result else ""
        figures = {title: with_interval(result, key) for key, title in titles.items()}
        others = {
            "Words a reply": result["metrics"]["reply_words"],
            "Joint goal accuracy": result["metrics"]["joint_goal_accuracy"],
        }
        yield {"Replies": name(result) + source, **figures, **others}
    human = results[0]["human"]
    figures = {title: human.get(key, "") for key, title in titles.items()}
    yield {"Replies": "The human ones", **figures, "Words a reply": human["reply_words"], "Joint goal accuracy": ""}


def entities():
    for result in runs("entity_match"):
        yield {"Recipe": name(result), "Protocol": "sequicity", **entity_figures(result), **cost(result)}
        strict = result["strict"]
        yield {"Recipe": "", "Protocol": "strict", **entity_figures(strict), **dict.fromkeys(cost(result), "")}


def entity_figures(result):
    titles = {"entity_match": "Entity match", "success_f1": "Success F1", "bleu": "BLEU"}
    return {title: with_interval(result, key) for key, title in titles.items()}


def entity_ablations(recipe):
    for result in stored("ablations", recipe):
        yield {f"`{recipe}`, on dev": result["variant"], **entity_figures(result)}


def unseen_values():
    for result in stored("claims", "unseen-values"):
        shares = {f"{float(share):.0%}": figure for share, figure in result["entity_match"].items()}
        yield {"Foods replaced": result["variant"], **shares}


def four_conditions():
    for result in stored("zero-shot", "simdial"):
        beaks = {title: result["per_domain"][domain]["beak"] for domain, title in CONDITIONS.items()}
        yield {"BEAK": result["variant"], **beaks, "Training": minutes(result)}


def beak_parts():
    titles = {"bleu": "BLEU", "entity_f1": "Entity F1", "act_f1": "Act F1", "kb_f1": "KB F1", "beak": "BEAK"}
    for result in runs("beak"):
        for domain, condition in CONDITIONS.items():
            yield {name(result): condition, **{it: result["per_domain"][domain][key] for key, it in titles.items()}}


def held_out():
    for result in stored("zero-shot", "kvret"):
        domain, _, model = result["variant"].partition(": ")
        figures = result["per_domain"][domain]
        scores = {"BLEU": figures["bleu"], "Entity F1": figures["entity_f1"], "Training": minutes(result)}
        yield {f"`{result['recipe']}`, holding out": domain, "Model": model, **scores}


def ablations(recipe):
    for result in stored("ablations", recipe):
        draft = result["metrics"].get("draft_joint_goal_accuracy", "")
        yield {
            f"`{recipe}`": result["variant"],
            "Dev joint goal accuracy": with_interval(result, "joint_goal_accuracy"),
            **({"Draft": draft} if recipe.startswith("agdst") else {}),
            "Requests": result["metrics"]["request_accuracy"],
            "Steps": result["steps"],
        }


def claim(experiment):
    for result in stored("claims", experiment):
        groups, split = result.get("groups", {}), re.search(r"split:([\w-]+)", result["signature"])[1]
        yield {
            "Variant": result["variant"],
            f"Joint goal accuracy, {split}": with_interval(result, "joint_goal_accuracy"),
            **({"L2": result["metrics"]["joint_goal_l2"]} if "joint_goal_l2" in result["metrics"] else {}),
            **{f"{group} (of {whole})": 100 * right / whole for group, (right, whole) in groups.items()},
        }


TRACKING = (headlines, tracking, unseen_schemas, challenge, amending, seeds, ablations, claim, speed)
REPLYING = (end_to_end, entities, entity_ablations, unseen_values, four_conditions, beak_parts, held_out)
TABLES = {each.__name__.replace("_", "-"): each for each in (*TRACKING, *REPLYING)}


def table(title):
    kind, *arguments = title.split()
    return markdown(TABLES[kind](*arguments))


def markdown(rows):
    rows = list(rows)
    lines = [*rows[:1], *(dict.fromkeys(row, "---").values() for row in rows[:1]), *(row.values() for row in rows)]
    cells = [[f"{cell:.1f}" if isinstance(cell, float) else str(cell) for cell in line] for line in lines]
    return "".join(f"| {' | '.join(line)} |\n" for line in cells)


def rewritten(page):
    return GENERATED.sub(lambda found: found[1] + table(found[2]), page)


def main():
    for page in PAGES:
        page.write_text(rewritten(page.read_text(encoding="utf-8")), encoding="utf-8")


if __name__ == "__main__":
    main()
