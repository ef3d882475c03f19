//! Starting worlds, and runs that check what was written to.

use std::collections::BTreeSet;

use crate::sweep::model::{Blocker, Class, Key};

pub use crate::fake_aws::Limits;
pub use crate::fake_aws::{
    Aws, Controller, Delay, Eks, Fault, OTHER_VPC, REGION, Stack, VPC, address, tags,
};
pub use crate::sweep::model::ApiCall;
pub use crate::sweep::model::ErrorKind;
pub use crate::sweep::model::Evidence;
pub use crate::sweep::model::Finding;
pub use crate::sweep::model::Job;
pub use crate::sweep::model::Kind;
pub use crate::sweep::model::Ownership;
pub use crate::sweep::model::Phase;
pub use crate::sweep::model::Reason;
pub use crate::sweep::model::marks::KEEP_TAG;
pub use crate::sweep::model::{BalancerType, ClusterPart};
pub use crate::sweep::run::endings::Patience;
pub use crate::sweep::run::outcome::Ending;
pub use crate::sweep::run::outcome::Outcome;

pub const OWNED: &str = "kubernetes.io/cluster/demo";
pub const CNI_CLUSTER: &str = "cluster.k8s.amazonaws.com/name";
pub const CNI_NODE: &str = "node.k8s.amazonaws.com/instance_id";
pub const CREATED_AT: &str = "node.k8s.amazonaws.com/createdAt";
pub const CONTROLLER_CLUSTER: &str = "elbv2.k8s.aws/cluster";

/// The cluster `demo`, of which only Terraform's node security group is left.
pub fn gone() -> (Aws, Eks) {
    let mut aws = Aws::new();
    let demo = aws.gone_cluster("demo");
    (aws, demo)
}

/// The cluster `demo` and its one node.
pub fn live() -> (Aws, Eks, String) {
    let mut aws = Aws::new();
    let demo = aws.cluster("demo");
    let node = aws.node(&demo);
    (aws, demo, node)
}

pub fn also(eks: &Eks, kinds: &[Kind]) -> Job {
    eks.job()
        .with(|job| job.options.also_remove = kinds.iter().copied().collect())
}

pub fn every_kind(eks: &Eks) -> Job {
    also(eks, &Vec::from_iter(Kind::optional()))
}

/// For making objects that name another cluster and use this one's groups.
pub fn renamed(eks: &Eks, name: &str) -> Eks {
    Eks {
        name: name.to_owned(),
        ..eks.clone()
    }
}

/// For making the cluster's nodes and interfaces on another group than the guarded one.
pub fn on_group(eks: &Eks, group: &str) -> Eks {
    Eks {
        node_group: group.to_owned(),
        ..eks.clone()
    }
}

pub fn plain_group(aws: &mut Aws, name: &str) -> String {
    aws.group(VPC, name, "Managed by Terraform")
}

/// The VPC CNI's, detached and with no tags, of a node that AWS no longer lists.
pub fn bare_cni_interface(aws: &mut Aws, groups: &[&str]) -> String {
    let node = aws.forgotten_node();
    aws.interface(VPC, &format!("aws-K8S-{node}"), groups)
}

pub fn lambda_interface(aws: &mut Aws, group: &str) -> String {
    aws.service_interface(VPC, "AWS Lambda VPC ENI-resize", "lambda", &[group])
}

pub fn target_group(stack: &Stack) -> String {
    stack.target_group.clone().unwrap()
}

/// The controller removed the balancer, and died before it got to the rest.
pub fn remove_balancer(aws: &mut Aws, stack: &Stack) {
    aws.remove(&stack.balancer);
    aws.remove(&stack.interface);
}

/// What has to be written to for something to go.
pub trait Removable {
    fn ids(&self) -> Vec<&String>;
}

impl Removable for String {
    fn ids(&self) -> Vec<&String> {
        vec![self]
    }
}

impl Removable for Stack {
    fn ids(&self) -> Vec<&String> {
        [&self.balancer, &self.group, &self.rule]
            .into_iter()
            .chain(&self.target_group)
            .collect()
    }
}

impl<T: Removable> Removable for Vec<T> {
    fn ids(&self) -> Vec<&String> {
        self.iter().flat_map(T::ids).collect()
    }
}

pub fn written(aws: &Aws) -> BTreeSet<&String> {
    let writes = aws.calls.iter().filter(|call| call.write.is_some());
    writes
        .flat_map(|call| call.values.iter().flatten())
        .collect()
}

#[track_caller]
pub fn assert_removed_exactly(aws: &Aws, expected: &[&dyn Removable]) {
    let expected: BTreeSet<&String> = expected.iter().flat_map(|item| item.ids()).collect();
    assert_eq!(aws.removed(), expected, "the objects that were removed");
    for id in expected {
        assert!(!aws.exists(id), "{id} is still there");
    }
}

/// A guard's delete that ends this way, having removed these and nothing else.
pub async fn ends(aws: &mut Aws, job: Job, ending: Ending, removed: &[&dyn Removable]) -> Outcome {
    aws.calls.clear();
    let outcome = aws.sweep(job).await;
    assert_removed_exactly(aws, removed);
    assert_eq!(outcome.ending, ending);
    outcome
}

pub async fn clears(aws: &mut Aws, job: Job, removed: &[&dyn Removable]) -> Outcome {
    ends(aws, job, Ending::Clear, removed).await
}

pub async fn is_blocked(aws: &mut Aws, job: Job, removed: &[&dyn Removable]) -> Outcome {
    ends(aws, job, Ending::Blocked, removed).await
}

/// A sweep that does not wait, and finds the cluster alive.
pub async fn finds_alive(aws: &mut Aws, job: Job, removed: &[&dyn Removable]) -> Outcome {
    aws.calls.clear();
    let outcome = aws.sweep_with(job, Limits::default(), Patience::None).await;
    assert_removed_exactly(aws, removed);
    assert_eq!(outcome.ending, Ending::StayedAlive);
    outcome
}

#[track_caller]
pub fn finding<'a>(outcome: &'a Outcome, id: &str) -> &'a Finding {
    let mut findings = outcome.findings.iter().chain(&outcome.removed);
    findings
        .find(|finding| finding.object.id() == id)
        .expect("the object was judged")
}

#[track_caller]
pub fn assert_reason(outcome: &Outcome, id: &str, reason: Reason) {
    assert_eq!(finding(outcome, id).reason, reason, "{id}");
}

#[track_caller]
pub fn assert_evidence(outcome: &Outcome, id: &str, proof: Evidence) {
    let evidence = &finding(outcome, id).evidence;
    assert!(evidence.contains(&proof), "{id} has {evidence:?}");
}

/// The cluster's own that cannot go: each error's cause, or the group that a stranger holds.
pub fn obstacles(outcome: &Outcome) -> Vec<&str> {
    let is_own = |key: &&Key| outcome.findings.get(key).is_some_and(Finding::is_own);
    let own = outcome
        .errors()
        .filter_map(|it| it.object().into_iter().chain(it.holds.last()).find(is_own));
    BTreeSet::from_iter(own)
        .into_iter()
        .map(|key| key.id.as_str())
        .collect()
}

pub fn foreign_holders(outcome: &Outcome) -> Vec<&str> {
    let foreign = outcome
        .blockers
        .iter()
        .filter(|it| !it.is_error() && matches!(it.class, Class::Unknown | Class::OtherMaker));
    foreign
        .filter_map(Blocker::object)
        .map(|key| key.id.as_str())
        .collect()
}

/// When the first write to this object arrived.
#[track_caller]
pub fn written_at(aws: &Aws, id: &str) -> f64 {
    let mut writes = aws.calls.iter().filter(|call| call.write.is_some());
    let write = writes.find(|call| call.values.iter().flatten().any(|own| own == id));
    write.expect("the object was written to").at
}
