"""What the steps after the first plan are given, and what a run of several steps prints."""

import json

import pytest

from tests.e2e.support.destroying import wait_until
from tests.e2e.support.encryption import ENCRYPTED, PASSPHRASE_FLAG, PASSPHRASE_VARIABLE
from tests.e2e.support.hcl import GUARD, REQUIRED_PROVIDERS, block
from tests.e2e.support.printed import times_planned
from tests.e2e.support.programs import product_binary
from tests.e2e.support.report import Report
from tests.e2e.support.watched import SHOWS_THE_GROUP, guarded_group
from tests.e2e.support.wrappers import chatty, wrap

# A failed apply does not end until the test has cured its cause.
IN_TWO_ROUNDS = f"""
({SHOWS_THE_GROUP}) && exit
case " $* " in *" apply "*)
  touch failed
  for _ in $(seq 300); do [ -e cured ] || sleep 0.1; done
esac
exit 1
"""


def apply_guarded_group(terraform, stack, *blocks):
    group = guarded_group(stack, teardown_wait="5s")
    (terraform.directory / "main.tf").write_text("\n".join([REQUIRED_PROVIDERS, group, *blocks]))
    terraform.init(env=PASSPHRASE_VARIABLE)
    terraform.apply(env=PASSPHRASE_VARIABLE)


def start_with_one_stream(terraform, *flags):
    """As a terminal or a job's log shows it."""
    command = [product_binary(), "destroy", "--tf-binary", terraform.binary.name, "--yes", *flags]
    joined = ["sh", "-c", 'exec "$@" 2>&1', "sh", *command, "-no-color"]
    return terraform.sandbox.start(joined, cwd=terraform.directory)


def assert_the_last_word_is_ours(result):
    """Terraform's own is "Apply complete!", which reads as if something had been built."""
    assert "Apply complete!" not in result.stdout.strip().splitlines()[-1]


@pytest.fixture
def destroy_in_two_rounds(aws, stack, terraform):
    """The guard fails on a protected balancer, whose protection ends with that apply."""

    def destroy(*flags):
        balancer = aws.seed.controller_balancer(stack, protected=True)
        report = terraform.directory / "rounds.json"
        process = start_with_one_stream(terraform, "--report-path", report, *flags)
        wait_until(process, (terraform.directory / "failed").exists)
        aws.client("elbv2").modify_load_balancer_attributes(
            LoadBalancerArn=balancer.id,
            Attributes=[{"Key": "deletion_protection.enabled", "Value": "false"}],
        )
        (terraform.directory / "cured").touch()

        result = process.wait()

        assert json.loads(report.read_text())["rounds"] == 2
        assert not balancer.ids & aws.remaining().keys()
        return result

    aws.configure(balancer_interface_linger=0)
    return destroy


@pytest.mark.parametrize("cli", ["tofu"])
def test_a_second_round_gets_the_passphrase(stack, terraform, destroy_in_two_rounds):
    apply_guarded_group(terraform, stack, ENCRYPTED)
    wrap(terraform, IN_TWO_ROUNDS)

    destroy_in_two_rounds(PASSPHRASE_FLAG)

    assert terraform.run("state", "list", env=PASSPHRASE_VARIABLE).stdout == ""


@pytest.mark.parametrize("cli", ["tofu"])
def test_scan_takes_the_passphrase_from_tf_cli_args(aws, stack, sandbox, terraform):
    apply_guarded_group(terraform, stack, ENCRYPTED)
    leaked = aws.seed.cni_interface(stack)
    # `state pull` would refuse the other two.
    env = {"TF_CLI_ARGS": f"-input=false {PASSPHRASE_FLAG} -parallelism=2"}

    result = sandbox.cleanup(
        "scan", "--tf-binary", "tofu", "--json", cwd=terraform.directory, env=env, expect=3
    )

    assert Report(result.json()).ids(verdict="remove") == {leaked}


@pytest.mark.parametrize("cli", ["tofu"])
def test_a_pull_that_fails_names_the_way_to_give_a_variable(sandbox, terraform):
    (terraform.directory / "main.tf").write_text(ENCRYPTED)

    result = sandbox.cleanup("scan", "--tf-binary", "tofu", cwd=terraform.directory, expect=1)

    assert "TF_VAR_" in result.stderr


def test_a_second_round_gets_past_a_wrapper_that_prints(stack, terraform, destroy_in_two_rounds):
    apply_guarded_group(terraform, stack)
    wrap(terraform, chatty(IN_TWO_ROUNDS))

    destroy_in_two_rounds()

    assert terraform.resources() == {}


def test_two_rounds_print_the_plan_once(stack, terraform, destroy_in_two_rounds):
    apply_guarded_group(terraform, stack)
    wrap(terraform, IN_TWO_ROUNDS)

    result = destroy_in_two_rounds()

    assert_the_last_word_is_ours(result)
    assert times_planned(GUARD, result) == 1


def test_a_run_with_nothing_to_watch_ends_in_our_words(terraform):
    terraform.configure(block('resource "terraform_data" "doomed"'))
    terraform.apply()

    result = start_with_one_stream(terraform).wait()

    assert times_planned("terraform_data.doomed", result) == 1
    assert_the_last_word_is_ours(result)


def test_one_json_log_has_the_plan_and_the_apply(sandbox, terraform):
    """As OpenTofu 1.12 does, the wrapper empties the file at each command."""
    terraform.configure(block('resource "terraform_data" "doomed"'))
    terraform.apply()
    logging = """
    for word; do
      shift
      case $word in -json-into=*) log=${word#*=} ;; *) set -- "$@" "$word" ;; esac
    done
    [ -z "$log" ] || echo "$1" > "$log"
    real "$@"
    """
    wrap(terraform, logging)

    sandbox.cleanup("destroy", "--yes", "-json-into", "log", cwd=terraform.directory)

    assert (terraform.directory / "log").read_text().split() == ["plan", "apply"]
