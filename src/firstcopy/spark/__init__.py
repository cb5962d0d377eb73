"""Near-duplicates in a Spark DataFrame."""

try:
    import pyarrow  # noqa: F401
    import pyspark
except ModuleNotFoundError as error:
    raise ImportError(f"{error}. Run pip install 'firstcopy[spark]'.") from error

if int(pyspark.__version__.partition(".")[0]) < 4:
    raise ImportError(
        f"firstcopy.spark needs Spark 4.0 or later, and this is {pyspark.__version__}. "
        "Upgrade Spark, or write the frame as Parquet and run firstcopy file on it."
    )

from firstcopy.spark.joining import pairs
from firstcopy.spark.verdicts import deduplicate

__all__ = ["deduplicate", "pairs"]
