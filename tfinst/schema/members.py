"""A released path to `tfinst._binding.members`."""

from tfinst._binding.members import *  # noqa: F403
