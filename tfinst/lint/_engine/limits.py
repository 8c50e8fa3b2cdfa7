"""Past one of these, a result is unknown. The manual states them."""

MOST_CALLS_DEEP = 12
MOST_UNROLLED = 32
"""The passes of a loop, times those of the unrolled loops around it."""
MOST_PASSES = 10
"""To a fixed point."""
LOOP_ALLOWANCE = 2
"""Calls are no longer followed once the steps are used up, and loops once this many times as many are."""
_STEPS_PER_LINE = 20
_STEPS_AT_THE_TOP = 20_000
_STEPS_IN_A_FUNCTION = 300


def steps(lines: int, is_top_level: bool) -> int:
    """How many statements may be followed from one start. The top level is the whole program, and so gets more."""
    return lines * _STEPS_PER_LINE + (_STEPS_AT_THE_TOP if is_top_level else _STEPS_IN_A_FUNCTION)
