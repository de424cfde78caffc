"""One search strategy a file. A file added here is found without being listed."""
