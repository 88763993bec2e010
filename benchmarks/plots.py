"""Redraw the docs' plot of accuracy against time from the files in `results`.

python benchmarks/plots.py
"""

import tables
from matplotlib import rc_context
from matplotlib.figure import Figure
from matplotlib.ticker import NullFormatter, ScalarFormatter

CORPORA = {"woz2": "WOZ 2.0", "multiwoz21": "MultiWOZ 2.1 (assembled copy)"}


def save(figure, name):
    """Beside the results page, with the same bytes each time."""
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": "slotwise"}):
        figure.savefig(tables.PAGE.with_name(name), metadata={"Date": None})


def accuracy_against_time():
    figure = Figure(figsize=(8.5, 3.4), layout="constrained")
    for axes, (corpus, title) in zip(figure.subplots(ncols=len(CORPORA)), CORPORA.items(), strict=True):
        for result in (it for it in tables.trained_trackers() if it["config"]["corpus"] == corpus):
            name, time = result["recipe"].removesuffix(f"-{corpus}"), tables.turn_time(result)
            accuracy, (low, high) = (result[part]["joint_goal_accuracy"] for part in ("metrics", "intervals"))
            colour = "C3" if name == "ranker" else "C0"
            axes.errorbar(time, accuracy, [[accuracy - low], [high - accuracy]], fmt="o", color=colour, ecolor="0.8")
            axes.annotate(name, (time, accuracy), xytext=(6, -3), textcoords="offset points", fontsize=9)
        axes.set(title=title, xscale="log", xlabel="Median turn on one thread, ms")
        axes.margins(x=0.25)
        axes.xaxis.set(major_formatter=ScalarFormatter(), minor_formatter=NullFormatter())
    figure.axes[0].set_ylabel("Joint goal accuracy on test")
    return figure


def main():
    save(accuracy_against_time(), "accuracy-and-time.svg")


if __name__ == "__main__":
    main()
