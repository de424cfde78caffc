"""Networks on the runs axis: every array's first axis counts runs."""
