//! Applies the approved plan while the watches remove leftovers. If the apply fails and its cause has since been
//! removed, plans and applies again.

use std::collections::{BTreeSet, VecDeque};
use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result};
use futures::future::join_all;
use tokio_util::sync::CancellationToken;

use super::attempts::Attempts;
use super::command::Destroy;
use super::proposal::Proposal;
use super::stages::Stage;
use super::steps::{Steps, pull_or_warn};
use super::watch::Watch;
use super::{forgetting, stages};
use crate::handover::Handover;
use crate::report::console::{destroy, prune};
use crate::shell::context::Context;
use crate::shell::exit::{self, Exit};
use crate::state::{Plan, State, Stuck, block_of};
use crate::sweep::model::OnFailure;

/// Rounds that end in forgetting an entry do not count, since the number of entries bounds those.
const MOST_ROUNDS: usize = 4;
/// The resource types whose delete anything in the VPC can block.
const NETWORK: [&str; 5] = [
    "aws_security_group",
    "aws_subnet",
    "aws_internet_gateway",
    "aws_internet_gateway_attachment",
    "aws_vpc",
];
/// The resource types whose delete only the cluster's own leftovers can block.
const BEHIND_LEFTOVERS: [&str; 5] = [
    "aws_eip",
    "aws_acm_certificate",
    "aws_iam_server_certificate",
    "aws_wafv2_web_acl",
    "cleanup_guard",
];

/// What was done besides the removals.
#[derive(Default)]
pub struct Record {
    pub rounds: usize,
    pub forgotten: Vec<String>,
    /// The copies of state that were saved before each `state rm`.
    pub backups: Vec<PathBuf>,
}

pub struct Rounds<'a, S> {
    pub command: &'a Destroy,
    pub approved: &'a Plan,
    pub proposal: &'a Proposal,
    pub steps: &'a S,
    pub handover: &'a Handover,
    /// Where a copy of state goes.
    pub stack: &'a Path,
    pub interrupted: &'a CancellationToken,
    pub context: &'a Context,
    pub watches: Vec<Watch<'a>>,
    pub record: Record,
}

enum RoundEnd {
    Destroyed,
    PlanFailed(Exit),
    ApplyFailed(Box<Failed>),
}

/// An apply that did not succeed.
struct Failed {
    exit: Exit,
    /// The plan that was applied, or `None` for the approved one.
    plan: Option<Plan>,
    removed_before: usize,
    /// Empty unless the apply's output had to be read.
    attempts: Attempts,
}

impl<S: Steps> Rounds<'_, S> {
    /// Returns Terraform's exit code.
    pub async fn run(&mut self) -> Result<Exit> {
        if self.has_nothing_to_apply(self.approved) {
            return Ok(Exit::CLEAR);
        }
        join_all(
            self.watches
                .iter_mut()
                .map(|it| it.see_nodes(self.interrupted)),
        )
        .await;
        let mut stages = VecDeque::from(self.proposal.stages.clone());
        loop {
            self.record.rounds += 1;
            let failed = match self.round(&mut stages).await? {
                RoundEnd::Destroyed => break,
                RoundEnd::ApplyFailed(failed) => failed,
                RoundEnd::PlanFailed(exit) => return Ok(exit),
            };
            if self.interrupted.is_cancelled()
                || self.record.rounds == MOST_ROUNDS + self.record.backups.len()
                || !self.cure(&failed).await?
            {
                return Ok(failed.exit);
            }
            stages.retain_mut(|it| {
                it.targets
                    .retain(|address| !self.record.forgotten.contains(address));
                !it.targets.is_empty()
            });
        }
        let with_owner = self
            .watches
            .iter_mut()
            .filter(|it| it.outcome.scope.has_owner());
        join_all(with_owner.map(|it| it.settle(self.interrupted))).await;
        Ok(Exit::CLEAR)
    }

    /// Applies the remaining stages, then the rest.
    async fn round(&mut self, stages: &mut VecDeque<Stage>) -> Result<RoundEnd> {
        // The approved plan is stale once anything has been applied, or a node group outside state removed.
        let is_saved =
            self.record.rounds == 1 && stages.is_empty() && !self.proposal.removes_strays;
        loop {
            let stage = stages.front();
            let (is_last, is_entries) = (stage.is_none(), stage.is_some_and(|it| it.is_entries));
            let targets = stage.map_or(&[][..], |it| &it.targets);
            let plan = if is_saved {
                None
            } else {
                // A stage that cannot be planned is skipped, unless parts outside state may only go after it.
                let is_needed = is_last || (is_entries && self.proposal.removes_strays);
                match self.plan_again(targets).await? {
                    Ok(plan) => Some(plan),
                    Err(exit) if is_needed || self.interrupted.is_cancelled() => {
                        return Ok(RoundEnd::PlanFailed(exit));
                    }
                    Err(_) => {
                        self.context.console.say(&destroy::without_stage());
                        stages.pop_front();
                        continue;
                    }
                }
            };
            // Kubernetes entries go first, since their controllers may run on a node group that is outside state.
            if self.proposal.removes_strays
                && !is_entries
                && let Some(plan) = &plan
            {
                let (kinds, stop) = (&self.command.part_kinds, self.interrupted);
                let watches = self.watches.iter_mut();
                join_all(watches.map(|it| it.remove_strays(kinds, plan, stop))).await;
            }
            let removed_before = self.removed();
            let applied = self
                .apply(is_last, plan.as_ref().unwrap_or(self.approved))
                .await?;
            match applied {
                (Exit::CLEAR, _) if is_last => return Ok(RoundEnd::Destroyed),
                (Exit::CLEAR, _) => drop(stages.pop_front()),
                (exit, attempts) => {
                    return Ok(RoundEnd::ApplyFailed(Box::new(Failed {
                        exit,
                        plan,
                        removed_before,
                        attempts,
                    })));
                }
            }
        }
    }

    /// A refresh can fail for what is already gone, such as a cluster that a data source reads. The inner error is a
    /// failed plan's exit code.
    async fn plan_again(&self, targets: &[String]) -> Result<Result<Plan, Exit>> {
        let variables = &self.approved.required_variables;
        let mut exit = self.steps.plan_again(variables, targets, true).await?;
        let is_refreshed = exit == Exit::CLEAR;
        if !is_refreshed && !self.interrupted.is_cancelled() {
            self.context
                .console
                .say(&destroy::planning_without_refresh());
            exit = self.steps.plan_again(variables, targets, false).await?;
        }
        if exit != Exit::CLEAR {
            return Ok(Err(exit));
        }
        let plan = match self.steps.show().await {
            Ok(plan) => plan,
            Err(error) => return Ok(Err(exit::report(&error, &self.context.console))),
        };
        let unrefreshed = (!is_refreshed).then_some(&self.proposal.unrefreshed);
        stages::ensure_within(&plan, self.approved, unrefreshed)?;
        Ok(Ok(plan))
    }

    /// HCP Terraform refuses to apply a plan with no changes.
    fn has_nothing_to_apply(&self, plan: &Plan) -> bool {
        plan.is_empty && self.steps.remote_run().is_some()
    }

    async fn apply(&mut self, is_last_stage: bool, plan: &Plan) -> Result<(Exit, Attempts)> {
        if self.has_nothing_to_apply(plan) {
            return Ok((Exit::CLEAR, Attempts::default()));
        }
        for watch in &self.watches {
            watch.prepare_guard(is_last_stage)?;
        }

        let stop = self.interrupted.child_token();
        let may_forget = self.command.forget_kubernetes && !self.proposal.entries.is_empty();
        let attempts = Attempts::default();
        let reads_output = may_forget || self.watches.iter().any(Watch::rests_on_plan);
        let apply = async {
            let (handover, attempts) = (self.handover.path(), reads_output.then_some(&attempts));
            let applied = self.steps.apply(&plan.variables, handover, attempts).await;
            stop.cancel();
            applied
        };
        let watches = self.watches.iter_mut();
        let watches = join_all(watches.map(|it| it.run(is_last_stage, &attempts, &stop)));
        let (exit, _) = futures::join!(apply, watches);
        Ok((exit?, attempts))
    }

    /// Says whether every cause of the failure is cured, so that another round is worth its time.
    async fn cure(&mut self, failed: &Failed) -> Result<bool> {
        let is_refused =
            self.watches.iter().any(Watch::rests_on_plan) && !failed.attempts.begun.is_cancelled();
        if self.watches.is_empty() || is_refused {
            return Ok(false);
        }
        let lost = "the destroy cannot go on by itself";
        let pulled = pull_or_warn(self.steps, lost, self.context).await;
        let applied = failed.plan.as_ref().unwrap_or(self.approved);
        let stuck = crate::state::stuck(&pulled, applied).unwrap_or_default();
        let entries = BTreeSet::from_iter(self.proposal.entries.iter().map(|it| block_of(it)));
        let (in_cluster, in_aws): (Vec<_>, Vec<_>) =
            stuck.iter().partition(|it| entries.contains(&it.block));
        if !in_cluster.is_empty() && !self.command.forget_kubernetes {
            self.context.console.say(&destroy::could_forget());
            return Ok(false);
        }
        // Forget only entries whose delete was tried, since one may own something that no sweep removes.
        let mut undeletable = State::read(pulled.as_slice(), "state")
            .unwrap_or_default()
            .kubernetes_addresses();
        let tried = failed.attempts.tried.take();
        undeletable.retain(|it| self.proposal.entries.contains(it) && tried.contains(it));
        let is_tried = |stuck: &&Stuck| undeletable.iter().any(|it| block_of(it) == stuck.block);
        if stuck.is_empty()
            || !in_cluster.iter().all(is_tried)
            || !self.has_freed(&in_aws, failed.removed_before).await
            || self.interrupted.is_cancelled()
        {
            return Ok(false);
        }
        if !undeletable.is_empty() {
            self.forget(&pulled, undeletable).await?;
        }
        self.context.console.say(&destroy::going_on());
        Ok(true)
    }

    /// Whether the watches have removed something since the apply began, and nothing blocks `stuck` any more.
    async fn has_freed(&mut self, stuck: &[&Stuck], removed_before: usize) -> bool {
        let is_in = |types: &[&str], it: &Stuck| types.contains(&it.resource_type.as_str());
        if stuck
            .iter()
            .any(|it| is_in(&NETWORK, it) || is_in(&BEHIND_LEFTOVERS, it))
        {
            let watches = self.watches.iter_mut();
            join_all(watches.map(|it| it.settle(self.interrupted))).await;
        }
        let mut outcomes = Vec::from_iter(self.watches.iter().map(|it| it.outcome.clone()));
        crate::sweep::run::fleet::share_out_blockers(&mut outcomes);
        let is_clear = outcomes
            .iter()
            .all(|it| it.ending.is_success() && it.errors().next().is_none());
        let are_own_gone = self
            .watches
            .iter()
            .all(|it| it.outcome.guard_may_leave(OnFailure::Fail));
        stuck.iter().all(|it| {
            self.removed() > removed_before
                && ((is_in(&NETWORK, it) && is_clear)
                    || (is_in(&BEHIND_LEFTOVERS, it) && are_own_gone))
        })
    }

    async fn forget(&mut self, pulled: &[u8], addresses: Vec<String>) -> Result<()> {
        let backup = forgetting::save(pulled, self.stack)
            .context("cannot save a copy of state, so nothing was forgotten")?;
        // Name the backup first, since `state rm` may fail halfway.
        self.context.console.say(&prune::saved(&backup));
        self.record.backups.push(backup);
        self.steps.forget(&addresses).await?;
        self.record.forgotten.extend(addresses);
        Ok(())
    }

    fn removed(&self) -> usize {
        self.watches.iter().map(|it| it.outcome.removed.len()).sum()
    }
}
