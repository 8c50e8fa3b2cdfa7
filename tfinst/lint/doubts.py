"""The reasons to stay silent: the object may be another library's, or the code may be probing on purpose."""

import ast

from tfinst.lint import spelling, syntax, uses
from tfinst.lint.module import Module
from tfinst.lint.values import Kind

# fmt: off
MEMBERS = {
    Kind.OP: {
        "colocation_groups", "control_inputs", "device", "experimental_set_type", "from_node_def", "get_attr", "graph",
        "inputs", "name", "node_def", "op_def", "outputs", "run", "skip_input_indices", "traceback", "type", "values",
    },
    Kind.NODE: {"attr", "device", "experimental_debug_info", "experimental_type", "input", "name", "op"},
}
# ONNX has ops of these names too, with other attributes and inputs.
_SHARED_NAMES = {
    "Abs", "Acos", "Acosh", "Add", "ArgMax", "ArgMin", "Asin", "Asinh", "Atan", "Atanh", "BitwiseAnd", "BitwiseOr",
    "BitwiseXor", "Cast", "Ceil", "Concat", "Conv", "Cos", "Cosh", "DepthToSpace", "Div", "Einsum", "Elu", "Equal",
    "Erf", "Exp", "Floor", "Gather", "Greater", "Identity", "If", "IsInf", "LRN", "LeakyRelu", "Less", "Log",
    "LogSoftmax", "MatMul", "Max", "MaxPool", "Mean", "Min", "Mod", "Mul", "Multinomial", "Neg", "NonMaxSuppression",
    "OneHot", "Pad", "Pow", "RandomUniform", "Range", "Reciprocal", "RegexFullMatch", "Relu", "Reshape",
    "ReverseSequence", "Round", "Selu", "Shape", "Sigmoid", "Sign", "Sin", "Sinh", "Size", "Slice", "Softmax",
    "Softplus", "Softsign", "SpaceToDepth", "Split", "Sqrt", "Squeeze", "StringSplit", "Sub", "Sum", "Tan", "Tanh",
    "Tile", "TopK", "Transpose", "Unique", "Where",
}
# fmt: on
_TELLING_MEMBERS = {"get_attr", "node_def", "op_def", "control_inputs", "attr"}
# What tf2onnx's `get_attr` gives has these, and what TensorFlow's gives has none.
_ATTR_PROTO_FIELDS = {"f", "floats", "g", "i", "ints", "s", "strings", "t"}
_ANYTHING = object()


class Doubts:
    def __init__(self, module: Module) -> None:
        self._module = module
        self._mentions: dict[ast.expr, set[object]] = {}

    def is_tensorflow_s(self, subject: uses.Subject) -> bool:
        """For a subject whose type was found equal to the names of TensorFlow's ops."""
        if subject.value.kind is not Kind.UNKNOWN:
            return subject.value.kind is subject.role
        return self._looks_right(subject) and (
            self._module.imports_tensorflow or not _SHARED_NAMES.issuperset(subject.types or ())
        )

    def names_an_op_type(self, use: uses.TypeName) -> bool:
        """Whether a string that is no op's name was meant as one. That takes more proof than the other checks need."""
        value, is_imported = use.subject.value, self._module.imports_tensorflow
        if value.kind is not Kind.UNKNOWN:
            return value.kind is use.subject.role and (is_imported or spelling.is_camel_case(use.name))
        is_telling = value.step == "op" or not _TELLING_MEMBERS.isdisjoint(value.parts)
        return is_imported and is_telling and spelling.is_camel_case(use.name) and self._looks_right(use.subject)

    def _looks_right(self, subject: uses.Subject) -> bool:
        """Whether the code uses only members that TensorFlow's class has. A proto's methods start with a capital."""
        used = {step for step in subject.value.parts if isinstance(step, str) and step[0].islower()}
        attrs = (part for step, part in subject.value.parts.items() if isinstance(step, tuple) and step[0] != "[]")
        gives_protos = any(not _ATTR_PROTO_FIELDS.isdisjoint(attr.parts) for attr in attrs)
        return used <= MEMBERS[subject.role] and not gives_protos and not self._module.has_lookalikes

    def is_probed(self, subject: uses.Subject, wanted: str) -> bool:
        """Code that serves several versions of TensorFlow asks first, or catches the error."""
        return subject.is_caught or self.is_tested(subject, wanted)

    def is_tested(self, subject: uses.Subject, *wanted: object) -> bool:
        """Whether a condition on the way here mentions a version, or one of these constants or `.members`."""
        return any(not self._mentioned(test).isdisjoint((*wanted, _ANYTHING)) for test, _ in subject.tests)

    def _mentioned(self, test: ast.expr) -> set[object]:
        if test not in self._mentions:
            found = self._mentions[test] = set()
            pending, names = [test], set()
            for root in pending:
                nodes = syntax.walk([root])
                reads = {part for node in nodes for part in _read_by(node)}
                for node in (node for node in nodes if node not in reads):
                    if isinstance(node, ast.Constant):
                        found.add(node.value)
                    elif "version" in syntax.last_name(node).lower():
                        found.add(_ANYTHING)
                    elif isinstance(node, ast.Attribute):
                        found.add(f".{node.attr}")
                    elif isinstance(node, ast.Name) and node.id not in names:
                        # As in `has_bias = len(op.inputs) > 2`.
                        names.add(node.id)
                        pending += self._module.assigned(node.id)
        return self._mentions[test]


def _read_by(node: ast.AST) -> list[ast.expr]:
    """The parts of a read, such as `op.inputs[2]` or `op.get_attr("a")`. To read is not to ask if it is there."""
    match node:
        case ast.Subscript() if not isinstance(node.slice, ast.Slice):
            return [node.value, node.slice]
        case ast.Call(func=ast.Attribute(attr="get_attr")):
            return node.args
    return []
