//! `reap --also-remove network` removes a dead cluster's whole VPC, or no part of it.

use std::collections::BTreeSet;

use serde_json::json;

use super::rig::{Rig, Transcript, assert_says};
use super::sample;
use crate::fake_aws::whole_vpc::{TENANTS, Tenant};
use crate::fake_aws::{Aws, Delay, Eks, Fault, OTHER_VPC, VPC};
use crate::shell::exit::Exit;
use crate::sweep::model::{ApiCall, Condition, ErrorKind, Kind};

const NETWORK: &str = "--also-remove network";
const REAP: &str = "reap --yes --older-than 0s --vpc-tag Env=ci --also-remove network";
/// Written by the release that brought format 3.
const FORMAT_3: &str = include_str!("../../../tests/fixtures/plans/format-3.json");

async fn run(aws: &mut Aws, line: &str) -> Transcript {
    Rig::in_ci().run(aws, line).await
}

/// With all that should go.
fn dead_network() -> (Aws, Eks, BTreeSet<String>) {
    let mut aws = Aws::new();
    let eks = aws.gone_cluster("pr-7");
    let network = aws.whole_network(&eks, 2);
    (aws, eks, network)
}

fn existing(aws: &Aws, ids: &BTreeSet<String>) -> BTreeSet<String> {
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
async fn any_tenant_keeps_the_network_whole_and_is_named() {
    for (index, tenant) in TENANTS.into_iter().enumerate() {
        let (mut aws, eks, network) = dead_network();
        let words = tenant(&mut aws, &eks);
        let words = words.rsplit('/').nth(1).unwrap_or(&words);

        let reap = run(&mut aws, REAP).await;

        assert_eq!(existing(&aws, &network), network, "{index}\n{reap}");
        // Beside a live cluster, a network that stays is no news.
        let is_in_use = words == "neighbour";
        let is_wanted = is_in_use || reap.to_string().contains("cleanup-guard/keep");
        assert_says(
            &reap,
            if is_wanted {
                Exit::CLEAR
            } else {
                Exit::LEFTOVERS
            },
            &[words],
        );
        assert!(
            is_in_use || reap.stderr.contains("The network of"),
            "{index}\n{reap}"
        );
    }
}

#[tokio::test(start_paused = true)]
async fn a_tenant_that_comes_after_the_plan_keeps_the_network_whole() {
    for (index, tenant) in TENANTS.into_iter().enumerate() {
        let (mut aws, eks, network) = dead_network();
        let rig = Rig::in_ci();
        let plan = rig.path("plan.json");
        rig.run(&mut aws, &REAP.replace("--yes", &format!("--out {plan}")))
            .await;
        tenant(&mut aws, &eks);

        let reap = rig
            .run(&mut aws, &format!("reap --plan {plan} {NETWORK}"))
            .await;

        assert_eq!(existing(&aws, &network), network, "{index}\n{reap}");
        assert!(
            reap.to_string().contains("The network of") || reap.stdout.contains("neighbour"),
            "{index}\n{reap}"
        );
    }
}

#[tokio::test(start_paused = true)]
async fn a_tenant_that_comes_while_the_cluster_is_swept_keeps_the_network_whole() {
    for (index, tenant) in TENANTS.into_iter().enumerate() {
        let (mut aws, eks, network) = dead_network();
        aws.ingress(&eks, "web");
        aws.before(ApiCall::DeleteTargetGroup, 1, move |aws| {
            drop(tenant(aws, &eks))
        });

        let reap = run(&mut aws, REAP).await;

        assert_eq!(existing(&aws, &network), network, "{index}\n{reap}");
        assert_eq!(reap.exit, Exit::LEFTOVERS, "{index}\n{reap}");
    }
}

#[tokio::test(start_paused = true)]
async fn the_default_vpc_a_keep_or_a_limit_keeps_the_network_whole() {
    let subnet = VPC.replace("vpc", "subnet");
    for flags in [
        "",
        &format!("--keep-id {subnet}"),
        &format!("--keep-id {VPC}"),
        "--keep-tag Name=pr-7-1",
        "--max-deletions 5",
        "--cluster-name pr-8",
    ] {
        let (mut aws, _, network) = dead_network();
        if flags.is_empty() {
            aws.network
                .edit(VPC, |it| it.condition = Condition::Default);
        }

        let reap = run(&mut aws, &format!("{REAP} {flags}")).await;

        assert_eq!(existing(&aws, &network), network, "{flags}\n{reap}");
        assert!(
            [Exit::CLEAR, Exit::LEFTOVERS].contains(&reap.exit),
            "{flags}\n{reap}"
        );
    }
}

#[tokio::test(start_paused = true)]
async fn report_mode_keeps_the_network_whole() {
    let (mut aws, ..) = dead_network();
    let mut rig = Rig::in_ci();
    rig.set("CLEANUP_GUARD_MODE", "report");

    let reap = rig.run(&mut aws, REAP).await;

    assert_says(
        &reap,
        Exit::LEFTOVERS,
        &["Nothing was removed", "2 NAT gateways"],
    );
    assert!(aws.writes().is_empty());
}

#[tokio::test(start_paused = true)]
async fn any_read_that_fails_keeps_the_network_whole() {
    let (mut aws, ..) = dead_network();
    run(&mut aws, REAP).await;
    let reads = aws.calls.iter().take_while(|it| it.write.is_none());
    for read in BTreeSet::from_iter(reads.map(|it| it.api_call)) {
        let (mut aws, _, network) = dead_network();
        aws.deny(read);

        let reap = run(&mut aws, REAP).await;

        let left = existing(&aws, &network);
        let is_about_vpc = ![
            "iam",
            "ec2:DescribeKeyPairs",
            "ec2:DescribeVolumes",
            "ec2:DescribeLaunchTemplates",
        ]
        .iter()
        .any(|it| read.permission().starts_with(it));
        assert!(left == network || !is_about_vpc, "{read:?}\n{reap}");
        assert!(
            left.is_empty() || reap.exit != Exit::CLEAR,
            "{read:?}\n{reap}"
        );
    }
}

#[tokio::test(start_paused = true)]
async fn a_network_that_may_be_new_or_was_never_a_clusters_stays() {
    let (mut aws, ..) = dead_network();
    let undated = aws.cluster_in(OTHER_VPC, "pr-8");
    aws.delete_cluster_now(&undated);
    let empty = aws.vpc();
    for vpc in [OTHER_VPC, &empty] {
        aws.tag(vpc, "Env", "ci");
    }

    let reap = run(&mut aws, &REAP.replace("--older-than 0s", "")).await;

    assert!(aws.writes().is_empty(), "{reap}");
    assert_says(
        &reap,
        Exit::LEFTOVERS,
        &[
            "Nothing in it has a date",
            "Nothing in it is tagged for a dead cluster",
        ],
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
async fn what_has_no_vpc_does_not_date_a_new_network() {
    let mut aws = Aws::new();
    let nightly = aws.gone_cluster("nightly");
    aws.csi_volume(&nightly, None);
    aws.karpenter_template(&nightly);
    aws.tag(VPC, "Env", "ci");
    aws.wait(86_400.0).await;

    let reap = run(&mut aws, &REAP.replace("--older-than 0s", "")).await;

    assert!(aws.writes().is_empty(), "{reap}");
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
async fn a_vpc_that_is_chosen_by_id_and_stays_is_no_success() {
    let mut aws = Aws::new();

    let reap = run(&mut aws, &format!("reap --yes --vpc-id {VPC} {NETWORK}")).await;

    assert_says(&reap, Exit::LEFTOVERS, &["Nothing in it is tagged"]);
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
async fn a_tenant_or_a_new_tag_stops_a_removal_that_has_begun() {
    let retag: Tenant = |aws, eks| {
        aws.tag(&eks.vpc, "Env", "prod");
        String::new()
    };
    for (index, tenant) in TENANTS.into_iter().chain([retag]).enumerate() {
        let (mut aws, eks, _) = dead_network();
        let node_group = eks.node_group.clone();
        aws.before(ApiCall::DeleteNatGateway, 1, move |aws| {
            aws.after(5.0, move |aws| drop(tenant(aws, &eks)))
        });

        let reap = run(&mut aws, REAP).await;

        let stays = [
            VPC.replace("vpc", "subnet"),
            VPC.replace("vpc", "igw"),
            node_group,
        ];
        assert!(stays.iter().all(|it| aws.exists(it)), "{index}\n{reap}");
        assert_says(&reap, Exit::LEFTOVERS, &["stopped partway"]);
    }
}

#[tokio::test(start_paused = true)]
async fn a_state_that_has_or_names_any_part_keeps_the_network_whole() {
    let subnet = VPC.replace("vpc", "subnet");
    for index in 0..3 {
        let (mut aws, _, network) = dead_network();
        let default_group = aws.groups.values().find(|it| it.name == "default").unwrap();
        let main = aws
            .network
            .values()
            .find(|it| it.condition == Condition::Default)
            .unwrap();
        let (address, attributes) = [
            (
                "aws_default_security_group.this",
                json!({"id": default_group.id}),
            ),
            ("aws_default_route_table.this", json!({"id": main.id})),
            (
                "aws_lambda_function.this",
                json!({"id": "report", "vpc_config": [{"subnet_ids": [subnet]}]}),
            ),
        ][index]
            .clone();
        let rig = Rig::in_ci();
        let stack = rig.in_stack_with(&[sample::resource(address, attributes)]);

        let reap = rig.run(&mut aws, &format!("{REAP} {stack}")).await;

        assert_eq!(existing(&aws, &network), network, "{reap}");
        assert!(reap.stderr.contains(address), "{reap}");
    }
}

#[tokio::test(start_paused = true)]
async fn a_vpc_that_a_listing_hides_keeps_its_parts() {
    let (mut aws, _, mut network) = dead_network();
    let rig = Rig::in_ci();
    let plan = rig.path("plan.json");
    rig.run(&mut aws, &REAP.replace("--yes", &format!("--out {plan}")))
        .await;
    aws.network.take(VPC);
    network.remove(VPC);

    let reap = rig
        .run(&mut aws, &format!("reap --plan {plan} {NETWORK}"))
        .await;

    assert_eq!(
        (reap.exit, existing(&aws, &network)),
        (Exit::LEFTOVERS, network),
        "{reap}"
    );
}

#[tokio::test(start_paused = true)]
async fn an_auto_scaling_group_that_names_no_subnet_may_launch_into_any_network() {
    let (mut aws, eks, network) = dead_network();
    let name = aws.scaling_group(&eks);
    aws.scaling_groups
        .edit(&name, |it| (it.tags, it.subnet_ids) = Default::default());

    let reap = run(&mut aws, REAP).await;

    assert_says(&reap, Exit::LEFTOVERS, &[&name]);
    assert_eq!(existing(&aws, &network), network);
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
async fn a_project_that_cannot_be_read_keeps_the_network_unless_it_was_deleted_meanwhile() {
    for (error, stays) in [(ErrorKind::Denied, true), (ErrorKind::NotFound, false)] {
        let (mut aws, _, network) = dead_network();
        aws.referrer(ApiCall::GetBuildProjects, "elsewhere", OTHER_VPC);
        aws.fail(ApiCall::GetBuildProjects, usize::MAX, Fault::Error(error));

        let reap = run(&mut aws, REAP).await;

        let left = if stays {
            network.clone()
        } else {
            BTreeSet::new()
        };
        assert_eq!(existing(&aws, &network), left, "{reap}");
        assert_eq!(reap.exit == Exit::CLEAR, !stays, "{reap}");
        assert_eq!(
            reap.stderr.contains("codebuild:BatchGetProjects"),
            stays,
            "{reap}"
        );
    }
}

/// Terraform creates the new cluster about 30 seconds after the old one has gone.
#[tokio::test(start_paused = true)]
async fn a_cluster_with_no_nodes_that_is_being_replaced_keeps_its_network() {
    for has_plan in [false, true] {
        let (mut aws, eks, network) = dead_network();
        aws.ingress(&eks, "web");
        aws.wait(86_400.0).await;
        aws.after(40.0, move |aws| drop(aws.cluster_in(&eks.vpc, &eks.name)));
        let rig = Rig::in_ci();
        let mut line = REAP.replace("--older-than 0s", "");
        if has_plan {
            let plan = rig.path("plan.json");
            rig.run(&mut aws, &line.replace("--yes", &format!("--out {plan}")))
                .await;
            line = format!("reap --plan {plan} {NETWORK}");
        }

        let reap = rig.run(&mut aws, &line).await;

        assert_eq!(existing(&aws, &network), network, "{reap}");
    }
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
