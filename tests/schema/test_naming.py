import pytest

from tfinst.schema import naming


@pytest.mark.parametrize(
    ("op_type", "stem", "builder"),
    [
        ("GatherV2", "GatherV2", "gather_v2"),
        ("Conv2D", "Conv2D", "conv2d"),
        ("FFT2D", "FFT2D", "fft2d"),
        ("Conv2DBackpropInput", "Conv2DBackpropInput", "conv2d_backprop_input"),
        ("Assert", "Assert", "assert_"),
        ("Text>Split", "TextSplit", "text_split"),
        ("_FusedMatMul", "InternalFusedMatMul", "internal_fused_mat_mul"),
    ],
)
def test_op_names(op_type, stem, builder):
    assert (naming.class_stem(op_type), naming.builder_name(op_type)) == (stem, builder)


@pytest.mark.parametrize(
    ("name", "argument", "attr", "parameter"),
    [
        ("in", "in_", "in_", "in_"),
        ("name", "name_", "name", "name_"),
        ("scope", "scope_", "scope", "scope_"),
        ("op_type", "op_type_", "op_type", "op_type"),
        ("index", "index", "index", "index"),
    ],
)
def test_member_names(name, argument, attr, parameter):
    assert (naming.argument_name(name), naming.attr_name(name), naming.attr_parameter(name)) == (
        argument,
        attr,
        parameter,
    )
