"""All that hands a graph to TensorFlow: freezing and shapes."""
