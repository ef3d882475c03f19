//! Commands to paste. Each stays a value until it is shown, and is then quoted for a POSIX shell.

use std::fmt;

use super::text::shell_word;
use crate::sweep::cloud::policy;
use crate::sweep::config::narrowing::Narrowing;
use crate::sweep::config::settings::Settings;
use crate::sweep::config::table::{self, ARGUMENTS};
use crate::sweep::model::{Identity, Mode, Options, Scope};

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

    pub fn restricted_as(self, settings: &Settings) -> Self {
        let flags = ARGUMENTS
            .iter()
            .filter_map(|it| Some((it, it.flag.as_ref()?)));
        let mut flags = Vec::from_iter(flags.filter(|(_, flag)| flag.is_pasted));
        flags.sort_by_key(|(_, flag)| flag.heading != table::AWS);
        let mut command = self;
        for (argument, flag) in flags {
            for item in (argument.items)(settings) {
                command = command.flag(flag.long, &item.word());
            }
        }
        if settings.restrictions.mode == Mode::Report {
            command = command.with_variable(table::MODE_VARIABLE, &Mode::Report.to_string());
        }
        command
    }

    pub fn narrowed(self, narrowing: &Narrowing) -> Self {
        let tags = narrowing.vpc_tags.0.iter();
        let tags = tags.flat_map(|(key, values)| {
            values
                .iter()
                .map(move |it| ("vpc-tag", format!("{key}={it}")))
        });
        let names = narrowing
            .cluster_names
            .iter()
            .map(|it| ("cluster-name", it.clone()));
        let ids = narrowing.vpc_ids.iter().map(|it| ("vpc-id", it.clone()));
        let flags = names.chain(ids).chain(tags);
        flags.fold(self, |command, (long, value)| command.flag(long, &value))
    }

    /// Adds the flags that choose `identity`. Only for this program's commands.
    pub fn acting_as(self, identity: &Identity) -> Self {
        let roles = identity.role_arns.iter().map(|arn| ("role-arn", arn));
        let flags = (identity.profile.iter().map(|name| ("profile", name))).chain(roles);
        let command = flags.fold(self, |command, (long, value)| command.flag(long, value));
        match identity.external_id.is_some() {
            true => command.flag("external-id", EXTERNAL_ID),
            false => command,
        }
    }

    pub fn policy(scope: &Scope, options: &Options) -> Self {
        let kinds = policy::optional_kinds(scope, options).into_iter();
        let policy = Self::ours("iam-policy");
        let policy = if options.network.is_some() {
            policy.word("--all")
        } else {
            policy
        };
        kinds.fold(policy, |command, kind| {
            command.flag("also-remove", &kind.plural())
        })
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
