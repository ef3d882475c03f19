"""`terraform destroy` and ours, on copies of one stack, give the same exit code and state."""

import json
import shutil
from dataclasses import dataclass, field

import pytest

from tests.e2e.support.destroying import destroy
from tests.e2e.support.encryption import (
    ENCRYPTED,
    PASSPHRASE,
    PASSPHRASE_FLAG,
    PASSPHRASE_VARIABLE,
)
from tests.e2e.support.hcl import GUARD, Block, Expression, block, guard
from tests.e2e.support.programs import program
from tests.e2e.support.states import add_resource, write_state
from tests.e2e.support.terraform import Terraform
from tests.e2e.support.wrappers import chatty, wrap

DOOMED = block('resource "terraform_data" "doomed"')
SPARED = block('resource "terraform_data" "spared"')

AS_TOFU_1_9 = """
case " $* " in
" version ") echo OpenTofu v1.9.1 ;;
" apply -var"*) echo "Can't set variables when applying a saved plan" >&2; exit 1 ;;
*) real "$@"
esac
"""


@dataclass
class Case:
    files: dict[str, str]
    flags: str = ""
    #: Our arguments, where they are not `-auto-approve` and those flags.
    ours: str | None = None
    env: dict[str, str] = field(default_factory=dict)
    cli: str = "terraform"
    #: For the test's own commands. Neither destroy gets them.
    variables: dict[str, str] = field(default_factory=dict)
    #: Files that change between the apply and the destroy.
    edits: dict[str, str] = field(default_factory=dict)
    wrapper: str | None = None
    is_repeated: bool = False
    #: What Terraform does, so that the two cannot agree by failing for some other reason.
    code: int = 0
    left: tuple[str, ...] = ()


def targeted(ours):
    return Case(
        {"main.tf": block('variable "a"') + DOOMED + SPARED},
        "-var a=1 -target terraform_data.doomed",
        ours,
        variables={"TF_VAR_a": "1"},
        left=("spared",),
    )


def encrypted(flags="", wrapper=None, **env):
    files = {"main.tf": ENCRYPTED + DOOMED, "secret.tfvars": f'passphrase = "{PASSPHRASE}"\n'}
    return Case(files, flags, env=env, cli="tofu", variables=PASSPHRASE_VARIABLE, wrapper=wrapper)


CASES = {
    "target, ours first": targeted(
        "--max-deletions 9 -auto-approve -var a=1 -target terraform_data.doomed"
    ),
    "target, mixed": targeted(
        "-var=a=1 -target=terraform_data.doomed --max-deletions 9 -auto-approve"
    ),
    "target, separated": targeted(
        "--max-deletions 9 -- -auto-approve -var a=1 -target terraform_data.doomed"
    ),
    "variable in a module's source": Case(
        {
            "main.tf": block('variable "flavour"', type=Expression("string"), const=True)
            + block('module "app"', source=Expression('"./${var.flavour}"')),
            "small/main.tf": DOOMED,
        },
        "-var flavour=small",
        variables={"TF_VAR_flavour": "small"},
    ),
    "passphrase in -var": encrypted(PASSPHRASE_FLAG),
    "passphrase in -var-file": encrypted("-var-file=secret.tfvars"),
    "passphrase in TF_CLI_ARGS": encrypted(TF_CLI_ARGS=PASSPHRASE_FLAG),
    "passphrase, to an apply that refuses variables": encrypted(
        "-var-file=secret.tfvars", wrapper=AS_TOFU_1_9
    ),
    "wrapper that prints": Case(
        # An ephemeral variable reaches the apply only if the wrapped version is understood.
        {"main.tf": block('variable "token"', ephemeral=True) + DOOMED},
        "-var token=b",
        variables={"TF_VAR_token": "a"},
        wrapper=chatty(),
    ),
    "empty state": Case({"main.tf": DOOMED}, is_repeated=True),
    "prevent_destroy": Case(
        {
            "main.tf": DOOMED
            + block('resource "terraform_data" "spared"', lifecycle=Block(prevent_destroy=True))
        },
        code=1,
        left=("doomed", "spared"),
    ),
    "removed block": Case(
        {"main.tf": DOOMED + SPARED},
        edits={
            "main.tf": DOOMED
            + block(
                "removed",
                **{"from": Expression("terraform_data.spared")},
                lifecycle=Block(destroy=False),
            )
        },
    ),
}


def write_files(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


def copy_of(terraform):
    copy = Terraform(terraform.sandbox, folder="copy")
    copy.binary = terraform.binary
    shutil.copytree(terraform.directory, copy.directory, symlinks=True, dirs_exist_ok=True)
    return copy


def state_of(terraform, variables=None):
    """Without the serial, which counts writes."""
    state = json.loads(terraform.state_file.read_text())
    if "encrypted_data" in state:
        state = terraform.run("state", "pull", env=variables).json()
    return {key: state[key] for key in ("terraform_version", "lineage", "outputs", "resources")}


def names(state):
    return tuple(sorted(each["name"] for each in state["resources"]))


@pytest.mark.parametrize(
    ("cli", "case"), [pytest.param(case.cli, case, id=name) for name, case in CASES.items()]
)
def test_it_ends_as_terraform_does(sandbox, terraform, cli, case):
    write_files(terraform.directory, case.files)
    if any("/" in name for name in case.files):
        terraform.init(env=case.variables)
    terraform.apply(env=case.variables)
    if case.is_repeated:
        terraform.destroy(env=case.variables)
    write_files(terraform.directory, case.edits)
    if case.wrapper:
        wrap(terraform, case.wrapper)
    theirs = copy_of(terraform)
    flags = f"-auto-approve {case.flags}"
    options = {"env": case.env, "expect": case.code}

    theirs.run("destroy", *flags.split(), **options)
    expected = state_of(theirs, case.variables)
    assert names(expected) == case.left

    ours = (case.ours or flags).split()
    sandbox.cleanup("destroy", "--tf-binary", cli, *ours, cwd=terraform.directory, **options)
    assert state_of(terraform, case.variables) == expected


@pytest.mark.full_stack
@pytest.mark.usefixtures("attached_aws")
def test_a_plan_that_cannot_be_shown_is_applied_and_an_edited_keep_holds(aws, stack, terraform):
    """Terraform upgrades no entry outside the target, and then cannot show the plan."""
    terraform.configure(guard(stack, teardown_wait="5s"))
    terraform.apply()
    kept, leaked = aws.seed.cni_interface(stack), aws.seed.cni_interface(stack)
    terraform.configure(
        guard(stack, teardown_wait="5s", keep_ids=[kept]),
        block('resource "aws_vpc" "old"', cidr_block="10.0.0.0/16"),
    )
    state = json.loads(terraform.state_file.read_text())
    add_resource(state, "aws_vpc", "aws", "old", id="vpc-0123456789abcdef0")
    write_state(terraform.state_file, state)
    terraform.init()
    theirs = copy_of(terraform)

    destroy(terraform, f"-target={GUARD}")

    assert {kept, leaked} & aws.remaining().keys() == {kept}
    # Terraform's goes second, since its guard knows only the keeps in state.
    theirs.destroy(f"-target={GUARD}")
    assert names(state_of(theirs)) == ("old",)
    assert state_of(terraform) == state_of(theirs)


UNIT = """
remote_state {
  backend = "local"
  config  = { path = get_env("STATE_FILE") }
}
"""
BACKEND = 'terraform {\n  backend "local" {}\n}\n'


@pytest.fixture
def checkouts(terraform):
    """Ours and theirs: state that Terraform wrote, in a folder where Terragrunt has never run."""

    def make(files):
        write_files(terraform.directory, {"main.tf": DOOMED})
        terraform.apply()
        (terraform.directory / "main.tf").unlink()
        write_files(terraform.directory, files)
        return terraform, copy_of(terraform)

    return make


def inside(checkout, folder, **env):
    return {
        "cwd": checkout.directory / folder,
        "env": {"STATE_FILE": str(checkout.state_file), **env},
    }


def test_a_stack_files_units_keep_their_program(sandbox, checkouts):
    """Terragrunt's default is OpenTofu, whose state Terraform may be unable to read."""
    ours, theirs = checkouts(
        {
            "unit/main.tf": BACKEND + DOOMED,
            "unit/terragrunt.hcl": f'terraform_binary = "terraform"\n{UNIT}',
            "live/terragrunt.stack.hcl": block('unit "app"', source="../unit", path="app"),
        }
    )
    # Before 1.1.1, `run --all` itself overlooks `terraform_binary`.
    command = [program("terragrunt"), "run", "--all", "--non-interactive", "destroy"]
    sandbox.run(command, **inside(theirs, "live", TG_TF_PATH="terraform"))
    assert names(state_of(theirs)) == ()

    sandbox.cleanup("destroy", "--tf-binary=terragrunt", "--all", "--yes", **inside(ours, "live"))

    assert state_of(ours) == state_of(theirs)


def test_a_relative_tg_tf_path_is_found(sandbox, checkouts):
    ours, theirs = checkouts({"unit/main.tf": BACKEND + DOOMED, "unit/terragrunt.hcl": UNIT})
    # Beside the unit, since Terragrunt copies what is in it to the cache where the program runs.
    for checkout in (ours, theirs):
        (checkout.directory / "bin").mkdir()
        (checkout.directory / "bin" / "terraform").symlink_to(program("terraform"))
    path = {"TG_TF_PATH": "../bin/terraform"}
    command = [program("terragrunt"), "destroy", "-auto-approve"]
    sandbox.run(command, **inside(theirs, "unit", **path))
    assert names(state_of(theirs)) == ()

    sandbox.cleanup("destroy", "--tf-binary=terragrunt", "--yes", **inside(ours, "unit", **path))

    assert state_of(ours) == state_of(theirs)
