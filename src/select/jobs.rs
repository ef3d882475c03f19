//! Turns the chosen clusters into jobs that have been checked against AWS.

use anyhow::Result;
use itertools::Itertools;

use super::choose::{Choice, choose};
use super::request::{Input, Request};
use super::sources::Sources;
use super::{connect, names, plan};
use crate::report::console::{destroy, scan};
use crate::report::{Notice, ending, usage};
use crate::state::{Fate, FoundScope};
use crate::sweep::config::table;
use crate::sweep::model::Job;
use crate::sweep::run::fleet::{self, Action};
use crate::sweep::run::outcome::Outcome;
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
    let (choice, chosen) = choose(input, &sources)?;
    // Every bad value is found before the first call.
    let drafts: Vec<Job> = chosen
        .iter()
        .map(|found| sources.job(found))
        .try_collect()?;
    let (mut jobs, is_one_of_several) = (Vec::new(), chosen.len() > 1);
    for (found, mut job) in chosen.into_iter().zip(drafts) {
        let is_stated = found.cluster_name == request.flags.cluster_name
            || request.flags.names_an_owner()
            || found.guard.is_some()
            || input.state().has_cluster_of(&found);
        job.scope.is_name_found = found.cluster_name.is_some() && !is_stated;
        // Without the flag only a guard could have such a keep, and it would mean a Service of that name.
        job.scope.is_one_of_several = is_one_of_several && request.flags.has(&table::KEEP_IDS);
        job.options.lists_network = matches!(input, Input::Vpc { .. });
        let is_watched = match (input.plan(), choice) {
            (None, _) => true,
            (Some(plan), Choice::Cluster) => plan::allows_watch(plan, &sources, &found, &mut job)?,
            (Some(plan), _) => {
                plan.effect_on(&found).vpc == Fate::Deleted
                    && plan::mode_allows_watch(&sources, &job)
            }
        };
        if !is_watched {
            continue;
        }
        let ready = match (
            ready_jobs(input, &sources, choice, &found, job).await,
            input,
        ) {
            // Trouble with AWS is no reason to stop: Terraform can still run.
            (Err(error), Input::Plan(_)) => {
                sources.note(destroy::cannot_watch(&error));
                continue;
            }
            (ready, _) => ready?,
        };
        jobs.extend(ready.into_iter().map(|ready| Selected {
            ready,
            found: found.clone(),
        }));
    }
    Ok(Selection {
        jobs,
        notices: sources.notices(),
        is_whole_vpc: choice == Choice::AllNames,
    })
}

/// A VPC with no name to choose is itself the job, for what else may be in the way.
async fn ready_jobs(
    input: Input<'_>,
    sources: &Sources<'_>,
    choice: Choice,
    found: &FoundScope,
    job: Job,
) -> Result<Vec<ReadyJob>> {
    if choice == Choice::Cluster {
        return Ok(vec![connect::check(sources, found, job, choice).await?]);
    }
    let claim = sources.request.flags.claim();
    if let Some(flag) = claim.filter(|_| !matches!(input, Input::Vpc { .. })) {
        return Err(usage(format!(
            "`{flag}` speaks for one cluster; name it with `--cluster-name`"
        )));
    }
    let vpc = connect::check(sources, found, job, choice).await?;
    let mut named = Vec::new();
    for overview in ending::succeeded(fleet::look(vec![vpc.clone()], Action::Survey).await)? {
        named.extend(names::jobs(sources, found, &vpc, &overview)?);
    }
    if choice == Choice::DeadNames {
        named.retain(|it| input.plan().is_none() || plan::mode_allows_watch(sources, &it.job));
        let surveys = ending::succeeded(fleet::look(named.clone(), Action::Survey).await)?;
        let mut is_dead = surveys.iter().map(Outcome::is_dead);
        named.retain(|_| is_dead.next() == Some(true));
        // Counted now, so that no name starts if together they would pass the limit.
        for (ready, survey) in named
            .iter_mut()
            .zip(surveys.iter().filter(|it| it.is_dead()))
        {
            ready.tally = sources.tally.clone();
            ready
                .tally
                .count(&survey.scope, survey.findings.removable().count());
        }
        let others = Vec::from_iter(surveys.into_iter().filter(|it| !it.is_dead()));
        scan::names_not_dead(&others)
            .into_iter()
            .for_each(|it| sources.note(it));
    }
    Ok(if named.is_empty() { vec![vpc] } else { named })
}
