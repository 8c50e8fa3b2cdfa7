"""Helpers that tests share. The oracles here use TensorFlow alone, never tfinst."""
