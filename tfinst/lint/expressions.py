"""Evaluates expressions to values, narrows op types by conditions, and notes each use of an op."""

import ast
from collections.abc import Callable, Iterable
from typing import Any

from tfinst.lint import syntax, uses
from tfinst.lint.module import Module
from tfinst.lint.values import COLLECTION_OF, ITEM_OF, Kind, State, Value

_TYPE_MEMBERS = {"type": Kind.OP, "op": Kind.NODE}
_METHOD_KINDS = {
    "get_operations": Kind.OPS,
    "consumers": Kind.OPS,
    "get_operation_by_name": Kind.OP,
    "create_op": Kind.OP,
    "get_tensor_by_name": Kind.TENSOR,
}
_OVERWRITING = {"CopyFrom", "MergeFrom", "ParseFromString", "MergeFromString"}
_SAME_ITEMS = {"list", "tuple", "set", "sorted", "reversed", "iter"}


class Evaluator:
    def __init__(self, module: Module) -> None:
        self.module = module
        self.uses: list[uses.Use] = []
        self.state = State()
        self.is_caught = False
        # Names that other functions may bind at any time.
        self.volatile: set[str] = set()
        self._free: dict[str, Value] = {}
        self._handlers: dict[type, Callable[[Any], Value | None]] = {
            ast.Name: self._name,
            ast.Constant: lambda _: None,
            ast.Attribute: self._attribute,
            ast.Subscript: self._subscript,
            ast.Call: self._call,
            ast.NamedExpr: self._named,
            ast.IfExp: self._choice,
            ast.Lambda: self.function,
            **dict.fromkeys((ast.Compare, ast.BoolOp), self._condition),
            **dict.fromkeys((ast.ListComp, ast.SetComp, ast.GeneratorExp, ast.DictComp), self._comprehension),
        }

    def function(self, function: syntax.Function) -> None:
        raise NotImplementedError

    def evaluate(self, expression: ast.expr) -> Value:
        if handler := self._handlers.get(type(expression)):
            return handler(expression) or Value()
        self.visit(syntax.children(expression))
        return Value()

    def visit(self, nodes: Iterable[ast.AST]) -> None:
        """Evaluate for the uses alone. It does not recurse, since a sum may have thousands of terms."""
        pending = list(nodes)[::-1]
        while pending:
            node = pending.pop()
            if handler := self._handlers.get(type(node)):
                handler(node)
            else:
                pending += syntax.children(node)[::-1]

    def subject(self, value: Value, role: Kind) -> uses.Subject:
        return uses.Subject(value, role, self.state.types.get(value.holder), self.state.tests, self.is_caught)

    def item(self, collection: Value) -> Value:
        """Any one item."""
        return self.state.like(ITEM_OF.get(collection.kind, Kind.UNKNOWN), self.state.types.get(collection))

    def bind(self, target: ast.expr, value: Value, source: ast.expr | None = None) -> None:
        match target:
            case ast.Name():
                self.state.bound[target.id] = value
            case ast.Tuple() | ast.List():
                if op := value.owner_by("inputs", "outputs"):
                    self.uses.append(uses.Unpacking(target, self.subject(op, Kind.OP), str(value.step)))
                for item in target.elts:
                    self.bind(item, Value() if isinstance(item, ast.Starred) else self.item(value))
            case ast.Starred():
                self.bind(target.value, value)
            case ast.Attribute():
                owner = self.evaluate(target.value)
                if target.attr in _TYPE_MEMBERS:
                    self._retype(owner, _TYPE_MEMBERS[target.attr], source)
                if syntax.string(source) is None:
                    self.state.bound[owner.part(target.attr)] = value
            case ast.Subscript():
                self._subscript(target)
                self.forget(target.value)

    def forget(self, place: ast.expr | str) -> None:
        """Let a name or a part hold another object of the same kind."""
        if isinstance(place, str | ast.Name):
            name = place if isinstance(place, str) else place.id
            self.state.bound[name] = Value(self.state.bound[name].kind if name in self.state.bound else Kind.UNKNOWN)
        elif isinstance(place, ast.Subscript):
            self.forget(place.value)
        elif isinstance(place, ast.Attribute) and place.attr != "attr":
            count = len(self.uses)
            part = self.evaluate(place.value).part(place.attr)
            del self.uses[count:]
            self.state.bound[part] = Value(part.kind)

    def _retype(self, node: Value, role: Kind, source: ast.expr | None) -> None:
        name = syntax.string(source)
        node.assigned_types |= {name if name and role is Kind.NODE else ""}
        if source and name:
            self.uses.append(uses.TypeName(source, self.subject(node, role), name))

    def _name(self, name: ast.Name) -> Value | None:
        if name.id in self.volatile:
            return None
        return self.state.bound.get(name.id) or self._free.get(name.id) or self._free.setdefault(name.id, Value())

    def _attribute(self, attribute: ast.Attribute) -> Value:
        part = self.evaluate(attribute.value).part(attribute.attr)
        return self.state.bound.get(part, part)

    def _subscript(self, subscript: ast.Subscript) -> Value:
        collection, key = self.evaluate(subscript.value), self.evaluate(subscript.slice)
        if isinstance(subscript.slice, ast.Slice):
            return self.state.like(collection.kind, self.state.types.get(collection))
        position, name = syntax.integer(subscript.slice), syntax.string(subscript.slice)
        if position is not None and (op := collection.owner_by("inputs", "outputs")):
            self.uses.append(uses.SlotRead(subscript, self.subject(op, Kind.OP), str(collection.step), position))
        if name and (node := collection.owner_by("attr")):
            self.uses.append(uses.AttrRead(subscript, self.subject(node, Kind.NODE), name))
        item = collection.part(("[]", name or (key if position is None else position)))
        if collection in self.state.types:
            self.state.types.setdefault(item, self.state.types[collection])
        return item

    def _call(self, call: ast.Call) -> Value | None:
        callee, name = self.evaluate(call.func), syntax.last_name(call.func)
        arguments = [self.evaluate(argument) for argument in call.args]
        self.visit(keyword.value for keyword in call.keywords)
        if name[:1].isupper() and name not in _OVERWRITING:
            return self._construct(call)
        if callee.owner and isinstance(callee.step, str):
            if result := self._method(call, callee.owner, callee.step):
                return result
        elif arguments and name in _SAME_ITEMS:
            return self.state.like(arguments[0].kind, self.state.types.get(arguments[0]))
        elif arguments and name == "next":
            return self.item(arguments[0])
        elif arguments and name == "enumerate":
            return arguments[0].part("enumerate()")
        return Value(self.module.kind_of_class(call.args[0])) if name == "cast" and len(call.args) == 2 else None

    def _construct(self, call: ast.Call) -> Value:
        kind = self.module.kind_of_class(call.func)
        return self._new_node(call) if kind is Kind.NODE else Value(kind)

    def _new_node(self, call: ast.Call) -> Value:
        node = self.state.like(Kind.NODE, frozenset())
        for keyword in call.keywords:
            if keyword.arg in ("op", None):
                self._retype(node, Kind.NODE, keyword.value)
        return node

    def _method(self, call: ast.Call, owner: Value, method: str) -> Value | None:
        if method == "get_attr" and (name := syntax.string(syntax.only_argument(call))):
            self.uses.append(uses.AttrRead(call, self.subject(owner, Kind.OP), name))
            return owner.part(("get_attr", name))
        if method in _OVERWRITING:
            self._retype(owner, Kind.NODE, None)
        elif collection := syntax.changed(call):
            self.forget(collection)
        if owner.kind is Kind.NODES and method == "add":
            return self._new_node(call)
        if owner.kind in (Kind.NODES, Kind.OPS) and method in ("get", "pop", "values"):
            return Value(owner.kind if method == "values" else ITEM_OF[owner.kind])
        return Value(_METHOD_KINDS[method]) if method in _METHOD_KINDS and owner.kind is not Kind.FOREIGN else None

    def _named(self, named: ast.NamedExpr) -> Value:
        self.bind(named.target, value := self.evaluate(named.value))
        return value

    def _choice(self, choice: ast.IfExp) -> None:
        self.state, otherwise = self.branch(choice.test)
        self.evaluate(choice.body)
        first, self.state = self.state, otherwise
        self.evaluate(choice.orelse)
        self.state = first.join(self.state)

    def _comprehension(self, node: ast.ListComp | ast.SetComp | ast.GeneratorExp | ast.DictComp) -> Value:
        outside = self.state
        self.state = outside.copy()
        for clause in node.generators:
            self.bind_item(clause.target, self.evaluate(clause.iter))
            for test in clause.ifs:
                self.state, _ = self.branch(test)
        if isinstance(node, ast.DictComp):
            self.evaluate(node.key)
        item = self.evaluate(node.value if isinstance(node, ast.DictComp) else node.elt)
        inside, self.state = self.state, outside
        if ":=" in self.module.source:
            for named in syntax.walk([node]):
                if isinstance(named, ast.NamedExpr):
                    self.forget(named.target)
        # Iterating over a dict gives its keys, of which nothing is known.
        types = None if isinstance(node, ast.DictComp) else inside.types_of(item)
        return outside.like(COLLECTION_OF.get(item.kind, Kind.UNKNOWN), types)

    def bind_item(self, target: ast.expr, collection: Value) -> None:
        """As a `for` does."""
        counted = collection.owner_by("enumerate()")
        if counted and isinstance(target, ast.Tuple) and len(target.elts) == 2:
            self.bind(target.elts[0], Value())
            target, collection = target.elts[1], counted
        self.bind(target, self.item(collection))

    def _condition(self, test: ast.expr) -> None:
        self.state = State.join(*self.branch(test))

    def branch(self, test: ast.expr) -> tuple[State, State]:
        """Evaluate a condition, and give the states in which it is true and false."""
        before = self.state.tests
        true, false = self._outcomes(test, test)
        true.tests, false.tests = (*before, (test, True)), (*before, (test, False))
        return true, false

    def _outcomes(self, test: ast.expr, whole: ast.expr) -> tuple[State, State]:
        match test:
            case ast.UnaryOp(op=ast.Not()):
                return self._outcomes(test.operand, whole)[::-1]
            case ast.BoolOp():
                is_and, decided = isinstance(test.op, ast.And), State(is_reachable=False)
                self.state.tests += ((whole, is_and),)
                for operand in test.values:
                    true, false = self._outcomes(operand, whole)
                    self.state, decided = (true, decided.join(false)) if is_and else (false, decided.join(true))
                return (self.state, decided) if is_and else (decided, self.state)
            case ast.Compare(left=left, ops=[ast.Eq() | ast.NotEq() | ast.In() | ast.NotIn() as operator]):
                outcomes = self._comparison(test, left, test.comparators[0], isinstance(operator, ast.In | ast.NotIn))
                return outcomes if isinstance(operator, ast.Eq | ast.In) else outcomes[::-1]
            case ast.Constant():
                never = State(is_reachable=False)
                return (self.state, never) if test.value else (never, self.state)
            case ast.Compare():
                self.visit(syntax.children(test))
            case _:
                self.evaluate(test)
        return self.state, self.state.copy()

    def _comparison(self, test: ast.expr, left: ast.expr, right: ast.expr, is_in: bool) -> tuple[State, State]:
        sides = [(self.evaluate(left), right), (self.evaluate(right), left)]
        for value, other in sides[:1] if is_in else sides:
            if value.step in _TYPE_MEMBERS or _attr_of(value):
                options = self.module.literals(other) if is_in else [self.module.constant(other)]
                if options and any(map(syntax.string, options)):
                    return self.compare(test, value, options)
        return self.state, self.state.copy()

    def compare(self, at: syntax.Located, value: Value, options: list[ast.expr]) -> tuple[State, State]:
        """The states in which a value is one of the options, and none of them."""
        texts = {option: text for option in options if (text := syntax.string(option)) is not None}
        are_all_text = len(texts) == len(options)
        equal, unequal = self.state, self.state.copy()
        if value.owner and isinstance(value.step, str) and value.step in _TYPE_MEMBERS:
            subject = self.subject(value.owner, _TYPE_MEMBERS[value.step])
            for option, text in texts.items():
                is_here = at.lineno <= option.lineno <= (at.end_lineno or at.lineno)
                self.uses.append(uses.TypeName(option if is_here else at, subject, text))
            names = frozenset(texts.values())
            if are_all_text:
                equal.types[value.owner.holder] = names if subject.types is None else names & subject.types
            if subject.types is not None:
                unequal.types[value.owner.holder] = subject.types - names
        elif are_all_text and (attr := _attr_of(value)):
            op, role, name = attr
            self.uses.append(uses.TextComparison(at, self.subject(op, role), name, list(texts.values())))
        return equal, unequal


def _attr_of(value: Value) -> tuple[Value, Kind, str] | None:
    """The op, its role and the attribute's name, for `op.get_attr(name)` and `node.attr[name].s`."""
    match value:
        case Value(step=("get_attr", str(name)), owner=Value() as op):
            return op, Kind.OP, name
        case Value(step="s", owner=Value(step=("[]", str(name)), owner=Value(step="attr", owner=Value() as node))):
            return node, Kind.NODE, name
    return None
