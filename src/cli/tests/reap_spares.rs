//! What `reap` leaves alone though it is dead, and what it then says.

use super::account::{HOUR, dead_in, named};
use super::reap_bill::{destroyed, lone_target_group};
use super::rig::{Rig, assert_says};
use crate::fake_aws::{ACCOUNT, Aws, Fault, OTHER_VPC, VPC};
use crate::shell::exit::Exit;
use crate::sweep::model::ApiCall;

#[tokio::test(start_paused = true)]
async fn a_keep_of_a_cluster_or_its_vpc_spares_all_of_it_and_no_other() {
    for (keep, tag) in [
        ("--keep-id ci-1", None),
        ("--keep-id CI-1", None),
        (&format!("--keep-id {VPC}"), None),
        ("--keep-id shared-vpc", Some(("Name", "shared-vpc"))),
        (
            &format!("--keep-id arn:aws:eks:eu-west-1:{ACCOUNT}:cluster/ci-1"),
            None,
        ),
        (
            &format!("--keep-id arn:aws:ec2:eu-west-1:{ACCOUNT}:vpc/{VPC}"),
            None,
        ),
        ("--keep-tag env=prod", Some(("env", "prod"))),
        ("", Some(("cleanup-guard/keep", ""))),
    ] {
        let mut aws = Aws::new();
        let kept = dead_in(&mut aws, VPC, "ci-1");
        aws.csi_volume(&kept, None);
        let mut staying = aws.ids();
        staying.insert(dead_in(&mut aws, OTHER_VPC, "ci-10").node_group);
        aws.add_tags(VPC, tag.as_slice());

        let line = format!("reap --yes --older-than 0s --also-remove volumes {keep}");
        let reap = Rig::in_ci().run(&mut aws, &line).await;

        assert_eq!((reap.exit, aws.ids()), (Exit::CLEAR, staying), "{reap}");
        assert!(!reap.stderr.contains("matched nothing"), "{reap}");
    }
}

#[tokio::test(start_paused = true)]
async fn a_volume_stays_while_a_namesake_is_too_young_or_kept() {
    for flags in ["", &format!("--older-than 0s --keep-id {OTHER_VPC}")] {
        let (mut aws, rig) = (Aws::new(), Rig::in_ci());
        let old = dead_in(&mut aws, VPC, "staging");
        let volume = aws.csi_volume(&old, None);
        aws.wait(9.0 * HOUR).await;
        dead_in(&mut aws, OTHER_VPC, "staging");
        // A terminated node has no VPC, and would make both young.
        for id in Vec::from_iter(aws.instances.values().map(|it| it.id.clone())) {
            aws.instances.take(&id);
        }
        let line = "reap --yes --also-remove volumes";

        let reap = rig.run(&mut aws, &format!("{line} {flags}")).await;

        assert!(reap.exit == Exit::CLEAR && aws.exists(&volume), "{reap}");
        assert!(aws.balancers.values().all(|it| it.vpc_id == OTHER_VPC));
        rig.run(&mut aws, &format!("{line} --older-than 0s")).await;
        assert!(!aws.exists(&volume));
    }
}

#[tokio::test(start_paused = true)]
async fn a_volume_of_two_dead_namesakes_counts_once() {
    let (mut aws, rig) = (Aws::new(), Rig::in_ci());
    for vpc in [VPC, OTHER_VPC] {
        let dead = aws.cluster_in(vpc, "staging");
        aws.delete_cluster_now(&dead);
        aws.leaked_interface(&dead);
        if vpc == VPC {
            aws.csi_volume(&dead, None);
        }
    }
    let scan = rig.run(&mut aws, "scan --all --also-remove volumes").await;
    let line = "reap --yes --older-than 0s --also-remove volumes --max-deletions 3";
    let reap = rig.run(&mut aws, line).await;

    assert_says(&scan, Exit::LEFTOVERS, &["interfaces and 1 volume."]);
    assert_says(&reap, Exit::CLEAR, &["interfaces and 1 volume."]);
}

#[tokio::test(start_paused = true)]
async fn a_plans_keeps_are_in_what_its_run_lists_counts_and_prints() {
    let (mut aws, rig) = (Aws::new(), Rig::in_ci());
    let (first, second) = (aws.gone_cluster("ci-1"), aws.gone_cluster("ci-2"));
    let [later, _] = [(); 2].map(|()| aws.leaked_interface(&first));
    let web = aws.classic_service(&second, "web").balancer;
    let plan = rig.file("plan", "");
    let keeps = "--keep-id default/web --keep-tag retain=yes";
    rig.run(
        &mut aws,
        &format!("reap --older-than 0s --out {plan} {keeps}"),
    )
    .await;
    aws.tag(&later, "retain", "yes");
    let unplanned = aws.leaked_interface(&second);

    let line = format!("reap --plan {plan} --max-deletions 1 --json");
    let reap = rig.run(&mut aws, &line).await;

    assert_eq!(
        (reap.exit, aws.removals().len()),
        (Exit::CLEAR, 1),
        "{reap}"
    );
    let report = reap.json();
    let command = named(&report, "ci-2")["sweep_command"].as_str().unwrap();
    let (_, arguments) = command.split_once(' ').unwrap();
    rig.run(&mut aws, &format!("{arguments} --yes")).await;
    assert!(aws.exists(&web) && aws.exists(&later) && !aws.exists(&unplanned));
}

#[tokio::test(start_paused = true)]
async fn a_leftover_that_is_held_fails_every_run_until_it_is_free() {
    let (mut aws, rig) = (Aws::new(), Rig::in_ci());
    let dead = aws.gone_cluster("ci-1");
    let (group, _) = aws.backend_group(&dead);
    let plan = rig.file("plan", "");
    rig.run(&mut aws, &format!("reap --out {plan}")).await;
    let holder = aws.interface(VPC, "mine", &[&group]);
    let apply = format!("reap --plan {plan}");

    for line in [&apply, &apply, "reap --yes"] {
        assert_says(&rig.run(&mut aws, line).await, Exit::LEFTOVERS, &[&holder]);
    }
    assert_eq!(rig.run(&mut aws, "scan --all").await.exit, Exit::LEFTOVERS);

    let kept = rig
        .run(&mut aws, &format!("{apply} --keep-id {group}"))
        .await;
    assert_eq!(kept.exit, Exit::CLEAR, "{kept}");
    aws.remove(&holder);
    aws.untag(&group, "cleanup-guard/keep");
    assert_eq!(rig.run(&mut aws, &apply).await.exit, Exit::CLEAR);
    assert!(!aws.exists(&group));
}

#[tokio::test(start_paused = true)]
async fn a_planned_name_that_has_become_unclear_is_no_success_while_its_objects_stay() {
    let (mut aws, rig) = (Aws::new(), Rig::in_ci());
    let dead = aws.gone_cluster("ci-1");
    aws.strip_tags(&dead.node_group);
    aws.instance(VPC, &[]);
    // Only this shows that the name was a whole cluster's, and the first run removes it.
    aws.leaked_interface(&dead);
    let web = aws.ingress(&dead, "web");
    aws.protect(&web.balancer);
    let plan = rig.file("plan", "");
    rig.run(&mut aws, &format!("reap --older-than 0s --out {plan}"))
        .await;
    let apply = format!("reap --plan {plan}");
    assert_eq!(rig.run(&mut aws, &apply).await.exit, Exit::LEFTOVERS);
    aws.protected.clear();

    let again = rig.run(&mut aws, &apply).await;

    assert_says(&again, Exit::LEFTOVERS, &["ci-1", "--cluster-name"]);
    assert!(aws.exists(&web.balancer));
    let sweep = format!("sweep --yes --vpc-id {VPC} --cluster-name ci-1");
    rig.run(&mut aws, &sweep).await;
    let later = aws.ingress(&dead, "later").balancer;
    let last = rig.run(&mut aws, &apply).await;
    assert!(last.exit == Exit::CLEAR && aws.exists(&later), "{last}");
}

#[tokio::test(start_paused = true)]
async fn an_old_target_group_does_not_prove_that_a_live_clusters_alias_is_dead() {
    let (mut aws, rig) = (Aws::new(), Rig::in_ci());
    aws.cluster("prod-eks");
    let old = destroyed(&mut aws, "prod");
    let volume = aws.csi_volume(&old, None);
    let target_group = lone_target_group(&mut aws, &old);

    let reap = rig
        .run(&mut aws, "reap --yes --older-than 0s --also-remove volumes")
        .await;

    assert!(aws.exists(&volume) && !aws.exists(&target_group), "{reap}");
}

#[tokio::test(start_paused = true)]
async fn a_keep_tag_that_is_put_on_the_vpc_during_the_run_spares_the_cluster() {
    let (mut aws, rig) = (Aws::new(), Rig::in_ci());
    dead_in(&mut aws, VPC, "ci-1");
    let mut staying = aws.ids();
    staying.insert(dead_in(&mut aws, OTHER_VPC, "ci-2").node_group);
    // The list of clusters has been made by then, and takes a while, as if someone read it.
    aws.fail(ApiCall::DescribeNatGateways, 1, Fault::Hang);
    aws.after(5.0, |aws| aws.tag(VPC, "cleanup-guard/keep", "true"));

    let reap = rig.run(&mut aws, "reap --yes --older-than 0s --json").await;

    assert_eq!(aws.ids(), staying, "{reap}");
    assert_eq!(named(&reap.json(), "ci-1")["result"], "not_in_plan");
}
