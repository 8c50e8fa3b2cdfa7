"""Lets a field of an `ExtensionType` take what TensorFlow converts, as in `mask: tf.Tensor = True`. No stub can."""

from mypy import nodes, types
from mypy.plugin import AttributeContext, ClassDefContext, Plugin

_BASE = "tensorflow._api.v2.experimental.ExtensionType"
_ANYTHING = types.AnyType(types.TypeOfAny.special_form)


def is_one(plugin: Plugin, fullname: str) -> bool:
    found = plugin.lookup_fully_qualified(fullname) if "." in fullname else None
    return found is not None and isinstance(found.node, nodes.TypeInfo) and found.node.has_base(_BASE)


def convert_defaults(ctx: ClassDefContext) -> None:
    for field in ctx.cls.defs.body:
        if not (isinstance(field, nodes.AssignmentStmt) and field.new_syntax):
            continue
        # A field with no default has a placeholder, and mypy may come here twice.
        if not isinstance(field.rvalue, nodes.TempNode | nodes.CastExpr):
            default, field.rvalue = field.rvalue, nodes.CastExpr(field.rvalue, _ANYTHING)
            field.rvalue.set_line(default)


def convert_assigned(ctx: AttributeContext) -> types.Type:
    """An old mypy does not say whether the field is read or assigned."""
    return _ANYTHING if getattr(ctx, "is_lvalue", False) else ctx.default_attr_type
