//! Decides whether a controller made a load balancer or target group, or only adopted it. People create one in
//! Terraform and give it the controller's tags, so that its DNS name outlives their clusters.

use std::collections::HashSet;
use std::sync::LazyLock;

use jiff::Timestamp;
use regex_lite::Regex;

use super::claim::Claims;
use crate::sweep::model::{Balancer, Evidence, Facts, Kind, Object, Reason, TargetGroup};

/// Generated names, in order: those of the Load Balancer Controller and Auto Mode, the cloud provider's load balancers,
/// and its old target groups.
const OF_CONTROLLERS: &str = r"(?x)^(
    k8s-[[:alnum:]]{0,17}(-[[:alnum:]]{0,8})?-[0-9a-f]{10}(-nlb)?
    | a[0-9a-f]{31} | k8s-tg-[0-9a-f]{10}[0-9a-f-]*
)$";
/// An NLB in front of an ALB takes the ALB's name, cut to leave room for `-nlb`.
const OF_CUT_NLB: &str = r"^k8s-[[:alnum:]]{0,17}(-[[:alnum:]]{0,8})?-[0-9a-f]{6,9}-nlb$";
const LONGEST_NAME: usize = 32;
/// Written by the ALB Ingress Controller, which found its objects by name and so never adopted any.
const VERSION_1_TAG: &str = "kubernetes.io/ingress-name";
/// A name that Terraform generates from `name_prefix`: any prefix, then a timestamp and a counter.
const OF_TERRAFORM: &str = r"20\d{16}[0-9a-f]{8}$";
const CLOUDFORMATION_TAGS: &str = "aws:cloudformation:";

static NAMES: LazyLock<[Option<Regex>; 3]> =
    LazyLock::new(|| [OF_CONTROLLERS, OF_CUT_NLB, OF_TERRAFORM].map(|it| Regex::new(it).ok()));

/// Whether the name ends in the suffix that Terraform generates.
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

/// A target group has no creation time, so one with a custom name is judged by its load balancers.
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

/// Whether CloudFormation or Terraform made it, or it predates the cluster. No `also_remove` removes such a one.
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

/// Downgrades each claim that `doubt` objects to. Objects that `owner_tags` select need no controller, and are skipped.
fn revise(claims: &mut Claims, kind: Kind, doubt: impl Fn(&Object) -> Option<Reason>) {
    claims.revise(kind, |_, object, claim| {
        let is_stated = claim
            .evidence
            .iter()
            .any(|it| matches!(it, Evidence::OwnerTags(_)));
        let doubt = (claim.is_own() && !is_stated).then(|| doubt(object))??;
        Some(claim.clone().likely(doubt))
    });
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

/// An annotation can give a controller's load balancer any name, but cannot make it older than its cluster.
fn of_custom_name(facts: &Facts, balancer: &Balancer) -> Option<Reason> {
    match balancer
        .created
        .zip(facts.history.cluster_created(facts.scope))
    {
        Some((made, cluster)) => (made < cluster).then_some(Reason::OlderThanCluster),
        None => (!takes_custom_names(facts)).then_some(Reason::CustomName),
    }
}

/// Load balancers are removed by default, so that kind in `also_remove` stands for `custom_named_balancers`.
fn takes_custom_names(facts: &Facts) -> bool {
    facts.options.also_remove.contains(&Kind::LoadBalancer)
}
