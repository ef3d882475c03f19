"""`destroy --tf-binary terragrunt`, on real Terragrunt. It picks OpenTofu, which is on PATH."""

import json

import pytest

from simulator import Stack
from simulator.marks import owned_by
from tests.e2e.support.hcl import REQUIRED_PROVIDERS, Block, Expression, block, guard
from tests.e2e.support.programs import program
from tests.e2e.support.sweeps import sweep_arguments

DESTROY = ("destroy", "--tf-binary", "terragrunt")
DATA = block('resource "terraform_data" "this"')


class Live:
    """A folder of units. Each has a hook before `destroy` and one after `apply`."""

    def __init__(self, sandbox):
        self.sandbox = sandbox
        self.directory = sandbox.root / "live"
        self._hook_log = sandbox.root / "hooks.log"

    def add_unit(self, name, *blocks, settings=""):
        unit = self.directory / name
        unit.mkdir(parents=True)
        # By default, local state is in Terragrunt's cache.
        backend = block('backend "local"', path=str(self._state_file(name)))
        main = [REQUIRED_PROVIDERS, f"terraform {{\n{backend}}}\n", *blocks]
        (unit / "main.tf").write_text("\n".join(main))
        hooks = {
            'before_hook "backup"': self._hook("destroy", f"backup {name}"),
            'after_hook "announce"': self._hook("apply", f"announce {name}"),
        }
        (unit / "terragrunt.hcl").write_text(f"{settings}\n{block('terraform', **hooks)}")
        return unit

    def terragrunt(self, *arguments, cwd):
        return self.sandbox.run([program("terragrunt"), *arguments], cwd=cwd)

    def take_hooks(self):
        """The hooks that have run since the last call."""
        ran = self._hook_log.read_text().splitlines()
        self._hook_log.write_text("")
        return ran

    def state(self, name):
        return json.loads(self._state_file(name).read_text())

    def _state_file(self, name):
        return self.sandbox.root / f"{name}.tfstate"

    def _hook(self, command, line):
        script = f'echo {line} >> "$0"; test -z "$HOOKS_FAIL"'
        return Block(commands=[command], execute=["sh", "-c", script, str(self._hook_log)])


@pytest.fixture
def live(sandbox):
    return Live(sandbox)


@pytest.fixture
def apply_unit(live):
    def apply(*blocks, settings=""):
        unit = live.add_unit("eks", *blocks, settings=settings)
        live.terragrunt("apply", "-auto-approve", cwd=unit)
        assert live.take_hooks() == ["announce eks"]
        return unit

    return apply


@pytest.mark.full_stack
def test_it_watches_and_runs_the_hooks_of_terragrunt_destroy(aws, stack, sandbox, live, apply_unit):
    group = block(
        'resource "aws_security_group" "node"',
        vpc_id=Expression("var.vpc_id"),
        tags=owned_by(stack.cluster_name),
    )
    inputs = f'inputs = {{ vpc_id = "{stack.vpc_id}" }}'
    unit = apply_unit(block('variable "vpc_id"'), group, settings=inputs)
    leaked = aws.seed.controller_target_group(stack)

    sandbox.cleanup(*DESTROY, "-auto-approve", cwd=unit)

    assert live.take_hooks() == ["backup eks"]
    assert live.state("eks")["resources"] == []
    assert leaked not in aws.remaining()


def test_a_failed_backup_hook_stops_everything(aws, stack, sandbox, live, apply_unit):
    unit = apply_unit(guard(stack, teardown_wait="5s"))
    leaked = aws.seed.cni_interface(stack)

    sandbox.cleanup(*DESTROY, "--yes", cwd=unit, env={"HOOKS_FAIL": "1"}, expect=1)

    assert live.take_hooks() == ["backup eks"]
    assert live.state("eks")["resources"] != []
    assert leaked in aws.remaining()

    # A saved plan that is applied through Terragrunt goes past the backup.
    live.terragrunt("plan", "-destroy", "-out=saved", cwd=unit)
    live.terragrunt("apply", "saved", cwd=unit)
    assert live.take_hooks() == ["announce eks"]
    assert leaked not in aws.remaining()


def test_the_units_choice_of_terraform_is_honoured_or_refused(sandbox, live, apply_unit):
    """Another program would leave a state that the unit's own may be unable to read."""
    unit = apply_unit(DATA, settings='terraform_binary = "terraform-1.5"')
    version = live.state("eks")["terraform_version"]
    assert version.startswith("1.5.")

    result = sandbox.cleanup(*DESTROY, "--yes", cwd=unit, expect=None)

    assert live.state("eks")["terraform_version"] == version
    assert (live.state("eks")["resources"] == []) == (result.returncode == 0)


def test_all_units_go_with_dependents_first(aws, stack, sandbox, live):
    live.add_unit("network", DATA, block('output "vpc_id"', value=stack.vpc_id))
    live.add_unit(
        "eks",
        block('variable "vpc_id"'),
        guard(stack, vpc_id=Expression("var.vpc_id"), teardown_wait="5s"),
        settings=block('dependency "network"', config_path="../network")
        + "inputs = { vpc_id = dependency.network.outputs.vpc_id }",
    )
    live.terragrunt("run", "--all", "--non-interactive", "apply", cwd=live.directory)
    assert live.take_hooks() == ["announce network", "announce eks"]
    kept, leaked = aws.seed.cni_interface(stack), aws.seed.cni_interface(stack)

    sandbox.cleanup(*DESTROY, "--all", "--keep-id", kept, "-auto-approve", cwd=live.directory)

    assert live.take_hooks() == ["backup eks", "backup network"]
    assert [live.state(name)["resources"] for name in ("eks", "network")] == [[], []]
    assert leaked not in aws.remaining()
    assert kept in aws.remaining()


def test_all_units_stay_without_approval(sandbox, live, apply_unit):
    """Under `run --all`, Terragrunt itself adds `-auto-approve` for each unit."""
    apply_unit(DATA)

    declined = sandbox.cleanup(*DESTROY, "--all", cwd=live.directory, stdin="no\n", expect=None)

    assert declined.returncode != 2, "the command was not understood"
    assert live.take_hooks() == []
    assert live.state("eks")["resources"] != []


@pytest.mark.full_stack
@pytest.mark.usefixtures("attached_aws")
def test_a_guard_binds_its_cluster_in_the_networks_unit(aws, sandbox, live):
    vpc = block('resource "aws_vpc" "this"', cidr_block="10.0.0.0/16")
    output = block('output "vpc_id"', value=Expression("aws_vpc.this.id"))
    live.add_unit("network", vpc, output)
    live.add_unit(
        "eks",
        block('variable "vpc_id"'),
        block(
            'resource "cleanup_guard" "eks"',
            vpc_id=Expression("var.vpc_id"),
            cluster_name="demo",
            mode="report",
        ),
        settings=block('dependency "network"', config_path="../network")
        + "inputs = { vpc_id = dependency.network.outputs.vpc_id }",
    )
    live.terragrunt("run", "--all", "--non-interactive", "apply", cwd=live.directory)
    vpc_id = live.state("network")["outputs"]["vpc_id"]["value"]
    leaked = aws.seed.controller_target_group(Stack("demo", vpc_id, [], ""))

    result = sandbox.cleanup(*DESTROY, "--all", "-auto-approve", cwd=live.directory)

    assert live.state("network")["resources"] == []
    assert aws.calls().by_product().writes() == []
    assert leaked in aws.remaining()
    assert "report" in result.stderr


def test_a_sweep_by_flags_in_a_unit_reads_its_guard(aws, stack, sandbox, apply_unit):
    kept, leaked = aws.seed.cni_interface(stack), aws.seed.cni_interface(stack)
    unit = apply_unit(guard(stack, keep_ids=[kept]))

    sandbox.cleanup(*sweep_arguments(stack), cwd=unit)

    assert {kept, leaked} & aws.remaining().keys() == {kept}
