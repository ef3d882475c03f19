//! `reap --also-remove network` removes a dead cluster's whole VPC, and finishes a removal that was stopped.

use std::collections::BTreeSet;

use serde_json::json;

use super::rig::{Rig, Transcript, assert_says};
use crate::fake_aws::whole_vpc::TENANTS;
use crate::fake_aws::{Aws, Delay, Eks, Fault, OTHER_VPC, VPC};
use crate::shell::exit::Exit;
use crate::sweep::model::{ApiCall, ErrorKind, Kind};

pub(super) const NETWORK: &str = "--also-remove network";
pub(super) const REAP: &str = "reap --yes --older-than 0s --vpc-tag Env=ci --also-remove network";
/// Written by the release that brought format 3.
const FORMAT_3: &str = include_str!("../../../tests/fixtures/plans/format-3.json");

pub(super) async fn run(aws: &mut Aws, line: &str) -> Transcript {
    Rig::in_ci().run(aws, line).await
}

/// With all that should go.
pub(super) fn dead_network() -> (Aws, Eks, BTreeSet<String>) {
    let mut aws = Aws::new();
    let eks = aws.gone_cluster("pr-7");
    let network = aws.whole_network(&eks, 2);
    (aws, eks, network)
}

pub(super) fn existing(aws: &Aws, ids: &BTreeSet<String>) -> BTreeSet<String> {
    ids.iter().filter(|it| aws.exists(it)).cloned().collect()
}

#[tokio::test(start_paused = true)]
async fn a_dead_clusters_nat_gateways_are_listed_and_priced_and_stay() {
    let (mut aws, _, network) = dead_network();
    let live = aws.cluster_in(OTHER_VPC, "prod");
    let in_use = aws.nat_gateway(OTHER_VPC, &live.name).gateway;

    let scan = run(&mut aws, "scan --all").await;
    let reap = run(&mut aws, "reap --yes --older-than 0s --json").await;

    assert_says(
        &scan,
        Exit::CLEAR,
        &["2 NAT gateways", "$73.00 a month", NETWORK],
    );
    let networks = &reap.json()["networks"];
    assert_eq!(
        (&networks[0]["monthly_cost_usd"], &networks[1]),
        (&json!(73.0), &json!(null))
    );
    assert!(!reap.stdout.contains(&in_use));
    assert_eq!(existing(&aws, &network), network);
}

#[tokio::test(start_paused = true)]
async fn the_chosen_vpc_goes_whole_and_its_look_alikes_stay() {
    let mut aws = Aws::new();
    let other = aws.cluster_in(OTHER_VPC, "pr-8");
    aws.delete_cluster_now(&other);
    aws.whole_network(&other, 1);
    aws.tag(OTHER_VPC, "Env", "ci-2");
    for api_call in [
        ApiCall::GetShareAssociations,
        ApiCall::ListFunctions,
        ApiCall::DescribeEcsServices,
        ApiCall::GetBuildProjects,
    ] {
        aws.referrer(api_call, "elsewhere", &OTHER_VPC.replace("vpc", "subnet"));
    }
    aws.referrer(ApiCall::ListLatticeAssociations, "snva", OTHER_VPC);
    let spare = aws.elastic_ip();
    aws.add_tags(&spare, &[("Env", "ci"), ("Name", "pr-7-0")]);
    let allow_listed = aws.nat_gateway(VPC, "pr-7-1").address;
    aws.tag(&allow_listed, "Name", "known to the bank");
    let stays = &(&aws.ids() | &aws.network_ids()) - &aws.all_in(VPC);
    let eks = aws.gone_cluster("pr-7");
    aws.whole_network(&eks, 1);
    aws.ingress(&eks, "web");
    aws.leaked_interface(&eks);

    let reap = run(&mut aws, REAP).await;

    assert_says(
        &reap,
        Exit::CLEAR,
        &[
            "These Elastic IPs stay",
            &allow_listed,
            "has neither the --vpc-tag",
        ],
    );
    assert_eq!(&aws.ids() | &aws.network_ids(), stays, "{reap}");
    assert!(
        aws.calls
            .iter()
            .all(|it| it.error.is_none() || it.write.is_none()),
        "{:?}",
        aws.writes()
    );
}

#[tokio::test(start_paused = true)]
async fn only_reap_takes_network_and_only_for_a_chosen_vpc() {
    let (mut aws, ..) = dead_network();
    let flags = format!("--vpc-id {VPC} --cluster-name pr-7 {NETWORK}");

    let unchosen = run(
        &mut aws,
        &format!("reap --yes --cluster-name pr-7 {NETWORK}"),
    )
    .await;
    let sweep = run(&mut aws, &format!("sweep --yes {flags}")).await;
    let mut rig = Rig::in_ci();
    rig.set("CLEANUP_GUARD_ALSO_REMOVE", "network");
    rig.run(
        &mut aws,
        &format!("reap --yes --older-than 0s --vpc-id {VPC}"),
    )
    .await;

    assert_says(&unchosen, Exit::USAGE, &["--vpc-id", "--vpc-tag"]);
    assert_says(&sweep, Exit::USAGE, &["reap"]);
    assert!(aws.writes().is_empty());
}

#[tokio::test(start_paused = true)]
async fn a_plan_of_format_3_finishes_a_removal_that_stopped_with_its_gateway_detached() {
    let mut aws = Aws::new();
    aws.gone_cluster("pr-7");
    aws.tag(VPC, "Env", "ci");
    let mut network = BTreeSet::from([aws.nat_gateway(VPC, "pr-7").address]);
    network.extend(aws.all_in(VPC));
    let rig = Rig::in_ci();
    let apply = format!("reap --plan {} {NETWORK}", rig.file("plan.json", FORMAT_3));
    aws.fail(ApiCall::DeleteGateway, 1, Fault::Hang);
    aws.before(ApiCall::DeleteGateway, 1, Aws::interrupt);

    let without_flag = rig.run(&mut aws, &apply.replace(NETWORK, "")).await;
    rig.run(&mut aws, &apply).await;
    let gateways = Vec::from_iter(
        aws.network
            .values()
            .filter(|it| it.kind == Kind::InternetGateway),
    );
    assert!(gateways.iter().any(|it| it.vpc_id.is_none()));
    let again = rig.run(&mut aws, &apply).await;

    assert_says(&without_flag, Exit::USAGE, &[NETWORK]);
    assert_eq!(
        (again.exit, existing(&aws, &network)),
        (Exit::CLEAR, BTreeSet::new()),
        "{again}"
    );
}

#[tokio::test(start_paused = true)]
async fn a_freed_address_that_someone_has_put_to_use_is_not_released() {
    let (mut aws, ..) = dead_network();
    let address = aws.nat_gateway(VPC, "pr-7-2").address;
    let (taken, user) = (address.clone(), aws.interface(OTHER_VPC, "", &[]));
    aws.before(ApiCall::DeleteNatGateway, 1, move |aws| {
        aws.after(21.0, move |aws| {
            aws.network.edit(&taken, |it| it.linked = [user].into())
        });
    });

    let reap = run(&mut aws, REAP).await;

    assert!(aws.exists(&address) && !aws.exists(VPC), "{reap}");
    assert_says(
        &reap,
        Exit::CLEAR,
        &[&address, "is now associated with something else"],
    );
}

#[tokio::test(start_paused = true)]
async fn a_removal_that_aws_refuses_is_finished_by_the_same_command() {
    for denied in [
        ApiCall::DeleteNatGateway,
        ApiCall::DeleteEndpoints,
        ApiCall::DeleteSubnet,
        ApiCall::DeleteRouteTable,
    ] {
        let (mut aws, _, network) = dead_network();
        let until = aws.now + 1000.0;
        aws.inject(move |aws, call| {
            (call.api_call == denied && aws.now < until).then_some(Fault::Error(ErrorKind::Denied))
        });
        let refused = run(&mut aws, REAP).await;
        aws.wait(1000.0).await;

        let again = run(&mut aws, REAP).await;

        assert_says(&refused, Exit::LEFTOVERS, &[denied.permission()]);
        assert_eq!(
            (again.exit, existing(&aws, &network)),
            (Exit::CLEAR, BTreeSet::new()),
            "{refused}\n{again}"
        );
    }
}

#[tokio::test(start_paused = true)]
async fn an_address_that_has_another_owner_is_not_released() {
    for (tag, owner) in [
        (
            ("aws:cloudformation:stack-name", "addresses"),
            "made by CloudFormation",
        ),
        (
            ("crossplane-kind", "eip.ec2.aws.upbound.io"),
            "made by Crossplane",
        ),
        (
            ("kubernetes.io/cluster/prod", "owned"),
            "tagged for cluster prod",
        ),
    ] {
        let (mut aws, ..) = dead_network();
        let address = aws.nat_gateway(VPC, "pr-7-2").address;
        aws.add_tags(&address, &[tag]);

        let reap = run(&mut aws, REAP).await;

        assert!(aws.exists(&address) && !aws.exists(VPC), "{reap}");
        assert_says(&reap, Exit::CLEAR, &[&address, owner]);
    }
}

#[tokio::test(start_paused = true)]
async fn a_listing_of_functions_that_takes_a_minute_does_not_stall_the_removal() {
    let (mut aws, _, network) = dead_network();
    for _ in 0..600 {
        aws.referrer(ApiCall::ListFunctions, "elsewhere", OTHER_VPC);
    }
    aws.page_size = 1;

    let reap = run(&mut aws, REAP).await;

    assert_eq!(
        (reap.exit, existing(&aws, &network)),
        (Exit::CLEAR, BTreeSet::new()),
        "{reap}"
    );
}

#[tokio::test(start_paused = true)]
async fn a_listing_that_still_shows_what_the_clusters_sweep_removed_keeps_no_network() {
    for seed in 0..20 {
        let mut aws = Aws::seeded(seed);
        let eks = aws.gone_cluster("pr-7");
        let network = aws.whole_network(&eks, 1);
        aws.leaked_interface(&eks);
        aws.delays.staleness = Delay(0.0, 5.0);
        aws.wait(10.0).await;

        let reap = run(&mut aws, REAP).await;

        assert_eq!(existing(&aws, &network), BTreeSet::new(), "{seed}\n{reap}");
    }
}

#[tokio::test(start_paused = true)]
async fn endpoints_go_in_one_call_and_are_reported_though_one_of_them_fails_it() {
    let (mut aws, _, network) = dead_network();
    let (vanishing, other) = (
        aws.endpoint(VPC, "dynamodb"),
        aws.endpoint(VPC, "s3express"),
    );
    let look_alike = aws.endpoint(OTHER_VPC, "dynamodb");
    aws.before(ApiCall::DeleteEndpoints, 1, move |aws| {
        aws.remove(&vanishing)
    });

    let reap = run(&mut aws, REAP).await;

    assert_says(
        &reap,
        Exit::CLEAR,
        &[&format!("removed VPC endpoint {other}")],
    );
    assert_eq!(
        (
            aws.count(ApiCall::DeleteEndpoints),
            existing(&aws, &network)
        ),
        (1, BTreeSet::new())
    );
    assert!(aws.exists(&look_alike));
}

#[tokio::test(start_paused = true)]
async fn what_it_prints() {
    let (mut aws, eks, _) = dead_network();
    aws.ingress(&eks, "web");
    let other = aws.cluster_in(OTHER_VPC, "pr-8");
    aws.delete_cluster_now(&other);
    aws.whole_network(&other, 1);
    TENANTS[0](&mut aws, &other);
    aws.wait(7200.0).await;
    let mut rig = Rig::answering(|| "yes".to_owned());
    rig.width = Some(100);

    let reap = rig
        .run(&mut aws, &format!("reap --vpc-tag Env=ci {NETWORK}"))
        .await;

    insta::assert_snapshot!(reap);
}
