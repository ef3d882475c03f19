//! When `reap` removes nothing, it says why. What a guard advises after its destroy works.

use super::rig::{Rig, Transcript, assert_says};
use crate::fake_aws::{Aws, VPC};
use crate::report::{Voice, ending};
use crate::shell::exit::Exit;

const NETWORK: &str = "--also-remove network";

async fn run(aws: &mut Aws, line: &str) -> Transcript {
    Rig::in_ci().run(aws, line).await
}

#[tokio::test(start_paused = true)]
async fn a_network_whose_id_was_given_and_that_stays_is_no_success() {
    for (is_alive, why) in [
        (true, "Cluster demo is not provably dead"),
        (false, "--older-than"),
    ] {
        let mut aws = Aws::new();
        let demo = if is_alive {
            aws.cluster("demo")
        } else {
            aws.gone_cluster("demo")
        };
        aws.whole_network(&demo, 1);

        let by_id = run(&mut aws, &format!("reap --yes --vpc-id {VPC} {NETWORK}")).await;
        let by_tag = run(&mut aws, &format!("reap --yes --vpc-tag Env=ci {NETWORK}")).await;

        assert_says(&by_id, Exit::LEFTOVERS, &[why]);
        assert_eq!((by_tag.exit, by_tag.stderr.as_str()), (Exit::CLEAR, ""));
    }
}

#[tokio::test(start_paused = true)]
async fn a_vpc_id_or_tag_that_matches_nothing_is_said() {
    let mut aws = Aws::new();

    let by_id = run(&mut aws, "reap --yes --vpc-id vpc-0123456789abcdef0").await;
    let scan = run(&mut aws, "scan --all --vpc-id vpc-0123456789abcdef0").await;
    let by_tag = run(&mut aws, "reap --yes --vpc-tag Env=CI").await;

    for missing in [by_id, scan] {
        assert_says(
            &missing,
            Exit::ERROR,
            &["vpc-0123456789abcdef0 was not found"],
        );
    }
    assert_says(&by_tag, Exit::CLEAR, &["No VPC has the --vpc-tag"]);
}

#[tokio::test(start_paused = true)]
async fn a_dry_run_lists_and_a_young_cluster_is_explained() {
    let mut aws = Aws::new();
    let demo = aws.gone_cluster("demo");
    aws.ingress(&demo, "web");

    let young = run(&mut aws, "reap --dry-run").await;
    let dry_run = run(&mut aws, "reap --dry-run --yes --older-than 0s").await;

    assert_says(&young, Exit::CLEAR, &["--older-than 0s"]);
    assert_says(&dry_run, Exit::LEFTOVERS, &["1 load balancer", "dry run"]);
    assert!(aws.writes().is_empty());
}

#[tokio::test(start_paused = true)]
async fn the_command_that_a_finished_guard_prints_removes_the_volumes_and_heeds_its_keeps() {
    let mut aws = Aws::new();
    let demo = aws.gone_cluster("demo");
    let [kept, volume] = [(); 2].map(|()| aws.csi_volume(&demo, None));
    let job = demo
        .recorded_job()
        .with(|job| job.restrictions.keep_ids = [kept.clone()].into());
    let outcome = aws.sweep(job).await;
    aws.remove(&demo.node_group);
    aws.remove_network(|_| true);

    let notices = ending::notices(&outcome, Voice::Guard);
    let said = String::from_iter(notices.iter().map(|it| format!("{}\n", it.detail)));
    let printed = said
        .lines()
        .find_map(|it| it.split_once("terraform-provider-cleanup "));
    let reap = run(&mut aws, &format!("{} --yes", printed.expect(&said).1)).await;

    assert!(aws.exists(&kept) && !aws.exists(&volume), "{said}\n{reap}");
}

#[tokio::test(start_paused = true)]
async fn the_bill_has_the_nat_gateways_and_a_reaped_row_only_what_went() {
    let mut aws = Aws::new();
    let demo = aws.gone_cluster("demo");
    aws.whole_network(&demo, 1);
    aws.classic_service(&demo, "web");

    let before = run(&mut aws, "scan --all").await;
    let reap = run(&mut aws, "reap --yes --older-than 0s").await;
    let after = run(&mut aws, "scan --all").await;

    // $18.25 for the load balancer, and $36.50 for the NAT gateway and its address.
    assert_says(&before, Exit::LEFTOVERS, &["the bill is at least $54.75"]);
    assert_says(&reap, Exit::CLEAR, &[" 18 1 balancer"]);
    assert_says(&after, Exit::CLEAR, &["goes only with --also-remove"]);
}
