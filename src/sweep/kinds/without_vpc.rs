//! Judges the kinds that have no VPC. Only a cluster name ties one to its cluster, and AWS lets some of them be deleted
//! while instances use them.

use std::collections::BTreeSet;

use super::case::{Case, Verdicts};
use super::claim::Claim;
use crate::sweep::model::{By, Facts, Hold, Key, Kind, Object, Reason};

/// `users` are the DescribeInstances filters that find the instances which use the object.
pub fn case(
    facts: &Facts,
    verdicts: &dyn Verdicts,
    (object, claim): &(Object, Claim),
    users: &[(By, &str)],
) -> Case {
    let inventory = facts.inventory;
    let in_vpc = inventory.instances.iter().map(AsRef::as_ref);
    let instances = inventory.without_vpc.users.iter().chain(in_vpc);
    let held_by: BTreeSet<Key> = instances
        .filter(|instance| {
            users
                .iter()
                .any(|(by, value)| by.of(instance) == Some(value))
        })
        .filter(|instance| !facts.history.is_terminated(&instance.id))
        .map(|instance| Key::new(Kind::Instance, &instance.id))
        .collect();
    let staying = held_by
        .iter()
        .find(|user| verdicts.hold_of(facts, user) != Hold::Leaving);
    let has_namesake = facts.status.namesake
        || inventory.without_vpc.namesake_members
        || inventory.uses.scales_elsewhere;
    Case {
        off_limits: has_namesake.then_some(Reason::Namesake),
        objection: staying.map(|user| Reason::UsedBy(user.id.clone())),
        held_by: Vec::from_iter(held_by),
        ..Case::new(object, claim)
    }
}
