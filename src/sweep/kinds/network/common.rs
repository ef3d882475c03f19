//! What the VPC and the parts of its network have in common. They are listed so that a run can say
//! what still holds the VPC. Only `reap` removes any, and then all of them.

use crate::sweep::kinds::case::{Case, Verdicts};
use crate::sweep::kinds::claim::Claims;
use crate::sweep::kinds::spec::{Place, Recheck, Removal, Spec, USUAL_BUSY_PATIENCE};
use crate::sweep::model::{
    ApiCall, Condition, Facts, Interface, Inventory, Key, Kind, NetworkObject, Object, Reason,
    Request,
};

pub const fn spec(
    noun: &'static str,
    id_prefix: Option<&'static str>,
    listing: ApiCall,
    holders: fn(&NetworkObject, &Inventory) -> Vec<Key>,
    delete_command: fn(&Object) -> Option<&'static str>,
) -> Spec {
    Spec {
        noun,
        id_prefix,
        place: Place::Network(holders),
        removal: Removal::Never,
        takes_owner_tags: false,
        relate: None,
        judge: None,
        recheck: Recheck::Listing,
        busy_patience: USUAL_BUSY_PATIENCE,
        requests: |_| Vec::new(),
        delete_command,
        listing,
        reads: &[],
        writes: &[],
        names_in_state: None,
    }
}

/// For a kind that goes with a dead cluster's network.
pub const fn removable(
    spec: Spec,
    requests: fn(&Object) -> Vec<Request>,
    writes: &'static [ApiCall],
) -> Spec {
    Spec {
        removal: Removal::WithNetwork,
        requests,
        writes,
        ..spec
    }
}

/// Judges the network's kinds that have no judge of their own.
pub fn judge(facts: &Facts, claims: &Claims, verdicts: &mut dyn Verdicts) {
    let kinds = Kind::network().filter(|kind| kind.spec().judge.is_none());
    for (object, claim) in kinds.flat_map(|kind| claims.all(kind)) {
        if let (Object::Network(part), Place::Network(holders)) =
            (object, &object.kind().spec().place)
        {
            let mut case = Case::new(object, claim);
            // Deleting a NAT gateway or VPC endpoint deletes its ENIs, so they do not block it.
            if !(claim.is_own() && matches!(part.kind, Kind::NatGateway | Kind::VpcEndpoint)) {
                case.held_by = holders(part, facts.inventory);
            }
            // An Elastic IP is listed as associated for a while after its NAT gateway is deleted.
            let is_associated =
                part.kind == Kind::ElasticIp && !part.linked.is_empty() && case.held_by.is_empty();
            case.objection = is_associated.then_some(Reason::StillInUse);
            case.foregone = (part.condition == Condition::Deleting).then_some(Reason::ShuttingDown);
            verdicts.judge(case);
        }
    }
}

pub fn interfaces(inventory: &Inventory, holds: impl Fn(&Interface) -> bool) -> Vec<Key> {
    let holding = inventory.interfaces.iter().filter(|it| holds(it));
    holding
        .map(|it| Key::new(Kind::NetworkInterface, &it.id))
        .collect()
}

/// The subnets that are associated with a route table or network ACL.
pub fn subnets(part: &NetworkObject, _: &Inventory) -> Vec<Key> {
    Vec::from_iter(part.linked.iter().map(|id| Key::new(Kind::Subnet, id)))
}
