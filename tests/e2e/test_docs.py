"""The reference matches the schema, and no link in the docs is broken."""

import re
import shutil
import sys
from urllib.parse import unquote

from scripts.reference_docs import schema_sections
from scripts.setup_tools import ROOT
from tests.e2e.support.programs import product_binary

FENCED_CODE = re.compile(r"^ *```.*?^ *```", re.MULTILINE | re.DOTALL)
INLINE_CODE = re.compile(r"`[^`\n]*`")
RELATIVE_LINK = re.compile(r"\]\((?![a-z]+:)([^)\s]+)\)")
HEADING = re.compile(r"^#+ (.*)$", re.MULTILINE)


def check_reference(sandbox, *arguments, expect=0):
    script = [sys.executable, ROOT / "scripts" / "reference_docs.py", "--check"]
    return sandbox.run([*script, "--binary", product_binary(), *arguments], expect=expect)


def anchors(page):
    headings = HEADING.findall(FENCED_CODE.sub("", page.read_text()))
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


def broken_links(page):
    prose = INLINE_CODE.sub("", FENCED_CODE.sub("", page.read_text()))
    for link in RELATIVE_LINK.findall(prose):
        path, _, anchor = unquote(link).partition("#")
        target = page.parent / path if path else page
        is_page = target.suffix == ".md"
        if not target.exists() or (anchor and is_page and anchor not in anchors(target)):
            yield link


def test_the_reference_is_up_to_date(sandbox):
    assert check_reference(sandbox).output == ""


def test_drift_is_shown_and_not_mended(sandbox):
    docs = shutil.copytree(ROOT / "docs", sandbox.root / "docs")
    page = docs / "resources" / "guard.md"
    page.write_text(page.read_text().replace("| `keep_ids` |", "| `spare_ids` |"))

    result = check_reference(sandbox, "--docs", docs, expect=1)

    assert "+| `keep_ids` |" in result.stderr
    assert "spare_ids" in page.read_text()


def test_every_part_of_a_schema_is_rendered():
    token = {"type": "string", "optional": True, "sensitive": True, "description": "a | b\nc"}
    item = {"nesting_mode": "list", "attributes": {"id": {"type": "string", "computed": True}}}
    block = {
        "attributes": {
            "tags": {"type": ["list", ["map", "string"]], "optional": True, "computed": True},
            "vpc": {"type": "string", "required": True},
            "items": {"nested_type": item, "computed": True},
        },
        "block_types": {"role": {"nesting_mode": "list", "block": {"attributes": {"t": token}}}},
    }
    lines = "\n".join(schema_sections(block)).splitlines()
    assert [line for line in lines if "`" in line or line.startswith("#")] == [
        "## Arguments",
        "| `vpc` | `string`, required |  |",
        "| `tags` | `list(map(string))` |  |",
        "| `role` | block, repeatable |  |",
        "### `role`",
        "| `t` | `string`, sensitive | a \\| b c |",
        "## Read-only attributes",
        "| `items` | `list(object)` |  |",
        "### `items`",
        "| `id` | `string` |  |",
    ]


def test_relative_links_lead_somewhere():
    folders = ["bench", "demo", "docs", "examples", "simulator", "tests"]
    pages = [*ROOT.glob("*.md"), *(p for name in folders for p in (ROOT / name).rglob("*.md"))]
    pages = [page for page in pages if ".terraform" not in page.parts]
    assert pages
    assert [f"{p.relative_to(ROOT)}: {link}" for p in pages for link in broken_links(p)] == []


def test_a_missing_file_or_heading_is_a_broken_link(tmp_path):
    page = tmp_path / "a.md"
    page.write_text("# The `x` flag\n[1](#the-x-flag) [2](a.md#y) [`3`](b.md) `[4](c.md)`")
    assert list(broken_links(page)) == ["a.md#y", "b.md"]


def test_each_guide_has_the_title_that_the_registry_requires():
    guides = sorted((ROOT / "docs" / "guides").glob("*.md"))
    titled = re.compile(r"---\n(?:.+\n)*?page_title: .+\n(?:.+\n)*?---\n")
    assert guides
    assert [guide.name for guide in guides if not titled.match(guide.read_text())] == []
