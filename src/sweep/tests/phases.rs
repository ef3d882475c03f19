//! What makes a cluster alive, deleting or gone.

use super::harness::*;
use crate::sweep::decide::life;
use crate::sweep::model::{Inventory, LifeFacts};
use crate::sweep::run::observe::look::Failure;

async fn phase(aws: &mut Aws, job: Job) -> Phase {
    aws.survey(job).await.status.unwrap().phase
}

fn assuming_teardown(eks: &Eks) -> Job {
    eks.job().with(|job| job.scope.assume_teardown = true)
}

#[tokio::test(start_paused = true)]
async fn only_deleting_is_deleting() {
    for status in [
        "CREATING",
        "ACTIVE",
        "UPDATING",
        "FAILED",
        "PENDING",
        "NOT_INVENTED_YET",
        "DELETING",
    ] {
        let mut aws = Aws::new();
        let demo = aws.cluster("demo");
        aws.clusters
            .edit("demo", |cluster| cluster.status = status.into());
        let expected = if status == "DELETING" {
            Phase::Deleting
        } else {
            Phase::Alive
        };
        assert_eq!(phase(&mut aws, demo.job()).await, expected, "{status}");
        assert_eq!(
            phase(&mut aws, assuming_teardown(&demo)).await,
            Phase::Deleting,
            "{status}"
        );
    }
}

#[tokio::test(start_paused = true)]
async fn any_node_keeps_a_deleting_cluster_alive() {
    let compute: [fn(&mut Aws, &Eks); 2] = [
        |aws, demo| drop(aws.self_managed_node(demo)),
        |aws, demo| {
            let node = aws.self_managed_node(demo);
            aws.terminate(&node);
        },
    ];
    for add in compute {
        let mut aws = Aws::new();
        let demo = aws.cluster("demo");
        aws.delete_cluster(&demo);
        add(&mut aws, &demo);
        assert_eq!(
            phase(&mut aws, assuming_teardown(&demo)).await,
            Phase::Alive
        );
    }
}

#[tokio::test(start_paused = true)]
async fn what_outlives_a_cluster_is_not_compute() {
    let mut aws = Aws::new();
    let demo = aws.cluster("demo");
    aws.delete_cluster(&demo);
    aws.cluster_part(&demo, ClusterPart::Addon, "coredns", "ACTIVE");
    aws.karpenter_node(&demo);
    aws.dead_node(&demo);
    let [managed, tagged] = [(); 2].map(|()| aws.auto_mode_node(&demo));
    aws.untag(&managed, "eks:kubernetes-node-pool-name");
    aws.instances
        .edit(&tagged, |instance| instance.managed = false);
    let status = aws.survey(demo.job()).await.status.unwrap();
    assert_eq!(
        (status.phase, status.members, status.compute_members),
        (Phase::Deleting, 3, 0)
    );
}

#[tokio::test(start_paused = true)]
async fn a_member_keeps_alive_a_cluster_that_eks_does_not_know() {
    for (key, value, expected) in [
        (OWNED, "owned", Phase::Alive),
        ("KubernetesCluster", "demo", Phase::Alive),
        ("aws:eks:cluster-name", "demo", Phase::Alive),
        ("eks:cluster-name", "demo", Phase::Alive),
        ("eks:eks-cluster-name", "demo", Phase::Alive),
        ("KubernetesCluster", "demo-old", Phase::Alive),
        ("KubernetesCluster", "demo-2", Phase::Gone),
        (OWNED, "shared", Phase::Gone),
        (CONTROLLER_CLUSTER, "demo", Phase::Gone),
    ] {
        let (mut aws, demo) = gone();
        let instance = aws.instance(VPC, &[]);
        aws.tag(&instance, key, value);
        let job = demo
            .job()
            .with(|job| job.scope.aliases = ["demo-old".into()].into());
        assert_eq!(phase(&mut aws, job).await, expected, "{key} = {value}");
    }
}

#[tokio::test(start_paused = true)]
async fn an_auto_scaling_groups_node_is_compute_whatever_tags_were_copied_onto_it() {
    for copied in ["karpenter.sh/nodepool", "eks:kubernetes-node-pool-name"] {
        let (mut aws, demo) = gone();
        let node = aws.self_managed_node(&demo);
        aws.add_tags(
            &node,
            &[(copied, "default"), ("eks:eks-cluster-name", "demo")],
        );
        aws.ingress(&demo, "web");
        finds_alive(&mut aws, also(&demo, &[Kind::Instance]), &[]).await;
    }
}

#[tokio::test(start_paused = true)]
async fn a_managed_member_that_is_not_auto_modes_is_compute() {
    let (mut aws, demo) = gone();
    let node = aws.karpenter_node(&demo);
    aws.untag(&node, "eks:eks-cluster-name");
    aws.instances
        .edit(&node, |instance| instance.managed = true);
    finds_alive(&mut aws, also(&demo, &[Kind::Instance]), &[]).await;
}

#[tokio::test(start_paused = true)]
async fn one_not_found_is_not_gone() {
    let mut aws = Aws::new();
    let demo = aws.cluster("demo");
    aws.ingress(&demo, "web");
    let mut asked = 0;
    aws.inject(move |_, call| {
        asked += usize::from(call.api_call == ApiCall::DescribeCluster);
        (call.api_call == ApiCall::DescribeCluster && asked % 2 == 1)
            .then_some(Fault::Error(ErrorKind::NotFound))
    });
    ends(&mut aws, demo.job(), Ending::StayedAlive, &[]).await;
}

#[test]
fn not_found_counts_from_the_second_answer() {
    let job = Job::blank().with(|job| job.scope.cluster_name = Some("demo".into()));
    let phase = |not_found_in_a_row| {
        let mut inventory = Inventory::default();
        inventory.eks.not_found_in_a_row = not_found_in_a_row;
        let (keeps, caller, history) = &Default::default();
        life::assess(LifeFacts {
            managed: &Default::default(),
            scope: &job.scope,
            keeps,
            caller,
            inventory: &inventory,
            history,
        })
        .phase
    };
    assert_eq!(
        [0, 1, 2].map(phase),
        [Phase::Alive, Phase::Alive, Phase::Gone]
    );
}

#[tokio::test(start_paused = true)]
async fn a_cluster_that_does_not_say_where_it_is_counts_as_here() {
    let mut aws = Aws::new();
    let demo = aws.cluster("demo");
    aws.clusters.edit("demo", |cluster| cluster.vpc_id = None);
    assert_eq!(phase(&mut aws, demo.job()).await, Phase::Alive);
}

#[tokio::test(start_paused = true)]
async fn balancers_go_as_soon_as_the_cluster_is_deleting_and_not_before() {
    let (mut aws, demo, _) = live();
    let web = aws.ingress(&demo, "web");
    aws.destroy(&demo);
    clears(&mut aws, demo.job(), &[&web]).await;
    assert!((15.0..21.0).contains(&written_at(&aws, &web.balancer)));
    assert!(aws.clusters.get("demo").is_none());
}

#[tokio::test(start_paused = true)]
async fn an_assumed_teardown_clears_up_and_leaves_the_cluster_its_own_objects() {
    let (mut aws, demo, _) = live();
    let web = aws.ingress(&demo, "web");
    aws.auto_mode_node(&demo);
    aws.service_interface(VPC, "unknown", "interface", &[&demo.cluster_group]);
    aws.destroy_compute(&demo);
    let outcome = clears(&mut aws, assuming_teardown(&demo), &[&web]).await;
    assert!(written_at(&aws, &web.balancer) >= 15.0 && aws.now < 60.0);
    assert_reason(&outcome, &demo.cluster_group, Reason::EksStays);
}

#[tokio::test(start_paused = true)]
async fn the_group_that_eks_calls_the_clusters_is_left_to_it_whatever_selects_it() {
    let mut aws = Aws::new();
    let demo = aws.cluster("demo");
    aws.untag(&demo.cluster_group, "aws:eks:cluster-name");
    demo.control_plane.iter().for_each(|id| aws.remove(id));
    let job =
        assuming_teardown(&demo).with(|job| job.scope.owner_tags = vec![tags(&[(OWNED, "owned")])]);
    assert_reason(
        &clears(&mut aws, job, &[]).await,
        &demo.cluster_group,
        Reason::EksStays,
    );
}

#[tokio::test(start_paused = true)]
async fn an_alias_that_is_a_live_clusters_name_is_an_error() {
    let (mut aws, demo) = gone();
    let prod = aws.cluster("prod");
    aws.ingress(&prod, "web");
    let job = demo
        .job()
        .with(|job| job.scope.aliases = ["prod".into()].into());
    ends(
        &mut aws,
        job,
        Ending::Failed(Failure::LiveAlias("prod".into())),
        &[],
    )
    .await;
}

#[tokio::test(start_paused = true)]
async fn eks_own_objects_are_waited_for_while_it_deletes_the_cluster() {
    let mut aws = Aws::new();
    let demo = aws.cluster("demo");
    aws.delete_cluster(&demo);
    aws.after(5.0, Aws::interrupt);
    let outcome = ends(&mut aws, demo.job(), Ending::Interrupted, &[]).await;
    assert_reason(&outcome, &demo.cluster_group, Reason::EksRemoves);
    assert_eq!(outcome.status.unwrap().phase, Phase::Deleting);
}
