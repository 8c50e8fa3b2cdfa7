"""Turns a definition into classes, builders and attribute values, for either family."""
