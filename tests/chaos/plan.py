"""Which faults a run has, and in what order."""

from itertools import count, cycle
from typing import NamedTuple

from tests.chaos.traps import IN_A_COMMIT, IN_A_TAKEOVER

ANY_TIME = "any time"
# Each is first done at each point in turn. After that, and at any time, it is drawn by this weight.
HARMS = {
    "kill": 3,
    "wipe": 0.5,
    "terminate": 3,
    "freeze": 2,
    "partition": 2,
    "cut": 8,
    "lose answers": 5,
    "error": 5,
    "leader kill": 0.3,
}
# These take long, so there are few, evenly spread.
UPHEAVALS = ("rolling restart", "quota", "rewind", "broker down")
FAULTS_A_ROUND = 200  # for each further round of upheavals


class Fault(NamedTuple):
    point: str
    harm: str


def plan(faults, chance):
    """25 reach each point and do each harm and upheaval; 200 do each harm at each point."""
    upheavals = len(UPHEAVALS) * (1 + faults // FAULTS_A_ROUND)
    due = [faults * (n + 1) // (upheavals + 2) for n in range(upheavals)]
    planned, kinds, steps = [], cycle(UPHEAVALS), _endless_steps(chance)
    while len(planned) < faults:
        planned += next(steps)
        if due and len(planned) >= due[0]:
            del due[0]
            planned.append(Fault(ANY_TIME, next(kinds)))
    return planned[:faults]


def _endless_steps(chance):
    points, harms = [*IN_A_COMMIT, *IN_A_TAKEOVER], list(HARMS)
    chance.shuffle(points)
    chance.shuffle(harms)
    anywhere = HARMS | {"error": 0}  # which needs a call to fail
    for turn in count():
        for place, point in enumerate(points):
            harm = harms[(place + turn) % len(harms)] if turn < len(harms) else _draw(HARMS, chance)
            step = [Fault(point, harm), Fault(ANY_TIME, _draw(anywhere, chance))]
            if point in IN_A_TAKEOVER:  # which needs the owner to go first
                step.insert(0, Fault("applied", _draw({"kill": 1, "terminate": 2}, chance)))
            yield step


def _draw(weights, chance):
    return chance.choices(list(weights), weights.values())[0]
