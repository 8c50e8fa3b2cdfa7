"""The library's functions, and the operators, members and items of tensors, arrays, shapes and dtypes."""

import ast
import builtins
import re
from collections.abc import Sequence

from tfinst.lint._engine.containers import Stream
from tfinst.lint._engine.domain import Call, Domain, Operator
from tfinst.lint._engine.syntax import Located
from tfinst.lint._engine.values import NONE, UNKNOWN, Const, Global, Object, Tuple, Value, some
from tfinst.lint._tensors import allowed, messages, terms, values
from tfinst.lint._tensors.asker import Asker
from tfinst.lint._tensors.switches import Switch
from tfinst.lint._tensors.terms import HOLE, Hole, Tensor
from tfinst.lint._tensors.values import DType, Fields, Shape, Tracked

_OPERATORS = {
    ast.Add: "add", ast.Sub: "sub", ast.Mult: "mul", ast.Div: "truediv", ast.FloorDiv: "floordiv", ast.Mod: "mod",
    ast.Pow: "pow", ast.MatMult: "matmul", ast.BitAnd: "and_", ast.BitOr: "or_", ast.BitXor: "xor", ast.USub: "neg",
    ast.Invert: "invert", ast.Eq: "eq", ast.NotEq: "ne", ast.Lt: "lt", ast.LtE: "le", ast.Gt: "gt", ast.GtE: "ge",
}  # fmt: skip
# Their other arguments say something of the result, whatever the first is.
_TAKE_ANYTHING = re.compile(
    r"tensorflow\.((dtypes\.)?cast|reshape|ensure_shape|shape|image\.convert_image_dtype|\w+\.decode_\w+)"
)
_NEED_NO_TENSOR = re.compile(r"numpy\.(zeros|ones|empty|random\.\w+)|.*\.[A-Z]\w*")
_CLASSES = {"tensorflow.Tensor": "tensor", "tensorflow.Variable": "variable", "numpy.ndarray": "array"}
_MOST_UNPACKED = 32


class Operations(Domain):
    def __init__(self, asker: Asker) -> None:
        self._asker, self._run = asker, asker.run

    def exports(self, name: str) -> bool:
        module, _, member = name.rpartition(".")
        is_of_keras = values.canonical(f"{module}.") in ("keras.layers.", "keras.models.")
        is_known = allowed.is_allowed(values.canonical(name)) or member in ("Model", "Sequential", "Layer", "Lambda")
        return is_of_keras and is_known and not hasattr(builtins, member)

    def call(self, call: Call) -> Value | None:
        name, owner = values.canonical(call.name), call.receiver
        if not call.is_complete:
            return None
        if isinstance(owner, Tracked):
            return self._method(call, owner)
        if isinstance(owner, Shape) and call.method == "as_list":
            return self._run.collection(list, _dims(owner))
        if isinstance(owner, Fields) and not owner.is_tuple:
            return dict(zip(owner.names, owner.items, strict=True)).get(call.method)
        if name in ("numpy.random.default_rng", "numpy.random.RandomState"):
            return Global("numpy.random")  # Its methods take what the module's functions do.
        if name == "tensorflow.io.read_file":
            return self._asker.value(Tensor("string", ()), call.node.lineno)
        if call.args and (known := self._of_python(call, name, call.args[0])):
            return known
        return self._function(call, name) if allowed.is_allowed(name) and not name.startswith("builtins.") else None

    def _function(self, call: Call, name: str) -> Value:
        arguments = list(call.args)
        if name == "keras.callbacks.ModelCheckpoint":
            return self._checkpoint(call, name)
        if arguments and self._asker.term(arguments[0]) is HOLE:
            if _TAKE_ANYTHING.fullmatch(name):
                arguments[0] = Tracked(Tensor("string" if "decode_" in name else None, None), 0, 0)
            elif not _NEED_NO_TENSOR.fullmatch(name):
                return self._asker.lost(call.node, messages.label(call.node, name), arguments)
        self._run.forget(value for value in call.operands() if self._asker.term(value) is HOLE)
        return self._asker.call(call.node, name, arguments, dict(call.keywords))

    def _checkpoint(self, call: Call, name: str) -> Value:
        """Only the end of the path is checked, so the worker is given no more."""
        path = call.argument(0, "filepath")
        end = re.split(r"[/\\]", path.value)[-1] if isinstance(path, Const) and isinstance(path.value, str) else HOLE
        keywords = {key: value for key, value in call.keywords.items() if key != "filepath"}
        return self._asker.call(call.node, name, [end, *call.args[1:]], keywords)

    def _of_python(self, call: Call, name: str, first: Value) -> Value | None:
        match name, first:
            case "builtins.len", Shape(dims):
                return Const(len(dims))
            case "builtins.len", Tracked(Tensor(shape=(int(length), *_))):
                return Const(length)
            case "builtins.int", Tracked(Tensor(shape=(), elements=(int(number),))):
                return Const(int(number))
            case "builtins.abs", Tracked():
                return self._asker.call(call.node, "operator.abs", [first])
            case "builtins.isinstance", Tracked(Tensor(shape=tuple(), kind="tensor" | "array" | "variable" as kind)):
                return _is_instance(kind, first, call.args[-1])
            case "tensorflow.is_tensor", Tracked(Tensor(kind="tensor" | "array" | "variable" as kind)):
                return Const(kind != "array")
            case "keras.ops.shape", Tracked(Tensor(shape=tuple(dims))):
                # A size that is known only to the program is an int there, not the tensor that a placeholder gives.
                return Tuple(_dims(Shape(dims)))
        return None

    def _method(self, call: Call, owner: Tracked) -> Value | None:
        name, arguments = call.method, call.args
        if owner.tensor.kind == "array":
            if name in ("reshape", "transpose") and len(arguments) > 1:
                arguments = (Tuple(arguments),)
            function = f"numpy.{name}"
        elif name == "numpy" and owner.tensor.kind != "symbolic":
            return Object() if owner.tensor.dtype in ("string", "bfloat16") else owner.changed(kind="array")
        elif name == "get_shape":
            return self.attribute(call.node, owner, "shape")
        else:
            function = f"method.{name}" if owner.tensor.kind in ("variable", "weight") else ""
        if allowed.is_allowed(function):
            return self._asker.call(call.node, function, [owner, *arguments], dict(call.keywords))
        return None

    def attribute(self, node: Located, owner: Value, name: str) -> Value | None:
        match owner, name:
            case Tracked(Tensor(shape=tuple(dims), kind="array")), "shape":
                return Tuple(tuple(some(int) if dim is None else Const(dim) for dim in dims))
            case Tracked(Tensor(shape=tuple(dims), kind=kind)), "shape":
                return Shape(dims, may_be_tuple=kind == "symbolic")
            case Tracked(Tensor(dtype=str(dtype), kind=kind)), "dtype":
                return DType(dtype, "numpy" if kind == "array" else "tensorflow")
            case (Tracked(Tensor(shape=tuple(dims))), "ndim") | (Shape(dims), "rank" | "ndims"):
                return Const(len(dims))
            case Tracked(Tensor(kind="array")), "T":
                return self._asker.call(node, "numpy.transpose", [owner])
            case DType(), "base_dtype":
                return owner
            case DType(dtype), "name":
                return Const(dtype)
            case DType(dtype), "is_floating" | "is_integer":
                return Const(bool(re.match("b?float" if name == "is_floating" else "u?int", dtype)))
            case Fields(names, items, is_tuple=True), _ if name in names:
                return items[names.index(name)]
        return None

    def item(self, node: Located, owner: Value, key: Value) -> Value | None:
        position = self._asker.term(key) if isinstance(owner, Shape | Fields | Tracked) else HOLE
        match owner:
            case Shape(dims, may_be_tuple) if isinstance(position, slice):
                if all(bound is None or type(bound) is int for bound in terms.leaves(position)) and position.step != 0:
                    return Shape(dims[position], may_be_tuple)
            case Shape() | Fields() if type(position) is int:
                items = _dims(owner) if isinstance(owner, Shape) else owner.items
                return items[position] if -len(items) <= position < len(items) else None
            case Tracked() if Switch.DTYPES not in self._asker.switches or owner.tensor.kind == "array":
                # What enables NumPy's dtypes enables its indexing too.
                return self._asker.call(node, "operator.getitem", [owner, key])
        return None

    def operate(self, node: Located, operator: Operator, operands: Sequence[Value]) -> Value | None:
        name = _OPERATORS.get(type(operator))
        tensors = [operand for operand in operands if isinstance(operand, Tracked)]
        if not name:
            return None
        if not tensors:
            return self._on_descriptions(name, operands)
        if name in ("eq", "ne") and NONE in operands:
            return None
        left = operands[0]
        if isinstance(node, ast.AugAssign) and isinstance(left, Tracked) and left.tensor.kind != "tensor":
            if left.tensor.kind == "array" and left.tensor.shape != ():
                # It is changed in place, unless the other side is a tensor and takes over.
                other = self._asker.term(operands[1])
                return left if other is not HOLE and getattr(other, "kind", "array") == "array" else Object()
            if left.tensor.kind in ("variable", "weight"):
                return Object()
        return self._asker.call(node, f"operator.{name}", operands)

    def _on_descriptions(self, name: str, operands: Sequence[Value]) -> Value | None:
        if not any(isinstance(operand, Shape | DType) for operand in operands):
            return self._on_numbers(name, operands)
        sides = [self._plain(operand) for operand in operands]
        if name == "add" and all(isinstance(side, tuple) for side in sides):
            dims = tuple(dim if type(dim) is int else None for side in sides for dim in side)
            return Shape(dims, may_be_tuple=True) if all(dim is None or dim >= 0 for dim in dims) else None
        # A shape may be a tuple, which is never equal to a list.
        has_list = any(isinstance(self._asker.term(operand), list) for operand in operands)
        if name in ("eq", "ne") and not (has_list or terms.has_holes(sides)) and type(sides[0]) is type(sides[1]):
            return Const((sides[0] == sides[1]) == (name == "eq"))
        return None

    def _on_numbers(self, name: str, operands: Sequence[Value]) -> Value | None:
        """The engine does not know that `np.pi` is a float."""
        if name not in ("add", "sub", "mul", "truediv", "neg") or not any(type(each) is Global for each in operands):
            return None
        numbers = (self._asker.term(operand) for operand in operands)
        is_float = all(type(number) in (int, float) or number in (Hole.INT, Hole.FLOAT) for number in numbers)
        return some(float) if is_float else None

    def _plain(self, value: Value) -> terms.Term:
        """A shape as a tuple, and one of TensorFlow's dtypes as its name."""
        match term := self._asker.term(value):
            case terms.Shape(dims):
                return dims
            case list():
                return tuple(term)
            case terms.Name(path) if path.startswith("tensorflow."):
                return self._plain(Const(path.rpartition(".")[2]))
            case str() if re.fullmatch(allowed.DTYPE, term):
                return {"half": "float16", "double": "float64"}.get(term, term)
        return term if isinstance(term, tuple) else HOLE

    def iterate(self, node: Located, iterable: Value) -> Value | None:
        match iterable:
            case Shape():
                return Stream(_dims(iterable))
            case Fields(items=items, is_tuple=True):
                return Stream(items)
            case Tracked(Tensor(shape=(length, *rest), kind=kind, elements=elements)) if kind != "symbolic":
                row = iterable.changed(shape=tuple(rest), kind="array" if kind == "array" else "tensor")
                if length is None or length > _MOST_UNPACKED or isinstance(node, ast.For):
                    return Stream(None, row)
                if elements and not rest:
                    return Stream(tuple(row.changed(elements=(element,)) for element in elements))
                return Stream((row,) * length)
        return None

    def truth(self, node: ast.expr, value: Value) -> Value | None:
        match value:
            case Tracked(Tensor(shape=(), elements=(int(element),))):
                return Const(bool(element))
        return None


def _dims(shape: Shape) -> tuple[Value, ...]:
    """One that is unknown may be None."""
    return tuple(UNKNOWN if dim is None else Const(dim) for dim in shape.dims)


def _is_instance(kind: str, value: Tracked, classes: Value) -> Value | None:
    wanted = classes.items if isinstance(classes, Tuple) else (classes,)
    names = [values.canonical(each.name) if isinstance(each, Global) else "" for each in wanted]
    # NumPy's scalars are no arrays, and its float64 is a float.
    if kind == "array" and value.tensor.shape == ():
        return None
    if any(_CLASSES.get(name) == kind for name in names):
        return Const(True)
    others = r"builtins\.(list|tuple|dict|int|float|str)|tensorflow\.(Ragged|Sparse)Tensor"
    return Const(False) if all(name in _CLASSES or re.fullmatch(others, name) for name in names) else None
