//! Decides whether a dead cluster's whole VPC may be deleted. It is all or nothing, and is decided again at every look.
//!
//! AWS is never counted on to refuse. It lets a NAT gateway go from under a running database, and may
//! cut a peering connection with the VPC.

use std::sync::Arc;

use super::keep;
use crate::sweep::kinds::claim::{Claim, Claims};
use crate::sweep::kinds::spec::Removal;
use crate::sweep::model::{
    Condition, DeadNetwork, Evidence, Facts, Finding, Interface, KeptAddress, Key, Kind, Maker,
    NetworkObject, Object, Obstacle, Phase, Reason, Resident, Verdict, marks, services,
};

/// Claims every part of the network for the cluster, unless it returns obstacles.
pub fn claim(facts: &Facts, network: &DeadNetwork, claims: &mut Claims) -> Vec<Obstacle> {
    let obstacles = obstacles(facts, network, claims);
    if obstacles.is_empty() {
        for kind in Kind::all() {
            claims.revise(kind, |_, object, claim| {
                let is_own = match object {
                    Object::Network(it) if kind == Kind::ElasticIp => {
                        match why_kept(facts, network, it) {
                            Some(why) => {
                                return Some(claim.clone().foreign(Reason::KeptAddress(why)));
                            }
                            None => true,
                        }
                    }
                    _ => is_part(facts, object) && !network.leaving.contains(&object.key()),
                };
                is_own.then(|| claim.clone().proven_by([Evidence::PartOfDeadNetwork]))
            });
        }
    }
    obstacles
}

fn obstacles(facts: &Facts, network: &DeadNetwork, claims: &Claims) -> Vec<Obstacle> {
    let inventory = facts.inventory;
    let is_in_vpc = |kind: &Kind| kind.spec().has_vpc() && *kind != Kind::ElasticIp;
    let objects = Kind::all()
        .filter(is_in_vpc)
        .flat_map(|kind| claims.all(kind));
    let staying = objects.filter(|(object, _)| !network.leaving.contains(&object.key()));
    let unread = Kind::network().filter_map(|kind| inventory.unread_call(kind.spec().listing));
    let name = facts.scope.cluster_name.clone().unwrap_or_default();
    let vpc = inventory.network.iter().find(|it| it.kind() == Kind::Vpc);
    let is_chosen = vpc
        .and_then(Object::tags)
        .is_none_or(|tags| network.vpc_tags.admits(tags));
    // The VPC may have a keep tag, so delete no part of it while EC2's listing omits the VPC itself.
    let is_unlisted = vpc.is_none()
        && inventory
            .network
            .iter()
            .any(|it| it.vpc_id().is_some() && is_part(facts, it));
    itertools::chain!(
        (!is_chosen).then_some(Obstacle::NoLongerChosen),
        is_unlisted.then_some(Obstacle::VpcUnlisted),
        (facts.status.phase != Phase::Gone).then_some(Obstacle::NotDead(name)),
        inventory.residents.iter().cloned().map(Obstacle::Resident),
        staying.filter_map(|(object, claim)| of_object(facts, object, claim)),
        unread.cloned().map(Obstacle::Unread),
        inventory.objects().filter_map(|it| {
            let error = facts.final_errors.get(&it.key())?;
            Some(Obstacle::Spared(it, Reason::Refused(error.clone())))
        }),
    )
    .collect()
}

fn of_object(facts: &Facts, object: &Object, claim: &Claim) -> Option<Obstacle> {
    let spared = |reason| Obstacle::Spared(object.clone(), reason);
    if let Some(reason) =
        keep::reason(facts, object, claim).filter(|it| *it != Reason::DefaultGroup)
    {
        return Some(spared(reason));
    }
    if let Some(address) = object
        .identifiers()
        .find_map(|id| facts.managed.address(id))
    {
        return Some(spared(Reason::InState(address.to_owned())));
    }
    if let Some(address) = facts.managed.users.get(object.id()) {
        return Some(Obstacle::Resident(Resident::InState(address.clone())));
    }
    if let Some(name) = other_cluster(facts, object) {
        return Some(spared(Reason::OtherCluster(name)));
    }
    if let Some(maker) = recreator(object) {
        return Some(Obstacle::MadeBy(object.clone(), maker));
    }
    match object {
        Object::Network(it) if it.condition == Condition::Default => {
            (it.kind == Kind::Vpc).then_some(Obstacle::DefaultVpc)
        }
        Object::Group(it) if it.name == "default" => None,
        // A rule is deleted with its group, so the plan lists it only if it must be revoked first.
        Object::Rule(_) => None,
        _ if !is_part(facts, object) => Some(Obstacle::Tenant(object.clone())),
        // A part that is not in the plan is new, so someone is still building in this VPC.
        _ => (!is_approved(facts, &object.key())).then(|| spared(Reason::NotPlanned)),
    }
}

/// A cluster that is scaled to zero, or not yet created, may have nothing here but a tag.
fn other_cluster(facts: &Facts, object: &Object) -> Option<String> {
    let marked = object
        .tags()
        .into_iter()
        .flat_map(marks::all)
        .map(|it| it.cluster);
    let mut names = marked.chain(object.tag("karpenter.sh/discovery"));
    names
        .find(|it| facts.scope.is_other_cluster(it))
        .map(str::to_owned)
}

/// The tool that made the object, and would make it again.
fn recreator(object: &Object) -> Option<&'static str> {
    match Maker::of(object) {
        Some(maker @ (Maker::Crossplane | Maker::Ack)) => Some(maker.name()),
        _ => object
            .tag("aws:cloudformation:stack-name")
            .map(|_| "CloudFormation"),
    }
}

/// The order in which a network is deleted: a part waits for all parts of earlier stages. What costs money goes first.
/// Subnets and security groups go last, because a rerun after an early stop finds the cluster by their tags.
pub fn stage(finding: &Finding) -> Option<u8> {
    let is_going = finding.evidence.contains(&Evidence::PartOfDeadNetwork)
        && finding.verdict() != Verdict::Keep;
    match finding.object.kind() {
        _ if !is_going => None,
        Kind::NetworkInterface => None,
        Kind::VpcEndpoint => Some(0),
        // Only its NAT gateway ties an Elastic IP to the VPC, so release the IP before anything else can fail.
        Kind::NatGateway => Some(1),
        Kind::ElasticIp => Some(2),
        Kind::InternetGateway | Kind::EgressOnlyInternetGateway => Some(3),
        Kind::Subnet | Kind::RouteTable | Kind::NetworkAcl => Some(4),
        _ => Some(5),
    }
}

/// Whether the object is part of the network itself, and not something that runs in it.
fn is_part(facts: &Facts, object: &Object) -> bool {
    match object {
        Object::Group(group) => group.name != "default",
        Object::Rule(_) => true,
        Object::Interface(interface) => is_of_gateway_or_endpoint(facts, interface),
        Object::Network(it) => {
            it.kind.spec().removal == Removal::WithNetwork
                && !matches!(it.condition, Condition::ServiceManaged | Condition::Default)
        }
        _ => false,
    }
}

/// Also checks the approved list, since an ENI briefly outlives the listing of its NAT gateway or endpoint.
fn is_of_gateway_or_endpoint(facts: &Facts, interface: &Interface) -> bool {
    let owner = services::owner(interface).and_then(|it| it.resource);
    let is_owner = |key: &Key| {
        matches!(key.kind, Kind::NatGateway | Kind::VpcEndpoint) && Some(&key.id) == owner.as_ref()
    };
    let approved = facts
        .restrictions
        .only
        .iter()
        .flatten()
        .map(|(key, _)| key.clone());
    let mut known = facts
        .inventory
        .network
        .iter()
        .map(Object::key)
        .chain(approved);
    interface.requester_managed && known.any(|key| is_owner(&key))
}

/// `None` if the Elastic IP was made for this network. Any other may be on an allow list, and a release is final.
fn why_kept(
    facts: &Facts,
    network: &DeadNetwork,
    address: &Arc<NetworkObject>,
) -> Option<KeptAddress> {
    let object = Object::Network(address.clone());
    let parts = facts
        .inventory
        .network
        .iter()
        .filter_map(Object::try_as_network_ref);
    let gateway = parts
        .clone()
        .find(|it| it.kind == Kind::NatGateway && it.linked.contains(&address.id));
    let name = address.tags.get("Name").filter(|it| !it.is_empty());
    let has_gateways_name = name.is_some_and(|name| match gateway {
        Some(gateway) => gateway.tags.get("Name") == Some(name),
        None => network.gateway_names.contains(name),
    });
    let has_vpc_tags = !network.vpc_tags.is_empty() && network.vpc_tags.admits(&address.tags);
    // Once its NAT gateway is deleted, someone may have associated the IP with something else.
    let is_free_or_ours = gateway.is_some()
        || address
            .linked
            .iter()
            .all(|id| is_approved(facts, &Key::new(Kind::NetworkInterface, id)));
    other_cluster(facts, &object)
        .map(KeptAddress::OtherCluster)
        .or(recreator(&object).map(KeptAddress::MadeBy))
        .or((!has_gateways_name && !has_vpc_tags).then_some(KeptAddress::Unmatched))
        .or((!is_free_or_ours).then_some(KeptAddress::Reused))
        .or((!is_approved(facts, &object.key())).then_some(KeptAddress::NotPlanned))
}

fn is_approved(facts: &Facts, key: &Key) -> bool {
    let only = facts.restrictions.only.as_ref();
    only.is_none_or(|only| only.contains(&(key.clone(), None)))
}
