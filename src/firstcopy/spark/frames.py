"""The session in which the work is done, and how a frame is kept for several uses."""

from collections.abc import Iterator
from contextlib import contextmanager

from pyspark.sql import DataFrame, SparkSession
from pyspark.sql.classic.dataframe import DataFrame as ClassicFrame

from firstcopy.errors import FirstcopyError

PART_BYTES = 64 * 2**20  # of entries and postings
PART_EVENTS = 100_000
_PARTS = "spark.sql.shuffle.partitions"
_OPTIONS = {
    "spark.sql.adaptive.enabled": "false",  # it would size tasks by bytes, and not by their work
    "spark.sql.autoBroadcastJoinThreshold": "-1",  # a broadcast passes through the driver
    "spark.sql.execution.arrow.useLargeVarTypes": "false",  # the tasks give the ordinary types
    "spark.sql.execution.arrow.maxBytesPerBatch": "64m",  # whose offsets have 32 bits
}


def session_for(*frames: DataFrame) -> SparkSession:
    """A copy of the caller's, whose options say how its data is read. That one is not changed."""
    for frame in frames:
        if not isinstance(frame, ClassicFrame):
            raise FirstcopyError(
                "firstcopy.spark takes a DataFrame of a classic Spark session, and not of Spark "
                f"Connect. This is a {type(frame).__module__}.{type(frame).__name__}."
            )
        if frame.isStreaming:
            raise FirstcopyError("firstcopy.spark takes a whole corpus, and not a stream.")
    own = frames[0].sparkSession
    session = SparkSession(own.sparkContext, own._jsparkSession.cloneSession())
    for name, value in _OPTIONS.items():
        session.conf.set(name, value)
    return session


def pinned(frame: DataFrame, session: SparkSession | None = None) -> DataFrame:
    """The frame, in this session or its own. All uses of it share the files of its shuffles.

    Spark makes those again if an executor is lost, and removes them once nothing refers to them.
    `persist` would need releasing, and lets plans double with each step; `localCheckpoint` does
    not outlive an executor; `checkpoint` needs a directory that all of them share.
    """
    session, java = session or frame.sparkSession, frame._jdf
    with _options_in_tasks(frame.sparkSession):
        rows = java.queryExecution().toRdd()
    return DataFrame(
        session._jsparkSession.internalCreateDataFrame(rows, java.schema(), False), session
    )


@contextmanager
def _options_in_tasks(session: SparkSession) -> Iterator[None]:
    """Spark sends them along with an action, but not with the jobs that planning itself runs."""
    context, options = session.sparkContext, session.conf.getAll
    before = {
        name: context.getLocalProperty(name) for name in options if name.startswith("spark.sql.")
    }
    try:
        for name in before:
            context.setLocalProperty(name, options[name])
        yield
    finally:
        for name, value in before.items():
            context.setLocalProperty(name, value)  # type: ignore[arg-type]


def kept(frame: DataFrame) -> DataFrame:
    """Computed once, however often it is used."""
    return pinned(frame.repartition("event"))


def sorted_by(frame: DataFrame, *keys: str) -> DataFrame:
    return frame.repartitionByRange(parts_of(frame), *keys).sortWithinPartitions(*keys)


def parts_of(frame: DataFrame) -> int:
    """Into how many partitions its session shuffles."""
    return int(str(frame.sparkSession.conf.get(_PARTS)))


def size_shuffles(session: SparkSession, events: int, size: int) -> None:
    """From now on, for so many events with so many bytes of entries and postings."""
    cores = session.sparkContext.defaultParallelism
    shuffle_into(session, max(cores, events // PART_EVENTS + 1, size // PART_BYTES + 1))


def shuffle_into(session: SparkSession, parts: int) -> None:
    session.conf.set(_PARTS, parts)
