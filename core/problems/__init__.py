"""What is optimized: landscapes, formulas, datasets and the user's tables."""
