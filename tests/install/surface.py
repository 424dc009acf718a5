"""Reads the public names. Run it to add the Python package's and the programs' to their lists.

A list has entries of the form `owner: name name`, which may go on in indented lines.
"""

import importlib
import inspect
import json
import re
import sys
import textwrap
from importlib.util import find_spec

from bgzip_support import program
from installed import ROOT, run

LISTS = ROOT / "tests" / "data" / "surface"
EXTRAS = {"breakeven.dask": "distributed", "breakeven.mpi": "mpi4py"}
BENCH = [sys.executable, "-c", "from breakeven._bench.main import main; main()"]

# Users get these from functions, so their constructors are private.
MADE_BY_US = (".Future", ".Reader", ".Writer")

# Users do not call these, and versions of Python differ in them.
MACHINERY = re.compile(
    r"__(annotate\w*|buffer|class_getitem|del|delattr|getnewargs|[gs]etstate|init|init_subclass|"
    r"new|reduce\w*|release_buffer|replace|repr|setattr|subclasshook)__"
)


def listed(kind):
    text = (LISTS / f"{kind}.txt").read_text()
    entries = re.findall(r"^([^#\s].*):( .*(?:\n .*)*)", text, re.MULTILINE)
    return {owner: set(names.split()) for owner, names in entries}


def keywords_of(function):
    try:
        parameters = inspect.signature(function).parameters.values()
    except ValueError:  # nanobind gives the signature in the docstring.
        function = function.__init__ if inspect.isclass(function) else function
        line = (function.__doc__ or "").partition("\n")[0]
        return re.findall(r"(?:\(|, )(\w+):", line.rpartition(", /")[2])
    return [p.name for p in parameters if p.kind in (p.POSITIONAL_OR_KEYWORD, p.KEYWORD_ONLY)]


def members_of(kind):
    own = [base for base in kind.__mro__ if base.__module__.startswith("breakeven")]
    return [
        name
        for base in own
        for name, value in vars(base).items()
        if name[0] != "_"
        or (name.endswith("__") and inspect.isroutine(value) and not MACHINERY.fullmatch(name))
    ]


def python_names(path, value):
    """Yields each module and class with its attributes, and each function with its keywords."""
    if inspect.ismodule(value):
        public = [name for name in dir(value) if name[0] != "_" or name.startswith("__array")]
        names = getattr(value, "__all__", public)
    else:
        names = members_of(value) if inspect.isclass(value) else []
        if (inspect.isclass(value) or inspect.isroutine(value)) and not path.endswith(MADE_BY_US):
            yield f"{path}()", [name for name in keywords_of(value) if name != "self"]
    yield path, list(names)
    for name in names:
        if name[0] != "_":
            yield from python_names(f"{path}.{name}", getattr(value, name, None))


def read_python():
    # Importing a module adds it to its package, so the package is read first.
    found = dict(python_names("breakeven", importlib.import_module("breakeven")))
    for module, dependency in EXTRAS.items():
        if find_spec(dependency):
            found |= python_names(module, importlib.import_module(module))
    return found


def python():
    """It runs apart, since `breakeven.mpi` would start MPI. `breakeven.numpy` has NumPy's names."""
    script = "import json, surface; print(json.dumps(surface.read_python()))"
    folder = ROOT / "tests" / "install"
    return json.loads(run(sys.executable, "-c", script, cwd=folder, MPI4PY_RC_INITIALIZE=0).stdout)


def command_names(name, words):
    """Yields each command with its options and subcommands."""
    text = run(*words, "--help").stdout
    # New versions of CLI11 give long options a column of their own, and headings in capitals.
    text = re.sub(r"(?<=,) +(?=--)", "", text).replace("SUBCOMMANDS:", "Subcommands:")
    heads = re.findall(r"^ {2,10}(-\S+(?: \S+)*)", text, re.MULTILINE)
    options = re.findall(r"(?:^|[ ,{])(--?[\w@][\w-]*)", " ".join(heads))
    block = text.partition("Subcommands:\n")[2].partition("\n\n")[0]
    commands = re.findall(r"^  (\w\S*)", block, re.MULTILINE)
    yield name, options + commands
    for command in commands:
        yield from command_names(f"{name} {command}", [*words, command])


def programs():
    roots = {
        "breakeven": [program()],
        "breakeven-bench": BENCH,
        **{f"breakeven-bench {name}": [*BENCH, name] for name in ["compare", "page", "plot"]},
    }
    return dict(entry for root in roots.items() for entry in command_names(*root))


def extend(kind, found):
    entries = listed(kind)
    for owner, names in found.items():
        entries.setdefault(owner, set()).update(names)
    wrapper = textwrap.TextWrapper(100, subsequent_indent="    ", break_on_hyphens=False)
    lines = [
        wrapper.fill(f"{owner}: {' '.join(sorted(names))}") + "\n"
        for owner, names in sorted(entries.items())
        if names
    ]
    (LISTS / f"{kind}.txt").write_text("".join(lines))


if __name__ == "__main__":
    extend("python", python())
    extend("programs", programs())
