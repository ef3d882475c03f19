//! Checks that each cluster has a guard, with the dependencies that it needs.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;

use super::address::block_of;
use super::resource::Resource;
use super::stack::Stack;
use super::{FoundScope, GuardBlock, State, find_scopes};

/// Each fault, with the addresses of the blocks that have it.
pub type Problems = BTreeMap<Fault, BTreeSet<String>>;

/// The verdict on one scope. With no problems, it is wired well.
#[derive(Debug)]
pub struct WiringCheck {
    pub scope: FoundScope,
    pub problems: Problems,
    /// The wiring that would work.
    pub block: GuardBlock,
    pub cluster: ClusterInState,
}

/// An apply to a half-destroyed stack builds its cluster again, so advice depends on this.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ClusterInState {
    Present,
    /// The EKS module's node security group is left without it.
    Destroyed,
    /// A destroy has deleted it, or another stack or tool makes it.
    Absent,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Fault {
    NoGuard,
    /// The guard depends on the cluster or its compute, so they wait for it and it for them.
    BehindCluster,
    /// The guard then cannot start until the cluster is gone.
    ClusterDependsOnGuard,
    /// The guard does not depend on some groups of the cluster, so their deletion does not wait.
    SecurityGroupsNotHeld,
    /// The same for subnets, gateways and routes.
    NetworkNotHeld,
    /// The same for Elastic IPs, certificates and web ACLs.
    AttachablesNotHeld,
}

/// One finding for each scope of [`find_scopes`].
pub fn check(state: &State, cluster_name: Option<&str>) -> Result<Vec<WiringCheck>> {
    let findings = find_scopes(state, cluster_name)?.into_iter().map(|scope| {
        let stack = Stack::around(state, &scope);
        let block = GuardBlock::for_stack(&stack, &scope);
        let has_modules_group = stack
            .groups_of_nodes()
            .any(|(group, _)| group.is_modules_node_security_group());
        let cluster = if state.has_cluster_of(&scope) || scope.cluster_name.is_none() {
            ClusterInState::Present
        } else if has_modules_group {
            ClusterInState::Destroyed
        } else {
            ClusterInState::Absent
        };
        WiringCheck {
            cluster,
            problems: stack.problems(&block),
            block,
            scope,
        }
    });
    Ok(findings.collect())
}

impl<'a> Stack<'a> {
    fn problems(&self, block: &GuardBlock) -> Problems {
        let Some(guard) = self.guard else {
            return [(Fault::NoGuard, BTreeSet::new())].into();
        };
        let clusters = self.clusters.iter().copied();
        let compute = clusters.clone().chain(self.compute.iter().copied());
        let groups = self.groups_of_nodes().map(|(resource, _)| resource);
        let is_not_held = |it: &&Resource| !guard.depends_on(it);
        let is_in_reach = |it: &&Resource| !block.out_of_reach.contains(&it.address);
        let egress = self.egress.iter().copied().filter(is_in_reach);
        let network = self.network.iter().copied().chain(egress);
        let attachables = self.attachables.iter().copied().filter(is_in_reach);
        let all = [
            (
                Fault::BehindCluster,
                blocks(compute.filter(|it| guard.depends_on(it))),
            ),
            (
                Fault::ClusterDependsOnGuard,
                blocks(clusters.filter(|it| it.depends_on(guard))),
            ),
            (
                Fault::SecurityGroupsNotHeld,
                blocks(groups.filter(is_not_held)),
            ),
            (Fault::NetworkNotHeld, blocks(network.filter(is_not_held))),
            (
                Fault::AttachablesNotHeld,
                blocks(attachables.filter(is_not_held)),
            ),
        ];
        all.into_iter().filter(|(_, it)| !it.is_empty()).collect()
    }
}

fn blocks<'a>(resources: impl Iterator<Item = &'a Resource>) -> BTreeSet<String> {
    resources.map(|it| block_of(&it.address)).collect()
}
