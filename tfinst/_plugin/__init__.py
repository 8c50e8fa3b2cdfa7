"""The parts of the mypy plugin."""
