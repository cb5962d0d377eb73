"""The script that warns an author while they type, and what answers it."""

from firstcopy.review.widget.endpoints import application
from firstcopy.review.widget.notices import Known

__all__ = ["Known", "application"]
