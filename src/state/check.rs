//! Whether each cluster has a guard, standing where it can do its work.

use std::collections::BTreeSet;

use anyhow::Result;

use super::address::Address;
use super::resource::{Resource, Role, SecurityGroup};
use super::{FoundScope, GuardBlock, State, find_scopes};

/// The verdict on one scope. With no problems, it is wired well.
#[derive(Debug)]
pub struct WiringCheck {
    pub scope: FoundScope,
    pub problems: Vec<Problem>,
    /// The wiring that would work.
    pub block: GuardBlock,
}

/// Addresses here name blocks, and so carry no instance keys.
#[derive(Debug, PartialEq, Eq)]
pub enum Problem {
    NoGuard,
    /// The guard depends on these, the cluster or its compute, so they wait for it and it for them.
    BehindCluster {
        addresses: BTreeSet<String>,
    },
    /// The cluster depends on the guard, which then cannot start until the cluster is gone.
    ClusterDependsOnGuard {
        addresses: BTreeSet<String>,
    },
    /// The guard does not depend on these groups of the cluster, so their deletion does not wait.
    SecurityGroupsNotHeld {
        addresses: BTreeSet<String>,
    },
    /// The same for these subnets and gateways.
    NetworkNotHeld {
        addresses: BTreeSet<String>,
    },
    /// The same for these Elastic IPs, certificates and web ACLs.
    AttachablesNotHeld {
        addresses: BTreeSet<String>,
    },
}

/// One finding for each scope of [`find_scopes`].
pub fn check(state: &State, cluster_name: Option<&str>) -> Result<Vec<WiringCheck>> {
    let findings = find_scopes(state, cluster_name)?.into_iter().map(|scope| {
        let stack = Stack::around(state, &scope);
        let block = GuardBlock::for_stack(&stack, &scope);
        WiringCheck {
            problems: stack.problems(&block),
            block,
            scope,
        }
    });
    Ok(findings.collect())
}

/// The resources of one scope that a guard can be wired to: those in its own state file.
pub(super) struct Stack<'a> {
    guard: Option<&'a Resource>,
    pub clusters: Vec<&'a Resource>,
    compute: Vec<&'a Resource>,
    pub groups: Vec<(&'a Resource, &'a SecurityGroup)>,
    pub vpc: Option<&'a Resource>,
    pub network: Vec<&'a Resource>,
    pub attachables: Vec<&'a Resource>,
    /// The cluster and all that depends on it. A guard must depend on none of them.
    pub behind: Vec<&'a Resource>,
}

impl<'a> Stack<'a> {
    fn around(state: &'a State, scope: &FoundScope) -> Self {
        let guard = state.guards_of(scope).first().copied();
        let mut clusters: Vec<_> = state.clusters_of(scope).iter().map(|(r, _)| *r).collect();
        let mut groups = state.groups_of(scope);
        let file = guard
            .or(clusters.first().copied())
            .or(groups.first().map(|(resource, _)| *resource))
            .map(|resource| resource.file);
        let is_here = |resource: &Resource| Some(resource.file) == file;
        clusters.retain(|cluster| is_here(cluster));
        // Depending on a group that depends on the cluster would put the guard behind it.
        groups.retain(|(group, _)| {
            is_here(group)
                && group.deposed.is_none()
                && !clusters.iter().any(|cluster| group.depends_on(cluster))
        });

        let mut stack = Self {
            guard,
            clusters,
            compute: Vec::new(),
            groups,
            vpc: None,
            network: Vec::new(),
            attachables: Vec::new(),
            behind: Vec::new(),
        };
        let used = BTreeSet::from_iter(state.resources.iter().filter_map(|it| match &it.role {
            Role::AddressUser { allocation_id } => Some(allocation_id),
            _ => None,
        }));
        let is_used = |address: &Resource| address.own_ids.iter().any(|id| used.contains(id));
        for resource in state.resources.iter().filter(|resource| is_here(resource)) {
            if stack
                .clusters
                .iter()
                .any(|cluster| resource.address == cluster.address || resource.depends_on(cluster))
            {
                stack.behind.push(resource);
            }
            match &resource.role {
                Role::Compute { cluster_name, .. } if scope.is_named(cluster_name) => {
                    stack.compute.push(resource);
                }
                Role::Vpc { id, .. } if *id == scope.vpc_id => stack.vpc = Some(resource),
                Role::Network { vpc_id } if *vpc_id == scope.vpc_id => stack.network.push(resource),
                Role::Attachable { region }
                    if !super::scope::differ(region, &scope.region) && !is_used(resource) =>
                {
                    stack.attachables.push(resource)
                }
                _ => {}
            }
        }
        stack
    }

    /// The groups that nodes and their interfaces use.
    pub fn node_groups(&self) -> impl Iterator<Item = (&'a Resource, &'a SecurityGroup)> {
        let groups = self.groups.iter().copied();
        let is_control_planes = |group: &SecurityGroup| {
            self.clusters.iter().any(|it| matches!(&it.role, Role::Cluster(cluster) if cluster.security_group_ids.contains(&group.id)))
        };
        groups.filter(move |(_, group)| !group.owners.is_empty() || !is_control_planes(group))
    }

    fn problems(&self, block: &GuardBlock) -> Vec<Problem> {
        let Some(guard) = self.guard else {
            return vec![Problem::NoGuard];
        };
        let clusters = self.clusters.iter().copied();
        let compute = clusters.clone().chain(self.compute.iter().copied());
        let groups = self.node_groups().map(|(resource, _)| resource);
        let network = self.network.iter().copied();
        [
            blocks(compute.filter(|resource| guard.depends_on(resource)))
                .map(|addresses| Problem::BehindCluster { addresses }),
            blocks(clusters.filter(|cluster| cluster.depends_on(guard)))
                .map(|addresses| Problem::ClusterDependsOnGuard { addresses }),
            blocks(groups.filter(|group| !guard.depends_on(group)))
                .map(|addresses| Problem::SecurityGroupsNotHeld { addresses }),
            blocks(network.filter(|resource| !guard.depends_on(resource)))
                .map(|addresses| Problem::NetworkNotHeld { addresses }),
            blocks(
                self.attachables.iter().copied().filter(|it| {
                    !guard.depends_on(it) && !block.out_of_reach.contains(&it.address)
                }),
            )
            .map(|addresses| Problem::AttachablesNotHeld { addresses }),
        ]
        .into_iter()
        .flatten()
        .collect()
    }
}

fn blocks<'a>(resources: impl Iterator<Item = &'a Resource>) -> Option<BTreeSet<String>> {
    let addresses: BTreeSet<_> = resources
        .map(|resource| Address::parse(&resource.address).in_configuration())
        .collect();
    (!addresses.is_empty()).then_some(addresses)
}
