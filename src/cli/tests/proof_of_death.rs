//! A cluster is dead only on proof. Each live cluster here has a dead look-alike that is cleaned up.

use serde_json::json;

use super::account::{HOUR, named};
use super::rig::{Rig, Transcript, assert_says, with_state};
use super::sample::*;
use crate::fake_aws::{Aws, Eks, Limits, OTHER_VPC, VPC};
use crate::shell::exit::Exit;
use crate::sweep::model::ApiCall;
use crate::sweep::run::endings::Patience;
use crate::sweep::run::outcome::Ending;

const ELSEWHERE: &str = "192.168.7.7";

async fn reap(aws: &mut Aws) -> Transcript {
    Rig::in_ci().run(aws, "reap --yes --older-than 0s").await
}

/// Nothing shows that it was ever EKS's. It has an `owned` group and an idle balancer.
fn idle(aws: &mut Aws) -> (Eks, String) {
    let demo = aws.gone_cluster("demo");
    let balancer = aws.ingress(&demo, "idle").balancer;
    (demo, balancer)
}

/// Neither `reap` nor a `sweep` that is given the name writes anything.
async fn assert_spared(aws: &mut Aws, eks: &Eks, evidence: &str) {
    let reaped = reap(aws).await;
    let swept = Rig::in_ci()
        .run(aws, &format!("sweep --yes {}", flags(eks)))
        .await;
    assert!(aws.writes().is_empty(), "{reaped}\n{swept}");
    assert_says(&swept, Exit::LEFTOVERS, &[evidence]);
}

#[tokio::test(start_paused = true)]
async fn a_denied_read_fails_unless_ekss_own_group_has_the_name() {
    for denied in [ApiCall::DescribeScalingGroups, ApiCall::DescribeVolumes] {
        let mut aws = Aws::new();
        let (demo, balancer) = idle(&mut aws);
        aws.deny(denied);
        assert_says(&reap(&mut aws).await, Exit::ERROR, &[denied.permission()]);
        assert!(aws.writes().is_empty());

        let group = aws.group(VPC, "eks-cluster-sg-demo-123456789", "");
        aws.tag(&group, "aws:eks:cluster-name", &demo.name);

        assert!(reap(&mut aws).await.exit == Exit::CLEAR && !aws.exists(&balancer));
    }
}

#[tokio::test(start_paused = true)]
async fn a_name_on_the_network_makes_it_unclear_unless_that_says_shared() {
    for (on_vpc, on_group, is_reaped) in [
        ("1", "1", false),
        ("owned", "owned", false),
        ("", "1", false),
        ("shared", "owned", true),
    ] {
        let mut aws = Aws::new();
        let (demo, balancer) = idle(&mut aws);
        aws.tag(&demo.node_group, &demo.key(), on_group);
        if !on_vpc.is_empty() {
            aws.tag(VPC, &demo.key(), on_vpc);
        }

        let reaped = reap(&mut aws).await;

        assert_eq!(
            (reaped.exit, aws.writes().is_empty()),
            (Exit::CLEAR, !is_reaped),
            "{reaped}"
        );
        assert_eq!(reaped.stdout.contains("Not proven dead"), !is_reaped);
        Rig::in_ci()
            .run(&mut aws, &format!("sweep --yes {}", flags(&demo)))
            .await;
        assert!(!aws.exists(&balancer), "a name that is stated is believed");
    }
}

#[tokio::test(start_paused = true)]
async fn a_vpcs_tag_is_no_doubt_where_state_has_that_vpc() {
    let mut aws = Aws::new();
    let (demo, balancer) = idle(&mut aws);
    aws.tag(VPC, &demo.key(), "owned");

    with_state(&mut aws, "sweep --yes", &[vpc(&demo), nodes(&demo)]).await;

    assert!(!aws.exists(&balancer));
}

#[tokio::test(start_paused = true)]
async fn a_gardener_shoot_in_someone_elses_vpc_is_unclear() {
    let mut aws = Aws::new();
    let [shoot, other] = ["shoot--shop--prod", "shootout"].map(|name| aws.gone_cluster(name));
    let balancers = [shoot, other].map(|it| aws.classic_service(&it, "web").balancer);

    reap(&mut aws).await;

    assert_eq!(balancers.map(|id| aws.exists(&id)), [true, false]);
}

#[tokio::test(start_paused = true)]
async fn what_may_be_a_node_is_one_until_it_is_kept_by_its_id() {
    let nodes: [fn(&mut Aws, &Eks) -> String; 3] = [
        |aws, eks| aws.instance(VPC, &[&eks.node_group]),
        |aws, eks| {
            let node = aws.instance(VPC, &[]);
            aws.tag(&node, &eks.key(), "1");
            node
        },
        |aws, eks| {
            aws.strip_tags(&eks.node_group);
            aws.shared_node(eks)
        },
    ];
    for make in nodes {
        let mut aws = Aws::new();
        let (demo, balancer) = idle(&mut aws);
        let node = make(&mut aws, &demo);
        assert_spared(&mut aws, &demo, &format!("--keep-id {node}")).await;

        Rig::in_ci()
            .run(
                &mut aws,
                &format!("sweep --yes {} --keep-id {node}", flags(&demo)),
            )
            .await;

        assert!(aws.exists(&node) && !aws.exists(&balancer));
    }
}

#[tokio::test(start_paused = true)]
async fn a_bastion_in_the_nodes_group_does_not_stop_the_guard_of_an_eks_cluster() {
    let mut aws = Aws::new();
    let demo = aws.cluster("demo");
    aws.node(&demo);
    let balancer = aws.ingress(&demo, "web").balancer;
    aws.instance(VPC, &[&demo.node_group]);
    aws.destroy(&demo);

    let outcome = aws.sweep(demo.job()).await;

    assert_eq!(
        (outcome.ending, aws.exists(&balancer)),
        (Ending::Clear, false)
    );
}

#[tokio::test(start_paused = true)]
async fn a_scaling_group_counts_whatever_its_tag_says() {
    let mut aws = Aws::new();
    let (demo, _) = idle(&mut aws);
    let name = aws.scaling_group(&demo);
    aws.scaling_groups.edit(&name, |it| {
        it.tags = [(demo.key(), "shared".to_owned())].into()
    });

    assert_spared(&mut aws, &demo, &name).await;
}

#[tokio::test(start_paused = true)]
async fn a_healthy_target_in_another_network_spares_the_idle_balancer_too() {
    let mut aws = Aws::new();
    let (demo, balancer) = idle(&mut aws);
    let busy = aws.ingress(&demo, "busy").target_group.unwrap();
    aws.register(&busy, ELSEWHERE);
    assert_spared(&mut aws, &demo, ELSEWHERE).await;

    aws.targets.get_mut(&busy).unwrap()[0].healthy = false;

    assert!(reap(&mut aws).await.exit == Exit::CLEAR && !aws.exists(&balancer));
}

#[tokio::test(start_paused = true)]
async fn a_keep_does_not_hide_what_a_balancer_serves() {
    let mut aws = Aws::new();
    let (demo, _) = idle(&mut aws);
    let node = aws.instance(VPC, &[]);
    aws.tag(&node, &demo.key(), "shared");
    let busy = aws.classic_service(&demo, "busy").balancer;
    aws.register(&busy, &node);
    aws.tag(&busy, "cleanup-guard/keep", "true");

    assert_spared(&mut aws, &demo, &node).await;
}

#[tokio::test(start_paused = true)]
async fn a_kept_balancer_is_handed_to_green_only_by_a_run_that_sees_blue_deleted() {
    for sees_it in [true, false] {
        let mut aws = Aws::new();
        let (blue, green) = (aws.cluster("blue"), aws.cluster("green"));
        let (kept, other) = (aws.ingress(&blue, "kept"), aws.ingress(&blue, "other"));
        let node = aws.node(&green);
        aws.register(&kept.target_group.unwrap(), &node);
        let mut job = blue
            .job()
            .with(|it| it.restrictions.keep_ids = [kept.balancer.clone()].into());
        job.scope.cluster_created = Some(aws.timestamp());
        aws.destroy(&blue);
        if !sees_it {
            aws.wait(HOUR).await;
        }

        aws.sweep(job).await;

        assert_eq!(
            (aws.exists(&kept.balancer), aws.exists(&other.balancer)),
            (true, !sees_it)
        );
    }
}

#[tokio::test(start_paused = true)]
async fn a_controllers_rule_in_the_group_of_a_cluster_with_no_nodes_shows_its_name_in_use() {
    for green_lives in [true, false] {
        let mut aws = Aws::new();
        let (blue, green) = (aws.cluster("blue"), aws.cluster("green"));
        let misnamed = Eks {
            name: blue.name.clone(),
            ..green.clone()
        };
        let balancer = aws.ingress(&misnamed, "shop").balancer;
        if !green_lives {
            aws.delete_cluster_now(&green);
        }
        aws.destroy(&blue);

        aws.sweep(blue.job()).await;

        assert_eq!(
            (aws.writes().is_empty(), aws.exists(&balancer)),
            (green_lives, green_lives)
        );
    }
}

#[tokio::test(start_paused = true)]
async fn a_name_that_state_has_only_in_a_tag_may_be_a_sleeping_clusters_controller() {
    let mut aws = Aws::new();
    let (prod, balancer) = idle(&mut aws);
    let sleeper = aws.cluster("demo-eks");

    let spared = with_state(&mut aws, "sweep --yes", &[nodes(&prod)]).await;
    assert!(aws.writes().is_empty(), "{spared}");
    assert_says(
        &spared,
        Exit::LEFTOVERS,
        &["demo-eks", "--cluster-name demo"],
    );

    aws.node(&sleeper);
    let swept = with_state(&mut aws, "sweep --yes", &[nodes(&prod)]).await;
    assert!(
        swept.exit == Exit::CLEAR && !aws.exists(&balancer),
        "{swept}"
    );
}

#[tokio::test(start_paused = true)]
async fn assume_teardown_does_not_outweigh_a_healthy_target_of_an_active_cluster() {
    let mut aws = Aws::new();
    let demo = aws.cluster("demo");
    let (node, web) = (aws.auto_mode_node(&demo), aws.ingress(&demo, "web"));
    aws.ingress(&demo, "idle");
    aws.register(web.target_group.as_ref().unwrap(), &node);
    let job = demo.job().with(|it| it.scope.assume_teardown = true);

    let serving = aws.sweep(job.clone()).await;
    assert_eq!(
        (serving.ending, aws.writes().len()),
        (Ending::StayedAlive, 0)
    );

    aws.after(100.0, move |aws| aws.terminate(&node));
    let patience = Patience::Guard(Limits::default().teardown_wait);
    let drained = aws.sweep_with(job, Limits::default(), patience).await;
    assert_eq!(
        (drained.ending, aws.exists(&web.balancer)),
        (Ending::Clear, false)
    );
}

#[tokio::test(start_paused = true)]
async fn bare_interfaces_are_an_applys_until_a_controller_has_made_something() {
    let mut aws = Aws::new();
    let demo = aws.gone_cluster("demo");
    let bare = [(); 3].map(|()| aws.interface(VPC, "", &[&demo.node_group]));
    let early = reap(&mut aws).await;
    assert!(aws.writes().is_empty(), "{early}");

    aws.leaked_interface(&demo);
    let late = reap(&mut aws).await;

    assert!(
        late.exit == Exit::CLEAR && !bare.iter().any(|id| aws.exists(id)),
        "{late}"
    );
}

#[tokio::test(start_paused = true)]
async fn a_bare_interface_on_a_group_in_state_is_a_leftover() {
    let mut aws = Aws::new();
    let demo = aws.gone_cluster("demo");
    let bare = aws.interface(VPC, "", &[&demo.node_group]);

    let swept = with_state(&mut aws, "sweep --yes", &[nodes(&demo)]).await;

    assert!(swept.exit == Exit::CLEAR && !aws.exists(&bare), "{swept}");
}

#[tokio::test(start_paused = true)]
async fn a_clusters_age_counts_from_the_end_of_its_last_node() {
    let (mut aws, rig) = (Aws::new(), Rig::in_ci());
    let (demo, balancer) = idle(&mut aws);
    let node = aws.self_managed_node(&demo);
    aws.wait(720.0 * HOUR).await;
    aws.terminate_now(&node);
    aws.wait(60.0).await;

    let report = rig.run(&mut aws, "reap --yes --json").await.json();
    assert_eq!(
        (&named(&report, "demo")["result"], aws.writes().len()),
        (&json!("too_young"), 0)
    );

    aws.wait(HOUR).await;
    rig.run(&mut aws, "reap --yes").await;
    assert!(!aws.exists(&balancer));
}

#[tokio::test(start_paused = true)]
async fn a_plan_spares_a_cluster_that_has_been_active_since() {
    let (mut aws, rig) = (Aws::new(), Rig::in_ci());
    let ((demo, balancer), quiet) = (idle(&mut aws), aws.gone_cluster("quiet"));
    let of_quiet = aws.ingress(&quiet, "web").balancer;
    aws.wait(2.0 * HOUR).await;
    let plan = rig.path("plan");
    rig.run(&mut aws, &format!("reap --out {plan}")).await;
    aws.ingress(&demo, "new");
    aws.wait(12.0 * HOUR).await;

    let report = rig
        .run(&mut aws, &format!("reap --plan {plan} --json"))
        .await
        .json();

    assert_eq!(named(&report, "demo")["result"], "too_young");
    assert_eq!(
        [balancer, of_quiet].map(|id| aws.exists(&id)),
        [true, false]
    );
}

#[tokio::test(start_paused = true)]
async fn not_found_must_last_where_nothing_ties_the_name_to_this_vpc() {
    let mut aws = Aws::new();
    let (demo, _) = idle(&mut aws);
    aws.strip_tags(&demo.node_group);
    aws.cluster_in(OTHER_VPC, "demo");
    aws.clusters
        .edit("demo", |it| it.created = Some(jiff::Timestamp::UNIX_EPOCH));
    let cluster = aws.clusters.take("demo").unwrap();
    aws.after(4.0, move |aws| aws.clusters.put("demo", cluster));

    let swept = Rig::in_ci()
        .run(
            &mut aws,
            &format!("sweep --yes --vpc-id {VPC} --cluster-name demo"),
        )
        .await;

    assert!(aws.writes().is_empty(), "{swept}");
}

#[tokio::test(start_paused = true)]
async fn a_serving_karpenter_node_is_a_leftover_only_if_its_cluster_was_ekss() {
    for is_classic in [false, true] {
        let mut aws = Aws::new();
        let (demo, balancer) = idle(&mut aws);
        let node = aws.karpenter_node(&demo);
        let busy = if is_classic {
            aws.classic_service(&demo, "web").balancer
        } else {
            aws.ingress(&demo, "web").target_group.unwrap()
        };
        aws.register(&busy, &node);
        assert_spared(&mut aws, &demo, &node).await;

        aws.tag(&node, "aws:eks:cluster-name", "demo");
        reap(&mut aws).await;

        assert!(!aws.exists(&balancer));
    }
}

#[tokio::test(start_paused = true)]
async fn a_group_that_eks_left_does_not_outweigh_another_makers_cluster_of_the_name() {
    let successors: [fn(&mut Aws, &Eks) -> String; 2] = [Aws::scaling_group, Aws::shared_node];
    for make in successors {
        let mut aws = Aws::new();
        let (demo, _) = idle(&mut aws);
        let group = aws.group(VPC, "eks-cluster-sg-demo-123456789", "");
        aws.tag(&group, "aws:eks:cluster-name", &demo.name);
        make(&mut aws, &demo);

        let reaped = reap(&mut aws).await;

        assert!(aws.writes().is_empty(), "{reaped}");
    }
}

#[tokio::test(start_paused = true)]
async fn the_flags_that_scan_gives_for_an_unclear_name_remove_its_leftovers() {
    let (mut aws, rig) = (Aws::new(), Rig::in_ci());
    let demo = aws.gone_cluster("demo");
    let bare = aws.interface(VPC, "", &[&demo.node_group]);

    let scan = rig.run(&mut aws, &format!("scan --vpc-id {VPC}")).await;
    let given = scan
        .stdout
        .lines()
        .find_map(|line| line.split_once("give `sweep` these flags: "));
    rig.run(
        &mut aws,
        &format!("sweep --yes --vpc-id {VPC} {}", given.unwrap_or_default().1),
    )
    .await;

    assert!(!aws.exists(&bare), "{scan}");
}
