"""The protos, their index, and every place that names a node."""
