use insta::assert_snapshot;
use serde_json::{Value, json};

use super::rig::Rig;
use super::sample::*;
use crate::fake_aws::Aws;

async fn run(aws: &mut Aws, command: &str, resources: &[Value]) -> String {
    let rig = Rig::new();
    let file = rig.file("state", state(resources));
    rig.run(aws, &format!("state {command} --state {file}"))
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
    let resources = [nodes(&aws.gone_cluster("demo")), release()];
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
