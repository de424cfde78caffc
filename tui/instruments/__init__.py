"""The views of a race beside its curves: the map, and the instruments that see inside a run."""
