import pytest

from firstcopy.errors import FirstcopyError
from firstcopy.spark import deduplicate
from tests.matching.helpers import story
from tests.spark.helpers import session


def test_ids_that_name_no_events_are_refused_or_taken_for_labels():
    rows = [(n, n // 4, story(n % 25)) for n in range(40)]
    with session("local[1]") as spark:
        frame = spark.createDataFrame(rows, "n long, id long, text string")
        with pytest.raises(FirstcopyError, match=" of 40 events have the id"):
            deduplicate(frame, "n")
        with pytest.raises(FirstcopyError, match="no id in any"):
            deduplicate(frame, "n", id="guid")
        assert deduplicate(frame, "n", revisions="ignore").where("reason = 'exact'").count() == 15
