"""Taking a run out of optplay: as a PyTorch script, as weights, or as a scenario."""
