"""A restriction is honoured or refused, however it is typed, and never ignored."""

import json

import pytest

from tests.e2e.support.hcl import GUARD


@pytest.fixture
def sweep(sandbox, stack):
    scope = ["--vpc-id", stack.vpc_id, "--cluster-name", stack.cluster_name]
    return lambda *flags, **options: sandbox.cleanup("sweep", "--yes", *scope, *flags, **options)


@pytest.mark.parametrize(
    ("flag", "typed", "kept_tags"),
    [
        ("--keep-tags", "team=x,env=prod", [{"team": "x"}, {"env": "prod"}]),
        ("--keep-tag", "team=x,env=prod", [{"team": "x,env=prod"}]),
        ("--keep-tag", "team = x", [{"team": "x"}]),
        ("--keep-tag", "Key=team,Value=x", [{"team": "x"}]),
        ("--keep-tag", "team=x\r", [{"team": "x"}]),
    ],
    ids=["commas", "comma_in_a_value", "spaces", "aws_cli", "carriage_return"],
)
def test_a_tag_is_kept_as_people_type_it(aws, stack, sweep, flag, typed, kept_tags):
    kept = {aws.seed.cni_interface(stack, tags=tags) for tags in kept_tags}
    unnamed = aws.seed.cni_interface(stack, tags={"team": "y"})

    sweep(flag, typed)

    assert aws.remaining().keys() & {*kept, unnamed} == kept


@pytest.mark.parametrize(
    "spell",
    [
        pytest.param(lambda ids: [" ".join(ids)], id="spaces"),
        pytest.param(lambda ids: [json.dumps(ids)], id="json"),
        pytest.param(lambda ids: [each.upper() for each in ids], id="capitals"),
        pytest.param(lambda ids: [f"{each}\r" for each in ids], id="carriage_return"),
    ],
)
def test_an_id_is_kept_as_people_type_it(aws, stack, sweep, spell):
    *kept, unnamed = (aws.seed.cni_interface(stack) for _ in range(3))

    sweep(*(word for typed in spell(kept) for word in ("--keep-id", typed)))

    assert aws.remaining().keys() & {*kept, unnamed} == set(kept)


@pytest.mark.parametrize("kind", ["classic_balancer", "controller_balancer"])
def test_a_balancer_is_kept_by_its_dns_name(aws, stack, sweep, kind):
    balancer = getattr(aws.seed, kind)(stack)
    unnamed = aws.seed.cni_interface(stack)

    sweep("--keep-id", balancer.dns_name)

    assert aws.remaining().keys() & {*balancer.ids, unnamed} == balancer.ids


def test_a_guard_reads_its_keep_ids_as_people_type_them(aws, stack, terraform, apply_guard):
    *kept, unnamed = (aws.seed.cni_interface(stack) for _ in range(7))
    balancer = aws.seed.classic_balancer(stack)
    typed = [" ".join(kept[:2]), json.dumps(kept[2:4]), kept[4].upper(), f"{kept[5]}\r"]
    apply_guard(keep_ids=[*typed, balancer.dns_name])

    terraform.destroy()

    assert aws.remaining().keys() & {*kept, *balancer.ids, unnamed} == {*kept, *balancer.ids}


def test_a_mistyped_variable_stops_a_sweep(aws, stack, sweep):
    kept = aws.seed.cni_interface(stack)

    result = sweep(env={"CLEANUP_GUARD_KEEP_ID": kept}, expect=None)

    assert aws.calls().writes() == []
    assert result.returncode in (1, 2)
    assert "CLEANUP_GUARD_KEEP_IDS" in result.stderr


def test_a_mistyped_variable_stops_a_guard(aws, stack, terraform, apply_guard):
    kept = aws.seed.cni_interface(stack)
    apply_guard()

    result = terraform.destroy(env={"CLEANUP_GUARD_KEEP_ID": kept}, expect=None)

    assert aws.calls().writes() == []
    assert "CLEANUP_GUARD_KEEP_IDS" in result.error_text
    assert GUARD in terraform.resources()


def test_report_mode_binds_a_sweep_with_no_guard(aws, stack, sweep):
    leaked = aws.seed.cni_interface(stack)

    result = sweep(env={"CLEANUP_GUARD_MODE": "report"}, expect=None)

    assert aws.calls().writes() == []
    assert result.returncode == 3
    assert leaked in result.output
