"""How the demo's two destroys ended, drawn as a terminal in SVG."""

import re
import textwrap
from collections.abc import Iterator
from dataclasses import dataclass
from html import escape

from tests.e2e.support.diagnostics import TerraformResult

COLUMNS = 80
MAX_ERRORS = 4
CAPTION = "Abridged from a run of `make demo`, against a simulator and not real AWS"

# In pixels. A monospace character is about 0.6 of the font size wide.
FONT_SIZE = 14
LINE_HEIGHT = 20
MARGIN = 20
BAR_HEIGHT = 34
WIDTH = round(COLUMNS * FONT_SIZE * 0.61) + 2 * MARGIN
FONTS = "ui-monospace, SFMono-Regular, Menlo, Consolas, 'DejaVu Sans Mono', monospace"

# The picture has its own background, so it reads the same on a light page and a dark one.
BACKGROUND, BAR, BORDER = "#14181f", "#242b36", "#4a5463"
PLAIN, DIM, RED, YELLOW, GREEN = "#e4e9f0", "#a3aebd", "#ff8a80", "#ecc768", "#6fdc8c"


@dataclass(frozen=True)
class Ending:
    result: TerraformResult
    #: The exit code, and what is left in the simulator.
    verdict: str


@dataclass(frozen=True)
class Line:
    text: str
    colour: str = PLAIN
    bold: bool = False


def wrapped(text: str, colour: str) -> list[Line]:
    return [Line(part, colour) for part in textwrap.wrap(text, COLUMNS, subsequent_indent="  ")]


def abridged(error: str) -> str:
    """Keep what hashicorp/aws was doing and AWS's error code, and cut the id and the request."""
    parts = re.match(r"([^(:]+)[(:].*\bapi error (\w+)", error, re.DOTALL)
    return f"{parts[1].strip()} … {parts[2]}" if parts else error


def transcript(title: str, ending: Ending) -> Iterator[Line]:
    result = ending.result
    yield Line(f"# {title}", bold=True)
    yield Line("$ terraform destroy")
    for warning in result.warnings:
        # Only the list of what was removed: the count of each kind, without the ids under it.
        if counts := re.findall(r"^  \d+ .*", warning.detail, re.MULTILINE):
            yield from wrapped(f"Warning: {warning.summary}", YELLOW)
            yield from map(Line, counts)
    errors = sorted(abridged(error.summary) for error in result.errors)
    for error in errors[:MAX_ERRORS]:
        yield from wrapped(f"Error: {error}", RED)
    if len(errors) > MAX_ERRORS:
        yield Line(f"… and {len(errors) - MAX_ERRORS} more", RED)
    for event in result.events:
        if event["type"] == "change_summary" and event["changes"]["operation"] == "destroy":
            yield Line(event["@message"], GREEN, bold=True)
    yield from wrapped(ending.verdict, DIM)


def text_element(line: Line, baseline: int) -> str:
    text = line.text if len(line.text) <= COLUMNS else line.text[: COLUMNS - 1] + "…"
    weight = ' font-weight="bold"' if line.bold else ""
    return (
        f'<text x="{MARGIN}" y="{baseline}" fill="{line.colour}"{weight} xml:space="preserve">'
        f"{escape(text, quote=False)}</text>"
    )


def draw(unguarded: Ending, guarded: Ending) -> str:
    lines = [
        *transcript("Without the guard", unguarded),
        Line(""),
        *transcript("The same stack, with the guard", guarded),
    ]
    first_baseline = BAR_HEIGHT + LINE_HEIGHT + 8
    height = first_baseline + (len(lines) - 1) * LINE_HEIGHT + MARGIN
    elements = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{height}" '
        f'viewBox="0 0 {WIDTH} {height}" role="img" font-family="{FONTS}" font-size="{FONT_SIZE}">',
        "<title>A simulated terraform destroy fails without the guard, and succeeds with it"
        "</title>",
        f'<rect x="0.5" y="0.5" width="{WIDTH - 1}" height="{height - 1}" rx="6" '
        f'fill="{BACKGROUND}" stroke="{BORDER}"/>',
        f'<rect x="1" y="1" width="{WIDTH - 2}" height="{BAR_HEIGHT}" rx="5" fill="{BAR}"/>',
        text_element(Line(CAPTION, DIM), BAR_HEIGHT - 11),
        *(
            text_element(line, first_baseline + index * LINE_HEIGHT)
            for index, line in enumerate(lines)
            if line.text
        ),
        "</svg>",
    ]
    return "\n".join(elements) + "\n"
