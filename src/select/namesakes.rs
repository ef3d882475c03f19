//! Spares what a dead name matches in a region, where a cluster that stays may use that name too.

use std::collections::BTreeSet;

use itertools::Itertools;
use tokio::time::{Instant, timeout};

use super::account::look_again;
use super::sources::Sources;
use crate::sweep::cloud::client::Client;
use crate::sweep::model::{By, ClusterNames, Keeps, Kind, Object, Scope};
use crate::sweep::run::reap::Candidate;
use crate::sweep::run::sweeper::ReadyJob;

/// An alias is judged like any other name, and also stays whole while its cluster is alive or spared.
///
/// Volumes and other objects with no VPC match by name alone. They stay if another cluster with that name or alias is
/// alive or spared, or if some VPC could not be read. Where nothing shows that a cluster of the name ever ran, they
/// also stay if a live cluster's name is much like it.
pub async fn spare(
    client: &Client,
    candidates: &mut Vec<Candidate>,
    known: &[ClusterNames],
    is_spared: impl Fn(&Candidate) -> bool,
) {
    for candidate in candidates.iter_mut() {
        let owners = known
            .iter()
            .filter(|it| it.has_alias(&candidate.survey.scope));
        candidate.alias_of = owners.map(|it| it.name.clone()).collect();
    }
    let scopes = |wanted: &dyn Fn(&Candidate) -> bool| {
        Vec::from_iter(
            candidates
                .iter()
                .filter(|it| wanted(it))
                .map(|it| it.survey.scope.clone()),
        )
    };
    let living = scopes(&|it| !it.survey.is_dead());
    let staying = scopes(&|it| !it.survey.is_dead() || is_spared(it));
    let kept = scopes(&|it| Keeps::of(&it.survey.restrictions).cover_cluster(&it.survey.scope));
    let by_name = staying
        .iter()
        .flat_map(|it| names(it, known).map(move |name| (name, it)))
        .into_group_map();
    let is_any_unread = living.iter().any(|it| it.cluster_name.is_none());

    // A live cluster's alias must not be listed as a dead cluster.
    let is_in_eks = |it: &Candidate| {
        it.survey
            .status
            .as_ref()
            .is_some_and(|it| it.eks_status.is_some())
    };
    candidates.retain(|it| it.has_failed() || is_in_eks(it) || !is_alias_of_any(it, &living));
    for dead in candidates.iter_mut().filter(|it| it.survey.is_dead()) {
        let mut job = dead.survey.job();
        let name = job.scope.cluster_name.clone().unwrap_or_default();
        let has_namesake = by_name
            .get(name.as_str())
            .into_iter()
            .flatten()
            .any(|it| **it != job.scope);
        let has_run = dead
            .survey
            .status
            .as_ref()
            .is_some_and(|it| it.is_real_cluster);
        let may_be_alias = !has_run
            && living
                .iter()
                .flat_map(Scope::names)
                .any(|it| are_alike(&name, it));
        let stays_whole = is_alias_of_any(dead, &staying);
        if stays_whole {
            job.restrictions.keep_ids.insert(name);
        } else if has_namesake || may_be_alias || is_any_unread {
            job.options.also_remove.retain(|kind| kind.spec().has_vpc());
        }
        look_again(client, dead, job).await;
        dead.waits_for_cluster = stays_whole && !is_alias_of_any(dead, &kept);
    }
}

/// The same rule for one job, with no census. A keep on a VPC spares the names that tags there have, so volumes stay
/// if a security group in a kept VPC has the job's name, or if that cannot be read.
pub async fn heed_kept_vpcs(sources: &Sources<'_>, ready: &mut ReadyJob) {
    let ReadyJob {
        job,
        client,
        start_up,
        ..
    } = ready;
    if !job.scope.is_name_found || job.options.also_remove.iter().all(|it| it.spec().has_vpc()) {
        return;
    }
    let read = async {
        let client = client.patient();
        let keys = job.scope.selecting_keys();
        let groups = client.groups(By::TagKey, &Vec::from_iter(&keys)).await?;
        let named = groups
            .iter()
            .filter(|it| job.scope.any_mark(&it.tags).is_some());
        let vpc_ids = named
            .map(|it| &it.vpc_id)
            .filter(|it| **it != job.scope.vpc_id);
        client
            .list(Kind::Vpc, By::Id, &Vec::from_iter(vpc_ids.unique()))
            .await
    };
    let keeps = Keeps::of(&job.restrictions);
    let is_kept = |vpc: &&Object| {
        keeps.cover_cluster(&Scope {
            vpc_id: vpc.id().to_owned(),
            vpc_tags: vpc.tags().cloned().unwrap_or_default(),
            is_name_found: true,
            ..Scope::default()
        })
    };
    let began = Instant::now();
    let owner = match timeout(job.options.timeout.saturating_sub(*start_up), read).await {
        Ok(Ok(vpcs)) => vpcs.iter().find(is_kept).map(|it| it.id().to_owned()),
        _ => Some("a VPC that could not be read".to_owned()),
    };
    *start_up += began.elapsed();
    if let Some(owner) = owner {
        sources.leave_to(&owner, &mut job.options);
    }
}

fn is_alias_of_any(candidate: &Candidate, clusters: &[Scope]) -> bool {
    let is_among = |name: &String| {
        clusters
            .iter()
            .any(|it| it.vpc_id == candidate.survey.scope.vpc_id && it.is_named(name))
    };
    candidate.alias_of.iter().any(is_among)
}

/// Its name, and the aliases of any cluster of that name: a new cluster may have taken them to another VPC.
fn names<'a>(scope: &'a Scope, known: &'a [ClusterNames]) -> impl Iterator<Item = &'a str> {
    let same = known.iter().filter(|it| scope.is_named(&it.name));
    scope
        .names()
        .chain(same.flat_map(|it| &it.aliases).map(String::as_str))
}

/// Whether one name has all the words of the other, as `prod-eks` and `prod`. Controllers are often given such a
/// variant of their cluster's name.
fn are_alike(name: &str, other: &str) -> bool {
    let [name, other] = [name, other]
        .map(|it| BTreeSet::from_iter(it.to_lowercase().split(['-', '_', '.']).map(str::to_owned)));
    name.is_subset(&other) || other.is_subset(&name)
}
