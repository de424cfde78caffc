"""The algorithms, in NumPy. Nothing here knows of terminals or files of results."""
