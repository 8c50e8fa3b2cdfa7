"""What TensorFlow would refuse, or compute wrongly."""
