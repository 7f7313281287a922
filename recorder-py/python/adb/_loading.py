"""Finding what a user has named as `module:attribute` or `file.py:attribute`."""

import importlib
import importlib.util
import os
import sys
from types import ModuleType


class LoadError(Exception):
    """What was named does not exist. An error in the module's own code is not one."""


def load_module(name: str, folder: str) -> ModuleType:
    """Imports a module or a file as seen from a folder. The running script is not run again."""
    if folder not in sys.path:
        sys.path.append(folder)
    is_file = name.endswith(".py")
    path = os.path.realpath(os.path.join(folder, name if is_file else name.replace(".", os.sep) + ".py"))
    script = sys.modules["__main__"]
    if os.path.realpath(vars(script).get("__file__", "")) == path:
        return script
    if is_file and not os.path.isfile(path):
        raise LoadError(f"there is no file {name}; check the path")
    if is_file:
        return _load_file(path)
    if not all(part.isidentifier() for part in name.replace("-", "_").split(".")):
        raise LoadError(f"`{name}` is neither a module's name nor a .py file; write it as package.module or file.py")
    try:
        return importlib.import_module(name)
    except ModuleNotFoundError as error:
        if error.name is None or not f"{name}.".startswith(f"{error.name}."):
            raise
    raise LoadError(
        f"there is no module `{name}`; run adb in the folder that has it, or name its file as path/to/file.py"
    )


def _load_file(path: str) -> ModuleType:
    """Under its real name, so that relative imports work and a later import finds the same module."""
    root, name = os.path.split(path.removesuffix(".py").removesuffix(f"{os.sep}__init__"))
    while os.path.isfile(os.path.join(root, "__init__.py")):
        root, package = os.path.split(root)
        name = f"{package}.{name}"
    if root not in sys.path:
        sys.path.insert(0, root)
    if (known := sys.modules.get(name)) is not None:
        if os.path.realpath(vars(known).get("__file__") or "") == path:
            return known
        name = f"_adb_{name}".replace(".", "_")
    elif "." in name and not os.path.basename(path).removesuffix(".py").count("."):
        return importlib.import_module(name)
    spec = importlib.util.spec_from_file_location(name, path)
    if spec is None or spec.loader is None:
        raise LoadError(f"{path} cannot be imported; check that it is a Python file")
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def attribute(module: ModuleType, dotted: str, *, shown: str, others: list[str]) -> object:
    """`shown` is the module as the user wrote it, and `others` are names to suggest."""
    found: object = module
    for name in dotted.split("."):
        if not hasattr(found, name):
            remedy = f"it has {', '.join(others[:10])}" if others else "check the name"
            raise LoadError(f"{shown} has no `{dotted}`; {remedy}")
        found = getattr(found, name)
    return found
