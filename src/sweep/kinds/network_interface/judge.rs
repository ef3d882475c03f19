//! Network interfaces. One is removed only when it is detached, and never while its node lives.

use std::collections::HashMap;
use std::time::Duration;

use jiff::{SignedDuration, Timestamp};

use crate::sweep::decide::holders::Findings;
use crate::sweep::decide::{Facts, keep};
use crate::sweep::kinds::claim::{Claim, Claims};
use crate::sweep::model::services::BALANCER_PREFIX;
use crate::sweep::model::{
    Depth, Evidence, Hold, InstanceState, Interface, Key, Kind, Object, Phase, Purpose, Reason,
};
use crate::sweep::run::memory::NodeState;

const CREATED_AT_TAG: &str = "node.k8s.amazonaws.com/createdAt";
const TRUNK_TAG: &str = "vpcresources.k8s.aws/trunk-eni-id";
/// A node that has just been launched may not be listed yet.
const LISTING_LAG: SignedDuration = SignedDuration::from_mins(5);
/// How long an interface whose user cannot be seen is given to go by itself.
const UNSEEN_USER_PATIENCE: Duration = Duration::from_mins(10);

pub fn judge(facts: &Facts, claims: &Claims, findings: &mut Findings) {
    let balancers = facts.inventory.balancers.iter();
    let balancers: HashMap<String, &str> = balancers
        .map(|balancer| (balancer.interface_description(), balancer.id.as_str()))
        .collect();
    for (object, claim) in claims.all(Kind::NetworkInterface) {
        let Object::Interface(interface) = object else {
            continue;
        };
        let node = node_of(claims, object, claim);
        // A branch interface is in use with no attachment of its own.
        let instance = interface
            .instance_id()
            .or(node.filter(|_| !interface.available));
        let instance = instance.map(|id| Key::new(Kind::Instance, id));
        let balancer = balancers
            .get(&interface.description)
            .filter(|_| interface.requester_managed);
        let parent = instance.or(balancer.map(|id| Key::new(Kind::LoadBalancer, id)));

        if let Some(parent) = parent.as_ref().and_then(|key| findings.get(key)) {
            let key = parent.object.key();
            let reason = match (parent.hold, key.kind) {
                (Hold::Leaving, Kind::Instance) => Reason::GoesWithInstance,
                (Hold::Leaving, _) => Reason::GoesWithBalancer,
                _ => Reason::PartOf,
            };
            let follows_member = key.kind == Kind::Instance && parent.is_own() && !claim.is_own();
            let claim = if follows_member {
                &claim
                    .clone()
                    .proven_by([Evidence::AttachedToMember(key.id.clone())])
            } else {
                claim
            };
            findings.add(object.clone(), claim, reason, vec![key]);
        } else if interface.is_detached() {
            let reason = keep::reason(facts, object, claim)
                .unwrap_or_else(|| detached(facts, findings, interface, object, claim, node));
            findings.add(object.clone(), claim, reason, Vec::new());
        } else {
            findings.add(
                object.clone(),
                claim,
                in_use(facts, claims, interface, object, claim),
                Vec::new(),
            );
        }
    }
}

/// The instance that a pod interface was made for. An old branch interface names only its trunk.
fn node_of<'a>(claims: &'a Claims, object: &Object, claim: &'a Claim) -> Option<&'a str> {
    let of_trunk = || match claims.get(Kind::NetworkInterface, object.tag(TRUNK_TAG)?)? {
        (Object::Interface(trunk), _) => {
            let node = trunk.instance_id()?;
            claims.get(Kind::Instance, node).map(|_| node)
        }
        _ => None,
    };
    claim.signature.as_ref()?.node().or_else(of_trunk)
}

fn is_balancers(interface: &Interface) -> bool {
    interface.requester_managed && interface.description.starts_with(BALANCER_PREFIX)
}

/// In use by nothing that the VPC's listings show.
fn in_use(
    facts: &Facts,
    claims: &Claims,
    interface: &Interface,
    object: &Object,
    claim: &Claim,
) -> Reason {
    let on_cluster_group = |id: &String| {
        claims
            .get(Kind::SecurityGroup, id)
            .is_some_and(|(_, group)| group.is_own() && group.has_purpose(&Purpose::ClusterGroup))
    };
    let patient = facts.phase_age < UNSEEN_USER_PATIENCE;
    match keep::reason(facts, object, claim) {
        Some(Reason::Service(_)) if patient && is_balancers(interface) => Reason::GoesWithBalancer,
        // Its instance has just ended, or has just begun; the next look will tell.
        Some(Reason::NotOurs | Reason::NoSignature)
            if patient && interface.instance_id().is_some() =>
        {
            Reason::StillInUse
        }
        Some(Reason::NotOurs) if patient && interface.groups.iter().any(on_cluster_group) => {
            if facts.left_to_eks() == Reason::EksRemoves {
                Reason::PerhapsFargate
            } else {
                Reason::NotOurs
            }
        }
        Some(reason) => reason,
        None if is_balancers(interface) => Reason::GoesWithBalancer,
        None if matches!(claim.purpose(), Some(Purpose::ControlPlaneInterface { .. })) => {
            facts.left_to_eks()
        }
        None => Reason::StillInUse,
    }
}

fn detached(
    facts: &Facts,
    findings: &Findings,
    interface: &Interface,
    object: &Object,
    claim: &Claim,
    node: Option<&str>,
) -> Reason {
    let phase = facts.phase();
    let reason_to_stay = match (node, claim.purpose()) {
        (Some(node), _) => node_objection(facts, findings, node, object),
        (_, Some(Purpose::ControlPlaneInterface { .. })) if phase != Phase::Gone => {
            Some(facts.left_to_eks())
        }
        _ if phase == Phase::Alive => Some(Reason::ClusterAlive),
        // Only a fresh listing of balancers shows that this one's is gone.
        _ if is_balancers(interface) && facts.inventory.depth < Depth::Full => {
            Some(Reason::GoesWithBalancer)
        }
        _ => None,
    };
    reason_to_stay
        .or_else(|| facts.refusal(object))
        .unwrap_or(Reason::Leftover)
}

/// The CNI makes an interface before it attaches it, so "detached" proves nothing while the node lives.
fn node_objection(
    facts: &Facts,
    findings: &Findings,
    node: &str,
    object: &Object,
) -> Option<Reason> {
    let unconfirmed = Some(Reason::NodeUnconfirmed(node.to_owned()));
    match facts.memory.nodes.get(node).map(|known| known.state) {
        Some(NodeState::Seen(InstanceState::Terminated)) => None,
        Some(NodeState::Seen(_)) => match findings.get(&Key::new(Kind::Instance, node)) {
            Some(instance) if instance.hold == Hold::Leaving => {
                Some(Reason::NodeEnding(node.to_owned()))
            }
            _ => Some(Reason::NodeLives(node.to_owned())),
        },
        Some(NodeState::MissingSince(_)) if facts.phase() != Phase::Alive => None,
        Some(NodeState::MissingSince(missing)) => {
            let created = object
                .tag(CREATED_AT_TAG)
                .and_then(|text| text.parse::<Timestamp>().ok());
            let is_old =
                |since: Timestamp| facts.inventory.taken.duration_since(since) >= LISTING_LAG;
            if is_old(created.unwrap_or(missing)) {
                None
            } else {
                unconfirmed
            }
        }
        None => unconfirmed,
    }
}
