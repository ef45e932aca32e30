"""Models whose class is not medsyn's: which code a model runs, and opening it when trusted."""

import inspect
import os
import shutil
import sys
from importlib import import_module
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path

from medsyn.models.interface import Model
from medsyn.support.errors import UserError

TRUST = "MEDSYN_TRUST_CODE"
_COPY = "model.py"


def is_packaged(target: str) -> bool:
    """Return whether a dotted class or module name is one of medsyn's own."""
    return target.startswith("medsyn.")


def target_of(model: Model) -> str | None:
    """Return the dotted name of the model's class, or None if the class is one of medsyn's."""
    target = f"{type(model).__module__}.{type(model).__name__}"
    return None if is_packaged(target) else target


def source_files(model: Model) -> list[Path]:
    """Return the files that define the model's class and its bases, apart from medsyn's own."""
    classes = (each for each in type(model).__mro__ if issubclass(each, Model))
    modules = (sys.modules[each.__module__] for each in classes if not is_packaged(each.__module__))
    return [Path(file) for module in modules if (file := getattr(module, "__file__", None))]


def save_code(model: Model, folder: Path) -> None:
    """Copy the file that defines a user's model into `folder`, unless it belongs to a package."""
    module = type(model).__module__
    if "." not in module and module != "__main__":
        shutil.copyfile(inspect.getfile(type(model)), folder / _COPY)


def own_class(target: str, path: Path, trust_code: bool) -> type[Model]:
    """Return the user's model class that a stored model names, importing it only if trusted.

    Raises `UserError` without that trust, or if the class cannot be found.
    """
    name, _, attribute = target.rpartition(".")
    if name not in sys.modules:
        if not trust_code and os.environ.get(TRUST) != "1":
            raise UserError(
                f"{path} needs to run the code of {target!r}. If you trust it, set {TRUST}=1, or "
                "pass trust_code=True to load_model."
            )
        try:
            _import_module(name, path / _COPY)
        except ImportError as error:
            raise UserError(f"{path} needs {target!r}: {error}. Add it to PYTHONPATH.") from None
    found = vars(sys.modules[name]).get(attribute)
    if not (isinstance(found, type) and issubclass(found, Model)):
        raise UserError(f"{path} names {target!r}, which is no medsyn model.")
    return found


def _import_module(name: str, copy: Path) -> None:
    """Import the module `name` from the model folder's copy, or else from the Python path."""
    spec = spec_from_file_location(name, copy) if copy.is_file() else None
    if spec is None or spec.loader is None:
        import_module(name)
        return
    sys.modules[name] = module = module_from_spec(spec)
    try:
        exec(compile(copy.read_bytes(), copy, "exec"), vars(module))  # leaves no __pycache__
    except BaseException:
        del sys.modules[name]
        raise
