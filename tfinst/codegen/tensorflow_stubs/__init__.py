"""Renders `tensorflow-stubs` from the installed TensorFlow."""
