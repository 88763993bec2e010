"""Redraw the docs' plot of accuracy against time from the files in `results`.

python benchmarks/plots.py
"""

import tables
from matplotlib import rc_context
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullFormatter, ScalarFormatter

CORPORA = {"woz2": "WOZ 2.0", "multiwoz21": "MultiWOZ 2.1 (assembled copy)"}


def save(figure, name):
    """Beside the results page, with the same bytes each time."""
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": "slotwise"}):
        figure.savefig(tables.DOCS / name, metadata={"Date": None})


def accuracy_against_time():
    figure = Figure(figsize=(8.5, 3.4), layout="constrained")
    for axes, (corpus, title) in zip(figure.subplots(ncols=len(CORPORA)), CORPORA.items(), strict=True):
        results = [it for it in tables.trained_trackers() if it["config"]["corpus"] == corpus]
        points = [(tables.turn_time(it), it["metrics"]["joint_goal_accuracy"]) for it in results]
        for result, (time, accuracy) in zip(results, points, strict=True):
            name, (low, high) = result["recipe"].removesuffix(f"-{corpus}"), result["intervals"]["joint_goal_accuracy"]
            colour = "C3" if name == "ranker" else "C0"
            axes.errorbar(time, accuracy, [[accuracy - low], [high - accuracy]], fmt="o", color=colour, ecolor="0.8")
            is_crowded = any(time < later < 2 * time and abs(level - accuracy) < 1 for later, level in points)
            side = {"ha": "right", "xytext": (-6, -3)} if is_crowded else {"xytext": (6, -3)}
            axes.annotate(name, (time, accuracy), textcoords="offset points", fontsize=9, **side)
        axes.set(title=title, xscale="log", xlabel="Median turn on one thread, ms")
        axes.margins(x=0.25)
        axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
        axes.xaxis.set(major_formatter=ScalarFormatter(), minor_formatter=NullFormatter())
    figure.axes[0].set_ylabel("Joint goal accuracy on test")
    return figure


def main():
    save(accuracy_against_time(), "accuracy-and-time.svg")


if __name__ == "__main__":
    main()
