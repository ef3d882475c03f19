//! Whether a controller made a balancer or a target group, or only manages it. People make one in
//! Terraform and give it the controller's tags, so that its address outlives their clusters.

use std::collections::HashSet;
use std::sync::LazyLock;

use jiff::Timestamp;
use regex_lite::Regex;

use super::claim::Claims;
use crate::sweep::model::{Balancer, Evidence, Facts, Kind, Object, Reason, TargetGroup};

/// The Load Balancer Controller's and Auto Mode's; the cloud provider's, and its old target groups'.
const OF_CONTROLLERS: &str = r"(?x)^(
    k8s-[[:alnum:]]{0,17}(-[[:alnum:]]{0,8})?-[0-9a-f]{10}(-nlb)?
    | a[0-9a-f]{31} | k8s-tg-[0-9a-f]{10}[0-9a-f-]*
)$";
/// The NLB in front of an ALB takes that one's name, cut to leave room for `-nlb`.
const OF_CUT_NLB: &str = r"^k8s-[[:alnum:]]{0,17}(-[[:alnum:]]{0,8})?-[0-9a-f]{6,9}-nlb$";
const LONGEST_NAME: usize = 32;
/// The ALB Ingress Controller wrote it. That release found its objects by name, so it adopted none.
const VERSION_1_TAG: &str = "kubernetes.io/ingress-name";
/// Any prefix, then a timestamp and a counter.
const OF_TERRAFORM: &str = r"20\d{16}[0-9a-f]{8}$";
const CLOUDFORMATION_TAGS: &str = "aws:cloudformation:";

static NAMES: LazyLock<[Option<Regex>; 3]> =
    LazyLock::new(|| [OF_CONTROLLERS, OF_CUT_NLB, OF_TERRAFORM].map(|it| Regex::new(it).ok()));

/// Terraform generated the end of it.
pub fn is_terraforms_name(name: &str) -> bool {
    let [.., of_terraform] = &*NAMES;
    of_terraform.as_ref().is_some_and(|it| it.is_match(name))
}

pub fn relate_balancers(facts: &Facts, claims: &mut Claims) {
    revise(claims, Kind::LoadBalancer, |object| {
        doubt(object, || {
            of_custom_name(facts, object.try_as_balancer_ref()?)
        })
    });
}

/// A target group has no date, so one with a custom name follows its balancers.
pub fn relate_target_groups(facts: &Facts, claims: &mut Claims) {
    let is_controllers = |arn: &String| {
        claims
            .get(Kind::LoadBalancer, arn)
            .is_some_and(|(object, claim)| {
                claim.is_own()
                    && doubt(object, || {
                        of_custom_name(facts, object.try_as_balancer_ref()?)
                    })
                    .is_none()
            })
    };
    let follows = |group: &TargetGroup| match group.balancer_arns.is_empty() {
        true => facts.history.own_target_groups.contains(&group.arn) || takes_custom_names(facts),
        false => group.balancer_arns.iter().all(is_controllers),
    };
    let groups = claims
        .all(Kind::TargetGroup)
        .filter_map(|(object, _)| object.try_as_target_group_ref());
    let following =
        HashSet::<String>::from_iter(groups.filter(|it| follows(it)).map(|it| it.arn.clone()));
    revise(claims, Kind::TargetGroup, |object| {
        doubt(object, || {
            (!following.contains(object.id())).then_some(Reason::CustomName)
        })
    });
}

/// It stays whatever is turned on.
pub fn is_adopted(object: &Object, cluster_created: Option<Timestamp>) -> bool {
    let is_older = object
        .created()
        .zip(cluster_created)
        .is_some_and(|(made, cluster)| made < cluster);
    doubt(object, || is_older.then_some(Reason::OlderThanCluster)).is_some()
}

pub fn has_custom_name(object: &Object) -> bool {
    matches!(object, Object::Balancer(_) | Object::TargetGroup(_))
        && doubt(object, || Some(Reason::CustomName)) == Some(Reason::CustomName)
}

/// `owner_tags` are the user's word, and need no controller.
fn revise(claims: &mut Claims, kind: Kind, doubt: impl Fn(&Object) -> Option<Reason>) {
    let revised = claims.all(kind).map(|(object, claim)| {
        let is_stated = claim
            .evidence
            .iter()
            .any(|it| matches!(it, Evidence::OwnerTags(_)));
        let doubt = (claim.is_own() && !is_stated).then(|| doubt(object))??;
        Some(claim.clone().likely(doubt))
    });
    let revised = revised.collect();
    claims.revise(kind, revised);
}

/// Why a controller may not have made it.
fn doubt(object: &Object, of_custom_name: impl FnOnce() -> Option<Reason>) -> Option<Reason> {
    let name = object.name().unwrap_or_default();
    let [of_controller, of_cut_nlb, of_terraform] = NAMES
        .each_ref()
        .map(|it| it.as_ref().is_some_and(|it| it.is_match(name)));
    if object
        .tags()?
        .keys()
        .any(|key| key.starts_with(CLOUDFORMATION_TAGS))
    {
        Some(Reason::MadeBy("CloudFormation"))
    } else if of_controller || (of_cut_nlb && name.len() == LONGEST_NAME) {
        None
    } else if of_terraform {
        Some(Reason::MadeBy("Terraform"))
    } else {
        object.tag(VERSION_1_TAG).is_none().then(of_custom_name)?
    }
}

/// An annotation gives a controller's own balancer any name, but cannot make it before its cluster.
fn of_custom_name(facts: &Facts, balancer: &Balancer) -> Option<Reason> {
    match balancer
        .created
        .zip(facts.history.cluster_created(facts.scope))
    {
        Some((made, cluster)) => (made < cluster).then_some(Reason::OlderThanCluster),
        None => (!takes_custom_names(facts)).then_some(Reason::CustomName),
    }
}

/// Balancers go by default, so that kind in `also_remove` stands for `custom_named_balancers`.
fn takes_custom_names(facts: &Facts) -> bool {
    facts.options.also_remove.contains(&Kind::LoadBalancer)
}
