"""`owner.name`, to read, to call and to assign to; and the classes and instances that give it a meaning."""

import ast
import re
from dataclasses import replace

from tfinst.lint._engine.domain import Call
from tfinst.lint._engine.run import Run
from tfinst.lint._engine.scopes import Class, Descriptor, Instance, Partial, Private, Super
from tfinst.lint._engine.syntax import Located, last_name
from tfinst.lint._engine.values import UNKNOWN, Const, Global, Method, Object, Tuple, Value

_ADD_NOTHING = (Global("builtins.object"), Global("abc.ABC"))
_SPECIAL_FIELD = re.compile(r"ClassVar|InitVar|KW_ONLY|kw_only=|init=")
_CHANGE_INSTANCES = ("__new__", "__setattr__", "__getattribute__")


def make_class(run: Run, node: ast.ClassDef) -> Class:
    bases = [base for base in map(run.evaluate, node.bases) if base not in _ADD_NOTHING]
    run.forget([run.evaluate(keyword.value) for keyword in node.keywords])
    outside, scope = run.scope, run.new_scope(node, run.scope)
    outside.is_captured, run.scope = True, scope
    run.execute(node.body)
    run.scope = outside
    order = [each for base in bases for each in (base.order() if isinstance(base, Class) else [base])]
    classes = [base for base in order if isinstance(base, Class)]
    is_diamond = len(set(classes)) < len(classes)
    is_plain = not (node.keywords or is_diamond or any(name in scope.cells for name in _CHANGE_INSTANCES))
    # A diamond's order is not the one above.
    order = [UNKNOWN, *dict.fromkeys(classes)] if is_diamond else order
    scope.made = Class(node, scope, tuple(order), is_plain and all(base.is_plain for base in classes))
    return scope.made


def as_dataclass(cls: Class) -> Class | None:
    """None unless its fields are simply those that it annotates."""
    fields = [each for each in cls.node.body if isinstance(each, ast.AnnAssign)]
    if cls.bases or any(_SPECIAL_FIELD.search(ast.unparse(each)) for each in fields) or "__init__" in cls.scope.cells:
        return None
    cls.scope.made = replace(cls, fields=tuple(last_name(each.target) for each in fields))
    return cls.scope.made


def fill_fields(run: Run, call: Call, cls: Class, made: Object) -> None:
    """As a dataclass's `__init__` does."""
    for position, name in enumerate(cls.fields or ()):
        _, default = defined(run, (cls,), name)
        known = default if default and call.is_complete and _is_data(run, default) else UNKNOWN
        run.set_member(made, name, call.argument(position, name) or known)
    if "__post_init__" in cls.scope.cells:
        run.call(call.node, method(run, call.node, made, "__post_init__"))


def defined(run: Run, order: tuple[Value, ...], name: str) -> tuple[Value, Value | None]:
    """The first of the classes that may have a member, and the member if that class is the file's own."""
    for cls in order:
        if not isinstance(cls, Class):
            return cls, None
        if cell := cls.scope.cells.get(name):
            return cls, run.read(cell)
    return UNKNOWN, None


def read(run: Run, node: Located, owner: Value, name: str) -> Value:
    if type(owner) is Global:
        return Global(f"{owner.name}.{name}")
    if (own := _own(run, node, owner, name)) and type(own) is not Method:
        return own
    if answer := run.ask("attribute", node, owner, name):
        return run.particular(answer, owner, name)
    if type(owner) is not Object:
        return Object(UNKNOWN, owner, name)
    if run.is_collection(owner):
        run.forget([owner])  # Its method may be called at any time.
    return run.member(owner, name)


def method(run: Run, node: Located, owner: Value, name: str) -> Value:
    """What `owner.name(...)` calls."""
    if type(owner) is Global:
        return Global(f"{owner.name}.{name}")
    return _own(run, node, owner, name) or Method(owner, name)


def assign(run: Run, node: Located, owner: Value, name: str, value: Value) -> None:
    run.tell("assign", node, owner, name, value)
    if not isinstance(owner, Object):
        run.forget([value])
        return
    if instance := run.trait(owner, Instance):
        _, member = defined(run, instance.cls.order(), name)
        if member and not _is_data(run, member):
            run.forget([owner])  # A setter runs.
    run.set_member(owner, name, value)


def _own(run: Run, node: Located, owner: Value, name: str) -> Value | None:
    """What the file's own classes give, or the `Method` of a library's class that they derive from."""
    if type(owner) is Object:
        record = run.record(owner)
        if not (instance := record.trait(Instance)):
            return None
        if Private in record.traits and name in record.members:
            return run.member(owner, name)
        return _from_class(run, node, instance.cls.order(), owner, name) if instance.cls.is_plain else None
    if type(owner) is Class:
        return _from_class(run, node, owner.order(), owner, name) if owner.is_plain else None
    if type(owner) is Super:
        instance = run.trait(owner.owner, Instance)
        order = instance.cls.order() if instance else ()
        if owner.after in order:
            return _from_class(run, node, order[order.index(owner.after) + 1 :], owner.owner, name, is_super=True)
    return None


def _from_class(
    run: Run, node: Located, order: tuple[Value, ...], owner: Value, name: str, is_super: bool = False
) -> Value | None:
    cls, member = defined(run, order, name)
    may_be_assigned = name in run.outline.assigned_members
    if member is None:
        if isinstance(cls, Global) and (is_super or not may_be_assigned):
            return Method(owner, name, cls.name)
        return Method(owner, name, "builtins.object") if is_super and cls is UNKNOWN and UNKNOWN not in order else None
    instance = run.trait(owner, Instance)
    is_exact = not instance or instance.is_exact
    if may_be_assigned or not isinstance(cls, Class):
        run.forget([member])
    elif _is_data(run, member):
        # A library's class may make something else of them, as `Enum` does.
        is_kept = all(isinstance(base, Class) for base in cls.bases) and not run.state.get(cls)
        if is_kept and not (instance and (name in (cls.fields or ()) or not run.trait(owner, Private))):
            return member
        run.forget([member])
    elif bound := _bound(run, node, member, owner, instance):
        return bound
    if not _is_data(run, member) and (is_exact or not isinstance(member, Descriptor)):
        run.forget([owner])  # It may be a property, or a method that is kept for later.
    return None


def _bound(run: Run, node: Located, member: Value, owner: Value, instance: Instance | None) -> Value | None:
    may_be_overridden = bool(instance and not instance.is_exact)
    match member:
        case Descriptor(kind="staticmethod"):
            return Partial(member.function, (), (), may_be_overridden)
        case Descriptor(kind="classmethod"):
            return Partial(member.function, (instance.cls if instance else owner,), (), may_be_overridden)
        case Descriptor():
            return run.call(node, member.function, owner) if instance and instance.is_exact else None
    if member.is_method:
        return Partial(member, (owner,), (), may_be_overridden) if instance else member
    return None


def _is_data(run: Run, member: Value) -> bool:
    """Whether it is surely no descriptor."""
    return isinstance(member, Const | Tuple | Class) or run.is_collection(member)
