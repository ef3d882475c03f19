//! What each command says is in the way, and how it then exits.

use insta::assert_snapshot;
use serde_json::{Value, json};

use super::rig::{Rig, Transcript, assert_says, with_state};
use super::sample::*;
use crate::fake_aws::{ACCOUNT, Aws, Eks, REGION, VPC};
use crate::shell::exit::Exit;
use crate::sweep::model::{BalancerType, ClusterPart};

fn gone() -> (Aws, Eks) {
    let mut aws = Aws::new();
    let demo = aws.gone_cluster("demo");
    (aws, demo)
}

fn network_and(others: impl IntoIterator<Item = Value>) -> Vec<Value> {
    network().into_iter().chain(others).collect()
}

async fn sweep(aws: &mut Aws, eks: &Eks) -> Transcript {
    Rig::new()
        .run(aws, &format!("sweep --yes {}", flags(eks)))
        .await
}

fn crossplane_database(aws: &mut Aws, eks: &Eks) -> (String, String) {
    let group = aws.group(VPC, "orders", "Postgres");
    aws.add_tags(
        &group,
        &[
            ("crossplane-kind", "securitygroup.ec2.aws.upbound.io"),
            ("crossplane-name", "orders"),
        ],
    );
    let rule = aws.rule(&group, &eks.node_group);
    (group, rule)
}

#[tokio::test(start_paused = true)]
async fn a_controllers_balancer_that_is_tagged_shared_is_named_with_its_command() {
    let (mut aws, demo) = gone();
    let name = "k8s-default-web-1";
    let balancer = aws.balancer(VPC, BalancerType::Network, name, &[]);
    aws.add_tags(
        &balancer,
        &[
            ("elbv2.k8s.aws/cluster", "demo"),
            ("service.k8s.aws/stack", "default/web"),
            (&demo.key(), "shared"),
        ],
    );
    assert_says(
        &sweep(&mut aws, &demo).await,
        Exit::CLEAR,
        &["warning:", name, "shared", "aws elbv2 delete-load-balancer"],
    );
    assert!(aws.writes().is_empty());
}

#[tokio::test(start_paused = true)]
async fn a_bastion_with_the_clusters_tag_is_named_with_the_keep_that_lets_the_run_go_on() {
    let (mut aws, demo) = gone();
    let (bastion, web) = (aws.instance(VPC, &[]), aws.ingress(&demo, "web"));
    aws.tag(&bastion, "KubernetesCluster", "demo");
    let keep = format!("--keep-id {bastion}");
    assert_says(
        &sweep(&mut aws, &demo).await,
        Exit::LEFTOVERS,
        &["KubernetesCluster = demo", &keep],
    );
    let again = Rig::new()
        .run(&mut aws, &format!("sweep --yes {} {keep}", flags(&demo)))
        .await;
    assert!(
        again.exit == Exit::CLEAR && !aws.exists(&web.balancer),
        "{again}"
    );
    assert!(!again.stderr.contains("warning"), "{again}");
}

#[tokio::test(start_paused = true)]
async fn a_real_node_is_never_offered_as_a_keep() {
    let (mut aws, demo) = gone();
    aws.self_managed_node(&demo);
    assert!(!sweep(&mut aws, &demo).await.stderr.contains("--keep-id"));
}

#[tokio::test(start_paused = true)]
async fn a_crossplane_rule_on_the_nodes_group_is_named_with_its_maker() {
    let (mut aws, demo) = gone();
    let (group, rule) = crossplane_database(&mut aws, &demo);
    assert_says(
        &sweep(&mut aws, &demo).await,
        Exit::CLEAR,
        &["warning:", &rule, "Crossplane"],
    );
    for command in ["scan", "sweep --yes"] {
        assert_says(
            &with_state(&mut aws, command, &[nodes(&demo)]).await,
            Exit::LEFTOVERS,
            &[&rule, "Crossplane"],
        );
    }
    let explain = format!("explain {}", demo.node_group);
    assert_says(
        &with_state(&mut aws, &explain, &[nodes(&demo)]).await,
        Exit::CLEAR,
        &[&rule, "Crossplane"],
    );
    let report = with_state(&mut aws, "sweep --yes --json", &[nodes(&demo)])
        .await
        .json();
    assert_snapshot!(format!("{:#}", report["scopes"][0]["blockers"]));
    assert!(aws.writes().is_empty() && aws.exists(&group));
}

#[tokio::test(start_paused = true)]
async fn a_rule_that_state_manages_in_another_stacks_group_is_no_blocker() {
    let (mut aws, demo) = gone();
    let database = aws.group(VPC, "orders", "Postgres");
    let rule = aws.rule(&database, &demo.node_group);
    let managed = resource(
        "aws_vpc_security_group_ingress_rule.orders",
        json!({"id": rule}),
    );
    let sweep = with_state(&mut aws, "sweep --yes", &[nodes(&demo), managed]).await;
    assert_eq!((sweep.exit, sweep.stderr.as_str()), (Exit::CLEAR, ""));
}

#[tokio::test(start_paused = true)]
async fn a_failed_node_group_is_named_with_its_status_and_command() {
    let mut aws = Aws::new();
    let demo = aws.cluster("demo");
    aws.cluster_part(&demo, ClusterPart::NodeGroup, "gpu", "CREATE_FAILED");
    aws.cluster_part(&demo, ClusterPart::FargateProfile, "jobs", "ACTIVE");
    aws.node(&demo);
    let command = "aws eks delete-nodegroup --cluster-name demo --nodegroup-name";
    let alone = sweep(&mut aws, &demo).await;
    assert_says(
        &alone,
        Exit::LEFTOVERS,
        &["CREATE_FAILED", &format!("{command} gpu")],
    );
    assert!(!alone.stderr.contains("delete-fargate-profile"), "{alone}");

    let arn = format!("arn:aws:eks:{REGION}:{ACCOUNT}:nodegroup/demo/default/12ab");
    let own = resource(
        "aws_eks_node_group.default",
        json!({"arn": arn, "cluster_name": "demo"}),
    );
    let scan = with_state(&mut aws, "scan", &[cluster(&demo), nodes(&demo), own]).await;
    assert_says(
        &scan,
        Exit::LEFTOVERS,
        &[&format!("{command} gpu"), "--fargate-profile-name jobs"],
    );
    assert!(
        !scan.to_string().contains(&format!("{command} default")),
        "{scan}"
    );
}

#[tokio::test(start_paused = true)]
async fn a_state_with_only_the_network_finds_the_dead_clusters_name() {
    let (mut aws, demo) = gone();
    aws.ingress(&demo, "web");
    aws.remove(&demo.node_group);
    assert_says(
        &with_state(&mut aws, "scan", &network()).await,
        Exit::LEFTOVERS,
        &["Cluster demo is gone"],
    );
    assert_says(
        &with_state(&mut aws, "sweep --yes", &network()).await,
        Exit::CLEAR,
        &["Removed (3)"],
    );
    assert!(aws.ids().is_empty());
    for command in ["scan", "sweep --yes"] {
        let again = with_state(&mut aws, command, &network()).await;
        assert_eq!(
            (again.exit, again.stderr.as_str()),
            (Exit::CLEAR, ""),
            "{again}"
        );
    }
}

#[tokio::test(start_paused = true)]
async fn a_state_with_only_the_network_sweeps_no_name_that_is_alive_or_unclear() {
    let mut aws = Aws::new();
    let live = aws.cluster("live");
    aws.node(&live);
    aws.leaked_interface(&live);
    let idle = aws.ingress(
        &Eks {
            name: "other".to_owned(),
            ..live.clone()
        },
        "idle",
    );
    aws.remove(&idle.rule);
    let sweep = with_state(&mut aws, "sweep --yes", &network()).await;
    assert_says(
        &sweep,
        Exit::LEFTOVERS,
        &["live is alive", "other is unclear"],
    );
    assert!(
        aws.writes().is_empty() && !sweep.to_string().contains("aws e"),
        "{sweep}"
    );
}

#[tokio::test(start_paused = true)]
async fn two_dead_clusters_are_not_in_each_others_way() {
    let mut aws = Aws::new();
    let (a, b) = (aws.gone_cluster("a"), aws.gone_cluster("b"));
    let node = aws.karpenter_node(&b);
    aws.strip_tags(&aws.primary_interface(&node));
    aws.ingress(&b, "web");
    let resources = network_and([
        at("aws_security_group.a", nodes(&a)),
        at("aws_eks_cluster.a", cluster(&a)),
        nodes(&b),
        cluster(&b),
    ]);
    let sweep = with_state(&mut aws, "sweep --yes --also-remove instances", &resources).await;
    assert_eq!(
        (sweep.exit, sweep.stderr.as_str()),
        (Exit::CLEAR, ""),
        "{sweep}"
    );
}

#[tokio::test(start_paused = true)]
async fn a_group_that_state_has_lost_is_freed_and_named_with_its_command() {
    let (mut aws, demo) = gone();
    let leaked = aws.leaked_interface(&demo);
    aws.strip_tags(&leaked);
    let sweep = with_state(&mut aws, "sweep --yes", &network()).await;
    assert_says(
        &sweep,
        Exit::LEFTOVERS,
        &[&format!(
            "aws ec2 delete-security-group --group-id {}",
            demo.node_group
        )],
    );
    assert_eq!(aws.ids(), [demo.node_group].into());
    assert_snapshot!(sweep);
}

#[tokio::test(start_paused = true)]
async fn a_stranger_elsewhere_in_the_vpc_matters_only_to_the_state_that_deletes_it() {
    let (mut aws, demo) = gone();
    let (stranger, scaled) = (aws.instance(VPC, &[]), aws.instance(VPC, &[]));
    aws.tag(&scaled, "aws:autoscaling:groupName", "bastions");
    let arn = format!(
        "arn:aws:autoscaling:{REGION}:{ACCOUNT}:autoScalingGroup:1:autoScalingGroupName/bastions"
    );
    let own = [
        nodes(&demo),
        resource("aws_autoscaling_group.bastions", json!({"arn": arn})),
    ];
    let default_vpc = resource("aws_default_vpc.this", json!({"id": VPC}));
    for resources in [own.to_vec(), [&own[..], &[default_vpc]].concat()] {
        let sweep = with_state(&mut aws, "sweep --yes", &resources).await;
        assert_eq!((sweep.exit, sweep.stderr.as_str()), (Exit::CLEAR, ""));
    }
    let sweep = with_state(&mut aws, "sweep --yes", &network_and(own)).await;
    assert_says(&sweep, Exit::LEFTOVERS, &[&stranger]);
    assert!(!sweep.stderr.contains(&scaled), "{sweep}");
}

#[tokio::test(start_paused = true)]
async fn the_nodes_group_of_the_eks_module_is_freed_though_it_has_no_tag() {
    for has_cluster in [true, false] {
        let (mut aws, demo) = gone();
        aws.strip_tags(&demo.node_group);
        let leaked = aws.leaked_interface(&demo);
        aws.strip_tags(&leaked);
        aws.ingress(&demo, "web");
        let mut group = nodes(&demo);
        group["values"]["tags"].take();
        group["values"]["name"] = json!("demo-node-2026");
        let resources = network_and(
            [group]
                .into_iter()
                .chain(has_cluster.then(|| cluster(&demo))),
        );
        assert_says(
            &with_state(&mut aws, "sweep --yes", &resources).await,
            Exit::CLEAR,
            &[&leaked],
        );
        assert_eq!(aws.ids(), [demo.node_group].into());
        if has_cluster {
            assert_says(
                &with_state(&mut aws, "state check", &resources).await,
                Exit::LEFTOVERS,
                &["module.eks.node_security_group_id"],
            );
        }
    }
}

#[tokio::test(start_paused = true)]
async fn a_name_that_no_tag_has_is_told_with_the_names_that_tags_do_have() {
    let mut aws = Aws::new();
    let real = aws.gone_cluster("ci-103");
    aws.ingress(&real, "web");
    for command in ["scan", "sweep --yes"] {
        let run = Rig::new()
            .run(
                &mut aws,
                &format!("{command} --vpc-id {VPC} --cluster-name ci-1O3"),
            )
            .await;
        assert_says(
            &run,
            Exit::CLEAR,
            &["is tagged for cluster ci-1O3", "ci-103"],
        );
    }
    assert_says(
        &with_state(&mut aws, "sweep --yes --cluster-name ci-1O3", &network()).await,
        Exit::LEFTOVERS,
        &["is tagged for cluster ci-1O3"],
    );
    assert!(aws.writes().is_empty());
    aws.cluster("neighbour");
    let right = Rig::new()
        .run(&mut aws, &format!("sweep --yes {}", flags(&real)))
        .await;
    assert_eq!((right.exit, right.stderr.as_str()), (Exit::CLEAR, ""));
}

#[tokio::test(start_paused = true)]
async fn a_balancers_group_that_was_never_tagged_is_mentioned_by_scan_and_sweep() {
    let (mut aws, demo) = gone();
    let group = aws.group(
        VPC,
        "k8s-elb-a1",
        "Security group for Kubernetes ELB a1 (default/web)",
    );
    let command = format!("aws ec2 delete-security-group --group-id {group}");
    for line in ["scan", "sweep --yes", "sweep"] {
        let run = Rig::answering(String::new)
            .run(&mut aws, &format!("{line} {}", flags(&demo)))
            .await;
        assert_says(&run, Exit::CLEAR, &[&command]);
    }
}

#[tokio::test(start_paused = true)]
async fn an_unproven_leak_on_a_pod_group_suggests_that_group() {
    let (mut aws, demo) = gone();
    let (pods, node) = (aws.group(VPC, "pods", ""), aws.forgotten_node());
    let leaked = aws.interface(VPC, &format!("aws-K8S-{node}"), &[&pods]);
    let flag = format!("--security-group-id {pods}");
    assert_says(&sweep(&mut aws, &demo).await, Exit::CLEAR, &[&flag]);
    Rig::new()
        .run(&mut aws, &format!("sweep --yes {} {flag}", flags(&demo)))
        .await;
    assert!(!aws.exists(&leaked));
}

#[tokio::test(start_paused = true)]
async fn with_no_guard_and_no_state_nothing_speaks_of_either() {
    let mut aws = Aws::new();
    let demo = aws.cluster("demo");
    let (node, kept) = (aws.node(&demo), aws.ingress(&demo, "kept"));
    aws.cni_interface(&demo, &node);
    aws.karpenter_node(&demo);
    aws.csi_volume(&demo, None);
    crossplane_database(&mut aws, &demo);
    aws.service_interface(
        VPC,
        "AWS Lambda VPC ENI-resize",
        "lambda",
        &[&demo.node_group],
    );
    let mut said = String::new();
    for _ in ["alive", "gone"] {
        let (scope, keep) = (flags(&demo), format!("--keep-id {}", kept.balancer));
        for line in [
            format!("scan {scope} {keep}"),
            format!("sweep --yes {scope} {keep}"),
            format!("explain {VPC}"),
            format!("scan {}", scope.replace("demo", "other")),
            format!("scan {scope} --cluster-alias neighbour"),
        ] {
            said += &Rig::new().run(&mut aws, &line).await.to_string();
        }
        aws.destroy(&demo);
        aws.wait(60.0).await;
        aws.cluster_in(crate::fake_aws::OTHER_VPC, "neighbour");
    }
    let said = said.replace("cleanup-guard/keep", "");
    for word in [
        "guard",
        "also_remove",
        "keep_ids",
        "cluster_aliases",
        "Terraform",
        "<-",
    ] {
        assert!(!said.contains(word), "{word}\n{said}");
    }
    let is_command =
        |line: &&str| line.contains("  aws ") || line.contains("  terraform-provider-cleanup ");
    for line in said.lines().filter(|line| !is_command(line)) {
        assert!(line.chars().count() <= 80, "{line}");
    }
}
