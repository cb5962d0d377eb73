"""The script that warns an author while they type, and what answers it."""

from firstcopy.web.widget.articles import Known, known
from firstcopy.web.widget.endpoints import application

__all__ = ["Known", "application", "known"]
