//! Names that nobody stated, and that a scan found in marks.

use insta::assert_snapshot;

use super::rig::{Rig, assert_says};
use super::sample::flags;
use crate::fake_aws::{Aws, Eks, VPC};
use crate::shell::exit::Exit;

async fn state_of(aws: &mut Aws, name: &str) -> String {
    let scan = Rig::in_ci()
        .run(aws, &format!("scan --json --vpc-id {VPC}"))
        .await
        .json();
    let mut scopes = scan["scopes"].as_array().unwrap().iter();
    let scope = scopes.find(|scope| scope["cluster_name"] == name).unwrap();
    scope["state"].as_str().unwrap_or("absent").to_owned()
}

/// A balancer of a controller named `name`, and nothing else that bears the name.
fn stray_balancer(aws: &mut Aws, of: &Eks, name: &str) {
    let idle = aws.ingress(
        &Eks {
            name: name.to_owned(),
            ..of.clone()
        },
        "idle",
    );
    aws.remove(&idle.rule);
}

#[tokio::test(start_paused = true)]
async fn what_a_scan_prints_harms_no_controller_under_another_name() {
    let (mut aws, rig) = (Aws::new(), Rig::new());
    let live = aws.cluster("prod-eks");
    let node = aws.node(&live);
    let prod = Eks {
        name: "prod".to_owned(),
        ..live.clone()
    };
    let web = aws.ingress(&prod, "web");
    aws.register(web.target_group.as_ref().unwrap(), &node);
    aws.ingress(&prod, "idle");
    stray_balancer(&mut aws, &live, "kubernetes");
    let dead = aws.gone_cluster("ci-7");
    let leaked = aws.leaked_interface(&dead);

    let scan = rig.run(&mut aws, &format!("scan --vpc-id {VPC}")).await;
    let explain = rig.run(&mut aws, &format!("explain {VPC}")).await;
    for command in scan.sweeps().into_iter().chain(explain.sweeps()) {
        rig.run(&mut aws, &format!("{command} --yes")).await;
    }

    assert!(
        aws.writes().len() == 1 && !aws.exists(&leaked),
        "{:?}",
        aws.writes()
    );
    assert_eq!((scan.sweeps().len(), explain.sweeps().len()), (1, 1));
    assert!(
        !format!("{scan}{explain}").contains("aws elbv2 delete"),
        "{scan}{explain}"
    );
    assert_snapshot!(scan);
    assert_snapshot!(
        "sweep_of_a_name_in_use",
        rig.run(
            &mut aws,
            &format!("sweep --yes --vpc-id {VPC} --cluster-name prod")
        )
        .await
    );
}

#[tokio::test(start_paused = true)]
async fn a_name_is_dead_where_nothing_runs_and_unclear_where_something_does() {
    let mut aws = Aws::new();
    let demo = aws.gone_cluster("demo");
    stray_balancer(&mut aws, &demo, "other");
    assert_eq!(state_of(&mut aws, "other").await, "dead");
    let stranger = aws.instance(VPC, &[]);
    assert_eq!(state_of(&mut aws, "other").await, "unclear");
    aws.terminate_now(&stranger);
    aws.cluster("fargate-only");
    assert_eq!(state_of(&mut aws, "other").await, "unclear");
    assert_eq!(state_of(&mut aws, "fargate-only").await, "alive");

    let stated = format!("sweep --yes --vpc-id {VPC} --cluster-name other");
    assert_eq!(Rig::new().run(&mut aws, &stated).await.exit, Exit::CLEAR);
    assert_eq!(aws.balancers.values().count(), 0);
}

#[tokio::test(start_paused = true)]
async fn a_whole_clusters_name_is_dead_beside_a_live_cluster() {
    let witnesses: [fn(&mut Aws, &Eks); 3] = [
        |aws, demo| aws.tag(&demo.node_group, &demo.key(), "owned"),
        |aws, demo| drop(aws.leaked_interface(demo)),
        |aws, _| {
            let group = aws.group(VPC, "eks-cluster-sg-demo-1", "");
            aws.tag(&group, "aws:eks:cluster-name", "demo");
        },
    ];
    for add_witness in witnesses {
        let mut aws = Aws::new();
        let (live, demo) = (aws.cluster("live"), aws.gone_cluster("demo"));
        aws.node(&live);
        aws.strip_tags(&demo.node_group);
        stray_balancer(&mut aws, &demo, "demo");
        // A live cluster's group may be tagged for what its controller is called.
        aws.tag(&live.node_group, &demo.key(), "owned");
        assert_eq!(state_of(&mut aws, "demo").await, "alive");
        aws.untag(&live.node_group, &demo.key());
        assert_eq!(state_of(&mut aws, "demo").await, "unclear");
        add_witness(&mut aws, &demo);
        assert_eq!(state_of(&mut aws, "demo").await, "dead");
    }
}

#[tokio::test(start_paused = true)]
async fn a_dead_clusters_rule_in_a_shared_group_comes_with_a_way_past() {
    let (mut aws, rig) = (Aws::new(), Rig::in_ci());
    let (green, blue) = (aws.cluster("green"), aws.gone_cluster("blue"));
    aws.node(&green);
    let web = aws.ingress(
        &Eks {
            node_group: green.node_group.clone(),
            ..blue.clone()
        },
        "web",
    );
    let (line, keep) = (
        format!("sweep --yes --vpc-id {VPC} --cluster-name blue"),
        format!("--keep-id {}", web.rule),
    );
    let stopped = rig.run(&mut aws, &line).await;
    assert!(
        stopped.stderr.contains(&keep) && aws.writes().is_empty(),
        "{stopped}"
    );
    rig.run(&mut aws, &format!("{line} {keep}")).await;
    assert!(!aws.exists(&web.balancer) && aws.exists(&web.rule));
}

#[tokio::test(start_paused = true)]
async fn beside_a_cluster_with_no_nodes_only_eks_own_group_shows_a_name_dead() {
    let mut aws = Aws::new();
    let (live, prod) = (aws.cluster("prod-eks"), aws.gone_cluster("prod"));
    aws.leaked_interface(&prod);
    stray_balancer(&mut aws, &prod, "prod");
    let reap = Rig::in_ci()
        .run(&mut aws, "reap --yes --older-than 0s --json")
        .await;
    assert!(aws.writes().is_empty(), "{reap}");
    assert_says(&reap, Exit::CLEAR, &["cluster prod-eks has no nodes"]);
    assert_eq!(state_of(&mut aws, "prod").await, "unclear");

    // Its nodes show which groups are its own.
    let node = aws.node(&live);
    assert_eq!(state_of(&mut aws, "prod").await, "dead");
    aws.terminate_now(&node);
    let group = aws.group(VPC, "eks-cluster-sg-prod-1", "");
    aws.tag(&group, "aws:eks:cluster-name", "prod");
    assert_eq!(state_of(&mut aws, "prod").await, "dead");
}

#[tokio::test(start_paused = true)]
async fn a_group_on_another_clusters_control_plane_shows_its_name_in_use() {
    let mut aws = Aws::new();
    let (live, prod) = (aws.cluster("prod-eks"), aws.gone_cluster("prod"));
    aws.node(&live);
    stray_balancer(&mut aws, &prod, "prod");
    assert_eq!(state_of(&mut aws, "prod").await, "dead");

    aws.interfaces.edit(&live.control_plane[0], |it| {
        it.groups.insert(prod.node_group.clone());
    });
    assert_eq!(state_of(&mut aws, "prod").await, "alive");
    let stated = format!("sweep --yes {}", flags(&prod));
    let sweep = Rig::new().run(&mut aws, &stated).await;
    assert!(aws.writes().is_empty(), "{sweep}");
    assert_says(&sweep, Exit::LEFTOVERS, &["of cluster prod-eks"]);
}
