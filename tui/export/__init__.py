"""Exports that are text for people or pictures of the app: CSV, SVG and asciinema casts."""
