//! Launch templates, instance profiles, volumes and key pairs. With no VPC to tell two clusters of
//! one name apart, they need more care.

use super::claim::Claim;
use crate::sweep::decide::holders::Findings;
use crate::sweep::decide::{Facts, keep};
use crate::sweep::model::{
    Evidence, Hold, InstanceProfile, InstanceState, Key, Kind, Object, Phase, Reason,
};

const REGION_TAG: &str = "topology.kubernetes.io/region";

pub fn judge(facts: &Facts, findings: &mut Findings) {
    for object in &facts.inventory.without_vpc.objects {
        let is_named = object.kind() == Kind::InstanceProfile
            && facts.scope.instance_profile_names.contains(object.id());
        let claim = Claim::direct(facts, object);
        let claim = if is_named {
            claim.proven_by([Evidence::NamedProfile])
        } else {
            claim
        };
        let held_by: Vec<Key> = users(facts, object)
            .into_iter()
            .map(|id| Key::new(Kind::Instance, id))
            .collect();
        let reason = keep::reason(facts, object, &claim)
            .unwrap_or_else(|| reason(facts, findings, object, is_named, &held_by));
        findings.add(object.clone(), &claim, reason, held_by);
    }
}

fn reason(
    facts: &Facts,
    findings: &Findings,
    object: &Object,
    is_named: bool,
    users: &[Key],
) -> Reason {
    if matches!(object, Object::InstanceProfile(profile) if !is_named && !is_of_region(profile, object, &facts.caller.region))
    {
        return Reason::OtherRegion;
    }
    if facts.status.namesake || facts.inventory.without_vpc.namesake_members {
        return Reason::Namesake;
    }
    if !is_named && !facts.scope.removes(object.kind()) {
        return Reason::NotEnabled;
    }
    if facts.phase() == Phase::Alive {
        return Reason::ClusterAlive;
    }
    let is_leaving = |user: &Key| match findings.get(user) {
        Some(instance) => instance.hold == Hold::Leaving,
        None => facts
            .inventory
            .without_vpc
            .users
            .iter()
            .any(|other| other.id == user.id && other.state != InstanceState::Live),
    };
    if let Some(user) = users.iter().find(|user| !is_leaving(user)) {
        return Reason::UsedBy(user.id.clone());
    }
    match object {
        Object::Volume(volume) if !volume.available && users.is_empty() => Reason::StillInUse,
        _ => facts.refusal(object).unwrap_or(Reason::Leftover),
    }
}

/// IAM is global, and cluster names repeat across regions.
fn is_of_region(profile: &InstanceProfile, object: &Object, region: &str) -> bool {
    match object.tag(REGION_TAG) {
        Some(tagged) => tagged == region,
        None => profile.path.split('/').any(|segment| segment == region),
    }
}

/// AWS does not stop the deletion of a profile or key pair that instances use.
fn users<'a>(facts: &Facts<'a>, object: &'a Object) -> Vec<&'a str> {
    let inventory = facts.inventory;
    let instances = inventory
        .without_vpc
        .users
        .iter()
        .chain(inventory.instances.iter().map(AsRef::as_ref));
    let mut users: Vec<&str> = match object {
        Object::InstanceProfile(profile) => instances
            .filter(|user| user.profile_arn.as_ref() == Some(&profile.arn))
            .map(|user| user.id.as_str())
            .collect(),
        Object::KeyPair(pair) => instances
            .filter(|user| user.key_name.as_ref() == Some(&pair.name))
            .map(|user| user.id.as_str())
            .collect(),
        // A volume is listed as attached for a while after its instance has ended.
        Object::Volume(volume) => instances
            .filter(|user| volume.instances.contains(&user.id))
            .map(|user| user.id.as_str())
            .collect(),
        _ => Vec::new(),
    };
    users.retain(|id| !facts.memory.is_terminated(id));
    users.sort_unstable();
    users.dedup();
    users
}
