"""Checks the imports of the Rust source: no circle, and no layer that uses one above it.

A file imports another if it names an item that the other defines, directly or through `pub use`.
"""

import graphlib
import re
import sys
from collections.abc import Iterator
from pathlib import Path

ModulePath = tuple[str, ...]

# Each may import only from those before it.
LAYERS: list[ModulePath] = [
    ("logging",),
    ("plugin",),
    ("sweep", "model"),
    ("sweep", "creators"),
    ("sweep", "kinds"),
    ("sweep", "decide"),
    ("sweep", "cloud"),
    ("sweep", "config"),
    ("sweep", "run"),
    ("aws",),
    ("state",),
    ("report",),
    ("handover",),
    ("select",),
    ("provider",),
    ("shell",),
    ("terraform",),
    ("destroy",),
    ("cli",),
]

USE = re.compile(r"^\s*(pub(?:\([\w: ]+\))? )?use ([^;]+);", re.MULTILINE)
PATH = re.compile(r"(?<![\w:])\w+(?:::\w+)+")
ITEM = re.compile(r"\b(?:struct|enum|fn|const|static|type|trait) (\w+)")


def leaves(tree: str, prefix: ModulePath = ()) -> Iterator[ModulePath]:
    """The paths of a `use` tree, such as `a::{b, c::{d, e}}`."""
    stem, brace, inside = tree.strip().partition("{")
    path = prefix + tuple(part for part in stem.split(" as ")[0].split("::") if part)
    if not brace:
        yield path[:-1] if path[-1] == "self" else path
        return
    depth, branch = 0, ""
    for character in inside.removesuffix("}") + ",":
        depth += (character == "{") - (character == "}")
        if character == "," and depth == 0:
            yield from leaves(branch, path) if branch.strip() else ()
            branch = ""
        else:
            branch += character


class Crate:
    def __init__(self, folder: Path) -> None:
        self.code: dict[ModulePath, str] = {}
        for file in sorted(folder.rglob("*.rs")):
            module = file.relative_to(folder).with_suffix("").parts
            if not {"tests", "fake_aws"} & set(module):
                product = file.read_text().split("#[cfg(test)]\nmod tests {")[0]
                self.code[module[:-1] if module[-1] in ("mod", "main") else module] = re.sub(
                    r"//.*", "", product
                )

    def absolute(self, module: ModulePath, path: ModulePath) -> ModulePath | None:
        """None for a path into another crate."""
        if path[0] == "crate":
            return path[1:]
        if path[0] == "super":
            while path and path[0] == "super":
                module, path = module[:-1], path[1:]
            return module + path
        is_child = any(known[: len(module) + 1] == (*module, path[0]) for known in self.code)
        return module + path if is_child else None

    def definer(self, path: ModulePath) -> ModulePath:
        """The module that defines what `path` names."""
        module = next(
            path[:length] for length in range(len(path), -1, -1) if path[:length] in self.code
        )
        if module == path:
            return module
        name = path[len(module)]
        for visibility, tree in USE.findall(self.code[module]):
            for leaf in leaves(tree) if visibility else ():
                source = self.absolute(module, leaf)
                if source and leaf[-1] == name:
                    return self.definer(source)
                if source and leaf[-1] == "*" and name in ITEM.findall(self.code[source[:-1]]):
                    return source[:-1]
        return module

    def imports(self, module: ModulePath) -> set[ModulePath]:
        code = self.code[module]
        paths = [leaf for _, tree in USE.findall(code) for leaf in leaves(tree)]
        paths += [tuple(path.split("::")) for path in PATH.findall(USE.sub("", code))]
        absolute = (self.absolute(module, path) for path in paths)
        return {self.definer(path) for path in absolute if path} - {module}


def layer(module: ModulePath) -> int:
    """What is in no layer, such as `main.rs`, is above them all."""
    return next((rank for rank, it in enumerate(LAYERS) if module[: len(it)] == it), len(LAYERS))


def problems(folder: Path) -> Iterator[str]:
    crate = Crate(folder)
    graph = {module: crate.imports(module) for module in crate.code}
    for module, imports in graph.items():
        for imported in sorted(imports):
            if layer(imported) > layer(module):
                yield f"{'::'.join(module)} imports {'::'.join(imported)}, from a layer above"
    while True:
        try:
            graphlib.TopologicalSorter(graph).prepare()
            return
        except graphlib.CycleError as error:
            circle = error.args[1][::-1]
            yield "a circle of imports: " + " -> ".join("::".join(module) for module in circle)
            graph[circle[0]].discard(circle[1])


if __name__ == "__main__":
    sys.exit("\n".join(problems(Path(sys.argv[1]))) or None)
