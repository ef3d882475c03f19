//! A balancer with a controller's tags is the controller's only on more than those tags.

use serde_json::json;

use super::account::HOUR;
use super::rig::{Rig, assert_says, with_state};
use super::sample::*;
use crate::fake_aws::Aws;
use crate::shell::exit::Exit;
use crate::sweep::run::outcome::Ending;

const OPT_IN: &str = "--also-remove custom_named_balancers";

#[tokio::test(start_paused = true)]
async fn one_that_is_older_than_the_cluster_stays_and_a_younger_one_goes() {
    let mut aws = Aws::new();
    let demo = aws.cluster("demo");
    let adopted = aws.named_ingress(&demo, "shop-edge", "shop-web");
    aws.wait(720.0 * HOUR).await;
    let now = aws.timestamp();
    aws.clusters.edit("demo", |it| it.created = Some(now));
    aws.wait(HOUR).await;
    let (own, annotated) = (
        aws.ingress(&demo, "web"),
        aws.named_ingress(&demo, "shop-public", "shop-api"),
    );
    aws.destroy(&demo);

    let outcome = aws.sweep(demo.job()).await;

    assert_eq!(outcome.ending, Ending::Clear);
    assert!(adopted.ids().iter().all(|id| aws.exists(id)));
    assert!(
        !own.ids()
            .iter()
            .chain(&annotated.ids())
            .any(|id| aws.exists(id))
    );
}

#[tokio::test(start_paused = true)]
async fn with_no_date_a_custom_name_is_kept_and_named_until_the_flag_is_given() {
    for command in [
        "reap --yes --older-than 0s",
        "sweep --yes --vpc-id vpc-0aaaaaaaaaaaaaaaa --cluster-name demo",
    ] {
        let (mut aws, rig) = (Aws::new(), Rig::in_ci());
        let demo = aws.gone_cluster("demo");
        let custom = aws.named_ingress(&demo, "shop-edge", "shop-web");

        let without = rig.run(&mut aws, command).await;
        assert!(aws.writes().is_empty(), "{without}");
        assert_says(&without, Exit::CLEAR, &["shop-edge", OPT_IN]);

        let with = rig.run(&mut aws, &format!("{command} {OPT_IN}")).await;
        assert!(
            with.exit == Exit::CLEAR && !custom.ids().iter().any(|id| aws.exists(id)),
            "{with}"
        );
    }
}

#[tokio::test(start_paused = true)]
async fn what_terraform_or_cloudformation_made_stays_whatever_is_turned_on() {
    let (mut aws, rig) = (Aws::new(), Rig::in_ci());
    let demo = aws.gone_cluster("demo");
    let generated = aws.named_ingress(
        &demo,
        "tf-lb-2026030412301512340000000a",
        "tf-2026030412301512340000000b",
    );
    let of_stack = aws.ingress(&demo, "web");
    aws.tag(&of_stack.balancer, "aws:cloudformation:stack-name", "edge");
    let behind_own = aws.named_ingress(
        &demo,
        "k8s-default-api-0123456789",
        "api20260304123015123400000001",
    );

    rig.run(&mut aws, &format!("sweep --yes {} {OPT_IN}", flags(&demo)))
        .await;

    assert!(
        generated
            .ids()
            .iter()
            .chain(&of_stack.ids())
            .all(|id| aws.exists(id))
    );
    assert!(!aws.exists(&behind_own.balancer) && aws.exists(&behind_own.target_group.unwrap()));
}

#[tokio::test(start_paused = true)]
async fn every_shape_that_a_controller_generates_goes() {
    let mut aws = Aws::new();
    let demo = aws.gone_cluster("demo");
    for (balancer, target_group) in [
        ("k8s-ns1-ing1-159dd7a143", "k8s-ns1-svc1-580cb2f68e"),
        (
            "k8s-sharedpublicingre-6886c29553",
            "k8s-shop-web-0c9cb52896",
        ),
        ("k8s-shop-web-0c9cb52896-nlb", "k8s-tg-0c9cb52896-80-31080"),
        (
            "k8s-kubesyst-ingressn-0c9cb5-nlb",
            "k8s-tg-a1b2c3d4e5-31080-0c9cb",
        ),
        (
            "a3f2b1c4d5e6f708192a3b4c5d6e7f80",
            "k8s-kubesyst-ingressn-580cb2f68e",
        ),
    ] {
        aws.named_ingress(&demo, balancer, target_group);
    }

    let of_v1 = aws.named_ingress(
        &demo,
        "1a2b3c4d-default-shop-9f3e",
        "1a2b3c4d-0123456789abcdef012",
    );
    for id in [of_v1.balancer, of_v1.target_group.unwrap()] {
        aws.tag(&id, "kubernetes.io/ingress-name", "shop");
    }

    Rig::in_ci()
        .run(&mut aws, &format!("sweep --yes {}", flags(&demo)))
        .await;
    assert_eq!(aws.ids(), [demo.node_group].into());
}

#[tokio::test(start_paused = true)]
async fn a_guards_date_tells_volumes_and_balancers_apart_in_the_command_that_scan_prints_too() {
    let mut aws = Aws::new();
    let demo = aws.gone_cluster("demo");
    let older = [
        aws.csi_volume(&demo, None),
        aws.named_ingress(&demo, "shop-edge", "shop-web").balancer,
    ];
    aws.wait(8760.0 * HOUR).await;
    let stored = guard(
        &demo,
        json!({"also_remove": ["volumes"], "cluster_created_at": aws.timestamp()}),
    );
    aws.wait(HOUR).await;
    let younger = [
        aws.csi_volume(&demo, None),
        aws.named_ingress(&demo, "shop-public", "shop-api").balancer,
    ];

    let scan = with_state(&mut aws, "scan", &[stored]).await;
    Rig::in_ci()
        .run(&mut aws, &format!("{} --yes", scan.sweeps()[0]))
        .await;

    assert!(
        older.iter().all(|id| aws.exists(id)) && !younger.iter().any(|id| aws.exists(id)),
        "{scan}"
    );
}

#[tokio::test(start_paused = true)]
async fn a_name_that_only_resembles_a_generated_one_is_custom() {
    let mut aws = Aws::new();
    let demo = aws.gone_cluster("demo");
    for name in [
        "k8s-prod-01-nlb",
        "k8s-ingress-a-nlb",
        "20240115-edge-0001",
        "k8s-edge-2024",
    ] {
        aws.named_ingress(&demo, name, "k8s-tg-web");
    }

    let sweep = Rig::in_ci()
        .run(&mut aws, &format!("sweep --yes {}", flags(&demo)))
        .await;

    assert!(aws.writes().is_empty(), "{sweep}");
}

#[tokio::test(start_paused = true)]
async fn one_that_green_has_taken_over_is_not_tagged_and_does_not_save_blues_own() {
    for is_kept in [false, true] {
        let mut aws = Aws::new();
        let (blue, green) = (aws.cluster("blue"), aws.cluster("green"));
        let adopted = aws.named_ingress(&blue, "shop-edge", "shop-web");
        let node = aws.node(&green);
        aws.register(adopted.target_group.as_ref().unwrap(), &node);
        aws.wait(HOUR).await;
        let now = aws.timestamp();
        aws.clusters.edit("blue", |it| it.created = Some(now));
        let own = aws.ingress(&blue, "web").balancer;
        aws.destroy(&blue);

        aws.sweep(blue.job().with(|it| {
            it.restrictions
                .keep_ids
                .extend(is_kept.then(|| "shop-edge".to_owned()))
        }))
        .await;

        assert!(adopted.ids().iter().all(|id| aws.exists(id)) && !aws.exists(&own));
        assert_eq!(aws.writes(), aws.removals());
    }
}
