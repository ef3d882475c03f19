//! What `scan --all` and `reap` found and did, and its JSON. Keys may be added, and never changed
//! or taken away.

use std::collections::{BTreeSet, HashSet};
use std::time::Duration;

use itertools::Itertools;
use serde::Serialize;
use tokio::time::Instant;

use super::command::Command;
use super::{Notice, Voice, cost, document, ending, life, obstacles, remedy};
use crate::sweep::model::{Caller, CloudError, ClusterStatus, Finding, Kind, Object};
use crate::sweep::run::network::Network;
use crate::sweep::run::reap::{Candidate, ReapResult};

pub struct AccountListing {
    /// It was narrowed by `--vpc-tag`.
    pub has_vpc_tags: bool,
    /// The kinds that the run has turned on.
    pub also_remove: BTreeSet<Kind>,
    pub caller: Caller,
    pub regions: Vec<Region>,
}

#[derive(Default)]
pub struct Region {
    pub name: String,
    /// Why it could not be read.
    pub error: Option<Notice>,
    pub candidates: Vec<Candidate>,
    /// The chosen VPCs.
    pub networks: Vec<Network>,
    /// All its VPCs, chosen or not.
    pub vpc_ids: BTreeSet<String>,
    /// The listings that failed, and that the run can do without.
    pub unread: Vec<CloudError>,
}

impl Region {
    /// Those with only dead clusters, and any other whose removal was asked for.
    pub fn listed_networks(&self) -> impl Iterator<Item = &Network> {
        let has_bill = |it: &Network| it.is_dead() && cost::of_network(it) > 0;
        self.networks
            .iter()
            .filter(move |it| it.result.is_some() || has_bill(it))
    }
}

impl AccountListing {
    /// How long its planned networks must still wait for a cluster that is being replaced.
    pub fn wait_for_replacements(&self) -> Duration {
        let latest = self.planned_networks().filter_map(|it| it.not_before).max();
        latest.map_or(Duration::ZERO, |it| {
            it.saturating_duration_since(Instant::now())
        })
    }

    pub fn candidates(&self) -> impl Iterator<Item = &Candidate> {
        self.regions.iter().flat_map(|it| &it.candidates)
    }

    pub fn with_result(&self, result: ReapResult) -> impl Iterator<Item = &Candidate> {
        self.candidates()
            .filter(move |it| it.result == Some(result))
    }

    pub fn candidates_mut(&mut self) -> impl Iterator<Item = &mut Candidate> {
        self.regions.iter_mut().flat_map(|it| &mut it.candidates)
    }

    pub fn networks(&self) -> impl Iterator<Item = &Network> {
        self.regions.iter().flat_map(Region::listed_networks)
    }

    pub fn planned_networks(&self) -> impl Iterator<Item = &Network> {
        self.networks()
            .filter(|it| it.result == Some(ReapResult::Planned))
    }

    pub fn network_of(&self, candidate: &Candidate) -> Option<&Network> {
        let mut networks = self.regions.iter().flat_map(|it| &it.networks);
        networks.find(|it| it.vpc_id == candidate.survey.scope.vpc_id)
    }

    /// A dead cluster's nodes go on running.
    pub fn has_stranded_nodes(&self) -> bool {
        self.candidates()
            .any(|it| it.stranded_nodes().next().is_some())
    }

    pub fn regions_read(&self) -> Vec<String> {
        let read = self.regions.iter().filter(|it| it.error.is_none());
        read.map(|it| it.name.clone()).collect()
    }

    /// All that `reap` may remove.
    pub fn planned(&self) -> Vec<&Finding> {
        let of_networks = self.networks().flat_map(Network::planned);
        distinct(
            self.candidates()
                .flat_map(Candidate::planned)
                .chain(of_networks),
        )
    }

    /// A guard's `max_deletions` that is exceeded, and that the sweeps cannot be left to obey: because the cluster's
    /// aliases are swept apart from it, or because a plan is being saved for a run that may not see the guard.
    pub fn exceeded_limit(&self, is_saved: bool) -> Option<usize> {
        let by_cluster = self
            .with_result(ReapResult::Planned)
            .into_group_map_by(|it| {
                let scope = &it.survey.scope;
                (
                    &scope.vpc_id,
                    it.alias_of.first().or(scope.cluster_name.as_ref()),
                )
            });
        let exceeded = |names: Vec<&Candidate>| {
            let limit = names
                .iter()
                .filter_map(|it| it.survey.restrictions.max_deletions)
                .min()?;
            let wanted = distinct(names.iter().flat_map(|it| it.planned())).len();
            (wanted > limit && (is_saved || names.len() > 1)).then_some(limit)
        };
        by_cluster.into_values().filter_map(exceeded).min()
    }

    pub fn has_failures(&self) -> bool {
        self.regions.iter().any(|it| it.error.is_some())
            || self.with_result(ReapResult::Failed).next().is_some()
            || self
                .networks()
                .any(|it| it.result == Some(ReapResult::Failed))
    }

    pub fn document(&self) -> impl Serialize {
        let region = |it: &Region| RegionReport {
            region: it.name.clone(),
            error: it.error.as_ref().map(in_words),
            unread: document::unread(&it.unread, &self.caller),
        };
        AccountReport {
            format_version: document::FORMAT_VERSION,
            account_id: self.caller.account_id.clone(),
            regions: self.regions.iter().map(region).collect(),
            clusters: self
                .candidates()
                .map(|it| cluster(it, self.network_of(it)))
                .collect(),
            networks: (self.regions.iter())
                .flat_map(|region| region.listed_networks().map(|it| network(it, &region.name)))
                .collect(),
            cost_basis: "a floor, at us-east-1 list prices",
        }
    }
}

/// Drops duplicates: an object with no VPC is listed under each dead cluster of its name.
pub(super) fn distinct<'a>(findings: impl IntoIterator<Item = &'a Finding>) -> Vec<&'a Finding> {
    let mut seen = HashSet::new();
    let is_new = |it: &&Finding| it.object.kind().spec().has_vpc() || seen.insert(it.object.key());
    findings.into_iter().filter(is_new).collect()
}

/// The cluster's latest status. A survey that failed gives none.
pub(super) fn status(candidate: &Candidate) -> Option<&ClusterStatus> {
    let of_sweep = candidate.sweep.as_ref().and_then(|it| it.status.as_ref());
    let of_survey = candidate.survey.status.as_ref();
    of_sweep.or(of_survey.filter(|_| !candidate.has_failed()))
}

/// The evidence that the cluster is alive or dead, the most direct first.
pub(super) fn evidence(status: &ClusterStatus) -> Vec<String> {
    let signs = Vec::from_iter(life::all_signs(status));
    if !signs.is_empty() {
        return signs;
    }
    let why_sure = if status.is_real_cluster {
        "a security group or network interface shows that a cluster of this name ran here"
    } else {
        "nothing runs in its VPC"
    };
    [
        "EKS has no such cluster in its VPC",
        "nothing live uses its name",
        why_sure,
    ]
    .map(str::to_owned)
    .into()
}

pub(super) fn error(candidate: &Candidate) -> Option<Notice> {
    ending::error(candidate.outcome(), Voice::CommandLine).filter(|_| {
        !matches!(
            candidate.result,
            Some(ReapResult::CameToLife | ReapResult::Unclear)
        )
    })
}

pub(super) fn network_error(network: &Network) -> Option<Notice> {
    ending::error(network.outcome()?, Voice::CommandLine)
}

/// The `sweep` command to paste, for a dead cluster that still has leftovers.
fn sweep_command(candidate: &Candidate, has_vpc: bool) -> Option<Command> {
    let is_settled = matches!(
        candidate.result,
        Some(ReapResult::Reaped | ReapResult::CameToLife | ReapResult::Unclear)
    );
    // `sweep` needs a VPC that exists.
    (!is_settled && has_vpc && !candidate.leftovers().is_empty())
        .then(|| remedy::sweep_command(candidate.outcome()))
}

fn in_words(notice: &Notice) -> String {
    format!("{}\n{}", notice.summary, notice.detail)
        .trim_end()
        .to_owned()
}

#[derive(Serialize)]
struct AccountReport {
    format_version: u32,
    account_id: String,
    regions: Vec<RegionReport>,
    clusters: Vec<ClusterReport>,
    networks: Vec<NetworkReport>,
    cost_basis: &'static str,
}

#[derive(Serialize)]
struct RegionReport {
    region: String,
    error: Option<String>,
    unread: Vec<document::UnreadReport>,
}

#[derive(Serialize)]
struct ClusterReport {
    region: String,
    vpc_id: String,
    cluster_name: Option<String>,
    state: Option<&'static str>,
    evidence: Vec<String>,
    age_seconds: Option<u64>,
    monthly_cost_usd: f64,
    /// It also has something that is not priced, such as instances.
    has_unpriced: bool,
    running_instances: usize,
    sweep_command: Option<String>,
    result: Option<ReapResult>,
    error: Option<String>,
    objects: Vec<document::ObjectReport>,
    unread: Vec<document::UnreadReport>,
}

#[derive(Serialize)]
struct NetworkReport {
    region: String,
    vpc_id: String,
    cluster_names: BTreeSet<String>,
    nat_gateways: Option<Vec<String>>,
    monthly_cost_usd: f64,
    result: Option<ReapResult>,
    reasons: Vec<String>,
    /// The Elastic IPs of its NAT gateways that are not released with it.
    kept_addresses: Vec<String>,
    error: Option<String>,
    objects: Vec<document::ObjectReport>,
}

fn network(network: &Network, region: &str) -> NetworkReport {
    let ids = |gateways: &Vec<Object>| gateways.iter().map(|it| it.id().to_owned()).collect();
    NetworkReport {
        region: region.to_owned(),
        vpc_id: network.vpc_id.clone(),
        cluster_names: network.names.clone(),
        nat_gateways: network.nat_gateways.as_ref().map(ids),
        monthly_cost_usd: cost::of_network(network) as f64 / 100.0,
        result: network.result,
        reasons: obstacles::sentences(network),
        kept_addresses: network
            .kept_addresses()
            .iter()
            .map(|it| it.object.id().to_owned())
            .collect(),
        error: network_error(network).as_ref().map(in_words),
        objects: network.outcome().map(document::objects).unwrap_or_default(),
    }
}

fn cluster(candidate: &Candidate, network: Option<&Network>) -> ClusterReport {
    let (outcome, status) = (candidate.outcome(), status(candidate));
    ClusterReport {
        region: outcome.caller.region.clone(),
        vpc_id: outcome.scope.vpc_id.clone(),
        cluster_name: outcome.scope.cluster_name.clone(),
        state: status.map(ClusterStatus::state),
        evidence: status.map(evidence).unwrap_or_default(),
        age_seconds: candidate.age().map(|age| age.as_secs()),
        monthly_cost_usd: cost::monthly_cents(candidate, network) as f64 / 100.0,
        has_unpriced: cost::has_unpriced(candidate),
        running_instances: candidate.running_instances().count(),
        sweep_command: sweep_command(candidate, network.is_some()).map(|it| it.to_string()),
        result: candidate.result,
        error: error(candidate).as_ref().map(in_words),
        objects: document::objects(outcome),
        unread: document::unread(&outcome.unread, &outcome.caller),
    }
}
