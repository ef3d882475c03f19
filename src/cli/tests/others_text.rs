//! No escape sequence, workflow command, Markdown or shell syntax in a tag takes effect.

use insta::assert_snapshot;
use serde_json::json;

use super::rig::{Rig, Transcript};
use super::sample::*;
use crate::fake_aws::{Aws, VPC};

const HOSTILE: &str = "x\x1b[2J\u{9b}2J\r\n::error::forged ##[error]y ``` [a](https://b.example) <img src=c> @d | $(e) '\u{202e}";

fn assert_inert(transcript: &Transcript) {
    let printed = format!("{transcript}{}", transcript.summary);
    assert!(printed.contains("forged"), "{printed}");
    assert!(
        !printed.contains(['\x1b', '\u{9b}', '\r', '\u{202e}']),
        "{printed:?}"
    );
    assert!(!printed.contains("##["), "{printed}");
    assert!(
        !printed
            .lines()
            .any(|line| line.trim_start().starts_with("::")),
        "{printed}"
    );
}

#[tokio::test(start_paused = true)]
async fn in_a_tag() {
    let mut aws = Aws::new();
    let demo = aws.gone_cluster("demo");
    let web = aws.classic_service(&demo, "web");
    aws.tag(&web.balancer, "kubernetes.io/service-name", HOSTILE);
    let commands = [
        ("tag_scan", format!("scan {}", flags(&demo))),
        ("tag_explain", format!("explain {}", web.group)),
    ];
    for (name, line) in commands {
        let transcript = Rig::in_ci().run(&mut aws, &line).await;
        assert_snapshot!(
            name,
            format!("{transcript}----- summary -----\n{}", transcript.summary)
        );
        assert_inert(&transcript);
        assert_inert(&Rig::in_ci().run(&mut aws, &format!("{line} --json")).await);
        // Wrapping can bring any word to the start of a line.
        for width in 20..100 {
            let mut rig = Rig::new();
            rig.width = Some(width);
            assert_inert(&rig.run(&mut aws, &line).await);
        }
    }
    let json = Rig::in_ci()
        .run(&mut aws, &format!("explain {} --json", web.group))
        .await
        .json();
    assert_eq!(
        json["objects"][0]["held_by"][0]["workload"],
        format!("Service {HOSTILE}")
    );
    assert_inert(
        &Rig::in_ci()
            .run(&mut aws, &format!("sweep --yes {}", flags(&demo)))
            .await,
    );
}

#[tokio::test(start_paused = true)]
async fn in_a_clusters_name() {
    let name = "it's $(forged); `x`";
    let mut aws = Aws::new();
    let cluster = aws.gone_cluster(name);
    aws.leaked_interface(&cluster);

    let scan = Rig::in_ci()
        .run(&mut aws, &format!("scan --vpc-id {VPC}"))
        .await;

    assert_snapshot!(scan);
    let words = shlex::split(scan.stdout.lines().last().unwrap()).unwrap();
    assert!(
        words
            .windows(2)
            .any(|pair| pair == ["--cluster-name", name]),
        "{words:?}"
    );
}

#[tokio::test(start_paused = true)]
async fn in_an_address_or_an_error() {
    let (mut aws, rig) = (Aws::new(), Rig::in_ci());
    let demo = aws.gone_cluster("demo");
    let release = at(
        &format!("helm_release.a[\"{HOSTILE}\"]"),
        resource("helm_release.a", json!({})),
    );
    let file = rig.file("state", state(&[nodes(&demo), release]));
    assert_inert(
        &rig.run(&mut aws, &format!("state prune --state {file}"))
            .await,
    );

    let mut group = nodes(&demo);
    group["values"]["tags"][format!("kubernetes.io/cluster/{HOSTILE}")] = json!("owned");
    let file = rig.file("state", state(&[group]));
    assert_inert(&rig.run(&mut aws, &format!("scan --state {file}")).await);
}

#[tokio::test(start_paused = true)]
async fn a_tag_on_a_kept_elastic_ip_cannot_forge_a_line() {
    let mut aws = Aws::new();
    let demo = aws.gone_cluster("demo");
    aws.whole_network(&demo, 1);
    let address = aws.nat_gateway(VPC, "demo-1").address;
    aws.tag(&address, "karpenter.sh/discovery", "prod\nforged");

    let line = "reap --yes --older-than 0s --vpc-tag Env=ci --also-remove network";
    let reap = Rig::in_ci().run(&mut aws, line).await;

    assert!(reap.stderr.contains(r"cluster prod\u{a}forged"), "{reap}");
}
