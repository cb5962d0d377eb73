"""A run over files: each core signs a batch and judges it in its turn, while this thread writes."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from firstcopy.actions.log import actions_path
from firstcopy.cleaning.cleaner import Cleaner
from firstcopy.errors import FirstcopyError, SettingsError
from firstcopy.files.feed import FileFeed
from firstcopy.files.places.base import STANDARD_STREAM
from firstcopy.files.plan import refuse_overlaps
from firstcopy.files.report import Tally, counted, say
from firstcopy.files.sections import refuse_other_formats, unused_names
from firstcopy.files.writer import Writer
from firstcopy.matching.first_run import compile_judge_meanwhile
from firstcopy.settings.files import FileSettings
from firstcopy.store.database import Durability
from firstcopy.store.directory import all_or_nothing
from firstcopy.terminal import printable


def deduplicate(paths: Sequence[str], settings: FileSettings) -> None:
    """State advances only if this returns, and by then the outputs are whole and on disk."""
    compile_judge_meanwhile()
    feed = FileFeed(paths, settings.for_input(), _bar_fits(settings))
    reference = FileFeed(
        settings.against, settings.for_reference(), _bar_fits(settings), "--against: "
    )
    tally, endless = Tally(settings), feed.inputs.size is None
    if endless and settings.reorders:
        raise SettingsError(
            f"--keep {printable(settings.keep or '')} reads the input twice, which a pipe does not "
            "allow. Save it to a file, and name that."
        )
    state = {"--state-dir": str(settings.state_dir)} if settings.state_dir else {}
    refuse_overlaps([*paths, *settings.against], settings.outputs | state)
    refuse_other_formats(feed.inputs, reference.inputs, settings)
    unused = unused_names(feed.inputs, reference.inputs, settings)
    for sentence in (*reference.inputs.left_out, *feed.inputs.left_out, *unused):
        say(sentence)
    with _state(settings) as directory, ExitStack() as stack:
        durability: Durability = "flushed" if settings.state_dir else "none"
        actions = actions_path(settings.state_dir, settings.duplicates)
        cleaner = Cleaner(settings, directory, durability, actions, endless=endless)
        stack.enter_context(cleaner)
        writer = stack.enter_context(Writer(settings, cleaner.lineages, feed.inputs, endless))
        if cleaner.reference:
            with cleaner.reference.reading(reference) as batches:
                for events in batches:
                    writer.write_dead_letters(events)
                    tally.name_unreadable(events)
        with cleaner.judging(feed) as judged:
            for events, verdicts in judged:
                writer.write(events, verdicts)
                tally.add(events, verdicts)
        writer.finish(durable=settings.state_dir is not None)
        say(tally.summary(cleaner))
        if tally.unreadable and not settings.dead_letter:
            raise FirstcopyError(
                f"{counted(tally.unreadable, 'event')} could not be read, and went to no output. "
                "Mend the input, or set --dead-letter FILE."
            )
        if settings.state_dir:
            cleaner.engine.expire()
            cleaner.engine.store.settle()
            cleaner.engine.store.flush()


@contextmanager
def _state(settings: FileSettings) -> Iterator[Path]:
    if settings.state_dir:
        with all_or_nothing(settings.state_dir) as directory:
            yield directory
    else:
        with TemporaryDirectory(prefix="firstcopy-") as temporary:
            yield Path(temporary)


def _bar_fits(settings: FileSettings) -> bool:
    """Output to stdout, or to a pager behind it, would be drawn over."""
    return sys.stderr.isatty() and STANDARD_STREAM not in settings.outputs.values()
