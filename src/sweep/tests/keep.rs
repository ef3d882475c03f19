//! Keep wins over any proof, and what a kept object needs is kept with it.

use super::harness::*;

/// One leftover of every kind that has tags to set, with nothing holding another.
fn one_of_each(aws: &mut Aws, demo: &Eks) -> Vec<String> {
    let elsewhere = plain_group(aws, "workers");
    let balancer = aws.balancer(VPC, BalancerType::Network, "web", &[]);
    let target_group = aws.target_group(VPC, "api", None);
    let group = plain_group(aws, "k8s-web");
    for id in [&balancer, &target_group, &group] {
        aws.add_tags(
            id,
            &[
                (CONTROLLER_CLUSTER, "demo"),
                ("service.k8s.aws/stack", "default/web"),
            ],
        );
    }
    vec![
        balancer,
        target_group,
        group,
        aws.karpenter_node(&on_group(demo, &elsewhere)),
        aws.leaked_interface(demo),
        aws.karpenter_template(demo),
        aws.karpenter_profile(demo),
        aws.csi_volume(demo, None),
    ]
}

async fn assert_keeps_every_kind(reason: Reason, keep: impl Fn(&mut Aws, &mut Job, &str)) {
    let (mut aws, demo) = gone();
    let mut job = every_kind(&demo);
    let [kept, removed] = [(); 2].map(|()| one_of_each(&mut aws, &demo));
    kept.iter().for_each(|id| keep(&mut aws, &mut job, id));
    // The right key with another value, and the right value under another key.
    removed
        .iter()
        .for_each(|id| aws.add_tags(id, &[("team", "data-2"), ("owner", "data")]));
    let outcome = clears(&mut aws, job, &[&removed]).await;
    kept.iter()
        .for_each(|id| assert_reason(&outcome, id, reason.clone()));
}

#[tokio::test(start_paused = true)]
async fn keep_ids_keeps_every_kind() {
    assert_keeps_every_kind(Reason::KeepId, |_, job, id| {
        job.restrictions.keep_ids.extend([id.to_owned()])
    })
    .await;
}

#[tokio::test(start_paused = true)]
async fn any_one_of_keep_tags_keeps_every_kind() {
    assert_keeps_every_kind(Reason::KeepTag("team".into()), |aws, job, id| {
        job.restrictions.keep_tags = ["team=data", "tier=gold"].map(str::to_owned).into();
        aws.tag(id, "team", "data");
    })
    .await;
}

#[tokio::test(start_paused = true)]
async fn the_keep_tag_keeps_every_kind_whatever_its_value() {
    assert_keeps_every_kind(Reason::KeepTag(KEEP_TAG.into()), |aws, _, id| {
        aws.tag(id, KEEP_TAG, "false")
    })
    .await;
}

#[tokio::test(start_paused = true)]
async fn a_shared_value_in_any_spelling_keeps_every_kind() {
    assert_keeps_every_kind(Reason::Shared, |aws, _, id| {
        aws.tag(id, "karpenter.sh/cluster/demo", " Shared")
    })
    .await;
}

#[tokio::test(start_paused = true)]
async fn a_second_clusters_mark_keeps_every_kind() {
    assert_keeps_every_kind(Reason::OtherCluster("prod".into()), |aws, _, id| {
        aws.tag(id, "kubernetes.io/cluster/prod", "")
    })
    .await;
}

#[tokio::test(start_paused = true)]
async fn being_in_state_keeps_every_kind() {
    assert_keeps_every_kind(Reason::InState("a.b".into()), |_, job, id| {
        job.state().extend([(id.into(), "a.b".into())])
    })
    .await;
}

#[tokio::test(start_paused = true)]
async fn a_cluster_named_shared_is_not_shared() {
    let mut aws = Aws::new();
    let shared = aws.gone_cluster("shared");
    let web = aws.ingress(&shared, "web");
    clears(&mut aws, shared.job(), &[&web]).await;
}

#[tokio::test(start_paused = true)]
async fn keep_ids_also_takes_names_and_arns() {
    let (mut aws, demo) = gone();
    let (web, profile) = (aws.ingress(&demo, "web"), aws.karpenter_profile(&demo));
    let keep_ids = [
        aws.balancers[&web.balancer].name.clone(),
        aws.profiles[&profile].arn.clone(),
    ]
    .into();
    clears(
        &mut aws,
        every_kind(&demo).with(|job| job.restrictions.keep_ids = keep_ids),
        &[],
    )
    .await;
}

#[tokio::test(start_paused = true)]
async fn another_accounts_objects_and_their_rules_stay() {
    const OTHER: &str = "444455556666";
    let (mut aws, demo) = gone();
    let (interface, node) = (aws.leaked_interface(&demo), aws.karpenter_node(&demo));
    let [(theirs, _), (named, _)] = [(); 2].map(|()| aws.backend_group(&demo));
    let rule = aws.rule(&theirs, &named);
    aws.interfaces
        .edit(&interface, |object| object.owner_id = OTHER.into());
    aws.instances
        .edit(&node, |object| object.owner_id = OTHER.into());
    aws.groups
        .edit(&theirs, |object| object.owner_id = OTHER.into());
    let outcome = is_blocked(&mut aws, also(&demo, &[Kind::Instance]), &[]).await;
    for id in [interface, node, theirs, rule] {
        assert_reason(&outcome, &id, Reason::OtherAccount(OTHER.into()));
    }
}

#[tokio::test(start_paused = true)]
async fn a_guarded_group_stays_unless_it_is_the_one_that_eks_made() {
    let mut aws = Aws::new();
    let demo = aws.cluster("demo");
    let (backend, _) = aws.backend_group(&demo);
    let rule = aws.rule(&demo.node_group, &demo.cluster_group);
    aws.delete_cluster_now(&demo);
    let guarded_groups = [backend.clone(), demo.cluster_group.clone()].into();
    let outcome = clears(
        &mut aws,
        demo.job()
            .with(|job| job.scope.guarded_groups = guarded_groups),
        &[&demo.cluster_group, &rule],
    )
    .await;
    assert_reason(&outcome, &backend, Reason::Guarded);
}

#[tokio::test(start_paused = true)]
async fn what_a_kept_balancer_needs_stays_with_it() {
    let (mut aws, demo) = gone();
    let (kept, other) = (aws.ingress(&demo, "kept"), aws.ingress(&demo, "other"));
    let (backend, _) = aws.backend_group(&demo);
    for stack in [&kept, &other] {
        aws.balancers.edit(&stack.balancer, |balancer| {
            balancer.groups.extend([backend.clone()])
        });
    }
    aws.tag(&kept.balancer, KEEP_TAG, "");
    let outcome = clears(&mut aws, demo.job(), &[&other]).await;
    for id in [target_group(&kept), kept.group, backend] {
        assert_reason(&outcome, &id, Reason::Needed);
    }
}

#[tokio::test(start_paused = true)]
async fn a_group_that_a_kept_stranger_holds_is_kept_by_choice() {
    let (mut aws, demo) = gone();
    let (backend, _) = aws.backend_group(&demo);
    let keep_ids = [lambda_interface(&mut aws, &backend)].into();
    assert_reason(
        &clears(
            &mut aws,
            demo.job().with(|job| job.restrictions.keep_ids = keep_ids),
            &[],
        )
        .await,
        &backend,
        Reason::Needed,
    );
}

#[tokio::test(start_paused = true)]
async fn one_rule_that_must_stay_spares_its_group_and_the_other_rules() {
    type Keep = fn(&mut Aws, &mut Job, &str, &str);
    let keeps: [Keep; 6] = [
        |aws, _, host, _| aws.tag(host, KEEP_TAG, "true"),
        |_, job, host, _| job.restrictions.keep_ids.extend([host.into()]),
        |aws, _, _, rule| aws.tag(rule, KEEP_TAG, "true"),
        |aws, _, _, rule| aws.tag(rule, "eks:eks-cluster-name", "prod"),
        |_, job, _, rule| job.restrictions.keep_ids.extend([rule.into()]),
        |_, job, _, rule| job.state().extend([(rule.into(), "a.b".into())]),
    ];
    for (index, keep) in keeps.into_iter().enumerate() {
        let (mut aws, demo) = gone();
        let ((backend, _), host) = (aws.backend_group(&demo), plain_group(&mut aws, "database"));
        let (rule, mut job) = (aws.rule(&host, &backend), demo.job());
        keep(&mut aws, &mut job, &host, &rule);
        // Only the user's own keep makes that a success.
        let ending = if [3, 5].contains(&index) {
            Ending::Blocked
        } else {
            Ending::Clear
        };
        assert_reason(
            &ends(&mut aws, job, ending, &[]).await,
            &backend,
            Reason::Needed,
        );
    }
}

#[tokio::test(start_paused = true)]
async fn a_kept_group_spares_what_it_names_even_before_its_rules_are_listed() {
    let (mut aws, demo) = gone();
    let ((backend, _), host) = (aws.backend_group(&demo), plain_group(&mut aws, "database"));
    aws.groups
        .edit(&host, |host| host.references.extend([backend.clone()]));
    aws.tag(&host, KEEP_TAG, "true");
    assert_reason(
        &clears(&mut aws, demo.job(), &[]).await,
        &backend,
        Reason::Needed,
    );
}

#[tokio::test(start_paused = true)]
async fn a_rule_is_revoked_only_once_nothing_else_holds_the_group_that_it_names() {
    let (mut aws, demo) = gone();
    let web = aws.ingress(&demo, "web");
    aws.delays.release = Delay::exactly(60.0);
    clears(&mut aws, demo.job(), &[&web]).await;
    assert!(written_at(&aws, &web.rule) >= 60.0);
    assert_eq!(aws.count(ApiCall::DeleteGroup), 1);
}

#[tokio::test(start_paused = true)]
async fn groups_that_name_each_other_both_go() {
    let (mut aws, demo) = gone();
    let (one, other) = (aws.ingress(&demo, "one"), aws.ingress(&demo, "other"));
    let rules = vec![
        aws.rule(&one.group, &other.group),
        aws.egress_rule(&other.group, &one.group),
    ];
    clears(&mut aws, demo.job(), &[&one, &other, &rules]).await;
}

#[tokio::test(start_paused = true)]
async fn a_balancer_whose_tags_cannot_be_read_stays() {
    let (mut aws, demo) = gone();
    let web = aws.classic_service(&demo, "web");
    aws.fail(
        ApiCall::DescribeClassicTags,
        usize::MAX,
        Fault::Error(ErrorKind::NotFound),
    );
    let outcome = ends(&mut aws, demo.job(), Ending::Blocked, &[]).await;
    assert_reason(&outcome, &web.balancer, Reason::TagsUnread);
}
