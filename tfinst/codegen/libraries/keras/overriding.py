"""The methods that people override with other parameters than Keras's. `_overriding.pyi` has the decorators."""

import inspect
from fnmatch import fnmatchcase

from tfinst.codegen.stubs.functions import Definition

_DECORATORS = {
    # These must stay functions, for checkers to find their results.
    "hook": "__call__ __getitem__ __iter__ call from_config",
    "overridable": """
        adapt apply apply_gradients build compile compute_* evaluate export fit get_config get_initial_state
        get_quantization_layer_structure load_weights on_* predict reset_state result save save_weights summary
        transform_* update_state *_on_batch *_step
    """,
}


def decorator(definition: Definition) -> str:
    for name, patterns in _DECORATORS.items():
        if is_method(definition) and any(fnmatchcase(definition.name, pattern) for pattern in patterns.split()):
            return name
    return ""


def is_method(definition: Definition) -> bool:
    """And no property or constructor."""
    if not definition.owner or definition.name == "__init__":
        return False
    return not isinstance(inspect.getattr_static(definition.owner, definition.name), property)
