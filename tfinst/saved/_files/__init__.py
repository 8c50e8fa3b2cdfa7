"""Reading, writing, and the weights on disk."""
