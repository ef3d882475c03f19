//! Spares what a dead cluster's name matches in a region, where another cluster may use that name too.

use std::collections::BTreeSet;

use itertools::Itertools;

use super::account::look_again;
use crate::sweep::cloud::client::Client;
use crate::sweep::model::{ClusterNames, Scope};
use crate::sweep::run::reap::Candidate;

/// Volumes and other objects with no VPC are matched by cluster name alone. Leaves them if another cluster with one of
/// the names is alive or spared, or if some VPC could not be read. Where nothing shows that a cluster of the name ever
/// ran, leaves them too if a live cluster's name is much like it.
pub async fn spare(
    client: &Client,
    candidates: &mut Vec<Candidate>,
    known: &[ClusterNames],
    is_spared: impl Fn(&Candidate) -> bool,
) {
    let living = candidates.iter().filter(|it| !it.survey.is_dead());
    let living = Vec::from_iter(living.map(|it| it.survey.scope.clone()));
    candidates.retain(|it| it.has_failed() || !is_alias_of(&living, &it.survey.scope, known));
    let is_any_unread = living.iter().any(|it| it.cluster_name.is_none());
    let spared = candidates
        .iter()
        .enumerate()
        .filter(|(_, it)| !it.survey.is_dead() || is_spared(it));
    let spared = spared
        .flat_map(|(index, it)| {
            names(&it.survey.scope, known)
                .into_iter()
                .map(move |name| (name, index))
        })
        .into_group_map();
    for (index, dead) in candidates
        .iter_mut()
        .enumerate()
        .filter(|(_, it)| it.survey.is_dead())
    {
        let mut job = dead.survey.job();
        let names = names(&job.scope, known);
        let mut namesakes = names.iter().filter_map(|it| spared.get(it)).flatten();
        let has_run = dead
            .survey
            .status
            .as_ref()
            .is_some_and(|it| it.is_real_cluster);
        let is_like = |live: &str| job.scope.cluster_name.iter().any(|it| are_alike(it, live));
        let may_be_alias = !has_run && living.iter().flat_map(Scope::names).any(is_like);
        if may_be_alias || is_any_unread || namesakes.any(|other| *other != index) {
            job.options.also_remove.retain(|kind| kind.spec().has_vpc());
            look_again(client, dead, job).await;
        }
    }
}

/// EKS has no cluster of an alias's name, so an alias may look dead while its cluster lives.
fn is_alias_of(living: &[Scope], scope: &Scope, known: &[ClusterNames]) -> bool {
    let lives = |cluster: &ClusterNames| {
        living
            .iter()
            .any(|it| it.vpc_id == cluster.vpc_id && it.is_named(&cluster.name))
    };
    clusters_named(scope, known).any(|it| !scope.is_named(&it.name) && lives(it))
}

/// The scope's own names, and the others that a guard or a saved plan gives its cluster.
fn names(scope: &Scope, known: &[ClusterNames]) -> BTreeSet<String> {
    let others = clusters_named(scope, known).flat_map(ClusterNames::all);
    scope
        .names()
        .map(str::to_owned)
        .chain(others.cloned())
        .collect()
}

fn clusters_named<'a>(
    scope: &'a Scope,
    known: &'a [ClusterNames],
) -> impl Iterator<Item = &'a ClusterNames> {
    known.iter().filter(|it| {
        scope
            .cluster_name
            .iter()
            .any(|name| it.has(&scope.vpc_id, name))
    })
}

/// Whether one name has all the words of the other, as `prod-eks` and `prod`. Controllers are often given such a
/// variant of their cluster's name.
fn are_alike(name: &str, other: &str) -> bool {
    let [name, other] = [name, other]
        .map(|it| BTreeSet::from_iter(it.to_lowercase().split(['-', '_', '.']).map(str::to_owned)));
    name.is_subset(&other) || other.is_subset(&name)
}
