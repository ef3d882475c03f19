//! Finds the nodes that a listing of the VPC misses.

use std::collections::{BTreeSet, HashSet};
use std::sync::Arc;

use crate::sweep::cloud::client::Client;
use crate::sweep::creators;
use crate::sweep::model::{
    By, CloudResult, History, Instance, Interface, NodeState, Object, Scope,
};

/// The VPC's instances, plus the nodes that its listing no longer shows, read by id: a terminating instance loses its
/// VPC id. Call this after listing the ENIs, so that a node's state is never older than its ENI's.
pub async fn with_unlisted(
    client: &Client,
    scope: &Scope,
    history: &mut History,
    mut instances: Vec<Instance>,
    interfaces: &[Arc<Interface>],
) -> CloudResult<Vec<Arc<Instance>>> {
    instances.retain(|instance| instance.vpc_id.as_ref() == Some(&scope.vpc_id));
    for instance in &instances {
        history.note_node(scope, instance);
    }
    let listed: HashSet<&str> = instances
        .iter()
        .map(|instance| instance.id.as_str())
        .collect();
    let signatures = interfaces
        .iter()
        .filter_map(|interface| creators::signature(&Object::Interface(interface.clone())));
    let nodes = signatures.filter_map(|signature| signature.node().map(str::to_owned));
    let members = history
        .nodes
        .iter()
        .filter(|(_, node)| node.member && matches!(node.state, NodeState::Seen(_)));
    let unlisted = nodes.chain(members.map(|(id, _)| id.clone()));
    let mut unlisted: BTreeSet<String> = unlisted
        .filter(|id| !listed.contains(id.as_str()) && !history.is_terminated(id))
        .collect();

    for instance in client.instances(By::Id, &Vec::from_iter(&unlisted)).await? {
        if unlisted.remove(&instance.id) {
            history.note_node(scope, &instance);
            if instance
                .vpc_id
                .as_ref()
                .is_none_or(|vpc_id| *vpc_id == scope.vpc_id)
            {
                instances.push(instance);
            }
        }
    }
    for id in &unlisted {
        history.note_missing_node(id, client.now());
    }
    Ok(instances
        .into_iter()
        .filter(|instance| !history.is_terminated(&instance.id))
        .map(Arc::new)
        .collect())
}
