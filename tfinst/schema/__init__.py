"""What an op's definition means. Importing this package does not import TensorFlow."""

from tfinst.schema.definition import Arg, Attr, Op

__all__ = ["Arg", "Attr", "Op"]
