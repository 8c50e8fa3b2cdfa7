"""Renders the built-in ops and the libraries' stubs, into the checkout or into a folder for an editor."""

from pathlib import Path

from tfinst import _tensorflow
from tfinst.codegen import libraries
from tfinst.codegen.libraries.tensorflow.rules import PINNED
from tfinst.codegen.package import synchronise
from tfinst.codegen.render import BUILT_IN, render
from tfinst.codegen.specs import make_specs, public_op_defs
from tfinst.errors import GenerateError


def generate(out: Path, *, is_checkout: bool, docs: bool, check: bool) -> list[Path]:
    """Returns the files that were stale. With `check`, writes nothing."""
    if is_checkout and _tensorflow.VERSION != PINNED:
        raise GenerateError(
            f"the committed files come from TensorFlow {PINNED}, and this is {_tensorflow.VERSION}: "
            "use `make generate OUT=DIR` to render for it"
        )
    if is_checkout and docs:
        raise GenerateError("TensorFlow's prose is not committed: use `make generate OUT=DIR DOCS=1`")
    # In a folder for an editor, the stub packages stand side by side, so that one setting finds them all.
    layout = BUILT_IN if is_checkout else BUILT_IN._replace(raw_stubs=Path(BUILT_IN.raw_stubs.name))
    files = render(make_specs(public_op_defs(), by_topic=True, docs=docs), layout)
    files |= libraries.render(layout.raw_stubs.parent, with_choices=is_checkout)
    stubs = [layout.raw_stubs.with_name(name) for name in libraries.FOLDERS]
    if is_checkout:
        # Only here: of two partial stub packages, pyright reads the installed one.
        packages = [folder for folder in (layout.stubs, *stubs) if folder / "__init__.pyi" in files]
        files |= {folder / "py.typed": "partial\n" for folder in packages}
    folders = [out / folder for folder in (*layout, *stubs)]
    stale = synchronise(files, out, [path for folder in folders for path in sorted(folder.rglob("*"))], check=check)
    if not (is_checkout or check):
        for folder in filter(Path.exists, folders):
            (folder / ".gitignore").write_text("*\n")
    return stale
