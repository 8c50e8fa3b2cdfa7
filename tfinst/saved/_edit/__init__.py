"""Every change to a model's protos."""
