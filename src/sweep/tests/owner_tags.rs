//! The user's own statement of ownership, for test rigs and for clusters that are not EKS.

use super::harness::*;
use crate::sweep::run::observe::look::Failure;

fn owned_by(maps: &[&[(&str, &str)]]) -> Job {
    Job::blank().with(|job| {
        job.scope.vpc_id = VPC.into();
        job.scope.owner_tags = maps.iter().map(|pairs| tags(pairs)).collect();
        job.options.also_remove = [Kind::Instance, Kind::KeyPair].into();
        job.scope.assume_teardown = true;
    })
}

fn run_1() -> Job {
    owned_by(&[&[("run", "1")]])
}

fn launch(aws: &mut Aws, groups: &[&str], key_name: &str) -> String {
    let id = aws.instance(VPC, groups);
    aws.instances
        .edit(&id, |instance| instance.key_name = Some(key_name.into()));
    id
}

/// An instance, its group and its key pair.
fn rig(aws: &mut Aws, run: &str) -> Vec<String> {
    let name = format!("rig-{run}");
    let group = plain_group(aws, &name);
    let ids = vec![launch(aws, &[&group], &name), group, aws.key_pair(&name)];
    ids.iter().for_each(|id| aws.tag(id, "run", run));
    ids
}

#[tokio::test(start_paused = true)]
async fn one_rig_goes_and_the_others_in_its_vpc_stay() {
    let mut aws = Aws::new();
    let [own, ..] = ["1", "10", "2", ""].map(|run| rig(&mut aws, run));
    let outcome = clears(&mut aws, run_1(), &[&own]).await;
    assert_evidence(
        &outcome,
        &own[0],
        Evidence::OwnerTags(tags(&[("run", "1")])),
    );
    assert!(written_at(&aws, &own[2]) >= 10.0);
}

#[tokio::test(start_paused = true)]
async fn every_pair_of_any_one_map_must_match() {
    let mut aws = Aws::new();
    let [both, other_map, _half] = ["1", "2", "1"].map(|run| {
        let group = plain_group(&mut aws, run);
        aws.tag(&group, "run", run);
        group
    });
    aws.tag(&both, "team", "ci");
    clears(
        &mut aws,
        owned_by(&[&[("run", "1"), ("team", "ci")], &[("run", "2")]]),
        &[&both, &other_map],
    )
    .await;
}

#[tokio::test(start_paused = true)]
async fn with_no_cluster_and_no_assumed_teardown_it_only_reports() {
    let mut aws = Aws::new();
    let own = rig(&mut aws, "1");
    let outcome = ends(
        &mut aws,
        run_1().with(|job| job.scope.assume_teardown = false),
        Ending::Surveyed,
        &[],
    )
    .await;
    assert_reason(&outcome, &own[0], Reason::Leftover);
    assert_eq!(outcome.status.unwrap().phase, Phase::Alive);
}

#[tokio::test(start_paused = true)]
async fn they_turn_on_no_kind() {
    let mut aws = Aws::new();
    let mut own = rig(&mut aws, "1");
    own.extend([aws.volume(None), aws.launch_template("rig")]);
    own.iter().for_each(|id| aws.tag(id, "run", "1"));
    is_blocked(
        &mut aws,
        run_1().with(|job| job.options.also_remove = [].into()),
        &[],
    )
    .await;
}

#[tokio::test(start_paused = true)]
async fn they_override_no_keep() {
    let (mut aws, demo) = gone();
    let [default, guarded, kept] =
        ["default", "guarded", "kept"].map(|name| plain_group(&mut aws, name));
    aws.tag(&kept, KEEP_TAG, "true");
    let lambda = lambda_interface(&mut aws, &guarded);
    let detached = aws.interface(VPC, "AWS Lambda VPC ENI: 0b2c", &[]);
    for id in [
        &default,
        &guarded,
        &kept,
        &demo.node_group,
        &lambda,
        &detached,
    ] {
        aws.tag(id, "run", "1");
    }
    let outcome = clears(
        &mut aws,
        run_1().with(|job| job.scope.guarded_groups = [guarded].into()),
        &[],
    )
    .await;
    assert_reason(&outcome, &default, Reason::DefaultGroup);
    assert_eq!(foreign_holders(&outcome), [&lambda]);
}

#[tokio::test(start_paused = true)]
async fn an_instance_that_another_service_operates_is_neither_ended_nor_waited_for() {
    let mut aws = Aws::new();
    let managed = aws.instance(VPC, &[]);
    aws.instances
        .edit(&managed, |instance| instance.managed = true);
    aws.tag(&managed, "run", "1");
    assert_reason(
        &clears(&mut aws, run_1(), &[]).await,
        &managed,
        Reason::NotOurs,
    );
}

#[tokio::test(start_paused = true)]
async fn bare_instances_that_share_a_rigs_group_or_key_are_kept_and_reported() {
    let mut aws = Aws::new();
    let (own, other) = (rig(&mut aws, "1"), rig(&mut aws, "2"));
    let bare = [
        launch(&mut aws, &[&own[1]], "other"),
        launch(&mut aws, &[], "rig-1"),
    ];
    aws.tag(&bare[0], "aws:ec2launchtemplate:id", "lt-1");
    let unrelated = [
        launch(&mut aws, &[&other[1]], "rig-2"),
        launch(&mut aws, &[], "rig-1"),
    ];
    aws.tag(&unrelated[1], "Name", "bastion");
    let outcome = is_blocked(&mut aws, run_1(), &[&own[0]]).await;
    bare.iter()
        .for_each(|id| assert_reason(&outcome, id, Reason::SharesWithOwner));
    unrelated
        .iter()
        .for_each(|id| assert_reason(&outcome, id, Reason::NotOurs));
    assert_reason(&outcome, &own[1], Reason::Needed);
}

#[tokio::test(start_paused = true)]
async fn a_rigs_balancer_goes_though_it_serves_the_rigs_instance() {
    let mut aws = Aws::new();
    let (own, balancer) = (
        rig(&mut aws, "1"),
        aws.balancer(VPC, BalancerType::Classic, "rig", &[]),
    );
    aws.tag(&balancer, "run", "1");
    aws.register(&balancer, &own[0]);
    is_blocked(
        &mut aws,
        run_1().with(|job| job.options.also_remove = [].into()),
        &[&balancer],
    )
    .await;
}

#[tokio::test(start_paused = true)]
async fn a_kops_cluster_is_selected_by_its_legacy_tag() {
    let mut aws = Aws::new();
    let [own, _] = ["a.k8s.local", "b.k8s.local"].map(|name| {
        let ids = rig(&mut aws, name);
        let key = format!("kubernetes.io/cluster/{name}");
        ids.iter()
            .for_each(|id| aws.add_tags(id, &[("KubernetesCluster", name), (&key, "owned")]));
        ids
    });
    let subnet_group = plain_group(&mut aws, "users");
    aws.add_tags(
        &subnet_group,
        &[
            ("KubernetesCluster", "a.k8s.local"),
            ("kubernetes.io/cluster/a.k8s.local", "shared"),
        ],
    );
    clears(
        &mut aws,
        owned_by(&[&[("KubernetesCluster", "a.k8s.local")]]),
        &[&own],
    )
    .await;
}

#[tokio::test(start_paused = true)]
async fn an_openshift_cluster_is_selected_by_any_of_its_three_tags() {
    let marks = [
        ("kubernetes.io/cluster/ocp-x7k2p", "owned"),
        (
            "sigs.k8s.io/cluster-api-provider-aws/cluster/ocp-x7k2p",
            "owned",
        ),
        ("openshiftClusterID", "0b2c"),
    ];
    let mut aws = Aws::new();
    let own = vec![
        aws.instance(VPC, &[]),
        aws.balancer(VPC, BalancerType::Network, "api", &[]),
        aws.interface(VPC, "bootstrap", &[]),
    ];
    own.iter()
        .zip(marks)
        .for_each(|(id, mark)| aws.add_tags(id, &[mark]));
    let shared = plain_group(&mut aws, "users");
    aws.add_tags(&shared, &[(marks[1].0, "shared"), marks[2]]);
    let worker = aws.instance_profile("ocp-x7k2p-worker-profile", "/");
    aws.use_profile(&own[0], &worker);
    let job = owned_by(&[&[marks[0]], &[marks[1]], &[marks[2]]])
        .with(|job| job.scope.instance_profile_names = [worker.clone()].into());
    clears(&mut aws, job, &[&own, &worker]).await;
}

#[tokio::test(start_paused = true)]
async fn they_end_no_member_of_the_named_cluster() {
    let (mut aws, demo) = gone();
    let node = aws.self_managed_node(&demo);
    aws.tag(&node, "run", "1");
    rig(&mut aws, "1");
    finds_alive(
        &mut aws,
        run_1().with(|job| job.scope.cluster_name = Some("demo".into())),
        &[],
    )
    .await;
}

#[tokio::test(start_paused = true)]
async fn they_cannot_select_a_live_eks_cluster() {
    let (mut aws, demo, _) = live();
    aws.classic_service(&demo, "web");
    let live = Ending::Failed(Failure::LiveAlias("demo".into()));
    ends(&mut aws, owned_by(&[&[(OWNED, "owned")]]), live, &[]).await;
}

#[tokio::test(start_paused = true)]
async fn aliases_name_nothing_without_a_cluster() {
    let (mut aws, demo) = gone();
    aws.ingress(&demo, "web");
    clears(
        &mut aws,
        run_1().with(|job| job.scope.aliases = ["demo".into()].into()),
        &[],
    )
    .await;
}
