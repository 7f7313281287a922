"""Where this interpreter keeps its libraries, and which versions of them the program uses."""

import os
import sys

STANDARD_LIBRARY = os.path.dirname(os.__file__)

_latest_packages: tuple[list[str], dict[str, str]] = [], {}


def library_folders() -> list[str]:
    """The folders whose code is not the user's. An editable install lies outside them."""
    folders = [STANDARD_LIBRARY, *_package_folders(), *_script_folders()]
    folders += [os.path.realpath(folder) for folder in folders]
    # pipx and uv put a link to an installed script on the path.
    folders += [
        os.path.abspath(link) for link in sys.orig_argv[1:2] if os.path.dirname(os.path.realpath(link)) in folders
    ]
    return list(dict.fromkeys(folders))


def imported_packages() -> dict[str, str]:
    """The versions of the distributions that are named after an imported module.

    Only folder names are read: `importlib.metadata` can take longer than a whole short recording.
    """
    global _latest_packages
    # The answer can change only with an import.
    modules = [*sys.modules]
    if _latest_packages[0] != modules:
        _latest_packages = modules, _find_imported_packages()
    return _latest_packages[1]


def _find_imported_packages() -> dict[str, str]:
    versions: dict[str, str] = {}
    for folder in _package_folders():
        try:
            entries = os.listdir(folder)
        except OSError:
            continue
        for entry in entries:
            if entry.endswith(".dist-info"):
                name, _, version = entry.removesuffix(".dist-info").lower().partition("-")
                if _is_imported(name):
                    versions.setdefault(name.replace("_", "-"), version)
    return versions


def _is_imported(distribution: str) -> bool:
    # As in langchain_core, langgraph.checkpoint, dotenv (python-dotenv) and yaml (PyYAML).
    spellings = (
        distribution,
        distribution.replace("_", "."),
        distribution.removeprefix("python_"),
        distribution.removeprefix("py"),
    )
    return not sys.modules.keys().isdisjoint(spellings)


def _package_folders() -> list[str]:
    folders = [os.path.normpath(entry) for entry in sys.path if type(entry) is str]
    return [folder for folder in folders if os.path.basename(folder) in ("site-packages", "dist-packages")]


def _script_folders() -> list[str]:
    """Where packages have their commands: `PREFIX/bin` for `PREFIX/lib/python3.N/site-packages`."""
    versions = [os.path.split(os.path.dirname(folder)) for folder in _package_folders()]
    return [os.path.join(os.path.dirname(lib), "bin") for lib, version in versions if version.startswith("python")]
