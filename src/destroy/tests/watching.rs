//! What is watched, and for how long.

use insta::assert_snapshot;
use serde_json::{Value, json};

use super::terraform::{ALWAYS, Terraform, stack};
use crate::cli::tests::sample::*;
use crate::fake_aws::{Aws, VPC};
use crate::handover::GuardInstruction;
use crate::shell::exit::Exit;
use crate::sweep::model::Kind;

const EVERYTHING: &[&str] = &[CLUSTER, NODES, NETWORK, GUARD];

#[tokio::test(start_paused = true)]
async fn a_guard_lends_its_arguments_and_goes_when_the_watch_is_done() {
    let mut aws = Aws::new();
    aws.remove_network(|kind| kind != Kind::Vpc);
    let demo = aws.cluster("demo");
    aws.node(&demo);
    aws.classic_service(&demo, "web");
    aws.csi_volume(&demo, None);
    aws.destroy(&demo);
    let terraform = Terraform::deleting_all(&stack(&demo, json!({"also_remove": ["volumes"]})));

    assert_snapshot!(terraform.destroy(&mut aws, "--yes").await);

    assert_eq!(*terraform.log.borrow(), ["plan", "apply"]);
    assert!(terraform.left().is_empty());
    assert_eq!(aws.ids(), [demo.node_group].into());
}

#[tokio::test(start_paused = true)]
async fn nothing_is_removed_or_applied_without_approval() {
    let mut aws = Aws::new();
    let demo = used_cluster(&mut aws);
    let terraform = Terraform::deleting_all(&[nodes(&demo)]);

    assert_snapshot!(terraform.destroy(&mut aws, "").await);

    assert!(terraform.count("apply") == 0 && aws.writes().is_empty());
}

#[tokio::test(start_paused = true)]
async fn a_scope_that_the_plan_spares_or_its_guard_forbids_is_not_watched() {
    let cases: [(Value, &[&str]); 4] = [
        (json!({}), &["module.eks.aws_eks_node_group.this"]),
        (json!({"assume_teardown": true}), &[GUARD]),
        (json!({"mode": "report"}), EVERYTHING),
        (json!({"mode": "off"}), EVERYTHING),
    ];
    for (arguments, deleted) in cases {
        let mut aws = Aws::new();
        let terraform = Terraform::deleting(&stack(&used_cluster(&mut aws), arguments), deleted);
        let transcript = terraform.destroy(&mut aws, "--yes").await;
        assert!(transcript.stderr.contains("Not removing"), "{transcript}");
        assert!(
            terraform
                .handed_over()
                .values()
                .all(|it| it.instruction == GuardInstruction::Work)
                && aws.calls.is_empty(),
            "{transcript}"
        );
    }
}

#[tokio::test(start_paused = true)]
async fn assume_teardown_counts_only_where_the_plan_deletes_all_that_state_has_of_the_cluster() {
    let cases: [(bool, &[&str], bool); 4] = [
        (true, &[NODES, GUARD], false),
        // Terraform may fail before it gets to the cluster, as it does here.
        (true, EVERYTHING, false),
        (false, &[GUARD], false),
        (false, &[NODES, GUARD], true),
    ];
    let by_flag_or_guard = |case| [(case, "--assume-teardown"), (case, "")];
    for ((is_managed, deleted, is_swept), flags) in cases.into_iter().flat_map(by_flag_or_guard) {
        let mut aws = Aws::new();
        let demo = aws.cluster("demo");
        let web = aws.classic_service(&demo, "web");
        let mut resources = vec![
            nodes(&demo),
            guard(&demo, json!({"assume_teardown": flags.is_empty()})),
        ];
        resources.extend(is_managed.then(|| cluster(&demo)));
        let transcript = Terraform::deleting(&resources, deleted)
            .destroy(&mut aws, &format!("--yes {flags}"))
            .await;
        assert_eq!(
            aws.exists(&web.balancer),
            !is_swept,
            "{deleted:?}\n{transcript}"
        );
    }
}

#[tokio::test(start_paused = true)]
async fn a_blocker_is_named_at_once_and_keeps_the_guard_in_state() {
    let mut aws = Aws::new();
    let demo = aws.gone_cluster("demo");
    let (shop, kept) = (aws.ingress(&demo, "shop"), aws.leaked_interface(&demo));
    aws.protect(&shop.balancer);
    let terraform =
        Terraform::deleting_all(&[nodes(&demo), guard(&demo, json!({"keep_ids": [kept]}))]);

    assert_snapshot!(terraform.destroy(&mut aws, "--yes").await);

    assert_eq!(
        (terraform.left(), terraform.count("apply")),
        (vec![GUARD.to_owned()], 1)
    );
}

#[tokio::test(start_paused = true)]
async fn the_watch_resumes_when_a_blocker_gives_way() {
    let mut aws = Aws::new();
    let demo = aws.gone_cluster("demo");
    let shop = aws.ingress(&demo, "shop");
    aws.protect(&shop.balancer);
    aws.after(100.0, |aws| aws.protected.clear());

    Terraform::deleting_all(&[nodes(&demo)])
        .destroy(&mut aws, "--yes")
        .await;

    assert_eq!(aws.ids(), [demo.node_group].into());
}

#[tokio::test(start_paused = true)]
async fn a_holder_that_the_plan_deletes_is_no_blocker() {
    let mut aws = Aws::new();
    let demo = aws.gone_cluster("demo");
    let shop = aws.ingress(&demo, "shop");
    let bastion = aws.instance(VPC, &[&shop.group]);
    let terraform = Terraform::deleting_all(&[
        nodes(&demo),
        resource("aws_instance.bastion", json!({"id": bastion})),
    ]);
    aws.after(100.0, move |aws| aws.terminate(&bastion));

    let transcript = terraform.destroy(&mut aws, "--yes").await;

    assert!(
        !transcript.stderr.contains("error") && !aws.exists(&shop.group),
        "{transcript}"
    );
}

#[tokio::test(start_paused = true)]
async fn the_deletion_limit_spans_the_sweeps() {
    let mut aws = Aws::new();
    let demo = aws.gone_cluster("demo");
    for seconds in [0.0, 60.0, 120.0, 180.0] {
        let demo = demo.clone();
        aws.after(seconds, move |aws| drop(aws.leaked_interface(&demo)));
    }

    let transcript = Terraform::deleting_all(&[nodes(&demo)])
        .destroy(&mut aws, "--yes --max-deletions 2")
        .await;

    assert_eq!(aws.writes().len(), 2);
    assert!(
        transcript
            .stderr
            .contains("3 objects in all, and the limit is 2"),
        "{transcript}"
    );
}

#[tokio::test(start_paused = true)]
async fn the_work_is_finished_after_a_success_alone() {
    for (failures, is_finished) in [(0, true), (ALWAYS, false)] {
        let mut aws = Aws::new();
        let demo = used_cluster(&mut aws);
        let terraform = Terraform::deleting_all(&[cluster(&demo)])
            .failing(CLUSTER, failures)
            .with(|it| it.apply_seconds = 0);
        terraform.destroy(&mut aws, "--yes").await;
        assert_eq!(aws.ids() == [demo.node_group].into(), is_finished);
    }
}

#[tokio::test(start_paused = true)]
async fn no_write_follows_an_interrupt_while_terraform_winds_down() {
    let mut aws = Aws::new();
    let demo = aws.gone_cluster("demo");
    let terraform = Terraform::deleting_all(&[nodes(&demo)]);
    let (interrupted, late) = (terraform.interrupted.clone(), demo.clone());
    aws.after(30.0, move |aws| {
        interrupted.cancel();
        aws.leaked_interface(&late);
    });

    let transcript = terraform.destroy(&mut aws, "--yes").await;

    assert!(aws.writes().is_empty(), "{transcript}");
    assert_eq!(aws.ids().len(), 2);
}

#[tokio::test(start_paused = true)]
async fn a_stack_that_has_only_the_network_is_watched_if_the_plan_deletes_that() {
    for flags in [
        "--yes",
        "--yes --vpc-id vpc-0aaaaaaaaaaaaaaaa --cluster-name demo",
    ] {
        for (deleted, is_swept) in [(NETWORK, true), ("aws_route.other", false)] {
            let mut aws = Aws::new();
            let (demo, live) = (aws.gone_cluster("demo"), aws.cluster("live"));
            aws.node(&live);
            let (leaked, in_use) = (
                aws.leaked_interface(&demo),
                aws.classic_service(&live, "web"),
            );
            let transcript = Terraform::deleting(&[vpc(&demo)], &[deleted])
                .destroy(&mut aws, flags)
                .await;
            assert_eq!(aws.exists(&leaked), !is_swept, "{transcript}");
            assert!(aws.exists(&in_use.balancer));
        }
    }
}

#[tokio::test(start_paused = true)]
async fn the_cluster_goes_first_only_where_its_balancers_could_stall_every_slot() {
    let cases = [
        ("-parallelism=2", true, true),
        ("-parallelism=3", true, false),
        ("", true, false),
        ("-parallelism=1", false, false),
    ];
    for (flags, has_balancer, is_staged) in cases {
        let mut aws = Aws::new();
        let demo = aws.cluster("demo");
        if has_balancer {
            let web = aws.classic_service(&demo, "web");
            aws.interfaces.edit(&web.interface, |it| {
                it.public_ip = Some("203.0.113.7".to_owned())
            });
        }
        let part = |address, prefix| {
            resource(
                address,
                json!({"id": VPC.replace("vpc", prefix), "vpc_id": VPC}),
            )
        };
        let resources = [
            cluster(&demo),
            part("aws_subnet.public", "subnet"),
            part("aws_internet_gateway.this", "igw"),
        ];
        let terraform = Terraform::deleting_all(&resources);

        let transcript = terraform.destroy(&mut aws, &format!("--yes {flags}")).await;

        assert_eq!(
            terraform.count(&format!("plan {CLUSTER}")) == 1,
            is_staged,
            "{transcript}"
        );
        assert_eq!(
            transcript.stderr.contains("goes before the network"),
            is_staged
        );
        assert!(transcript.exit == Exit::CLEAR && terraform.left().is_empty());
    }
}

#[tokio::test(start_paused = true)]
async fn an_assumed_teardown_removes_nothing_if_terraform_refuses_the_plan() {
    let mut aws = Aws::new();
    let demo = aws.cluster("demo");
    aws.classic_service(&demo, "web");
    let resources = [nodes(&demo), guard(&demo, json!({"assume_teardown": true}))];
    let terraform = Terraform::deleting_all(&resources);
    terraform.locked_applies.replace(1);

    let transcript = terraform.destroy(&mut aws, "--yes").await;

    assert!(aws.writes().is_empty(), "{transcript}");
    assert_eq!(transcript.exit, Exit::ERROR);
    assert!(
        !transcript.stderr.contains("cleanup stopped"),
        "{transcript}"
    );
}
