"""The values of figures, however they are spelt: 1,200,000 and 1.2 million, 3.0 and three.

All sums are modulo a prime, as the stored numbers are. So a tenth is a whole number too.
"""

from firstcopy.kernels.compiling import Int64s, routine
from firstcopy.matching.rules.limits import LONGEST_FIGURE
from firstcopy.matching.rules.marks import (
    HALF,
    NUMBER_WORD,
    REST,
    SCALE,
    sense,
    value,
)
from firstcopy.signing.traits import (
    BLANK,
    CODE,
    COMMA,
    GLUE,
    IDENTITY,
    LETTERS,
    MINUS,
    MODULUS,
    NARROW_DIGIT,
    NEGATIVE,
    POINT,
    exponent,
    gap,
    is_number,
    kind,
    number,
    unscaled,
)

_TENTH, _HALF = pow(10, -1, MODULUS), pow(2, -1, MODULUS)
_JOINED = 1_000_003  # stands for the mark in 3-1, 2:05 and 6-3/16


@routine
def is_figure(token: int) -> bool:
    return is_number(token) or kind(token) == CODE or NUMBER_WORD <= sense(token) <= SCALE


@routine
def continues(tokens: Int64s, at: int) -> bool:
    """Whether this token belongs to the figure before it."""
    if at <= 0 or at >= len(tokens) or gap(tokens[at]) > COMMA:
        return False
    last, token = tokens[at - 1], tokens[at]
    if not is_figure(token) or not (is_figure(last) or _is_minus(tokens, at - 1)):
        return False
    if token & REST or not is_figure(last) or sense(token) == SCALE:
        return True
    if sense(token) == NUMBER_WORD:
        return sense(last) == SCALE or (sense(last) == NUMBER_WORD and value(token) < 10)
    if gap(token) != BLANK:
        return True
    thousands = token & LETTERS == 3 and last & LETTERS <= 3  # 1 200 000
    fraction = at + 1 < len(tokens) and gap(tokens[at + 1]) == GLUE and is_number(tokens[at + 1])
    return is_number(last) and is_number(token) and (thousands or fraction)


@routine
def _is_minus(tokens: Int64s, at: int) -> bool:
    return kind(tokens[at]) == MINUS


@routine
def next_figure(tokens: Int64s, at: int, end: int) -> tuple[int, int]:
    """The bounds of the first figure that has a token from `at` up to `end`. Equal, if none has."""
    while at < end and not is_figure(tokens[at]) and not continues(tokens, at + 1):
        at += 1
    if at >= end:
        return end, end
    start, stop = at, at + 1
    while at - start < LONGEST_FIGURE and continues(tokens, start):
        start -= 1
    while stop - at < LONGEST_FIGURE and continues(tokens, stop):
        stop += 1
    return start, stop


@routine
def value_of(figure: Int64s, point_groups: bool) -> int:
    """1.200 is read as twelve hundred with `point_groups`, and 1,200 as one and a fifth."""
    total = part = power = 0
    sign, unit = 1, 1
    for at in range(len(figure)):
        token, tens = unscaled(figure[at]), exponent(figure[at])
        if token & REST:
            continue
        if sense(token) == SCALE:
            tens = value(token)
        elif sense(token) == NUMBER_WORD:
            part = (part + (_HALF if value(token) == HALF else value(token))) % MODULUS
        elif kind(token) == MINUS:
            sign = -1
        elif not is_number(token):
            part = (part * _JOINED + (token & IDENTITY)) % MODULUS
        else:
            sign = -1 if kind(token) == NEGATIVE else sign
            between, digits = gap(token), token & LETTERS
            grouping = between == BLANK or between == (POINT if point_groups else COMMA)
            grouping &= part != 0  # 0.125 is no thousand
            if not at or not is_number(figure[at - 1]):
                part = (part + number(token)) % MODULUS
            elif unit == 1 and ((grouping and digits == 3) or _is_next_digit(token)):
                part = (part * _power(10, digits) + number(token)) % MODULUS
            elif (unit == 1 and POINT <= between <= COMMA) or _is_next_digit(token):
                unit = unit * _power(_TENTH, digits) % MODULUS
                part = (part + number(token) * unit) % MODULUS
            else:
                part, unit = (part * _JOINED + number(token) + 1) % MODULUS, 1
        if tens:
            scale = _power(10, tens)
            if tens > power:  # two hundred thousand
                total = max(total + part, 1) % MODULUS * scale % MODULUS
            else:  # two thousand five hundred; but 5m-6m is no sum
                total = (total * (_JOINED if tens == power else 1) + max(part, 1) * scale) % MODULUS
            part, power, unit = 0, max(power, tens), 1
    return sign * (total + part) % MODULUS


@routine
def _is_next_digit(token: int) -> bool:
    return kind(token) == NARROW_DIGIT and gap(token) == GLUE


@routine
def _power(base: int, times: int) -> int:
    result = 1
    for _ in range(times):
        result = result * base % MODULUS
    return result


@routine
def same_value(one: Int64s, other: Int64s) -> bool:
    """Each may follow its own convention, but three decimals are never taken for a thousand."""
    ours, theirs = value_of(one, False), value_of(other, False)
    if ours == theirs:
        return True
    return (_has_point(one) and value_of(one, True) == theirs) or (
        _has_point(other) and value_of(other, True) == ours
    )


@routine
def _has_point(figure: Int64s) -> bool:
    found = False
    for token in figure[1:]:
        found |= gap(token) == POINT
    return found
