//! Divides a VPC between its clusters, so that surveying them all is linear in its size.
//!
//! A set of objects is one cluster's alone if no tag, rule or attachment ties it to another cluster or to anything that
//! runs. It cannot change another cluster's verdicts, so that cluster's survey leaves it out. A sweep leaves nothing out.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use itertools::{Itertools, chain};

use super::holders::Findings;
use crate::sweep::creators;
use crate::sweep::model::{Interface, Keeps, Object, Purpose, Scope, marks};

#[derive(Clone, PartialEq, Eq, Hash)]
enum Node {
    /// An object's id, or the description of a load balancer's ENIs.
    Id(String),
    Cluster(String),
    /// What every survey must see is tied to this.
    Everyone,
}

/// For each object that concerns one cluster alone, that cluster's name.
#[derive(Default)]
pub struct Partition(HashMap<String, String>);

/// What one cluster's surveys leave out. By default, nothing.
#[derive(Clone, Default)]
pub struct Hidden {
    partition: Arc<Partition>,
    shown_clusters: Vec<String>,
}

impl Partition {
    /// `overview` is a survey of the whole VPC.
    pub fn of(overview: &Findings, keeps: &Keeps) -> Arc<Self> {
        let objects = || overview.iter().map(|it| &it.object);
        // Only a call for each target group shows which ALB an NLB fronts.
        if objects()
            .filter_map(Object::try_as_target_group_ref)
            .any(|it| it.targets_balancers)
        {
            return Arc::default();
        }
        let balancers = objects().filter_map(Object::try_as_balancer_ref);
        let descriptions = HashSet::from_iter(balancers.map(|it| it.interface_description()));
        let mut ties: HashMap<Node, Vec<Node>> = HashMap::new();
        for object in objects().filter(|it| !it.kind().spec().is_network()) {
            let this = Node::Id(object.id().to_owned());
            // A keep that matches only a hidden object would be reported as matching nothing.
            let is_for_everyone = object.tags().is_none()
                || keeps.reason(object).is_some()
                || runs(object, &descriptions);
            let marks = object.tags().into_iter().flat_map(marks::all);
            let others = chain!(
                ids_in(object).into_iter().map(Node::Id),
                marks.map(|it| Node::Cluster(it.cluster.to_owned())),
                named_by_signature(object),
                is_for_everyone.then_some(Node::Everyone)
            );
            for other in others {
                ties.entry(other.clone()).or_default().push(this.clone());
                ties.entry(this.clone()).or_default().push(other);
            }
        }
        let mut owners = HashMap::new();
        for name in overview.cluster_names() {
            let reached = take_reachable(&mut ties, Node::Cluster(name.clone()));
            let is_alone = reached
                .iter()
                .filter(|it| !matches!(it, Node::Id(_)))
                .count()
                == 1;
            for node in reached.into_iter().filter(|_| is_alone) {
                if let Node::Id(id) = node {
                    owners.insert(id, name.clone());
                }
            }
        }
        Arc::new(Self(owners))
    }

    pub fn hidden_from(self: &Arc<Self>, scope: &Scope) -> Hidden {
        // `owner_tags` can select any object.
        if !scope.owner_tags.is_empty() {
            return Hidden::default();
        }
        let of_guarded = scope
            .guarded_groups
            .iter()
            .filter_map(|id| self.0.get(id))
            .map(String::as_str);
        Hidden {
            partition: self.clone(),
            shown_clusters: scope
                .names()
                .chain(of_guarded)
                .unique()
                .map(str::to_owned)
                .collect(),
        }
    }
}

impl Hidden {
    pub fn includes(&self, object: &Object) -> bool {
        let owner = self.partition.0.get(object.id());
        owner.is_some_and(|name| !self.shown_clusters.contains(name)) && object.vpc_id().is_some()
    }
}

/// Whether it is an instance, or an ENI that anything but a listed load balancer uses.
fn runs(object: &Object, balancer_descriptions: &HashSet<String>) -> bool {
    let is_balancers =
        |it: &Interface| it.requester_managed && balancer_descriptions.contains(&it.description);
    match object {
        Object::Interface(it) => !it.is_detached() && !is_balancers(it),
        _ => matches!(object, Object::Instance(_)),
    }
}

/// The other objects that it refers to.
fn ids_in(object: &Object) -> Vec<String> {
    match object {
        Object::Instance(it) => it.groups.iter().cloned().collect(),
        Object::Interface(it) => chain(&it.groups, it.requester_managed.then_some(&it.description))
            .cloned()
            .collect(),
        Object::Balancer(it) => chain(&it.groups, &it.instances)
            .cloned()
            .chain([it.interface_description()])
            .collect(),
        Object::TargetGroup(it) => it.balancer_arns.iter().cloned().collect(),
        Object::Group(it) => it.references.iter().cloned().collect(),
        Object::Rule(it) => vec![it.group_id.clone()],
        _ => Vec::new(),
    }
}

fn named_by_signature(object: &Object) -> Vec<Node> {
    match creators::signature(object).map(|it| it.purpose) {
        Some(Purpose::ClassicBalancerGroup { balancer }) => vec![Node::Id(balancer)],
        Some(Purpose::ControlPlaneInterface { cluster }) => vec![Node::Cluster(cluster)],
        Some(Purpose::PodInterface { node, cluster_hint }) => {
            chain(node.map(Node::Id), cluster_hint.map(Node::Cluster)).collect()
        }
        _ => Vec::new(),
    }
}

/// Removes `start` and all that is tied to it from `ties`, and returns them.
fn take_reachable(ties: &mut HashMap<Node, Vec<Node>>, start: Node) -> Vec<Node> {
    let (mut reached, mut next) = (Vec::new(), vec![start]);
    while let Some(node) = next.pop() {
        if let Some(tied) = ties.remove(&node) {
            next.extend(tied);
            reached.push(node);
        }
    }
    reached
}
