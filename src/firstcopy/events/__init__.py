"""Bytes to events: formats, fields, times and markup."""
