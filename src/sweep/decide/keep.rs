//! Keep always wins. These rules come before any proof of ownership.

use super::Facts;
use crate::sweep::kinds::claim::Claim;
use crate::sweep::model::marks::{self, KEEP_TAG};
use crate::sweep::model::{Object, Purpose, Reason, Scope};

const NO_MANAGE_TAG: &str = "node.k8s.amazonaws.com/no_manage";

/// `keep_ids`, `keep_tags`, or the keep tag with any value.
pub fn by_user(scope: &Scope, object: &Object) -> Option<Reason> {
    if object.identifiers().any(|id| scope.keep_ids.contains(id)) {
        return Some(Reason::KeepId);
    }
    let mut tags = object.tags()?.iter();
    let (key, _) =
        tags.find(|(key, value)| *key == KEEP_TAG || scope.keep_tags.get(*key) == Some(value))?;
    Some(Reason::KeepTag(key.clone()))
}

pub fn of_other_account(facts: &Facts, object: &Object) -> Option<Reason> {
    let owner = object
        .owner_id()
        .filter(|owner| *owner != facts.caller.account_id)?;
    Some(Reason::OtherAccount(owner.to_owned()))
}

/// Why its tags do not leave it to this cluster alone. No proof outweighs that.
pub fn contest(scope: &Scope, object: &Object) -> Option<Reason> {
    let Some(tags) = object.tags() else {
        return Some(Reason::TagsUnread);
    };
    if let Some(name) = marks::other_cluster(scope, tags) {
        return Some(Reason::OtherCluster(name.to_owned()));
    }
    marks::all(tags)
        .any(|mark| mark.shares())
        .then_some(Reason::Shared)
}

/// Why the object stays even if it is the cluster's, or because it is not proven to be.
pub fn reason(facts: &Facts, object: &Object, claim: &Claim) -> Option<Reason> {
    protection(facts, object, claim).or_else(|| claim.doubt.clone())
}

fn protection(facts: &Facts, object: &Object, claim: &Claim) -> Option<Reason> {
    let scope = facts.scope;
    if let Some(reason) = by_user(scope, object) {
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
    if let Some(reason) = contest(scope, object) {
        return Some(reason);
    }
    object
        .tag(NO_MANAGE_TAG)
        .is_some_and(|value| value.eq_ignore_ascii_case("true"))
        .then_some(Reason::NoManage)
}
