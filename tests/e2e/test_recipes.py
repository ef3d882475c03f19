"""The set-ups that the guides describe in words."""

from tests.e2e.support.hcl import Expression, guard


def write_test(terraform, text):
    (terraform.directory / "guard.tftest.hcl").write_text(text)


def test_a_guard_works_in_the_teardown_of_terraform_test(aws, stack, terraform):
    leaked = aws.seed.cni_interface(stack)
    terraform.configure(guard(stack))
    write_test(terraform, 'run "apply" {}\n')

    result = terraform.run("test", "-no-color")

    assert leaked not in aws.remaining()
    assert terraform.report().ids(outcome="removed") == {leaked}
    assert leaked in result.output


def test_a_mocked_guard_calls_nothing(aws, stack, terraform):
    terraform.configure(guard(stack))
    write_test(terraform, 'mock_provider "cleanup" {}\nrun "apply" {}\n')

    terraform.run("test", "-no-color")

    assert aws.calls().by_product() == []


def test_with_no_node_security_group_the_name_is_asked_for_and_is_enough(aws, stack, terraform):
    bystanders = aws.remaining()
    aws.seed.cni_interface(stack)
    aws.seed.controller_balancer(stack)
    no_group = [Expression("null")]
    terraform.configure(guard(stack, security_group_ids=no_group))
    assert "cluster_name" in terraform.apply(expect=1).error_text

    terraform.configure(guard(stack, security_group_ids=no_group, cluster_name=stack.cluster_name))
    terraform.apply()
    terraform.destroy()

    assert aws.remaining() == bystanders
