//! Flags that several commands share. They are checked by the code that checks the guard's arguments.

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::Result;
use clap::{Args, ValueHint};

use super::exit::usage;
use super::terraform::Terraform;
use crate::aws::session::SessionOptions;
use crate::state::State;
use crate::sweep::config::settings::{self, Arguments, Invalid, Settings, Timeouts};
use crate::sweep::model::Kind;

type Pair = (String, String);

#[derive(Args, Clone, Default)]
#[command(next_help_heading = "AWS")]
pub struct AwsFlags {
    /// The region [default: the one in state, or else the environment's]
    #[arg(long)]
    pub region: Option<String>,

    /// The profile in the shared AWS configuration
    #[arg(long, value_name = "NAME")]
    pub profile: Option<String>,
}

impl AwsFlags {
    pub fn session_options(&self) -> SessionOptions {
        SessionOptions {
            profile: self.profile.clone(),
            ..SessionOptions::default()
        }
    }
}

#[derive(Args)]
#[command(next_help_heading = "State")]
pub struct StateFlags {
    /// Read this state, or `-` for standard input; repeatable [default: `state pull`]
    #[arg(long = "state", value_name = "FILE", value_hint = ValueHint::FilePath)]
    pub files: Vec<PathBuf>,

    #[command(flatten)]
    pub terraform: Terraform,
}

impl StateFlags {
    pub fn read(&self) -> Result<State> {
        if self.files.is_empty() {
            return self.terraform.pull_state();
        }
        let mut state = State::default();
        for path in &self.files {
            state.merge(match path.to_str() {
                Some("-") => State::read(std::io::stdin().lock(), "standard input")?,
                _ => State::read_path(path)?,
            });
        }
        Ok(state)
    }

    /// A VPC that is given with no file is the whole scope, and needs no Terraform.
    pub fn read_unless(&self, vpc_id: Option<&str>) -> Result<State> {
        match vpc_id {
            Some(_) if self.files.is_empty() => Ok(State::default()),
            _ => self.read(),
        }
    }
}

/// The guard's arguments as flags.
#[derive(Args, Clone, Default)]
#[command(next_help_heading = "Scope")]
pub struct ScopeFlags {
    /// The cluster's VPC. With no `--state`, no state is read
    #[arg(long, value_name = "ID")]
    pub vpc_id: Option<String>,

    /// The cluster [default: from state, or the security groups' `owned` tag]
    #[arg(long, value_name = "NAME")]
    pub cluster_name: Option<String>,

    /// A group of Terraform's, to be freed and never removed; repeatable
    #[arg(
        long,
        alias = "security-group-ids",
        value_name = "ID",
        value_delimiter = ','
    )]
    security_group_id: Vec<String>,

    /// Another name that the cluster's controllers were given; repeatable
    #[arg(
        long,
        alias = "cluster-aliases",
        value_name = "NAME",
        value_delimiter = ','
    )]
    cluster_alias: Vec<String>,

    /// Treat whatever has all these tags as the cluster's; repeatable
    #[arg(long, alias = "owner-tag", value_name = "K=V[,K=V]", value_parser = owner_tags)]
    owner_tags: Vec<BTreeMap<String, String>>,

    /// Treat a cluster that has no compute as being deleted
    #[arg(long)]
    assume_teardown: bool,

    #[command(flatten)]
    kinds: KindFlags,

    /// Never remove the object with this id, ARN or name; repeatable
    #[arg(
        long,
        alias = "keep-ids",
        value_name = "ID",
        value_delimiter = ',',
        help_heading = "Limits"
    )]
    keep_id: Vec<String>,

    /// Never remove an object with this tag; repeatable
    #[arg(long, alias = "keep-tags", value_name = "K=V", value_parser = pair, help_heading = "Limits")]
    keep_tag: Vec<Pair>,

    /// Stop before removing more than this many objects of one cluster
    #[arg(long, value_name = "N", help_heading = "Limits")]
    max_deletions: Option<u32>,

    /// Give up on a cluster after this long [default: 60m]
    #[arg(long, value_name = "DURATION", help_heading = "Limits")]
    timeout: Option<String>,

    /// Write the JSON report to this file too
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath, help_heading = "Output")]
    report_path: Option<String>,
}

#[derive(Args, Clone, Default)]
pub struct KindFlags {
    /// Turn on instances, launch_templates, instance_profiles, volumes or key_pairs; repeatable
    #[arg(long, value_name = "KIND", value_delimiter = ',', value_parser = settings::optional_kind)]
    pub also_remove: Vec<Kind>,

    /// Remove the untagged instance profile of this exact name; repeatable
    #[arg(long, alias = "instance-profile-names", value_name = "NAME")]
    pub instance_profile_name: Vec<String>,
}

fn pair(text: &str) -> Result<Pair, String> {
    let (key, value) = text.split_once('=').ok_or("write a tag as KEY=VALUE")?;
    Ok((key.to_owned(), value.to_owned()))
}

fn owner_tags(text: &str) -> Result<BTreeMap<String, String>, String> {
    let mut tags = BTreeMap::new();
    for (key, value) in text.split(',').map(pair).collect::<Result<Vec<_>, _>>()? {
        if tags.insert(key, value).is_some() {
            return Err("a key is given twice; repeat the flag to match either value".to_owned());
        }
    }
    Ok(tags)
}

impl ScopeFlags {
    pub fn naming(vpc_id: Option<String>, cluster_name: Option<String>) -> Self {
        Self {
            vpc_id,
            cluster_name,
            ..Self::default()
        }
    }

    /// Bad values are a usage error, before anything is read.
    pub fn check(&self, aws: &AwsFlags) -> Result<()> {
        let arguments = Arguments {
            region: aws.region.clone(),
            ..self.arguments()
        };
        match arguments.problems().first() {
            Some(invalid) => Err(bad_flag(invalid)),
            None => self.add_keep_tags(&mut BTreeMap::new()),
        }
    }

    /// Whether anything but the VPC says whose leftovers are meant.
    pub fn names_an_owner(&self) -> bool {
        self.cluster_name.is_some()
            || !self.security_group_id.is_empty()
            || !self.owner_tags.is_empty()
    }

    /// The first flag that makes a claim about one cluster, and would be wrong for any other.
    pub fn claim(&self) -> Option<&'static str> {
        let claims = [
            ("--security-group-id", !self.security_group_id.is_empty()),
            ("--cluster-alias", !self.cluster_alias.is_empty()),
            ("--owner-tags", !self.owner_tags.is_empty()),
            ("--assume-teardown", self.assume_teardown),
            (
                "--instance-profile-name",
                !self.kinds.instance_profile_name.is_empty(),
            ),
        ];
        claims
            .into_iter()
            .find_map(|(flag, is_given)| is_given.then_some(flag))
    }

    pub fn report_path(&self) -> Option<PathBuf> {
        self.report_path.as_ref().map(PathBuf::from)
    }

    /// Lists grow and limits are replaced. No keep is ever dropped.
    pub fn add_to(&self, settings: &mut Settings) -> Result<()> {
        let arguments = Arguments {
            vpc_id: Some(settings.scope.vpc_id.clone()),
            ..self.arguments()
        };
        let given = arguments
            .parse()
            .map_err(|problems| match problems.first() {
                Some(invalid) => bad_flag(invalid),
                None => usage("the flags are not valid"),
            })?;
        let scope = &mut settings.scope;
        self.add_keep_tags(&mut scope.keep_tags)?;
        scope.keep_ids.extend(given.scope.keep_ids);
        scope.guarded_groups.extend(given.scope.guarded_groups);
        scope.aliases.extend(given.scope.aliases);
        scope.owner_tags.extend(given.scope.owner_tags);
        scope.assume_teardown |= self.assume_teardown;
        scope.also_remove.extend(&self.kinds.also_remove);
        scope
            .instance_profile_names
            .extend(given.scope.instance_profile_names);
        settings.limits.max_deletions =
            given.limits.max_deletions.or(settings.limits.max_deletions);
        if self.timeout.is_some() {
            settings.limits.timeout = given.limits.timeout;
        }
        Ok(())
    }

    fn add_keep_tags(&self, tags: &mut BTreeMap<String, String>) -> Result<()> {
        for (key, value) in &self.keep_tag {
            if let Some(other) = tags
                .insert(key.clone(), value.clone())
                .filter(|other| other != value)
            {
                return Err(usage(format!(
                    "`--keep-tag` takes one value for each key, and `{key}` has both `{other}` and \
                     `{value}`; keep the objects with one of them by `--keep-id`"
                )));
            }
        }
        Ok(())
    }

    fn arguments(&self) -> Arguments {
        let list = |values: &[String]| Some(values.iter().cloned().map(Some).collect());
        let optional = |(key, value): Pair| (key, Some(value));
        let owner_tags = self.owner_tags.iter().cloned();
        Arguments {
            vpc_id: self.vpc_id.clone(),
            cluster_name: self.cluster_name.clone(),
            security_group_ids: list(&self.security_group_id),
            cluster_aliases: list(&self.cluster_alias),
            keep_ids: list(&self.keep_id),
            keep_tags: Some(self.keep_tag.iter().cloned().map(optional).collect()),
            owner_tags: Some(
                owner_tags
                    .map(|tags| Some(tags.into_iter().map(optional).collect()))
                    .collect(),
            ),
            instance_profile_names: list(&self.kinds.instance_profile_name),
            max_deletions: self.max_deletions.map(Into::into),
            timeouts: Some(Timeouts {
                delete: self.timeout.clone(),
            }),
            report_path: self.report_path.clone(),
            ..Arguments::default()
        }
    }
}

fn bad_flag(invalid: &Invalid) -> anyhow::Error {
    let flag = match invalid.name {
        "cluster_aliases" => "cluster_alias",
        "owner_tags" => "owner_tags",
        plural => plural.trim_end_matches('s'),
    };
    usage(format!(
        "invalid `--{}`: {}",
        flag.replace('_', "-"),
        invalid.problem
    ))
}
