//! Whether a controller made a balancer or a target group, or only manages it. People make one in
//! Terraform and give it the controller's tags, so that its address outlives their clusters.

use std::collections::HashSet;
use std::sync::LazyLock;

use regex_lite::Regex;

use super::claim::Claims;
use crate::sweep::model::{Balancer, Evidence, Facts, Kind, Object, Reason, TargetGroup};

/// The Load Balancer Controller's and Auto Mode's, with its front NLB's; the cloud provider's, with
/// its old target groups'; and the ALB Ingress Controller's, which v2 keeps.
const OF_CONTROLLERS: &str = r"(?x)^(
    k8s-[[:alnum:]]{0,17}(-[[:alnum:]]{0,8})?-([0-9a-f]{10}|[0-9a-f]{1,10}-nlb)
    | a[0-9a-f]{31} | k8s-tg-.+
    | [0-9a-f]{8}-(.+-[0-9a-f]{4}|[0-9a-f]{19})
)$";
/// Any prefix, then a timestamp and a counter.
const OF_TERRAFORM: &str = r"20\d{16}[0-9a-f]{8}$";
const CLOUDFORMATION_TAGS: &str = "aws:cloudformation:";

static NAMES: LazyLock<[Option<Regex>; 2]> =
    LazyLock::new(|| [OF_CONTROLLERS, OF_TERRAFORM].map(|it| Regex::new(it).ok()));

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
    let [of_controller, of_terraform] = NAMES
        .each_ref()
        .map(|it| it.as_ref().is_some_and(|it| it.is_match(name)));
    if object
        .tags()?
        .keys()
        .any(|key| key.starts_with(CLOUDFORMATION_TAGS))
    {
        Some(Reason::MadeBy("CloudFormation"))
    } else if of_controller {
        None
    } else if of_terraform {
        Some(Reason::MadeBy("Terraform"))
    } else {
        of_custom_name()
    }
}

/// An annotation gives a controller's own balancer any name, but cannot make it before its cluster.
fn of_custom_name(facts: &Facts, balancer: &Balancer) -> Option<Reason> {
    match balancer.created.zip(facts.cluster_created()) {
        Some((made, cluster)) => (made < cluster).then_some(Reason::OlderThanCluster),
        None => (!takes_custom_names(facts)).then_some(Reason::CustomName),
    }
}

/// Balancers go by default, so that kind in `also_remove` stands for `custom_named_balancers`.
fn takes_custom_names(facts: &Facts) -> bool {
    facts.options.also_remove.contains(&Kind::LoadBalancer)
}
