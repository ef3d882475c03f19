//! Keeps as people type them.

use fastrand::Rng;
use insta::assert_snapshot;
use serde_json::json;

use super::rig::Rig;
use super::sample::{flags, guard, state};
use crate::fake_aws::{ACCOUNT, Aws, Eks, REGION};
use crate::shell::exit::Exit;

const SEEDS: u64 = 600;

fn quoted(text: &str) -> String {
    shlex::try_quote(text).unwrap().into_owned()
}

/// A leftover, and one of the ways in which a user would name it.
fn named_leftover(aws: &mut Aws, demo: &Eks, rng: &mut Rng) -> (String, String) {
    let (id, names) = match rng.u8(..5) {
        0 => {
            let id = aws.leaked_interface(demo);
            let name = format!("fixed address {}", rng.u16(..));
            aws.tag(&id, "Name", &name);
            let arn = format!("arn:aws:ec2:{REGION}:{ACCOUNT}:network-interface/{id}");
            (id.clone(), vec![id.clone(), id, arn, name])
        }
        1 => {
            let (id, volume) = (
                aws.csi_volume(demo, None),
                format!("pvc-{:08x}-1", rng.u32(..)),
            );
            aws.tag(&id, "CSIVolumeName", &volume);
            (id.clone(), vec![id, volume, "default/data".to_owned()])
        }
        2 => {
            let id = aws.backend_group(demo).0;
            (id.clone(), vec![aws.groups[&id].name.clone(), id])
        }
        kind => {
            let stack = if kind == 3 {
                aws.ingress(demo, "web")
            } else {
                aws.classic_service(demo, "web")
            };
            let balancer = &aws.balancers[&stack.balancer];
            let (name, dns) = (&balancer.name, &balancer.dns_name);
            let names = [
                format!("https://{dns}/health"),
                format!("dualstack.{dns}."),
                format!("{dns}:443"),
                format!("*{}", String::from_iter(name.chars().skip(1))),
                dns.clone(),
                name.clone(),
                balancer.id.clone(),
            ];
            (stack.balancer, names.into())
        }
    };
    (id, rng.choice(names).unwrap())
}

fn typed_list(items: &[String], rng: &mut Rng) -> String {
    let (open, close) = rng
        .choice([
            ("", ""),
            ("", ""),
            ("\"", "\""),
            ("'", "'"),
            ("`", "`"),
            ("\u{201c}", "\u{201d}"),
        ])
        .unwrap();
    let items = items.iter().map(|item| match rng.u8(..6) {
        0 => format!("{open}{}{close}", item.to_uppercase()),
        _ => format!("{open}{item}{close}"),
    });
    let items = Vec::from_iter(items);
    // Spaces cannot part items that have spaces of their own.
    let has_spaces = open.is_empty() && items.iter().any(|item| item.contains(' '));
    let separators = [
        ",", ", ", " , ", ";", "\n", "\r\n", "\t", " ", "  ", "\u{a0}",
    ];
    let separator = separators[rng.usize(..if has_spaces { 7 } else { 10 })];
    let around = [
        ("", ""),
        ("", ""),
        ("[", "]"),
        ("[ ", ",]"),
        (" ", " "),
        ("", "\r"),
        ("\u{feff}", "\r\n"),
        ("{", "}"),
        ("", "\u{200b}"),
    ];
    let (before, after) = rng.choice(around).unwrap();
    format!("{before}{}{after}", items.join(separator))
}

fn typed_tags(tags: &[(String, String)], rng: &mut Rng) -> String {
    let style = rng.u8(..8);
    let pairs = tags.iter().map(|(key, value)| match style {
        0 => format!("{key} = {value}"),
        1 => format!("Key={key},Value={value}"),
        2 => format!("Name=tag:{key},Values=other,{value}"),
        3 => format!("{key} = {value:?}"),
        4 => json!({key: value}).to_string(),
        5 => json!({"Key": key, "Value": value}).to_string(),
        _ => format!("{key}={value}"),
    });
    typed_list(&Vec::from_iter(pairs), rng)
}

#[tokio::test(start_paused = true)]
async fn whatever_is_typed_the_object_that_it_names_survives() {
    let mut honoured = 0;
    for seed in 0..SEEDS {
        let (mut aws, mut rig, rng) = (Aws::new(), Rig::in_ci(), &mut Rng::with_seed(seed));
        let demo = aws.gone_cluster("demo");
        let unnamed = aws.leaked_interface(&demo);
        let (ids, mut names): (Vec<_>, Vec<_>) = (0..rng.u8(1..4))
            .map(|_| named_leftover(&mut aws, &demo, rng))
            .unzip();
        let mut arguments = json!({"also_remove": ["volumes"]});
        let mut line = "sweep --yes".to_owned();
        match rng.u8(..5) {
            0 => line += &format!(" --keep-id={}", quoted(&typed_list(&names, rng))),
            1 => rig.set("CLEANUP_GUARD_KEEP_IDS", &typed_list(&names, rng)),
            2 => arguments["keep_ids"] = json!([typed_list(&names, rng)]),
            way => {
                names = Vec::from_iter(["team", "app.io/name", "cost center"].map(str::to_owned));
                let values = ["x", "data platform", "a=b", "it's", "a,b", "##1"];
                let tags = Vec::from_iter(
                    names
                        .into_iter()
                        .take(ids.len())
                        .map(|key| (key, rng.choice(values).unwrap().to_owned())),
                );
                for (id, (key, value)) in ids.iter().zip(&tags) {
                    aws.tag(id, key, value);
                }
                if way == 3 {
                    line += &format!(" --keep-tags={}", quoted(&typed_tags(&tags, rng)));
                } else {
                    let padded = tags
                        .iter()
                        .map(|(key, value)| (format!("{key} "), format!(" {value}\r")));
                    arguments["keep_tags"] = padded.collect();
                }
            }
        }
        line += &format!(
            " --state {}",
            rig.file("state", state(&[guard(&demo, arguments.clone())]))
        );
        // What is pasted must keep as much.
        if rng.bool() {
            let scan = rig
                .run(&mut aws, &line.replacen("sweep --yes", "scan", 1))
                .await;
            if let [pasted] = scan.sweeps()[..] {
                (line, rig) = (format!("{pasted} --yes"), Rig::in_ci());
            }
        }

        let sweep = rig.run(&mut aws, &line).await;

        let survive = ids.iter().all(|id| aws.exists(id));
        assert!(survive, "seed {seed}: {line:?} {arguments}\n{sweep}");
        if aws.exists(&unnamed) {
            assert!(
                aws.writes().is_empty() && sweep.exit != Exit::CLEAR,
                "seed {seed}: {sweep}"
            );
        } else {
            honoured += 1;
        }
    }
    assert!(honoured > SEEDS * 9 / 10, "only {honoured} were honoured");
}

#[tokio::test(start_paused = true)]
async fn plain_slips_are_honoured() {
    for keep in [
        "--keep-tags team=x,env=prod",
        "--keep-tag 'team = x' --keep-tag env=prod",
        "--keep-tag team=y --keep-tag team=x --keep-tag Key=env",
        "--keep-id 'FIRST SECOND'",
    ] {
        let mut aws = Aws::new();
        let demo = aws.gone_cluster("demo");
        let [first, second, alike] = [(); 3].map(|()| aws.leaked_interface(&demo));
        aws.tag(&first, "team", "x");
        aws.tag(&second, "env", "prod");
        aws.add_tags(
            &alike,
            &[("team", "xx"), ("environment", "prod"), ("owner", "x")],
        );
        let keep = keep.replace("FIRST", &first).replace("SECOND", &second);
        Rig::new()
            .run(&mut aws, &format!("sweep --yes {} {keep}", flags(&demo)))
            .await;
        assert_eq!(
            [first, second, alike].map(|id| aws.exists(&id)),
            [true, true, false],
            "{keep}"
        );
    }
}

#[tokio::test(start_paused = true)]
async fn a_balancer_is_kept_by_its_dns_name_and_a_volume_by_its_pv_name() {
    let mut aws = Aws::new();
    let demo = aws.gone_cluster("demo");
    let [web, other] = [(); 2].map(|()| aws.ingress(&demo, "web").balancer);
    let [data, scratch] = [(); 2].map(|()| aws.csi_volume(&demo, None));
    aws.tag(&scratch, "CSIVolumeName", "pvc-12");
    let dns_name = &aws.balancers[&web].dns_name;
    let line = format!(
        "sweep --yes {} --also-remove volumes --keep-id {dns_name} --keep-id pvc-1",
        flags(&demo)
    );
    let sweep = Rig::new().run(&mut aws, &line).await;
    assert_eq!(
        [web, data, other, scratch].map(|id| aws.exists(&id)),
        [true, true, false, false]
    );
    assert!(!sweep.stderr.contains("matched nothing"), "{sweep}");
}

#[tokio::test(start_paused = true)]
async fn a_keep_that_matched_nothing_is_mentioned_before_and_after() {
    let (mut aws, rig) = (Aws::new(), Rig::new());
    let demo = aws.gone_cluster("demo");
    let [kept, _] = [(); 2].map(|()| aws.leaked_interface(&demo));
    let line = format!(
        "{} --keep-id '{kept} aws_lb.web' --keep-tag team=x",
        flags(&demo)
    );
    let scan = rig.run(&mut aws, &format!("scan {line}")).await;
    assert!(scan.stdout.contains("matched nothing"), "{scan}");
    assert_snapshot!(rig.run(&mut aws, &format!("sweep --yes {line}")).await);

    let again = rig.run(&mut aws, &format!("sweep --yes {line}")).await;
    assert!(!again.stderr.contains("matched nothing"), "{again}");
}

#[tokio::test(start_paused = true)]
async fn what_kubectl_or_the_console_calls_an_object_keeps_it() {
    let keeps = [
        ("VOLUME", "--keep-id aws://eu-west-1a/VOLUME"),
        ("VOLUME", "--keep-id pv/pvc-1"),
        ("VOLUME", "--keep-id persistentvolumeclaim/data"),
        ("VOLUME", "--keep-id data"),
        ("NODE", "--keep-id aws:///eu-west-1a/NODE"),
        ("NODE", "--keep-id node/ip-10-0-0-5.ec2.internal"),
        (
            "CLASSIC",
            "--keep-id arn:aws:elasticloadbalancing:eu-west-1:111122223333:loadbalancer/CLASSIC",
        ),
        ("TARGETS", "--keep-id SUFFIX"),
        ("BALANCER", "--keep-id shop"),
        ("BALANCER", "--keep-id INTERFACE"),
        ("VOLUME", "--keep-id team=x"),
        ("VOLUME", "--keep-tag 'Tags=[{Key=team,Value=x}]'"),
        ("VOLUME", r#"--keep-tag 'tags={team="x"}'"#),
        ("VOLUME", "--keep-tag tags.team=x"),
        ("VOLUME", "--keep-tag team==x"),
        ("VOLUME", "--keep-tag 'env=prod team:x'"),
        ("VOLUME", "--keep-tag '{team: x, env=y}'"),
        ("VOLUME", "--keep-tag env=prod,team"),
    ];
    for (kept, keep) in keeps {
        let mut aws = Aws::new();
        let demo = aws.gone_cluster("demo");
        let (shop, volume, node) = (
            aws.ingress(&demo, "shop"),
            aws.csi_volume(&demo, None),
            aws.karpenter_node(&demo),
        );
        aws.tag(&volume, "team", "x");
        aws.instances.edit(&node, |it| {
            it.host_name = "ip-10-0-0-5.ec2.internal".to_owned()
        });
        let (classic, targets) = (
            aws.classic_service(&demo, "web").balancer,
            shop.target_group.unwrap(),
        );
        let suffix = targets.rsplit(':').next().unwrap();
        let ids = [
            ("VOLUME", volume.as_str()),
            ("NODE", &node),
            ("CLASSIC", &classic),
            ("TARGETS", &targets),
            ("SUFFIX", suffix),
            ("BALANCER", &shop.balancer),
            ("INTERFACE", &shop.interface),
        ];
        let filled = |text: &str| {
            ids.iter()
                .fold(text.to_owned(), |text, (name, id)| text.replace(name, id))
        };
        Rig::new()
            .run(
                &mut aws,
                &format!(
                    "sweep --yes {} --also-remove volumes,instances {}",
                    flags(&demo),
                    filled(keep)
                ),
            )
            .await;
        let left = Vec::from_iter(
            [&volume, &node, &classic, &shop.balancer]
                .into_iter()
                .filter(|id| aws.exists(id)),
        );
        assert!(
            aws.exists(&filled(kept)) && left.len() <= 1,
            "{keep} left {left:?}"
        );
    }
}

#[tokio::test(start_paused = true)]
async fn a_variable_that_was_never_expanded_is_refused() {
    let mut aws = Aws::new();
    let demo = aws.gone_cluster("demo");
    for keep in [
        "$KEEP_VOLUME",
        "web,${KEEP}",
        "%KEEP%",
        "${{ inputs.keep }}",
    ] {
        let sweep = Rig::new()
            .run(
                &mut aws,
                &format!("sweep --yes {} --keep-id '{keep}'", flags(&demo)),
            )
            .await;
        assert!(
            sweep.exit == Exit::USAGE && sweep.stderr.contains("expanded"),
            "{sweep}"
        );
    }
}

#[tokio::test(start_paused = true)]
async fn a_kept_rule_for_a_cidr_block_keeps_its_group_and_its_network() {
    let reap = "reap --yes --older-than 0s --vpc-tag Env=ci --also-remove network";
    for is_of_controller in [true, false] {
        let mut aws = Aws::new();
        let demo = aws.gone_cluster("demo");
        aws.whole_network(&demo, 1);
        let group = if is_of_controller {
            aws.backend_group(&demo).0
        } else {
            demo.node_group
        };
        let rule = aws.rule(&group, "");
        aws.groups
            .edit(&group, |it| it.references.retain(|id| !id.is_empty()));

        let kept = Rig::in_ci()
            .run(&mut aws, &format!("{reap} --keep-id {rule}"))
            .await;

        assert!(
            aws.exists(&rule) && aws.exists(crate::fake_aws::VPC),
            "{kept}"
        );
    }
}
