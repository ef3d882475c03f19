//! Which of a census's clusters to sweep, and those sweeps side by side.

use std::collections::BTreeSet;
use std::sync::Arc;

use futures::future::join_all;
use tokio_util::sync::CancellationToken;

use super::census::Entry;
use super::endings::Patience;
use super::outcome::{Ending, Listener, Outcome};
use super::sweeper::Sweeper;
use crate::sweep::cloud::client::Client;
use crate::sweep::cloud::pool::Sharing;
use crate::sweep::config::settings::Settings;
use crate::sweep::model::{Finding, Incarnation, Phase, Reason, Scope, Verdict};

/// What `reap` makes of a cluster.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fate {
    Planned,
    TooYoung,
    NotInPlan,
    CameToLife,
    /// It was planned, and is no longer provably dead.
    Unclear,
    Reaped,
    /// It was swept, and something of its own is left.
    Left,
    Failed,
}

#[derive(Debug)]
pub struct Candidate {
    pub entry: Entry,
    /// `None` where there is nothing to decide: it lives, or has left nothing.
    pub fate: Option<Fate>,
    /// All that its sweep may remove.
    planned: BTreeSet<Incarnation>,
    pub sweep: Option<Outcome>,
}

impl Candidate {
    pub fn new(entry: Entry) -> Self {
        Self {
            fate: entry.has_failed().then_some(Fate::Failed),
            entry,
            planned: BTreeSet::new(),
            sweep: None,
        }
    }

    pub fn plan_unless_young(&mut self) {
        if self.entry.is_young && !self.entry.leftovers().is_empty() {
            self.fate = Some(Fate::TooYoung);
        } else {
            self.plan(|_| true);
        }
    }

    /// `listed` is what a saved plan has for this cluster. Only what is still a leftover counts.
    pub fn plan_as_saved(&mut self, listed: Option<&BTreeSet<Incarnation>>) {
        match listed {
            _ if self.entry.has_failed() => {}
            Some(listed) if is_unclear(&self.entry.survey) => {
                let is_listed = |it: &Finding| listed.contains(&it.object.incarnation());
                let is_left = self.entry.objects().any(is_listed);
                self.fate = is_left.then_some(Fate::Unclear);
            }
            Some(_) if !self.entry.is_dead() => self.fate = Some(Fate::CameToLife),
            Some(listed) => self.plan(|it| listed.contains(it)),
            None => self.fate = (!self.entry.leftovers().is_empty()).then_some(Fate::NotInPlan),
        }
    }

    fn plan(&mut self, is_allowed: impl Fn(&Incarnation) -> bool) {
        let leftovers = self.entry.leftovers();
        if !leftovers.is_empty() {
            let all = leftovers.iter().map(|it| it.object.incarnation());
            self.planned = all.filter(is_allowed).collect();
            self.fate = Some(Fate::Planned);
        }
    }

    pub fn planned(&self) -> impl Iterator<Item = &Finding> {
        self.entry
            .objects()
            .filter(|it| self.planned.contains(&it.object.incarnation()))
    }

    /// The latest that is known of it.
    pub fn outcome(&self) -> &Outcome {
        self.sweep.as_ref().unwrap_or(&self.entry.survey)
    }

    /// The leftovers that its sweep spared only because they were not planned.
    pub fn unplanned(&self) -> impl Iterator<Item = &Finding> {
        let was_kept = |it: &Finding| {
            let before = self.entry.survey.findings.get(&it.object.key());
            before.is_some_and(|it| it.is_own() && it.verdict() == Verdict::Keep)
        };
        let findings = self.sweep.iter().flat_map(|it| it.findings.iter());
        findings.filter(move |it| it.reason == Reason::NotPlanned && !was_kept(it))
    }

    fn fate_after_sweep(&self) -> Fate {
        let outcome = self.outcome();
        match outcome.ending {
            Ending::Failed(_) | Ending::Interrupted => Fate::Failed,
            _ if is_unclear(outcome) => Fate::Unclear,
            _ if outcome
                .status
                .as_ref()
                .is_some_and(|it| it.phase != Phase::Gone) =>
            {
                Fate::CameToLife
            }
            Ending::Clear if self.unplanned().next().is_none() => Fate::Reaped,
            _ => Fate::Left,
        }
    }
}

fn is_unclear(outcome: &Outcome) -> bool {
    outcome.status.as_ref().is_some_and(|it| it.is_unclear())
}

/// Sweeps the planned ones of one region. `ended` hears of each as it ends.
pub async fn sweep(
    client: &Client,
    candidates: &mut [Candidate],
    settings: &Settings,
    listener: &Arc<Listener>,
    ended: &dyn Fn(&Outcome),
    cancel: &CancellationToken,
) {
    let client = client.shared(Sharing::Sweeps);
    let mut planned = Vec::from_iter(
        candidates
            .iter_mut()
            .filter(|it| it.fate == Some(Fate::Planned)),
    );
    let sweeps = planned.iter().map(async |candidate| {
        let own = Settings {
            scope: Scope {
                planned: Some(candidate.planned.clone()),
                ..candidate.entry.survey.scope.clone()
            },
            ..settings.clone()
        };
        let mut sweeper = Sweeper::new(client.clone(), &own, listener.clone());
        let outcome = sweeper
            .sweep(Patience::None, cancel)
            .await
            .without_bystanders();
        ended(&outcome);
        outcome
    });
    let mut outcomes = join_all(sweeps).await;
    Outcome::share_out_blockers(&mut outcomes);
    for (candidate, outcome) in planned.iter_mut().zip(outcomes) {
        candidate.sweep = Some(outcome);
        candidate.fate = Some(candidate.fate_after_sweep());
    }
}
