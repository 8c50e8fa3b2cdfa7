"""A released path to `tfinst._binding.values`."""

from tfinst._binding.values import *  # noqa: F403
