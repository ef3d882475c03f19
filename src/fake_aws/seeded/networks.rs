//! `reap --also-remove network` over random accounts, killed at any call and then run again.
//!
//! 13. A VPC that has a tenant, or was not chosen, loses no part of its network.
//! 14. The saved plan leaves nothing of any other, and no address that is its own.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use super::faults::Trial;
use super::story::{self, Plot};
use crate::cli::tests::rig::Rig;
use crate::fake_aws::whole_vpc::TENANTS;
use crate::fake_aws::{Aws, Eks, VPC};
use crate::shell::exit::Exit;

const NETWORK: &str = "--also-remove network,instances";

pub async fn play(mut aws: Aws) -> (Aws, Vec<String>) {
    let has_real_delays = aws.one_in(10);
    story::set_weather(&mut aws, has_real_delays);
    let (mut goes, mut stays, mut late) = (BTreeSet::new(), BTreeSet::new(), Vec::new());
    for (index, vpc) in [VPC.to_owned(), aws.vpc(), aws.vpc()].iter().enumerate() {
        let (eks, network) = build(&mut aws, vpc, index, &mut stays);
        let tenant = aws.pick(&TENANTS);
        match aws.roll(8) {
            0 => aws.untag(vpc, "Env"),
            1 | 2 => drop(tenant(&mut aws, &eks)),
            3 => late.push((tenant, eks)),
            _ => {
                goes.extend(network);
                continue;
            }
        }
        stays.extend(network);
    }
    let spared = stays.clone();
    aws.inject(move |_, call| {
        let mut changed = call.write.iter().flat_map(crate::fake_aws::writes::ids);
        assert!(
            changed.all(|id| !spared.contains(id)),
            "invariant 13: {call:?}"
        );
        None
    });

    let rig = Rig::in_ci();
    let plan = rig.path("plan.json");
    aws.wait(story::LONGEST_STALENESS).await;
    rig.run(
        &mut aws,
        &format!("reap --older-than 0s --vpc-tag Env=ci --out {plan} {NETWORK}"),
    )
    .await;
    assert!(aws.writes().is_empty(), "invariant 4: a plan wrote");
    for (tenant, eks) in late {
        tenant(&mut aws, &eks);
    }
    aws.wait(story::LONGEST_STALENESS).await;

    let apply = format!("reap --plan {plan} {NETWORK}");
    let storm_is_over = Arc::new(AtomicBool::new(false));
    let is_over = storm_is_over.clone();
    Trial::stormy(&mut aws, Plot::Tenanted, move || {
        is_over.load(Ordering::Relaxed)
    });
    let (nth, is_over) = (aws.rng.usize(1..900), storm_is_over.clone());
    aws.at_call(nth, move |aws| {
        if !is_over.load(Ordering::Relaxed) {
            aws.interrupt();
        }
    });
    let first = rig.run(&mut aws, &apply).await;
    storm_is_over.store(true, Ordering::Relaxed);
    let left = |aws: &Aws| Vec::from_iter(goes.iter().filter(|it| aws.exists(it)).cloned());
    assert!(
        first.exit != Exit::CLEAR || left(&aws).is_empty(),
        "invariant 3: {:?} is left\n{first}",
        left(&aws)
    );

    let pause = aws.pick(&[story::LONGEST_STALENESS, 20.0, 1500.0]);
    aws.wait(pause).await;
    let second = rig.run(&mut aws, &apply).await;
    assert!(
        left(&aws).is_empty(),
        "invariant 14: {:?} is left\n{first}\n{second}",
        left(&aws)
    );
    assert!(
        stays.iter().all(|it| aws.exists(it)),
        "invariant 13\n{first}\n{second}"
    );
    (aws, vec!["WholeNetwork".to_owned()])
}

/// A dead cluster with what it has left, and its network. An address made elsewhere is added to `stays`.
fn build(
    aws: &mut Aws,
    vpc: &str,
    index: usize,
    stays: &mut BTreeSet<String>,
) -> (Eks, BTreeSet<String>) {
    let eks = aws.cluster_in(vpc, &format!("pr-{index}"));
    aws.delete_cluster_now(&eks);
    if aws.one_in(3) {
        let address = aws.nat_gateway(vpc, "for the bank").address;
        aws.strip_tags(&address);
        stays.insert(address);
    }
    let nat_gateways = aws.rng.usize(..4);
    let network = aws.whole_network(&eks, nat_gateways);
    if aws.one_in(2) {
        aws.ingress(&eks, "web");
    }
    if aws.one_in(3) {
        aws.leaked_interface(&eks);
    }
    if aws.one_in(3) {
        aws.karpenter_node(&eks);
    }
    (eks, network)
}
