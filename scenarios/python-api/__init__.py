"""A playground for neural-network optimization."""
