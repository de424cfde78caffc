"""The full-screen app: its frame, tabs, help and palette."""
