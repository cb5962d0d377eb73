"""From a person's answers about pairs of events to the kinds of difference that a feed may allow.

Each kind has a risk of making an event news. A pair is a copy if none of its kinds does. The
answers move all the risks together, since most feeds are nearly all of one sort, and each a little
by itself. docs/tune.md has the method in words.
"""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from firstcopy.matching.changes import Comparison
from firstcopy.matching.verdict import IN_WORDS
from firstcopy.settings.differences import DEFAULTS_OF_PRESET, DIFFERENCES, Difference
from firstcopy.settings.engine import EngineSettings
from firstcopy.settings.printing import section_as_yaml

Kind = Difference | Literal["boilerplate"]
KINDS: tuple[Kind, ...] = (*DIFFERENCES, "boilerplate")

# Before any answer. A kind that is not listed has USUAL_RISK.
RISKS: dict[Kind, float] = {
    "wording": 0.05, "addition": 0.08, "detail": 0.15, "link": 0.2, "boilerplate": 0.2,
    "headline": 0.3, "caption": 0.3, "code": 0.4, "name": 0.5,
}  # fmt: skip
USUAL_RISK = 0.8
FEED_DEVIATION, KIND_DEVIATION = 2.5, 2.0  # how far the log odds are expected to stray from those
MOST_RISK = 0.2  # of a kind that is allowed: a wrong drop weighs as much as four missed copies
LEAST_COPIES = 3  # answers, before anything is allowed
MILD = 0.2  # a kind that starts with less risk may be allowed though no answer has it


class Answer(NamedTuple):
    kinds: frozenset[Kind]
    is_copy: bool

    @classmethod
    def about(cls, pair: Comparison, is_copy: bool) -> "Answer":
        return cls(pair.kinds | {"boilerplate"} if pair.boilerplate else pair.kinds, is_copy)


@dataclass(frozen=True)
class Advice:
    allow: tuple[Difference, ...]
    boilerplate_off: bool
    explanation: list[str]  # a sentence or two each

    def as_yaml(self, settings: EngineSettings, scope: str | None) -> str:
        """For one scope, its whole section. That takes back any preset, which would allow more."""
        if scope is None:
            allow = f"allow: [{', '.join(self.allow)}]\n"
            return allow + 'boilerplate: "off"\n' * self.boilerplate_off
        section = dict(settings.scopes.get(scope, {}))
        for name in DEFAULTS_OF_PRESET.get(str(section.get("preset")), ()):
            del section[name]
        boilerplate = "off" if self.boilerplate_off else "on"
        learned = {"preset": None, "allow": self.allow, "boilerplate": boilerplate}
        return section_as_yaml(scope, section | learned)


def learn(given: Iterable[Answer]) -> Advice:
    answers = list(given)
    telling = [answer for answer in answers if answer.kinds]
    copies = Counter(kind for answer in telling if answer.is_copy for kind in answer.kinds)
    enough = sum(answer.is_copy for answer in telling) >= LEAST_COPIES
    allowed = [
        kind
        for kind, risk in zip(KINDS, _risks(telling), strict=True)
        if enough and risk < MOST_RISK and (copies[kind] or RISKS.get(kind, USUAL_RISK) < MILD)
    ]
    allow = tuple(kind for kind in DIFFERENCES if kind in allowed)
    return Advice(allow, "boilerplate" in allowed, list(_explanation(answers, allowed)))


def _risks(answers: list[Answer]) -> NDArray[np.float64]:
    """The likeliest, found one shift at a time. Row 0 of the shifts is that of the whole feed."""
    counts = Counter(answers)
    has = np.array([[kind in one.kinds for kind in KINDS] for one in counts]).reshape(
        -1, len(KINDS)
    )
    is_copy, weights = np.array([one.is_copy for one in counts]), np.array(list(counts.values()))
    before = np.array([RISKS.get(kind, USUAL_RISK) for kind in KINDS])
    deviations = np.array([FEED_DEVIATION, *[KIND_DEVIATION] * len(KINDS)])
    shifts, grid = np.zeros(len(deviations)), np.linspace(-8, 8, 321)

    def log_odds(trials: NDArray[np.float64]) -> NDArray[np.float64]:
        return np.asarray(np.log(before / (1 - before)) + trials[..., :1] + trials[..., 1:])

    for which in [*range(len(shifts))] * 20:
        trials = np.tile(shifts, (len(grid), 1))
        trials[:, which] = grid
        of_a_copy = -np.logaddexp(0, log_odds(trials)) @ has.T
        likelihood = np.where(is_copy, of_a_copy, np.log(-np.expm1(of_a_copy))) @ weights
        shifts[which] = grid[np.argmax(likelihood - (grid / deviations[which]) ** 2 / 2)]
    return np.asarray(1 / (1 + np.exp(-log_odds(shifts))))


def _explanation(answers: list[Answer], allowed: list[Kind]) -> Iterator[str]:
    copies, others = (
        [one.kinds for one in answers if one.is_copy is truth] for truth in (True, False)
    )
    yield f"Answers: {len(copies)} copy, {len(others)} distinct."
    for kind in sorted(KINDS, key=lambda kind: kind not in allowed):
        of_copies, of_others = (sum(kind in kinds for kinds in some) for some in (copies, others))
        if kind in allowed or of_copies or of_others:
            what = IN_WORDS.get(kind, "shares only boilerplate")
            evidence = f"In the answers: {of_copies} copy, {of_others} distinct."
            if not of_copies + of_others:
                evidence = "No answer has it, but nearly all that differ in other ways are copies."
            advice = "Allowed" if kind in allowed else "Still kept"
            yield f"{advice}: an event that {what} ({kind}). {evidence}"
    if not allowed:
        yield "The answers do not show that any kind of difference is harmless in this feed."
    aside, wrong = (sum(kinds <= {*allowed} for kinds in some) for some in (copies, others))
    yield (
        f"These settings set aside {aside} of the {len(copies)} copies, "
        f"and keep {len(others) - wrong} of the {len(others)} distinct events."
    )
    if unseen := sum(not kinds for kinds in others):
        yield (
            f"In {unseen} of the distinct pairs, every change looks harmless, so no kind can keep "
            "them. A higher --threshold, --numbers strict or a --scope may."
        )
