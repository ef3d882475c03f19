"""A destroy with no guard has failed: `explain`, `scan` and `sweep` put it right."""

import pytest

from tests.e2e.support.eks_stack import apply_stack, run_workloads
from tests.e2e.support.report import Report


@pytest.mark.full_stack
@pytest.mark.usefixtures("attached_aws")
def test_a_failed_destroy_is_explained_swept_and_finished(aws, sandbox, terraform):
    def cleanup(*arguments, **options):
        return sandbox.cleanup(*arguments, cwd=terraform.directory, **options)

    stack = apply_stack(terraform, "no_guard")
    run_workloads(aws, stack)
    leaked = aws.seed.cni_interface(stack)

    failed = terraform.run("destroy", "-auto-approve", expect=1)
    assert "DependencyViolation" in failed.stderr
    assert stack.node_security_group_id in failed.stderr
    log = terraform.directory / "destroy.log"
    log.write_text(failed.output)
    state = terraform.state_file.read_bytes()

    explanation = cleanup("explain", "--log", log).stdout
    for blocked_or_blocker in (stack.node_security_group_id, leaked, "default/web", "default/shop"):
        assert blocked_or_blocker in explanation

    scan = Report(cleanup("scan", "--json", expect=3).json())
    assert (scan.scope["vpc_id"], scan.scope["cluster_name"]) == (stack.vpc_id, "demo")
    assert leaked in scan.ids(verdict="remove")
    assert aws.calls().by_product().writes() == []

    cleanup("sweep", "--yes")
    assert terraform.state_file.read_bytes() == state
    assert stack.node_security_group_id in aws.remaining()
    on_node_group = {
        call.action
        for call in aws.calls().by_product().writes()
        if stack.node_security_group_id in call.params.values()
    }
    assert on_node_group == {"RevokeSecurityGroupIngress"}
    cleanup("scan")

    terraform.destroy()
    assert aws.remaining() == {}
