//! What keeps `reap --also-remove network` from removing any part of a VPC.

use std::collections::BTreeSet;

use serde_json::json;

use super::reap_network::{NETWORK, REAP, dead_network, existing, run};
use super::rig::{Rig, assert_says};
use super::sample;
use crate::fake_aws::whole_vpc::{TENANTS, Tenant};
use crate::fake_aws::{Aws, Fault, OTHER_VPC, VPC};
use crate::shell::exit::Exit;
use crate::sweep::model::{ApiCall, Condition, ErrorKind};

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
async fn a_vpc_that_is_chosen_by_id_and_stays_is_no_success() {
    let mut aws = Aws::new();

    let reap = run(&mut aws, &format!("reap --yes --vpc-id {VPC} {NETWORK}")).await;

    assert_says(&reap, Exit::LEFTOVERS, &["Nothing in it is tagged"]);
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
    for index in 0..7 {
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
            ("aws_db_subnet_group.this", json!({"subnet_ids": [subnet]})),
            (
                "aws_sagemaker_notebook_instance.this",
                json!({"subnet_id": subnet}),
            ),
            (
                "aws_glue_connection.this",
                json!({"physical_connection_requirements": [{"subnet_id": subnet}]}),
            ),
            (
                "aws_launch_template.this",
                json!({"network_interfaces": [{"subnet_id": subnet}]}),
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
