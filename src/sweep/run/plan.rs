//! The file that `reap --out` writes and `reap --plan` reads. It lists the chosen networks, and can only narrow what a
//! fresh look would remove. Its checksum catches accidental edits, not tampering.

use std::collections::BTreeSet;

use anyhow::{Result, anyhow, bail, ensure};
use jiff::Timestamp;
use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use sha2::{Digest, Sha256};

use crate::sweep::config::parse;
use crate::sweep::model::{
    ClusterNames, Finding, Incarnation, Key, Kind, Restrictions, TagFilter, Tags, readings,
};
use crate::sweep::run::network::Network;
use crate::sweep::run::outcome::Outcome;
use crate::sweep::run::reap::{Candidate, Listed};

const FORMAT_VERSION: u64 = 4;
const NOT_A_PLAN: &str = "it is not a plan that `reap --out` wrote";
const MAKE_ANOTHER: &str =
    "make another with `reap --out`, and leave things out with `--keep-id` or `--keep-tag`";

/// The checksum covers this exact serialization, so changing a field needs a new format version.
#[derive(Debug, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct ReapPlan {
    format_version: u64,
    pub account_id: String,
    /// The regions that were scanned.
    regions: Vec<String>,
    keep_ids: BTreeSet<String>,
    keep_tags: BTreeSet<String>,
    clusters: Vec<Cluster>,
    /// Formats 1 and 2 lack these two.
    #[serde(default, skip_serializing_if = "TagFilter::is_empty")]
    vpc_tags: TagFilter,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    networks: Vec<SavedNetwork>,
    checksum: String,
}

/// A VPC to delete, with all that a rerun needs once the tags that named its clusters are gone.
#[derive(Debug, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct SavedNetwork {
    region: String,
    pub vpc_id: String,
    pub cluster_names: BTreeSet<String>,
    pub last_activity: Timestamp,
    pub gateway_names: BTreeSet<String>,
    objects: Vec<Object>,
}

/// What tells a plan from any other JSON.
#[derive(Deserialize)]
struct Heading {
    format_version: Option<Value>,
    checksum: Option<IgnoredAny>,
}

#[derive(Debug, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
struct Cluster {
    region: String,
    vpc_id: String,
    cluster_name: String,
    /// The clusters whose guards have this name as an alias.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    alias_of: BTreeSet<String>,
    /// Format 1 lacks it.
    #[serde(skip_serializing_if = "Option::is_none")]
    last_activity: Option<Timestamp>,
    /// The keeps of its guard, which the run that applies the plan may not see. Formats 1 to 3 lack them, and `alias_of`.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    keep_ids: BTreeSet<String>,
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    keep_tags: BTreeSet<String>,
    objects: Vec<Object>,
}

#[derive(Debug, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
struct Object {
    kind: String,
    id: String,
    name: Option<String>,
    workload: Option<String>,
    /// Set for kinds whose id a later object can reuse.
    created: Option<String>,
}

impl ReapPlan {
    /// `regions` are those that were read.
    pub fn of<'a>(
        account_id: &str,
        regions: Vec<String>,
        planned: impl Iterator<Item = &'a Candidate>,
        networks: impl Iterator<Item = &'a Network>,
        restrictions: &Restrictions,
        vpc_tags: &TagFilter,
    ) -> Self {
        Self {
            format_version: FORMAT_VERSION,
            account_id: account_id.to_owned(),
            regions,
            keep_ids: restrictions.keep_ids.clone(),
            keep_tags: restrictions.keep_tags.clone(),
            clusters: planned.map(|it| Cluster::of(it, restrictions)).collect(),
            vpc_tags: vpc_tags.clone(),
            networks: networks.filter_map(SavedNetwork::of).collect(),
            checksum: String::new(),
        }
    }

    /// With its checksum, ready to be written.
    pub fn sealed(mut self) -> Result<Self> {
        self.seal()?;
        Ok(self)
    }

    pub fn read(text: &[u8]) -> Result<Self> {
        let heading: Heading = serde_json::from_slice(text).map_err(|error| {
            if error.is_eof() {
                anyhow!(
                    "it is empty or cut short; copy it again, or make another with `reap --out`"
                )
            } else if error.is_data() {
                anyhow!(NOT_A_PLAN)
            } else {
                anyhow!("it is not JSON ({error}); give the file that `reap --out` wrote")
            }
        })?;
        match heading.format_version.as_ref().and_then(Value::as_u64) {
            Some(version) if version > FORMAT_VERSION => {
                bail!(
                    "it has format {version}, and this release reads up to format {FORMAT_VERSION}; upgrade terraform-provider-cleanup"
                )
            }
            Some(_) if heading.checksum.is_some() => {}
            _ => bail!(NOT_A_PLAN),
        }
        let mut plan: Self = serde_json::from_slice(text)
            .map_err(|error| anyhow!("it has been edited ({error}); {MAKE_ANOTHER}"))?;
        let given = plan.checksum.clone();
        plan.seal()?;
        ensure!(
            given == plan.checksum,
            "it has been edited, as its checksum shows; {MAKE_ANOTHER}"
        );
        for region in plan.scanned_regions() {
            parse::region(&region).map_err(|problem| anyhow!(problem))?;
        }
        Ok(plan)
    }

    /// The regions in which the plan has work. If there are none, one region in which to check the account.
    pub fn regions(&self) -> BTreeSet<String> {
        let of_networks = self.networks.iter().map(|it| &it.region);
        let mut regions =
            BTreeSet::from_iter(self.clusters.iter().map(|it| &it.region).chain(of_networks));
        if regions.is_empty() {
            regions.extend(self.regions.first());
        }
        regions.into_iter().cloned().collect()
    }

    /// Also those in which it found nothing to do.
    pub fn scanned_regions(&self) -> BTreeSet<String> {
        self.regions.iter().cloned().chain(self.regions()).collect()
    }

    pub fn vpc_tags(&self) -> &TagFilter {
        &self.vpc_tags
    }

    /// Whether someone has taken the plan's `--vpc-tag` off a VPC that still exists.
    pub fn has_lost_tag(&self, vpc_exists: bool, tags: &Tags) -> bool {
        vpc_exists && !self.vpc_tags.admits(tags)
    }

    pub fn networks<'a>(&'a self, region: &str) -> Vec<&'a SavedNetwork> {
        self.networks
            .iter()
            .filter(|it| it.region == region)
            .collect()
    }

    /// The kinds that the plan removes. `Kind::Vpc` stands for all parts of a network.
    pub fn kinds(&self) -> BTreeSet<Kind> {
        let objects = self.clusters.iter().flat_map(|it| &it.objects);
        objects
            .filter_map(Object::incarnation)
            .map(|(key, _)| key.kind)
            .chain(self.networks.first().map(|_| Kind::Vpc))
            .collect()
    }

    /// It stores no mode and no limit: its list of objects is the limit.
    pub fn restrictions(&self) -> Restrictions {
        keeps(&self.keep_ids, &self.keep_tags)
    }

    /// The plan's keeps, and those that it has for the cluster that `survey` is of.
    pub fn restrictions_of(&self, survey: &Outcome) -> Restrictions {
        let own = self
            .entries(survey)
            .map(|it| keeps(&it.keep_ids, &it.keep_tags));
        own.fold(self.restrictions(), Restrictions::and)
    }

    /// What it lists for the cluster that `survey` is of.
    pub fn listed(&self, survey: &Outcome) -> Option<Listed> {
        let last_activity = self.entries(survey).map(|it| it.last_activity).max()?;
        let objects = self.entries(survey).flat_map(|it| &it.objects);
        Some(Listed {
            objects: objects.filter_map(Object::incarnation).collect(),
            last_activity,
        })
    }

    /// An entry with no VPC id matches any, since a guard may give the id of a VPC that has gone.
    fn entries<'a>(
        &'a self,
        Outcome { scope, caller, .. }: &'a Outcome,
    ) -> impl Iterator<Item = &'a Cluster> {
        self.clusters.iter().filter(move |it| {
            it.region == caller.region
                && (it.vpc_id == scope.vpc_id || it.vpc_id.is_empty())
                && scope.is_named(&it.cluster_name)
        })
    }

    /// The clusters of `region` that had a VPC.
    pub fn clusters(&self, region: &str) -> impl Iterator<Item = ClusterNames> {
        let here = self
            .clusters
            .iter()
            .filter(move |it| it.region == region && !it.vpc_id.is_empty());
        here.flat_map(|entry| {
            let cluster = |name: &String, alias: Option<&String>| ClusterNames {
                vpc_id: entry.vpc_id.clone(),
                name: name.clone(),
                aliases: alias.into_iter().cloned().collect(),
            };
            let owners = entry
                .alias_of
                .iter()
                .map(move |it| cluster(it, Some(&entry.cluster_name)));
            owners.chain([cluster(&entry.cluster_name, None)])
        })
    }

    pub fn has_object(&self, id: &str) -> bool {
        self.clusters
            .iter()
            .flat_map(|it| &it.objects)
            .any(|it| it.id == id)
    }

    pub fn has_vpc(&self, id: &str) -> bool {
        self.clusters.iter().any(|it| it.vpc_id == id)
            || self.networks.iter().any(|it| it.vpc_id == id)
    }

    fn seal(&mut self) -> Result<()> {
        self.checksum.clear();
        let digest = Sha256::digest(serde_json::to_vec(self)?);
        self.checksum = digest.iter().map(|byte| format!("{byte:02x}")).collect();
        Ok(())
    }
}

fn keeps(ids: &BTreeSet<String>, tags: &BTreeSet<String>) -> Restrictions {
    let read = |keeps: &BTreeSet<String>| {
        keeps
            .iter()
            .map(|it| readings::without_variables(it).into())
            .collect()
    };
    Restrictions {
        keep_ids: read(ids),
        keep_tags: read(tags),
        ..Restrictions::default()
    }
}

impl Cluster {
    fn of(candidate: &Candidate, of_run: &Restrictions) -> Self {
        let Outcome {
            scope,
            caller,
            restrictions,
            ..
        } = &candidate.survey;
        Self {
            region: caller.region.clone(),
            vpc_id: scope.vpc_id.clone(),
            cluster_name: scope.cluster_name.clone().unwrap_or_default(),
            alias_of: candidate.alias_of.clone(),
            last_activity: Some(candidate.last_activity().unwrap_or_default()),
            keep_ids: &restrictions.keep_ids - &of_run.keep_ids,
            keep_tags: &restrictions.keep_tags - &of_run.keep_tags,
            objects: candidate.planned().map(Object::of).collect(),
        }
    }
}

impl SavedNetwork {
    fn of(network: &Network) -> Option<Self> {
        Some(Self {
            region: network.survey.as_ref()?.caller.region.clone(),
            vpc_id: network.vpc_id.clone(),
            cluster_names: network.names.clone(),
            last_activity: network.last_activity.unwrap_or_default(),
            gateway_names: network.gateway_names(),
            objects: network.planned().map(Object::of).collect(),
        })
    }

    pub fn objects(&self) -> BTreeSet<Incarnation> {
        self.objects
            .iter()
            .filter_map(Object::incarnation)
            .collect()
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

    /// `None` if the entry cannot be parsed. It then matches no object, so nothing is removed for it.
    fn incarnation(&self) -> Option<Incarnation> {
        let kind = self.kind.parse().ok()?;
        let created = self.created.as_deref().map(str::parse).transpose().ok()?;
        Some((Key::new(kind, &self.id), created))
    }
}
