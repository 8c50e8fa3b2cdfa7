"""What is particular to each library that has stubs here."""

from pathlib import Path

from tfinst.codegen.libraries import choices, keras, tensorflow

FOLDERS = ("tensorflow-stubs", "keras-stubs", "tf_keras-stubs")


def render(root: Path, *, with_choices: bool) -> dict[Path, str]:
    """The stub packages, within `root`. `with_choices` adds the lint's table of the strings that parameters take."""
    stubs = tensorflow.stubs()
    texts = stubs.texts | keras.stubs(stubs.library)
    files = {root / _path(module): text for module, text in texts.items()}
    return files | choices.render(stubs) if with_choices else files


def _path(module: str) -> Path:
    package, *within = module.split(".")
    return Path(f"{package}-stubs", *within).with_suffix(".pyi")
