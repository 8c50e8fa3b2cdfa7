"""Walks a library that it is handed, and writes its stubs. It knows no library by name."""
