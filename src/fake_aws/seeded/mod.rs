//! Random teardowns, each made from one seed and held to the invariants in [`runs`], [`hard_ground`],
//! [`accounts`], [`destroys`] and [`networks`].
//!
//! `CLEANUP_SEEDS` says how many to play, and `CLEANUP_FIRST_SEED` where to start.

mod accounts;
mod balancing;
mod bystanders;
mod compute;
mod destroys;
mod dice;
mod faults;
mod hard_ground;
mod lives;
mod makers;
mod networks;
mod partitions;
mod restricted;
mod runs;
mod story;
mod tenants;
mod terraform;
mod truth;
mod turns;
mod typed;

use std::collections::BTreeMap;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering};
use std::{env, panic, thread};

use strum::IntoEnumIterator;

use super::Aws;
use crate::cli::tests::sources::Source;
use crate::sweep::model::{ApiCall, Need};

const DEFAULT_SEEDS: u64 = 1000;
const MOST_FAILURES: usize = 10;
/// Of this many seeds, one is on hard ground, two are of a whole account, one is of `destroy`,
/// three are of restrictions, three are of clusters that are not EKS's, and two are of whole networks.
const CYCLE: u64 = 25;

/// Every ending. The seeds must reach each, each source of restrictions, and each write in the table of calls.
const ENDINGS: &str = "OnHardGround Destroyed reaped left came_to_life clear idle reported blocked \
    stayed_alive name_in_use protected too_many timed_out failed interrupted \
    kOps ClusterAPI OpenShift Gardener RKE2 Talos k3s ReallyDead WholeNetwork";

#[derive(Default)]
struct Tally {
    reached: BTreeMap<String, u64>,
    failed: Vec<u64>,
}

impl Tally {
    fn add(&mut self, aws: &Aws, endings: &[String]) {
        let done = aws
            .calls
            .iter()
            .filter(|call| call.write.is_some() && call.error.is_none());

        for text in done
            .map(|call| format!("{:?}", call.api_call))
            .chain(endings.iter().cloned())
        {
            *self.reached.entry(text).or_default() += 1;
        }
    }
}

fn play(seed: u64) -> (Aws, Vec<String>) {
    let mut runtime = tokio::runtime::Builder::new_current_thread();
    let runtime = runtime.enable_time().start_paused(true).build().unwrap();
    runtime.block_on(async {
        let aws = Aws::seeded(seed);
        match seed % CYCLE {
            0 => hard_ground::play(aws).await,
            1 | 2 => accounts::play(aws).await,
            3 => destroys::play(aws).await,
            4..=6 => restricted::play(aws).await,
            7..=9 => makers::play(aws).await,
            10 | 11 => networks::play(aws).await,
            _ => runs::play(aws).await,
        }
    })
}

fn setting(name: &str, default: u64) -> u64 {
    env::var(name).map_or(default, |text| {
        text.parse()
            .unwrap_or_else(|_| panic!("{name} is {text:?}, and must be a whole number"))
    })
}

#[test]
fn seeded_teardowns() {
    let (first, count) = (
        setting("CLEANUP_FIRST_SEED", 0),
        setting("CLEANUP_SEEDS", DEFAULT_SEEDS),
    );
    assert!(count > 0, "CLEANUP_SEEDS must be at least 1");
    let (played, tally) = (AtomicU64::new(0), Mutex::new(Tally::default()));
    let work = || {
        while let index = played.fetch_add(1, Ordering::Relaxed)
            && index < count
            && tally.lock().unwrap().failed.len() < MOST_FAILURES
        {
            let seed = first.wrapping_add(index);
            match panic::catch_unwind(|| play(seed)) {
                Ok((aws, endings)) => tally.lock().unwrap().add(&aws, &endings),
                Err(_) => {
                    println!(
                        "Seed {seed} failed. Replay it with: make simulate SEEDS=1 FIRST_SEED={seed}"
                    );
                    tally.lock().unwrap().failed.push(seed);
                }
            }
        }
    };
    thread::scope(|threads| {
        for _ in 0..thread::available_parallelism().map_or(1, usize::from) {
            threads.spawn(work);
        }
    });

    let Tally { reached, failed } = tally.into_inner().unwrap();
    assert!(failed.is_empty(), "these seeds failed: {failed:?}");
    println!("{count} teardowns from seed {first} broke no invariant, and reached {reached:#?}");
    if count >= DEFAULT_SEEDS {
        let writes = ApiCall::ALL
            .iter()
            .filter(|it| it.need() == Need::Write)
            .map(|it| format!("{it:?}"));
        let sources = Source::iter().map(|it| format!("{it:?}"));
        let to_reach = writes
            .chain(sources)
            .chain(ENDINGS.split(' ').map(str::to_owned));
        let missed = Vec::from_iter(to_reach.filter(|name| !reached.contains_key(name)));
        assert!(missed.is_empty(), "no run reached {missed:?}");
    }
}

#[test]
fn a_seed_replays_call_for_call() {
    for seed in 0..CYCLE {
        let [first, second] = [(); 2].map(|()| format!("{:?}", play(seed).0.calls));
        assert!(first == second, "seed {seed} played differently");
    }
}
