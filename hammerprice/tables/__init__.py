"""Tables as people save them: reading files and request bodies, and writing results."""
