"""Dtypes and shapes: what may be asked of TensorFlow, and the worker process that asks it."""
