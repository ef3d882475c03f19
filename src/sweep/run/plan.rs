//! The file that `reap --out` writes and `reap --plan` reads. It can only narrow what a fresh look
//! proves, so nothing in it is trusted. Its checksum catches accidents, and is no signature.

use std::collections::BTreeSet;
use std::io::Read;

use anyhow::{Result, anyhow, bail, ensure};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use sha2::{Digest, Sha256};

use crate::sweep::config::parse;
use crate::sweep::model::{Finding, Incarnation, Key, Kind, Restrictions, readings};
use crate::sweep::run::outcome::Outcome;
use crate::sweep::run::reap::{Candidate, Listed};

const FORMAT_VERSION: u64 = 2;
const MAKE_ANOTHER: &str =
    "make another with `reap --out`, and leave things out with `--keep-id` or `--keep-tag`";

/// The checksum is of this very serialization, so a change to a field is a new format.
#[derive(Debug, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct ReapPlan {
    format_version: u64,
    pub account_id: String,
    /// Those that were read.
    regions: Vec<String>,
    keep_ids: BTreeSet<String>,
    keep_tags: BTreeSet<String>,
    clusters: Vec<Cluster>,
    checksum: String,
}

#[derive(Debug, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
struct Cluster {
    region: String,
    vpc_id: String,
    cluster_name: String,
    /// Format 1 lacks it.
    #[serde(skip_serializing_if = "Option::is_none")]
    last_activity: Option<Timestamp>,
    objects: Vec<Object>,
}

#[derive(Debug, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
struct Object {
    kind: String,
    id: String,
    name: Option<String>,
    workload: Option<String>,
    /// Where a later object can take its id.
    created: Option<String>,
}

impl ReapPlan {
    /// `regions` are those that were read.
    pub fn of<'a>(
        account_id: &str,
        regions: Vec<String>,
        planned: impl Iterator<Item = &'a Candidate>,
        restrictions: &Restrictions,
    ) -> Self {
        Self {
            format_version: FORMAT_VERSION,
            account_id: account_id.to_owned(),
            regions,
            keep_ids: restrictions.keep_ids.clone(),
            keep_tags: restrictions.keep_tags.clone(),
            clusters: planned.map(Cluster::of).collect(),
            checksum: String::new(),
        }
    }

    /// With its checksum, ready to be written.
    pub fn sealed(mut self) -> Result<Self> {
        self.seal()?;
        Ok(self)
    }

    pub fn read(input: impl Read) -> Result<Self> {
        let value: Value = serde_json::from_reader(input).map_err(|error| {
            if error.is_eof() {
                anyhow!(
                    "it is empty or cut short; copy it again, or make another with `reap --out`"
                )
            } else {
                anyhow!("it is not JSON ({error})")
            }
        })?;
        match value.get("format_version").and_then(Value::as_u64) {
            Some(version) if version > FORMAT_VERSION => {
                bail!(
                    "it has format {version}, and this release reads up to format {FORMAT_VERSION}; upgrade terraform-provider-cleanup"
                )
            }
            Some(_) if value.get("checksum").is_some() => {}
            _ => bail!("it is not a plan that `reap --out` wrote"),
        }
        let mut plan = Self::deserialize(value)
            .map_err(|error| anyhow!("it has been edited ({error}); {MAKE_ANOTHER}"))?;
        let given = plan.checksum.clone();
        plan.seal()?;
        ensure!(
            given == plan.checksum,
            "it has been edited, as its checksum shows; {MAKE_ANOTHER}"
        );
        for region in plan.regions() {
            parse::region(&region).map_err(|problem| anyhow!(problem))?;
        }
        Ok(plan)
    }

    /// Those in which it has work. With none, one in which to check the account.
    pub fn regions(&self) -> BTreeSet<String> {
        let first = self.regions.first().filter(|_| self.clusters.is_empty());
        self.clusters
            .iter()
            .map(|it| &it.region)
            .chain(first)
            .cloned()
            .collect()
    }

    pub fn kinds(&self) -> BTreeSet<Kind> {
        let objects = self.clusters.iter().flat_map(|it| &it.objects);
        objects
            .filter_map(Object::incarnation)
            .map(|(key, _)| key.kind)
            .collect()
    }

    /// It stores no mode and no limit: its list of objects is the limit.
    pub fn restrictions(&self) -> Restrictions {
        let read = |keeps: &BTreeSet<String>| {
            keeps
                .iter()
                .map(|it| readings::without_variables(it).into())
                .collect()
        };
        Restrictions {
            keep_ids: read(&self.keep_ids),
            keep_tags: read(&self.keep_tags),
            ..Restrictions::default()
        }
    }

    /// What it lists for the cluster that `survey` is of.
    pub fn listed(&self, survey: &Outcome) -> Option<Listed> {
        let place = (
            &survey.caller.region,
            &survey.scope.vpc_id,
            survey.scope.cluster_name.as_ref()?,
        );
        let cluster = self
            .clusters
            .iter()
            .find(|it| (&it.region, &it.vpc_id, &it.cluster_name) == place)?;
        Some(Listed {
            objects: cluster
                .objects
                .iter()
                .filter_map(Object::incarnation)
                .collect(),
            last_activity: cluster.last_activity,
        })
    }

    fn seal(&mut self) -> Result<()> {
        self.checksum.clear();
        let digest = Sha256::digest(serde_json::to_vec(self)?);
        self.checksum = digest.iter().map(|byte| format!("{byte:02x}")).collect();
        Ok(())
    }
}

impl Cluster {
    fn of(candidate: &Candidate) -> Self {
        let Outcome { scope, caller, .. } = &candidate.survey;
        Self {
            region: caller.region.clone(),
            vpc_id: scope.vpc_id.clone(),
            cluster_name: scope.cluster_name.clone().unwrap_or_default(),
            last_activity: Some(candidate.last_activity().unwrap_or_default()),
            objects: candidate.planned().map(Object::of).collect(),
        }
    }
}

impl Object {
    fn of(
        Finding {
            object, workload, ..
        }: &Finding,
    ) -> Self {
        Self {
            kind: object.kind().name().to_owned(),
            id: object.id().to_owned(),
            name: object.name().map(str::to_owned),
            workload: workload.clone(),
            created: object.created().as_ref().map(Timestamp::to_string),
        }
    }

    /// What cannot be read matches nothing, and so stays.
    fn incarnation(&self) -> Option<Incarnation> {
        let kind = self.kind.parse().ok()?;
        let created = self.created.as_deref().map(str::parse).transpose().ok()?;
        Some((Key::new(kind, &self.id), created))
    }
}
