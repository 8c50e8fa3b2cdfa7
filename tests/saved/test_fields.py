"""Every string and shape that a SavedModel can hold is one that edits keep true, or is known to be harmless."""

from google.protobuf.descriptor import FieldDescriptor
from tensorflow.core.framework.variable_pb2 import VariableDef
from tensorflow.core.protobuf.control_flow_pb2 import CondContextDef, WhileContextDef
from tensorflow.core.protobuf.queue_runner_pb2 import QueueRunnerDef
from tensorflow.core.protobuf.saved_model_pb2 import SavedModel

from tfinst.saved._graph import references, shapes

KEPT_BY_CODE = {
    "NodeDef.input": "edges",
    "ListValue.s": "colocations",
    "ListValue.shape": "_output_shapes, _input_shapes and a call's output_shapes",
    "RetEntry.value": "returns",
    "ControlRetEntry.value": "control returns",
    "SavedConstant.operation": "captures",
    "CapturedTensor.name": "captures",
    "BytesList.value": "the items of collections",
    "Any.value": "the items of collections",
    "ValuesDef.values": "the members of control flow contexts",
    "ExternalValuesEntry.key": "the members of control flow contexts",
    "ExternalValuesEntry.value": "the members of control flow contexts",
}
HARMLESS = {
    "keys, tags, versions and prose": """
        MetaInfoDef.meta_graph_version MetaInfoDef.tags MetaInfoDef.tensorflow_version
        MetaInfoDef.tensorflow_git_version CollectionDefEntry.key SignatureDefEntry.key SignatureDef.method_name
        InputsEntry.key OutputsEntry.key DefaultsEntry.key AttrEntry.key RetEntry.key ControlRetEntry.key
        Any.type_url AssetFileDef.filename CondContextDef.context_name WhileContextDef.context_name
        FunctionAliasesEntry.value
    """,
    "definitions of ops and functions": """
        OpDef.name OpDef.control_output OpDef.summary OpDef.description OpDeprecation.explanation ArgDef.name
        ArgDef.description ArgDef.type_attr ArgDef.number_attr ArgDef.type_list_attr AttrDef.name AttrDef.type
        AttrDef.description AttrValue.placeholder FullTypeDef.s
    """,
    "the node's own, which a rename or set_device writes": "NodeDef.name NodeDef.device",
    "names of functions, which are never renamed, and which prune keeps or unlists": """
        NodeDef.op NameAttrList.name GradientDef.function_name GradientDef.gradient_func
        RegisteredGradient.gradient_func RegisteredGradient.registered_op_type FunctionAliasesEntry.key
        ConcreteFunctionsEntry.key SavedFunction.concrete_functions SavedBareConcreteFunction.concrete_function_name
        CapturedTensor.concrete_function
    """,
    "names from when the model was traced, for messages only": """
        ExperimentalDebugInfo.original_node_names ExperimentalDebugInfo.original_func_names GraphDebugInfo.files
        TracesEntry.key NameToTraceIdEntry.key FileLineCol.func FileLineCol.code
    """,
    "Python objects and the checkpoint, which no edit changes": """
        SavedObject.registered_name SavedObject.registered_saver SaveableObjectsEntry.key ObjectReference.local_name
        SlotVariableReference.slot_name SavedUserObject.identifier SavedUserObject.metadata SavedVariable.name
        SavedVariable.device SavedVariable.shape SavedResource.device SavedBareConcreteFunction.argument_keywords
        SaveSliceInfoDef.full_name TypeSpecProto.type_spec_class_name StructuredValue.string_value TensorSpecProto.name
        BoundedTensorSpecProto.name NamedTupleValue.name FieldsEntry.key PairValue.key
    """,
    "parts of a value": """
        TensorProto.tensor_shape TensorProto.tensor_content TensorProto.string_val TensorProto.float8_val
        ResourceHandleProto.device ResourceHandleProto.container ResourceHandleProto.name
        ResourceHandleProto.maybe_type_name VariantTensorDataProto.type_name VariantTensorDataProto.metadata
        AttrValue.s AttrValue.shape
    """,
}


def strings_and_shapes():
    # Collections hold the last four, serialized.
    messages = [kind.DESCRIPTOR for kind in (SavedModel, VariableDef, QueueRunnerDef, CondContextDef, WhileContextDef)]
    for message in messages:
        for field in message.fields:
            is_shape = field.message_type and field.message_type.name == "TensorShapeProto"
            if is_shape or field.type in (FieldDescriptor.TYPE_STRING, FieldDescriptor.TYPE_BYTES):
                yield f"{message.name}.{field.name}"
            elif field.message_type and field.message_type not in messages:
                messages.append(field.message_type)


def test_every_string_and_shape_is_accounted_for():
    kept = {f"{message}.{field}" for message, fields in references.NAME_FIELDS.items() for field in fields}
    kept |= {f"{message}.{field}" for message, field in shapes.SHAPE_FIELDS.items()} | set(KEPT_BY_CODE)
    harmless = set(" ".join(HARMLESS.values()).split())
    found = set(strings_and_shapes())
    assert sorted(found - kept - harmless) == []
    assert kept <= found and not kept & harmless
