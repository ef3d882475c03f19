"""The output that the docs show is what the product prints. test_docs.py checks their links."""

import pytest

from scripts.doc_outputs import ROOT, excerpt, update

SNAPSHOT = """\
---
source: src/cli/tests/sweep.rs
---
exit: 0
----- stderr -----
----- stdout -----
Cluster demo

Removed
  eni-1

Kept
  vol-1

Done with eni-1
"""


@pytest.fixture
def root(tmp_path):
    (tmp_path / "src").mkdir()
    (tmp_path / "src" / "crate__sweep__plain.snap").write_text(SNAPSHOT)
    return tmp_path


def test_no_block_is_stale():
    assert "\n".join(update(ROOT, write=False)) == ""


def test_a_stale_block_is_shown_and_then_mended(root):
    page = root / "README.md"
    text = "<!-- output: plain stream=stdout to=demo -->\n```text\n{}\n```\n\n```sh\nls\n```\n"
    page.write_text(text.format("old"))

    [problem] = update(root, write=False)
    assert "-old\n+Cluster demo\n" in problem
    assert page.read_text() == text.format("old")

    assert update(root, write=True) == []
    assert page.read_text() == text.format("Cluster demo")


@pytest.mark.parametrize(
    ("marker", "expected"),
    [
        ("plain from=eni- to=vol-", "Removed\n  eni-1\n\nKept\n  vol-1"),
        ("plain from=vol- to=eni-", "Kept\n  vol-1\n\nDone with eni-1"),
        ('src/crate__sweep__plain.snap from="Done with" wrap=10', "Done with\neni-1"),
    ],
)
def test_anchors_choose_whole_paragraphs(root, marker, expected):
    assert excerpt(marker, root) == expected


@pytest.mark.parametrize(
    ("marker", "words"),
    [
        ("other -->", "0 snapshots"),
        ("logs/missing.log -->", "missing.log"),
        ("plain from=sg- -->", "no paragraph has `sg-`"),
        ("plain form=eni- -->", "unknown option `form`"),
        ("plain stream=log -->", "no stream `log`"),
        ("plain stream=stderr -->", "empty"),
        ("plain -->\nprose", "fenced block"),
    ],
)
def test_a_bad_marker_is_named_and_changes_nothing(root, marker, words):
    page, text = root / "README.md", f"<!-- output: {marker}\n```text\nold\n```\n"
    page.write_text(text)

    [problem] = update(root, write=True)

    assert words in problem
    assert page.read_text() == text
