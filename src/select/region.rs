//! Finds and judges every cluster that tags name in one region.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use futures::{join, try_join};
use itertools::Itertools;
use tokio::time::timeout_at;

use super::account::{Census, OnceDead, for_census, look_again, ready};
use super::without_vpc::Mentions;
use super::{names, namesakes, without_vpc};
use crate::report::account::Region;
use crate::report::{Notice, setup};
use crate::state::FoundScope;
use crate::sweep::cloud::client::Client;
use crate::sweep::model::{
    By, CloudError, CloudResult, ClusterNames, Index, InstanceState, Kind, Object, Tags, marks,
};
use crate::sweep::run::fleet::{self, Action};
use crate::sweep::run::network::Network;
use crate::sweep::run::outcome::{Ending, Outcome};
use crate::sweep::run::plan::ReapPlan;
use crate::sweep::run::reap::Candidate;

/// Each cluster is judged on a copy of its whole VPC. This many objects are copied at a time.
const OBJECTS_AT_ONCE: usize = 20_000;

impl Census<'_> {
    pub(super) async fn of_region(
        &self,
        client: &Result<Client, Notice>,
        once_dead: &OnceDead<'_>,
    ) -> Result<Region, Notice> {
        let client = client.as_ref().map_err(Notice::clone)?;
        let limit = self.settings.options.timeout;
        let client = &for_census(client);
        let listing = async {
            // List the clusters now, so that a denied `eks:ListClusters` fails once and not for each cluster.
            let listed = try_join!(client.vpcs(), client.index(Index::Clusters));
            let (vpcs, _) = listed.map_err(|error| setup::unread_region(&error, &client.caller))?;
            let mut known = self.sources.guarded_clusters(&in_vpc(client, "", None));
            known.extend(
                once_dead
                    .saved
                    .iter()
                    .flat_map(|it| it.clusters(&client.caller.region)),
            );
            let (mut candidates, unread) = self.every_name(client, &vpcs, &known).await?;
            for dead in candidates.iter_mut().filter(|it| it.survey.is_dead()) {
                let mut job = dead.survey.job();
                if let Some(saved) = once_dead.saved {
                    job.restrictions = job.restrictions.and(saved.restrictions_of(&dead.survey));
                }
                look_again(client, dead, job).await;
            }
            note_node_ends(client, &mut candidates, once_dead.saved)
                .await
                .map_err(|error| setup::unread_region(&error, &client.caller))?;
            let existing = BTreeSet::from_iter(vpcs.iter().map(Object::id));
            let has_vpc = |it: &Candidate| existing.contains(it.survey.scope.vpc_id.as_str());
            let is_chosen =
                |it: &Candidate| self.is_chosen(&it.survey, has_vpc(it), once_dead.saved);
            let is_spared = |it: &Candidate| {
                (has_vpc(it) && !is_chosen(it)) || once_dead.spares(it, has_vpc(it))
            };
            namesakes::spare(client, &mut candidates, &known, is_spared).await;
            candidates.sort_by_cached_key(|it| {
                (
                    it.survey.scope.cluster_name.clone(),
                    it.survey.scope.vpc_id.clone(),
                )
            });
            // Narrow last, since a cluster that is not chosen may have the same name as one that is.
            let mut region = self.narrowed(client, &vpcs, candidates, is_chosen).await;
            region.unread.extend(unread);
            Ok(region)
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

    fn is_chosen(&self, survey: &Outcome, has_vpc: bool, saved: Option<&ReapPlan>) -> bool {
        let (narrowing, scope) = (&self.narrowing, &survey.scope);
        // An earlier run of the plan may have deleted the VPC, and its tags with it.
        let was_tagged = !has_vpc
            && saved.is_some_and(|it| {
                *it.vpc_tags() == narrowing.vpc_tags && it.listed(survey).is_some()
            });
        narrowing.admits_vpc_id(&scope.vpc_id)
            && (was_tagged || narrowing.vpc_tags.admits(&scope.vpc_tags))
            && (scope.cluster_name.is_none() || scope.names().any(|it| narrowing.admits_name(it)))
    }

    /// `known` places names whose VPC may have gone. Also returns the failed listings of kinds that are not turned on.
    async fn every_name(
        &self,
        client: &Client,
        listed: &[Object],
        known: &[ClusterNames],
    ) -> Result<(Vec<Candidate>, Vec<CloudError>), Notice> {
        let unusable = |error: anyhow::Error| {
            setup::unreached_region(&client.caller.region, &format!("{error:#}"))
        };
        let mut tags = BTreeMap::from_iter(
            listed
                .iter()
                .map(|it| (it.id().to_owned(), it.tags().cloned().unwrap_or_default())),
        );
        let existing = tags.keys().cloned().collect();
        let (deleted, (mut homeless, unread)) = join!(
            without_vpc::deleted_vpcs(client, &existing),
            without_vpc::names(client)
        );
        let unreadable = |error: &CloudError| setup::unread_region(error, &client.caller);
        if let Some((_, error)) = unread
            .iter()
            .find(|(kind, _)| self.settings.options.removes(*kind))
        {
            return Err(unreadable(error));
        }
        let deleted = deleted.map_err(|error| unreadable(&error))?;
        tags.extend(deleted.into_iter().map(|id| (id, Tags::new())));

        let networks = Vec::from_iter(tags.keys().map(|id| in_vpc(client, id, None)));
        let job_for = |found: &FoundScope| {
            let mut job = self.sources.job(found).map_err(unusable)?;
            job.scope.vpc_tags = tags.get(&found.vpc_id).cloned().unwrap_or_default();
            Ok::<_, Notice>(ready(job, client))
        };
        let mut vpcs: Vec<_> = networks.iter().map(job_for).try_collect()?;
        let overviews = fleet::look(vpcs.clone(), Action::DryRun).await;

        let (mut surveys, mut batch, mut copied) = (Vec::new(), Vec::new(), 0);
        let mut mentions = Mentions::default();
        for cluster in known {
            mentions.note_names(&cluster.vpc_id, cluster.all().map(String::as_str));
        }
        for (network, vpc, overview) in itertools::izip!(&networks, &mut vpcs, overviews) {
            vpc.job.options.needs_dead_cluster = true;
            let inside = overview.findings.iter().filter_map(|it| it.object.tags());
            mentions.note(&network.vpc_id, inside.chain([&vpc.job.scope.vpc_tags]));
            for ready in names::jobs(&self.sources, network, vpc, &overview).map_err(unusable)? {
                ready
                    .job
                    .scope
                    .names()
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

        let places = homeless.iter().flat_map(|name| {
            let vpc_ids = mentions.vpcs_of(name).into_iter();
            vpc_ids.map(|id| self.sources.as_guarded(in_vpc(client, &id, Some(name))))
        });
        for found in places.unique_by(|it| (it.vpc_id.clone(), it.cluster_name.clone())) {
            let mut ready = job_for(&found)?;
            ready.job.scope.is_name_found = true;
            ready.job.options.needs_dead_cluster = true;
            batch.push(ready);
        }
        let leads = fleet::look(batch, Action::DryRun)
            .await
            .into_iter()
            .map(Candidate::new);
        // An instance profile may be another region's, or only be named like Karpenter's.
        let is_borne_out =
            |it: &Candidate| it.has_failed() || it.objects().any(|it| it.is_own_in_this_region());
        let candidates = surveys
            .into_iter()
            .map(Candidate::new)
            .chain(leads.filter(is_borne_out));
        Ok((
            candidates.collect(),
            unread.into_iter().map(|(_, error)| error).collect(),
        ))
    }

    /// The chosen clusters, and their VPCs with their NAT gateways.
    async fn narrowed(
        &self,
        client: &Client,
        vpcs: &[Object],
        mut candidates: Vec<Candidate>,
        is_chosen: impl Fn(&Candidate) -> bool,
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
        candidates.retain(is_chosen);
        let with_chosen = BTreeSet::from_iter(candidates.iter().map(|it| &it.survey.scope.vpc_id));
        networks.retain(|it| {
            narrowing.admits_vpc(&it.vpc_id, &it.tags)
                && (it.names.is_empty() || with_chosen.contains(&it.vpc_id))
        });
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
            unread: gateways.err().into_iter().collect(),
            ..Region::default()
        }
    }
}

fn in_vpc(client: &Client, id: &str, name: Option<&String>) -> FoundScope {
    FoundScope {
        vpc_id: id.to_owned(),
        cluster_name: name.cloned(),
        region: Some(client.caller.region.clone()),
        account_id: Some(client.caller.account_id.clone()),
        ..FoundScope::default()
    }
}

/// EC2 lists a terminated instance for about an hour, with its tags and without its VPC.
async fn note_node_ends(
    client: &Client,
    candidates: &mut [Candidate],
    saved: Option<&ReapPlan>,
) -> CloudResult<()> {
    let dead = Vec::from_iter(candidates.iter_mut().filter(|it| it.survey.is_dead()));
    let keys = marks::member_keys(dead.iter().flat_map(|it| it.survey.scope.names()));
    let mut ended = client.instances(By::TagKey, &Vec::from_iter(&keys)).await?;
    // An earlier run of a saved plan may have terminated its nodes, and that is not new activity.
    ended.retain(|it| {
        it.state != InstanceState::Live && !saved.is_some_and(|plan| plan.has_object(&it.id))
    });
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
