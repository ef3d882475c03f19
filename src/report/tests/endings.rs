use std::time::Duration;

use insta::assert_snapshot;
use jiff::Timestamp;

use super::shown;
use crate::fake_aws::{Aws, Eks, Fault, Limits, OTHER_VPC, VPC, tags};
use crate::report::{Voice, ending, preview};
use crate::sweep::model::{ApiCall, ClusterPart, ErrorKind, Job};
use crate::sweep::run::endings::Patience;
use crate::sweep::run::outcome::{Ending, Outcome};

fn gone() -> (Aws, Eks) {
    let mut aws = Aws::new();
    let demo = aws.gone_cluster("demo");
    (aws, demo)
}

fn said(outcome: &Outcome) -> String {
    shown(ending::notices(outcome, Voice::Guard))
}

fn in_both_voices(outcome: &Outcome) -> String {
    format!(
        "{}\n\n--- on the command line ---\n\n{}",
        said(outcome),
        shown(ending::error(outcome, Voice::CommandLine))
    )
}

#[tokio::test(start_paused = true)]
async fn a_run_that_found_nothing_is_silent() {
    let (mut aws, demo) = gone();
    let terraforms = aws.group(VPC, "demo-cluster", "EKS cluster security group");
    aws.rule(&terraforms, &demo.node_group);
    assert_eq!(said(&aws.sweep(demo.job()).await), "");
    assert_eq!(preview::destroy_plan(&aws.survey(demo.job()).await), None);
}

#[tokio::test(start_paused = true)]
async fn removed() {
    let (mut aws, demo) = gone();
    aws.ingress(&demo, "web");
    aws.classic_service(&demo, "api");
    for _ in 0..27 {
        aws.leaked_interface(&demo);
    }
    assert_snapshot!(said(&aws.sweep(demo.job()).await));
}

#[tokio::test(start_paused = true)]
async fn kept_by_choice_doubtful_and_foreign() {
    let (mut aws, demo) = gone();
    let (kept, serving) = (
        aws.ingress(&demo, "kept"),
        aws.classic_service(&demo, "shared"),
    );
    aws.tag(&kept.balancer, "cleanup-guard/keep", "yes");
    let stranger = aws.instance(OTHER_VPC, &[]);
    aws.register(&serving.balancer, &stranger);
    aws.csi_volume(&demo, None);
    aws.csi_volume(&demo, None);
    aws.ingress(
        &Eks {
            name: "demo-old".to_owned(),
            ..demo.clone()
        },
        "old",
    );
    aws.interface(VPC, "aws-K8S-i-0123456789abcdef0", &[]);
    let lambda = "AWS Lambda VPC ENI-thumbnails-12345678-1234-1234-1234-123456789012";
    aws.service_interface(VPC, lambda, "lambda", &[&demo.node_group]);
    aws.deny(ApiCall::ListInstanceProfiles);
    assert_snapshot!(said(&aws.sweep(demo.job()).await));
}

#[tokio::test(start_paused = true)]
async fn blocked() {
    let (mut aws, demo) = gone();
    let (protected, exported, held) = (
        aws.ingress(&demo, "web"),
        aws.network_service(&demo, "grpc"),
        aws.ingress(&demo, "admin"),
    );
    aws.protect(&protected.balancer);
    aws.rule(&protected.group, &demo.node_group);
    aws.endpoint_service(&exported.balancer);
    aws.service_interface(VPC, "RDSNetworkInterface", "interface", &[&held.group]);
    aws.karpenter_node(&demo);
    assert_snapshot!(in_both_voices(&aws.sweep(demo.job()).await));
}

#[tokio::test(start_paused = true)]
async fn refused() {
    let (mut aws, demo) = gone();
    aws.leaked_interface(&demo);
    aws.ingress(&demo, "web");
    let node = aws.karpenter_node(&demo);
    aws.protect(&node);
    aws.deny(ApiCall::DeleteInterface);
    aws.fail(
        ApiCall::DeleteBalancer,
        usize::MAX,
        Fault::Error(ErrorKind::Busy),
    );
    let job = demo
        .job()
        .with(|job| job.options.also_remove = [crate::sweep::model::Kind::Instance].into());
    let outcome = aws.sweep(job).await;
    assert_snapshot!(said(&outcome));
    assert_snapshot!(
        "continuing",
        shown(ending::notices_when_continuing(&outcome))
    );
}

#[tokio::test(start_paused = true)]
async fn stayed_alive() {
    let mut aws = Aws::new();
    let demo = aws.cluster("demo");
    aws.node(&demo);
    aws.ingress(&demo, "web");
    aws.karpenter_node(&demo);
    assert_snapshot!(in_both_voices(&aws.sweep(demo.job()).await));
    assert_snapshot!(
        "destroy_plan",
        shown(preview::destroy_plan(&aws.survey(demo.job()).await))
    );
}

#[tokio::test(start_paused = true)]
async fn too_many() {
    let (mut aws, demo) = gone();
    aws.ingress(&demo, "web");
    let limits = Limits {
        max_deletions: Some(2),
        ..Limits::default()
    };
    assert_snapshot!(in_both_voices(
        &aws.sweep_with(demo.job(), limits, Patience::None).await
    ));
}

#[tokio::test(start_paused = true)]
async fn timed_out() {
    let (mut aws, demo) = gone();
    aws.ingress(&demo, "web");
    let limits = Limits {
        timeout: Duration::from_secs(2),
        ..Limits::default()
    };
    assert_snapshot!(in_both_voices(
        &aws.sweep_with(demo.job(), limits, Patience::None).await
    ));
}

#[tokio::test(start_paused = true)]
async fn failed_looks() {
    let mut messages = Vec::new();
    for kind in [ErrorKind::Denied, ErrorKind::Credentials, ErrorKind::Other] {
        let (mut aws, demo) = gone();
        aws.fail(ApiCall::DescribeInterfaces, usize::MAX, Fault::Error(kind));
        messages.push(said(&aws.sweep(demo.job()).await));
    }
    let (mut aws, demo) = gone();
    aws.deny(ApiCall::DescribeInterfaces);
    messages.push(shown(preview::destroy_plan(&aws.survey(demo.job()).await)));
    assert_snapshot!(messages.join("\n\n"));
}

#[tokio::test(start_paused = true)]
async fn interrupted() {
    let (mut aws, demo) = gone();
    aws.leaked_interface(&demo);
    aws.fail(ApiCall::DeleteInterface, 1, Fault::Hang);
    aws.after(5.0, Aws::interrupt);
    assert_snapshot!(said(&aws.sweep(demo.job()).await));
}

#[tokio::test(start_paused = true)]
async fn owner_tags_alone() {
    let mut aws = Aws::new();
    let group = aws.group(VPC, "rig", "A test rig");
    aws.tag(&group, "run", "17");
    let job = Job::blank().with(|job| {
        job.scope.vpc_id = VPC.to_owned();
        job.scope.owner_tags = vec![tags(&[("run", "17")])];
    });
    assert_snapshot!(said(&aws.sweep(job).await));
}

#[tokio::test(start_paused = true)]
async fn text_from_tags_takes_no_effect() {
    let (mut aws, demo) = gone();
    let web = aws.ingress(&demo, "web");
    aws.tag(
        &web.balancer,
        "ingress.k8s.aws/stack",
        "\u{1b}[2J\n::error::x ##[group]y \u{202e}",
    );
    aws.protect(&web.balancer);
    let message = ending::notices(&aws.sweep(demo.job()).await, Voice::Guard)[0]
        .detail
        .to_string();
    assert!(
        message.contains(r"(Ingress \u{1b}[2J\u{a}::error::x \u{23}#[group]y \u{202e})"),
        "{message}"
    );
}

#[tokio::test(start_paused = true)]
async fn a_preview_says_that_a_keep_needs_an_apply() {
    let (mut aws, demo) = gone();
    aws.ingress(&demo, "web");
    let preview = shown(preview::destroy_plan(&aws.survey(demo.job()).await));
    assert!(preview.contains("arguments of its last apply"), "{preview}");
}

#[tokio::test(start_paused = true)]
async fn every_sign_of_life() {
    let mut told = Vec::new();
    let worlds: [fn(&mut Aws, &Eks); 6] = [
        |aws, demo| drop(aws.scaling_group(demo)),
        |aws, demo| {
            let node = aws.shared_node(demo);
            aws.cni_interface(demo, &node);
            aws.csi_volume(demo, Some(&node));
        },
        |aws, _| {
            let interface = aws.service_interface(VPC, "Amazon EKS demo", "interface", &[]);
            aws.interfaces
                .edit(&interface, |it| it.owner_id = "444455556666".into());
        },
        |aws, _| {
            aws.cluster_in(OTHER_VPC, "demo");
            aws.clusters
                .edit("demo", |it| it.created = Some(Timestamp::UNIX_EPOCH));
        },
        |aws, _| {
            aws.cluster("demo");
            aws.clusters
                .edit("demo", |it| it.deletion_protection = true);
        },
        |aws, demo| {
            aws.untag(&demo.node_group, &demo.key());
            aws.tag(&demo.node_group, "kubernetes.io/cluster/renamed", "owned");
        },
    ];
    for make in worlds {
        let (mut aws, demo) = gone();
        aws.ingress(&demo, "web");
        make(&mut aws, &demo);
        let outcome = aws.sweep(demo.job()).await;
        told.push(shown(ending::notices(&outcome, Voice::CommandLine)));
    }
    assert_snapshot!(told.join("\n\n"));
}

#[tokio::test(start_paused = true)]
async fn a_name_that_another_cluster_uses_is_a_warning() {
    let mut aws = Aws::new();
    let live = aws.cluster("prod-eks");
    aws.node(&live);
    let prod = Eks {
        name: "prod".to_owned(),
        ..live
    };
    aws.ingress(&prod, "idle");

    let job = prod.job().with(|job| job.scope.guarded_groups = [].into());
    let preview = preview::destroy_plan(&aws.survey(job.clone()).await);
    let notices = ending::notices(&aws.sweep(job).await, Voice::Guard);
    assert!(notices.iter().all(|notice| !notice.is_error()));
    assert_snapshot!(shown(preview.into_iter().chain(notices)));
}

#[tokio::test(start_paused = true)]
async fn a_guard_that_leaves_before_its_cluster_warns_of_a_rule_that_names_eks_group() {
    for assume_teardown in [false, true] {
        let mut aws = Aws::new();
        let demo = aws.cluster("demo");
        let job = demo
            .job()
            .with(|job| job.scope.assume_teardown = assume_teardown);
        assert_eq!(said(&aws.sweep(job.clone()).await), "");
        let database = aws.group(VPC, "database", "");
        let rule = aws.rule(&database, &demo.cluster_group);
        let outcome = aws.sweep(job).await;
        let message = said(&outcome);
        assert!(outcome.ending.is_success());
        assert!(
            [&rule, &demo.cluster_group]
                .iter()
                .all(|id| message.contains(*id)),
            "{message}"
        );
    }
}

#[tokio::test(start_paused = true)]
async fn what_terraform_cannot_have_made_is_named_with_its_maker_and_cure() {
    let (mut aws, demo) = gone();
    let guard_duty = aws.group(VPC, &format!("GuardDutyManagedSecurityGroup-{VPC}"), "");
    aws.service_interface(
        VPC,
        "VPC Endpoint Interface vpce-1",
        "vpc_endpoint",
        &[&guard_duty],
    );
    aws.service_interface(VPC, "", "global_accelerator_managed", &[]);
    aws.service_interface(
        VPC,
        "Amazon FSx network interface for fs-1",
        "interface",
        &[],
    );
    let cache = aws.group(VPC, "cache", "");
    aws.tag(&cache, "services.k8s.aws/controller-version", "ec2-v1.2.3");
    assert_snapshot!(said(&aws.sweep(demo.job()).await));

    // Nobody is deleting a VPC in which another cluster lives.
    aws.cluster("neighbour");
    assert_eq!(said(&aws.sweep(demo.job()).await), "");
}

#[tokio::test(start_paused = true)]
async fn an_ordinary_destroy_has_a_short_preview_and_no_alarm() {
    let mut aws = Aws::new();
    let demo = aws.cluster("demo");
    let node = aws.node(&demo);
    aws.cni_interface(&demo, &node);
    aws.leaked_interface(&demo);
    aws.ingress(&demo, "web");
    aws.classic_service(&demo, "api");
    let [control, database] =
        ["control-plane", "db-20260101120000000100000001"].map(|name| aws.group(VPC, name, ""));
    aws.rule(&control, &demo.node_group);
    aws.clusters
        .edit("demo", |it| it.configured_groups = [control].into());
    aws.rule(&database, &demo.node_group);
    aws.service_interface(VPC, "RDSNetworkInterface", "interface", &[&database]);
    aws.service_interface(VPC, "Interface for NAT Gateway nat-1", "nat_gateway", &[]);

    let preview = shown(preview::destroy_plan(&aws.survey(demo.job()).await));
    assert!(textwrap::wrap(&preview, 76).len() <= 8, "{preview}");
    aws.destroy(&demo);
    assert_snapshot!(format!(
        "{}\n\n{preview}",
        said(&aws.sweep(demo.job()).await)
    ));
}

#[tokio::test(start_paused = true)]
async fn a_node_group_that_a_destroy_passed_by_or_gave_up_on_is_named() {
    let mut told = Vec::new();
    for (status, ending) in [
        ("ACTIVE", Ending::StayedAlive),
        ("DELETE_FAILED", Ending::Blocked),
    ] {
        let mut aws = Aws::new();
        let demo = aws.cluster("demo");
        aws.node(&demo);
        aws.destroy_compute(&demo);
        aws.cluster_part(
            &demo,
            ClusterPart::NodeGroup,
            "by-hand",
            if status == "ACTIVE" {
                status
            } else {
                "DELETING"
            },
        );
        aws.after(30.0, {
            let demo = demo.clone();
            move |aws| aws.cluster_part(&demo, ClusterPart::NodeGroup, "by-hand", status)
        });
        let outcome = aws.sweep(demo.job()).await;
        assert!(outcome.ending == ending && (aws.now < 200.0) == (ending == Ending::Blocked));
        told.push(said(&outcome));
    }
    assert_snapshot!(told.join("\n\n"));
}

#[tokio::test(start_paused = true)]
async fn the_plan_of_an_apply_that_drops_a_live_clusters_guard_says_that_it_will_fail() {
    let mut aws = Aws::new();
    let demo = aws.cluster("demo");
    aws.node(&demo);

    let live = aws.survey(demo.job()).await;
    aws.destroy(&demo);
    aws.wait(600.0).await;

    assert_snapshot!(shown(preview::removed_block(&live)));
    assert_eq!(preview::destroy_plan(&live), None);
    assert_eq!(preview::removed_block(&aws.survey(demo.job()).await), None);
}

#[tokio::test(start_paused = true)]
async fn a_guard_that_leaves_an_idle_cluster_warns_of_a_rule_that_names_the_clusters_group() {
    let mut aws = Aws::new();
    let demo = aws.cluster("demo");
    let by_hand = aws.group(VPC, "bastion", "");
    aws.rule(&by_hand, &demo.cluster_group);

    let outcome = aws.sweep(demo.job()).await;

    assert_eq!(outcome.ending, Ending::Idle);
    assert!(
        said(&outcome).contains(&demo.cluster_group),
        "{}",
        said(&outcome)
    );
}
