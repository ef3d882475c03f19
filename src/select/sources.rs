//! Builds a cluster's job from state, guards, environment variables and flags.

use std::cell::RefCell;
use std::sync::Arc;

use anyhow::{Context as _, Result};
use itertools::Itertools;

use super::guards::Guards;
use super::request::Request;
use super::restrictions::{GuardRestrictions, arguments_of, invalid};
use crate::report::{Level, Notice, setup};
use crate::state::{FoundScope, Plan, State};
use crate::sweep::config::argument::{Argument, Variable};
use crate::sweep::config::settings::Settings;
use crate::sweep::config::table::{self, RESTRICTIONS};
use crate::sweep::config::{parse, variables};
use crate::sweep::model::{Job, Managed, Mode, Options, Scope};
use crate::sweep::run::tally::Tally;

pub struct Sources<'a> {
    pub request: Request<'a>,
    pub state: &'a State,
    pub plan: Option<&'a Plan>,
    /// Shared by all the clusters that the run finds in tags, so that one `max_deletions` covers them.
    pub tally: Tally,
    managed: Arc<Managed>,
    pub guards: Guards,
    notices: RefCell<Vec<Notice>>,
}

impl<'a> Sources<'a> {
    pub fn new(request: Request<'a>, state: &'a State, plan: Option<&'a Plan>) -> Result<Self> {
        let mut guards = GuardRestrictions::of_state(state)?;
        guards.extend_from_slice(&request.more.guards);
        let mut managed = plan.map_or_else(|| state.managed(), Plan::managed);
        managed.addresses.extend(request.more.managed.clone());
        managed.users.clone_from(&request.more.users);
        managed
            .not_deleted
            .extend(request.more.managed.keys().cloned());
        Ok(Self {
            request,
            state,
            plan,
            tally: Tally::default(),
            managed: Arc::new(managed),
            guards: Guards::new(guards, request.aws.region()),
            notices: RefCell::default(),
        })
    }

    /// Drops a repeat, since every cluster's job gives the same notice about the environment variables.
    pub fn note(&self, notice: Notice) {
        let mut notices = self.notices.borrow_mut();
        if !notices.contains(&notice) {
            notices.push(notice);
        }
    }

    pub fn notices(&self) -> Vec<Notice> {
        self.notices.borrow().clone()
    }

    pub fn job(&self, found: &FoundScope) -> Result<Job> {
        let mut settings = settings_in_state(found)?;
        // A guard's `assume_teardown` is about its own destruction, and not about this run.
        settings.scope.assume_teardown = false;
        let guard = found.guard.as_ref().map(|it| it.address.as_str());
        let mut settings = self.complete(settings, guard)?;
        settings.scope.shared_aliases = self.guards.shared_aliases(&settings.scope, found);
        if let Some(other) = self.guards.of_namesake(&settings.scope, found) {
            self.leave_to(&other.address, &mut settings.options);
        }
        // `off` switches off only guards and the watch of `destroy`. Other commands still remove.
        if settings.restrictions.mode == Mode::Off && self.plan.is_none() {
            settings.restrictions.mode = Mode::Delete;
        }
        Ok(settings.into_job(self.managed.clone()))
    }

    /// EKS has no cluster of an alias's name, so an alias may look dead while its cluster lives. A job for an alias alone
    /// must therefore pass the stricter proof of a name that was only found in tags.
    pub fn doubt_alias(&self, found: &FoundScope, job: &mut Job) {
        let name = job
            .scope
            .cluster_name
            .as_ref()
            .filter(|_| found.guard.is_none());
        if let Some(guard) = name.and_then(|it| self.guards.with_alias(it, found)) {
            job.scope.is_name_found = true;
            self.leave_to(&guard.address, &mut job.options);
        }
    }

    /// Turns off volumes and the other kinds with no VPC. They match by name alone, so they may be those of a cluster that
    /// `owner`, a guard's address or a VPC's id, spares.
    pub fn leave_to(&self, owner: &str, options: &mut Options) {
        let kinds = &mut options.also_remove;
        let turned_off = Vec::from_iter(kinds.extract_if(.., |kind| !kind.spec().has_vpc()));
        if !turned_off.is_empty() {
            self.note(setup::left_to_namesake(owner, &turned_off));
        }
    }

    /// This is the one place where a command's restrictions are merged. Among guards the stricter
    /// wins. A variable then replaces their mode or limit, and a flag their limit. No keep is dropped.
    pub fn complete(&self, mut settings: Settings, guard: Option<&str>) -> Result<Settings> {
        let environment = self.request.environment;
        // An alias may be another guard's name, so the guards must see the flags' aliases.
        let aliases = self.request.flags.words(&table::CLUSTER_ALIASES);
        settings
            .scope
            .aliases
            .extend(aliases.flat_map(|it| parse::name(&it)));
        settings.restrictions = settings
            .restrictions
            .and(self.guards.restrictions(&settings.scope, guard));
        settings
            .restrictions
            .keep_ids
            .extend(self.plan.into_iter().flat_map(Plan::forgotten_ids));
        let unknown = self.unknown(&settings.scope, guard);
        for (address, argument) in &unknown {
            self.note(setup::unknown_restriction(
                address,
                argument,
                Level::Warning,
            ));
        }
        let mode_of_guards = settings.restrictions.mode;
        let notice = match guard {
            Some(_) => {
                setup::overrides(&variables::apply(&mut settings, environment).map_err(invalid)?)
            }
            None => setup::restrictions(
                &variables::restrict(&mut settings, environment).map_err(invalid)?,
            ),
        };
        notice.into_iter().for_each(|it| self.note(it));
        self.request.flags.add_to(&mut settings)?;

        let mut floor = Settings::default();
        // Apply the variables again, so that no flag can raise their limit.
        variables::restrict(&mut floor, environment).map_err(invalid)?;
        if !unknown.is_empty() {
            floor.restrictions.mode = Mode::Report;
        } else if settings.restrictions.mode == Mode::Off {
            // Switching guards off must not turn a guard's `report` into a sweep.
            floor.restrictions.mode = mode_of_guards;
        }
        settings.restrictions = settings.restrictions.and(floor.restrictions);
        Ok(settings)
    }

    /// The cluster's restrictions that Terraform cannot work out and that no flag or variable gives,
    /// each with the address of its guard.
    pub fn unknown(&self, scope: &Scope, guard: Option<&str>) -> Vec<(&str, &'static Argument)> {
        let is_in_variable = |variable: &Variable| {
            let value = self.request.environment.setting(variable.name);
            value.is_some_and(|value| variables::restricts(variable, value))
        };
        let is_given = |it: &'static Argument| {
            self.request.flags.has(it) || it.variable.as_ref().is_some_and(is_in_variable)
        };
        self.guards
            .binding(scope, guard)
            .cartesian_product(RESTRICTIONS)
            .filter(|(guard, argument)| {
                guard.unknown.iter().any(|it| it == argument.name) && !is_given(argument)
            })
            .map(|(guard, argument)| (guard.address.as_str(), argument))
            .collect()
    }
}

/// The arguments of the cluster's guard, if it has one, and what else state says of the cluster.
pub fn settings_in_state(found: &FoundScope) -> Result<Settings> {
    let mut settings = match &found.guard {
        Some(guard) => arguments_of(guard)?,
        None => Settings::default(),
    };
    // Validate the region from state, since it becomes part of a host name.
    let region = found.region.as_deref().map(parse::region).transpose();
    settings.region = region
        .map_err(anyhow::Error::msg)
        .with_context(|| format!("cannot use what state says of {}", found.vpc_id))?;
    let scope = &mut settings.scope;
    scope.vpc_id.clone_from(&found.vpc_id);
    scope.cluster_name.clone_from(&found.cluster_name);
    scope.guarded_groups.clone_from(&found.security_group_ids);
    scope.cluster_created = found.cluster_created.max(scope.cluster_created);
    Ok(settings)
}
