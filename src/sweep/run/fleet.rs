//! Runs jobs concurrently. Jobs in one region share listings, and jobs in one VPC divide its blockers between them.

use std::collections::HashSet;
use std::sync::Arc;

use futures::future::join_all;
use tokio_util::sync::CancellationToken;

use super::endings::Patience;
use super::outcome::{Ending, Listener, Outcome, Progress};
use super::sweeper::{ReadyJob, Sweeper};
use crate::sweep::cloud::client::Client;
use crate::sweep::cloud::pool::Sharing;
use crate::sweep::model::{ClusterStatus, Finding, Key, Reason};

/// A shared listing waits for others to join it, so fewer sweeps than this are faster with their own calls.
const FEWEST_SWEEPS_TO_SHARE: usize = 4;

#[derive(Clone, Copy, PartialEq)]
pub enum Action {
    /// Looks once, judges as if the cluster were gone, and writes nothing.
    Survey,
    /// Looks once, finds what a sweep would remove now, and writes nothing.
    DryRun,
    /// Removes what may go, and does not wait for a live cluster.
    Sweep,
}

/// The outcomes are in the order of the jobs.
pub async fn run(
    jobs: Vec<ReadyJob>,
    action: Action,
    listener_for: impl Fn(&ReadyJob) -> Arc<Listener>,
    cancel: &CancellationToken,
) -> Vec<Outcome> {
    let runs = with_shared_clients(jobs, action)
        .into_iter()
        .map(async |ready| {
            let listener = listener_for(&ready);
            let mut sweeper = Sweeper::new(ready, listener.clone());
            let mut outcome = match action {
                Action::Survey => sweeper.survey(cancel).await,
                Action::DryRun => sweeper.dry_run(cancel).await,
                Action::Sweep => sweeper.sweep(Patience::None, cancel).await,
            };
            // A run over a whole account holds all its outcomes at once, so drop unrelated objects to save memory.
            if outcome.options.needs_dead_cluster {
                outcome = outcome.without_bystanders();
            }
            listener(Progress::Ended(&outcome));
            outcome
        });
    let mut outcomes = join_all(runs).await;
    share_out_blockers(&mut outcomes);
    outcomes
}

/// For an action that writes nothing, and so needs no listener and no interrupt.
pub async fn look(jobs: Vec<ReadyJob>, action: Action) -> Vec<Outcome> {
    run(
        jobs,
        action,
        |_| Arc::new(|_| {}),
        &CancellationToken::new(),
    )
    .await
}

fn with_shared_clients(mut jobs: Vec<ReadyJob>, action: Action) -> Vec<ReadyJob> {
    let (sharing, fewest) = match action {
        Action::Survey | Action::DryRun => (Sharing::Surveys, 2),
        Action::Sweep => (Sharing::Sweeps, FEWEST_SWEEPS_TO_SHARE),
    };
    if jobs.len() < fewest {
        return jobs;
    }
    let mut shared: Vec<Client> = Vec::new();
    for ReadyJob { client, .. } in jobs.iter_mut().filter(|it| !it.client.is_for_census()) {
        match shared.iter().find(|it| it.shares_pacing_with(client)) {
            Some(known) => *client = known.clone(),
            None => {
                *client = client.shared(sharing);
                shared.push(client.clone());
            }
        }
    }
    jobs
}

/// Where several jobs share a VPC, drops from each outcome the blockers that another job reports as its own.
pub fn share_out_blockers(outcomes: &mut [Outcome]) {
    let is_claimed = |it: &&Finding| it.is_own() || it.reason == Reason::Guarded;
    let claims = |outcome: &Outcome| {
        HashSet::<Key>::from_iter(
            outcome
                .findings
                .iter()
                .filter(is_claimed)
                .chain(&outcome.removed)
                .map(|it| it.object.key()),
        )
    };
    let claims = Vec::from_iter(outcomes.iter().map(claims));
    let claimed: HashSet<&Key> = claims.iter().flatten().collect();
    for (outcome, own) in outcomes.iter_mut().zip(&claims) {
        let is_anothers = |key: &Key| !own.contains(key) && claimed.contains(key);
        let is_own_leftover = |key: &Key| outcome.findings.get(key).is_some_and(Finding::is_own);
        outcome.blockers.retain(|it| {
            !it.object().is_some_and(is_anothers) || it.holds.iter().any(is_own_leftover)
        });
        let is_settled = outcome
            .status
            .as_ref()
            .is_some_and(ClusterStatus::is_settled);
        if outcome.ending == Ending::Blocked && is_settled && outcome.errors().next().is_none() {
            outcome.ending = Ending::Clear;
        }
    }
}
