"""Scenarios: their format, playing them, their records and exports."""
