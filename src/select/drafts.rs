//! A scope's settings, from state, the configuration, the variables and the flags. It calls no AWS.

use std::time::Duration;

use anyhow::{Context as _, Result, anyhow, bail};
use serde_json::json;

use super::Resolver;
use crate::report::command::PROGRAM;
use crate::report::console::{Printout, scan};
use crate::report::{Notice, setup};
use crate::select::job::Job;
use crate::shell::exit::usage;
use crate::state::{FoundScope, StoredGuard, block_of, names_passed_over};
use crate::sweep::cloud::client::Client;
use crate::sweep::config::argument::Argument;
use crate::sweep::config::settings::{Invalid, Mode, Settings};
use crate::sweep::config::stored::Arguments;
use crate::sweep::config::table::ARGUMENTS;
use crate::sweep::config::variables::Environment;
use crate::sweep::config::{table, variables};

/// A scope as state and flags describe it.
pub struct Draft {
    /// `assume_teardown` is set only by a flag or a variable, which speak for this run.
    pub settings: Settings,
    /// The guard's own `assume_teardown`. It speaks for the guard's destruction and nothing else.
    pub guard_assumes_teardown: bool,
    /// `report` in the guard or the environment. `off` is for guards alone, and lifts nothing.
    only_reports: bool,
    pub(super) account_id: Option<String>,
}

impl Draft {
    fn mode(&self) -> Mode {
        if self.only_reports {
            Mode::Report
        } else {
            Mode::Delete
        }
    }

    pub(super) fn into_job(self, client: Client) -> Job {
        Job {
            client,
            mode: self.mode(),
            scope: self.settings.scope,
            limits: self.settings.limits,
            start_up: Duration::ZERO,
        }
    }
}

impl Resolver<'_> {
    pub fn drafts(&self, found: &[FoundScope]) -> Result<Vec<Draft>> {
        if let Some(flag) = self.flags.claim().filter(|_| found.len() > 1) {
            return Err(usage(format!(
                "state has {} clusters, and `{flag}` speaks for one; choose it with `--cluster-name`",
                found.len()
            )));
        }
        let passed_over = names_passed_over(self.state, found);
        if !passed_over.is_empty() && self.flags.cluster_name.is_none() {
            self.context
                .console
                .say(&scan::names_passed_over(&passed_over));
        }
        found.iter().map(|scope| self.draft(scope)).collect()
    }

    pub fn draft(&self, found: &FoundScope) -> Result<Draft> {
        let draft = self.complete(stored_settings(found)?, found.guard.as_ref())?;
        Ok(Draft {
            account_id: found.account_id.clone(),
            ..draft
        })
    }

    /// A scope that state knows nothing of. What state manages is spared all the same.
    pub fn bare(&self, vpc_id: &str, cluster_name: Option<&str>) -> Result<Draft> {
        let mut settings = Settings::default();
        settings.scope.vpc_id = vpc_id.to_owned();
        settings.scope.cluster_name = cluster_name.map(str::to_owned);
        self.complete(settings, None)
    }

    /// What a guard would go by if it ran by itself, and what its block and the flags make of that.
    pub fn guard_alone_and_restricted(&self, guard: &StoredGuard) -> Result<(Settings, Settings)> {
        let mut alone = arguments_of(guard)?.parse().map_err(invalid)?;
        let mut meant = alone.clone();
        self.add_configured(&mut meant, Some(guard))?;
        for settings in [&mut alone, &mut meant] {
            variables::apply(settings, &self.context.environment).map_err(invalid)?;
        }
        let mut flagged = Settings::default();
        self.flags.add_to(&mut flagged)?;
        meant.restrict_as(flagged);
        Ok((alone, meant))
    }

    pub fn environment(&self) -> &Environment {
        &self.context.environment
    }

    /// A whole VPC, with no cluster in mind.
    pub fn whole_vpc(&self, vpc_id: &str, client: Client) -> Result<Job> {
        Ok(self.bare(vpc_id, None)?.into_job(client))
    }

    /// What the variables and the flags say of every cluster.
    pub fn everywhere(&self) -> Result<Settings> {
        let draft = self.bare("", None)?;
        Ok(Settings {
            mode: draft.mode(),
            ..draft.settings
        })
    }

    /// Adds what state, the variables and the flags say.
    fn complete(&self, mut settings: Settings, guard: Option<&StoredGuard>) -> Result<Draft> {
        let unknown = self.add_configured(&mut settings, guard)?;
        let (environment, mut stored_mode) = (&self.context.environment, settings.mode);
        let guard_assumes_teardown = std::mem::take(&mut settings.scope.assume_teardown);
        settings.scope.managed = self.state.managed_ids();
        let notice = if guard.is_some() {
            setup::overrides(&variables::apply(&mut settings, environment).map_err(invalid)?)
        } else {
            // What a guard keeps in this VPC stays, under whichever name it is found.
            for guard in self.state.guards_in(&settings.scope.vpc_id) {
                let stored = arguments_of(&guard)?.parse().map_err(invalid)?;
                if settings
                    .scope
                    .cluster_name
                    .as_ref()
                    .is_some_and(|name| stored.scope.is_named(name))
                {
                    settings.restrict_as(stored);
                    stored_mode = settings.mode;
                } else {
                    settings.scope.keep_as(stored.scope);
                }
            }
            setup::restrictions(&variables::restrict(&mut settings, environment).map_err(invalid)?)
        };
        if !unknown.is_empty() {
            settings.mode = Mode::Report;
        }
        for notice in notice.into_iter().chain(unknown) {
            if !self.said.borrow().contains(&notice) {
                self.context.console.say(&Printout::of_notices([&notice]));
                self.said.borrow_mut().push(notice);
            }
        }
        let is_bound = environment.setting(table::MAX_DELETIONS_VARIABLE).is_some();
        let bound = settings.limits.max_deletions.filter(|_| is_bound);
        self.flags.add_to(&mut settings)?;
        settings.limits.max_deletions =
            settings.limits.max_deletions.into_iter().chain(bound).min();
        let only_reports = matches!(
            (stored_mode, settings.mode),
            (_, Mode::Report) | (Mode::Report, Mode::Off)
        );
        Ok(Draft {
            settings,
            guard_assumes_teardown,
            only_reports,
            account_id: None,
        })
    }

    /// Restrictions outlive a failed run: the block stays in the configuration when the guard has left
    /// state. Returns a notice for each that cannot be worked out, and that no flag or variable gives.
    fn add_configured(
        &self,
        settings: &mut Settings,
        stored: Option<&StoredGuard>,
    ) -> Result<Vec<Notice>> {
        let mut unknown = Vec::new();
        for guard in self.plan.iter().flat_map(|plan| &plan.guards) {
            let binds = match stored {
                Some(stored) => block_of(&stored.address) == guard.address,
                None => {
                    !self.state.has_whole_block(&guard.address)
                        && guard
                            .vpc_id
                            .as_ref()
                            .is_none_or(|id| *id == settings.scope.vpc_id)
                }
            };
            if !binds {
                continue;
            }
            let mut arguments = Arguments(guard.known.clone());
            arguments
                .0
                .insert(table::VPC_ID.name.to_owned(), json!(settings.scope.vpc_id));
            settings.restrict_as(arguments.parse().map_err(invalid)?);
            let is_given = |it: &&'static Argument| {
                self.flags.has(it)
                    || it.variable.as_ref().is_some_and(|it| {
                        self.context
                            .environment
                            .setting(it.name)
                            .is_some_and(|value| variables::restricts(it, value))
                    })
            };
            let lacking = ARGUMENTS
                .iter()
                .copied()
                .filter(|it| stored.is_none() && guard.unknown.contains(&it.name) && !is_given(it));
            unknown.extend(
                lacking.map(|argument| setup::unknown_restriction(&guard.address, argument)),
            );
        }
        Ok(unknown)
    }
}

/// The guard's arguments, or what state shows where there is no guard.
pub fn stored_settings(found: &FoundScope) -> Result<Settings> {
    let mut arguments = found
        .guard
        .as_ref()
        .map_or(Ok(Arguments::default()), arguments_of)?;
    for (argument, value) in [
        (&table::VPC_ID, json!(found.vpc_id)),
        (&table::CLUSTER_NAME, json!(found.cluster_name)),
        (&table::SECURITY_GROUP_IDS, json!(found.security_group_ids)),
        (&table::REGION, json!(found.region)),
    ] {
        arguments.0.insert(argument.name.to_owned(), value);
    }
    let parsed = arguments.parse().map_err(invalid);
    let mut settings =
        parsed.with_context(|| format!("cannot use what state says of {}", found.vpc_id))?;
    settings.scope.cluster_created = found.cluster_created;
    Ok(settings)
}

/// What this release cannot read of a guard may be a restriction.
fn arguments_of(guard: &StoredGuard) -> Result<Arguments> {
    if let Some(unknown) = &guard.unknown {
        bail!(
            "`{}` has {unknown} in state, which this release does not know; upgrade {PROGRAM} to the provider's version",
            guard.address
        );
    }
    Ok(Arguments(
        guard.attributes.as_object().cloned().unwrap_or_default(),
    ))
}

fn invalid(problems: Vec<Invalid>) -> anyhow::Error {
    let problems = problems
        .iter()
        .map(|invalid| format!("invalid `{}`: {}", invalid.name, invalid.problem));
    anyhow!(Vec::from_iter(problems).join(" "))
}
