"""Ordinary Keras, with no import of tfinst. Installing tfinst is all it takes for mypy to see these mistakes."""

import keras
import numpy as np

model = keras.Sequential([keras.Input((784,)), keras.layers.Dense(10, activation="softmax")])
images, labels = np.ones((32, 784)), np.ones(32)


def mistakes() -> None:
    model.compile(keras.optimizers.Adam(lr=0.1), "sparse_categorical_crossentropy")
    print(model.fit(images, labels)["loss"])
    print(model.predict(images).numpy())
