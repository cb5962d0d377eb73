"""What `--overlap` must find, by brute force. It must import nothing from firstcopy."""

from collections import defaultdict

from benchmarks.scheme import WORD, runs, words


def shared_passages(events, references, overlap):
    """Both are lists of a title and a text.

    Gives, by index, each event's first shared passage: the index of the first reference that has
    it, and its tokens. Also gives the indexes of all references that share a run with any event.
    """
    theirs, places = [words(*reference) for reference in references], defaultdict(list)
    for reference, signed in enumerate(theirs):
        for start, run in enumerate(runs(*signed, WORD * overlap)):
            places[run].append((reference, start))

    passages, shared = {}, set()
    for index, event in enumerate(events):
        tokens, widths = words(*event)
        for start, run in enumerate(runs(tokens, widths, WORD * overlap)):
            if run in places:
                shared.add(run)
                if index not in passages:
                    reference, at = places[run][0]
                    passages[index] = reference, _common(tokens[start:], theirs[reference][0][at:])
    return passages, {reference for run in shared for reference, _ in places[run]}


def _common(ours, theirs):
    unlike = (at for at, pair in enumerate(zip(ours, theirs, strict=False)) if pair[0] != pair[1])
    return ours[: next(unlike, len(theirs))]
