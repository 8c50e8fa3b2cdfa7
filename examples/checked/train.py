"""No annotations, and nothing here is run: the lint follows the code, and asks TensorFlow about each call."""

import keras
import tensorflow as tf

(images, labels), _ = keras.datasets.mnist.load_data()
weights = tf.Variable(tf.random.normal([128, 10]))


def classify(batch):
    flat = tf.reshape(tf.cast(batch, tf.float32), [-1, 28 * 28])
    return tf.matmul(flat, weights)


for batch in tf.data.Dataset.from_tensor_slices(images).batch(32):
    scores = classify(batch)
