//! Keep always wins. These rules come before any proof of ownership.

use crate::sweep::kinds::claim::Claim;
use crate::sweep::model::{Facts, Object, Purpose, Reason};

const NO_MANAGE_TAG: &str = "node.k8s.amazonaws.com/no_manage";

pub fn of_other_account(facts: &Facts, object: &Object) -> Option<Reason> {
    let owner = object
        .owner_id()
        .filter(|owner| *owner != facts.caller.account_id)?;
    Some(Reason::OtherAccount(owner.to_owned()))
}

/// Why the object stays even if it is the cluster's.
pub fn reason(facts: &Facts, object: &Object, claim: &Claim) -> Option<Reason> {
    let scope = facts.scope;
    if let Some(reason) = facts.keeps.reason(object) {
        return Some(reason);
    }
    if let Object::Group(group) = object {
        // EKS's own group is often listed so that the guard comes before it; Terraform cannot delete it.
        if scope.guarded_groups.contains(&group.id) && !claim.has_purpose(&Purpose::ClusterGroup) {
            return Some(Reason::Guarded);
        }
        if group.name == "default" {
            return Some(Reason::DefaultGroup);
        }
    }
    if let Some(address) = object.identifiers().find_map(|id| scope.managed.get(id)) {
        return Some(Reason::InState(address.clone()));
    }
    if let Some(reason) = of_other_account(facts, object) {
        return Some(reason);
    }
    if let Some(reason) = scope.contest(object) {
        return Some(reason);
    }
    object
        .tag(NO_MANAGE_TAG)
        .is_some_and(|value| value.eq_ignore_ascii_case("true"))
        .then_some(Reason::NoManage)
}
