"""Adds, replaces and removes a meta graph's signatures."""

from collections.abc import Mapping

from tensorflow.core.protobuf.meta_graph_pb2 import SignatureDef, TensorInfo

from tfinst.errors import EditError, brief
from tfinst.saved._edit import operands
from tfinst.saved._edit.document import Document
from tfinst.saved._graph import shapes
from tfinst.saved._graph.references import INTERNAL_SIGNATURES
from tfinst.saved._graph.store import Source

_PREDICT = "tensorflow/serving/predict"


def write(document: Document, key: str, sides: Mapping[str, Mapping[str, object]]) -> None:
    """Set the `inputs` or `outputs` of a signature, or both."""
    what = f"cannot set signature {key!r}"
    _require_no_object_graph(document, what)
    if not isinstance(key, str) or not key or key.startswith(INTERNAL_SIGNATURES):
        raise EditError(f"{what}: a key is a name that does not start with {INTERNAL_SIGNATURES!r}")
    document.settle()
    signatures = document.store.meta_graph.signature_def
    new = SignatureDef()
    new.CopyFrom(signatures.get(key) or SignatureDef(method_name=_PREDICT))
    for side, sources in sides.items():
        infos = getattr(new, side)
        # The other methods of TensorFlow Serving prescribe their keys.
        if sources.keys() != set(infos):
            new.method_name = _PREDICT
        infos.clear()
        for name, source in sources.items():
            if not isinstance(name, str) or not name or not isinstance(source, Source):
                raise EditError(f"{what}: {side} must map names to outputs, got {brief(name)}: {brief(source)}")
            infos[name].CopyFrom(_info(document, source, what))
    if not new.outputs:
        raise EditError(f"{what}: it needs an output")
    if len(set(sides.get("inputs", {}).values())) < len(sides.get("inputs", {})):
        raise EditError(f"{what}: two of its inputs are the same tensor")
    for name in set(new.defaults) - set(new.inputs):
        del new.defaults[name]
    with document.references.relisted(document.store.main):
        signatures[key].CopyFrom(new)
    document.shapes.reset()


def drop(document: Document, key: str) -> None:
    _require_no_object_graph(document, f"cannot drop signature {key!r}")
    with document.references.relisted(document.store.main):
        del document.store.meta_graph.signature_def[key]


def _require_no_object_graph(document: Document, what: str) -> None:
    if document.store.meta_graph.object_graph_def.nodes:
        raise EditError(f"{what}: tf.saved_model.load would go by the model's object graph; call model.freeze() first")


def _info(document: Document, source: Source, what: str) -> TensorInfo:
    dtype = operands.dtype_of(source, document.references.of(document.store.main))
    if dtype is None:
        raise EditError(f"{what}: the dtype of {source.name!r} is unknown, as its op has no definition")
    shape = shapes.of(source, document.references).as_proto()
    return TensorInfo(name=source.name, dtype=dtype.base_dtype.as_datatype_enum, tensor_shape=shape)
