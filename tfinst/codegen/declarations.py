"""Every name, hint and docstring of a generated module, worked out for its template."""

import inspect
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import tensorflow as tf

from tfinst import _tensorflow
from tfinst._binding.builders import shown_default
from tfinst.codegen.hints import Hints, RawHints
from tfinst.codegen.specs import Spec, raw_parameters
from tfinst.codegen.text import literal, stub_default
from tfinst.schema import Attr, Op, describe, naming
from tfinst.schema.families import Family


class Member(NamedTuple):
    name: str
    hint: str
    doc: str
    setter_hint: str = ""


class Function(NamedTuple):
    name: str
    parameters: list[str]
    returns: str
    doc: str
    deprecation: str


class Classes(NamedTuple):
    """What one op declares in one family."""

    name: str
    doc: str
    inputs: list[Member]
    outputs: list[Member]
    attrs_name: str
    attrs_doc: str
    attrs: list[Member]
    builder: Function


def family_module(family: Family, specs: Sequence[Spec]) -> tuple[list[Classes], Hints]:
    declared = {name for spec in specs for name in (naming.builder_name(spec.op.name), *spec.op.member_names)}
    hints = Hints(declared, f"{family.runtime}.declare")
    return [_classes(family, spec, hints) for spec in specs], hints


def raw_ops_module(specs: Sequence[Spec]) -> tuple[list[Function], Hints]:
    # jedi would offer `tf` as one of the module's names.
    hints = RawHints({"tf", *(spec.op.name for spec in specs)}, "_tfinst_raw_ops._hints")
    return [_raw_op(spec, hints) for spec in specs], hints


def raw_outputs_module(specs: Sequence[Spec]) -> dict[str, list[Member]]:
    """The fields of each named tuple."""
    hints = Hints(())
    return {f"{spec.op.name}Output": _raw_fields(spec, hints) for spec in specs if len(spec.op.outputs) > 1}


def _classes(family: Family, spec: Spec, hints: Hints) -> Classes:
    op = spec.op
    names = naming.exported(op.name, family.name)
    docs = _member_docs(spec)
    inputs = [
        Member(naming.argument_name(arg.name), hints("InputList" if arg.list_attr else "Input"), docs[arg.name])
        for arg in op.inputs
    ]
    outputs = [
        Member(naming.argument_name(arg.name), hints.of_output(arg, family.output_hint), docs[arg.name])
        for arg in op.outputs
    ]
    attrs = [
        Member(
            naming.attr_name(attr.name),
            hints.of_attr(attr),
            docs[attr.name],
            hints.for_attr(attr) if family.is_editable and attr.name not in op.structural else "",
        )
        for attr in op.attrs
    ]
    parameters = [
        *(f"{naming.argument_name(arg.name)}: {hints.for_input(op, arg, family.input_hint)}" for arg in op.inputs),
        "*",
        *(
            _attr_parameter(naming.attr_parameter(attr.name), attr, shown_default(attr), hints)
            for attr in op.parameters
        ),
        *(f"{name}: {hints(option.hint)} = None" for name, option in family.options.items()),
    ]
    summary = _doc(describe.of_builder(op, family.name), spec)
    builder_doc = _with_parameters(summary, describe.of_parameters(op, family.name))
    builder = Function(names.builder, parameters, names.view, builder_doc, _deprecation(op, hints))
    class_doc, attrs_doc = _doc(describe.of_class(op, family.name), spec), describe.of_attrs(op)
    return Classes(names.view, class_doc, inputs, outputs, names.attrs, attrs_doc, attrs, builder)


def _raw_op(spec: Spec, hints: Hints) -> Function:
    op = spec.op
    raw_op = getattr(tf.raw_ops, op.name)
    names, given, docs = raw_parameters(op, raw_op), inspect.signature(raw_op).parameters, _member_docs(spec)
    inputs = {arg.name: hints.for_input(op, arg, "Raw{}TensorLike") for arg in op.inputs}
    parameters = [
        f"{key}: {inputs[name]}" if name in inputs else _attr_parameter(key, op.attr[name], given[key].default, hints)
        for key, name in names.items()
    ]
    results = [hints.of_output(arg, "tf.Tensor") for arg in op.outputs] or [hints("tf.Operation | None")]
    returns = results[0] if len(results) == 1 else f"_outputs.{op.name}Output"
    first_lines = {key: docs[name].partition("\n")[0] for key, name in names.items()}
    summary = describe.summary(op)
    if _may_return_the_operation(spec):
        summary += "\n\nIn a graph, the result is the `tf.Operation` if the list would be empty."
    doc = _with_parameters(_doc(summary, spec), first_lines)
    parameters = ["*", *parameters, f"name: {hints('str | None')} = None"]
    return Function(op.name, parameters, returns, doc, _deprecation(op, hints))


def _may_return_the_operation(spec: Spec) -> bool:
    """A stateful op must be run even if its one list of outputs is empty."""
    length = spec.op.outputs[0].list_attr if len(spec.op.outputs) == 1 else ""
    return spec.is_stateful and bool(length) and not spec.op.attr[length].minimum


def _raw_fields(spec: Spec, hints: Hints) -> list[Member]:
    docs = _member_docs(spec)
    named = zip(_tensorflow.raw_op_fields(spec.op.name), spec.op.outputs, strict=True)
    return [Member(field, hints.of_output(arg, "tf.Tensor"), docs[arg.name]) for field, arg in named]


def _attr_parameter(name: str, attr: Attr, default: object, hints: Hints) -> str:
    is_optional = default is not inspect.Parameter.empty
    text = f"{name}: {hints.for_attr(attr, or_none=is_optional)}"
    if not is_optional:
        return text
    is_simple = default is None or attr.item_kind in ("int", "float", "bool", "string", "bytes")
    return f"{text} = {stub_default(default) if is_simple else '...'}"


def _member_docs(spec: Spec) -> dict[str, str]:
    op = spec.op
    facts = {arg.name: describe.of_argument(op, arg) for arg in op.inputs + op.outputs}
    facts |= {attr.name: describe.of_attr(op, attr) for attr in op.attrs}
    return {name: f"{text}\n\n{spec.prose.get(name, '')}" for name, text in facts.items()}


def _doc(summary: str, spec: Spec) -> str:
    link = f"https://www.tensorflow.org/api_docs/python/tf/raw_ops/{spec.op.name}" if spec.has_raw_op else ""
    return "\n\n".join(filter(None, (summary, spec.prose.get(""), link)))


def _with_parameters(doc: str, parameters: Mapping[str, str]) -> str:
    return "\n\n".join(filter(None, (doc, describe.args_section(parameters))))


def _deprecation(op: Op, hints: Hints) -> str:
    message = f"{op.name} ends with GraphDef version {op.removed_in}."
    return f"{hints('deprecated')}({literal(message)})" if op.removed_in else ""
