"""`make generate`: renders the built-in set, into the checkout or into a folder for an editor."""

import argparse
import sys
from pathlib import Path

from tfinst import _tensorflow
from tfinst.codegen.package import generate
from tfinst.codegen.render import BUILT_IN
from tfinst.codegen.specs import public_op_defs
from tfinst.errors import GenerateError

PINNED = "2.22.0"
_CHECKOUT = Path(__file__).parents[2]


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m tfinst.codegen", description=__doc__)
    parser.add_argument("--out", type=Path, help="a folder for the installed TensorFlow's ops, which git will ignore")
    parser.add_argument("--docs", action="store_true", help="add TensorFlow's prose; needs --out")
    parser.add_argument("--check", action="store_true", help="write nothing, and exit 1 if the files are stale")
    options = parser.parse_args()
    out = options.out or _CHECKOUT
    is_checkout = out.resolve() == _CHECKOUT.resolve()
    try:
        if is_checkout and _tensorflow.VERSION != PINNED:
            raise GenerateError(
                f"the committed files come from TensorFlow {PINNED}, and this is {_tensorflow.VERSION}: "
                "use `make generate OUT=DIR` to render for it"
            )
        if is_checkout and options.docs:
            raise GenerateError("TensorFlow's prose is not committed: use `make generate OUT=DIR DOCS=1`")
        stale = generate(public_op_defs(), out, BUILT_IN, docs=options.docs, check=options.check)
    except GenerateError as error:
        print(error, file=sys.stderr)
        return 2
    if options.check:
        print("".join(f"{path} is stale: run `make generate`\n" for path in stale), end="")
        return int(bool(stale))
    if is_checkout:
        # Only here: of two partial stub packages, pyright reads the installed one.
        (out / BUILT_IN.stubs / "py.typed").write_bytes(b"partial\n")
    else:
        for folder in BUILT_IN:
            (out / folder / ".gitignore").write_text("*\n")
    print(f"{len(stale)} files changed in {out}")
    return 0


if __name__ == "__main__":
    sys.exit(main())
