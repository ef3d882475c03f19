use insta::assert_snapshot;
use itertools::Itertools;
use serde_json::{Value, json};

use super::rig::Rig;
use super::sample;
use super::sample::*;
use crate::fake_aws::{Aws, VPC};
use crate::shell::exit::Exit;

#[tokio::test(start_paused = true)]
async fn it_shows_its_list_asks_and_removes() {
    let mut aws = Aws::new();
    let demo = used_cluster(&mut aws);
    let rig = Rig::answering(|| "yes".to_owned());
    assert_snapshot!(rig.run(&mut aws, &format!("sweep {}", flags(&demo))).await);
    assert_eq!(aws.ids(), [demo.node_group].into());
}

#[tokio::test(start_paused = true)]
async fn any_other_answer_removes_nothing() {
    let mut aws = Aws::new();
    let demo = used_cluster(&mut aws);
    let line = format!("sweep {}", flags(&demo));
    assert_eq!(
        Rig::answering(|| "y".to_owned())
            .run(&mut aws, &line)
            .await
            .exit,
        Exit::ERROR
    );
    assert_snapshot!("no_terminal", Rig::new().run(&mut aws, &line).await);
    assert!(aws.writes().is_empty());
}

#[tokio::test(start_paused = true)]
async fn what_appears_after_an_empty_list_is_not_removed_unasked() {
    let mut aws = Aws::new();
    let demo = aws.gone_cluster("demo");
    let line = format!("sweep {}", flags(&demo));
    Rig::new()
        .run(&mut aws, &line.replace("sweep", "scan"))
        .await;
    let (calls_of_a_list, late) = (aws.calls.len(), demo.clone());
    aws.at_call(2 * calls_of_a_list + 1, move |aws| {
        drop(aws.leaked_interface(&late))
    });

    let sweep = Rig::answering(|| unreachable!()).run(&mut aws, &line).await;

    assert_eq!(sweep.exit, Exit::LEFTOVERS, "{sweep}");
    assert!(aws.writes().is_empty());
}

#[tokio::test(start_paused = true)]
async fn a_live_cluster_loses_only_the_interfaces_of_dead_nodes() {
    let mut aws = Aws::new();
    let demo = aws.cluster("demo");
    aws.node(&demo);
    aws.leaked_interface(&demo);
    aws.classic_service(&demo, "web");
    let line = format!("sweep {}", flags(&demo));
    Rig::answering(String::new).run(&mut aws, &line).await;
    assert!(aws.writes().is_empty());

    assert_snapshot!(
        Rig::answering(|| "yes".to_owned())
            .run(&mut aws, &line)
            .await
    );
    assert_eq!(aws.writes().len(), 1);
}

#[tokio::test(start_paused = true)]
async fn a_blocked_sweep_in_a_log() {
    let mut aws = Aws::new();
    let demo = aws.gone_cluster("demo");
    aws.leaked_interface(&demo);
    let shop = aws.ingress(&demo, "shop");
    aws.protect(&shop.balancer);
    let sweep = Rig::in_ci()
        .run(&mut aws, &format!("sweep --yes {}", flags(&demo)))
        .await;
    assert_snapshot!(sweep);
    assert_snapshot!("blocked_summary", sweep.summary);
}

#[tokio::test(start_paused = true)]
async fn json_and_the_report_file_are_the_same() {
    let (mut aws, rig) = (Aws::new(), Rig::in_ci());
    let demo = aws.gone_cluster("demo");
    aws.leaked_interface(&demo);
    let line = format!(
        "sweep --yes --json {} --report-path {}",
        flags(&demo),
        rig.file("report", "")
    );

    let sweep = rig.run(&mut aws, &line).await;

    let report = std::fs::read_to_string(rig.path("report")).unwrap();
    assert_eq!(report.parse::<Value>().unwrap(), sweep.json());
    assert!(report.contains(r#""outcome": "removed""#));
}

#[tokio::test(start_paused = true)]
async fn owner_tags_alone_only_report() {
    let mut aws = Aws::new();
    let interface = aws.interface(VPC, "rig", &[]);
    aws.add_tags(&interface, &[("run", "7"), ("team", "a")]);
    let line = format!("sweep --yes --vpc-id {VPC} --owner-tags run=7,team=a");
    assert_snapshot!(Rig::new().run(&mut aws, &line).await);
    assert!(aws.exists(&interface));

    Rig::new()
        .run(&mut aws, &format!("{line} --assume-teardown"))
        .await;
    assert!(!aws.exists(&interface));
}

#[tokio::test(start_paused = true)]
async fn the_keeps_of_guard_variable_and_flags_add_up() {
    let (mut aws, mut rig) = (Aws::new(), Rig::new());
    let demo = aws.gone_cluster("demo");
    let [by_id, by_tag, by_flag, by_flag_tag, leaked] =
        [(); 5].map(|()| aws.leaked_interface(&demo));
    aws.tag(&by_tag, "team", "a");
    aws.tag(&by_flag_tag, "tier", "gold");
    let (by_variable, volume) = (
        aws.ingress(&demo, "shop").balancer,
        aws.csi_volume(&demo, None),
    );
    aws.balancers
        .edit(&by_variable, |balancer| balancer.name = "kept".to_owned());
    rig.set("CLEANUP_GUARD_KEEP_IDS", "kept");
    let arguments =
        json!({"keep_ids": [by_id], "keep_tags": {"team": "a"}, "also_remove": ["volumes"]});
    let line = format!(
        "sweep --yes --state {}",
        rig.file("state", state(&[guard(&demo, arguments)]))
    );

    rig.run(
        &mut aws,
        &format!("{line} --keep-ids {by_flag} --keep-tag tier=gold --keep-tag team=b"),
    )
    .await;

    assert!(
        [by_id, by_tag, by_flag, by_flag_tag, by_variable]
            .iter()
            .all(|id| aws.exists(id))
    );
    assert!(!aws.exists(&leaked) && !aws.exists(&volume));
}

#[tokio::test(start_paused = true)]
async fn a_guards_assume_teardown_is_not_lent_to_a_sweep() {
    let (mut aws, rig) = (Aws::new(), Rig::new());
    let demo = aws.cluster("demo");
    let web = aws.classic_service(&demo, "web");
    let file = rig.file(
        "state",
        state(&[guard(&demo, json!({"assume_teardown": true}))]),
    );
    let line = format!("sweep --yes --state {file}");

    assert_eq!(rig.run(&mut aws, &line).await.exit, Exit::LEFTOVERS);
    assert!(aws.writes().is_empty());

    rig.run(&mut aws, &format!("{line} --assume-teardown"))
        .await;
    assert!(!aws.exists(&web.balancer));
}

#[tokio::test(start_paused = true)]
async fn several_clusters_are_swept_but_share_no_claim() {
    let (mut aws, rig) = (Aws::new(), Rig::new());
    let (a, b) = (aws.gone_cluster("a"), aws.gone_cluster("b"));
    let leaked = [aws.leaked_interface(&a), aws.leaked_interface(&b)];
    let (first, second) = (
        rig.file("a", state(&[cluster(&a)])),
        rig.file("b", state(&[cluster(&b)])),
    );
    let line = format!("sweep --yes --state {first} --state {second}");

    assert_eq!(
        rig.run(&mut aws, &format!("{line} --assume-teardown"))
            .await
            .exit,
        Exit::USAGE
    );
    assert!(aws.calls.is_empty());

    assert_eq!(rig.run(&mut aws, &line).await.exit, Exit::CLEAR);
    assert!(!leaked.iter().any(|id| aws.exists(id)));
}

#[tokio::test(start_paused = true)]
async fn a_dry_run_lists_what_a_sweep_then_removes() {
    let mut aws = Aws::new();
    let demo = aws.gone_cluster("demo");
    aws.ingress(&demo, "web");
    aws.leaked_interface(&demo);
    let (rig, line) = (Rig::in_ci(), format!("sweep {}", sample::flags(&demo)));

    let dry_run = rig.run(&mut aws, &format!("{line} --dry-run --yes")).await;
    let listed = rig
        .run(&mut aws, &format!("{line} --dry-run --json"))
        .await
        .json();
    assert!(aws.writes().is_empty());
    rig.run(&mut aws, &format!("{line} --yes")).await;
    let afterwards = rig.run(&mut aws, &format!("{line} --dry-run")).await;

    let objects = listed["scopes"][0]["objects"].as_array().unwrap().iter();
    let to_remove = objects.filter(|it| it["verdict"] == "remove");
    let to_remove = Vec::from_iter(to_remove.map(|it| it["id"].as_str().unwrap()).sorted());
    assert_eq!(to_remove, Vec::from_iter(aws.removed()));
    assert_eq!(
        (dry_run.exit, afterwards.exit),
        (Exit::LEFTOVERS, Exit::CLEAR)
    );
    insta::assert_snapshot!(dry_run);
}

#[tokio::test(start_paused = true)]
async fn a_dry_run_beside_a_live_cluster_lists_only_what_may_go_now() {
    let mut aws = Aws::new();
    let demo = aws.cluster("demo");
    aws.node(&demo);
    aws.ingress(&demo, "web");
    let leaked = aws.leaked_interface(&demo);

    let line = format!("sweep --dry-run {}", sample::flags(&demo));
    let dry_run = Rig::in_ci().run(&mut aws, &line).await;

    assert!(
        dry_run.stdout.contains(&leaked) && !dry_run.stdout.contains("k8s-default-web"),
        "{dry_run}"
    );
}

#[tokio::test(start_paused = true)]
async fn a_declined_run_says_so_in_its_json() {
    for command in ["sweep --cluster-name demo", "reap --older-than 0s"] {
        let mut aws = Aws::new();
        let demo = aws.gone_cluster("demo");
        aws.leaked_interface(&demo);

        let declined = Rig::answering(|| "no".to_owned())
            .run(&mut aws, &format!("{command} --json"))
            .await;

        assert_eq!((declined.exit, aws.writes().len()), (Exit::ERROR, 0));
        assert_eq!(
            declined.json()["error"],
            "cancelled, so nothing was removed"
        );
    }
}
