//! Finds and judges every cluster that tags name in one region.

use std::collections::BTreeMap;

use anyhow::Result;
use futures::{join, try_join};
use itertools::Itertools;
use tokio::time::timeout_at;

use super::account::{Census, OnceDead, for_census, ready};
use super::without_vpc::Mentions;
use super::{names, without_vpc};
use crate::report::account::Region;
use crate::report::{Notice, setup};
use crate::state::FoundScope;
use crate::sweep::cloud::client::Client;
use crate::sweep::model::{
    By, CloudResult, Index, InstanceState, Job, Keeps, Kind, Object, Tags, marks,
};
use crate::sweep::run::fleet::{self, Action};
use crate::sweep::run::network::Network;
use crate::sweep::run::outcome::{Ending, Outcome};
use crate::sweep::run::reap::Candidate;

/// Each cluster is judged on a copy of its whole VPC. This many objects are copied at a time.
const OBJECTS_AT_ONCE: usize = 20_000;

impl Census<'_> {
    pub(super) async fn of_region(
        &self,
        client: &Result<Client, Notice>,
        once_dead: &OnceDead,
    ) -> Result<Region, Notice> {
        let client = client.as_ref().map_err(Notice::clone)?;
        let limit = self.settings.options.timeout;
        let client = &for_census(client);
        let listing = async {
            // List the clusters now, so that a denied `eks:ListClusters` fails once and not for each cluster.
            let listed = try_join!(client.vpcs(), client.index(Index::Clusters));
            let (vpcs, _) = listed.map_err(|error| setup::unread_region(&error, &client.caller))?;
            let mut candidates = self.every_name(client, &vpcs).await?;
            for dead in candidates.iter_mut().filter(|it| it.survey.is_dead()) {
                let mut job = dead.survey.job();
                job.restrictions = job.restrictions.and(once_dead.restrictions.clone());
                look_again(client, dead, job).await;
            }
            note_node_ends(client, &mut candidates)
                .await
                .map_err(|error| setup::unread_region(&error, &client.caller))?;
            spare_namesakes(client, &mut candidates, once_dead).await;
            candidates.sort_by_cached_key(|it| {
                (
                    it.survey.scope.cluster_name.clone(),
                    it.survey.scope.vpc_id.clone(),
                )
            });
            // Narrow last, since a cluster that is not chosen may have the same name as one that is.
            Ok(self.narrowed(client, &vpcs, candidates).await)
        };
        let too_late = |_| {
            Err(setup::unreached_region(
                &client.caller.region,
                &setup::no_start(limit, Some(client)),
            ))
        };
        timeout_at(self.deadline, listing)
            .await
            .unwrap_or_else(too_late)
    }

    async fn every_name(
        &self,
        client: &Client,
        listed: &[Object],
    ) -> Result<Vec<Candidate>, Notice> {
        let unusable = |error: anyhow::Error| {
            setup::unreached_region(&client.caller.region, &format!("{error:#}"))
        };
        let mut tags = BTreeMap::from_iter(
            listed
                .iter()
                .map(|it| (it.id().to_owned(), it.tags().cloned().unwrap_or_default())),
        );
        let existing = tags.keys().cloned().collect();
        let (deleted, mut homeless) = join!(
            without_vpc::deleted_vpcs(client, &existing),
            without_vpc::names(client)
        );
        // Ignore an error here: the same listing then fails in the look at each existing VPC.
        tags.extend(deleted.into_iter().flatten().map(|id| (id, Tags::new())));
        let networks = Vec::from_iter(tags.keys().map(|id| in_vpc(id, None)));
        let job_for = |found: &FoundScope| {
            let mut job = self.sources.job(found).map_err(unusable)?;
            job.scope.vpc_tags = tags.get(&found.vpc_id).cloned().unwrap_or_default();
            Ok::<_, Notice>(ready(job, client))
        };
        let mut vpcs: Vec<_> = networks.iter().map(job_for).try_collect()?;
        let overviews = fleet::look(vpcs.clone(), Action::DryRun).await;

        let (mut surveys, mut batch, mut copied) = (Vec::new(), Vec::new(), 0);
        let mut mentions = Mentions::default();
        for (network, vpc, overview) in itertools::izip!(&networks, &mut vpcs, overviews) {
            vpc.job.options.needs_dead_cluster = true;
            let inside = overview.findings.iter().filter_map(|it| it.object.tags());
            mentions.note(&network.vpc_id, inside.chain([&vpc.job.scope.vpc_tags]));
            for ready in names::jobs(&self.sources, network, vpc, &overview).map_err(unusable)? {
                ready
                    .job
                    .scope
                    .cluster_name
                    .iter()
                    .for_each(|name| _ = homeless.remove(name));
                batch.push(ready);
                copied += overview.findings.len();
                if copied >= OBJECTS_AT_ONCE {
                    surveys.extend(fleet::look(std::mem::take(&mut batch), Action::DryRun).await);
                    copied = 0;
                }
            }
            if overview.ending != Ending::Surveyed {
                surveys.push(overview.without_bystanders());
            }
        }
        surveys.extend(fleet::look(std::mem::take(&mut batch), Action::DryRun).await);

        for name in &homeless {
            for vpc_id in mentions.vpcs_of(name) {
                let mut ready = job_for(&in_vpc(&vpc_id, Some(name)))?;
                (
                    ready.job.scope.is_name_found,
                    ready.job.options.needs_dead_cluster,
                ) = (true, true);
                batch.push(ready);
            }
        }
        let leads = fleet::look(batch, Action::DryRun)
            .await
            .into_iter()
            .map(Candidate::new);
        // An instance profile may be another region's, or only be named like Karpenter's.
        let is_borne_out =
            |it: &Candidate| it.has_failed() || it.objects().any(|it| it.is_own_in_this_region());
        Ok(surveys
            .into_iter()
            .map(Candidate::new)
            .chain(leads.filter(is_borne_out))
            .collect())
    }

    /// The chosen clusters, and their VPCs with their NAT gateways.
    async fn narrowed(
        &self,
        client: &Client,
        vpcs: &[Object],
        mut candidates: Vec<Candidate>,
    ) -> Region {
        let narrowing = &self.narrowing;
        let mut by_vpc = candidates
            .iter()
            .into_group_map_by(|it| it.survey.scope.vpc_id.as_str());
        let network = |vpc: &Object| {
            let clusters = by_vpc.remove(vpc.id()).unwrap_or_default();
            // A VPC that could not be read may have any name.
            let name = |it: &&Candidate| {
                it.survey
                    .scope
                    .cluster_name
                    .clone()
                    .unwrap_or("(any)".to_owned())
            };
            Network {
                vpc_id: vpc.id().to_owned(),
                tags: vpc.tags().cloned().unwrap_or_default(),
                names: clusters.iter().map(name).collect(),
                not_dead: clusters
                    .iter()
                    .filter(|it| !it.survey.is_dead())
                    .map(name)
                    .collect(),
                ..Network::default()
            }
        };
        let mut networks = Vec::from_iter(vpcs.iter().map(network));
        let has_chosen_name = |it: &Network| {
            it.names.is_empty() || it.names.iter().any(|name| narrowing.admits_name(name))
        };
        networks.retain(|it| narrowing.admits_vpc(&it.vpc_id, &it.tags) && has_chosen_name(it));
        candidates.retain(
            |Candidate {
                 survey: Outcome { scope, .. },
                 ..
             }| {
                narrowing.admits_vpc(&scope.vpc_id, &scope.vpc_tags)
                    && scope
                        .cluster_name
                        .iter()
                        .all(|it| narrowing.admits_name(it))
            },
        );
        let priced = networks
            .iter()
            .filter(|it| !it.names.is_empty() || narrowing.chooses_vpcs());
        let gateways = client
            .list(
                Kind::NatGateway,
                By::Vpc,
                &Vec::from_iter(priced.map(|it| &it.vpc_id)),
            )
            .await;
        for network in &mut networks {
            let is_here = |it: &&Object| it.vpc_id() == Some(&network.vpc_id);
            network.nat_gateways = gateways
                .as_ref()
                .ok()
                .map(|all| all.iter().filter(is_here).cloned().collect());
        }
        Region {
            candidates,
            networks,
            vpc_ids: vpcs.iter().map(|it| it.id().to_owned()).collect(),
            unread: gateways.err(),
            ..Region::default()
        }
    }
}

fn in_vpc(id: &str, name: Option<&String>) -> FoundScope {
    FoundScope {
        vpc_id: id.to_owned(),
        cluster_name: name.cloned(),
        ..FoundScope::default()
    }
}

/// Judges the dead cluster again if `job` has other restrictions or options than its survey had.
async fn look_again(client: &Client, dead: &mut Candidate, job: Job) {
    if (&job.restrictions, &job.options) != (&dead.survey.restrictions, &dead.survey.options) {
        for survey in fleet::look(vec![ready(job, client)], Action::DryRun).await {
            let node_ends = std::mem::take(&mut dead.node_ends);
            *dead = Candidate::new(survey);
            dead.node_ends = node_ends;
        }
    }
}

/// EC2 lists a terminated instance for about an hour, with its tags and without its VPC.
async fn note_node_ends(client: &Client, candidates: &mut [Candidate]) -> CloudResult<()> {
    let dead = Vec::from_iter(candidates.iter_mut().filter(|it| it.survey.is_dead()));
    let keys = marks::member_keys(dead.iter().flat_map(|it| it.survey.scope.names()));
    let mut ended = client.instances(By::TagKey, &Vec::from_iter(&keys)).await?;
    ended.retain(|it| it.state != InstanceState::Live);
    for Candidate {
        survey, node_ends, ..
    } in dead
    {
        let nodes = ended
            .iter()
            .filter(|it| survey.scope.membership(&it.tags).is_some());
        *node_ends = nodes
            .map(|it| (it.id.clone(), it.ended.unwrap_or(survey.looked_at)))
            .collect();
    }
    Ok(())
}

/// Volumes and other objects with no VPC are matched by cluster name alone. Leave them if a cluster
/// of that name is spared in another VPC, or if some VPC could not be read. Where they are all that
/// has the name, leave them too if a live cluster's name is much like it.
async fn spare_namesakes(client: &Client, candidates: &mut [Candidate], once_dead: &OnceDead) {
    let is_spared = |it: &&Candidate| {
        !it.survey.is_dead()
            || it.is_younger_than(once_dead.spare_younger_than)
            || Keeps::of(&it.survey.restrictions).cover_cluster(&it.survey.scope)
    };
    let living = candidates.iter().filter(|it| !it.survey.is_dead());
    let living = Vec::from_iter(living.filter_map(|it| it.survey.scope.cluster_name.clone()));
    let scopes = candidates
        .iter()
        .filter(is_spared)
        .map(|it| &it.survey.scope);
    let spared = scopes
        .map(|it| (it.cluster_name.clone(), it.vpc_id.clone()))
        .into_group_map();
    for dead in candidates.iter_mut().filter(|it| it.survey.is_dead()) {
        let mut job = dead.survey.job();
        let mut namesakes = spared.get(&job.scope.cluster_name).into_iter().flatten();
        let name = job.scope.cluster_name.clone().unwrap_or_default();
        let may_be_alias = job.scope.vpc_id.is_empty()
            && living.iter().any(|it| without_vpc::are_alike(&name, it));
        if may_be_alias
            || spared.contains_key(&None)
            || namesakes.any(|vpc_id| *vpc_id != job.scope.vpc_id)
        {
            job.options.also_remove.retain(|kind| kind.spec().has_vpc());
            look_again(client, dead, job).await;
        }
    }
}
