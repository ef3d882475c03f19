//! A name that is in use is not gone, whatever EKS says. Each sign has a look-alike that is none.

use super::harness::*;
use crate::sweep::run::observe::look::Failure;

/// The guard is dropped on its own, and may write nothing.
async fn stays_alive(aws: &mut Aws, job: Job) -> Outcome {
    ends(aws, job, Ending::StayedAlive, &[]).await
}

/// It writes nothing, and does not wait.
async fn is_anothers(aws: &mut Aws, job: Job) -> Outcome {
    let start = aws.now;
    let outcome = ends(aws, job, Ending::NameInUse, &[]).await;
    assert!(aws.now - start < 10.0, "it waited until {}", aws.now);
    outcome
}

/// The live cluster `prod-eks`, its node, and what its controller calls it: `demo`.
fn misnamed() -> (Aws, Eks, String, Job) {
    let mut aws = Aws::new();
    let live = aws.cluster("prod-eks");
    let node = aws.node(&live);
    let demo = renamed(&live, "demo");
    let job = demo.job().with(|job| job.scope.guarded_groups = [].into());
    (aws, demo, node, job)
}

#[tokio::test(start_paused = true)]
async fn a_balancer_that_serves_another_clusters_node_protects_an_idle_one() {
    for by_address in [false, true] {
        let (mut aws, demo, node, job) = misnamed();
        let (web, idle) = (aws.ingress(&demo, "web"), aws.ingress(&demo, "idle"));
        aws.remove(&web.rule);
        aws.remove(&idle.rule);
        let target = if by_address {
            address(&aws.primary_interface(&node))
        } else {
            node
        };
        aws.register(&target_group(&web), &target);
        is_anothers(&mut aws, job).await;
    }
}

#[tokio::test(start_paused = true)]
async fn a_balancer_that_serves_another_clusters_fargate_pod_protects_an_idle_one() {
    let (mut aws, demo) = gone();
    let live = aws.cluster("prod-eks");
    let pod = aws.service_interface(VPC, "", "interface", &[&live.cluster_group]);
    let web = aws.ingress(&demo, "web");
    aws.register(&target_group(&web), &address(&pod));
    aws.ingress(&demo, "idle");
    is_anothers(&mut aws, demo.job()).await;
}

#[tokio::test(start_paused = true)]
async fn a_controllers_rule_in_another_clusters_group_protects_its_idle_balancer() {
    for controller in [
        Controller::Ingress,
        Controller::ClassicService,
        Controller::AutoModeService,
    ] {
        let (mut aws, demo, _, job) = misnamed();
        aws.controller_stack(&demo, controller, "idle");
        is_anothers(&mut aws, job).await;
    }
}

#[tokio::test(start_paused = true)]
async fn so_does_one_in_the_group_of_a_cluster_that_has_no_nodes_now() {
    let (mut aws, demo) = gone();
    let live = aws.cluster("prod-eks");
    aws.ingress(&on_group(&demo, &live.cluster_group), "idle");
    is_anothers(&mut aws, demo.job()).await;
}

#[tokio::test(start_paused = true)]
async fn a_neighbours_own_rule_about_a_leftover_is_no_sign() {
    let (mut aws, demo) = gone();
    let prod = aws.cluster("prod");
    aws.node(&prod);
    aws.ingress(&prod, "shop");
    let web = aws.ingress(&demo, "web");
    let by_hand = aws.rule(&prod.node_group, &web.group);
    clears(&mut aws, demo.job(), &[&web, &by_hand]).await;
}

#[tokio::test(start_paused = true)]
async fn a_name_in_use_still_loses_the_interfaces_of_its_dead_nodes() {
    let (mut aws, demo, _, job) = misnamed();
    aws.ingress(&demo, "idle");
    let old_group = plain_group(&mut aws, "old");
    let leaked = aws.leaked_interface(&on_group(&demo, &old_group));
    ends(&mut aws, job, Ending::NameInUse, &[&leaked]).await;
}

#[tokio::test(start_paused = true)]
async fn whatever_is_on_a_node_tagged_shared_keeps_its_cluster_alive() {
    let uses: [fn(&mut Aws, &Eks, &str); 5] = [
        |aws, demo, node| drop(aws.cni_interface(demo, node)),
        |aws, demo, node| {
            let unmarked = aws.cni_interface(demo, node);
            aws.untag(&unmarked, CNI_CLUSTER);
        },
        |aws, demo, node| drop(aws.csi_volume(demo, Some(node))),
        |aws, demo, node| {
            let web = aws.classic_service(demo, "web");
            aws.register(&web.balancer, node);
        },
        |aws, demo, node| {
            let web = aws.network_service(demo, "web");
            aws.register(&target_group(&web), node);
        },
    ];
    for add_use in uses {
        for kinds in [&[][..], &[Kind::Volume]] {
            let (mut aws, demo) = gone();
            let node = aws.shared_node(&demo);
            add_use(&mut aws, &demo, &node);
            aws.ingress(&demo, "idle");
            aws.csi_volume(&demo, None);
            stays_alive(&mut aws, also(&demo, kinds)).await;
        }
    }
}

#[tokio::test(start_paused = true)]
async fn such_nodes_are_waited_for_when_the_same_destroy_ends_them() {
    let (mut aws, demo) = gone();
    let node = aws.shared_node(&demo);
    let (pods, web) = (aws.cni_interface(&demo, &node), aws.ingress(&demo, "web"));
    aws.register(&target_group(&web), &node);
    aws.after(300.0, move |aws| aws.terminate(&node));
    clears(&mut aws, demo.job(), &[&pods, &web]).await;
    assert!(written_at(&aws, &web.balancer) > 300.0);
}

#[tokio::test(start_paused = true)]
async fn a_volume_that_is_detached_meanwhile_is_no_longer_a_sign() {
    let (mut aws, demo) = gone();
    let elsewhere = aws.instance(OTHER_VPC, &[]);
    let (volume, web) = (
        aws.csi_volume(&demo, Some(&elsewhere)),
        aws.ingress(&demo, "web"),
    );
    aws.after(100.0, move |aws| {
        aws.volumes.edit(&volume, |volume| volume.instances.clear())
    });
    clears(&mut aws, demo.job(), &[&web]).await;
    assert!(written_at(&aws, &web.balancer) > 100.0);
}

#[tokio::test(start_paused = true)]
async fn volumes_that_cannot_be_listed_for_now_are_not_taken_to_be_none() {
    let (mut aws, demo) = gone();
    let node = aws.shared_node(&demo);
    aws.csi_volume(&demo, Some(&node));
    aws.ingress(&demo, "idle");
    aws.fail(
        ApiCall::DescribeVolumes,
        20,
        Fault::Error(ErrorKind::Transient),
    );
    stays_alive(&mut aws, demo.job()).await;
}

#[tokio::test(start_paused = true)]
async fn a_bastion_tagged_shared_is_no_sign() {
    let (mut aws, demo) = gone();
    aws.shared_node(&demo);
    let (web, leaked) = (aws.ingress(&demo, "web"), aws.leaked_interface(&demo));
    clears(&mut aws, demo.recorded_job(), &[&web, &leaked]).await;
    assert!(aws.now < 5.0);
}

#[tokio::test(start_paused = true)]
async fn an_object_that_the_user_keeps_is_no_sign_once_eks_has_had_the_cluster() {
    let (mut aws, demo) = gone();
    let stranger = aws.instance(VPC, &[]);
    let (web, idle) = (aws.ingress(&demo, "web"), aws.ingress(&demo, "idle"));
    aws.register(&target_group(&web), &stranger);
    aws.tag(&web.balancer, KEEP_TAG, "");
    let volume = aws.csi_volume(&demo, Some(&stranger));
    let job = demo
        .recorded_job()
        .with(|job| job.restrictions.keep_ids = [volume, aws.scaling_group(&demo)].into());
    clears(&mut aws, job, &[&idle]).await;
}

#[tokio::test(start_paused = true)]
async fn a_dead_pods_address_that_a_neighbours_pod_now_has_is_no_sign() {
    let (mut aws, demo) = gone();
    let prod = aws.cluster("prod");
    let node = aws.node(&prod);
    let (pods, web) = (aws.cni_interface(&prod, &node), aws.ingress(&demo, "web"));
    aws.register(&target_group(&web), &address(&pods));
    aws.targets
        .values_mut()
        .flatten()
        .for_each(|target| target.healthy = false);
    clears(&mut aws, demo.job(), &[&web]).await;
}

#[tokio::test(start_paused = true)]
async fn a_healthy_target_outside_the_vpc_keeps_only_its_own_balancer() {
    let (mut aws, demo) = gone();
    aws.instance(VPC, &[]);
    let (web, idle) = (aws.ingress(&demo, "web"), aws.ingress(&demo, "idle"));
    aws.register(&target_group(&web), "192.168.7.7");
    is_blocked(&mut aws, demo.recorded_job(), &[&idle]).await;
}

#[tokio::test(start_paused = true)]
async fn a_cluster_asleep_at_zero_is_alive() {
    let (mut aws, demo) = gone();
    aws.scaling_group(&demo);
    aws.classic_service(&demo, "web");
    aws.csi_volume(&demo, None);
    let aliases = ["a", "b", "c", "d", "e"].map(str::to_owned).into();
    stays_alive(
        &mut aws,
        every_kind(&demo).with(|job| job.scope.aliases = aliases),
    )
    .await;
}

#[tokio::test(start_paused = true)]
async fn a_namesake_asleep_in_another_vpc_keeps_only_what_has_no_vpc() {
    let (mut aws, demo) = gone();
    aws.scaling_group(&Eks {
        vpc: OTHER_VPC.into(),
        ..demo.clone()
    });
    aws.scaling_group(&renamed(&demo, "demo-2"));
    aws.csi_volume(&demo, None);
    let web = aws.classic_service(&demo, "web");
    clears(&mut aws, every_kind(&demo), &[&web]).await;
}

#[tokio::test(start_paused = true)]
async fn auto_scaling_is_not_asked_about_a_cluster_that_was_ekss() {
    let (mut aws, demo, _) = live();
    let web = aws.ingress(&demo, "web");
    aws.destroy(&demo);
    clears(&mut aws, demo.job(), &[&web]).await;
    assert_eq!(aws.count(ApiCall::DescribeScalingGroups), 0);
}

#[tokio::test(start_paused = true)]
async fn a_denied_sign_of_life_fails_the_look_only_where_it_could_change_the_verdict() {
    for denied in [ApiCall::DescribeScalingGroups, ApiCall::DescribeVolumes] {
        let (mut aws, demo) = gone();
        aws.ingress(&demo, "web");
        aws.deny(denied);
        let ending = aws.sweep(demo.job()).await.ending;
        assert!(matches!(ending, Ending::Failed(_)) && aws.writes().is_empty());

        // EKS's own group shows whose cluster it was, and the run remembers that once it is gone.
        let mut aws = Aws::new();
        let demo = aws.cluster("demo");
        let web = aws.ingress(&demo, "web");
        aws.interface(VPC, "", &[&demo.cluster_group]);
        aws.delete_cluster(&demo);
        aws.wait(1200.0).await;
        aws.deny(denied);
        assert_eq!(aws.sweep(demo.job()).await.ending, Ending::Clear);
        assert!(!aws.exists(&web.balancer) && !aws.exists(&demo.cluster_group));
    }
}

#[tokio::test(start_paused = true)]
async fn a_control_plane_that_this_accounts_eks_does_not_know_is_alive() {
    let mut aws = Aws::new();
    let demo = aws.cluster("demo");
    aws.clusters.take("demo");
    for id in &demo.control_plane {
        aws.interfaces
            .edit(id, |it| it.owner_id = "444455556666".into());
    }
    aws.ingress(&demo, "web");
    finds_alive(&mut aws, demo.job(), &[]).await;
    assert!(aws.now < 5.0);
}

#[tokio::test(start_paused = true)]
async fn a_sweep_just_after_the_deletion_waits_for_the_control_plane_to_go() {
    let mut aws = Aws::new();
    let demo = aws.cluster("demo");
    aws.clusters.take("demo");
    let (web, eks) = (aws.ingress(&demo, "web"), demo.clone());
    aws.after(40.0, move |aws| aws.delete_cluster_now(&eks));
    let outcome = aws
        .sweep_with(demo.job(), Limits::default(), Patience::None)
        .await;
    assert_eq!(outcome.ending, Ending::Clear);
    assert!(written_at(&aws, &web.balancer) > 40.0);
}

#[tokio::test(start_paused = true)]
async fn a_balancer_younger_than_a_namesake_elsewhere_is_that_clusters() {
    let (mut aws, demo) = gone();
    let old = aws.ingress(&demo, "old");
    aws.wait(60.0).await;
    aws.cluster_in(OTHER_VPC, "demo");
    aws.wait(30.0 * 86_400.0).await;
    let new = aws.ingress(&demo, "new");
    is_anothers(&mut aws, demo.job()).await;

    new.ids().into_iter().for_each(|id| aws.remove(id));
    clears(&mut aws, demo.job(), &[&old]).await;
}

#[tokio::test(start_paused = true)]
async fn deletion_protection_outweighs_an_assumed_teardown_at_once() {
    let mut aws = Aws::new();
    let demo = aws.cluster("demo");
    aws.clusters
        .edit("demo", |cluster| cluster.deletion_protection = true);
    aws.auto_mode_node(&demo);
    aws.controller_stack(&demo, Controller::AutoModeIngress, "web");
    aws.leaked_interface(&demo);
    let job = demo.job().with(|job| job.scope.assume_teardown = true);
    ends(&mut aws, job, Ending::Protected, &[]).await;
    assert!(aws.now < 2.0);
}

#[tokio::test(start_paused = true)]
async fn a_namesakes_protection_is_its_own() {
    let (mut aws, demo) = gone();
    let web = aws.ingress(&demo, "web");
    aws.cluster_in(OTHER_VPC, "demo");
    aws.clusters
        .edit("demo", |cluster| cluster.deletion_protection = true);
    clears(&mut aws, demo.job(), &[&web]).await;
}

#[tokio::test(start_paused = true)]
async fn a_second_of_not_found_does_not_end_a_cluster() {
    for (from, has_member) in [(0.0, true), (30.0, true), (30.0, false)] {
        let mut aws = Aws::new();
        let demo = aws.cluster("demo");
        // Nothing else may give it away.
        demo.control_plane.iter().for_each(|id| aws.remove(id));
        if has_member {
            aws.karpenter_node(&demo);
        }
        aws.ingress(&demo, "web");
        let mut first = None;
        aws.inject(move |aws, call| {
            let asks = call.api_call == ApiCall::DescribeCluster && aws.now >= from;
            (asks && aws.now < *first.get_or_insert(aws.now) + 1.0)
                .then_some(Fault::Error(ErrorKind::NotFound))
        });
        stays_alive(&mut aws, every_kind(&demo)).await;
    }
}

#[tokio::test(start_paused = true)]
async fn a_bastion_with_a_stray_tag_does_not_hold_up_a_deletion_but_a_node_does() {
    let traces: [fn(&mut Aws, &Eks) -> String; 5] = [
        |aws, _| aws.instance(VPC, &[]),
        |aws, demo| aws.instance(VPC, &[&demo.node_group]),
        |aws, demo| aws.instance(VPC, &[&demo.cluster_group]),
        |aws, demo| {
            let node = aws.instance(VPC, &[]);
            aws.cni_interface(demo, &node);
            node
        },
        |aws, _| {
            let node = aws.instance(VPC, &[]);
            aws.tag(&node, "aws:eks:cluster-name", "demo");
            node
        },
    ];
    for (index, launch) in traces.into_iter().enumerate() {
        let mut aws = Aws::new();
        let demo = aws.cluster("demo");
        let instance = launch(&mut aws, &demo);
        aws.tag(&instance, "KubernetesCluster", "demo");
        let web = aws.ingress(&demo, "web");
        aws.delete_cluster(&demo);
        match index {
            0 => clears(&mut aws, every_kind(&demo), &[&web]).await,
            _ => stays_alive(&mut aws, every_kind(&demo)).await,
        };
    }
}

#[tokio::test(start_paused = true)]
async fn such_a_bastion_can_be_kept_by_id_but_no_keep_makes_a_node_count_for_less() {
    let (mut aws, demo) = gone();
    let (bastion, node) = (aws.instance(VPC, &[]), aws.self_managed_node(&demo));
    aws.add_tags(&bastion, &[("KubernetesCluster", "demo"), (KEEP_TAG, "")]);
    let web = aws.ingress(&demo, "web");
    let job = demo
        .job()
        .with(|job| job.restrictions.keep_ids = [bastion, node.clone()].into());
    finds_alive(&mut aws, job.clone(), &[]).await;
    aws.terminate_now(&node);
    finds_alive(&mut aws, demo.job(), &[]).await;
    let loosely = demo
        .job()
        .with(|job| job.restrictions.keep_ids = ["i-*".into()].into());
    finds_alive(&mut aws, loosely, &[]).await;
    clears(&mut aws, job, &[&web]).await;
}

#[tokio::test(start_paused = true)]
async fn guarded_groups_that_now_name_another_cluster_stop_the_run() {
    let (mut aws, demo) = gone();
    aws.ingress(&demo, "web");
    aws.untag(&demo.node_group, OWNED);
    aws.tag(&demo.node_group, "kubernetes.io/cluster/renamed", "owned");
    let ending = Ending::Failed(Failure::OwnedByOthers(["renamed".to_owned()].into()));
    ends(&mut aws, demo.job(), ending, &[]).await;
}

#[tokio::test(start_paused = true)]
async fn a_target_group_attached_after_the_last_full_look_is_seen() {
    let (mut aws, demo) = gone();
    let web = aws.ingress(&demo, "web");
    let (balancer, stranger) = (web.balancer.clone(), aws.instance(OTHER_VPC, &[]));
    // Once the look has listed target groups, and before the balancer is read again.
    aws.before(ApiCall::DescribeBalancerTags, 1, move |aws| {
        let group = aws.target_group(VPC, "strangers", Some(&balancer));
        aws.register(&group, &stranger);
    });
    is_blocked(&mut aws, demo.recorded_job(), &[]).await;
}

#[tokio::test(start_paused = true)]
async fn a_stranger_that_is_served_at_the_last_moment_stops_the_other_removals() {
    let (mut aws, demo) = gone();
    let stranger = aws.instance(VPC, &[]);
    let (web, idle) = (aws.ingress(&demo, "web"), aws.ingress(&demo, "idle"));
    aws.before(ApiCall::DescribeBalancerAttributes, 1, move |aws| {
        aws.register(&target_group(&web), &stranger)
    });
    stays_alive(&mut aws, demo.job()).await;
    assert!(aws.exists(&idle.balancer));
}

#[tokio::test(start_paused = true)]
async fn a_second_of_not_found_does_not_hide_a_namesake_that_eks_has_just_listed() {
    let (mut aws, demo) = gone();
    aws.cluster_in(OTHER_VPC, "demo");
    aws.wait(60.0).await;
    aws.ingress(&demo, "web");
    aws.inject(|aws, call| {
        let denies = call.api_call == ApiCall::DescribeCluster
            && aws.count(ApiCall::DescribeCluster) > 0
            && aws.now < 63.0;
        denies.then_some(Fault::Error(ErrorKind::NotFound))
    });
    is_anothers(&mut aws, demo.job()).await;
}

#[tokio::test(start_paused = true)]
async fn a_rule_in_a_group_that_both_clusters_nodes_used_is_no_sign() {
    let (mut aws, demo, _) = live();
    let prod = aws.cluster("prod");
    aws.node(&on_group(&prod, &demo.node_group));
    let web = aws.ingress(&demo, "web");
    aws.destroy(&demo);
    clears(&mut aws, demo.job(), &[&web]).await;
}

#[tokio::test(start_paused = true)]
async fn a_guarded_group_that_another_cluster_runs_on_shows_whose_name_its_tag_is() {
    let mut aws = Aws::new();
    let live = aws.cluster("prod-eks");
    aws.node(&live);
    let prod = renamed(&live, "prod");
    aws.untag(&live.node_group, &live.key());
    aws.tag(&live.node_group, &prod.key(), "owned");
    let volume = aws.csi_volume(&prod, None);
    ends(&mut aws, every_kind(&prod), Ending::NameInUse, &[]).await;

    // EKS had a cluster of that very name, so the two only shared the group.
    let leaked = aws.leaked_interface(&prod);
    clears(
        &mut aws,
        every_kind(&prod).with(|it| it.scope = prod.recorded_job().scope),
        &[&volume, &leaked],
    )
    .await;
}

#[tokio::test(start_paused = true)]
async fn a_karpenter_node_that_is_younger_than_a_namesake_is_that_clusters() {
    for is_younger in [true, false] {
        let (mut aws, demo) = gone();
        let older = aws.karpenter_node(&demo);
        aws.wait(100.0).await;
        aws.cluster_in(OTHER_VPC, "demo");
        aws.wait(100.0).await;
        if is_younger {
            aws.karpenter_node(&demo);
            ends(&mut aws, every_kind(&demo), Ending::NameInUse, &[]).await;
        } else {
            clears(&mut aws, every_kind(&demo), &[&older]).await;
        }
    }
}

#[tokio::test(start_paused = true)]
async fn keeping_the_only_node_of_a_hand_built_cluster_does_not_end_its_life() {
    let (mut aws, demo) = gone();
    let k3s = on_group(&demo, &plain_group(&mut aws, "k3s"));
    let node = aws.self_managed_node(&k3s);
    aws.ingress(&k3s, "idle");
    finds_alive(
        &mut aws,
        demo.job()
            .with(|job| job.restrictions.keep_ids = [node].into()),
        &[],
    )
    .await;
}
