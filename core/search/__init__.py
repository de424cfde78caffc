"""Hyperparameter search: spaces, strategies and the leaderboard."""
