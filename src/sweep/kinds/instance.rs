//! Instances. Only Karpenter's and those selected by `owner_tags` are ever terminated.

use std::collections::HashSet;

use super::case::{Case, Verdicts};
use super::claim::{Claim, Claims};
use super::spec::{Place, Recheck, Removal, Reread, Spec, USUAL_BUSY_PATIENCE};
use crate::sweep::model::{
    ApiCall, Evidence, Facts, Instance, InstanceState, Kind, Object, Purpose, Reason, Request,
};

pub const SPEC: Spec = Spec {
    noun: "instance",
    id_prefix: Some("i"),
    place: Place::Vpc,
    removal: Removal::OptIn,
    takes_owner_tags: true,
    relate: Some(relate),
    judge: Some(judge),
    recheck: Recheck::Inspection(Reread::Listing(Kind::Instance)),
    busy_patience: USUAL_BUSY_PATIENCE,
    requests: |object| vec![Request::TerminateInstance(object.id().to_owned())],
    delete_command: |_| Some("aws ec2 terminate-instances --instance-ids {id}"),
    listing: ApiCall::DescribeInstances,
    reads: &[ApiCall::DescribeInstanceAttribute],
    writes: &[ApiCall::TerminateInstance],
    names_in_state: None,
};

fn relate(_: &Facts, claims: &mut Claims) {
    let is_matched = |(_, claim): &&(Object, Claim)| {
        claim
            .evidence
            .iter()
            .any(|proof| matches!(proof, Evidence::OwnerTags(_)))
    };
    let matched = claims.all(Kind::SecurityGroup).filter(is_matched);
    let matched: HashSet<String> = matched.map(|(group, _)| group.id().to_owned()).collect();
    suspect_bare(claims, |instance| {
        instance.groups.iter().any(|id| matched.contains(id))
    });
}

/// Marks an untagged instance as likely the owner's if it uses the owner's security group or key pair. A launch whose
/// tagging call was throttled leaves such an instance.
pub fn suspect_bare(claims: &mut Claims, uses_owners: impl Fn(&Instance) -> bool) {
    claims.revise(Kind::Instance, |_, object, claim| {
        let instance = object.try_as_instance_ref()?;
        let is_bare = instance.tags.keys().all(|key| key.starts_with("aws:"));
        (instance.state == InstanceState::Live
            && is_bare
            && !claim.is_own()
            && uses_owners(instance))
        .then(|| claim.clone().likely(Reason::SharesWithOwner))
    });
}

fn judge(facts: &Facts, claims: &Claims, verdicts: &mut dyn Verdicts) {
    for (object, claim) in claims.all(Kind::Instance) {
        let Some(instance) = object.try_as_instance_ref() else {
            continue;
        };
        let is_of_auto_mode = claim.has_purpose(&Purpose::AutoModeInstance);
        let mut case = Case {
            foregone: (instance.state != InstanceState::Live).then_some(Reason::ShuttingDown),
            off_limits: is_of_auto_mode.then(|| facts.left_to_eks()),
            ..Case::new(object, claim)
        };
        let is_member = facts.scope.membership(&instance.tags).is_some()
            && !facts.status.outsiders.contains(&instance.id);
        if is_member && claim.signature.is_none() {
            // This node keeps the cluster alive, so not even `owner_tags` may terminate it.
            case.claim = case.claim.proven_by([]);
            case.foregone = Some(compute(facts, instance));
        } else if instance.managed && !is_of_auto_mode {
            // Another service operates it, and copies its own resource's tags onto it.
            case.claim = case.claim.foreign(Reason::NotOurs);
        } else if claim.doubt == Some(Reason::SharesWithOwner) {
            case.foregone = Some(Reason::SharesWithOwner);
        }
        verdicts.judge(case);
    }
}

fn compute(facts: &Facts, instance: &Instance) -> Reason {
    match instance.state {
        InstanceState::Live if facts.hypothetical => Reason::ClusterCompute,
        InstanceState::Live => Reason::ClusterAlive,
        InstanceState::ShuttingDown | InstanceState::Terminated => Reason::ShuttingDown,
    }
}
