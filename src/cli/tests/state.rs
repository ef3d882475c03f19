use insta::assert_snapshot;
use serde_json::{Value, json};

use super::rig::{Rig, assert_says, with_state};
use super::sample::*;
use crate::destroy::tests::terraform::depending_on;
use crate::fake_aws::{ACCOUNT, Aws, REGION};
use crate::shell::exit::Exit;

async fn run(aws: &mut Aws, command: &str, resources: &[Value]) -> String {
    with_state(aws, &format!("state {command}"), resources)
        .await
        .to_string()
}

fn release() -> Value {
    resource("helm_release.ingress", json!({"id": "ingress"}))
}

#[tokio::test(start_paused = true)]
async fn check_gives_the_block_for_a_recorded_stack() {
    let (mut aws, rig) = (Aws::new(), Rig::new());
    let file = rig.file(
        "state",
        include_str!("../../../tests/fixtures/states/stack.tfstate"),
    );
    assert_snapshot!(
        "check_no_guard",
        rig.run(&mut aws, &format!("state check --state {file}"))
            .await
    );
    assert_snapshot!(
        "check_json",
        rig.run(&mut aws, &format!("state check --json --state {file}"))
            .await
    );
    assert!(aws.calls.is_empty());
}

#[tokio::test(start_paused = true)]
async fn check_judges_a_guards_wiring() {
    let mut aws = Aws::new();
    let demo = aws.cluster("demo");
    for (name, dependency) in [
        ("check_wired_well", NODES),
        ("check_wired_wrongly", CLUSTER),
    ] {
        let mut guard = guard(&demo, json!({}));
        guard["depends_on"] = json!([dependency]);
        assert_snapshot!(
            name,
            run(
                &mut aws,
                "check",
                &[vpc(&demo), nodes(&demo), cluster(&demo), guard]
            )
            .await
        );
    }
}

#[tokio::test(start_paused = true)]
async fn prune_lists_the_entries_of_a_cluster_that_is_gone() {
    let mut aws = Aws::new();
    let resources = [
        nodes(&aws.gone_cluster("demo")),
        depending_on(&[CLUSTER], release()),
    ];
    assert_snapshot!("prune_list", run(&mut aws, "prune", &resources).await);
    assert_snapshot!(
        "prune_json",
        run(&mut aws, "prune --json", &resources).await
    );
}

#[tokio::test(start_paused = true)]
async fn prune_is_stopped_by_any_live_cluster_in_state() {
    let mut aws = Aws::new();
    let (old, live) = (aws.gone_cluster("old"), aws.cluster("live"));
    let resources = [
        at("aws_eks_cluster.old", cluster(&old)),
        cluster(&live),
        release(),
    ];
    assert_snapshot!(run(&mut aws, "prune --cluster-name old", &resources).await);
}

#[tokio::test(start_paused = true)]
async fn prune_with_no_entries_needs_no_aws() {
    let mut aws = Aws::new();
    assert_snapshot!(run(&mut aws, "prune", &[]).await);
    assert!(aws.calls.is_empty());
}

#[tokio::test(start_paused = true)]
async fn check_orders_what_a_controllers_balancer_can_hold_after_the_guard() {
    let mut aws = Aws::new();
    let demo = aws.cluster("demo");
    let arn = |service: &str, region: &str, path: &str| json!({"arn": format!("arn:aws:{service}:{region}:{ACCOUNT}:{path}")});
    let mut late = resource(
        "aws_acm_certificate.late",
        arn("acm", REGION, "certificate/3"),
    );
    late["depends_on"] = json!([CLUSTER]);
    let mut wired = guard(&demo, json!({}));
    wired["depends_on"] = json!([NODES]);
    let mut resources = vec![
        cluster(&demo),
        nodes(&demo),
        wired,
        resource("aws_eip.nat", json!({"id": "eipalloc-0123456789abcdef1"})),
        resource(
            "aws_nat_gateway.this",
            json!({"id": "nat-0123456789abcdef0", "allocation_id": "eipalloc-0123456789abcdef1"}),
        ),
        resource(
            "aws_eip.bastion",
            json!({"id": "eipalloc-0123456789abcdef2", "instance": "i-0123456789abcdef0"}),
        ),
        resource(
            "aws_acm_certificate.cdn",
            arn("acm", "us-east-1", "certificate/2"),
        ),
    ];
    assert_says(
        &with_state(&mut aws, "state check", &resources).await,
        Exit::CLEAR,
        &[],
    );
    resources.extend([
        resource("aws_eip.nlb", json!({"id": "eipalloc-0123456789abcdef0"})),
        resource(
            "module.acm.aws_acm_certificate.this",
            arn("acm", REGION, "certificate/1"),
        ),
        resource(
            "aws_wafv2_web_acl.web",
            arn("wafv2", REGION, "regional/webacl/web/1"),
        ),
        late,
    ]);
    let check = with_state(&mut aws, "state check", &resources).await;
    assert_says(
        &check,
        Exit::LEFTOVERS,
        &[
            "depends_on = [aws_eip.nlb, aws_wafv2_web_acl.web, module.acm]",
            "aws_acm_certificate.late",
        ],
    );
    assert_snapshot!(check);
}
