//! The guard's arguments as flags, made from their table.

use anyhow::Result;
use clap::{Arg, ArgAction, ArgMatches, Args, Command, FromArgMatches, ValueHint};

use crate::report::text;
use crate::select::Flags;
use crate::sweep::config::argument::{AppliesTo, Argument, Flag, Item, Shape, Syntax};
use crate::sweep::config::table::{self, ARGUMENTS};
use crate::sweep::model::Kind;

/// The ids of the flags that make no sense for a whole account.
pub fn of_one_cluster() -> impl Iterator<Item = &'static str> {
    flags()
        .filter(|it| !is_for_an_account(it))
        .map(|(it, _)| it.name)
}

fn is_for_an_account((argument, flag): &(&Argument, &Flag)) -> bool {
    flag.applies_to == AppliesTo::EveryCluster
        || [table::VPC_ID.name, table::CLUSTER_NAME.name].contains(&argument.name)
}

/// Without `--region`, which `AwsFlags` declares.
fn flags() -> impl Iterator<Item = (&'static Argument, &'static Flag)> {
    let all = ARGUMENTS
        .iter()
        .filter_map(|it| Some((*it, it.flag.as_ref()?)));
    all.filter(|(_, flag)| flag.heading != table::AWS)
}

fn declared(argument: &Argument, flag: &'static Flag) -> Arg {
    let kinds = text::series(Kind::optional().map(Kind::plural), "or");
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

impl Args for Flags {
    fn augment_args(command: Command) -> Command {
        command.args(flags().map(|(it, flag)| declared(it, flag).help_heading(flag.heading)))
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl FromArgMatches for Flags {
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

/// Declares a type that takes only some of the flags.
macro_rules! subset {
    ($(#[$doc:meta])* $name:ident, $args:expr) => {
        $(#[$doc])*
        pub struct $name(pub Flags);

        impl Args for $name {
            fn augment_args(command: Command) -> Command {
                command.args($args)
            }

            fn augment_args_for_update(command: Command) -> Command {
                Self::augment_args(command)
            }
        }

        impl FromArgMatches for $name {
            fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
                Flags::from_arg_matches(matches).map(Self)
            }

            fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
                self.0.update_from_arg_matches(matches)
            }
        }
    };
}

subset!(
    /// The flags that make sense for a whole account.
    AccountFlags,
    flags()
        .filter(is_for_an_account)
        .map(|(it, flag)| declared(it, flag).help_heading(flag.heading))
);
subset!(
    /// The flags that turn kinds on.
    KindFlags,
    [&table::ALSO_REMOVE, &table::INSTANCE_PROFILE_NAMES]
        .into_iter()
        .filter_map(|it| Some(declared(it, it.flag.as_ref()?)))
);
