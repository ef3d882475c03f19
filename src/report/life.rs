//! The messages for a cluster that is alive, with the evidence.

use std::collections::BTreeSet;

use super::command::Command;
use super::describe::{self, named, subject};
use super::listing::titled;
use super::prose::{Line, Prose};
use super::text::clean;
use super::{Notice, Voice, blockers, remedy};
use crate::sweep::config::table;
use crate::sweep::model::{Class, ClusterStatus, Doubt, Record, Sign, User};
use crate::sweep::run::outcome::{Ending, Outcome};

const MOST_SIGNS: usize = 4;

/// One sentence.
pub(super) fn summary(status: &ClusterStatus) -> String {
    let parts = describe::compute(status).join(", ");
    match &status.eks_status {
        Some(eks) if parts.is_empty() => {
            format!("EKS reports it as {}, with no nodes.", clean(eks))
        }
        Some(eks) => format!("EKS reports it as {}, with {parts}.", clean(eks)),
        None if status.compute_members > 0 => {
            format!("EKS does not know it, but it has {parts} in the VPC.")
        }
        None if status.is_unclear() => {
            "Only a tag gives this name, and nothing proves that its cluster is dead.".to_owned()
        }
        None => "EKS has no such cluster here, but its name is in use.".to_owned(),
    }
}

/// A line for each sign that [`summary`] does not name.
pub(super) fn other_signs(status: &ClusterStatus) -> Vec<String> {
    let mut signs = Vec::from_iter(status.signs.iter().filter_map(sign));
    let more = signs.len().saturating_sub(MOST_SIGNS);
    signs.truncate(MOST_SIGNS);
    signs.extend((more > 0).then(|| format!("and {more} more")));
    signs
}

pub fn evidence(status: &ClusterStatus) -> Prose {
    Prose::list(other_signs(status))
}

/// For the JSON, which has no summary.
pub(super) fn all_signs(status: &ClusterStatus) -> impl Iterator<Item = String> {
    let listed = status
        .eks_status
        .as_ref()
        .map(|eks| format!("EKS reports it as {}", clean(eks)));
    listed
        .into_iter()
        .chain(status.signs.iter().filter_map(sign))
}

fn sign(sign: &Sign) -> Option<String> {
    let whose = |user: &User| match &user.cluster {
        Some(cluster) => format!("{} of cluster {cluster}", user.id),
        None => format!("live instance {}", user.id),
    };
    Some(clean(&match sign {
        Sign::Listed => return None,
        Sign::Protection => "deletion protection is on".to_owned(),
        Sign::Part { part, name, status } => {
            let (_, noun) = describe::part_names(*part);
            format!("{noun} {name} is {}", status.as_deref().unwrap_or("listed"))
        }
        Sign::Member {
            instance,
            tag: (key, value),
            ..
        } => format!("instance {instance} has the tag {key} = {value}"),
        Sign::ScalingGroup {
            name,
            tag: (key, value),
        } => format!("Auto Scaling group {name} has the tag {key} = {value}"),
        Sign::ControlPlane {
            interface,
            other_account,
        } => {
            let owner = other_account.as_ref().map(|id| format!(" by account {id}"));
            format!(
                "its control plane's interface {interface} is in use{}",
                owner.unwrap_or_default()
            )
        }
        Sign::Used { object, user } if object.kind().spec().is_inspected() => {
            format!("its {} serves {}", named(object), whose(user))
        }
        Sign::Used { object, user } => format!("its {} is used by {}", named(object), whose(user)),
        Sign::Healthy { object, target } => {
            format!("its {} has the healthy target {target}", named(object))
        }
        Sign::Rule { rule, group, user } => format!(
            "its controller's rule {rule} is in {group}, which {} uses",
            whose(user)
        ),
        Sign::AfterNamesake { object, vpc_id } => format!(
            "its {} is younger than the cluster of that name in {vpc_id}",
            named(object)
        ),
        Sign::Unclear(Doubt::Sleeper(cluster)) => {
            format!("cluster {cluster} has no nodes, and its controllers may use this name")
        }
        Sign::Unclear(Doubt::NetworkTag {
            id,
            tag: (key, value),
        }) => format!("{id} has the tag {key} = {value}, as that of a sleeping cluster would"),
        Sign::Unclear(Doubt::Gardener) => {
            "it is named like a Gardener cluster, which hibernates with no instance".to_owned()
        }
        Sign::Unclear(Doubt::BeingBuilt(interface)) => format!(
            "no controller has made anything yet, so {interface} may be for a node that is yet to start"
        ),
        Sign::Unclear(Doubt::Runs(user)) => {
            format!("{} runs here, and may be what uses this name", whose(user))
        }
    }))
}

fn override_advice(outcome: &Outcome, status: &ClusterStatus, voice: Voice) -> Prose {
    if status.is_unclear() {
        return Prose::introducing(
            "If you know that it is dead, name it yourself:",
            remedy::sweep_command(outcome),
        );
    }
    let has_record = status.record != Record::None;
    let keepable = |sign: &Sign| match sign {
        Sign::Used { object, user }
            if user.cluster.is_none() && object.try_as_interface_ref().is_none() =>
        {
            // A load balancer that serves the instance cannot be removed, so keep it too, or it would fail the run.
            let served = object.kind().spec().is_inspected() || has_record;
            let object = served.then(|| describe::short_id(object).to_owned());
            let instance = (!has_record).then(|| user.id.clone());
            Some(object.into_iter().chain(instance).collect())
        }
        Sign::ScalingGroup { name: id, .. }
        | Sign::Member {
            instance: id,
            is_node: false,
            ..
        } => Some(vec![id.clone()]),
        Sign::Rule { rule, .. } if has_record || status.is_real_cluster => Some(vec![rule.clone()]),
        _ => None,
    };
    let ids: Option<Vec<_>> = status.signs.iter().map(keepable).collect();
    let ids = ids.map(|ids| BTreeSet::from_iter(ids.concat()));
    if let Some(ids) = ids.filter(|ids| (1..=MOST_SIGNS).contains(&ids.len())) {
        let setting = remedy::list_setting(&table::KEEP_IDS, &Vec::from_iter(ids), voice);
        let text = "Only if you are sure that nothing live has this name, keep these, and the rest is removed:";
        return Prose::paragraphs([text.to_owned(), format!("  {setting}")]);
    }
    let is_healthy = |sign: &Sign| matches!(sign, Sign::Healthy { .. });
    match status.signs.iter().any(is_healthy) {
        true => "Stop what those targets run, or deregister them. A load balancer that still serves is never removed.".into(),
        false => Prose::default(),
    }
}

pub(super) fn stayed_alive(outcome: &Outcome, voice: Voice) -> Notice {
    let status = &outcome.status.clone().unwrap_or_default();
    let mut paragraphs = match voice {
        Voice::Guard => ways_out(outcome, status),
        // `--assume-teardown` helps only if EKS's listing is the sole sign of life.
        Voice::CommandLine if status.signs == [Sign::Listed] => vec!["Delete the cluster first. If it is about to be deleted, --assume-teardown removes its leftovers now.".into()],
        Voice::CommandLine if status.eks_status.is_some() => vec!["Delete the cluster first.".into()],
        Voice::CommandLine if status.is_unclear() => Vec::new(),
        Voice::CommandLine => vec!["Run this again once nothing below uses its name.".into()],
    };
    let waiting = describe::tally(outcome.findings.iter().filter(|it| it.awaits_teardown()));
    let stays = match waiting.as_str() {
        "" => String::new(),
        waiting => format!(" Until it is being deleted, it keeps its {waiting}."),
    };
    let holding = outcome
        .blockers
        .iter()
        .filter(|it| it.class == Class::HoldsCluster);
    paragraphs.extend([
        override_advice(outcome, status, voice),
        format!("{}{stays}", summary(status)).into(),
        evidence(status),
        titled(
            "EKS will not delete it while it has these:",
            blockers::trees(holding, outcome, voice),
        ),
    ]);
    let state = if status.is_unclear() {
        "may be"
    } else {
        "is still"
    };
    Notice::error(
        format!("The {} {state} alive", subject(&outcome.scope)),
        paragraphs,
    )
}

/// The user's ways out of a guard that waited in vain. None repeats the wait. The one that destroys nothing is first.
fn ways_out(outcome: &Outcome, status: &ClusterStatus) -> Vec<Prose> {
    let name = outcome.scope.cluster_name.as_deref().unwrap_or_default();
    let mut destroy = Prose::introducing(
        "If you are destroying the cluster: Terraform did not start deleting it within teardown_wait. Terraform may be stuck elsewhere, or the guard may depend on the cluster, which `state check` detects. This finishes the destroy:",
        Command::ours("destroy"),
    );
    if status.signs == [Sign::Listed] {
        let assumed =
            Command::new("terraform destroy").with_variable(table::ASSUME_TEARDOWN_VARIABLE, name);
        destroy.0.push(Line::ending_in("  ", assumed));
    }
    let keep = Prose::introducing(
        "If you only removed the guard, or renamed it with no `moved` block, this drops the old one and keeps the cluster:",
        drop_guard(),
    );
    vec![keep, destroy]
}

fn drop_guard() -> Command {
    Command::new("terraform apply").with_variable(table::MODE_VARIABLE, "off")
}

/// For the plan of an apply that deletes the guard of a live cluster.
pub(super) fn guard_is_removed(outcome: &Outcome) -> Notice {
    let wait = humantime::format_duration(outcome.options.teardown_wait);
    Notice::warning(
        format!(
            "This apply deletes the guard of live {}",
            subject(&outcome.scope)
        ),
        [
            format!(
                "Unless it deletes the cluster too, it will wait {wait} for that, and then fail."
            )
            .into(),
            Prose::introducing(
                "To rename the guard, add a `moved` block. To drop it and keep the cluster:",
                drop_guard(),
            ),
        ],
    )
}

/// A warning, since waiting or failing would change nothing.
pub(super) fn name_in_use(outcome: &Outcome, voice: Voice) -> Option<Notice> {
    if outcome.ending != Ending::NameInUse {
        return None;
    }
    let status = outcome.status.as_ref()?;
    Some(Notice::warning(
        format!(
            "Another live cluster uses the name of {}",
            subject(&outcome.scope)
        ),
        [
            titled(
                "Only the network interfaces of terminated nodes were removed. The evidence:",
                evidence(status),
            ),
            override_advice(outcome, status, voice),
            Prose::introducing(
                "Once nothing live uses the name, this removes what is left:",
                remedy::sweep_command(outcome),
            ),
        ],
    ))
}

pub(super) fn protected(outcome: &Outcome) -> Notice {
    Notice::error(
        format!("The {} has deletion protection", subject(&outcome.scope)),
        [Prose::introducing(
            "To delete it, switch protection off. Until then EKS will not delete it, and no leftover is removed, even with assume_teardown:",
            remedy::unprotect(outcome),
        )],
    )
}
