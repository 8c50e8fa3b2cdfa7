"""A released path to `tfinst._binding.builders`."""

from tfinst._binding.builders import *  # noqa: F403
