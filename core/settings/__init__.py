"""The one vocabulary of scenario files, options, forms, search spaces and cues."""
