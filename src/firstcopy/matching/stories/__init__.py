"""Stories: which earlier event a kept one retells, and how."""
