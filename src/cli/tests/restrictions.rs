//! Each restriction is honoured or refused, by every command.

use insta::assert_snapshot;
use serde_json::json;

use super::rig::{Rig, assert_says, with_state};
use super::sample::*;
use crate::destroy::tests::terraform::Terraform;
use crate::fake_aws::{ACCOUNT, Aws, VPC};
use crate::shell::exit::Exit;

#[tokio::test(start_paused = true)]
async fn an_unknown_variable_stops_every_command_and_suggests_the_right_one() {
    let (mut aws, mut rig) = (Aws::new(), Rig::new());
    let demo = used_cluster(&mut aws);
    rig.set("CLEANUP_GUARD_KEEP_ID", "web");
    let scope = flags(&demo);
    for line in [
        format!("sweep --yes {scope}"),
        format!("scan {scope}"),
        format!("explain {VPC}"),
        "destroy --yes --tf-binary absent".to_owned(),
        "state prune --tf-binary absent".to_owned(),
    ] {
        let run = rig.run(&mut aws, &line).await;
        assert!(
            run.exit == Exit::ERROR && run.stderr.contains("CLEANUP_GUARD_KEEP_IDS?"),
            "{run}"
        );
    }
    assert!(aws.calls.is_empty());

    // CI systems pass an empty one for an input that was not given.
    rig.set("CLEANUP_GUARD_KEEP_ID", "");
    rig.set("CLEANUP_CACHE", "elsewhere");
    let sweep = rig.run(&mut aws, &format!("sweep --yes {scope}")).await;
    assert!(
        sweep.exit == Exit::CLEAR && sweep.stderr.is_empty(),
        "{sweep}"
    );
}

#[tokio::test(start_paused = true)]
async fn restricting_variables_bind_a_sweep_that_has_no_guard() {
    for (variable, value, flag) in [
        ("MODE", "report", ""),
        ("MAX_DELETIONS", "0", ""),
        ("MAX_DELETIONS", "0", "--max-deletions 9"),
        ("KEEP_IDS", "", ""),
    ] {
        let (mut aws, mut rig) = (Aws::new(), Rig::new());
        let demo = aws.gone_cluster("demo");
        let leaked = aws.leaked_interface(&demo);
        rig.set(
            &format!("CLEANUP_GUARD_{variable}"),
            if value.is_empty() { &leaked } else { value },
        );
        let file = rig.file("state", state(&[nodes(&demo)]));
        for scope in [flags(&demo), format!("--state {file}")] {
            let sweep = rig
                .run(&mut aws, &format!("sweep --yes {scope} {flag}"))
                .await;
            assert!(aws.removals().is_empty(), "{sweep}");
        }
    }
}

#[tokio::test(start_paused = true)]
async fn widening_variables_do_not_and_off_is_for_guards_alone() {
    let (mut aws, mut rig) = (Aws::new(), Rig::new());
    let demo = aws.gone_cluster("demo");
    let (leaked, volume) = (aws.leaked_interface(&demo), aws.csi_volume(&demo, None));
    rig.set("CLEANUP_GUARD_ALSO_REMOVE", "volumes");
    rig.set("CLEANUP_GUARD_MODE", "off");
    rig.run(&mut aws, &format!("sweep --yes {}", flags(&demo)))
        .await;
    assert!(!aws.exists(&leaked) && aws.exists(&volume));
}

#[tokio::test(start_paused = true)]
async fn a_guard_that_only_reports_binds_a_sweep_until_a_variable_lifts_that() {
    let (mut aws, mut rig) = (Aws::new(), Rig::new());
    let demo = aws.gone_cluster("demo");
    let leaked = aws.leaked_interface(&demo);
    let file = rig.file("state", state(&[guard(&demo, json!({"mode": "report"}))]));
    let line = format!("sweep --yes --state {file}");
    let reported = rig.run(&mut aws, &line).await;
    let scan = rig.run(&mut aws, &format!("scan --state {file}")).await;
    rig.set("CLEANUP_GUARD_MODE", "off");
    rig.run(&mut aws, &line).await;
    assert!(aws.writes().is_empty());
    assert!(
        scan.stdout
            .contains("CLEANUP_GUARD_MODE=report terraform-provider-cleanup sweep"),
        "{scan}"
    );
    assert_snapshot!(reported);

    rig.set("CLEANUP_GUARD_MODE", "delete");
    rig.run(&mut aws, &line).await;
    assert!(!aws.exists(&leaked));
}

#[tokio::test(start_paused = true)]
async fn a_printed_command_has_the_limit_and_the_identity() {
    let (mut aws, rig) = (Aws::new(), Rig::in_ci());
    let demo = used_cluster(&mut aws);
    let protected = aws.ingress(&demo, "vault").balancer;
    aws.protect(&protected);
    let file = rig.file("state", state(&[guard(&demo, json!({"max_deletions": 2}))]));
    let scan = rig
        .run(&mut aws, &format!("scan --state {file} --profile deploy"))
        .await;
    let [command] = scan.sweeps()[..] else {
        panic!("{scan}")
    };
    assert!(
        command.contains("--max-deletions 2") && command.contains("--profile deploy"),
        "{command}"
    );
    let mut of_aws = scan
        .stdout
        .lines()
        .filter(|line| line.contains("aws elbv2"));
    assert!(
        of_aws.next().unwrap().contains("--profile deploy"),
        "{scan}"
    );
    assert_eq!(
        rig.run(&mut aws, &format!("{command} --yes")).await.exit,
        Exit::LEFTOVERS
    );
    assert!(aws.writes().is_empty());
}

#[tokio::test(start_paused = true)]
async fn a_guard_from_a_newer_release_is_refused() {
    let (mut aws, rig) = (Aws::new(), Rig::new());
    let demo = used_cluster(&mut aws);
    let mut newer = guard(&demo, json!({}));
    newer["schema_version"] = json!(1);
    for (stored, cause) in [
        (newer, "schema version 1"),
        (
            guard(&demo, json!({"keep_prefixes": ["k8s-"]})),
            "`keep_prefixes`",
        ),
        (guard(&demo, json!({"name": false})), "`name`"),
        (guard(&demo, json!({"tags": {"a": "b"}})), "`tags`"),
    ] {
        let line = format!(
            "sweep --yes --state {}",
            rig.file("state", state(&[stored]))
        );
        let sweep = rig.run(&mut aws, &line).await;
        assert!(
            sweep.exit == Exit::ERROR && sweep.stderr.contains(cause),
            "{sweep}"
        );
    }
    assert!(aws.calls.is_empty());

    let unset = state(&[guard(&demo, json!({"keep_prefixes": null}))]);
    let line = format!("sweep --yes --state {}", rig.file("state", unset));
    assert_eq!(rig.run(&mut aws, &line).await.exit, Exit::CLEAR);
}

#[tokio::test(start_paused = true)]
async fn a_guards_keeps_bind_another_name_in_its_vpc() {
    let (mut aws, rig) = (Aws::new(), Rig::new());
    let (demo, old) = (aws.gone_cluster("demo"), aws.gone_cluster("old"));
    let [kept, leaked] = [(); 2].map(|()| aws.leaked_interface(&old));
    let file = rig.file("state", state(&[guard(&demo, json!({"keep_ids": [kept]}))]));
    rig.run(
        &mut aws,
        &format!("sweep --yes --state {file} --vpc-id {VPC} --cluster-name old"),
    )
    .await;
    assert!(aws.exists(&kept) && !aws.exists(&leaked));
}

#[tokio::test(start_paused = true)]
async fn state_dates_a_cluster_that_is_gone() {
    let (mut aws, rig) = (Aws::new(), Rig::new());
    let demo = aws.gone_cluster("demo");
    let inherited = aws.csi_volume(&demo, None);
    aws.wait(365.0 * 86_400.0).await;
    let mut stored = cluster(&demo);
    stored["values"]["created_at"] = json!(aws.timestamp().to_string());
    let own = aws.csi_volume(&demo, None);
    let line = format!(
        "--also-remove volumes --state {}",
        rig.file("state", state(&[stored]))
    );
    let scan = rig.run(&mut aws, &format!("scan {line}")).await;
    rig.run(&mut aws, &format!("{} --yes", scan.sweeps()[0]))
        .await;
    rig.run(&mut aws, &format!("sweep --yes {line}")).await;
    assert!(aws.exists(&inherited) && !aws.exists(&own));
}

#[tokio::test(start_paused = true)]
async fn a_guards_mode_and_limit_bind_its_alias() {
    for mut arguments in [json!({"mode": "report"}), json!({"max_deletions": 0})] {
        let (mut aws, rig) = (Aws::new(), Rig::new());
        let (demo, old, other) = (
            aws.gone_cluster("demo"),
            aws.gone_cluster("old"),
            aws.gone_cluster("other"),
        );
        let leaked = [&old, &other].map(|eks| aws.leaked_interface(eks));
        arguments["cluster_aliases"] = json!(["old"]);
        let file = rig.file("state", state(&[guard(&demo, arguments)]));
        for name in ["old", "other"] {
            rig.run(
                &mut aws,
                &format!("sweep --yes --state {file} --vpc-id {VPC} --cluster-name {name}"),
            )
            .await;
        }
        assert_eq!(leaked.map(|id| aws.exists(&id)), [true, false]);
    }
}

#[tokio::test(start_paused = true)]
async fn a_keep_with_an_unexpanded_variable_is_refused() {
    let (mut aws, mut rig) = (Aws::new(), Rig::in_ci());
    let sweep = format!("sweep --yes {}", flags(&used_cluster(&mut aws)));
    for variable in [
        "$TEAM",
        "${TEAM}",
        "%TEAM%",
        "${{ inputs.team }}",
        "$(team)",
        "$env:TEAM",
    ] {
        for keep in [
            "--keep-tag 'team=?'",
            "--keep-tag '?=web'",
            "--keep-id 'default/?'",
            "--keep-id 'web-?-lb'",
        ] {
            let run = rig
                .run(
                    &mut aws,
                    &format!("{sweep} {}", keep.replace('?', variable)),
                )
                .await;
            assert_says(&run, Exit::USAGE, &["never expanded"]);
        }
    }
    rig.set("CLEANUP_GUARD_KEEP_IDS", "default/$SERVICE");
    assert_says(
        &rig.run(&mut aws, &sweep).await,
        Exit::ERROR,
        &["never expanded"],
    );
    assert!(aws.calls.is_empty());
}

#[tokio::test(start_paused = true)]
async fn a_dollar_or_a_percent_that_is_no_variable_is_text() {
    for value in ["100$", "$100", "50%", "50% or 60%", "a%20b%20c"] {
        let (mut aws, rig) = (Aws::new(), Rig::in_ci());
        let demo = aws.gone_cluster("demo");
        let [kept, leaked] = [(); 2].map(|()| aws.leaked_interface(&demo));
        aws.tag(&kept, "budget", value);
        let keeps = format!("--keep-tag 'budget={value}' --keep-id matches-nothing");

        let sweep = rig
            .run(&mut aws, &format!("sweep --yes {} {keeps}", flags(&demo)))
            .await;

        assert_eq!(
            (sweep.exit, aws.exists(&kept), aws.exists(&leaked)),
            (Exit::CLEAR, true, false),
            "{sweep}"
        );
    }
}

/// To refuse it would leave a stack that cannot be destroyed.
#[tokio::test(start_paused = true)]
async fn an_unexpanded_variable_in_a_stored_guard_stands_for_any_text() {
    let mut aws = Aws::new();
    let demo = aws.gone_cluster("demo");
    let [kept, leaked] = [(); 2].map(|()| aws.leaked_interface(&demo));
    aws.tag(&kept, "team", "web");
    let stored = [guard(&demo, json!({"keep_tags": {"team": "$TEAM"}}))];

    let scan = with_state(&mut aws, "scan", &stored).await;
    let sweep = Rig::in_ci()
        .run(&mut aws, &format!("{} --yes", scan.sweeps()[0]))
        .await;

    assert!(aws.exists(&kept) && !aws.exists(&leaked), "{sweep}");
}

#[tokio::test(start_paused = true)]
async fn a_kept_vpc_does_not_spare_a_cluster_that_is_named() {
    for way in 0..3 {
        let mut aws = Aws::new();
        let demo = aws.gone_cluster("demo");
        let leaked = aws.leaked_interface(&demo);
        aws.tag(VPC, "cleanup-guard/keep", "true");
        let unnamed = with_state(&mut aws, "sweep --yes", &[vpc(&demo)]).await;
        assert!(aws.writes().is_empty(), "{unnamed}");

        let named = match way {
            0 => {
                with_state(
                    &mut aws,
                    "sweep --yes",
                    &[vpc(&demo), guard(&demo, json!({}))],
                )
                .await
            }
            1 => with_state(&mut aws, "sweep --yes", &[vpc(&demo), cluster(&demo)]).await,
            _ => with_state(&mut aws, "sweep --yes --cluster-name demo", &[vpc(&demo)]).await,
        };

        assert!(!aws.exists(&leaked), "{named}");
    }
}

#[tokio::test(start_paused = true)]
async fn a_keep_spares_one_of_the_clusters_in_state() {
    for keep in [
        "prod",
        &format!("arn:aws:eks:eu-west-1:{ACCOUNT}:cluster/prod"),
    ] {
        let mut aws = Aws::new();
        let clusters = ["prod", "prod-2"].map(|name| aws.gone_cluster(name));
        let leaked = clusters.each_ref().map(|it| aws.leaked_interface(it));
        let state = clusters.map(|it| at(&format!("aws_eks_cluster.{}", it.name), cluster(&it)));

        let sweep = with_state(&mut aws, &format!("sweep --yes --keep-id {keep}"), &state).await;

        assert_eq!(leaked.map(|id| aws.exists(&id)), [true, false], "{sweep}");
    }
}

#[tokio::test(start_paused = true)]
async fn an_instance_stays_if_a_kept_volume_or_interface_would_end_with_it() {
    let (mut aws, rig) = (Aws::new(), Rig::in_ci());
    let demo = aws.gone_cluster("demo");
    let nodes = [(); 5].map(|()| aws.karpenter_node(&demo));
    let roots = nodes.each_ref().map(|it| aws.root_volume(it));
    aws.tag(&roots[0], "cleanup-guard/keep", "true");
    let second = aws.interface(VPC, "mine", &[]);
    aws.attach(&second, &nodes[2]);
    // These two outlive their instance, so they are no reason to keep it.
    let (outliving, data) = (
        aws.interface(VPC, "mine", &[]),
        aws.csi_volume(&demo, Some(&nodes[3])),
    );
    aws.attach_to_outlive(&outliving, &nodes[3]);
    let kept = [&roots[1], &second, &outliving, &data];
    let keeps = String::from_iter(kept.map(|id| format!(" --keep-id {id}")));

    let sweep = rig
        .run(
            &mut aws,
            &format!(
                "sweep --yes {} --also-remove instances {keeps}",
                flags(&demo)
            ),
        )
        .await;

    assert_eq!(
        nodes.map(|id| aws.exists(&id)),
        [true, true, true, false, false],
        "{sweep}"
    );
    assert!(
        kept.iter().all(|id| aws.exists(id)) && !sweep.stderr.contains("Nothing matched"),
        "{sweep}"
    );
}

#[tokio::test(start_paused = true)]
async fn one_limit_bounds_all_the_names_that_a_run_finds() {
    for is_destroy in [false, true] {
        for (limit, removed) in [(3, 0), (8, 8)] {
            let mut aws = Aws::new();
            let clusters = ["a", "b", "c", "d"].map(|name| aws.gone_cluster(name));
            for eks in clusters.iter().chain(&clusters) {
                aws.leaked_interface(eks);
            }
            let (flags, state) = (
                format!("--yes --max-deletions {limit}"),
                [vpc(&clusters[0])],
            );

            let run = match is_destroy {
                true => {
                    Terraform::deleting_all(&state)
                        .destroy(&mut aws, &flags)
                        .await
                }
                false => with_state(&mut aws, &format!("sweep {flags}"), &state).await,
            };

            assert_eq!(
                (aws.writes().len(), run.stderr.contains("Too many")),
                (removed, removed == 0),
                "{run}"
            );
        }
    }
}

#[tokio::test(start_paused = true)]
async fn the_directorys_state_spares_what_it_manages_and_turns_nothing_on() {
    let (mut aws, rig) = (Aws::new(), Rig::in_ci());
    let demo = aws.gone_cluster("demo");
    let [managed, leaked] = [(); 2].map(|()| aws.leaked_interface(&demo));
    let volume = aws.csi_volume(&demo, None);
    let stack = rig.in_stack_with(&[
        guard(&demo, json!({"also_remove": ["volumes"]})),
        resource("aws_network_interface.mine", json!({"id": managed})),
    ]);

    let sweep = rig
        .run(&mut aws, &format!("sweep --yes {} {stack}", flags(&demo)))
        .await;

    assert_eq!(
        [managed, volume, leaked].map(|id| aws.exists(&id)),
        [true, true, false],
        "{sweep}"
    );
}

#[tokio::test(start_paused = true)]
async fn a_directory_whose_state_cannot_be_read_stops_a_removal_and_an_empty_one_does_not() {
    let (mut aws, rig) = (Aws::new(), Rig::in_ci());
    let scope = flags(&used_cluster(&mut aws));
    let failing = rig.in_stack("exit 1");
    for line in [
        format!("sweep --yes {scope}"),
        "reap --yes --older-than 0s".into(),
    ] {
        let run = rig.run(&mut aws, &format!("{line} {failing}")).await;
        assert_says(
            &run,
            Exit::ERROR,
            &["may keep something", "another directory"],
        );
    }
    let scan = rig.run(&mut aws, &format!("scan {scope} {failing}")).await;
    assert_says(
        &scan,
        Exit::LEFTOVERS,
        &["Going on without this directory's state"],
    );
    assert!(aws.writes().is_empty());

    let sweep = rig
        .run(
            &mut aws,
            &format!("sweep --yes {scope} {}", rig.in_stack("true")),
        )
        .await;
    assert!(
        sweep.exit == Exit::CLEAR && !sweep.stderr.contains("state"),
        "{sweep}"
    );
}

#[tokio::test(start_paused = true)]
async fn a_plan_leaves_out_a_cluster_whose_guard_only_reports() {
    let (mut aws, rig) = (Aws::new(), Rig::in_ci());
    let clusters = ["demo", "other"].map(|name| aws.gone_cluster(name));
    let leaked = clusters.each_ref().map(|it| aws.leaked_interface(it));
    let stack = rig.in_stack_with(&[guard(&clusters[0], json!({"mode": "report"}))]);
    let plan = rig.path("plan");

    let planned = rig
        .run(
            &mut aws,
            &format!("reap --older-than 0s --out {plan} {stack}"),
        )
        .await;
    Rig::in_ci()
        .run(&mut aws, &format!("reap --plan {plan}"))
        .await;

    assert_eq!(leaked.map(|id| aws.exists(&id)), [true, false]);
    assert_says(
        &planned,
        Exit::CLEAR,
        &["A guard only reports on these", "cluster demo"],
    );
}
