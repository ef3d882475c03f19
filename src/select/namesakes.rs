//! Spares what a dead cluster's name matches in a region, where another cluster may use that name too.

use std::collections::BTreeSet;

use itertools::Itertools;

use super::account::look_again;
use crate::sweep::cloud::client::Client;
use crate::sweep::model::Scope;
use crate::sweep::run::reap::Candidate;

/// A guard's VPC, and its cluster's name followed by its aliases.
type Guarded<'a> = (&'a str, &'a [String]);

/// Volumes and other objects with no VPC are matched by cluster name alone. Leaves them if a cluster of that name is
/// alive or spared in another VPC, or if some VPC could not be read. Where nothing shows that a cluster of the name
/// ever ran, leaves them too if a live cluster's name is much like it.
pub async fn spare(
    client: &Client,
    candidates: &mut Vec<Candidate>,
    guarded: &[Guarded<'_>],
    is_spared: impl Fn(&Candidate) -> bool,
) {
    drop_aliases_of_the_living(candidates, guarded);
    let living = candidates.iter().filter(|it| !it.survey.is_dead());
    let living = Vec::from_iter(living.filter_map(|it| it.survey.scope.cluster_name.clone()));
    let spared = candidates
        .iter()
        .filter(|it| !it.survey.is_dead() || is_spared(it));
    let spared = spared
        .map(|it| &it.survey.scope)
        .flat_map(|scope| {
            let names = aliases(scope, guarded).cloned().map(Some);
            names
                .chain([scope.cluster_name.clone()])
                .map(|name| (name, scope.vpc_id.clone()))
        })
        .into_group_map();
    for dead in candidates.iter_mut().filter(|it| it.survey.is_dead()) {
        let mut job = dead.survey.job();
        let mut namesakes = spared.get(&job.scope.cluster_name).into_iter().flatten();
        let name = job.scope.cluster_name.clone().unwrap_or_default();
        let has_run = dead
            .survey
            .status
            .as_ref()
            .is_some_and(|it| it.is_real_cluster);
        let may_be_alias = !has_run && living.iter().any(|it| are_alike(&name, it));
        if may_be_alias
            || spared.contains_key(&None)
            || namesakes.any(|vpc_id| *vpc_id != job.scope.vpc_id)
        {
            job.options.also_remove.retain(|kind| kind.spec().has_vpc());
            look_again(client, dead, job).await;
        }
    }
}

/// EKS has no cluster of an alias's name, so an alias looks dead while its cluster lives.
fn drop_aliases_of_the_living(candidates: &mut Vec<Candidate>, guarded: &[Guarded<'_>]) {
    let living = candidates
        .iter()
        .filter(|it| !it.survey.is_dead())
        .map(|it| &it.survey.scope);
    let in_use = BTreeSet::from_iter(living.flat_map(|scope| {
        aliases(scope, guarded).map(|alias| (Some(alias.clone()), scope.vpc_id.clone()))
    }));
    candidates.retain(|it| {
        let Scope {
            cluster_name,
            vpc_id,
            ..
        } = &it.survey.scope;
        !it.survey.is_dead() || !in_use.contains(&(cluster_name.clone(), vpc_id.clone()))
    });
}

/// The aliases that guards give this cluster.
fn aliases<'a>(scope: &'a Scope, guarded: &'a [Guarded<'a>]) -> impl Iterator<Item = &'a String> {
    let own = guarded.iter().filter(|(vpc_id, names)| {
        *vpc_id == scope.vpc_id && names.first() == scope.cluster_name.as_ref()
    });
    own.flat_map(|(_, names)| names.iter().skip(1))
}

/// Whether one name has all the words of the other, as `prod-eks` and `prod`. Controllers are often given such a
/// variant of their cluster's name.
fn are_alike(name: &str, other: &str) -> bool {
    let [name, other] = [name, other]
        .map(|it| BTreeSet::from_iter(it.to_lowercase().split(['-', '_', '.']).map(str::to_owned)));
    name.is_subset(&other) || other.is_subset(&name)
}
