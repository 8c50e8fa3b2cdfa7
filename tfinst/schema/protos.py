"""A released path to `tfinst._binding.protos`."""

from tfinst._binding.protos import *  # noqa: F403
