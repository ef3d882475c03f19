//! Each restriction is honoured or refused, by every command.

use insta::assert_snapshot;
use serde_json::json;

use super::rig::Rig;
use super::sample::*;
use crate::fake_aws::{Aws, VPC};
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
            assert!(aws.writes().is_empty(), "{sweep}");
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
