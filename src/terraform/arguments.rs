//! Shares the arguments of `terraform destroy` between a plan and its apply.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result};

use crate::report::usage;

#[derive(Debug, Default, PartialEq)]
pub struct TerraformArguments {
    pub chdir: Option<PathBuf>,
    pub plan: Vec<String>,
    pub apply: Vec<String>,
    /// Also in `plan`. Only newer programs take them in the other steps.
    pub variables: Vec<String>,
    /// OpenTofu's `-json-into`. Each step would empty the file.
    pub json_log: Option<PathBuf>,
    pub auto_approve: bool,
    /// `-input=false` or `-json`: nobody will answer a question.
    pub is_unattended: bool,
    /// Terraform prints JSON lines, its errors included.
    pub is_json: bool,
}

const DEFAULT_PARALLELISM: usize = 10;

/// Flags whose value may be the next word.
const WITH_VALUE: [&str; 16] = [
    "backup",
    "chdir",
    "deprecation",
    "exclude",
    "exclude-file",
    "json-into",
    "lock-timeout",
    "parallelism",
    "policies",
    "replace",
    "state",
    "state-out",
    "target",
    "target-file",
    "var",
    "var-file",
];

const FOR_BOTH: [&str; 14] = [
    "compact-warnings",
    "concise",
    "consolidate-errors",
    "consolidate-warnings",
    "deprecation",
    "input",
    "json",
    "lock",
    "lock-timeout",
    "no-color",
    "parallelism",
    "policies",
    "show-sensitive",
    "state",
];

const FOR_APPLY: [&str; 3] = ["backup", "state-out", "suppress-forget-errors"];

const OTHER_SWITCHES: [&str; 3] = ["auto-approve", "minimal-refresh", "refresh"];

/// `plan` would take these, and then save no plan or not one that destroys.
const REFUSED: [&str; 7] = [
    "destroy",
    "detailed-exitcode",
    "generate-config-out",
    "h",
    "help",
    "out",
    "refresh-only",
];

impl TerraformArguments {
    /// Terraform puts the words of its variables first, so that the command line's win.
    pub fn split(given: &[String], variable: impl Fn(&str) -> Option<String>) -> Result<Self> {
        let mut words = Vec::new();
        for name in ["TF_CLI_ARGS_destroy", "TF_CLI_ARGS"] {
            // To Terraform a `#` starts no comment. A NUL, which no variable can hold, stands in for it.
            let text = variable(name).unwrap_or_default().replace('#', "\0");
            let split = shlex::split(&text)
                .ok_or_else(|| usage(format!("`{name}` has a quote that is never closed")))?;
            words.extend(split.iter().map(|word| word.replace('\0', "#")));
        }
        words.extend_from_slice(given);

        let (mut arguments, mut words) = (Self::default(), words.into_iter());
        let (mut json, mut follows_variable) = (false, false);
        let mut input = variable("TF_INPUT")
            .as_deref()
            .and_then(boolean)
            .unwrap_or(true);
        while let Some(word) = words.next() {
            // The word is not quoted back: it may be half of a `-var` with a secret in it.
            let flag = word
                .strip_prefix("--")
                .or(word.strip_prefix('-'))
                .filter(|flag| !flag.is_empty());
            let flag = flag.ok_or_else(|| {
                usage(
                    "`destroy` takes only flags; write each of Terraform's as -flag or -flag=value",
                )
            })?;
            let (name, value) = match flag.split_once('=') {
                Some((name, value)) => (name, Some(value.to_owned())),
                None if WITH_VALUE.contains(&flag) => {
                    let missing = || usage(format!("`-{flag}` needs a value"));
                    (flag, Some(words.next().ok_or_else(missing)?))
                }
                None => (flag, None),
            };
            // Terraform's own refusal would quote it.
            if std::mem::replace(&mut follows_variable, name == "var")
                && !is_known(name)
                && !REFUSED.contains(&name)
            {
                return Err(usage(
                    "an unknown flag follows a `-var`; quote a value that has spaces, or put that flag first",
                ));
            }
            let switch = || {
                value
                    .as_deref()
                    .map_or(Some(true), boolean)
                    .ok_or_else(|| usage(format!("`-{name}` takes true or false")))
            };
            match name {
                "auto-approve" => arguments.auto_approve = switch()?,
                "input" => input = switch()?,
                "json" => json = switch()?,
                _ => {}
            }
            arguments.place(name, value)?;
        }
        (arguments.is_json, arguments.is_unattended) = (json, json || !input);
        Ok(arguments)
    }

    /// Every step reads the files again, and a pipe, as from `<(sops -d ...)`, can be read only once.
    pub fn copy_pipes_to(&mut self, folder: &Path) -> Result<()> {
        // All are read first, so that an interrupt during the wait for one leaves no secret behind.
        let mut pipes = Vec::new();
        for word in BTreeSet::from_iter(&self.plan) {
            if let Some((flag, path)) = word.split_once('=')
                && flag.ends_with("-file")
                && let path = self.folder().join(path)
                && path
                    .metadata()
                    .is_ok_and(|it| !it.is_file() && !it.is_dir())
            {
                let content =
                    fs::read(&path).with_context(|| format!("cannot read {}", path.display()))?;
                // The name's ending says whether it is JSON.
                let name = path.file_name().unwrap_or_default().display();
                let copy = folder.join(format!("{}-{name}", pipes.len()));
                let new = format!("{flag}={}", copy.display());
                pipes.push((word.clone(), new, copy, content));
            }
        }
        for (old, new, copy, content) in pipes {
            fs::write(&copy, content)
                .with_context(|| format!("cannot write {}", copy.display()))?;
            let words = self.plan.iter_mut().chain(&mut self.variables);
            words
                .filter(|it| **it == old)
                .for_each(|it| it.clone_from(&new));
        }
        Ok(())
    }

    /// `targets`, if there are any, replace those of the user.
    pub fn plan_for(&self, targets: &[String], refresh: bool) -> Vec<String> {
        let selects = |word: &str| word.starts_with("-target") || word.starts_with("-exclude");
        let is_replaced = |word: &str| {
            (selects(word) && !targets.is_empty())
                || (word.starts_with("-minimal-refresh") && !refresh)
        };
        let kept = self.plan.iter().filter(|word| !is_replaced(word));
        kept.cloned()
            .chain(targets.iter().map(|address| format!("-target={address}")))
            .chain((!refresh).then(|| "-refresh=false".to_owned()))
            .collect()
    }

    pub fn folder(&self) -> PathBuf {
        self.chdir.clone().unwrap_or_default()
    }

    /// The `-state` flag.
    pub fn own_state(&self) -> Option<&String> {
        self.plan.iter().rfind(|word| word.starts_with("-state="))
    }

    /// How many resources Terraform works on at once.
    pub fn slots(&self) -> usize {
        let given = self
            .apply
            .iter()
            .rev()
            .find_map(|word| word.strip_prefix("-parallelism="));
        given
            .and_then(|number| number.parse().ok())
            .unwrap_or(DEFAULT_PARALLELISM)
    }

    /// A flag that is not known goes to the plan, which rejects it before anything is destroyed.
    fn place(&mut self, name: &str, value: Option<String>) -> Result<()> {
        let word = value
            .as_ref()
            .map_or_else(|| format!("-{name}"), |value| format!("-{name}={value}"));
        match name {
            "auto-approve" => {}
            "json-into" => self.json_log = value.map(PathBuf::from),
            "chdir" => self.chdir = value.map(PathBuf::from),
            "var" | "var-file" => {
                self.variables.push(word.clone());
                self.plan.push(word);
            }
            _ if REFUSED.contains(&name) => {
                return Err(usage(format!("`-{name}` cannot be used with `destroy`")));
            }
            _ if FOR_APPLY.contains(&name) => self.apply.push(word),
            _ if FOR_BOTH.contains(&name) => {
                self.apply.push(word.clone());
                self.plan.push(word);
            }
            _ => self.plan.push(word),
        }
        Ok(())
    }
}

/// Puts Terraform's flags after a `--`, so that `destroy` takes them anywhere. Each of ours has two
/// hyphens, or one letter.
pub fn separated(words: Vec<OsString>, command: &clap::Command) -> Vec<OsString> {
    let is_destroy = words
        .iter()
        .skip(1)
        .find(|word| !word.to_string_lossy().starts_with('-'))
        .is_some_and(|word| word == "destroy");
    let Some(destroy) = command.find_subcommand("destroy").filter(|_| is_destroy) else {
        return words;
    };
    let (mut ours, mut theirs) = (Vec::new(), Vec::new());
    let mut words = words.into_iter().peekable();
    while let Some(word) = words.next() {
        let text = word.to_string_lossy().into_owned();
        let flag = text.trim_start_matches('-');
        let name = flag.split('=').next().unwrap_or_default();
        let is_long = text.starts_with("--");
        let own = destroy
            .get_arguments()
            .chain(command.get_arguments())
            .filter(|_| is_long)
            .find(|it| {
                it.get_long() == Some(name)
                    || it.get_all_aliases().is_some_and(|all| all.contains(&name))
            });

        let is_terraforms = own.is_none()
            && if is_long {
                is_known(name)
            } else {
                text.starts_with('-') && name.len() > 1
            };
        if text == "--" {
            theirs.extend(words.by_ref());
        } else if is_terraforms {
            theirs.push(word);
            theirs.extend(words.next_if(|_| WITH_VALUE.contains(&flag)));
        } else {
            let takes_value = own.is_some_and(|it| it.get_action().takes_values());
            ours.push(word);
            ours.extend(words.next_if(|_| takes_value && flag == name));
        }
    }
    ours.into_iter()
        .chain((!theirs.is_empty()).then(|| "--".into()))
        .chain(theirs)
        .collect()
}

fn is_known(name: &str) -> bool {
    let all = [&WITH_VALUE[..], &FOR_BOTH, &FOR_APPLY, &OTHER_SWITCHES];
    all.concat().contains(&name)
}

/// Parses a boolean as Go, and so Terraform, does.
fn boolean(text: &str) -> Option<bool> {
    match text {
        "1" | "t" | "T" | "true" | "True" | "TRUE" => Some(true),
        "0" | "f" | "F" | "false" | "False" | "FALSE" => Some(false),
        _ => None,
    }
}
