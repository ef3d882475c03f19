"""The examples are formatted, and valid as far as that can be told with no download."""

import re
import shutil

import pytest
import yaml

from scripts.setup_tools import ROOT
from tests.e2e.support.programs import FIXTURES, program

EXAMPLES = ROOT / "examples"
GUARD = re.compile(r'^resource "cleanup_guard".*?^}$', re.MULTILINE | re.DOTALL)
VARIABLE = re.compile(r'^variable ".*?^}$', re.MULTILINE | re.DOTALL)

MAIN_FILES = {
    path.parent.relative_to(EXAMPLES).as_posix(): path.read_text()
    for path in sorted(EXAMPLES.rglob("main.tf"))
    if ".terraform" not in path.parts
}
SELF_CONTAINED = [name for name, text in MAIN_FILES.items() if 'module "' not in text]
ON_PUBLIC_MODULES = [
    name for name, text in MAIN_FILES.items() if 'module "' in text and GUARD.search(text)
]


def copy(source, terraform):
    ignore = shutil.ignore_patterns(".terraform*", "*.tfstate*", "wirings")
    shutil.copytree(source, terraform.directory, ignore=ignore, dirs_exist_ok=True)


def assert_valid(terraform):
    terraform.init()
    assert terraform.validate().json()["diagnostics"] == []


def test_terragrunt_files_are_formatted(sandbox):
    """`terraform fmt -recursive`, which `make lint` runs, passes over `.hcl` files."""
    files = sorted((EXAMPLES / "terragrunt").rglob("*.hcl"))
    assert files
    for path in files:
        text = path.read_text()
        assert sandbox.run([program("terraform"), "fmt", "-"], stdin=text).stdout == text


def test_each_example_is_listed():
    listed = (EXAMPLES / "README.md").read_text()
    folders = [path.name for path in EXAMPLES.iterdir() if path.is_dir()]
    assert [name for name in folders if f"]({name}" not in listed] == []


@pytest.mark.parametrize("name", SELF_CONTAINED)
def test_an_example_that_needs_no_download_is_valid(terraform, name):
    copy(EXAMPLES / name, terraform)
    assert_valid(terraform)


def test_the_other_guards_and_the_reference_snippets_are_valid(terraform):
    """The fixture stack stands in for the public modules, whose outputs it shares."""
    copy(FIXTURES / "stack", terraform)
    copy(EXAMPLES / "reference", terraform)
    texts = [MAIN_FILES[name] for name in ON_PUBLIC_MODULES]
    guards = [
        GUARD.search(text)[0].replace('"eks"', f'"example_{number}"', 1)
        for number, text in enumerate(texts)
    ]
    variables = {block for text in texts for block in VARIABLE.findall(text)}
    assert guards
    (terraform.directory / "guards.tf").write_text("\n".join([*variables, *guards, ""]))
    assert_valid(terraform)


def test_the_test_rig_removes_its_own_run_alone(aws, stack, terraform):
    ours, theirs = (
        aws.seed.instance(stack, tags={"Purpose": "integration-test", "TestRun": run})
        for run in ("41", "42")
    )
    variables = f"-var=vpc_id={stack.vpc_id}", "-var=run_id=41"
    copy(EXAMPLES / "test-rig", terraform)
    terraform.init()
    terraform.apply(*variables)

    terraform.destroy(*variables)

    assert ours not in aws.remaining()
    assert theirs in aws.remaining()


def test_the_check_block_warns_only_while_there_are_leftovers(aws, stack, terraform):
    variables = f"-var=vpc_id={stack.vpc_id}", f"-var=cluster_name={stack.cluster_name}"
    copy(EXAMPLES / "check-block", terraform)
    terraform.init()
    assert terraform.plan(*variables).warnings == []

    leaked = aws.seed.cni_interface(stack)

    assert leaked in terraform.plan(*variables).warning_text
    assert aws.calls().by_product().writes() == []


def test_the_gitlab_pipeline_destroys_whatever_happened():
    pipeline = yaml.safe_load((EXAMPLES / "ci" / "gitlab-ci.yml").read_text())
    assert pipeline["destroy"]["stage"] == pipeline["stages"][-1]
    assert pipeline["destroy"]["when"] == "always"
