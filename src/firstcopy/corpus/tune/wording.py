"""Figures as people say them, for the page and the terminal."""

import math

from firstcopy.corpus.tune.model import Report

_SIZES = (("TiB", 2**40), ("GiB", 2**30), ("MiB", 2**20), ("KiB", 2**10))
_DURATIONS = (("day", 86_400), ("hour", 3600), ("minute", 60), ("second", 1))


def count(number: float, noun: str = "") -> str:
    return f"{number:,.0f} {noun}{'s' if noun and round(number) != 1 else ''}".rstrip()


def percent(share: float) -> str:
    return "<0.1%" if 0 < share < 0.001 else f"{share:.1%}"


def size(size: int) -> str:
    unit, scale = next(((unit, scale) for unit, scale in _SIZES if size >= scale), _SIZES[-1])
    return f"{size / scale:,.{1 if size < 10 * scale else 0}f} {unit}"


def duration(seconds: float) -> str:
    units = (count(seconds / one, unit) for unit, one in _DURATIONS if seconds >= 3 * one)
    return next(units, "under 3 seconds")


def window(seconds: float | None) -> str:
    """Exactly, since it is a setting. A year stands in for forever."""
    if seconds is None:
        return "1 year"
    units = (count(seconds / one, unit) for unit, one in _DURATIONS if seconds % one == 0)
    return next(units, f"{seconds} seconds")


def threshold(value: float) -> str:
    return f"{value:.2f}" if value == round(value, 2) else str(value)


def similarity(value: float) -> str:
    """Rounded down, so that a pair under a threshold never seems to reach it."""
    return f"{math.floor(value * 1000 + 1e-9) / 1000:.3f}"


def sampled(report: Report) -> str:
    span = f", covering {duration(report.span_seconds)}" if report.span_seconds else ""
    scope = f"the scope {report.scope} in " if report.scope else ""
    return f"{count(report.events, 'event')} of {scope}{', '.join(report.inputs)}{span}"
