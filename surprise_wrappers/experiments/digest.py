"""A digest of everything that can change a run's result, the user's own code included."""

import ast
import functools
import hashlib
import importlib.util
import inspect
import json
import re
import site
import sys
import sysconfig
from collections.abc import Iterator, Mapping
from importlib.machinery import ModuleSpec, PathFinder
from importlib.metadata import version
from pathlib import Path
from typing import Any

OURS = "surprise_wrappers", "surprise_envs", "zoo_configs"  # for which the version stands
NAME_IN_A_MODULE = re.compile(r"([A-Za-z_][\w.]*)[.:][A-Za-z_]\w*")  # as in a zoo entry or an entry point
INSTALLED = sysconfig.get_path("stdlib"), site.getusersitepackages(), *site.getsitepackages()


def _specs(name: str) -> Iterator[ModuleSpec]:
    """Of a module's packages and then itself, as far as they exist. Nothing is imported."""
    top, *rest = name.split(".")
    try:
        spec = importlib.util.find_spec(top)
    except ImportError, ValueError:
        return
    while spec is not None:
        yield spec
        if not (rest and spec.submodule_search_locations):
            return
        # By its last name alone, since the finder would look for a dotted name's parent among the imported modules.
        dotted = f"{spec.name}.{rest[0]}"
        if (spec := PathFinder.find_spec(rest.pop(0), list(spec.submodule_search_locations))) is not None:
            spec.name = dotted


def _imports(source: bytes, package: str) -> Iterator[str]:
    """Every name that a file may import, inside functions too."""
    try:
        tree = ast.parse(source)
    except SyntaxError:  # it fails when it is imported, if it ever is
        return
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.level <= (package.count(".") + 1 if package else 0):
            base = importlib.util.resolve_name("." * node.level + (node.module or ""), package)
            yield from (f"{base}.{alias.name}" for alias in node.names)


def sources(module: str) -> dict[str, str]:
    """A digest of a module's file, and of each file of the user's project that it imports, however indirectly."""
    found: dict[str, str] = {}
    waiting, seen = [module], {"__main__"}
    while waiting:
        if (name := waiting.pop()) in seen:
            continue
        seen.add(name)
        for spec in _specs(name):
            path = Path(spec.origin or "")
            own = spec.name.split(".")[0] not in OURS and not any(map(path.is_relative_to, INSTALLED))
            if spec.name not in found and (own or spec.name == module) and spec.has_location and path.is_file():
                found[spec.name] = hashlib.sha256(source := path.read_bytes()).hexdigest()
                waiting += _imports(source, spec.parent or "") if own and path.suffix == ".py" else []
    return found


def _function(function: Any, seen: set[int]) -> Any:
    """Its code, and the values that it takes from outside. The rest of its file may hold the call to compare."""
    codes, names, texts = [function.__code__], set[str](), []
    while codes:
        code = codes.pop()
        codes += filter(inspect.iscode, code.co_consts)
        names.update(code.co_names)
        texts.append([code.co_code.hex(), code.co_names, [each for each in code.co_consts if not inspect.iscode(each)]])
    used = {name: function.__globals__[name] for name in names & function.__globals__.keys()}
    imported = [sources(name) for name in sorted(names - used.keys()) if function.__module__ == "__main__"]
    closure = [cell.cell_contents for cell in function.__closure__ or ()]
    return _describe([texts, used, list(filter(None, imported)), closure, function.__defaults__], seen)


def _describe(value: Any, seen: set[int]) -> Any:
    """What JSON can hold of a value, and the same in every process."""
    if isinstance(value, str) and (named := NAME_IN_A_MODULE.fullmatch(value)):
        return [value, sources(named[1])]
    if value is None or isinstance(value, str | int | float):
        return value
    if hasattr(type(value), "tolist"):  # the text of a large array leaves most of it out
        return _describe(value.tolist(), seen)
    if isinstance(value, set | frozenset):
        return sorted(json.dumps(_describe(each, seen)) for each in value)
    if id(value) in seen:
        return "itself"
    seen = seen | {id(value)}
    if isinstance(value, Mapping):
        return sorted(json.dumps(_describe(item, seen)) for item in value.items())
    if isinstance(value, list | tuple):
        return [_describe(each, seen) for each in value]
    if isinstance(value, functools.partial):
        return _describe([value.func, value.args, value.keywords], seen)
    if inspect.ismodule(value):
        return [value.__name__, sources(value.__name__)]
    if inspect.isclass(value) or inspect.isfunction(value):
        importable: bool = getattr(sys.modules.get(value.__module__), value.__name__, None) is value
        if importable and value.__module__ != "__main__":
            return [value.__module__, value.__name__, sources(value.__module__)]
        if inspect.isfunction(value):
            return _function(value, seen)
        members = {name: each for name, each in vars(value).items() if callable(each) or not name.startswith("__")}
        return _describe([value.__bases__, members], seen)
    if isinstance(value, staticmethod | classmethod | property):
        return _describe(value.fget if isinstance(value, property) else value.__func__, seen)
    if inspect.ismethod(value):
        return _describe([value.__func__, value.__self__], seen)
    text = re.sub(r" at 0x\w+", "", repr(value))
    if not hasattr(value, "__dict__"):
        return text
    # An object with no text of its own is known by its attributes.
    return _describe([type(value), vars(value) if type(value).__repr__ is object.__repr__ else text], seen)


def digest(*settings: Any) -> str:
    text = json.dumps([version("surprise-wrappers"), _describe(settings, set())])
    return hashlib.sha256(text.encode()).hexdigest()[:12]
