"""Give an op that has no gradient one, written with its instance class."""

import tensorflow as tf

from tfinst import raw_ops
from tfinst.ops import UniqueInst


@tf.RegisterGradient("Unique")
def unique_gradient(op: tf.Operation, grad: tf.Tensor, _: object) -> tf.Tensor:
    """Equal elements share the gradient of the value that stands for them."""
    unique = UniqueInst(op)
    shares = raw_ops.UniqueWithCounts(x=unique.x.source, out_idx=unique.attrs.out_idx).count
    share = grad / tf.cast(shares, unique.attrs.T)
    return raw_ops.GatherV2(params=share, indices=unique.idx(), axis=0)


def main() -> None:
    x = tf.constant([3.0, 1.0, 3.0])
    with tf.GradientTape() as tape:
        tape.watch(x)
        total = tf.reduce_sum(tf.square(raw_ops.Unique(x=x).y))
    print(tf.convert_to_tensor(tape.gradient(total, x)).numpy())


if __name__ == "__main__":
    main()
