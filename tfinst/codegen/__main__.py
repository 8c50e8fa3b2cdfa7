"""`make generate`: renders the built-in set, into the checkout or into a folder for an editor."""

import argparse
import sys
from pathlib import Path

from tfinst import _tensorflow
from tfinst.codegen import libraries
from tfinst.codegen.libraries.tensorflow.rules import PINNED
from tfinst.codegen.package import synchronise
from tfinst.codegen.render import BUILT_IN, render
from tfinst.codegen.specs import make_specs, public_op_defs
from tfinst.errors import GenerateError

_CHECKOUT = Path(__file__).parents[2]


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m tfinst.codegen", description=__doc__)
    parser.add_argument("--out", type=Path, help="a folder for the installed TensorFlow, which git will ignore")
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
        # In a folder for an editor, the stub packages stand side by side, so that one setting finds them all.
        layout = BUILT_IN if is_checkout else BUILT_IN._replace(raw_stubs=Path(BUILT_IN.raw_stubs.name))
        files = render(make_specs(public_op_defs(), by_topic=True, docs=options.docs), layout)
        files |= libraries.render(layout.raw_stubs.parent)
        stubs = [layout.raw_stubs.with_name(name) for name in libraries.FOLDERS]
        if is_checkout:
            # Only here: of two partial stub packages, pyright reads the installed one.
            files |= {
                folder / "py.typed": "partial\n"
                for folder in (layout.stubs, *stubs)
                if folder / "__init__.pyi" in files
            }
        present = [path for folder in (*layout, *stubs) for path in sorted((out / folder).rglob("*"))]
        stale = synchronise(files, out, present, check=options.check)
    except GenerateError as error:
        print(error, file=sys.stderr)
        return 2
    if options.check:
        print("".join(f"{path} is stale: run `make generate`\n" for path in stale), end="")
        return int(bool(stale))
    if not is_checkout:
        for folder in (*layout, *stubs):
            if (out / folder).exists():
                (out / folder / ".gitignore").write_text("*\n")
    print(f"{len(stale)} files changed in {out}")
    return 0


if __name__ == "__main__":
    sys.exit(main())
