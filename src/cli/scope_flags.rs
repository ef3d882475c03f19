//! The guard's arguments as flags, made from their table.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf, absolute};

use anyhow::Result;
use clap::{Arg, ArgAction, ArgMatches, Args, Command, FromArgMatches, ValueHint};

use super::flags::AwsFlags;
use crate::report::text;
use crate::shell::exit::usage;
use crate::sweep::config::argument::{Argument, Bearing, Flag, Item, Shape, Syntax};
use crate::sweep::config::parse;
use crate::sweep::config::settings::Settings;
use crate::sweep::config::table::{self, ARGUMENTS};
use crate::sweep::model::{Kind, Scope};

#[derive(Clone, Default)]
pub struct ScopeFlags {
    pub vpc_id: Option<String>,
    pub cluster_name: Option<String>,
    /// In the table's order.
    given: Vec<(&'static Argument, &'static Flag, Item)>,
}

/// Only the flags that hold for any cluster.
pub struct CommonFlags(pub ScopeFlags);

/// The ids of all the other flags.
pub fn of_one_cluster() -> impl Iterator<Item = &'static str> {
    flags()
        .filter(|(_, flag)| flag.bearing != Bearing::AppliesToAll)
        .map(|(it, _)| it.name)
}

/// Only the flags that turn kinds on.
pub struct KindFlags(ScopeFlags);

impl KindFlags {
    /// A scope that has nothing else. Any name of a profile calls for the same policy.
    pub fn scope(&self) -> Scope {
        let words = |of| self.0.words(of);
        Scope {
            also_remove: words(&table::ALSO_REMOVE)
                .filter_map(|word| parse::any_kind(&word).ok())
                .collect(),
            instance_profile_names: words(&table::INSTANCE_PROFILE_NAMES).collect(),
            ..Scope::default()
        }
    }
}

impl ScopeFlags {
    pub fn naming(vpc_id: Option<String>, cluster_name: Option<String>) -> Self {
        Self {
            vpc_id,
            cluster_name,
            given: Vec::new(),
        }
    }

    /// Takes out the kinds that only a plan can unlock, which [`Self::check`] refuses.
    pub fn take_kinds_needing_plan(&mut self) -> BTreeSet<Kind> {
        let kind = |(argument, _, item): &(&Argument, &Flag, Item)| {
            parse::any_kind(&item.word())
                .ok()
                .filter(|kind| argument.name == table::ALSO_REMOVE.name && kind.spec().needs_plan())
        };
        self.given
            .extract_if(.., |given| kind(given).is_some())
            .filter_map(|given| kind(&given))
            .collect()
    }

    pub fn has(&self, argument: &'static Argument) -> bool {
        self.word(argument).is_some()
    }

    /// Bad values are a usage error, before anything is read.
    pub fn check(&self, aws: &AwsFlags) -> Result<()> {
        let mut settings = Settings::default();
        let vpc = self.vpc_id.iter().map(|it| (&table::VPC_ID, it));
        let name = self
            .cluster_name
            .iter()
            .map(|it| (&table::CLUSTER_NAME, it));
        let regions = aws.regions.iter().map(|it| (&table::REGION, it));
        for (argument, word) in vpc.chain(name).chain(regions) {
            if let Some(flag) = &argument.flag {
                add(&mut settings, argument, flag, &Item::Text(word.clone()))?;
            }
        }
        self.add_to(&mut settings)
    }

    /// Whether anything but the VPC says whose leftovers are meant.
    pub fn names_an_owner(&self) -> bool {
        let owners = [
            &table::CLUSTER_NAME,
            &table::SECURITY_GROUP_IDS,
            &table::OWNER_TAGS,
        ];
        owners.into_iter().any(|it| self.word(it).is_some())
    }

    /// The first flag that makes a claim about one cluster, and would be wrong for any other.
    pub fn claim(&self) -> Option<String> {
        let (_, flag, _) = self
            .given
            .iter()
            .find(|(_, flag, _)| flag.bearing == Bearing::ClaimsOne)?;
        Some(format!("--{}", flag.long))
    }

    pub fn report_path(&self) -> Option<PathBuf> {
        self.word(&table::REPORT_PATH).map(PathBuf::from)
    }

    /// `files` are the command's others, which it reads or writes.
    pub fn check_report_spares<'a>(
        &self,
        files: impl IntoIterator<Item = &'a PathBuf>,
    ) -> Result<()> {
        let Some(report) = self.report_path() else {
            return Ok(());
        };
        // One that is yet to be written has no canonical path.
        let place = |path: &Path| path.canonicalize().or_else(|_| absolute(path)).ok();
        match files.into_iter().find(|it| place(it) == place(&report)) {
            Some(file) => Err(usage(format!(
                "`--report-path` would overwrite {}; give another file",
                file.display()
            ))),
            None => Ok(()),
        }
    }

    /// Lists grow and limits are replaced. No keep is ever dropped.
    pub fn add_to(&self, settings: &mut Settings) -> Result<()> {
        let mut added = self
            .given
            .iter()
            .filter(|(_, flag, _)| flag.bearing != Bearing::Selects);
        added.try_for_each(|(argument, flag, item)| add(settings, argument, flag, item))
    }

    fn words(&self, of: &'static Argument) -> impl Iterator<Item = String> {
        let given = self.given.iter().filter(|(it, ..)| it.name == of.name);
        given.map(|(_, _, item)| item.word())
    }

    fn word(&self, of: &'static Argument) -> Option<String> {
        self.words(of).next()
    }
}

fn add(settings: &mut Settings, argument: &Argument, flag: &Flag, item: &Item) -> Result<()> {
    (argument.add)(settings, item)
        .map_err(|problem| usage(format!("invalid `--{}`: {problem}", flag.long)))
}

/// `--region` stands with the other flags for AWS.
fn flags() -> impl Iterator<Item = (&'static Argument, &'static Flag)> {
    let all = ARGUMENTS
        .iter()
        .filter_map(|it| Some((*it, it.flag.as_ref()?)));
    all.filter(|(_, flag)| flag.heading != table::AWS)
}

fn declared(argument: &Argument, flag: &'static Flag) -> Arg {
    let kinds = text::series(&Vec::from_iter(Kind::optional().map(Kind::plural)), "or");
    let arg = Arg::new(argument.name)
        .long(flag.long)
        .aliases(flag.alias)
        .help(flag.help.replace("{kinds}", &kinds));
    let action = match argument.shape {
        Shape::Switch => return arg.action(ArgAction::SetTrue),
        Shape::Text | Shape::Count | Shape::Timeouts => ArgAction::Set,
        Shape::Set | Shape::SetWithNulls | Shape::Map | Shape::Maps => ArgAction::Append,
    };
    let takes_several = matches!(flag.syntax, Syntax::Words | Syntax::Kinds);
    arg.action(action)
        .value_name(flag.value_name)
        .value_hint(match flag.value_name {
            Some("FILE") => ValueHint::FilePath,
            _ => ValueHint::Unknown,
        })
        .value_delimiter(takes_several.then_some(','))
        .value_parser(|word: &str| flag.syntax.read(word))
}

impl Args for ScopeFlags {
    fn augment_args(command: Command) -> Command {
        command.args(flags().map(|(it, flag)| declared(it, flag).help_heading(flag.heading)))
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl FromArgMatches for ScopeFlags {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let mut read = Self::default();
        for (argument, flag) in flags().filter(|(it, _)| matches.ids().any(|id| id == it.name)) {
            let items = match argument.shape {
                Shape::Switch => Vec::from_iter(matches.get_flag(argument.name).then(Item::on)),
                _ => matches
                    .get_many(argument.name)
                    .into_iter()
                    .flatten()
                    .cloned()
                    .collect(),
            };
            read.given
                .extend(items.into_iter().map(|item| (argument, flag, item)));
        }
        read.vpc_id = read.word(&table::VPC_ID);
        read.cluster_name = read.word(&table::CLUSTER_NAME);
        Ok(read)
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|read| *self = read)
    }
}

impl Args for CommonFlags {
    fn augment_args(command: Command) -> Command {
        let common = flags().filter(|(_, flag)| flag.bearing == Bearing::AppliesToAll);
        command.args(common.map(|(it, flag)| declared(it, flag).help_heading(flag.heading)))
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl FromArgMatches for CommonFlags {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        ScopeFlags::from_arg_matches(matches).map(Self)
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        self.0.update_from_arg_matches(matches)
    }
}

impl Args for KindFlags {
    fn augment_args(command: Command) -> Command {
        let of_kinds = [&table::ALSO_REMOVE, &table::INSTANCE_PROFILE_NAMES].into_iter();
        command.args(of_kinds.filter_map(|it| Some(declared(it, it.flag.as_ref()?))))
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl FromArgMatches for KindFlags {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        ScopeFlags::from_arg_matches(matches).map(Self)
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        self.0.update_from_arg_matches(matches)
    }
}
