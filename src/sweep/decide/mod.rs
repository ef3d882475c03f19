//! The verdicts: a pure function of what was seen. Only this module can build a [`Write`].

pub mod decision;
pub mod holders;
pub mod keep;
pub mod life;
pub mod write;

use std::time::Duration;

use super::kinds::claim::{Claim, Claims};
use super::kinds::traffic::Traffic;
use super::kinds::{instance, load_balancer, network_interface, security_group, without_vpc};
use super::model::{
    Caller, ClusterStatus, ErrorKind, Finding, Hold, Inventory, Key, Object, Ownership, Phase,
    Reason, Scope, Verdict,
};
use super::run::memory::Memory;
use decision::Decision;
use holders::Findings;

/// Everything that a verdict may depend on.
pub struct Facts<'a> {
    pub scope: &'a Scope,
    pub caller: &'a Caller,
    pub inventory: &'a Inventory,
    pub memory: &'a Memory,
    pub status: &'a ClusterStatus,
    /// How long the cluster has been in its phase, as far as this run has seen.
    pub phase_age: Duration,
    /// Judge as if the cluster were gone. Such a decision approves no write.
    pub hypothetical: bool,
}

impl Facts<'_> {
    pub fn phase(&self) -> Phase {
        if self.hypothetical {
            Phase::Gone
        } else {
            self.status.phase
        }
    }

    /// What becomes of an object that EKS deletes with its cluster.
    pub fn left_to_eks(&self) -> Reason {
        match self.phase() {
            Phase::Alive => Reason::EksStays,
            Phase::Deleting if self.scope.assume_teardown => Reason::EksStays,
            Phase::Deleting | Phase::Gone => Reason::EksRemoves,
        }
    }

    /// Why AWS, for good, will not remove it.
    pub fn refusal(&self, object: &Object) -> Option<Reason> {
        let error = self.memory.refusals.get(&object.key())?.verdict.as_ref()?;
        Some(if error.kind == ErrorKind::Protected {
            Reason::Protected
        } else {
            Reason::Refused(error.clone())
        })
    }
}

/// Holders are judged before what they hold.
pub fn decide(facts: &Facts) -> Decision {
    let claims = Claims::of(facts);
    let traffic = Traffic::new(facts, &claims);
    let mut findings = Findings::default();
    instance::judge(facts, &claims, &traffic, &mut findings);
    load_balancer::judge::judge(facts, &claims, &traffic, &mut findings);
    network_interface::judge::judge(facts, &claims, &mut findings);
    security_group::judge::judge(facts, &claims, &mut findings);
    without_vpc::judge(facts, &mut findings);
    Decision::new(facts, findings, traffic)
}

impl Findings {
    /// The worst that any of these holders means. One that was not judged is not ours.
    pub fn worst_hold(&self, holders: &[Key]) -> Option<Hold> {
        holders
            .iter()
            .map(|key| self.get(key).map_or(Hold::Foreign, |holder| holder.hold))
            .max()
    }

    /// The reason for an object of the cluster's that is free to go once its holders have.
    pub fn reason_behind(&self, holders: &[Key]) -> Reason {
        match self.worst_hold(holders) {
            None | Some(Hold::Leaving) => Reason::Leftover,
            Some(Hold::Choice) => Reason::Needed,
            Some(Hold::Foreign | Hold::Stuck) => Reason::Held,
        }
    }

    pub fn add(&mut self, object: Object, claim: &Claim, reason: Reason, held_by: Vec<Key>) {
        let hold = match &reason {
            Reason::PartOf | Reason::Held => self.worst_hold(&held_by).unwrap_or(Hold::Foreign),
            _ if reason.verdict() != Verdict::Keep => Hold::Leaving,
            _ if reason.is_hopeless() => Hold::Stuck,
            _ if reason.is_users_keep()
                || reason == Reason::SharesWithOwner
                || claim.ownership == Ownership::Own =>
            {
                Hold::Choice
            }
            _ => Hold::Foreign,
        };
        let signature = claim.signature.as_ref();
        let finding = Finding {
            ownership: claim.ownership,
            reason,
            hold,
            evidence: claim.evidence.clone(),
            creator: signature.map(|signature| signature.creator),
            workload: signature.and_then(|signature| signature.workload.clone()),
            held_by,
            object,
        };
        self.insert(finding);
    }
}
