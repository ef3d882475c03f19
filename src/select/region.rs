//! Judges every cluster that tags name in one region, and narrows them to those that were chosen.

use std::collections::BTreeSet;

use futures::try_join;
use itertools::Itertools;
use tokio::time::timeout_at;

use super::account::{Census, OnceDead, for_census, look_again};
use super::namesakes;
use super::region_names::in_vpc;
use crate::report::account::Region;
use crate::report::{Notice, setup};
use crate::sweep::cloud::client::Client;
use crate::sweep::model::{By, CloudResult, Index, InstanceState, Kind, Object, marks};
use crate::sweep::run::network::Network;
use crate::sweep::run::outcome::Outcome;
use crate::sweep::run::plan::ReapPlan;
use crate::sweep::run::reap::Candidate;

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
            let mut known = self.sources.guards.clusters(&in_vpc(client, "", None));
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
            let is_in_chosen_vpc =
                |it: &Candidate| self.is_in_chosen_vpc(&it.survey, has_vpc(it), once_dead.saved);
            let is_spared = |it: &Candidate| {
                (has_vpc(it) && !is_in_chosen_vpc(it)) || once_dead.spares(it, has_vpc(it))
            };
            let is_chosen = |it: &Candidate| {
                let mut name = it.survey.scope.cluster_name.iter();
                is_in_chosen_vpc(it) && name.all(|it| self.narrowing.admits_name(it))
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

    fn is_in_chosen_vpc(&self, survey: &Outcome, has_vpc: bool, saved: Option<&ReapPlan>) -> bool {
        let (narrowing, scope) = (&self.narrowing, &survey.scope);
        // An earlier run of the plan may have deleted the VPC, and its tags with it.
        let was_tagged = !has_vpc
            && saved.is_some_and(|it| {
                *it.vpc_tags() == narrowing.vpc_tags && it.listed(survey).is_some()
            });
        narrowing.admits_vpc_id(&scope.vpc_id)
            && (was_tagged || narrowing.vpc_tags.admits(&scope.vpc_tags))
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
