//! What a kind's judge hands to the gate for one object. It can object to a removal, but never approve one.

use super::claim::Claim;
use crate::sweep::model::{Facts, Finding, Hold, Instance, InstanceState, Key, Object, Reason};

#[derive(Clone)]
pub struct Case {
    pub object: Object,
    pub claim: Claim,
    /// Why its fate does not depend on this run, as when it is already shutting down. This outranks a keep.
    pub foregone: Option<Reason>,
    /// Why the sweep must not remove it, even if it is the cluster's and its kind is turned on.
    pub off_limits: Option<Reason>,
    /// Why it cannot be removed yet.
    pub objection: Option<Reason>,
    /// The instance that a detached pod interface was made for.
    pub node: Option<String>,
    /// What must go first.
    pub held_by: Vec<Key>,
}

impl Case {
    pub fn new(object: &Object, claim: &Claim) -> Self {
        Self {
            object: object.clone(),
            claim: claim.clone(),
            foregone: None,
            off_limits: None,
            objection: None,
            node: None,
            held_by: Vec::new(),
        }
    }
}

/// The gate, as a kind sees it.
pub trait Verdicts {
    /// The verdict on something that has been judged.
    fn finding(&self, key: &Key) -> Option<&Finding>;

    /// What the gate would say against this case. It records nothing.
    fn objection(&self, case: &Case) -> Option<Reason>;

    /// Why no rule of this group may be revoked.
    fn objection_to_editing(&self, group_id: &str) -> Option<Reason>;

    fn judge(&mut self, case: Case);

    /// A holder with no verdict counts as foreign, unless it is a terminating instance outside the VPC.
    fn hold_of(&self, facts: &Facts, holder: &Key) -> Hold {
        let is_ending = |user: &Instance| user.id == holder.id && user.state != InstanceState::Live;
        match self.finding(holder) {
            Some(finding) => finding.hold,
            None if facts.inventory.without_vpc.users.iter().any(is_ending) => Hold::Leaving,
            None => Hold::Foreign,
        }
    }
}
