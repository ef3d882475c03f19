//! The Kubernetes, Helm and kubectl entries, and which of them lived in this state's clusters.
//!
//! State does not record an entry's cluster. It does record the entry's provider configuration, all
//! of whose entries are in one cluster, and what each entry depends on.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;

use super::State;
use super::address::{Address, block_of};
use super::resource::{Resource, Role};
use crate::sweep::model::Caller;

impl State {
    /// The addresses of the Kubernetes, Helm and kubectl entries, as `state rm` takes them.
    pub fn kubernetes_addresses(&self) -> Vec<String> {
        addresses(self.by_configuration().into_values().flatten())
    }

    /// The entries that provably live or lived in one of `clusters`, which state has or last had. Each cluster is a
    /// name, with the account and region in which it was looked at.
    /// `is_named_by_user` says that the user named a cluster which state does not have.
    pub fn addresses_in_clusters(
        &self,
        clusters: &[(&str, &Caller)],
        is_named_by_user: bool,
    ) -> Vec<String> {
        if clusters.is_empty() {
            return Vec::new();
        }
        let configurations = self.by_configuration();
        let entries = || configurations.values().flatten().copied();
        // A block with several instances may stand for several clusters.
        let (mut own, mut others, mut has_cluster) = (BTreeSet::new(), BTreeSet::new(), false);
        for resource in &self.resources {
            let (name, location) = match &resource.role {
                Role::Cluster(cluster) => {
                    has_cluster = true;
                    (&cluster.name, &cluster.location)
                }
                Role::ClusterLookup { name, location } => (name, location),
                _ => continue,
            };
            let is_it = |(own, caller): &(&str, &Caller)| own == name && location.admits(caller);
            let block = block_of(&resource.address);
            if clusters.iter().any(is_it) {
                own.insert(block);
            } else {
                others.insert(block);
            }
        }
        // A destroy takes the cluster out of state, and leaves its address among the dependencies.
        let is_managed_eks = |address: &&String| {
            Address::parse(address).resource_type == "aws_eks_cluster"
                && !Address::parse(address).is_data
        };
        let depended_on = BTreeSet::from_iter(
            entries()
                .flat_map(Resource::clusters_depended_on)
                .filter(is_managed_eks),
        );
        if !has_cluster && depended_on.len() == 1 {
            own.extend(depended_on.into_iter().cloned());
        }
        let own = &own - &others;
        let has_no_other =
            |entry: &&Resource| entry.clusters_depended_on().all(|it| own.contains(it));
        let depends = |entry: &&Resource| {
            has_no_other(entry) && entry.clusters_depended_on().next().is_some()
        };
        // A configuration passes what it depends on to all its entries. So one that is wired to
        // another stack shows in their remote states, beyond those that the cluster itself reads.
        let of_cluster = self.resources.iter().filter(|it| match it.role {
            Role::Cluster(_) => true,
            Role::InCluster { .. } => false,
            _ => !has_cluster,
        });
        let usual = BTreeSet::from_iter(of_cluster.flat_map(Resource::remote_states));
        let is_of_other_stack = |all: &&Vec<&Resource>| {
            all.iter()
                .all(|it| it.remote_states().any(|it| !usual.contains(it)))
        };
        let candidates = Vec::from_iter(
            configurations
                .values()
                .filter(|all| !is_of_other_stack(all)),
        );
        // With another cluster in state, being on the only configuration says nothing.
        let is_alone = others.is_empty() && entries().all(|it| has_no_other(&it));
        let is_named = is_named_by_user
            && configurations
                .keys()
                .map(|(file, module, alias, _)| (file, module, alias))
                .all_equal();
        let is_only =
            configurations.len() == 1 && candidates.iter().any(|all| all.iter().any(depends));
        if is_alone && (is_named || is_only) {
            return addresses(entries());
        }
        // Prefer configurations whose entries all depend on the cluster. Another's, like a hub's, may only refer to it.
        let (wired, unwired): (Vec<_>, Vec<_>) = candidates
            .into_iter()
            .partition(|all| all.iter().all(depends));
        let chosen = if wired.is_empty() { unwired } else { wired };
        addresses(chosen.into_iter().flatten().copied().filter(depends))
    }

    /// `show -json` does not tell an aliased provider from the default one.
    pub fn knows_configurations(&self) -> bool {
        !self
            .resources
            .iter()
            .any(|it| matches!(it.role, Role::InCluster { provider: None }))
    }

    /// The entries by provider configuration: state file, module, alias and provider source.
    fn by_configuration(&self) -> BTreeMap<(usize, &str, &str, &str), Vec<&Resource>> {
        let mut configurations: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for resource in &self.resources {
            if let Role::InCluster { provider } = &resource.role {
                // module.a.provider["registry.terraform.io/hashicorp/helm"].alias
                let provider = provider.as_deref().unwrap_or_default();
                let (module, rest) = provider.rsplit_once("provider[").unwrap_or(("", provider));
                let (source, alias) = rest.split_once(']').unwrap_or(("", rest));
                configurations
                    .entry((resource.file, module, alias, source))
                    .or_default()
                    .push(resource);
            }
        }
        configurations
    }
}

fn addresses<'a>(entries: impl Iterator<Item = &'a Resource>) -> Vec<String> {
    let distinct = BTreeSet::from_iter(entries.map(|entry| entry.address.clone()));
    distinct.into_iter().collect()
}
