"""Plain-text reports, for when there is no full-screen app."""
