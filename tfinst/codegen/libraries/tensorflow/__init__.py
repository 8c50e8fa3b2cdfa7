"""The stubs of the installed TensorFlow."""

from tfinst.codegen.libraries import protos
from tfinst.codegen.libraries.tensorflow import modules
from tfinst.codegen.libraries.tensorflow.rules import RAW_OPS, TensorFlow
from tfinst.codegen.render import HEADER
from tfinst.codegen.stubs.render import Stubs


def stubs() -> Stubs:
    """A module that only mirrors another gets no stub at its real path, which spares checkers from reading it."""
    found = Stubs(TensorFlow())
    public = found.library.surface.modules
    stands_at = {path: modules.original(module, public).name for path, module in public.items()}
    for path, module in public.items():
        if path != "tf":
            found.forward("tensorflow" + path.removeprefix("tf"), stands_at[path])
        if path == "tf.raw_ops":
            found.forward(module.name, RAW_OPS)
        elif stands_at[path] == module.name:
            submodules = {name: stands_at[target] for name, target in module.submodules.items()}
            found.declare(module, submodules | modules.of_keras(module))
    public_protos = sorted({place.module for place in found.library.surface.homes() if place.module.endswith("_pb2")})
    found.texts |= {name: f"{HEADER}\n{text}" for name, text in protos.stubs(public_protos).items()}
    found.texts |= dict.fromkeys(("tensorflow._api.__init__", f"{modules.API}.__init__"), HEADER + "\n")
    found.leave_open(*modules.private_packages())
    return found
