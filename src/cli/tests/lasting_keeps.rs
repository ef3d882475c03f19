//! A keep outlasts its run, as a tag on the object.

use serde_json::json;

use super::rig::{Rig, assert_says, with_state};
use super::sample::*;
use crate::fake_aws::{Aws, Delay, Eks, Fault};
use crate::shell::exit::Exit;
use crate::sweep::model::marks::KEEP_TAG;
use crate::sweep::model::{ApiCall, ErrorKind};

const SWEEP: &str =
    "sweep --yes --also-remove instances,volumes,launch_templates,instance_profiles";

#[tokio::test(start_paused = true)]
async fn what_a_guard_kept_survives_a_later_sweep_and_a_nightly_reap() {
    let mut aws = Aws::new();
    let demo = aws.cluster("demo");
    aws.node(&demo);
    let kept = aws.ingress(&demo, "web");
    let gone = aws.ingress(&demo, "web-2");
    aws.destroy(&demo);
    let job = demo
        .job()
        .with(|it| it.restrictions.keep_ids = [kept.balancer.clone()].into());
    aws.sweep(job).await;
    let left = aws.ids();
    assert!(left.contains(&kept.balancer) && !left.contains(&gone.balancer));

    with_state(&mut aws, "sweep --yes", &[vpc(&demo), nodes(&demo)]).await;
    let reap = Rig::in_ci()
        .run(&mut aws, "reap --yes --older-than 0s")
        .await;

    assert_eq!((reap.exit, aws.ids()), (Exit::CLEAR, left), "{reap}");
}

#[tokio::test(start_paused = true)]
async fn a_keep_of_any_kind_lasts_and_a_look_alike_still_goes() {
    let makers: [fn(&mut Aws, &Eks) -> String; 10] = [
        |aws, eks| aws.leaked_interface(eks),
        |aws, eks| {
            aws.classic_service(eks, &format!("web-{}", aws.ids().len()))
                .balancer
        },
        |aws, eks| aws.ingress(eks, "web").balancer,
        |aws, eks| aws.ingress(eks, "web").target_group.unwrap(),
        |aws, eks| aws.backend_group(eks).0,
        |aws, eks| aws.backend_group(eks).1,
        |aws, eks| aws.karpenter_node(eks),
        |aws, eks| aws.karpenter_template(eks),
        |aws, eks| aws.karpenter_profile(eks),
        |aws, eks| aws.csi_volume(eks, None),
    ];
    for make in makers {
        let (mut aws, rig) = (Aws::new(), Rig::in_ci());
        let demo = aws.gone_cluster("demo");
        let kept = make(&mut aws, &demo);
        // The first run has no kind turned on, and the keep must last all the same.
        let first = rig
            .run(
                &mut aws,
                &format!("sweep --yes {} --keep-id {kept} --json", flags(&demo)),
            )
            .await;
        let look_alike = make(&mut aws, &demo);

        let second = rig
            .run(&mut aws, &format!("{SWEEP} {}", flags(&demo)))
            .await;

        assert!(
            aws.exists(&kept) && !aws.exists(&look_alike),
            "{kept}\n{first}\n{second}"
        );
        let report = first.json();
        let objects = report["scopes"][0]["objects"].as_array().unwrap().iter();
        let tagged = Vec::from_iter(
            objects
                .filter(|it| it["keep_tag"] == "added")
                .map(|it| &it["id"]),
        );
        assert_eq!(tagged, [&json!(kept)]);
        assert!(!second.stderr.contains("Tagged"), "{second}");
    }
}

#[tokio::test(start_paused = true)]
async fn a_kept_group_of_terraforms_keeps_its_rules_in_a_later_run() {
    let (mut aws, rig) = (Aws::new(), Rig::in_ci());
    let demo = aws.gone_cluster("demo");
    let (_, rule) = aws.backend_group(&demo);
    let sweep = format!("sweep --yes {}", flags(&demo));

    rig.run(&mut aws, &format!("{sweep} --keep-id {}", demo.node_group))
        .await;
    rig.run(&mut aws, &sweep).await;

    assert!(aws.exists(&rule));
    assert!(
        !aws.groups[&demo.node_group]
            .tags
            .contains_key("cleanup-guard/keep")
    );
}

#[tokio::test(start_paused = true)]
async fn reap_makes_a_keep_last_though_it_has_nothing_to_remove() {
    let (mut aws, rig) = (Aws::new(), Rig::in_ci());
    let demo = aws.gone_cluster("demo");
    let kept = aws.leaked_interface(&demo);

    rig.run(&mut aws, &format!("reap --yes --keep-id {kept}"))
        .await;
    assert!(aws.writes().is_empty(), "the cluster is too young");
    let first = rig
        .run(
            &mut aws,
            &format!("reap --yes --older-than 0s --keep-id {kept}"),
        )
        .await;
    rig.run(&mut aws, "reap --yes --older-than 0s").await;

    assert!(aws.exists(&kept));
    assert_says(&first, Exit::CLEAR, &["Tagged 1 kept object", &kept]);
}

#[tokio::test(start_paused = true)]
async fn nothing_is_tagged_that_a_keep_alone_does_not_save() {
    let mut aws = Aws::new();
    let (demo, live) = (aws.gone_cluster("demo"), aws.cluster("live"));
    let node = aws.node(&live);
    let [managed, shared, contested] = [(); 3].map(|()| aws.leaked_interface(&demo));
    aws.tag(&shared, &demo.key(), "shared");
    aws.tag(&contested, &live.key(), "owned");
    let of_live = aws.ingress(&live, "web").balancer;
    let foreign = aws.interface(&demo.vpc, "mine", &[]);
    let keep_all =
        json!({"keep_ids": [managed, shared, contested, of_live, foreign, node, demo.node_group]});
    let state = [
        guard(&demo, keep_all.clone()),
        at("cleanup_guard.live", guard(&live, keep_all)),
        resource("aws_network_interface.mine", json!({"id": managed})),
    ];

    let sweep = with_state(&mut aws, "sweep --yes", &state).await;

    assert!(aws.writes().is_empty(), "{sweep}");
}

#[tokio::test(start_paused = true)]
async fn a_preview_a_report_and_a_no_tag_nothing() {
    let (mut aws, mut rig) = (Aws::new(), Rig::answering(|| "no".into()));
    let demo = aws.gone_cluster("demo");
    let keep = format!("--keep-id {}", aws.leaked_interface(&demo));
    let (scope, plan) = (flags(&demo), rig.path("plan"));

    let declined = rig.run(&mut aws, &format!("sweep {scope} {keep}")).await;
    for line in [
        format!("scan {scope}"),
        format!("reap --older-than 0s --out {plan}"),
        "reap --older-than 0s".into(),
    ] {
        rig.run(&mut aws, &format!("{line} {keep}")).await;
    }
    rig.set("CLEANUP_GUARD_MODE", "report");
    for line in [
        format!("sweep --yes {scope}"),
        "reap --yes --older-than 0s".into(),
    ] {
        rig.run(&mut aws, &format!("{line} {keep}")).await;
    }

    assert!(aws.writes().is_empty());
    assert_says(&declined, Exit::ERROR, &["To tag cleanup-guard/keep (1)"]);
}

#[tokio::test(start_paused = true)]
async fn a_run_that_stops_at_its_limit_has_tagged_already() {
    let (mut aws, rig) = (Aws::new(), Rig::in_ci());
    let demo = aws.gone_cluster("demo");
    let [kept, leaked] = [(); 2].map(|()| aws.leaked_interface(&demo));
    let sweep = format!("sweep --yes {}", flags(&demo));

    let stopped = rig
        .run(
            &mut aws,
            &format!("{sweep} --keep-id {kept} --max-deletions 0"),
        )
        .await;
    rig.run(&mut aws, &sweep).await;

    assert_eq!(
        (stopped.exit, aws.exists(&kept), aws.exists(&leaked)),
        (Exit::LEFTOVERS, true, false)
    );
}

#[tokio::test(start_paused = true)]
async fn a_tag_that_fails_is_a_warning_and_the_rest_goes() {
    for kind in [
        ErrorKind::Denied,
        ErrorKind::Throttled,
        ErrorKind::Transient,
        ErrorKind::Other,
    ] {
        let (mut aws, rig) = (Aws::new(), Rig::in_ci());
        let demo = aws.gone_cluster("demo");
        let [kept, leaked] = [(); 2].map(|()| aws.leaked_interface(&demo));
        aws.inject(move |_, call| {
            (call.api_call == ApiCall::TagInEc2).then_some(Fault::Error(kind))
        });

        let sweep = rig
            .run(
                &mut aws,
                &format!("sweep --yes {} --keep-id {kept}", flags(&demo)),
            )
            .await;

        assert_says(
            &sweep,
            Exit::CLEAR,
            &["Could not tag 1 kept object", "ec2:CreateTags"],
        );
        assert!(aws.exists(&kept) && !aws.exists(&leaked));
    }
}

#[tokio::test(start_paused = true)]
async fn a_tag_that_a_controller_strips_during_the_deletion_is_written_again() {
    let mut aws = Aws::new();
    aws.delays.cluster_deletion = Delay::exactly(120.0);
    let demo = aws.cluster("demo");
    let kept = aws.ingress(&demo, "web").balancer;
    aws.destroy(&demo);
    let stripped = kept.clone();
    aws.after(60.0, move |aws| {
        assert!(
            aws.balancers[&stripped]
                .tags
                .as_ref()
                .unwrap()
                .contains_key(KEEP_TAG)
        );
        aws.untag(&stripped, KEEP_TAG)
    });

    aws.sweep(
        demo.job()
            .with(|it| it.restrictions.keep_ids = [kept.clone()].into()),
    )
    .await;

    assert!(
        aws.balancers[&kept]
            .tags
            .as_ref()
            .unwrap()
            .contains_key(KEEP_TAG)
    );
}

#[tokio::test(start_paused = true)]
async fn more_keeps_than_aws_takes_in_one_round_are_all_tagged() {
    let (mut aws, rig) = (Aws::new(), Rig::in_ci());
    let demo = aws.gone_cluster("demo");
    let volumes = Vec::from_iter((0..700).map(|_| aws.csi_volume(&demo, None)));

    let sweep = rig
        .run(
            &mut aws,
            &format!("sweep --yes {} --keep-id default/data", flags(&demo)),
        )
        .await;

    assert_says(&sweep, Exit::CLEAR, &["Tagged 700 kept objects"]);
    assert!(
        volumes
            .iter()
            .all(|id| aws.volumes[id].tags.contains_key(KEEP_TAG))
    );
}

#[tokio::test(start_paused = true)]
async fn a_kept_rule_lasts_though_the_group_that_it_names_could_not_go_yet() {
    let (mut aws, rig) = (Aws::new(), Rig::in_ci());
    let demo = aws.gone_cluster("demo");
    let (group, rule) = aws.backend_group(&demo);
    let holder = aws.interface(&demo.vpc, "mine", &[&group]);
    let sweep = format!("sweep --yes {}", flags(&demo));

    rig.run(&mut aws, &format!("{sweep} --keep-id {rule}"))
        .await;
    aws.remove(&holder);
    rig.run(&mut aws, &sweep).await;

    assert!(aws.exists(&rule));
}

#[tokio::test(start_paused = true)]
async fn a_group_stays_if_a_rule_in_it_is_kept() {
    let (mut aws, rig) = (Aws::new(), Rig::in_ci());
    let demo = aws.gone_cluster("demo");
    let [(host, _), (named, _), (other, _)] = [(); 3].map(|()| aws.backend_group(&demo));
    let rule = aws.rule(&host, &named);

    let sweep = rig
        .run(
            &mut aws,
            &format!("sweep --yes {} --keep-id {rule}", flags(&demo)),
        )
        .await;

    assert!(aws.exists(&rule) && !aws.exists(&other), "{sweep}");
}

#[tokio::test(start_paused = true)]
async fn a_keep_lasts_where_something_else_saves_the_object_for_now() {
    let mut aws = Aws::new();
    let demo = aws.gone_cluster("demo");
    let node = aws.karpenter_node(&demo);
    let (attached, inherited) = (aws.cni_interface(&demo, &node), aws.csi_volume(&demo, None));
    aws.wait(86_400.0).await;
    let mut dated = cluster(&demo);
    dated["values"]["created_at"] = json!(aws.timestamp().to_string());

    with_state(
        &mut aws,
        &format!("sweep --yes --keep-id {attached} --keep-id {inherited}"),
        &[dated],
    )
    .await;
    Rig::in_ci()
        .run(&mut aws, &format!("{SWEEP} {}", flags(&demo)))
        .await;

    assert_eq!(
        [node, attached, inherited].map(|id| aws.exists(&id)),
        [false, true, true]
    );
}

#[tokio::test(start_paused = true)]
async fn a_rule_in_a_live_neighbours_kept_group_is_not_tagged() {
    let (mut aws, rig) = (Aws::new(), Rig::in_ci());
    let (demo, live) = (aws.gone_cluster("demo"), aws.cluster("live"));
    let (group, _) = aws.backend_group(&demo);
    aws.rule(&live.node_group, &group);

    let sweep = rig
        .run(
            &mut aws,
            &format!("sweep --yes {} --keep-id {}", flags(&demo), live.node_group),
        )
        .await;

    assert!(aws.writes().is_empty(), "{sweep}");
}
