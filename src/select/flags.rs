//! The guard's arguments as the command line gave them.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf, absolute};

use anyhow::Result;

use super::aws_flags::AwsFlags;
use crate::report::usage;
use crate::sweep::config::argument::{AppliesTo, Argument, Flag, Item};
use crate::sweep::config::settings::Settings;
use crate::sweep::config::{parse, table};
use crate::sweep::kinds::spec::Removal;
use crate::sweep::model::Kind;

#[derive(Clone, Default)]
pub struct Flags {
    pub vpc_id: Option<String>,
    pub cluster_name: Option<String>,
    /// In the table's order.
    pub given: Vec<(&'static Argument, &'static Flag, Item)>,
}

impl Flags {
    pub fn naming(vpc_id: Option<String>, cluster_name: Option<String>) -> Self {
        Self {
            vpc_id,
            cluster_name,
            given: Vec::new(),
        }
    }

    pub fn take(&mut self, of: &'static Argument) -> Vec<String> {
        let taken = self.given.extract_if(.., |(it, ..)| it.name == of.name);
        taken.map(|(.., item)| item.word()).collect()
    }

    /// Takes out the kinds that only one command can unlock, which [`Self::check`] refuses.
    pub fn take_kinds(&mut self, removal: Removal) -> BTreeSet<Kind> {
        let kind = |(argument, _, item): &(&Argument, &Flag, Item)| {
            parse::any_kind(&item.word()).ok().filter(|kind| {
                argument.name == table::ALSO_REMOVE.name && kind.spec().removal == removal
            })
        };
        self.given
            .extract_if(.., |given| kind(given).is_some())
            .filter_map(|given| kind(&given))
            .collect()
    }

    /// The kinds that the flags turn on. Naming an instance profile turns that kind on, for the IAM policy.
    pub fn kinds(&self) -> BTreeSet<Kind> {
        let named = self
            .words(&table::ALSO_REMOVE)
            .flat_map(|word| parse::any_kind(&word));
        let has_profile = self.has(&table::INSTANCE_PROFILE_NAMES);
        named
            .chain(has_profile.then_some(Kind::InstanceProfile))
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
        owners.into_iter().any(|it| self.has(it))
    }

    /// The first given flag that applies to only one cluster.
    pub fn flag_for_one_cluster(&self) -> Option<String> {
        let (_, flag, _) = self
            .given
            .iter()
            .find(|(_, flag, _)| flag.applies_to == AppliesTo::OneCluster)?;
        Some(format!("--{}", flag.long))
    }

    pub fn report_path(&self) -> Option<PathBuf> {
        self.word(&table::REPORT_PATH).map(PathBuf::from)
    }

    /// Checks that `--report-path` names a file, and none of `files`, which the command also reads or writes.
    pub fn check_report_path<'a>(
        &self,
        files: impl IntoIterator<Item = &'a PathBuf>,
    ) -> Result<()> {
        let Some(report) = self.report_path() else {
            return Ok(());
        };
        for (argument, flag, item) in self
            .given
            .iter()
            .filter(|(it, ..)| it.name == table::REPORT_PATH.name)
        {
            add(&mut Settings::default(), argument, flag, item)?;
        }
        // A file that does not exist yet has no canonical path.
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
            .filter(|(_, flag, _)| flag.applies_to != AppliesTo::Selection);
        added.try_for_each(|(argument, flag, item)| add(settings, argument, flag, item))
    }

    pub fn words(&self, of: &'static Argument) -> impl Iterator<Item = String> {
        let given = self.given.iter().filter(|(it, ..)| it.name == of.name);
        given.map(|(_, _, item)| item.word())
    }

    pub fn word(&self, of: &'static Argument) -> Option<String> {
        self.words(of).next()
    }
}

fn add(settings: &mut Settings, argument: &Argument, flag: &Flag, item: &Item) -> Result<()> {
    argument
        .add_typed(settings, item)
        .map_err(|problem| usage(format!("invalid `--{}`: {problem}", flag.long)))
}
