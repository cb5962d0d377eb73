"""The README's chart."""

from pathlib import Path

PATH = Path(__file__).parent.parent / "docs" / "images" / "speed.png"
TITLES = {
    "reuters": "Short news",
    "press-releases": "Long press releases",
    "telegram-ru": "Russian posts",
}


def draw(rates):
    from matplotlib.figure import Figure

    figure = Figure(figsize=(10, 2.4), dpi=130, layout="constrained")
    for axes, (corpus, rate) in zip(figure.subplots(1, len(rates)), rates.items(), strict=True):
        colours = ["#1f6feb" if name == "firstcopy" else "#afb8c1" for name in rate]
        bars = axes.barh(list(rate), list(rate.values()), color=colours)
        axes.bar_label(bars, [f"{value:,.0f}" for value in rate.values()], padding=4)
        axes.set(title=TITLES[corpus], xticks=[], xlim=(0, max(rate.values()) * 1.25))
        axes.invert_yaxis()
        axes.tick_params(length=0)
        axes.spines[:].set_visible(False)
    figure.supxlabel("Events a second, on two cores. firstcopy keeps its index on disk.", size=10)
    figure.savefig(PATH)
