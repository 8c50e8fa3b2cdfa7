"""What holds for a whole file: its imports, its constants and the gradients that it registers."""

import ast
import bisect
import re
from collections import Counter, defaultdict
from functools import cached_property

from tfinst.lint import syntax
from tfinst.lint.values import COLLECTION_OF, Kind

# Outside a gradient function, code that has none of these words has no finding.
_CLUE = re.compile(r"\.(?:type|op|get_attr|attr)\b|NodeDef\(|Operation\(")
_CLASS_KINDS = {"Operation": Kind.OP, "NodeDef": Kind.NODE, "Tensor": Kind.TENSOR}
_VAGUE_HINTS = {"Any", "object", "list", "tuple", "dict", "set", "List", "Sequence", "Iterable"}


def may_have_findings(source: str) -> bool:
    return "RegisterGradient" in source or bool(_CLUE.search(source))


class Module:
    def __init__(self, source: str, tree: ast.Module) -> None:
        self.source, self.tree = source, tree
        self._imports: dict[str, str] = {}
        self._assigned: dict[str, list[ast.expr]] = defaultdict(list)
        self._definitions: dict[str, list[ast.AST]] = defaultdict(list)
        self._statements = list(syntax.statements(tree))
        for statement in self._statements:
            self._note(statement)

    def _note(self, statement: ast.AST) -> None:
        match statement:
            case ast.Assign(targets=[ast.Name(id=name)], value=value):
                self._assigned[name].append(value)
            case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
                self._definitions[statement.name].append(statement)
            case ast.AnnAssign(target=ast.Name(id=name), value=ast.expr() as value):
                self._assigned[name].append(value)
            case ast.Import():
                for alias in statement.names:
                    root = alias.name.partition(".")[0]
                    self._imports[alias.asname or root] = alias.name if alias.asname else root
            case ast.ImportFrom():
                for alias in statement.names:
                    path = f"{statement.module or ''}.{alias.name}"
                    self._imports[path if alias.name == "*" else alias.asname or alias.name] = path

    @cached_property
    def lines(self) -> list[str]:
        return self.source.split("\n")

    def has_clue(self, node: ast.stmt | ast.Module) -> bool:
        """Whether a walk of it could find anything."""
        if isinstance(node, ast.Module):
            return bool(self._clue_lines)
        first = bisect.bisect_left(self._clue_lines, node.lineno)
        return first < bisect.bisect_right(self._clue_lines, node.end_lineno or node.lineno)

    @cached_property
    def _clue_lines(self) -> list[int]:
        numbers = [function.lineno for function in self.gradients]
        number, position = 1, 0
        for clue in _CLUE.finditer(self.source):
            number, position = number + self.source.count("\n", position, clue.start()), clue.start()
            numbers.append(number)
        return sorted(numbers)

    @cached_property
    def imports_tensorflow(self) -> bool:
        return any(map(_is_in_tensorflow, self._imports.values()))

    @cached_property
    def has_lookalikes(self) -> bool:
        """Whether other nodes may be about that look like TensorFlow's, as tf2onnx's do in nearly every member."""
        return "get_attr" in self._definitions or any("onnx" in path for path in self._imports.values())

    def assigned(self, name: str) -> list[ast.expr]:
        """All that is assigned to a name, in any scope."""
        return self._assigned.get(name, [])

    def full_name(self, expression: ast.expr, seen: frozenset[str] = frozenset()) -> str:
        """Through imports, aliases and casts. It starts with `?` if the file does not say where the name is from."""
        match expression:
            case ast.Attribute():
                return f"{self.full_name(expression.value, seen)}.{expression.attr}"
            case ast.Call(args=[_, value]) if syntax.last_name(expression.func) == "cast":
                return self.full_name(value, seen)
            case ast.Name(id=name) if name in self._imports or name in self._definitions:
                return self._imports.get(name, name)
            case ast.Name(id=name):
                values = self.assigned(name)
                alias = self.full_name(values[0], seen | {name}) if len(values) == 1 and name not in seen else "?"
                return f"?.{name}" if alias == "?" else alias
        return "?"

    def kind_of_class(self, expression: ast.expr | None) -> Kind:
        """The kind of what is annotated so, or made by calling this."""
        match expression:
            case ast.Name() | ast.Attribute():
                path = self.full_name(expression)
                name = path.rpartition(".")[2]
                if _is_in_tensorflow(path) or (path.startswith("?.") and name == "NodeDef"):
                    return _CLASS_KINDS.get(name, Kind.UNKNOWN)
                return Kind.UNKNOWN if name in _VAGUE_HINTS or path.startswith("?.") else Kind.FOREIGN
            case ast.Constant(value=str(text)):
                try:
                    return self.kind_of_class(ast.parse(text, mode="eval").body)
                except (SyntaxError, ValueError):
                    return Kind.UNKNOWN
            case ast.BinOp():
                return self._kind_of_union([expression.left, expression.right])
            case ast.Subscript(value=generic, slice=inside):
                arguments = inside.elts if isinstance(inside, ast.Tuple) else [inside]
                if syntax.last_name(generic) in ("Optional", "Union"):
                    return self._kind_of_union(arguments)
                is_mapping = syntax.last_name(generic).endswith(("dict", "Dict", "Mapping"))
                return COLLECTION_OF.get(self._kind_of_union(arguments[-1:] if is_mapping else arguments), Kind.UNKNOWN)
        return Kind.UNKNOWN

    def _kind_of_union(self, hints: list[ast.expr]) -> Kind:
        kinds = {self.kind_of_class(hint) for hint in hints if getattr(hint, "value", hint) not in (None, ...)}
        return kinds.pop() if len(kinds) == 1 else Kind.FOREIGN if Kind.FOREIGN in kinds else Kind.UNKNOWN

    def literals(self, expression: ast.expr) -> list[ast.expr] | None:
        """The items of a collection that is written out, here or in a constant."""
        match expression:
            case ast.Tuple(elts=items) | ast.List(elts=items) | ast.Set(elts=items):
                return items
            case ast.Dict(keys=keys):
                return [key or expression for key in keys]
            case ast.Call(func=ast.Name(id="frozenset" | "set" | "tuple" | "list"), args=[collection]):
                return self.literals(collection)
            case ast.Name():
                value = self.constant(expression)
                return None if any(isinstance(node, ast.Name) for node in _outer(value)) else self.literals(value)
        return None

    def constant(self, expression: ast.expr) -> ast.expr:
        """What a name stands for, if it is bound once and never changed; else the expression itself."""
        if isinstance(expression, ast.Name) and len(values := self.assigned(expression.id)) == 1:
            return values[0] if self._changes[expression.id] == 1 else expression
        return expression

    @cached_property
    def _nodes(self) -> list[ast.AST]:
        return syntax.walk([self.tree])

    @cached_property
    def _changes(self) -> Counter[str | None]:
        changes = Counter(map(syntax.bound_name, self._nodes))
        for target in filter(None, map(syntax.changed, self._nodes)):
            changes[syntax.last_name(target.value if isinstance(target, ast.Subscript) else target)] += 1
        return changes

    @cached_property
    def override_names(self) -> set[str | None]:
        """The strings that may be what an override map sends an op to. Those may be any name."""
        if "override" not in self.source and "_gradient_op_type" not in self.source:
            return set()
        values = [value for node in self._nodes if isinstance(node, ast.Dict) for value in node.values]
        values += [node.value for node in self._nodes if isinstance(node, ast.keyword | ast.DictComp | ast.Assign)]
        return {syntax.string(self.constant(value)) for value in values} - {None}

    @cached_property
    def gradients(self) -> dict[syntax.Function, list[ast.Call]]:
        """Each function that is given to `RegisterGradient`, as a decorator or in a call, with those calls."""
        found: dict[syntax.Function, list[ast.Call]] = defaultdict(list)
        for statement in self._statements if "RegisterGradient" in self.source else ():
            function: ast.AST | None
            match statement:
                case ast.FunctionDef(decorator_list=calls):
                    function = statement
                case (
                    ast.Expr(value=ast.Call(func=call, args=[function]))
                    | ast.Assign(value=ast.Call(func=call, args=[function]))
                ):
                    calls = [call]
                    if isinstance(function, ast.Name) and len(named := self._definitions.get(function.id, [])) == 1:
                        function = named[0]
                case _:
                    continue
            if isinstance(function, ast.FunctionDef | ast.Lambda):
                for call in calls:
                    if isinstance(call, ast.Call) and self._is_registration(call.func, function):
                        found[function].append(call)
        return dict(found)

    def _is_registration(self, callee: ast.expr, function: syntax.Function) -> bool:
        path = self.full_name(callee)
        if "RegisterGradient" not in (path.rpartition(".")[2], syntax.last_name(callee)):
            return False
        # Caffe2 has one too, and a bare name is this file's own function or class.
        is_tensorflow_s = path.startswith("?") or ("." in path and self.imports_tensorflow)
        return is_tensorflow_s or self.takes_an_operation(function)

    def takes_an_operation(self, function: syntax.Function) -> bool:
        return any(self.kind_of_class(first.annotation) is Kind.OP for first in syntax.parameters(function)[:1])


def _is_in_tensorflow(path: str) -> bool:
    return not {"tensorflow", "tf", "tfinst"}.isdisjoint(path.split("."))


def _outer(value: ast.expr) -> list[ast.expr]:
    """What `literals` would go on to. A name there could lead back to where it began."""
    return _outer(value.args[0]) if isinstance(value, ast.Call) and value.args else [value]
