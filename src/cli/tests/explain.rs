use insta::assert_snapshot;
use serde_json::json;

use super::rig::{Rig, assert_says, with_state};
use super::sample::*;
use crate::fake_aws::{Aws, VPC};
use crate::shell::exit::Exit;
use crate::sweep::model::{ApiCall, Kind};

const SUBNET: &str = "subnet-0aaaaaaaaaaaaaaaa";
const GATEWAY: &str = "igw-0aaaaaaaaaaaaaaaa";
const MISSING: &str = "sg-0123456789abcdef0";

#[tokio::test(start_paused = true)]
async fn a_group_with_holders_of_every_sort() {
    let (mut aws, rig) = (Aws::new(), Rig::new());
    let demo = aws.gone_cluster("demo");
    aws.leaked_interface(&demo);
    aws.karpenter_node(&demo);
    aws.service_interface(
        VPC,
        "AWS Lambda VPC ENI-thumbnails",
        "lambda",
        &[&demo.node_group],
    );
    let (bastion, database) = (
        aws.instance(VPC, &[&demo.node_group]),
        aws.group(VPC, "database", "Postgres"),
    );
    aws.rule(&database, &demo.node_group);
    let file = rig.file(
        "state",
        state(&[
            nodes(&demo),
            guard(&demo, json!({"cluster_created_at": "2020-01-01T00:00:00Z"})),
            resource("aws_instance.bastion", json!({"id": bastion})),
        ]),
    );
    let line = format!("explain {} --state {file}", demo.node_group);

    let tree = rig.run(&mut aws, &line).await;

    assert_snapshot!("group", tree);
    assert_snapshot!("group_summary", tree.summary);
    assert_snapshot!(
        "group_json",
        rig.run(&mut aws, &format!("{line} --json")).await.stdout
    );
    assert!(aws.writes().is_empty());
}

#[tokio::test(start_paused = true)]
async fn a_vpc_with_two_clusters_and_no_state() {
    let mut aws = Aws::new();
    let (demo, other) = (aws.gone_cluster("demo"), aws.gone_cluster("other"));
    let web = aws.classic_service(&demo, "web");
    aws.interfaces.edit(&web.interface, |interface| {
        interface.public_ip = Some("203.0.113.7".to_owned())
    });
    aws.leaked_interface(&other);
    let shop = aws.network_service(&other, "shop");
    aws.protect(&shop.balancer);
    assert_snapshot!(Rig::new().run(&mut aws, &format!("explain {VPC}")).await);
}

#[tokio::test(start_paused = true)]
async fn a_log_whose_objects_are_partly_gone() {
    let (mut aws, rig) = (Aws::new(), Rig::new());
    aws.service_interface(VPC, "RDSNetworkInterface", "interface", &[]);
    let log = format!(
        "Error: deleting EC2 Subnet ({SUBNET}): DependencyViolation\n\n\
         Error: deleting Security Group ({MISSING}): DependencyViolation\n\n\
         Error: deleting EC2 Internet Gateway ({GATEWAY}): DependencyViolation\n"
    );
    assert_snapshot!(
        rig.run(&mut aws, &format!("explain --log {}", rig.file("log", log)))
            .await
    );
}

#[tokio::test(start_paused = true)]
async fn nothing_to_explain_is_an_error() {
    let (mut aws, rig) = (Aws::new(), Rig::new());
    let quiet = rig.file("log", format!("aws_subnet.a: Destroying... [id={SUBNET}]"));
    for line in [
        format!("explain {SUBNET} {MISSING}"),
        format!("explain --log {quiet}"),
    ] {
        assert_eq!(rig.run(&mut aws, &line).await.exit, Exit::ERROR, "{line}");
    }
}

#[tokio::test(start_paused = true)]
async fn a_vpc_that_only_an_endpoint_holds() {
    let mut aws = Aws::new();
    aws.remove_network(|kind| kind != Kind::Vpc);
    let endpoint = aws.endpoint(VPC, "s3");
    let (rig, line) = (Rig::new(), format!("explain {VPC}"));
    assert_snapshot!(rig.run(&mut aws, &line).await);

    let mut resources = vec![resource("aws_vpc.main", json!({"id": VPC}))];
    for exit in [Exit::LEFTOVERS, Exit::CLEAR] {
        let sweep = rig
            .run(
                &mut aws,
                &format!(
                    "sweep --yes --state {}",
                    rig.file("state", state(&resources))
                ),
            )
            .await;
        assert!(
            sweep.exit == exit && sweep.stderr.contains(&endpoint) == (exit != Exit::CLEAR),
            "{sweep}"
        );
        resources.push(resource("aws_vpc_endpoint.s3", json!({"id": endpoint})));
    }
    aws.deny(ApiCall::DescribeEndpoints);
    let denied = rig.run(&mut aws, &line).await;
    assert!(
        denied.exit == Exit::CLEAR && denied.stderr.contains("ec2:DescribeVpcEndpoints"),
        "{denied}"
    );
    let denied = rig.run(&mut aws, &format!("{line} --json")).await;
    assert_eq!(
        denied.json()["unread"][0]["action"],
        "ec2:DescribeVpcEndpoints"
    );
}

#[tokio::test(start_paused = true)]
async fn an_interface_an_instance_and_a_balancer() {
    let mut aws = Aws::new();
    let demo = aws.gone_cluster("demo");
    let (web, node) = (aws.ingress(&demo, "web"), aws.karpenter_node(&demo));
    let unknown = aws.service_interface(VPC, "ES search-logs", "interface", &[&demo.node_group]);
    let name = aws.balancers[&web.balancer].name.clone();
    let rig = Rig::new();
    assert_snapshot!(
        rig.run(
            &mut aws,
            &format!("explain {unknown} {} {node} {name}", web.interface)
        )
        .await
    );
    assert!(
        rig.run(&mut aws, &format!("explain {}", web.balancer))
            .await
            .stdout
            .contains(&web.group)
    );
    assert_eq!(
        rig.run(&mut aws, "explain no-such-balancer").await.exit,
        Exit::ERROR
    );
}

#[tokio::test(start_paused = true)]
async fn a_log_that_was_cut_short_or_mangled_is_explained() {
    let mut aws = Aws::new();
    let demo = aws.gone_cluster("demo");
    let (id, leaked) = (&demo.node_group, aws.leaked_interface(&demo));
    let error = format!("Error: deleting Security Group ({id}): DependencyViolation");
    for log in [
        format!("{NODES}[0]: Still destroying... [id={id}, 14m50s elapsed]\n"),
        format!("[31m│[0m [0m[1m[31mError: [0m[0m[1mdeleting Security Group ([1m{id}[0m): context canceled[0m\n"),
        error.replace(' ', "\u{a0}"),
        json!({"level": "stderr", "tf-path": "terraform", "msg": format!("\u{1b}[31m╷\n│ {}\n╵", error.replace("Error: ", "Error: \u{1b}[0m"))}).to_string(),
    ] {
        let rig = Rig::new();
        let explain = rig.run(&mut aws, &format!("explain --log {}", rig.file("log", &log))).await;
        assert!(explain.exit == Exit::CLEAR && explain.stdout.contains(&leaked), "{log}\n{explain}");
    }
}

#[tokio::test(start_paused = true)]
async fn a_logs_other_errors_are_named_by_kind() {
    let rig = Rig::new();
    let log = "Error: deleting Route53 Hosted Zone (Z1): operation error Route 53: DeleteHostedZone, HostedZoneNotEmpty: The specified hosted zone contains non-required resource record sets\n\n\
               Error: deleting EKS Cluster (demo): ResourceInUseException: Cluster has nodegroups attached\n\n\
               Error: context deadline exceeded\n\nError: hunter2 is not a number\n";
    let explain = rig
        .run(
            &mut Aws::new(),
            &format!("explain --log {}", rig.file("log", log)),
        )
        .await;
    assert_says(
        &explain,
        Exit::ERROR,
        &["hosted zone", "--hosted-zone-id Z1"],
    );
    assert!(!explain.stderr.contains("2>&1") && !explain.stderr.contains("hunter2"));
    assert_snapshot!(explain);
}

#[tokio::test(start_paused = true)]
async fn it_says_to_destroy_again_only_once_all_that_is_left_is_terraforms() {
    const VERDICT: &str = "run `terraform destroy` again";
    let mut aws = Aws::new();
    let demo = aws.gone_cluster("demo");
    let stack = [network(), vec![vpc(&demo), nodes(&demo)]].concat();
    aws.ingress(&demo, "web");

    let with_leftovers = with_state(&mut aws, "explain", &stack).await;
    with_state(&mut aws, "sweep --yes", &stack).await;
    let swept = with_state(&mut aws, "explain", &stack).await;
    let without_state = Rig::new().run(&mut aws, &format!("explain {VPC}")).await;
    let table = aws.network_part(VPC, (Kind::RouteTable, "rtb"));
    let with_stray_table = with_state(&mut aws, "explain", &stack).await;
    aws.remove(&table);
    aws.deny(ApiCall::DescribeRouteTables);
    let with_unread_tables = with_state(&mut aws, "explain", &stack).await;

    assert_says(&swept, Exit::CLEAR, &[VERDICT]);
    for other in [
        with_leftovers,
        without_state,
        with_stray_table,
        with_unread_tables,
    ] {
        assert!(
            !other.to_string().contains("Terraform's to delete"),
            "{other}"
        );
    }
}
