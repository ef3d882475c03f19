//! What the VPC and the parts of its network have in common. They are listed so that a run can say
//! what still holds the VPC, and are never removed.

use crate::sweep::kinds::case::{Case, Verdicts};
use crate::sweep::kinds::claim::Claims;
use crate::sweep::kinds::spec::{Place, Recheck, Removal, Spec, USUAL_BUSY_PATIENCE};
use crate::sweep::model::{ApiCall, Facts, Interface, Inventory, Key, Kind, NetworkObject, Object};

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

/// For all the network's kinds that have no judge of their own.
pub fn judge(facts: &Facts, claims: &Claims, verdicts: &mut dyn Verdicts) {
    let kinds = Kind::network().filter(|kind| kind.spec().judge.is_none());
    for (object, claim) in kinds.flat_map(|kind| claims.all(kind)) {
        if let (Object::Network(part), Place::Network(holders)) =
            (object, &object.kind().spec().place)
        {
            verdicts.judge(Case {
                held_by: holders(part, facts.inventory),
                ..Case::new(object, claim)
            });
        }
    }
}

pub fn interfaces(inventory: &Inventory, holds: impl Fn(&Interface) -> bool) -> Vec<Key> {
    let holding = inventory.interfaces.iter().filter(|it| holds(it));
    holding
        .map(|it| Key::new(Kind::NetworkInterface, &it.id))
        .collect()
}

/// Those that are associated with it.
pub fn subnets(part: &NetworkObject, _: &Inventory) -> Vec<Key> {
    Vec::from_iter(part.subnet_ids.iter().map(|id| Key::new(Kind::Subnet, id)))
}
