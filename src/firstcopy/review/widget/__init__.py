"""The script that warns an author while they type, and what answers it."""

from firstcopy.review.widget.articles import Known, known
from firstcopy.review.widget.endpoints import application

__all__ = ["Known", "application", "known"]
