"""Compiling the judge takes longer than all other kernels together, so a second core does it."""

import subprocess
import sys
from typing import Any

import numba
import numpy as np

from firstcopy.matching.judge import judge_all
from firstcopy.matching.pool import Pool
from firstcopy.matching.rules.lexicon import Lexicon
from firstcopy.matching.scopes import ScopeRules
from firstcopy.matching.wording import Wording
from firstcopy.signing.signed import Folded, Texts, Units
from firstcopy.threads import signing_threads

_KERNEL: Any = judge_all


def compile_judge_meanwhile() -> None:
    """Unless it is on disk. Its first call then waits for that, and loads it."""
    cache = _KERNEL._cache
    if signing_threads() > 1 and not cache.stored(signature(), _KERNEL.targetctx):
        quiet: Any = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
        cache.awaited = subprocess.Popen([sys.executable, "-P", "-m", __name__], **quiet)


def signature() -> tuple[Any, ...]:
    """The types of the judge's arguments."""
    words, numbers, flags = np.empty(0, np.uint32), np.empty(0, np.int64), np.empty(0, bool)
    table, links = np.empty((0, 0), np.int64), np.empty((0, 0), np.int32)
    texts = Texts(words, numbers, numbers, numbers, words, numbers, words, numbers)
    pool = Pool(
        table, texts, texts, links, np.empty(0, np.int32), links, table, numbers, words, numbers
    )
    wording = Wording(words, words, Units(words, np.empty(0, np.uint8), words, numbers, 0))
    rules = ScopeRules(table, np.empty(0), False), Lexicon(table, Folded(words, numbers)), 0
    return tuple(map(numba.typeof, (pool, wording, *rules, 0, flags, flags, table, numbers, table)))


if __name__ == "__main__":
    _KERNEL.compile(signature())
