//! The resources of one cluster that a guard can be wired to.

use std::collections::BTreeSet;

use super::resource::{Resource, Role, SecurityGroup, differ};
use super::resources::State;
use super::scope::FoundScope;

/// The resources of one scope that a guard can be wired to: those in its own state file.
pub(super) struct Stack<'a> {
    pub guard: Option<&'a Resource>,
    pub clusters: Vec<&'a Resource>,
    pub compute: Vec<&'a Resource>,
    pub groups: Vec<(&'a Resource, &'a SecurityGroup)>,
    pub vpc: Option<&'a Resource>,
    pub network: Vec<&'a Resource>,
    /// The NAT gateways and routes, without which controllers cannot reach AWS to clean up.
    pub egress: Vec<&'a Resource>,
    pub attachables: Vec<&'a Resource>,
    /// The cluster and all that depends on it. A guard must depend on none of them.
    pub behind: Vec<&'a Resource>,
}

impl<'a> Stack<'a> {
    pub fn around(state: &'a State, scope: &FoundScope) -> Self {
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
            egress: Vec::new(),
            attachables: Vec::new(),
            behind: Vec::new(),
        };
        let used = BTreeSet::from_iter(state.resources.iter().filter_map(|it| match &it.role {
            Role::AddressUser { allocation_id } => Some(allocation_id),
            Role::Egress { allocation_id } => allocation_id.as_ref(),
            _ => None,
        }));
        let is_used = |address: &Resource| address.own_ids.iter().any(|id| used.contains(id));
        let in_vpc = state.resources.iter().filter(|it| match &it.role {
            Role::Network { vpc_id, .. } => *vpc_id == scope.vpc_id,
            Role::Egress { .. } => it.ties.contains(&scope.vpc_id),
            _ => false,
        });
        let in_vpc = BTreeSet::from_iter(in_vpc.flat_map(|it| &it.own_ids).chain([&scope.vpc_id]));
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
                Role::Network { vpc_id, .. } if *vpc_id == scope.vpc_id => {
                    stack.network.push(resource)
                }
                Role::Egress { .. } if resource.ties.iter().any(|id| in_vpc.contains(id)) => {
                    stack.egress.push(resource)
                }
                Role::Attachable { region }
                    if !differ(region, &scope.region) && !is_used(resource) =>
                {
                    stack.attachables.push(resource)
                }
                _ => {}
            }
        }
        stack
    }

    /// The groups that nodes and their interfaces use.
    pub fn groups_of_nodes(&self) -> impl Iterator<Item = (&'a Resource, &'a SecurityGroup)> {
        let groups = self.groups.iter().copied();
        let is_control_planes = |group: &SecurityGroup| {
            self.clusters.iter().any(|it| matches!(&it.role, Role::Cluster(cluster) if cluster.security_group_ids.contains(&group.id)))
        };
        groups.filter(move |(_, group)| !group.owners.is_empty() || !is_control_planes(group))
    }
}
