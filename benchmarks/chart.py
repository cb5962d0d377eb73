"""The README's chart."""

from pathlib import Path

PATH = Path(__file__).parent.parent / "docs" / "images" / "speed.png"
TITLES = {
    "short": "Short texts",
    "long": "Long texts",
    "non-ascii": "Texts that are not ASCII",
}


def draw(rates):
    from matplotlib.figure import Figure

    figure = Figure(figsize=(10, 2.4), dpi=130, layout="constrained")
    (panels,) = figure.subplots(1, len(rates), squeeze=False)
    for axes, (kind, rate) in zip(panels, rates.items(), strict=True):
        colours = ["#1f6feb" if name == "firstcopy" else "#afb8c1" for name in rate]
        bars = axes.barh(list(rate), list(rate.values()), color=colours)
        axes.bar_label(bars, [f"{value:,.0f}" for value in rate.values()], padding=4)
        axes.set(title=TITLES[kind], xticks=[], xlim=(0, max(rate.values()) * 1.25))
        axes.invert_yaxis()
        axes.tick_params(length=0)
        axes.spines[:].set_visible(False)
    figure.supxlabel("Events a second, on two cores. firstcopy keeps its index on disk.", size=10)
    figure.savefig(PATH)
