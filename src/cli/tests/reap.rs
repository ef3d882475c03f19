//! `reap`, with no saved plan.

use insta::assert_snapshot;

use super::account::{HOUR, dead_in, morning_after, named};
use super::rig::Rig;
use crate::fake_aws::{Aws, Eks, Fault, OTHER_VPC, VPC};
use crate::shell::exit::Exit;
use crate::sweep::model::{ApiCall, ErrorKind};

#[tokio::test(start_paused = true)]
async fn the_dead_go_and_nothing_else_does() {
    let (mut aws, rig) = (Aws::new(), Rig::answering(|| "yes".to_owned()));
    let (_, staying) = morning_after(&mut aws).await;

    assert_snapshot!(rig.run(&mut aws, "reap").await);

    assert_eq!(Vec::from_iter(aws.ids()), staying);
    assert_eq!(rig.run(&mut aws, "scan --all").await.exit, Exit::CLEAR);
}

#[tokio::test(start_paused = true)]
async fn with_no_yes_nothing_goes() {
    let mut aws = Aws::new();
    morning_after(&mut aws).await;

    assert_eq!(
        Rig::answering(|| "y".to_owned())
            .run(&mut aws, "reap")
            .await
            .exit,
        Exit::ERROR
    );
    assert_eq!(Rig::in_ci().run(&mut aws, "reap").await.exit, Exit::USAGE);
    assert!(aws.writes().is_empty());
}

#[tokio::test(start_paused = true)]
async fn one_young_object_spares_its_cluster_and_one_with_no_date_counts_as_old() {
    let (mut aws, rig) = (Aws::new(), Rig::in_ci());
    let young = dead_in(&mut aws, VPC, "young");
    aws.wait(9.0 * HOUR).await;
    aws.ingress(&young, "new");
    let undated = aws.gone_cluster("undated");
    let (group, _) = aws.backend_group(&undated);

    let first = rig.run(&mut aws, "reap --yes --json").await;

    assert_eq!(
        (first.exit, &named(&first.json(), "young")["result"]),
        (Exit::CLEAR, &"too_young".into())
    );
    assert!(!aws.exists(&group) && aws.balancers.values().count() == 3);
    rig.run(&mut aws, "reap --yes --older-than 0s").await;
    assert_eq!(aws.balancers.values().count(), 0);
}

#[tokio::test(start_paused = true)]
async fn max_deletions_counts_the_whole_run() {
    let (mut aws, mut rig) = (Aws::new(), Rig::in_ci());
    morning_after(&mut aws).await;

    let stopped = rig.run(&mut aws, "reap --yes --max-deletions 19").await;
    assert!(
        stopped.exit == Exit::LEFTOVERS && stopped.stderr.contains("--max-deletions 20"),
        "{stopped}"
    );
    rig.set("CLEANUP_GUARD_MAX_DELETIONS", "19");
    assert_eq!(
        rig.run(&mut aws, "reap --yes --max-deletions 20")
            .await
            .exit,
        Exit::LEFTOVERS
    );
    assert!(aws.writes().is_empty());

    assert_eq!(
        Rig::in_ci()
            .run(&mut aws, "reap --yes --max-deletions 20")
            .await
            .exit,
        Exit::CLEAR
    );
    assert_eq!(aws.balancers.values().count(), 2);
}

#[tokio::test(start_paused = true)]
async fn keeps_and_the_mode_bind_it() {
    let (mut aws, mut rig) = (Aws::new(), Rig::in_ci());
    let ([first, second], _) = morning_after(&mut aws).await;
    let (by_variable, by_tag) = (
        aws.ingress(&first, "a").balancer,
        aws.leaked_interface(&second),
    );
    aws.tag(&by_tag, "team", "data");
    rig.set("CLEANUP_GUARD_KEEP_IDS", &by_variable);
    rig.set("CLEANUP_GUARD_MODE", "report");
    let line = "reap --yes --older-than 0s --keep-tag Team=Data";

    assert_eq!(rig.run(&mut aws, line).await.exit, Exit::LEFTOVERS);
    assert!(aws.writes().is_empty());
    rig.set("CLEANUP_GUARD_MODE", "");
    assert_eq!(rig.run(&mut aws, line).await.exit, Exit::CLEAR);
    assert!(aws.exists(&by_variable) && aws.exists(&by_tag) && aws.balancers.values().count() == 3);
}

#[tokio::test(start_paused = true)]
async fn a_volume_stays_while_its_name_may_be_in_use_in_another_vpc() {
    let mut aws = Aws::new();
    let ([_, second], _) = morning_after(&mut aws).await;
    // `kubernetes` is also what the live cluster's controller goes by.
    let namesake = dead_in(&mut aws, OTHER_VPC, "kubernetes");
    let (contested, own) = (
        aws.csi_volume(&namesake, None),
        aws.csi_volume(&second, None),
    );

    let reap = Rig::in_ci()
        .run(&mut aws, "reap --yes --older-than 0s --also-remove volumes")
        .await;

    assert_eq!(reap.exit, Exit::CLEAR, "{reap}");
    assert!(aws.exists(&contested) && !aws.exists(&own));
    assert!(aws.balancers.values().all(|it| it.vpc_id == VPC));
}

#[tokio::test(start_paused = true)]
async fn a_cluster_that_is_blocked_or_fails_holds_up_no_other() {
    let mut aws = Aws::new();
    let ([first, _], _) = morning_after(&mut aws).await;
    let protected = aws.ingress(&first, "protected").balancer;
    aws.protect(&protected);
    let vpc = aws.vpc();
    dead_in(&mut aws, &vpc, "ci-3");
    let reap = "reap --yes --older-than 0s";
    // The census passes, and then every look at that VPC fails.
    aws.inject(move |aws, call| {
        let is_of_it = call.values.as_deref() == Some(std::slice::from_ref(&vpc));
        (is_of_it && aws.count(ApiCall::DescribeVpcs) > 0)
            .then_some(Fault::Error(ErrorKind::Denied))
    });

    let ended = Rig::new().run(&mut aws, reap).await;

    assert_snapshot!(ended);
    assert!(ended.exit == Exit::ERROR && aws.exists(&protected));
    assert!(aws.balancers.values().all(|it| it.vpc_id != OTHER_VPC));
}

#[tokio::test(start_paused = true)]
async fn a_cluster_that_comes_to_life_after_the_list_gets_no_write() {
    let mut aws = Aws::new();
    let dead = dead_in(&mut aws, VPC, "ci-1");
    // A census never describes a name that EKS does not list, so this is the sweep's first look.
    aws.before(ApiCall::DescribeCluster, 1, move |aws| {
        drop(aws.cluster(&dead.name))
    });

    let reap = Rig::in_ci()
        .run(&mut aws, "reap --yes --older-than 0s --json")
        .await;

    assert!(aws.writes().is_empty(), "{:?}", aws.writes());
    assert_eq!(
        (reap.exit, &named(&reap.json(), "ci-1")["result"]),
        (Exit::CLEAR, &"came_to_life".into())
    );
}

#[tokio::test(start_paused = true)]
async fn a_sleeping_cluster_and_one_of_another_account_are_not_dead() {
    let mut aws = Aws::new();
    let asleep = dead_in(&mut aws, VPC, "dev.k8s.local");
    aws.scaling_group(&asleep);
    let Eks { name, vpc, .. } = dead_in(&mut aws, OTHER_VPC, "guest");
    let control_plane =
        aws.service_interface(&vpc, &format!("Amazon EKS {name}"), "interface", &[]);
    aws.interfaces
        .edit(&control_plane, |it| it.owner_id = "444455556666".to_owned());

    let reap = Rig::in_ci()
        .run(&mut aws, "reap --yes --older-than 0s")
        .await;

    assert!(
        reap.exit == Exit::CLEAR && aws.writes().is_empty(),
        "{reap}"
    );
}
