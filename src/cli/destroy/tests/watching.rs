//! What is watched, with a timer standing in for Terraform's apply.

use std::time::Duration;

use insta::assert_snapshot;
use serde_json::{Value, json};
use tokio::time::sleep;
use tokio_util::sync::CancellationToken;

use crate::cli::Command;
use crate::cli::destroy::arguments::TerraformArguments;
use crate::cli::destroy::{Proposal, stages};
use crate::cli::exit::Exit;
use crate::cli::tests::rig::{Rig, Transcript, parse};
use crate::cli::tests::sample::*;
use crate::fake_aws::{Aws, Eks, VPC};
use crate::state::Plan;
use crate::sweep::model::NetworkKind;

const EVERYTHING: &[&str] = &[CLUSTER, NODES, NETWORK, GUARD];

struct Run {
    flags: &'static str,
    terraform_flags: &'static [&'static str],
    is_approved: bool,
    apply_seconds: u64,
    apply_exit: Exit,
    interrupted: CancellationToken,
}

impl Default for Run {
    fn default() -> Self {
        Self {
            flags: "",
            terraform_flags: &[],
            is_approved: true,
            apply_seconds: 300,
            apply_exit: Exit::CLEAR,
            interrupted: CancellationToken::new(),
        }
    }
}

impl Run {
    /// Also returns whether the guards were off, or `None` if nothing was applied.
    async fn of(self, aws: &mut Aws, plan: Plan) -> (Transcript, Option<bool>) {
        let Command::Destroy(destroy) = parse(&format!("destroy {}", self.flags)).command else {
            unreachable!();
        };
        let words = Vec::from_iter(self.terraform_flags.iter().map(ToString::to_string));
        let mut arguments = TerraformArguments::split(&words, |_| None).unwrap();
        arguments.auto_approve = self.is_approved;
        let mut applied = None;
        let apply = async |proposal: &Proposal| {
            applied = Some(proposal.guards_off);
            sleep(Duration::from_secs(self.apply_seconds)).await;
            Ok(self.apply_exit)
        };
        let rig = Rig::in_ci();
        let transcript = rig
            .with_context(aws, false, async |context| {
                destroy
                    .carry_out(&plan, &arguments, apply, &self.interrupted, context)
                    .await
            })
            .await;
        (transcript, applied)
    }
}

fn stack(eks: &Eks, guard_arguments: Value) -> [Value; 4] {
    [
        vpc(eks),
        nodes(eks),
        cluster(eks),
        guard(eks, guard_arguments),
    ]
}

#[tokio::test(start_paused = true)]
async fn a_guard_lends_its_arguments_and_is_switched_off() {
    let mut aws = Aws::new();
    aws.network.retain(|part| part.kind == NetworkKind::Vpc);
    let demo = aws.cluster("demo");
    aws.node(&demo);
    aws.classic_service(&demo, "web");
    aws.csi_volume(&demo, None);
    aws.destroy(&demo);
    let plan = plan(
        &stack(&demo, json!({"also_remove": ["volumes"]})),
        EVERYTHING,
    );

    let (transcript, guards_off) = Run::default().of(&mut aws, plan).await;

    assert_snapshot!(transcript);
    assert_eq!(guards_off, Some(true));
    assert_eq!(aws.ids(), [demo.node_group].into());
}

#[tokio::test(start_paused = true)]
async fn nothing_is_removed_or_applied_without_approval() {
    let mut aws = Aws::new();
    let demo = used_cluster(&mut aws);
    let run = Run {
        is_approved: false,
        ..Run::default()
    };

    let (transcript, applied) = run.of(&mut aws, plan(&[nodes(&demo)], &[NODES])).await;

    assert_snapshot!(transcript);
    assert!(applied.is_none() && aws.writes().is_empty());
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
        let demo = used_cluster(&mut aws);
        let (transcript, guards_off) = Run::default()
            .of(&mut aws, plan(&stack(&demo, arguments), deleted))
            .await;
        assert!(transcript.stderr.contains("Not watching"), "{transcript}");
        assert!(
            guards_off == Some(false) && aws.calls.is_empty(),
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
        let run = Run {
            flags,
            ..Run::default()
        };
        let (transcript, _) = run.of(&mut aws, plan(&resources, deleted)).await;
        assert_eq!(
            aws.exists(&web.balancer),
            !is_swept,
            "{deleted:?}\n{transcript}"
        );
    }
}

#[tokio::test(start_paused = true)]
async fn guards_stay_on_when_one_of_them_is_not_stood_in_for() {
    for flags in ["", "--cluster-name demo"] {
        let mut aws = Aws::new();
        let (demo, other) = (used_cluster(&mut aws), aws.gone_cluster("other"));
        let resources = [
            nodes(&demo),
            guard(&demo, json!({})),
            at("cleanup_guard.other", guard(&other, json!({}))),
        ];
        let plan = plan(&resources, &[NODES, GUARD, "cleanup_guard.other"]);
        let (transcript, guards_off) = Run {
            flags,
            ..Run::default()
        }
        .of(&mut aws, plan)
        .await;
        assert!(
            guards_off == Some(false) && aws.calls.is_empty(),
            "{transcript}"
        );
    }
}

#[tokio::test(start_paused = true)]
async fn a_blocker_is_named_once_and_the_keeps_are_not_lost_in_silence() {
    let mut aws = Aws::new();
    let demo = aws.gone_cluster("demo");
    let (shop, kept) = (aws.ingress(&demo, "shop"), aws.leaked_interface(&demo));
    aws.protect(&shop.balancer);
    let plan = plan(
        &[nodes(&demo), guard(&demo, json!({"keep_ids": [kept]}))],
        EVERYTHING,
    );
    let run = Run {
        apply_exit: Exit::ERROR,
        ..Run::default()
    };
    assert_snapshot!(run.of(&mut aws, plan).await.0);
}

#[tokio::test(start_paused = true)]
async fn the_watch_resumes_when_a_blocker_gives_way() {
    let mut aws = Aws::new();
    let demo = aws.gone_cluster("demo");
    let shop = aws.ingress(&demo, "shop");
    aws.protect(&shop.balancer);
    aws.after(100.0, |aws| aws.protected.clear());
    let run = Run {
        apply_exit: Exit(7),
        ..Run::default()
    };

    let (transcript, _) = run.of(&mut aws, plan(&[nodes(&demo)], &[NODES])).await;

    assert_eq!(transcript.exit, Exit(7));
    assert_eq!(aws.ids(), [demo.node_group].into());
}

#[tokio::test(start_paused = true)]
async fn a_holder_that_the_plan_deletes_is_no_blocker() {
    let mut aws = Aws::new();
    let demo = aws.gone_cluster("demo");
    let shop = aws.ingress(&demo, "shop");
    let bastion = aws.instance(VPC, &[&shop.group]);
    let resources = [
        nodes(&demo),
        resource("aws_instance.bastion", json!({"id": bastion})),
    ];
    aws.after(100.0, move |aws| aws.terminate(&bastion));

    let (transcript, _) = Run::default()
        .of(&mut aws, plan(&resources, &[NODES, "aws_instance.bastion"]))
        .await;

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
    let run = Run {
        flags: "--max-deletions 2",
        ..Run::default()
    };

    let (transcript, _) = run.of(&mut aws, plan(&[nodes(&demo)], &[NODES])).await;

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
    for (apply_exit, is_finished) in [(Exit::CLEAR, true), (Exit::ERROR, false)] {
        let mut aws = Aws::new();
        let demo = used_cluster(&mut aws);
        let run = Run {
            apply_seconds: 0,
            apply_exit,
            ..Run::default()
        };
        run.of(&mut aws, plan(&[cluster(&demo)], &[CLUSTER])).await;
        assert_eq!(aws.ids() == [demo.node_group].into(), is_finished);
    }
}

#[tokio::test(start_paused = true)]
async fn no_write_follows_an_interrupt_while_terraform_winds_down() {
    let mut aws = Aws::new();
    let demo = aws.gone_cluster("demo");
    let (run, late) = (Run::default(), demo.clone());
    let interrupted = run.interrupted.clone();
    aws.after(30.0, move |aws| {
        interrupted.cancel();
        aws.leaked_interface(&late);
    });

    let (transcript, _) = run.of(&mut aws, plan(&[nodes(&demo)], &[NODES])).await;

    assert!(aws.writes().is_empty(), "{transcript}");
    assert_eq!(aws.ids().len(), 2);
}

#[tokio::test(start_paused = true)]
async fn flags_name_the_cluster_of_a_stack_that_has_only_the_network() {
    for (deleted, is_swept) in [(NETWORK, true), ("aws_route.other", false)] {
        let mut aws = Aws::new();
        let demo = aws.gone_cluster("demo");
        let leaked = aws.leaked_interface(&demo);
        let run = Run {
            flags: "--vpc-id vpc-0aaaaaaaaaaaaaaaa --cluster-name demo",
            ..Run::default()
        };
        let (transcript, _) = run.of(&mut aws, plan(&[vpc(&demo)], &[deleted])).await;
        assert_eq!(aws.exists(&leaked), !is_swept, "{transcript}");
    }
}

#[tokio::test(start_paused = true)]
async fn the_cluster_goes_first_only_where_its_balancers_could_stall_every_slot() {
    let cases: [(&[&str], bool, bool); 4] = [
        (&["-parallelism=2"], true, true),
        (&["-parallelism=3"], true, false),
        (&[], true, false),
        (&["-parallelism=1"], false, false),
    ];
    for (terraform_flags, has_balancer, is_staged) in cases {
        let mut aws = Aws::new();
        let demo = aws.cluster("demo");
        if has_balancer {
            let web = aws.classic_service(&demo, "web");
            aws.interfaces.edit(&web.interface, |interface| {
                interface.public_ip = Some("203.0.113.7".to_owned())
            });
        }
        let part = |address, prefix| {
            resource(
                address,
                json!({"id": VPC.replace("vpc", prefix), "vpc_id": VPC}),
            )
        };
        let (subnet, gateway) = ("aws_subnet.public", "aws_internet_gateway.this");
        let resources = [cluster(&demo), part(subnet, "subnet"), part(gateway, "igw")];
        let run = Run {
            terraform_flags,
            is_approved: false,
            ..Run::default()
        };
        let (transcript, _) = run
            .of(&mut aws, plan(&resources, &[CLUSTER, subnet, gateway]))
            .await;
        let notice = format!("two applies, the first for {CLUSTER}");
        assert_eq!(
            transcript.stderr.contains(&notice),
            is_staged,
            "{transcript}"
        );
    }
}

#[tokio::test(start_paused = true)]
async fn a_later_plan_may_delete_no_more_than_the_approved_one() {
    let resources = stack(&Aws::new().cluster("demo"), json!({}));
    let (some, all) = (plan(&resources, &[CLUSTER]), plan(&resources, EVERYTHING));
    assert!(stages::ensure_within(&some, &all).is_ok());
    assert!(stages::ensure_within(&all, &some).is_err());
}
