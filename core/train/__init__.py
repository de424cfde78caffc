"""The stepping engine, and what can be measured of a run."""
