//! When to look next, and how deeply: quickly after a change, slowly when idle.

use std::time::Duration;

use tokio::time::Instant;

use crate::sweep::model::{Depth, Finding, Phase, Reason};

const SHORTEST_PAUSE: Duration = Duration::from_millis(200);
pub const LONGEST_PAUSE: Duration = Duration::from_secs(3);
const SHORTEST_PAUSE_WHILE_ALIVE: Duration = Duration::from_secs(1);
const LONGEST_PAUSE_WHILE_ALIVE: Duration = Duration::from_secs(15);
/// Balancers are listed by region, from a small bucket that the whole account shares.
const LONGEST_BETWEEN_FULL_LOOKS: Duration = Duration::from_secs(90);

pub struct Schedule {
    started: Instant,
    last_change: Instant,
    last_full: Instant,
}

impl Schedule {
    pub fn new() -> Self {
        let now = Instant::now();
        Self {
            started: now,
            last_change: now,
            last_full: now,
        }
    }

    pub fn note(&mut self, depth: Depth, changed: bool) {
        if depth >= Depth::Full {
            self.last_full = Instant::now();
        }
        if changed {
            self.last_change = Instant::now();
        }
    }

    pub fn pause(&self, phase: Phase, tearing_down: bool) -> Duration {
        let quiet = self.last_change.elapsed();
        match phase {
            Phase::Alive if tearing_down => {
                (quiet / 3).clamp(SHORTEST_PAUSE_WHILE_ALIVE, LONGEST_PAUSE)
            }
            Phase::Alive => {
                (quiet / 3).clamp(SHORTEST_PAUSE_WHILE_ALIVE, LONGEST_PAUSE_WHILE_ALIVE)
            }
            Phase::Deleting | Phase::Gone => (quiet / 12).clamp(SHORTEST_PAUSE, LONGEST_PAUSE),
        }
    }

    pub fn depth(&self, phase: Phase, pending: &[&Finding]) -> Depth {
        let interval = match phase {
            _ if pending
                .iter()
                .any(|finding| only_a_full_look_moves(finding)) =>
            {
                LONGEST_PAUSE
            }
            // Terraform starts on the node groups as it starts on the guard, so look early.
            Phase::Alive => (self.last_full - self.started)
                .clamp(SHORTEST_PAUSE_WHILE_ALIVE, LONGEST_BETWEEN_FULL_LOOKS),
            Phase::Deleting | Phase::Gone => LONGEST_BETWEEN_FULL_LOOKS,
        };
        if self.last_full.elapsed() >= interval {
            Depth::Full
        } else {
            Depth::Quick
        }
    }
}

fn only_a_full_look_moves(finding: &Finding) -> bool {
    let is_detached = finding
        .object
        .try_as_interface_ref()
        .is_some_and(|it| it.is_detached());
    (is_detached && finding.reason == Reason::GoesWithBalancer)
        || matches!(finding.reason, Reason::HealthyTarget(_))
        || !finding.object.kind().spec().has_vpc()
}
