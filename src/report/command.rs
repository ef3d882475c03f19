//! Commands to paste. Each stays a value until it is shown, and is then quoted for a POSIX shell.

use std::fmt;

use super::text::shell_word;
use crate::sweep::cloud::policy;
use crate::sweep::config::argument::Item;
use crate::sweep::config::narrowing::Narrowing;
use crate::sweep::config::settings::Settings;
use crate::sweep::config::table::{self, ARGUMENTS};
use crate::sweep::model::{Identity, Kind, Mode, Options, Scope};

pub const PROGRAM: &str = env!("CARGO_PKG_NAME");

/// An external id may be a secret, so the shell fills it in, or says that it is not set.
const EXTERNAL_ID: &str = r#""${EXTERNAL_ID:?}""#;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Command {
    pub variables: Vec<(&'static str, String)>,
    pub words: Vec<String>,
}

impl Command {
    /// `words` is split at spaces, so it must be this program's own text and never a value.
    pub fn new(words: &str) -> Self {
        Self {
            variables: Vec::new(),
            words: words.split(' ').map(str::to_owned).collect(),
        }
    }

    /// Each `{name}` in `template` is replaced by its value, which stays inside its word.
    pub fn filled(template: &str, values: &[(&str, &str)]) -> Self {
        let mut command = Self::new(template);
        for word in &mut command.words {
            let mut placeholders = values
                .iter()
                .map(|(name, value)| (format!("{{{name}}}"), value));
            if let Some((placeholder, value)) = placeholders.find(|(it, _)| word.contains(it)) {
                *word = word.replace(&placeholder, value);
            }
        }
        command
    }

    pub fn ours(subcommand: &str) -> Self {
        Self::new(PROGRAM).word(subcommand)
    }

    pub fn word(mut self, word: &str) -> Self {
        self.words.push(word.to_owned());
        self
    }

    pub fn flag(self, long: &str, value: &str) -> Self {
        self.word(&format!("--{long}")).word(value)
    }

    /// The flag once for each value.
    pub fn flags(self, long: &str, values: impl IntoIterator<Item: AsRef<str>>) -> Self {
        let values = values.into_iter();
        values.fold(self, |command, value| command.flag(long, value.as_ref()))
    }

    pub fn with_variable(mut self, name: &'static str, value: &str) -> Self {
        self.variables.push((name, value.to_owned()));
        self
    }

    /// A `sweep` command with the guard's arguments, so that it removes no more than the guard would.
    pub fn sweep(settings: &Settings, identity: &Identity) -> Self {
        Self::ours("sweep")
            .restricted_as(settings)
            .acting_as(identity)
    }

    pub fn restricted_as(mut self, settings: &Settings) -> Self {
        let flags = ARGUMENTS
            .iter()
            .filter_map(|it| Some((it, it.flag.as_ref()?)));
        let mut flags = Vec::from_iter(flags.filter(|(_, flag)| flag.is_pasted));
        flags.sort_by_key(|(_, flag)| flag.heading != table::AWS);
        for (argument, flag) in flags {
            self = self.flags(flag.long, (argument.items)(settings).iter().map(Item::word));
        }
        if settings.restrictions.mode == Mode::Report {
            self = self.with_variable(table::MODE_VARIABLE, &Mode::Report.to_string());
        }
        self
    }

    pub fn narrowed(self, narrowing: &Narrowing) -> Self {
        let tags = narrowing.vpc_tags.0.iter();
        let tags =
            tags.flat_map(|(key, values)| values.iter().map(move |it| format!("{key}={it}")));
        self.flags("cluster-name", &narrowing.cluster_names)
            .flags("vpc-id", &narrowing.vpc_ids)
            .flags("vpc-tag", tags)
    }

    /// Adds the flags that choose `identity`. Only for this program's commands.
    pub fn acting_as(self, identity: &Identity) -> Self {
        let external_id = identity.external_id.as_ref().map(|_| EXTERNAL_ID);
        self.flags("profile", &identity.profile)
            .flags("role-arn", &identity.role_arns)
            .flags("external-id", external_id)
    }

    pub fn policy(scope: &Scope, options: &Options) -> Self {
        let kinds = policy::optional_kinds(scope, options).into_iter();
        let subcommand = match options.network {
            Some(_) => Self::ours("iam-policy").word("--all"),
            None => Self::ours("iam-policy"),
        };
        subcommand.flags("also-remove", kinds.map(Kind::plural))
    }
}

impl fmt::Display for Command {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let variables = self
            .variables
            .iter()
            .map(|(name, value)| format!("{name}={}", shell_word(value)));
        let quoted = |word: &String| {
            if word == EXTERNAL_ID {
                word.clone()
            } else {
                shell_word(word)
            }
        };
        let words = variables.chain(self.words.iter().map(quoted));
        formatter.write_str(&Vec::from_iter(words).join(" "))
    }
}
