//! Works out and prints all that `destroy` may do besides Terraform's plan, before the user is asked to approve.

use std::collections::BTreeMap;

use anyhow::{Context as _, Result, ensure};
use itertools::Itertools;
use serde_json::Map;

use super::command::Destroy;
use super::stages::Stage;
use super::steps::{Steps, pull_or_warn, pull_quietly};
use super::watch::Watched;
use super::{forgetting, guards, stages};
use crate::report::console::destroy;
use crate::select::{self, Input};
use crate::shell::context::Context;
use crate::state::{Fate, FoundScope, Plan, State, find_scopes};
use crate::sweep::model::{Caller, Class, Restrictions};
use crate::sweep::run::fleet::Action;
use crate::sweep::run::outcome::Outcome;

#[derive(Default)]
pub struct Proposal {
    pub watched: Vec<Watched>,
    /// What each guard that the plan deletes is told, by its key in the handover.
    pub guards: BTreeMap<String, Restrictions>,
    /// The Kubernetes and Helm entries that the plan deletes, and that provably live in a cluster
    /// which it deletes too or which is gone.
    pub entries: Vec<String>,
    /// The applies that come before the rest, in order.
    pub stages: Vec<Stage>,
    /// State as it was before the plan's refresh, where there are stages.
    pub unrefreshed: State,
    /// Node groups or Fargate profiles outside state may go.
    pub removes_strays: bool,
}

impl Proposal {
    /// For a plan that Terraform can apply but not show. No sweep runs beside it, and guards do their own work. An
    /// ordinary plan of everything evaluates their blocks, whose keeps must hold.
    pub async fn of_unshown(
        command: &Destroy,
        steps: &impl Steps,
        context: &Context,
    ) -> Result<Self> {
        let state = pull_quietly(steps).await;
        if state.is_some_and(|it| it.all_guards().is_empty()) {
            return Ok(Self::default());
        }
        ensure!(steps.remote_run().is_none(), destroy::CANNOT_SHOW_REMOTE);
        let evaluated = steps
            .evaluate(&Map::new(), &[])
            .await
            .context(destroy::CANNOT_SHOW)?;
        let blocks = guards::of_evaluated(&evaluated)?;
        let more = guards::gather(&evaluated, blocks, command.shim.as_ref())?;
        let request = context
            .request(&command.scope, &command.aws)
            .bound_by(&more);
        Ok(Self {
            guards: select::guard::handed_over(&evaluated, request, |_| true, false)?,
            ..Self::default()
        })
    }

    pub async fn of(
        command: &Destroy,
        plan: &Plan,
        steps: &impl Steps,
        slots: usize,
        context: &Context,
    ) -> Result<Self> {
        let console = &context.console;
        let blocks = guards::of_blocks(plan, steps).await?;
        let more = guards::gather(plan, blocks, command.shim.as_ref())?;
        let request = context
            .request(&command.scope, &command.aws)
            .bound_by(&more);
        let (deleted, is_remote) = (plan.deleted_addresses(), steps.remote_run().is_some());
        let guards =
            select::guard::handed_over(plan, request, |it| deleted.contains(it), is_remote)?;
        let selected = context.select(Input::Plan(plan), request).await?.jobs;
        let mut watched: Vec<_> = selected
            .into_iter()
            .map(|it| Watched::new(it, plan))
            .try_collect()?;

        if is_remote {
            console.say(&destroy::runs_remotely());
            watched.retain(|it| it.stand_in.is_none());
        }
        let has_entries = !plan.prior_state.kubernetes_addresses().is_empty();
        let with_owner = || watched.iter().filter(|it| it.ready.job.scope.has_owner());
        for Watched { ready, guard, .. } in with_owner() {
            console.say(&destroy::watching(
                &ready.job,
                &ready.client.caller.region,
                guard.as_deref(),
            ));
        }
        // A look that fails finds nothing here, and the watch reports the failure.
        let to_survey = with_owner().filter(|it| it.doomed_cluster.is_some() || has_entries);
        let jobs = to_survey.clone().map(|it| it.ready.clone()).collect();
        let surveys = Vec::from_iter(to_survey.zip(context.look(jobs, Action::Survey).await));
        let doomed = surveys.iter().filter(|(it, _)| it.doomed_cluster.is_some());
        let doomed = Vec::from_iter(doomed.map(|(_, survey)| survey));
        for survey in &doomed {
            console.say(&destroy::strays(survey, &command.part_kinds));
        }

        let mut ending = Vec::new();
        for (watched, survey) in surveys.iter().filter(|_| has_entries) {
            let is_gone = forgetting::obstacle(survey, &plan.prior_state).is_none();
            if is_gone || will_be_deleted(watched, survey, command, context).await {
                ending.extend(survey.cluster());
            }
        }
        let entries = entries_in(
            &ending,
            plan,
            steps,
            command.scope.vpc_id.is_some(),
            context,
        )
        .await;
        let waiting_guards = watched.iter().filter(|it| it.stand_in.is_some()).count();
        let clusters = stages::clusters_first(&doomed, plan, slots.saturating_sub(waiting_guards));
        let removes_strays = !doomed.is_empty() && !command.part_kinds.is_empty();
        let entries_first = match entries.as_slice() {
            _ if doomed.is_empty() => Vec::new(),
            // No entry is known to be in the cluster, and any may need a node group that is outside state.
            [] if removes_strays => {
                let mut all = plan.prior_state.kubernetes_addresses();
                all.retain(|it| deleted.contains(it.as_str()));
                all
            }
            _ => entries.clone(),
        };
        console.say(&destroy::in_stages(&entries_first, &clusters));
        if command.forget_kubernetes {
            console.say(&destroy::may_forget(&entries));
        }
        let stages = stages::in_order(&entries_first, &clusters);
        let unrefreshed = match stages.is_empty() {
            true => State::default(),
            false => pull_quietly(steps).await.unwrap_or_default(),
        };
        Ok(Self {
            stages,
            unrefreshed,
            removes_strays,
            watched,
            guards,
            entries,
        })
    }
}

/// Whether the plan deletes the cluster, and EKS is not known to refuse: it has no deletion protection, and no part
/// outside state that stays.
async fn will_be_deleted(
    watched: &Watched,
    survey: &Outcome,
    command: &Destroy,
    context: &Context,
) -> bool {
    let is_free = |it: &Outcome| {
        it.status.is_some() && !it.errors().any(|it| it.class == Class::HoldsCluster)
    };
    if watched.doomed_cluster.is_none() {
        return false;
    }
    if is_free(survey) {
        return true;
    }
    let mut ready = watched.ready.clone();
    ready.job.options.also_remove.extend(&command.part_kinds);
    let without_strays = context.look(vec![ready], Action::Survey).await;
    without_strays.iter().all(is_free)
}

/// The Kubernetes and Helm resources that the plan deletes and that are provably in `clusters`. Only raw state records
/// a resource's provider configuration, so this is empty if state cannot be pulled.
async fn entries_in(
    clusters: &[(&str, &Caller)],
    plan: &Plan,
    steps: &impl Steps,
    is_named_by_user: bool,
    context: &Context,
) -> Vec<String> {
    if clusters.is_empty() {
        return Vec::new();
    }
    let lost = "Kubernetes and Helm entries get no apply of their own, and none is forgotten";
    let pulled = pull_or_warn(steps, lost, context).await;
    let state = State::read(pulled.as_slice(), "state").unwrap_or_default();
    // If state refers to a cluster that it does not manage and that stays, any entry may be in that cluster.
    let is_accounted_for = |it: &FoundScope| {
        it.cluster_name
            .as_deref()
            .is_none_or(|name| clusters.iter().any(|(own, _)| *own == name))
            || plan.effect_on(it).cluster != Fate::NotInState
    };
    let is_sure = state.knows_configurations()
        && find_scopes(&plan.prior_state, None).is_ok_and(|all| all.iter().all(is_accounted_for));
    let deleted = plan.deleted_addresses();
    let mut entries = state.addresses_in_clusters(clusters, is_named_by_user);
    entries.retain(|address| is_sure && deleted.contains(address.as_str()));
    entries
}
