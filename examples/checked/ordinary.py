"""Ordinary TensorFlow, with no import of tfinst. Installing tfinst is all it takes for mypy to see these mistakes."""

import tensorflow as tf


@tf.function
def top_scores(logits: tf.Tensor, k: int = 3) -> tf.Tensor:
    return tf.math.top_k(tf.nn.softmax(logits), k).values


def mistakes(logits: tf.Tensor) -> None:
    print(tf.nn.relux(logits))
    print(tf.math.top_k(logits).shape)
    print(tf.reduce_sum(logits, keep_dims=True))
    print(top_scores(logits, count=3))
