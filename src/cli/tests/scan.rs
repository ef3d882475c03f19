use insta::assert_snapshot;
use serde_json::json;

use super::rig::Rig;
use super::sample::*;
use crate::fake_aws::{Aws, Fault, VPC};
use crate::shell::exit::Exit;
use crate::sweep::model::ApiCall;

#[tokio::test(start_paused = true)]
async fn leftovers_are_listed_by_verdict() {
    let mut aws = Aws::new();
    let demo = used_cluster(&mut aws);
    aws.csi_volume(&demo, None);
    aws.service_interface(
        VPC,
        "AWS Lambda VPC ENI-thumbnails",
        "lambda",
        &[&demo.node_group],
    );
    aws.interface(VPC, "nothing to do with the cluster", &[]);
    let line = format!("scan {}", flags(&demo));

    let scan = Rig::new().run(&mut aws, &line).await;

    assert_snapshot!("scan_on_a_terminal", scan);
    assert_snapshot!("scan_summary", scan.summary);
    assert_snapshot!("scan_in_a_log", Rig::in_ci().run(&mut aws, &line).await);
    assert!(aws.writes().is_empty());
}

#[tokio::test(start_paused = true)]
async fn a_clear_scope_exits_0() {
    let mut aws = Aws::new();
    let demo = aws.gone_cluster("demo");
    assert_snapshot!(
        Rig::new()
            .run(&mut aws, &format!("scan {}", flags(&demo)))
            .await
    );
}

#[tokio::test(start_paused = true)]
async fn a_live_cluster_is_judged_as_if_gone() {
    let mut aws = Aws::new();
    let demo = aws.cluster("demo");
    aws.node(&demo);
    let shop = aws.ingress(&demo, "shop");
    aws.protect(&shop.balancer);
    assert_snapshot!(
        Rig::new()
            .run(&mut aws, &format!("scan {}", flags(&demo)))
            .await
    );
}

#[tokio::test(start_paused = true)]
async fn a_vpc_alone_gives_each_cluster_and_its_command() {
    let mut aws = Aws::new();
    let (old, live) = (aws.gone_cluster("old"), aws.cluster("live"));
    aws.leaked_interface(&old);
    aws.classic_service(&live, "web");
    aws.node(&live);
    assert_snapshot!(
        Rig::new()
            .run(&mut aws, &format!("scan --vpc-id {VPC}"))
            .await
    );
}

#[tokio::test(start_paused = true)]
async fn a_denied_look_is_an_error_and_not_a_clear_scan() {
    let mut aws = Aws::new();
    let demo = aws.gone_cluster("demo");
    aws.deny(ApiCall::DescribeInterfaces);
    assert_snapshot!(
        Rig::new()
            .run(&mut aws, &format!("scan {}", flags(&demo)))
            .await
    );
}

#[tokio::test(start_paused = true)]
async fn a_call_that_hangs_is_made_again_but_not_for_ever() {
    for (hangs, exit) in [(1, Exit::CLEAR), (usize::MAX, Exit::ERROR)] {
        let mut aws = Aws::new();
        let demo = aws.gone_cluster("demo");
        aws.fail(ApiCall::DescribeInterfaces, hangs, Fault::Hang);

        let scan = Rig::new()
            .run(&mut aws, &format!("scan {}", flags(&demo)))
            .await;

        assert_eq!(
            (scan.exit, aws.count(ApiCall::DescribeInterfaces)),
            (exit, 2),
            "{scan}"
        );
    }
}

#[tokio::test(start_paused = true)]
async fn the_printed_command_spares_what_state_manages() {
    let (mut aws, rig) = (Aws::new(), Rig::new());
    let demo = aws.gone_cluster("demo");
    let (managed, leaked) = (aws.leaked_interface(&demo), aws.leaked_interface(&demo));
    let interface = resource("aws_network_interface.imported", json!({"id": managed}));
    let file = rig.file("state", state(&[nodes(&demo), interface]));

    let scan = rig.run(&mut aws, &format!("scan --state {file}")).await;
    let (_, command) = scan
        .stdout
        .trim()
        .rsplit_once("terraform-provider-cleanup ")
        .unwrap();
    let sweep = rig.run(&mut aws, &format!("{command} --yes")).await;

    assert_eq!(sweep.exit, Exit::CLEAR);
    assert!(aws.exists(&managed) && !aws.exists(&leaked));
}

#[tokio::test(start_paused = true)]
async fn a_missing_vpc_is_clear_only_where_state_vouches_for_the_account_and_region() {
    let (mut aws, rig) = (Aws::new(), Rig::new());
    let demo = aws.gone_cluster("demo");
    aws.remove(&demo.node_group);
    aws.remove_network(|_| true);
    let mut unplaced = nodes(&demo);
    unplaced["values"]["arn"].take();
    let elsewhere = nodes(&demo)
        .to_string()
        .replace("111122223333", "999999999999");
    let cases = [
        (nodes(&demo), "", Exit::CLEAR, ""),
        (unplaced, "", Exit::ERROR, "was not found"),
        (
            elsewhere.parse().unwrap(),
            "",
            Exit::ERROR,
            "account 999999999999",
        ),
        (nodes(&demo), "--region us-east-1", Exit::ERROR, "us-east-1"),
    ];
    for (group, flag, exit, words) in cases {
        let file = rig.file("state", state(&[group]));
        let scan = rig
            .run(&mut aws, &format!("scan --state {file} {flag}"))
            .await;
        assert!(scan.exit == exit && scan.stderr.contains(words), "{scan}");
    }
}

#[tokio::test(start_paused = true)]
async fn a_state_with_no_cluster_says_what_to_give() {
    let (mut aws, rig) = (Aws::new(), Rig::new());
    let file = rig.file(
        "state",
        state(&[resource(
            "aws_instance.bastion",
            json!({"id": "i-0123456789abcdef0"}),
        )]),
    );
    assert_snapshot!(rig.run(&mut aws, &format!("scan --state {file}")).await);
}

#[tokio::test(start_paused = true)]
async fn names_that_state_passes_over_are_hinted_at() {
    let (mut aws, rig) = (Aws::new(), Rig::new());
    let (demo, old) = (aws.gone_cluster("demo"), aws.gone_cluster("old"));
    let file = rig.file(
        "state",
        state(&[cluster(&demo), at("aws_security_group.old", nodes(&old))]),
    );
    assert_snapshot!(rig.run(&mut aws, &format!("scan --state {file}")).await);
}

#[tokio::test(start_paused = true)]
async fn each_of_a_vpcs_clusters_lists_its_own_objects_and_the_common_ones() {
    let mut aws = Aws::new();
    let common = aws.instance(VPC, &[]);
    let leaks = ["one", "two"].map(|name| {
        let eks = aws.gone_cluster(name);
        aws.leaked_interface(&eks)
    });

    let scan = Rig::in_ci()
        .run(&mut aws, &format!("scan --vpc-id {VPC} --json"))
        .await
        .json();

    for (index, own) in leaks.iter().enumerate() {
        let objects = scan["scopes"][index]["objects"].to_string();
        let listed = [own, &common, &leaks[1 - index]].map(|id| objects.contains(id));
        assert_eq!(listed, [true, true, false], "{objects}");
    }
}
