"""Under `destroy`, Terraform works out the restrictions in a guard's block."""

import json

import pytest

from tests.e2e.support.destroying import destroy
from tests.e2e.support.hcl import GUARD, REQUIRED_PROVIDERS, Expression, block, guard

older_and_newer = pytest.mark.parametrize("cli", ["terraform-1.5", "terraform", "tofu"])


@older_and_newer
def test_a_variable_can_switch_to_report_mode(aws, stack, terraform):
    leaked = aws.seed.cni_interface(stack)
    terraform.configure(
        block('variable "cleanup"', default="delete"),
        block("locals", mode=Expression("lower(var.cleanup)")),
        guard(stack, mode=Expression("local.mode")),
    )
    terraform.apply()

    result = destroy(terraform, "-var", "cleanup=REPORT")

    assert terraform.resources() == {}
    assert aws.calls().by_product().writes() == []
    assert leaked in result.stdout


def test_a_keep_is_worked_out_from_a_variable_that_was_typed_at_the_prompt(aws, stack, terraform):
    kept, also_kept, leaked = (aws.seed.cni_interface(stack) for _ in range(3))
    terraform.configure(
        block('variable "keep"', type=Expression("list(string)")),
        guard(stack, keep_ids=Expression(f'concat(var.keep, ["{also_kept}"])')),
    )
    terraform.apply("-var=keep=[]")

    destroy(terraform, stdin=f'["{kept}"]\n')

    assert {kept, also_kept, leaked} & aws.remaining().keys() == {kept, also_kept}


def test_a_block_in_json_is_evaluated(aws, stack, terraform):
    kept, leaked = aws.seed.cni_interface(stack), aws.seed.cni_interface(stack)
    arguments = {
        "vpc_id": "${local.vpc_id}",
        "cluster_name": stack.cluster_name,
        "keep_ids": "${var.keep}",
    }
    generated = {
        "locals": {"vpc_id": stack.vpc_id},
        "variable": {"keep": {"type": "list(string)", "default": []}},
        "resource": {"cleanup_guard": {"eks": arguments}},
    }
    (terraform.directory / "generated.tf.json").write_text(json.dumps(generated))
    terraform.configure()
    terraform.apply()

    destroy(terraform, f'-var=keep=["{kept}"]')

    assert {kept, leaked} & aws.remaining().keys() == {kept}


def test_constants_are_converted_as_terraform_converts_them(aws, stack, terraform):
    kept, leaked = aws.seed.cni_interface(stack), aws.seed.cni_interface(stack)
    aws.client("ec2").create_tags(Resources=[kept], Tags=[{"Key": "Persistent", "Value": "true"}])
    terraform.configure(guard(stack, keep_tags={"Persistent": True}, max_deletions="50"))
    terraform.apply()

    destroy(terraform)

    assert {kept, leaked} & aws.remaining().keys() == {kept}


def test_a_keep_that_only_an_apply_can_work_out_is_refused(aws, stack, terraform):
    kept = aws.seed.cni_interface(stack)
    terraform.configure(guard(stack))
    terraform.apply()
    terraform.configure(
        block('resource "terraform_data" "pinned"', input=kept),
        guard(stack, keep_ids=[Expression("terraform_data.pinned.output")]),
    )

    refused = destroy(terraform, expect=1)

    assert "--keep-id" in refused.stderr
    assert GUARD in terraform.resources()

    destroy(terraform, "--keep-id", kept)

    assert kept in aws.remaining()


def test_a_move_that_is_yet_to_be_applied_does_not_stop_it(aws, stack, terraform):
    """Terraform refuses a `-target` that leaves a move out."""
    leaked = aws.seed.cni_interface(stack)
    terraform.configure(guard(stack, mode="delete"), block('resource "terraform_data" "old"'))
    terraform.apply()
    names = {"from": Expression("terraform_data.old"), "to": Expression("terraform_data.new")}
    terraform.configure(
        guard(stack, mode="delete"),
        block('resource "terraform_data" "new"'),
        block("moved", **names),
    )

    result = destroy(terraform)

    assert leaked not in aws.remaining()
    assert "Error" not in result.stderr


def test_a_guard_in_a_repeated_module_is_evaluated(aws, stack, terraform):
    """A `-target` with no instance key would match nothing in such a module, and say nothing."""
    aws.seed.cni_interface(stack)
    module = terraform.directory / "cleanup"
    module.mkdir()
    inside = [
        REQUIRED_PROVIDERS,
        block('variable "mode"'),
        guard(stack, mode=Expression("var.mode")),
    ]
    (module / "main.tf").write_text("\n".join(inside))
    terraform.configure(
        block('variable "mode"', default="delete"),
        block('module "cleanup"', source="./cleanup", count=1, mode=Expression("var.mode")),
    )
    terraform.apply()

    destroy(terraform, "-var=mode=report")

    assert terraform.resources() == {}
    assert aws.calls().by_product().writes() == []


def test_a_guard_that_cannot_read_what_it_is_told_does_nothing(aws, stack, terraform, apply_guard):
    leaked = aws.seed.cni_interface(stack)
    apply_guard()
    handover = terraform.directory / "handover.json"
    handover.write_text('{"from": "another version"}')

    result = terraform.destroy(expect=1, env={"CLEANUP_DESTROY_HANDOVER": str(handover)})

    assert "cannot read its instructions" in result.error_text
    assert leaked in aws.remaining()
