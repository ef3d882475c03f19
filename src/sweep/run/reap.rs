//! One cluster that a run over a whole account found, and what `reap` decides to do with it.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use jiff::Timestamp;
use serde::Serialize;

use super::outcome::{Ending, Outcome};
use crate::sweep::model::{Finding, Incarnation, InstanceState, Job, Keeps, Mode, Phase, Verdict};

/// What `reap` makes of a cluster.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum ReapResult {
    Planned,
    TooYoung,
    NotInPlan,
    /// A network stays whole.
    Kept,
    CameToLife,
    /// It was planned, and is no longer provably dead.
    Unclear,
    Reaped,
    /// It was swept, and something of its own is left.
    Left,
    Failed,
}

/// What a saved plan has for one cluster.
pub struct Listed {
    pub objects: BTreeSet<Incarnation>,
    /// `None` in a plan of format 1.
    pub last_activity: Option<Timestamp>,
}

#[derive(Debug)]
pub struct Candidate {
    /// The survey of one cluster name in one VPC, or of a VPC whose names could not be read.
    pub survey: Outcome,
    /// `None` where there is nothing to decide: it lives, or has left nothing.
    pub result: Option<ReapResult>,
    /// When each of its nodes ended, of those that EC2 still lists.
    pub node_ends: BTreeMap<String, Timestamp>,
    /// The clusters in its VPC that have its name as an alias, by a guard or a saved plan.
    pub alias_of: BTreeSet<String>,
    /// It is an alias, and stays only because its cluster is too young, not chosen or not in the plan.
    pub waits_for_cluster: bool,
    /// All that its sweep may remove.
    planned: BTreeSet<Incarnation>,
    /// A saved plan lists some of its objects, and they stay because it or a cluster of its name has been active since.
    pub is_skipped: bool,
    pub sweep: Option<Outcome>,
}

impl Candidate {
    pub fn new(survey: Outcome) -> Self {
        Self {
            result: (survey.ending != Ending::Surveyed).then_some(ReapResult::Failed),
            survey,
            node_ends: BTreeMap::new(),
            alias_of: BTreeSet::new(),
            waits_for_cluster: false,
            planned: BTreeSet::new(),
            is_skipped: false,
            sweep: None,
        }
    }

    pub fn has_failed(&self) -> bool {
        self.survey.ending != Ending::Surveyed
    }

    pub fn objects(&self) -> impl Iterator<Item = &Finding> {
        self.survey
            .findings
            .iter()
            .filter(|it| it.concerns_cluster())
    }

    /// A dead cluster's objects that a sweep would remove, wait for, or fail on because something still uses them.
    pub fn leftovers(&self) -> Vec<&Finding> {
        let findings = &self.survey.findings;
        let held = BTreeSet::from_iter(self.survey.errors().flat_map(|it| &it.holds));
        let held = held.into_iter().filter_map(|key| findings.get(key));
        let mut leftovers = findings.pending(&self.survey.scope);
        leftovers.extend(held.filter(|it| it.reason.is_held_up()));
        leftovers.retain(|it| it.is_own() && self.survey.is_dead());
        leftovers
    }

    /// Its instances that are not shutting down.
    pub fn running_instances(&self) -> impl Iterator<Item = &Finding> {
        let is_running = |it: &&Finding| {
            it.object
                .try_as_instance_ref()
                .is_some_and(|it| it.state == InstanceState::Live)
        };
        self.objects().filter(is_running)
    }

    /// The nodes of a dead cluster that go on running, only because `instances` is not turned on.
    pub fn stranded_nodes(&self) -> impl Iterator<Item = &Finding> {
        self.running_instances()
            .filter(|it| it.needs_opt_in() && self.survey.is_dead())
    }

    /// When its youngest dated object was made, or its last node ended.
    pub fn last_activity(&self) -> Option<Timestamp> {
        let made = self.objects().filter_map(|it| it.object.date());
        made.chain(self.node_ends.values().copied()).max()
    }

    /// Whether something has used the name since the plan was made.
    pub fn is_active_since(&self, listed: &Listed) -> bool {
        listed.last_activity.is_some() && self.last_activity() > listed.last_activity
    }

    /// The time since EKS created the cluster or, if EKS does not have it, since its last activity.
    pub fn age(&self) -> Option<Duration> {
        let created = self.survey.status.as_ref().and_then(|it| it.created);
        let age = self
            .survey
            .looked_at
            .duration_since(created.or(self.last_activity())?);
        Some(age.try_into().unwrap_or_default())
    }

    /// With no dated object, a cluster counts as old.
    pub fn is_younger_than(&self, limit: Duration) -> bool {
        self.age().is_some_and(|age| age < limit)
    }

    pub fn plan_unless_younger_than(&mut self, limit: Duration) {
        if !self.is_younger_than(limit) {
            self.plan(|_| true);
        } else if !self.leftovers().is_empty() {
            self.result = Some(ReapResult::TooYoung);
        }
    }

    /// Plans the objects that the saved plan lists and that are still leftovers.
    pub fn plan_as_saved(&mut self, saved: Option<Listed>) {
        if self.has_failed() {
            return;
        }
        let Some(listed) = saved else {
            return self.leave_out();
        };
        let is_listed = |it: &Finding| listed.objects.contains(&it.object.incarnation());
        if self.survey.is_unclear() {
            let is_left = self.objects().any(is_listed);
            self.result = is_left.then_some(ReapResult::Unclear);
        } else if !self.survey.is_dead() {
            self.result = Some(ReapResult::CameToLife);
        } else {
            // The flags turn on each kind that the plan has, so only a cluster of the same name turns one off.
            let is_held_back = |it: &Finding| self.waits_for_cluster || it.needs_opt_in();
            let is_any_held_back = self.objects().any(|it| is_held_back(it) && is_listed(it));
            let is_active = self.is_active_since(&listed);
            self.is_skipped =
                is_any_held_back || (is_active && self.leftovers().into_iter().any(is_listed));
            if is_active {
                self.result = Some(ReapResult::TooYoung);
            } else {
                self.plan(|it| listed.objects.contains(it));
            }
        }
    }

    pub fn only_reports(&self) -> bool {
        self.survey.restrictions.mode == Mode::Report
    }

    pub fn leave_out(&mut self) {
        if !self.leftovers().is_empty() {
            self.result = Some(ReapResult::NotInPlan);
        }
    }

    fn plan(&mut self, is_allowed: impl Fn(&Incarnation) -> bool) {
        let leftovers = self.leftovers();
        if !leftovers.is_empty()
            || (self.survey.is_dead() && self.survey.findings.to_tag().next().is_some())
        {
            let all = leftovers.iter().map(|it| it.object.incarnation());
            self.planned = all.filter(is_allowed).collect();
            self.result = Some(ReapResult::Planned);
        }
    }

    pub fn planned(&self) -> impl Iterator<Item = &Finding> {
        self.objects()
            .filter(|it| self.planned.contains(&it.object.incarnation()))
    }

    /// The sweep's outcome, or else the survey's.
    pub fn outcome(&self) -> &Outcome {
        self.sweep.as_ref().unwrap_or(&self.survey)
    }

    /// The leftovers that its sweep spared only because they were not planned.
    pub fn unplanned(&self) -> impl Iterator<Item = &Finding> {
        let was_kept = |it: &Finding| {
            let before = self.survey.findings.get(&it.object.key());
            before.is_some_and(|it| it.is_own() && it.verdict() == Verdict::Keep)
        };
        let unapproved = self.sweep.iter().flat_map(Outcome::unapproved);
        unapproved.filter(move |it| !was_kept(it))
    }

    /// Its sweep may remove only what is planned.
    pub fn job(&self) -> Job {
        let mut job = self.survey.job();
        job.restrictions.only = Some(self.planned.clone());
        job
    }

    pub fn note_sweep(&mut self, outcome: Outcome) {
        self.sweep = Some(outcome);
        self.result = Some(self.result_of_sweep());
    }

    fn result_of_sweep(&self) -> ReapResult {
        let outcome = self.outcome();
        match outcome.ending {
            Ending::Failed(_) | Ending::Interrupted => ReapResult::Failed,
            _ if outcome.is_unclear() => ReapResult::Unclear,
            _ if outcome
                .status
                .as_ref()
                .is_some_and(|it| it.phase != Phase::Gone) =>
            {
                ReapResult::CameToLife
            }
            // Someone has tagged its VPC since it was planned.
            _ if Keeps::of(&outcome.restrictions).cover_cluster(&outcome.scope) => {
                ReapResult::NotInPlan
            }
            Ending::Clear if self.unplanned().next().is_none() => ReapResult::Reaped,
            _ => ReapResult::Left,
        }
    }
}
