"""Write the reference pages in docs/ from the provider's own schema.

To change a page, edit a description in src/provider/, an example in examples/reference/, or an
introduction in this file.
"""

import argparse
import difflib
import json
import os
import shlex
import subprocess
import sys
import tempfile
import textwrap
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
SOURCE = "terraform.local/local/cleanup"

Json = dict[str, Any]


@dataclass(frozen=True)
class Page:
    path: str
    title: str
    schema_keys: tuple[str, ...]
    example: str
    summary: str
    introduction: str


PAGES = (
    Page(
        path="index.md",
        title="Cleanup Provider",
        schema_keys=("provider",),
        example="provider.tf",
        summary="Removes what Kubernetes left in AWS, so that one `terraform destroy` is enough.",
        introduction="""\
Kubernetes controllers make load balancers, security groups and network interfaces that Terraform
never hears of. They outlive the cluster, and the destroy ends in `DependencyViolation`.
[`cleanup_guard`](resources/guard.md) removes them during the destroy, and
[`cleanup_leftovers`](data-sources/leftovers.md) lists them.

The provider is not in a registry, so [install it](guides/installing.md) first.

~> This provider cannot see your `provider "aws"` block. It takes the same arguments, so copy the
region and credentials across. Where both come from the environment, no block is needed. It refuses
`insecure = true`, `endpoints` that are not listed below, and profiles that use `mfa_serial` or
`aws login`. `ignore_tags` keeps nothing: use a guard's `keep_tags`.

Credentials come from the first of these that is set, and from no other if it fails: `access_key`;
`assume_role_with_web_identity`; `profile`; keys in the environment; `AWS_WEB_IDENTITY_TOKEN_FILE`;
the profile in `AWS_PROFILE`, or `default`; the container's role; the EC2 instance's role. Each
`assume_role` is then assumed in turn. Temporary credentials are renewed before they expire.""",
    ),
    Page(
        path="resources/guard.md",
        title="cleanup_guard (Resource)",
        schema_keys=("resource_schemas", "cleanup_guard"),
        example="guard.tf",
        summary="Removes a cluster's leftovers while Terraform destroys it.",
        introduction="""\
A guard creates nothing in AWS. During a destroy, it removes each leftover as soon as that is safe.
Terraform deletes what the guard depends on only after the guard has finished.

[Add a guard](../guides/wiring.md) has the steps, [What is removed](../guides/what-is-removed.md)
the rules, and [Keep something](../guides/keeping.md) the exceptions that you can make.

~> The guard must not depend on the cluster. Keep the EKS module out of `depends_on`, and never set
`cluster_name` from the cluster's own attributes. It also needs a `-parallelism` of 2 or more.""",
    ),
    Page(
        path="data-sources/leftovers.md",
        title="cleanup_leftovers (Data Source)",
        schema_keys=("data_source_schemas", "cleanup_leftovers"),
        example="leftovers.tf",
        summary="Lists what a guard would remove, wait for and keep, and why.",
        introduction="""\
It changes nothing in AWS. Objects are judged as if the cluster were gone, so for a live cluster the
list is a dry run. `phase` tells the two cases apart.""",
    ),
)


def output_of(*command: str | Path, cwd: Path, env: Mapping[str, str]) -> str:
    words = [str(word) for word in command]
    done = subprocess.run(words, cwd=cwd, env=env, capture_output=True, encoding="utf-8")
    if done.returncode != 0:
        sys.exit(f"error: this command failed: {shlex.join(words)}\n{done.stderr}")
    return done.stdout


def read_schema(binary: Path) -> Json:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        env = {"PATH": os.environ["PATH"], "HOME": name, "CHECKPOINT_DISABLE": "1"}
        configuration = {"terraform": {"required_providers": {"cleanup": {"source": SOURCE}}}}
        (folder / "main.tf.json").write_text(json.dumps(configuration))
        output_of(binary, "install", "--dir", folder / "plugins", cwd=folder, env=env)
        output_of("terraform", "init", "-no-color", "-plugin-dir=plugins", cwd=folder, env=env)
        schemas = output_of("terraform", "providers", "schema", "-json", cwd=folder, env=env)
    return dict(json.loads(schemas)["provider_schemas"][SOURCE])


def type_name(value_type: Any) -> str:
    match value_type:
        case str():
            return value_type
        case ["object", fields]:
            pairs = (f"{name} = {type_name(field)}" for name, field in fields.items())
            return f"object({{{', '.join(pairs)}}})"
        case [collection, element]:
            return f"{collection}({type_name(element)})"
    raise ValueError(f"unknown type in the schema: {value_type}")


def attribute_row(name: str, attribute: Json) -> str:
    if nested := attribute.get("nested_type"):
        mode = nested["nesting_mode"]
        kind = "`object`" if mode == "single" else f"`{mode}(object)`"
    else:
        kind = f"`{type_name(attribute['type'])}`"
    flags = [flag for flag in ("required", "sensitive", "deprecated") if attribute.get(flag)]
    return row(name, ", ".join([kind, *flags]), attribute)


def block_row(name: str, block: Json) -> str:
    is_single = block["nesting_mode"] == "single" or block.get("max_items") == 1
    return row(name, "block" if is_single else "block, repeatable", block["block"])


def row(name: str, kind: str, described: Json) -> str:
    description = " ".join(described.get("description", "").split()).replace("|", "\\|")
    return f"| `{name}` | {kind} | {description} |"


def table(heading: str, rows: list[str]) -> Iterator[str]:
    if rows:
        yield heading
        yield "\n".join(["| Name | Type | Description |", "|---|---|---|", *rows])


def is_ignored(described: Json) -> bool:
    return str(described.get("description", "")).startswith("Ignored.")


def rows_of(attributes: Json, blocks: Json) -> list[str]:
    names = sorted(attributes, key=lambda name: (not attributes[name].get("required"), name))
    rows = [attribute_row(n, attributes[n]) for n in names if not is_ignored(attributes[n])]
    used = (name for name in sorted(blocks) if not is_ignored(blocks[name]["block"]))
    return rows + [block_row(name, blocks[name]) for name in used]


def section(heading: str, attributes: Json, blocks: Json) -> Iterator[str]:
    yield from table(heading, rows_of(attributes, blocks))
    described = attributes | {name: each["block"] for name, each in blocks.items()}
    if ignored := [f"`{name}`" for name in sorted(described) if is_ignored(described[name])]:
        purpose = 'so that a `provider "aws"` block can be copied'
        yield textwrap.fill(f"Accepted and ignored, {purpose}: {', '.join(ignored)}.", 100)


def nested_tables(attributes: Json, blocks: Json, prefix: str = "") -> Iterator[str]:
    children = {n: each["block"] for n, each in blocks.items() if not is_ignored(each["block"])}
    children |= {name: a["nested_type"] for name, a in attributes.items() if "nested_type" in a}
    for name, child in sorted(children.items()):
        inner = child.get("attributes", {}), child.get("block_types", {})
        yield from section(f"### `{prefix}{name}`", *inner)
        yield from nested_tables(*inner, prefix=f"{prefix}{name}.")


def schema_sections(block: Json) -> Iterator[str]:
    attributes, blocks = block.get("attributes", {}), block.get("block_types", {})
    arguments = {n: a for n, a in attributes.items() if a.get("required") or a.get("optional")}
    results = {n: a for n, a in attributes.items() if n not in arguments}
    yield from section("## Arguments", arguments, blocks)
    yield from nested_tables(arguments, blocks)
    yield from table("## Read-only attributes", rows_of(results, {}))
    yield from nested_tables(results, {})


def render(page: Page, schema: Json) -> str:
    for key in page.schema_keys:
        schema = schema[key]
    example = (ROOT / "examples" / "reference" / page.example).read_text("utf-8")
    sections = [
        f"---\npage_title: {json.dumps(page.title)}\ndescription: {json.dumps(page.summary)}\n---",
        "<!-- Written by `make docs`. scripts/reference_docs.py says what to edit. -->",
        f"# {page.title}",
        page.summary,
        page.introduction,
        "## Example",
        f"```terraform\n{example}```",
        *schema_sections(schema["block"]),
    ]
    return "\n\n".join(sections) + "\n"


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    target = Path(os.environ.get("CARGO_TARGET_DIR") or ROOT / "target")
    built = target / "debug" / "terraform-provider-cleanup"
    parser.add_argument("--binary", type=Path, default=built, help="default: the debug build")
    parser.add_argument("--docs", type=Path, default=ROOT / "docs", help="default: docs/")
    parser.add_argument("--check", action="store_true", help="write nothing; fail on a difference")
    arguments = parser.parse_args()

    schema = read_schema(arguments.binary.resolve())
    differences: list[str] = []
    for page in PAGES:
        path, wanted = arguments.docs / page.path, render(page, schema)
        if arguments.check:
            found = path.read_text("utf-8") if path.exists() else ""
            sides = found.splitlines(keepends=True), wanted.splitlines(keepends=True)
            differences += difflib.unified_diff(*sides, page.path, "the schema")
        else:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(wanted, "utf-8", newline="\n")
    if differences:
        sys.exit("".join(differences) + "error: the reference is out of date; run `make docs`")


if __name__ == "__main__":
    try:
        main()
    except OSError as error:
        sys.exit(f"error: {error}")
