"""`Any` under the names that `tensorflow._types` explains.

Those are aliases, and for an argument of such a type mypy takes the first overload. Here that would turn a symbolic
tensor, or another back end's, into a `tf.Tensor`.
"""

from typing import Any as Unknown
from typing import Any as Varies

__all__ = ["Unknown", "Varies"]
