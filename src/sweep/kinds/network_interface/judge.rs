//! Judges ENIs. One is removed only when it is detached, and never while its node lives.

use std::collections::HashMap;
use std::time::Duration;

use crate::sweep::kinds::case::{Case, Verdicts};
use crate::sweep::kinds::claim::{Claim, Claims};
use crate::sweep::model::services::BALANCER_PREFIX;
use crate::sweep::model::{
    Depth, Evidence, Facts, Finding, Hold, Interface, Key, Kind, Object, Phase, Purpose, Reason,
};

const TRUNK_TAG: &str = "vpcresources.k8s.aws/trunk-eni-id";
/// How long to wait for an in-use ENI whose user is not listed to go by itself.
const UNSEEN_USER_PATIENCE: Duration = Duration::from_mins(10);

pub fn judge(facts: &Facts, claims: &Claims, verdicts: &mut dyn Verdicts) {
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

        let mut case = Case::new(object, claim);
        if let Some(parent) = parent.as_ref().and_then(|key| verdicts.finding(key)) {
            follow(&mut case, parent);
        } else if claim.evidence.contains(&Evidence::PartOfDeadNetwork) {
            // AWS deletes it after its NAT gateway or endpoint.
            case.foregone = Some(Reason::StillInUse);
        } else if interface.is_detached() {
            case.node = node.map(str::to_owned);
            add_detached_objections(facts, interface, &mut case);
        } else {
            add_in_use_objections(facts, claims, interface, &mut case);
        }
        verdicts.judge(case);
    }
}

/// An interface of an instance or a balancer goes or stays with it.
fn follow(case: &mut Case, parent: &Finding) {
    let key = parent.object.key();
    let is_instance = key.kind == Kind::Instance;
    case.foregone = Some(match parent.hold {
        Hold::Leaving if is_instance => Reason::GoesWithInstance,
        Hold::Leaving => Reason::GoesWithBalancer,
        Hold::Choice | Hold::Foreign | Hold::Stuck => Reason::PartOf,
    });
    if is_instance && parent.is_own() && !case.claim.is_own() {
        case.claim = case
            .claim
            .clone()
            .proven_by([Evidence::AttachedToMember(key.id.clone())]);
    }
    case.held_by = vec![key];
}

/// The instance that a pod interface was made for. An old branch interface names only its trunk.
fn node_of<'a>(claims: &'a Claims, object: &Object, claim: &'a Claim) -> Option<&'a str> {
    let of_trunk = || {
        let (trunk, _) = claims.get(Kind::NetworkInterface, object.tag(TRUNK_TAG)?)?;
        let node = trunk.try_as_interface_ref()?.instance_id()?;
        claims.get(Kind::Instance, node).map(|_| node)
    };
    claim.signature.as_ref()?.node().or_else(of_trunk)
}

fn is_balancers(interface: &Interface) -> bool {
    interface.requester_managed && interface.description.starts_with(BALANCER_PREFIX)
}

/// Objects to removing an ENI that is in use by something that the VPC's listings do not show.
fn add_in_use_objections(facts: &Facts, claims: &Claims, interface: &Interface, case: &mut Case) {
    let on_cluster_group = |id: &String| {
        claims
            .get(Kind::SecurityGroup, id)
            .is_some_and(|(_, group)| group.is_own() && group.has_purpose(&Purpose::ClusterGroup))
    };
    case.off_limits = Some(match case.claim.purpose() {
        _ if is_balancers(interface) => Reason::GoesWithBalancer,
        Some(Purpose::ControlPlaneInterface { .. }) => facts.left_to_eks(),
        _ => Reason::StillInUse,
    });
    if facts.phase_age >= UNSEEN_USER_PATIENCE {
        return;
    }
    // Until then, wait even for an ENI that is not proven the cluster's, since it may be about to go.
    case.claim.doubt = case.claim.doubt.take().map(|doubt| match doubt {
        Reason::Service(_) if is_balancers(interface) => Reason::GoesWithBalancer,
        // Its instance has just terminated or just launched. The next look will tell which.
        Reason::NotOurs | Reason::NoSignature if interface.instance_id().is_some() => {
            Reason::StillInUse
        }
        Reason::NotOurs
            if interface.groups.iter().any(on_cluster_group)
                && facts.left_to_eks() == Reason::EksRemoves =>
        {
            Reason::PerhapsFargate
        }
        doubt => doubt,
    });
}

fn add_detached_objections(facts: &Facts, interface: &Interface, case: &mut Case) {
    let is_of_control_plane = matches!(
        case.claim.purpose(),
        Some(Purpose::ControlPlaneInterface { .. })
    );
    if is_of_control_plane && facts.phase() != Phase::Gone {
        case.off_limits = Some(facts.left_to_eks());
    }
    // Only a fresh listing of load balancers can show that this ENI's load balancer is gone.
    if is_balancers(interface) && facts.inventory.depth < Depth::Full {
        case.objection = Some(Reason::GoesWithBalancer);
    }
}
