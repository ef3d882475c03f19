//! From state and flags to scopes that have been checked against AWS. This file chooses the scopes.

pub mod census;
mod confirm;
mod drafts;
pub mod job;

use std::cell::RefCell;

use anyhow::{Result, bail};

use crate::cli::flags::AwsFlags;
use crate::cli::scope_flags::ScopeFlags;
use crate::report::Notice;
use crate::report::console::scan;
use crate::shell::context::Context;
use crate::state::{FoundScope, Plan, State, find_scopes};
use crate::sweep::model::Phase;
use job::Job;

pub use drafts::{Draft, stored_settings};

const NO_SCOPE: &str = "state names no cluster; give `--vpc-id` and `--cluster-name`, or run `scan --vpc-id` alone to find the names";

/// Turns what the user gave into jobs.
pub struct Resolver<'a> {
    context: &'a Context,
    state: &'a State,
    flags: &'a ScopeFlags,
    aws: &'a AwsFlags,
    /// Only a plan shows the configuration.
    plan: Option<&'a Plan>,
    /// The variables are the same for every scope, so each notice of them is given once.
    said: RefCell<Vec<Notice>>,
}

impl<'a> Resolver<'a> {
    pub fn new(
        context: &'a Context,
        state: &'a State,
        flags: &'a ScopeFlags,
        aws: &'a AwsFlags,
    ) -> Self {
        Self {
            context,
            state,
            flags,
            aws,
            plan: None,
            said: RefCell::default(),
        }
    }

    pub fn of_plan(
        context: &'a Context,
        plan: &'a Plan,
        flags: &'a ScopeFlags,
        aws: &'a AwsFlags,
    ) -> Self {
        Self {
            plan: Some(plan),
            ..Self::new(context, &plan.prior_state, flags, aws)
        }
    }

    /// The scopes in state that the flags select.
    pub fn found(&self) -> Result<Vec<FoundScope>> {
        let (state, name) = (self.state, self.flags.cluster_name.as_deref());
        let Some(vpc_id) = &self.flags.vpc_id else {
            return find_scopes(state, name);
        };
        let mut found = match find_scopes(state, name) {
            // State is sound and only lacks this cluster, which the flags describe in full.
            Err(_) if name.is_some() && find_scopes(state, None).is_ok() => Vec::new(),
            found => found?,
        };
        found.retain(|scope| scope.vpc_id == *vpc_id);
        Ok(found)
    }

    /// Every selected scope, or the one that the flags alone describe. Never none.
    pub async fn jobs(&self) -> Result<Vec<Job>> {
        let found = self.found()?;
        let drafts = match &self.flags.vpc_id {
            Some(vpc_id) if found.is_empty() => {
                vec![self.bare(vpc_id, self.flags.cluster_name.as_deref())?]
            }
            None if found.is_empty() => bail!(NO_SCOPE),
            _ => self.drafts(&found)?,
        };
        let mut jobs = Vec::new();
        for draft in drafts {
            jobs.push(self.confirm(draft).await?);
        }
        Ok(jobs)
    }

    /// As [`Self::jobs`]. Where state has a VPC and no cluster, as after most failed destroys, the
    /// scopes are that VPC's dead names.
    pub async fn jobs_or_dead_names(&self) -> Result<Vec<Job>> {
        let networks = self.networks()?;
        match (networks.as_slice(), &self.flags.cluster_name) {
            ([network], Some(name)) => Ok(vec![
                self.confirm(self.draft(&self.state.for_cluster(network, name))?)
                    .await?,
            ]),
            ([_, ..], None) if !self.flags.names_an_owner() => {
                let mut jobs = Vec::new();
                for network in &networks {
                    jobs.extend(self.dead_names_in(network).await?);
                }
                Ok(jobs)
            }
            _ => self.jobs().await,
        }
    }

    /// The selected VPCs of a state that names no cluster.
    pub fn networks(&self) -> Result<Vec<FoundScope>> {
        let is_nameless = find_scopes(self.state, None).is_ok_and(|found| found.is_empty());
        let mut networks = self.state.networks()?;
        networks.retain(|it| {
            is_nameless && self.flags.vpc_id.as_ref().is_none_or(|id| *id == it.vpc_id)
        });
        Ok(networks)
    }

    /// With no dead name, the VPC itself, for what else may be in the way.
    pub async fn dead_names_in(&self, network: &FoundScope) -> Result<Vec<Job>> {
        let vpc = self.confirm_vpc(self.draft(network)?).await?;
        let (mut dead, mut others) = (Vec::new(), Vec::new());
        for mut job in census::clusters(&vpc, &census::survey(&vpc, self.context).await?) {
            let in_state = self.state.for_cluster(
                network,
                job.scope.cluster_name.as_deref().unwrap_or_default(),
            );
            job.scope.guarded_groups.extend(in_state.security_group_ids);
            let survey = census::survey(&job, self.context).await?;
            match &survey.status {
                Some(status) if status.phase == Phase::Gone => dead.push(job),
                _ => others.push(survey),
            }
        }
        self.context.console.say(&scan::names_not_dead(&others));
        Ok(if dead.is_empty() { vec![vpc] } else { dead })
    }
}
