//! Turns the chosen clusters into jobs that have been checked against AWS.

use anyhow::Result;
use itertools::Itertools;

use super::choose::{Choice, choose};
use super::request::{Input, Request};
use super::sources::Sources;
use super::{connect, names, namesakes, plan};
use crate::report::console::{destroy, scan};
use crate::report::{Notice, ending, usage};
use crate::state::{Fate, FoundScope};
use crate::sweep::config::table;
use crate::sweep::model::{Job, Mode, Scope};
use crate::sweep::run::fleet::{self, Action};
use crate::sweep::run::sweeper::ReadyJob;

pub struct Selection {
    pub jobs: Vec<Selected>,
    pub notices: Vec<Notice>,
    /// The jobs are all the names in a VPC, alive or not.
    pub is_whole_vpc: bool,
}

pub struct Selected {
    pub ready: ReadyJob,
    /// What state says of the cluster, or of its VPC.
    pub found: FoundScope,
}

impl Selection {
    pub fn ready_jobs(&self) -> Vec<ReadyJob> {
        self.jobs.iter().map(|it| it.ready.clone()).collect()
    }
}

pub async fn jobs(input: Input<'_>, request: Request<'_>) -> Result<Selection> {
    let sources = Sources::new(request, input.state(), input.plan())?;
    let chosen = choose(input, &sources)?;
    // Every bad value is found before the first call.
    let drafts: Vec<Job> = chosen
        .iter()
        .map(|(_, found)| sources.job(found))
        .try_collect()?;
    let count =
        |wanted: fn(Choice) -> bool| chosen.iter().filter(|(choice, _)| wanted(*choice)).count();
    let is_one_of_several = count(|it| it != Choice::EndedNames) > 1;
    let is_whole_vpc = count(|it| it == Choice::AllNames) > 0;
    let in_state = Vec::from_iter(
        drafts
            .iter()
            .map(|it| it.scope.clone())
            .filter(Scope::has_owner),
    );
    // A guard that only reports, or is off, also forbids removals for the other names found in its VPC.
    let reporting = drafts
        .iter()
        .filter(|it| it.restrictions.mode != Mode::Delete);
    let read_only_vpcs = Vec::from_iter(reporting.map(|it| it.scope.vpc_id.clone()));
    let mut jobs = Vec::new();
    for ((choice, found), mut job) in chosen.into_iter().zip(drafts) {
        let is_stated = found.cluster_name == request.flags.cluster_name
            || request.flags.names_an_owner()
            || found.guard.is_some()
            || input.state().has_cluster_of(&found);
        job.scope.is_name_found = found.cluster_name.is_some() && !is_stated;
        // Only `--keep-id` can name a whole cluster. In a guard, the same keep would mean a Service of that name.
        job.scope.is_one_of_several = is_one_of_several && request.flags.has(&table::KEEP_IDS);
        job.options.lists_network = matches!(input, Input::Vpc { .. });
        let is_watched = match (input.plan(), choice) {
            (None, _) => true,
            (Some(plan), Choice::Cluster) => plan::allows_watch(plan, &sources, &found, &mut job)?,
            (Some(_), Choice::EndedNames) => !read_only_vpcs.contains(&found.vpc_id),
            (Some(plan), _) => {
                plan.effect_on(&found).vpc == Fate::Deleted
                    && plan::mode_allows_watch(&sources, &job)
            }
        };
        if !is_watched {
            continue;
        }
        let ready = ready_jobs(input, &sources, choice, &found, job, &in_state).await;
        let ready = match ready {
            // The job of the cluster that state names in this VPC has already reported this error.
            Err(_)
                if choice == Choice::EndedNames
                    && in_state.iter().any(|it| it.vpc_id == found.vpc_id) =>
            {
                continue;
            }
            // Trouble with AWS is no reason to stop: Terraform can still run.
            Err(error) if input.plan().is_some() => {
                sources.note(destroy::cannot_watch(&error));
                continue;
            }
            ready => ready?,
        };
        for mut ready in ready {
            sources.doubt_alias(&found, &mut ready.job);
            namesakes::heed_kept_vpcs(&sources, &mut ready).await;
            jobs.push(Selected {
                ready,
                found: found.clone(),
            });
        }
    }
    if input.plan().is_some() && jobs.is_empty() && sources.notices().is_empty() {
        sources.note(destroy::no_scope());
    }
    Ok(Selection {
        jobs,
        notices: sources.notices(),
        is_whole_vpc,
    })
}

/// The checked jobs for one choice. If tags name no cluster, the job is the VPC itself, to report its blockers.
async fn ready_jobs(
    input: Input<'_>,
    sources: &Sources<'_>,
    choice: Choice,
    found: &FoundScope,
    job: Job,
    in_state: &[Scope],
) -> Result<Vec<ReadyJob>> {
    if choice == Choice::Cluster {
        return Ok(vec![connect::check(sources, found, job, choice).await?]);
    }
    let flag = sources.request.flags.flag_for_one_cluster();
    if let Some(flag) = flag.filter(|_| !matches!(input, Input::Vpc { .. })) {
        return Err(usage(format!(
            "`{flag}` applies to one cluster; name it with `--cluster-name`"
        )));
    }
    let vpc = connect::check(sources, found, job, choice).await?;
    let mut named = Vec::new();
    for overview in ending::succeeded(fleet::look(vec![vpc.clone()], Action::Survey).await)? {
        named.extend(names::jobs(sources, found, &vpc, &overview)?);
    }
    if choice != Choice::AllNames {
        let is_in_state = |name: &String| in_state.iter().any(|it| !it.is_other_cluster(name));
        named.retain(|it| !it.job.scope.cluster_name.iter().any(is_in_state));
        named.retain(|it| input.plan().is_none() || plan::mode_allows_watch(sources, &it.job));
        named = ending_clusters(named, choice, sources, in_state).await?;
    }
    Ok(if named.is_empty() && choice != Choice::EndedNames {
        vec![vpc]
    } else {
        named
    })
}

/// The named clusters to clean up. With no plan, those that are dead. Under a plan, each is judged again during the
/// apply, and nothing of it is removed until it is dead.
async fn ending_clusters(
    named: Vec<ReadyJob>,
    choice: Choice,
    sources: &Sources<'_>,
    in_state: &[Scope],
) -> Result<Vec<ReadyJob>> {
    let surveys = ending::succeeded(fleet::look(named.clone(), Action::Survey).await)?;
    let (mut ending, mut others) = (Vec::new(), Vec::new());
    for (mut ready, survey) in named.into_iter().zip(surveys) {
        let has_neighbour_in_state = in_state.iter().any(|it| it.vpc_id == survey.scope.vpc_id);
        let ends = match (sources.plan, choice) {
            (None, _) => survey.is_dead(),
            (Some(_), Choice::EndedNames) => {
                plan::ends_nodes(&survey)
                    || (!has_neighbour_in_state && plan::deletes_network(&survey))
            }
            (Some(_), _) => true,
        };
        if !ends {
            others.push(survey);
            continue;
        }
        ready.job.options.needs_dead_cluster = !survey.is_dead();
        ready.tally = sources.tally.clone();
        if survey.is_dead() {
            // Count now, so that no sweep starts if together they would exceed `max_deletions`.
            ready
                .tally
                .count(&survey.scope, survey.findings.removable().count());
        }
        ending.push(ready);
    }
    if let Some(notice) = scan::names_not_dead(&others).filter(|_| sources.plan.is_none()) {
        sources.note(notice);
    }
    Ok(ending)
}
