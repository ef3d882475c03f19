//! Objects, reasons and evidence in words. What comes from AWS is cleaned here.

use itertools::Itertools;

use super::text::{clean, count, counted_if_any, series};
use crate::sweep::decide::holders::Findings;
use crate::sweep::model::services::ServiceOwner;
use crate::sweep::model::{
    Caller, CloudError, ClusterPart, ClusterStatus, ErrorKind, Evidence, Finding, KeptAddress, Key,
    Kind, Maker, Object, Protection, Reason, Scope, services,
};

/// Whose leftovers are meant: "cluster demo".
pub fn owner(scope: &Scope) -> String {
    match &scope.cluster_name {
        Some(name) => format!("cluster {}", clean(name)),
        None if scope.has_owner() => "the owner tags".to_owned(),
        None => "no cluster".to_owned(),
    }
}

/// "cluster demo in vpc-…". This identifies the guard, which Terraform does not name in a delete's diagnostics.
pub fn subject(scope: &Scope) -> String {
    if scope.vpc_id.is_empty() {
        owner(scope)
    } else if scope.has_owner() {
        format!("{} in {}", owner(scope), scope.vpc_id)
    } else {
        scope.vpc_id.clone()
    }
}

/// "1 node group", "2 instances".
pub fn compute(status: &ClusterStatus) -> Vec<String> {
    counted_if_any([
        (status.node_groups, "node group"),
        (status.fargate_profiles, "Fargate profile"),
        (status.members, "instance"),
    ])
}

/// "load balancer k8s-web (Ingress default/web)".
pub fn label(finding: &Finding) -> String {
    let noun = match finding.object.try_as_rule_ref() {
        Some(_) => "rule",
        None => finding.object.kind().spec().noun,
    };
    format!("{noun} {}", short_label(finding))
}

/// The label without its kind.
pub fn short_label(finding: &Finding) -> String {
    let object = &finding.object;
    if let Some(rule) = object.try_as_rule_ref() {
        return clean(&format!("{} in {}", rule.id, rule.group_id));
    }
    let shown = short_id(object);
    let name = object
        .name()
        .or(object.tag("Name"))
        .filter(|name| *name != shown && !name.is_empty());
    match finding.workload.as_deref().or(name) {
        Some(note) => format!("{} ({})", clean(shown), clean(note)),
        None => clean(shown),
    }
}

/// "rule sgr-1 in security group sg-2", by which `host` holds `named`.
pub fn rule_label(host: &Finding, named: &Finding, findings: &Findings) -> String {
    let rules = match findings.rules_between(host, named).as_slice() {
        [] => "a rule".to_owned(),
        [only] => format!("rule {}", clean(&only.id)),
        [first, others @ ..] => format!("rule {} and {} more", clean(&first.id), others.len()),
    };
    format!("{rules} in {}", label(host))
}

/// The name in JSON, and the noun.
pub fn part_names(part: ClusterPart) -> (&'static str, &'static str) {
    match part {
        ClusterPart::NodeGroup => ("node_group", "node group"),
        ClusterPart::FargateProfile => ("fargate_profile", "Fargate profile"),
        ClusterPart::Capability => ("capability", "capability"),
        ClusterPart::Addon => ("addon", "add-on"),
    }
}

pub fn maker(finding: &Finding, findings: &Findings) -> Option<&'static str> {
    finding
        .creator
        .or(findings.maker_of(finding).map(Maker::name))
}

/// "2 load balancers and 1 security group".
pub fn tally<'a>(findings: impl IntoIterator<Item = &'a Finding>) -> String {
    let kinds = findings.into_iter().map(|it| it.object.kind()).sorted();
    let counts = kinds.dedup_with_count();
    series(counts.map(|(number, kind)| count(number, kind)), "and")
}

/// The name in place of an ARN, which is too long to read. A keep accepts the name too.
pub fn short_id(object: &Object) -> &str {
    object
        .name()
        .filter(|_| object.id().starts_with("arn:"))
        .unwrap_or(object.id())
}

pub fn reason(finding: &Finding) -> String {
    coded_reason(finding).1
}

/// The "Kept:" line. `None` if the reason is obvious, as for a guarded group or a subnet.
pub fn why_kept(finding: &Finding) -> Option<String> {
    let is_obvious = matches!(finding.reason, Reason::Guarded | Reason::Network);
    (!is_obvious).then(|| format!("Kept: {}", reason(finding)))
}

/// As `why_kept`, but also `None` if the only reason is that the blocker is not the cluster's.
pub fn why_in_the_way(finding: &Finding) -> Option<String> {
    why_kept(finding).filter(|_| finding.reason != Reason::NotOurs)
}

fn of_kept_address(why: &KeptAddress) -> String {
    match why {
        KeptAddress::Unmatched => {
            "has neither the --vpc-tag nor its NAT gateway's Name tag".to_owned()
        }
        KeptAddress::OtherCluster(name) => format!("is tagged for cluster {name}"),
        KeptAddress::MadeBy(tool) => format!("was made by {tool}"),
        KeptAddress::Reused => "is now associated with something else".to_owned(),
        KeptAddress::NotPlanned => "is not in the plan".to_owned(),
    }
}

/// A stable code for scripts, and the words for people.
pub fn coded_reason(finding: &Finding) -> (&'static str, String) {
    let (reason, holder) = (&finding.reason, finding.held_by.first());
    if *reason == Reason::Leftover && finding.evidence.contains(&Evidence::PartOfDeadNetwork) {
        return ("leftover", "is part of a dead cluster's network".to_owned());
    }
    in_words(reason, &finding.object, finding.creator, holder)
}

/// A sentence on why a part of a network stays.
pub fn why_spared(object: &Object, reason: &Reason) -> String {
    let (named, (_, words)) = (named(object), in_words(reason, object, None, None));
    match reason {
        Reason::NotPlanned => format!("The {named} was made after the plan."),
        Reason::Refused(_) => format!("The {named} could not be removed: {words}."),
        Reason::TagsUnread => format!("The tags of {named} could not be read."),
        _ => format!("The {named} {words}."),
    }
}

pub fn of_service(owner: &ServiceOwner) -> String {
    match (&owner.resource, owner.service.name) {
        (Some(resource), service) => format!("belongs to {service} {}", clean(resource)),
        (None, services::ACCELERATOR) => "belongs to an accelerator".to_owned(),
        (None, service) => format!("belongs to a service ({service})"),
    }
}

fn in_words(
    reason: &Reason,
    object: &Object,
    creator: Option<&str>,
    holder: Option<&Key>,
) -> (&'static str, String) {
    let (code, words): (_, &str) = match reason {
        Reason::Leftover if object.kind() == Kind::SecurityGroupRule => {
            ("leftover", "names a security group that is being removed")
        }
        Reason::Leftover if object.as_part().is_some() => (
            "leftover",
            "blocks the cluster's deletion, and is not in state",
        ),
        Reason::Leftover => (
            "leftover",
            &format!("left by {}", creator.unwrap_or("the cluster")),
        ),
        Reason::ShuttingDown => ("shutting_down", "is shutting down"),
        Reason::ClusterCompute => ("cluster_compute", "is a node, and goes with the cluster"),
        Reason::GoesWithInstance => ("goes_with_instance", "is released when its instance ends"),
        Reason::GoesWithBalancer => ("goes_with_balancer", "is released after its load balancer"),
        Reason::NodeEnding(node) => ("node_ending", &format!("its node {node} has yet to end")),
        Reason::StillInUse => ("in_use", "is still in use"),
        Reason::EksRemoves => ("eks_removes", "EKS removes it with the cluster"),
        Reason::PerhapsFargate => (
            "perhaps_fargate",
            "uses the cluster's security group, as a Fargate pod's does",
        ),
        Reason::HealthyTarget(target) => (
            "healthy_target",
            &format!("its target {target} still reads as healthy"),
        ),
        Reason::KeepId => ("keep_id", "matches an id or name to keep"),
        Reason::KeepTag(key) => ("keep_tag", &format!("has the tag {key}, which keeps it")),
        Reason::ClusterKept => ("cluster_kept", "belongs to a cluster or VPC that you keep"),
        Reason::Guarded => ("guarded", "is left for Terraform to delete"),
        Reason::InState(address) => ("in_state", &format!("is managed by Terraform as {address}")),
        Reason::OtherAccount(account) => {
            ("other_account", &format!("belongs to account {account}"))
        }
        Reason::Shared => ("shared", "is tagged as shared with other clusters"),
        Reason::OtherCluster(name) => ("other_cluster", &format!("is tagged for cluster {name}")),
        Reason::NoManage => ("no_manage", "is tagged no_manage"),
        Reason::TagsUnread => ("tags_unread", "its tags could not be read"),
        Reason::DefaultGroup => ("default_group", "is the VPC's default group"),
        Reason::Serves(target) => (
            "still_serves",
            &format!("still serves {target}, which is not this cluster's"),
        ),
        Reason::NotEnabled => (
            "not_enabled",
            &format!("removing {}s is not turned on", object.kind().spec().noun),
        ),
        Reason::NotPlanned => ("not_planned", "is not in the plan"),
        Reason::ClusterAlive => ("cluster_alive", "the cluster is alive"),
        Reason::NodeLives(node) => ("node_lives", &format!("its node {node} is alive")),
        Reason::NodeUnconfirmed(node) | Reason::NodeJustMissed(node) => (
            "node_unconfirmed",
            &format!("its node {node} may be too new to be listed"),
        ),
        Reason::EksStays => ("eks_owns", "EKS needs it until the cluster is deleted"),
        Reason::Namesake => (
            "namesake",
            "a live cluster in another VPC has the same name",
        ),
        Reason::OtherRegion => (
            "other_region",
            "neither its tags nor its path name this region",
        ),
        Reason::UsedBy(instance) => (
            "used_by_instance",
            &format!("is used by instance {instance}"),
        ),
        Reason::PartOf => (
            "part_of",
            &format!("stays with {}", holder.map_or("its user", |key| &key.id)),
        ),
        Reason::Needed => ("needed", "is used by something that is kept"),
        Reason::RuleInKeptGroup => ("rule_in_kept_group", "is in a security group that is kept"),
        Reason::Held => ("held", "is used by something that cannot be removed"),
        Reason::Protected(protections) => (
            "protected",
            match protections.as_slice() {
                [Protection::Deletion] => "deletion protection is on",
                [Protection::Termination] => "termination protection is on",
                [Protection::Stop] => "stop protection is on, which prevents termination too",
                _ => "termination and stop protection are on",
            },
        ),
        Reason::EndpointService(service) => (
            "endpoint_service",
            &format!("is behind endpoint service {service}"),
        ),
        Reason::Refused(error) if error.kind == ErrorKind::Denied => (
            "denied",
            &format!(
                "{} was denied ({})",
                error.api_call.permission(),
                error.message
            ),
        ),
        Reason::Refused(error) => (
            "refused",
            &format!("AWS refuses to remove it ({})", error.message),
        ),
        Reason::Unproven => (
            "unproven",
            "looks like the cluster's, but nothing proves it",
        ),
        Reason::NoSignature => (
            "no_signature",
            "has the cluster's tag, but nothing shows that a controller made it",
        ),
        Reason::SharesWithOwner => (
            "untagged_instance",
            "has no tags, but shares a security group or key pair with what has the owner tags",
        ),
        Reason::Service(owner) => ("aws_service", &of_service(owner)),
        Reason::OlderThanCluster => ("older_than_cluster", "is older than the cluster"),
        Reason::MadeBy(tool) => (
            "adopted",
            &format!("was made by {tool}, and only adopted by the controller"),
        ),
        Reason::CustomName => (
            "custom_name",
            "has a name that no controller generates, so it may have been made to outlive the cluster",
        ),
        Reason::Successor => ("successor", "may be that of a new cluster of the same name"),
        Reason::KeptAddress(why) => ("network", &of_kept_address(why)),
        Reason::Network => (
            "network",
            "is part of the network, which this run does not remove",
        ),
        Reason::NotOurs => ("not_the_clusters", "nothing shows that it is the cluster's"),
    };
    (code, clean(words))
}

pub fn evidence(evidence: &Evidence) -> String {
    clean(&match evidence {
        Evidence::InVpc => "is in the VPC".to_owned(),
        Evidence::Mark { key, value } => format!("has the tag {key} = {value}"),
        Evidence::Signature { creator, sign } => format!("made by {creator}, by {sign}"),
        Evidence::OwnerTags(pairs) => {
            let mut pairs = pairs.iter().map(|(key, value)| format!("{key} = {value}"));
            format!("has the owner tags {}", pairs.join(", "))
        }
        Evidence::NamedProfile => "was named for removal".to_owned(),
        Evidence::ControlPlaneOfCluster => "its description names the cluster".to_owned(),
        Evidence::PartOfDoomedCluster => {
            "belongs to a cluster that the approved plan deletes".to_owned()
        }
        Evidence::PartOfDeadNetwork => {
            "is part of a chosen VPC in which only dead clusters are left".to_owned()
        }
        Evidence::NodeWasMember(node) => format!("its node {node} was a node of the cluster"),
        Evidence::AttachedToMember(node) => format!("is attached to the cluster's instance {node}"),
        Evidence::PrimaryOfMember(node) => format!("was the primary interface of node {node}"),
        Evidence::TaggedForDeadNode(node) => {
            format!("has no description, and the VPC CNI tagged it for {node}, which has ended")
        }
        Evidence::HoldsClusterGroup(group) => format!("uses the cluster's security group {group}"),
        Evidence::BareOnClusterGroups => {
            "has no description, tags or public address, and uses only the cluster's security groups"
                .to_owned()
        }
        Evidence::OfOwnBalancer(name) => format!("was made for the cluster's load balancer {name}"),
        Evidence::BalancerGone(name) => format!("its load balancer {name} is gone"),
        Evidence::NamedByGuardedGroup(group) => {
            format!("a rule in the cluster's group {group} names it")
        }
        Evidence::NamesRemovedGroup(group) => format!("names {group}, which is the cluster's"),
    })
}

pub fn cloud_error(error: &CloudError, caller: &Caller) -> String {
    let api_call = error.api_call.permission();
    let principal = clean(&caller.principal);
    let message = clean(&error.message);
    match error.kind {
        ErrorKind::Denied => format!("{api_call} was denied to {principal} ({message})"),
        ErrorKind::Credentials => format!(
            "{api_call} failed, as the credentials of {principal} are expired or invalid ({message})"
        ),
        _ => format!("{api_call} failed ({message})"),
    }
}

/// "subnet subnet-0123".
pub fn named(object: &Object) -> String {
    format!("{} {}", object.kind().spec().noun, short_id(object))
}
