//! Plans the removal of the networks that `reap --also-remove network` is given.

use std::time::Duration;

use anyhow::Result;
use tokio::time::Instant;

use super::sources::Sources;
use crate::report::account::Region;
use crate::state::FoundScope;
use crate::sweep::cloud::client::Client;
use crate::sweep::config::narrowing::Narrowing;
use crate::sweep::model::{DeadNetwork, Job, Keeps, Object, Obstacle, Restrictions};
use crate::sweep::run::fleet::{self, Action};
use crate::sweep::run::network::Network;
use crate::sweep::run::outcome::{Ending, Outcome};
use crate::sweep::run::plan::{ReapPlan, SavedNetwork};
use crate::sweep::run::reap::{Candidate, ReapResult};
use crate::sweep::run::sweeper::ReadyJob;

/// How long a cluster must stay gone before its network goes. Terraform creates a replacement about 30 seconds after
/// EKS has deleted the old cluster, and one with no EC2 nodes leaves nothing that dates its end.
const REPLACEMENT: Duration = Duration::from_secs(60);

pub struct NetworkPlanner<'a> {
    pub sources: &'a Sources<'a>,
    pub narrowing: &'a Narrowing,
    pub saved: Option<&'a ReapPlan>,
    pub older_than: Duration,
}

impl NetworkPlanner<'_> {
    /// Call this after the region's clusters are planned.
    pub async fn plan(&self, region: &mut Region, client: &Client) -> Result<()> {
        let saved = Vec::from_iter(self.saved.iter().flat_map(|it| it.networks(&region.name)));
        // An interrupted run may have deleted the VPC and left an Elastic IP.
        for SavedNetwork { vpc_id, .. } in &saved {
            if !region.vpc_ids.contains(vpc_id) && self.narrowing.admits_vpc_id(vpc_id) {
                region.networks.push(Network {
                    vpc_id: vpc_id.clone(),
                    ..Network::default()
                });
            }
        }
        let (mut to_survey, mut jobs) = (Vec::new(), Vec::new());
        for network in &mut region.networks {
            let clusters = region
                .candidates
                .iter()
                .filter(|it| it.survey.scope.vpc_id == network.vpc_id);
            let clusters = Vec::from_iter(clusters);
            let saved = saved.iter().copied().find(|it| it.vpc_id == network.vpc_id);
            network.is_named = self.narrowing.vpc_ids.contains(&network.vpc_id);
            let exists = region.vpc_ids.contains(&network.vpc_id);
            if let Some(job) = self.job(network, &clusters, saved, exists)? {
                jobs.push(ReadyJob::new(job, client.clone(), Duration::ZERO));
                to_survey.push((network, clusters, saved));
            }
        }
        let surveys = fleet::look(jobs, Action::DryRun).await;
        for ((network, clusters, saved), survey) in to_survey.into_iter().zip(surveys) {
            self.judge(network, &clusters, saved, survey);
        }
        Ok(())
    }

    /// The job that surveys the network. `None` if its clusters or the saved plan already show that it stays.
    fn job(
        &self,
        network: &mut Network,
        clusters: &[&Candidate],
        saved: Option<&SavedNetwork>,
        exists: bool,
    ) -> Result<Option<Job>> {
        let is_in_use = !network.names.is_empty() && network.names == network.not_dead;
        let vpc_tags = self
            .saved
            .map_or(&self.narrowing.vpc_tags, ReapPlan::vpc_tags);
        match saved {
            Some(_)
                if self
                    .saved
                    .is_some_and(|it| it.has_lost_tag(exists, &network.tags)) =>
            {
                network.result = Some(ReapResult::NotInPlan)
            }
            // An interrupted run may have removed every object that was tagged with these names.
            Some(saved) => network.names.extend(saved.cluster_names.clone()),
            None if self.saved.is_some() => {
                network.result = network.is_dead().then_some(ReapResult::NotInPlan);
                return Ok(None);
            }
            None if is_in_use && !network.is_named => return Ok(None),
            None => {}
        }
        if network.result.is_some() {
            return Ok(None);
        }
        let mut obstacles = Vec::from_iter(network.not_dead.iter().cloned().map(Obstacle::NotDead));
        let mut restrictions = self.saved.map(ReapPlan::restrictions).unwrap_or_default();
        let mut first = None;
        for name in &network.names {
            let mut job = self.sources.job(&FoundScope {
                vpc_id: network.vpc_id.clone(),
                cluster_name: Some(name.clone()),
                ..FoundScope::default()
            })?;
            job.scope.vpc_tags.clone_from(&network.tags);
            restrictions = restrictions.and(job.restrictions.clone());
            let is_saved = saved.is_none_or(|it| it.cluster_names.contains(name));
            if !is_saved || !self.narrowing.admits_name(name) {
                obstacles.push(Obstacle::NotChosen(name.clone()));
            } else if self.spares(&job, &restrictions) {
                obstacles.push(Obstacle::ClusterSpared(name.clone()));
            }
            first.get_or_insert(job);
        }
        obstacles.extend(first.is_none().then_some(Obstacle::NoDeadCluster));
        let Some(mut job) = first.filter(|_| obstacles.is_empty()) else {
            network.keep_whole(obstacles);
            return Ok(None);
        };
        job.scope.aliases = network.names.iter().skip(1).cloned().collect();
        job.restrictions = Restrictions {
            only: saved.map(SavedNetwork::objects),
            ..restrictions
        };
        let leaving = clusters.iter().flat_map(|it| it.planned());
        job.options.network = Some(DeadNetwork {
            vpc_tags: vpc_tags.clone(),
            gateway_names: saved.map(|it| it.gateway_names.clone()).unwrap_or_default(),
            leaving: leaving.map(|it| it.object.key()).collect(),
        });
        Ok(Some(job))
    }

    fn spares(&self, job: &Job, restrictions: &Restrictions) -> bool {
        let mut found = job.scope.clone();
        found.is_name_found = true;
        Keeps::of(restrictions).cover_cluster(&found)
            || self
                .sources
                .guards
                .only_report(&job.scope, &job.restrictions)
    }

    fn judge(
        &self,
        network: &mut Network,
        clusters: &[&Candidate],
        saved: Option<&SavedNetwork>,
        survey: Outcome,
    ) {
        let parts = survey.findings.iter();
        let parts = Vec::from_iter(parts.filter(|it| it.object.kind().spec().is_network()));
        let dates = parts.iter().filter_map(|it| it.object.date());
        network.last_activity = dates
            .chain(clusters.iter().filter_map(|it| it.last_activity()))
            .max();
        let age = network
            .last_activity
            .map(|it| survey.looked_at.duration_since(it));
        let is_young = saved.is_none()
            && age.is_some_and(|it| it.try_into().unwrap_or(Duration::ZERO) < self.older_than);
        let is_used_since = saved.is_some_and(|it| network.last_activity > Some(it.last_activity));
        // A volume or other object with no VPC may be from an earlier cluster of the name, so it does not date the VPC.
        let in_vpc = clusters
            .iter()
            .flat_map(|it| it.objects())
            .filter(|it| it.object.kind().spec().has_vpc());
        let was_used = in_vpc
            .chain(parts)
            .any(|it| it.creator.is_some() || it.object.date().is_some());
        let may_be_new = saved.is_none() && !was_used && !self.older_than.is_zero();
        if survey.ending != Ending::Surveyed {
            network.result = Some(ReapResult::Failed);
        } else if is_young {
            network.result = Some(ReapResult::TooYoung);
        } else if !survey.obstacles.is_empty() {
            network.keep_whole(survey.obstacles.clone());
        } else if is_used_since {
            network.keep_whole(vec![Obstacle::UsedSincePlan]);
        } else if may_be_new {
            network.keep_whole(vec![Obstacle::Undated]);
        } else {
            network.result = Some(ReapResult::Planned);
            // The run that saved the plan has waited already.
            network.not_before = saved
                .is_none()
                .then(|| Instant::now() + self.older_than.min(REPLACEMENT));
        }
        network.survey = Some(survey);
        // An earlier run has already deleted all of it.
        if network.result == Some(ReapResult::Planned) && network.planned().next().is_none() {
            network.result = None;
        }
    }
}

/// The planned networks. First drops any in which a cluster has come to life, or whose cluster's sweep failed.
pub(super) fn to_sweep(region: &mut Region) -> impl Iterator<Item = &mut Network> {
    let is_doubtful = |it: &&Candidate| {
        matches!(
            it.result,
            Some(ReapResult::CameToLife | ReapResult::Unclear | ReapResult::Failed)
        )
    };
    for candidate in region.candidates.iter().filter(is_doubtful) {
        let scope = &candidate.survey.scope;
        let obstacle = if candidate.result == Some(ReapResult::Failed) {
            Obstacle::Unswept
        } else {
            Obstacle::NotDead
        };
        let planned = region
            .networks
            .iter_mut()
            .filter(|it| it.result == Some(ReapResult::Planned));
        for network in planned.filter(|it| it.vpc_id == scope.vpc_id) {
            network
                .obstacles
                .extend(scope.cluster_name.clone().map(obstacle));
            network.result = Some(ReapResult::Left);
        }
    }
    for network in &mut region.networks {
        let reaped = region.candidates.iter().filter(|it| {
            it.result == Some(ReapResult::Reaped) && it.survey.scope.vpc_id == network.vpc_id
        });
        // A new classic load balancer can take the name, and so the key, of a deleted one.
        let objects = reaped
            .flat_map(Candidate::planned)
            .map(|it| &it.object)
            .filter(|it| it.try_as_balancer_ref().is_none_or(|it| !it.is_classic()));
        network.swept = objects.map(Object::key).collect();
    }
    region
        .networks
        .iter_mut()
        .filter(|it| it.result == Some(ReapResult::Planned))
}
