"""Near-duplicates in a Spark DataFrame."""

try:
    import pyarrow  # noqa: F401
    import pyspark  # noqa: F401
except ModuleNotFoundError as error:
    raise ImportError(f"{error}. Run pip install 'firstcopy[spark]'.") from error

from firstcopy.spark.joining import pairs
from firstcopy.spark.verdicts import deduplicate

__all__ = ["deduplicate", "pairs"]
