"""Fill the output that the docs show from real runs: the Rust tests' snapshots, or a recorded log.

A marker stands on the line before a fenced block, whose contents this script replaces:

    <!-- output: scan__scan_in_a_log stream=stdout from="load balancer" to=vol- -->

The first word is the end of one snapshot's name, or a file's path in the repository. Optional:

    stream=NAME   only `stdout` or `stderr` of a command's snapshot
    from=TEXT     start at the first paragraph that has this text
    to=TEXT       end with the first paragraph, from there on, that has this text
    wrap=COLUMNS  fold longer lines, as a terminal would

Ids make better anchors than words, since they outlast a rewording.
"""

import argparse
import difflib
import re
import shlex
import sys
import textwrap
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent

MARKER = "<!-- output:"
BLOCK = re.compile(
    rf"^(?P<head>{MARKER} (?P<marker>[^\n]+) -->\n```\w*\n).*?^```$", re.MULTILINE | re.DOTALL
)
SNAPSHOT_HEADER = re.compile(r"\A---\n.*?^---\n", re.MULTILINE | re.DOTALL)
STREAM_HEADING = re.compile(r"^----- (\w+) -----$", re.MULTILINE)
OPTIONS = {"stream", "from", "to", "wrap"}


def transcript(name: str, root: Path) -> str:
    if "/" in name:
        return (root / name).read_text("utf-8")
    found = list((root / "src").rglob(f"*__{name}.snap"))
    if len(found) != 1:
        raise ValueError(f"{len(found)} snapshots have a name that ends in `{name}`")
    return SNAPSHOT_HEADER.sub("", found[0].read_text("utf-8"))


def stream_of(text: str, name: str) -> str:
    _, *parts = STREAM_HEADING.split(text)
    streams: dict[str, str] = dict(zip(parts[::2], parts[1::2], strict=True))
    if name not in streams:
        raise ValueError(f"it has no stream `{name}`")
    return streams[name]


def first_with(anchor: str, paragraphs: list[str]) -> int:
    for index, paragraph in enumerate(paragraphs):
        if anchor in paragraph:
            return index
    raise ValueError(f"no paragraph has `{anchor}`")


def excerpt(marker: str, root: Path) -> str:
    name, *words = shlex.split(marker)
    options = {key: value for key, _, value in (word.partition("=") for word in words)}
    if unknown := options.keys() - OPTIONS:
        raise ValueError(f"unknown option `{min(unknown)}`")

    text = transcript(name, root)
    if "stream" in options:
        text = stream_of(text, options["stream"])
    paragraphs = re.split(r"\n{2,}", text.strip("\n"))
    if "from" in options:
        paragraphs = paragraphs[first_with(options["from"], paragraphs) :]
    if "to" in options:
        paragraphs = paragraphs[: first_with(options["to"], paragraphs) + 1]
    lines = [line.rstrip() for line in "\n\n".join(paragraphs).splitlines()]
    if not lines:
        raise ValueError("that part is empty")
    if "wrap" in options:
        width = int(options["wrap"])
        lines = [textwrap.fill(line, width, break_on_hyphens=False) for line in lines]
    return "\n".join(lines)


def filled(page: str, root: Path) -> str:
    def fill(block: re.Match[str]) -> str:
        try:
            return f"{block['head']}{excerpt(block['marker'], root)}\n```"
        except (OSError, ValueError) as error:
            raise ValueError(f"{block['marker']}: {error}") from error

    text, count = BLOCK.subn(fill, page)
    if count != page.count(MARKER):
        raise ValueError("a marker must start its line, and have a fenced block on the next")
    return text


def update(root: Path, *, write: bool) -> list[str]:
    """Returns what is wrong: each bad marker and, unless it writes, each stale block."""
    problems = []
    for path in [root / "README.md", *sorted((root / "docs").rglob("*.md"))]:
        name, found = path.relative_to(root).as_posix(), path.read_text("utf-8")
        try:
            wanted = filled(found, root)
        except ValueError as error:
            problems.append(f"error: {name}: {error}")
            continue
        if wanted == found:
            continue
        if write:
            path.write_text(wanted, "utf-8", newline="\n")
        else:
            sides = found.splitlines(keepends=True), wanted.splitlines(keepends=True)
            difference = "".join(difflib.unified_diff(*sides, name, "the run"))
            problems.append(f"{difference}error: {name} is out of date; run `make docs`")
    return problems


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--check", action="store_true", help="write nothing; fail on a difference")
    if problems := update(ROOT, write=not parser.parse_args().check):
        sys.exit("\n".join(problems))


if __name__ == "__main__":
    main()
