"""The edits of one scope. Each checks everything first and then cannot fail, so it is whole or refused."""

from collections import Counter
from collections.abc import Mapping, Sequence

import tensorflow as tf
from tensorflow.core.framework.attr_value_pb2 import AttrValue
from tensorflow.core.framework.node_def_pb2 import NodeDef
from tensorflow.core.framework.tensor_pb2 import TensorProto

from tfinst import _tensorflow
from tfinst._binding import builders, values
from tfinst.errors import EditError, NoSuchAttributeError, did_you_mean
from tfinst.saved import bypassing, operands
from tfinst.saved.frames import SWITCHES, Frames
from tfinst.saved.operands import Operand
from tfinst.saved.order import MERGES, Order, is_back_edge, parents
from tfinst.saved.references import Index, Reference, References, Role
from tfinst.saved.shapes import SavedShapes, forget
from tfinst.saved.store import NODE_NAME, UNDEFINED, Body, Record, Source, device_fault
from tfinst.schema import Arg, Op


class Editor:
    def __init__(self, body: Body, references: References, shapes: SavedShapes) -> None:
        self._body, self._references, self._shapes = body, references, shapes
        self._index = references.of(body)
        self._order = Order(body, self._index)
        self._frames = Frames(body)
        self._suffixes: Counter[str] = Counter()

    def set_inputs(self, record: Record, arg: Arg, span: range, given: Sequence[object], is_whole: bool) -> None:
        """Rewire some slots of an argument. Only a whole list may change its length or its dtypes."""
        what = f"cannot set input {arg.name!r} of {record}: it"
        self._require_fixed_lists()
        if span.stop > record.data_count():
            raise EditError(f"{what} lies past the {record.data_count()} inputs that the node has")
        op = record.definition
        frozen = _why_frozen(op, arg) if is_whole else "is one slot"
        if frozen and len(given) != len(span):
            raise EditError(f"{what} must stay {len(span)} long, as it {frozen}")
        olds = [self._body.try_resolve(record.inputs[slot]) for slot in span]
        news, dtypes = [], []
        for offset, value in enumerate(given):
            wanted = self._expected(record, arg, span, offset, olds) if frozen or arg.length_attr else None
            new, dtype = self._operand(value, wanted, what)
            if dtype is None and not frozen and arg.dtypes_attr:
                raise EditError(f"{what} cannot take {value!r}, whose dtype is unknown")
            if dtype is not None and (fault := builders.dtype_fault(arg, dtype, wanted)):
                raise EditError(f"{what} {fault}")
            news.append(new)
            dtypes.append(dtype or wanted or tf.float32)
        counted = None if frozen else builders.list_value(arg, dtypes)
        if op and counted and (fault := values.fault(op.attr[arg.list_attr], counted)):
            raise EditError(f"{what}s attribute {arg.list_attr!r} {fault}")
        anchor = next((old for old in olds if old), None)
        self._require_edges(record, [new.record for new in news if isinstance(new, Source)], anchor, what)

        sources = [self._realize(new, f"{record.proto.name}/{arg.name}", anchor) for new in news]
        edges = [source.spelling() for source in sources]
        if len(edges) == len(span):
            for slot, edge in zip(span, edges, strict=True):
                self._index.write(self._index.held_by(record)[slot], edge)
        else:
            self._splice(record, slice(span.start, span.stop), edges)
        if counted:
            record.proto.attr[arg.list_attr].CopyFrom(counted)
        self._shapes.note(record)
        for slot, source in enumerate(sources, span.start):
            self._linked(source, record, slot, anchor)

    def set_controls(self, record: Record, controls: Sequence[Record]) -> None:
        before = parents(record)
        count = record.data_count()
        what = f"cannot set the control inputs of {record}: it"
        if not before and not self._index.to(record.proto.name):
            before = list(controls)
        if before and not controls and not count and self._frames.loops(record):
            raise EditError(f"{what} needs one to stay in its loop")
        self._require_edges(record, controls, Source(before[0] if before else record, 0), what)
        self._write_controls(record, controls)
        self._frames.reset()

    def replace_uses(self, old: Source, value: object) -> None:
        what = f"cannot replace the uses of {old.spelling()!r} in {self._body}: the new output"
        self._require_fixed_lists()
        wanted = operands.dtype_of(old, self._index)
        new, dtype = self._operand(value, wanted, what)
        if dtype is not None and (fault := builders.dtype_fault(Arg(""), dtype, wanted)):
            raise EditError(f"{what} {fault}")
        is_constant = isinstance(new, TensorProto) or new.record.proto.op == "Const"
        moving = [use for use in self._index.uses(old) if self._moves(use, old, is_constant)]
        if isinstance(new, Source):
            ancestors = self._order.ancestors(
                new.record, {use.owner for use in moving if isinstance(use.owner, Record)}
            )
            moving = [use for use in moving if use.owner not in ancestors]
            if moving and self._frames.loops(new.record) != self._frames.loops(old.record):
                raise EditError(f"{what} is in another loop frame")
        for use in moving:
            arg = use.owner.expects(use.key)[0] if isinstance(use.owner, Record) else Arg("")
            if dtype is not None and (fault := builders.dtype_fault(arg, dtype, wanted)):
                raise EditError(f"{what} cannot feed {use}, which {fault}")
        if not moving or new == old:
            return

        source = self._realize(new, f"{old.record.proto.name}/value", old)
        self._shapes.note_edit(self._body)
        for use in moving:
            self._index.write(use, use.spelling(source))
            if use.info:
                forget(use.info.tensor_shape)
            if isinstance(use.owner, Record):
                self._linked(source, use.owner, use.key, old)

    def rename(self, record: Record, name: str) -> None:
        old = record.proto.name
        if name == old:
            return
        self._require_free(name, f"cannot rename {record}")
        # Edges mean the first node of a name, so a duplicate takes none along.
        for reference in self._index.to(old) if self._body.by_name[old] is record else ():
            self._index.write(reference, reference.text.replace(old, name, 1))
        self._body.rename(record, name)

    def remove(self, record: Record) -> None:
        uses = self._index.to(record.proto.name) if self._body.by_name[record.proto.name] is record else []
        needed = [use for use in uses if use.role is not Role.HINT and use.owner is not record]
        if needed:
            more = f" and {len(needed) - 1} more" if len(needed) > 1 else ""
            raise EditError(f"cannot remove {record}: it is in use by {needed[0]}{more}")
        discard(record, self._index)
        self._order.discard(record)

    def bypass(self, record: Record) -> None:
        what = f"cannot bypass {record}"
        self._require_fixed_lists()
        uses = self._index.to(record.proto.name) if self._body.by_name[record.proto.name] is record else []
        moves = {use: self._passed_on(record, use, what) for use in uses if use.role not in (Role.CONTROL, Role.HINT)}
        followers = [use for use in uses if use.role is Role.CONTROL]
        awaited = bypassing.awaited(record, self._index, self._frames) if followers else []
        controls = record.controls()
        gains = {use: controls for use in moves if use.role is not Role.CAPTURE} | dict.fromkeys(followers, awaited)
        for use, gained in gains.items():
            if any(other.proto.op in SWITCHES for other in gained):
                raise EditError(f"{what}: {use} would wait for a Switch, which fires on both of its branches")
            if gained and (
                use.info or (use in moves and isinstance(use.owner, Record) and use.owner.proto.op in MERGES)
            ):
                raise EditError(f"{what}: {use} cannot wait for its control input {gained[0].proto.name!r}")

        # The values stay the same, and so do their shapes, unless the node was what ensured them.
        if record.proto.op == "EnsureShape":
            self._shapes.note(record)
        self._shapes.settle()
        for use, source in moves.items():
            self._index.write(use, use.spelling(source))
            if isinstance(use.owner, Record):
                self._order.link(source.record, use.owner)
        waits: dict[Record | None, list[Record]] = {}
        for use, gained in gains.items():
            if gained or use.role is Role.CONTROL:
                waits.setdefault(use.owner if isinstance(use.owner, Record) else None, []).extend(gained)
        for user, gained in waits.items():
            if user:
                self._write_controls(user, [other for other in user.controls() + gained if other is not record])
            else:
                effects = [
                    other for other in gained if other in controls or self._body.store.is_stateful(other.proto.op)
                ]
                self._write_control_returns(
                    [other for other in self._body.control_returns() + effects if other is not record]
                )
        self.remove(record)

    def set_control_returns(self, records: Sequence[Record]) -> None:
        if not self._body.function:
            raise EditError("the main graph has no control returns: only a function has")
        self._write_control_returns(records)

    def set_device(self, record: Record, device: str) -> None:
        if fault := device_fault(device):
            raise EditError(f"cannot set the device of {record}: {fault}")
        record.proto.device = device

    def delete(self, record: Record, op: Op, name: str) -> None:
        what = f"cannot delete attribute {name!r} of {record}"
        attr, attrs = op.attr.get(name), record.proto.attr
        self._shapes.settle()
        if attr is None and name not in attrs:
            raise NoSuchAttributeError(f"{what}: it has none{did_you_mean(name, {*attrs, *op.attr})}")
        if attr and attr.is_required:
            raise EditError(f"{what}: it has no default")
        if name in attrs:
            if attr and attrs[name] != values.default(attr):
                self.assign(record, op, name, values.default(attr))
            elif op is UNDEFINED:
                self._shapes.note(record)
            self._index.discard(record)
            del attrs[name]
            self._index.add(record)

    def assign(self, record: Record, op: Op, name: str, value: AttrValue) -> None:
        what = f"cannot set attribute {name!r} of {record}"
        if name in op.structural:
            raise EditError(f"{what}: it fixes a length or a dtype; build a new node instead")
        self._require_functions({name: value}, what)
        record.proto.attr[name].CopyFrom(value)
        self._shapes.note(record)
        if op.attr[name].item_kind == "func":
            self._shapes.note_call(record)

    def add(
        self, op: Op, inputs: Sequence[tuple[str, Operand]], attrs: Mapping[str, AttrValue], name: str | None
    ) -> Record:
        """A new node. Each input comes with the name that its constant would get."""
        what = f"cannot add a {op.name} to {self._body}"
        self._require_fixed_lists()
        if name is not None:
            self._require_free(name, what)
        if op.removed_in and self._body.store.graph.versions.producer >= op.removed_in:
            raise EditError(f"{what}: the op ended with GraphDef version {op.removed_in}, before this model's")
        self._require_functions(attrs, what)
        sources = [operand for _, operand in inputs if isinstance(operand, Source)]
        if len({self._frames.loops(source.record) for source in sources}) > 1:
            raise EditError(f"{what}: its inputs are in different loop frames")

        name = self._free_name(op.name.lstrip("_")) if name is None else name
        in_loop = [source for source in sources if self._frames.loops(source.record)]
        anchor = min(in_loop, key=lambda source: source.record.proto.op in SWITCHES, default=None)
        edges = [self._realize(operand, f"{name}/{label}", anchor).spelling() for label, operand in inputs]
        record = self._append(NodeDef(name=name, op=op.name, input=edges, attr=attrs))
        if op.function_attrs:
            self._shapes.note_call(record)
        return record

    def _expected(
        self, record: Record, arg: Arg, span: range, offset: int, olds: Sequence[Source | None]
    ) -> tf.DType | None:
        if op := record.definition:
            return record.expects(span.start + offset)[1] if arg.dtypes_attr else record.dtype(op, arg, 0)
        old = olds[offset]
        return old and old.dtype()

    def _operand(self, value: object, wanted: tf.DType | None, what: str) -> tuple[Operand, tf.DType | None]:
        if isinstance(value, Source):
            return value, operands.dtype_of(value, self._index)
        try:
            constant = operands.as_constant(value, wanted)
        except (TypeError, ValueError, OverflowError) as error:
            raise EditError(f"{what} cannot be that value: {error}") from error
        return constant, values.as_dtype(constant.dtype)

    def _moves(self, use: Reference, old: Source, to_constant: bool) -> bool:
        if use.role is Role.CAPTURE:
            return to_constant or bool(self._body.function)
        return not (isinstance(use.owner, Record) and is_back_edge(old.record, use.owner))

    def _passed_on(self, record: Record, use: Reference, what: str) -> Source:
        """The input that the node hands to one of its uses."""
        output = use.source(self._body) if use.carries_data else None
        if output is None:
            raise EditError(f"{what}: it is in use by {use}")
        if record.proto.op not in bypassing.PASS_ON:
            raise EditError(f"{what}: {use} takes its result, and {record.proto.op} does not pass its input on")
        is_there = isinstance(output.port, int) and output.port < record.data_count()
        source = self._body.try_resolve(record.inputs[int(output.port)]) if is_there else None
        if source is None or source.record is record:
            raise EditError(f"{what}: its input is broken")
        return source

    def _write_controls(self, record: Record, controls: Sequence[Record]) -> None:
        edges = [f"^{control.proto.name}" for control in dict.fromkeys(controls)]
        self._splice(record, slice(record.data_count(), None), edges)
        for control in controls:
            self._order.link(control, record)

    def _write_control_returns(self, records: Sequence[Record]) -> None:
        function = self._body.function
        assert function is not None
        names = list(dict.fromkeys(record.proto.name for record in records))
        with self._references.relisted(self._body):
            function.signature.control_output[:] = names
            function.control_ret.clear()
            function.control_ret.update(zip(names, names, strict=True))

    def _require_fixed_lists(self) -> None:
        if self._body.has_open_lists:
            raise EditError(f"cannot rewire {self._body}: its caller sets the lengths of its lists")

    def _require_edges(self, consumer: Record, sources: Sequence[Record], anchor: Source | None, what: str) -> None:
        for source in sources:
            if anchor and self._frames.loops(source) != self._frames.loops(anchor.record):
                raise EditError(f"{what} is in another loop frame than {source.proto.name!r}")
            if not is_back_edge(source, consumer) and self._order.ancestors(source, (consumer,)):
                raise EditError(f"{what} would make a cycle, as {source.proto.name!r} is computed from the node")

    def _require_free(self, name: str, what: str) -> None:
        if not isinstance(name, str) or not NODE_NAME.fullmatch(name):
            raise EditError(f"{what}: {name!r} is no valid name; use letters, digits and . _ / -")
        if name in self._body.by_name:
            raise EditError(f"{what}: the name {name!r} is taken")
        # A dangling colocation is harmless, but a dangling edge would come alive unchecked.
        for reference in self._index.to(name):
            if reference.role is not Role.HINT:
                raise EditError(f"{what}: {reference} already names a missing {name!r}")

    def _require_functions(self, attrs: Mapping[str, AttrValue], what: str) -> None:
        store = self._body.store
        for function in values.function_names(attrs.values()):
            if function not in store.functions and store.definition(function) is None:
                raise EditError(
                    f"{what}: the model has no function {function!r}{did_you_mean(function, store.functions)}"
                )

    def _free_name(self, stem: str) -> str:
        stem = name = stem if NODE_NAME.fullmatch(stem) else "Const"
        while name in self._body.by_name or self._index.to(name):
            self._suffixes[stem] += 1
            name = f"{stem}_{self._suffixes[stem]}"
        return name

    def _realize(self, operand: Operand, stem: str, anchor: Source | None) -> Source:
        """Adds a constant, which in version 1 control flow must run just when the anchor does."""
        if isinstance(operand, Source):
            return operand
        controls: Sequence[str] = []
        if anchor and self._frames.context(anchor.record):
            pivot = anchor.record
            if pivot.proto.op in SWITCHES:
                # A control edge from the Switch itself would fire on both of its branches.
                attrs = {"T": pivot.proto.attr.get("T") or AttrValue()}
                name = self._free_name(f"{stem}/pivot")
                pivot = self._append(NodeDef(name=name, op="Identity", input=[anchor.spelling()], attr=attrs))
            controls = pivot.proto.input if pivot.proto.op == "Const" else [f"^{pivot.proto.name}"]
        attrs = {"dtype": AttrValue(type=operand.dtype), "value": AttrValue(tensor=operand)}
        return Source(self._append(NodeDef(name=self._free_name(stem), op="Const", input=controls, attr=attrs)), 0)

    def _append(self, proto: NodeDef) -> Record:
        record = self._body.append(proto)
        self._index.add(record)
        self._order.add(record)
        self._frames.add(record)
        store = self._body.store
        if store.own_op_defs and proto.op not in store.own_op_defs and (op_def := _tensorflow.registered_op(proto.op)):
            store.meta_graph.meta_info_def.stripped_op_list.op.append(op_def)
            store.own_op_defs[proto.op] = op_def
        return record

    def _splice(self, record: Record, slots: slice, edges: list[str]) -> None:
        self._index.discard(record)
        record.inputs[slots] = edges
        self._index.add(record)

    def _linked(self, source: Source, consumer: Record, slot: int, old: Source | None) -> None:
        self._order.link(source.record, consumer)
        self._shapes.note(consumer, slot)
        if old is None or self._frames.context(source.record) != self._frames.context(old.record):
            self._frames.reset()


def discard(record: Record, index: Index) -> None:
    """Takes a node out, with the hints that name it."""
    index.discard(record)
    if record.body.by_name.get(record.proto.name) is record:
        for reference in index.to(record.proto.name):
            if reference.role is Role.HINT:
                index.write(reference, "")
    record.body.discard(record)


def _why_frozen(op: Op | None, arg: Arg) -> str:
    """Why a list must keep its length and dtypes; empty if it need not."""
    if op is None:
        return "belongs to an op with no definition"
    if op.function_attrs:
        return "feeds a function"
    for other in op.inputs + op.outputs:
        if other != arg and other.list_attr == arg.list_attr:
            return f"shares attribute {arg.list_attr!r} with {other.name!r}"
    return ""
