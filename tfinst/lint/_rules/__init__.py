"""What the lint knows of TensorFlow and Keras: a `Rule` for each family of findings, and what they share."""
