"""A released path to `tfinst.hints`."""

from tfinst.hints import *  # noqa: F403
