//! What is said of a cluster that lives, with the evidence.

use std::collections::BTreeSet;

use super::command::Command;
use super::describe::{self, subject};
use super::listing::{by_kind, titled};
use super::prose::Prose;
use super::remedy::{self, drop_guard};
use super::text::clean;
use super::{Notice, Voice};
use crate::sweep::config::table;
use crate::sweep::model::{ClusterPart, ClusterStatus, Object, Reason, Sign, User};
use crate::sweep::run::outcome::Outcome;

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
        None => "EKS has no such cluster here, but its name is in use.".to_owned(),
    }
}

/// A line for each sign that [`summary`] does not name.
pub fn evidence(status: &ClusterStatus) -> Prose {
    let signs = Vec::from_iter(status.signs.iter().filter_map(sign));
    let more = signs.len().saturating_sub(MOST_SIGNS);
    let lines = signs
        .into_iter()
        .take(MOST_SIGNS)
        .chain((more > 0).then(|| format!("and {more} more")));
    Prose(lines.map(|line| format!("  {line}").into()).collect())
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
    let named = |object: &Object| {
        format!(
            "{} {}",
            object.kind().spec().noun,
            describe::short_id(object)
        )
    };
    let whose = |user: &User| match &user.cluster {
        Some(cluster) => format!("{} of cluster {cluster}", user.id),
        None => format!("live instance {}", user.id),
    };
    Some(clean(&match sign {
        Sign::Listed => return None,
        Sign::Protection => "deletion protection is on".to_owned(),
        Sign::Part { part, name, status } => {
            let noun = match part {
                ClusterPart::NodeGroup => "node group",
                ClusterPart::FargateProfile => "Fargate profile",
                ClusterPart::Addon => "add-on",
            };
            format!("{noun} {name} is {}", status.as_deref().unwrap_or("listed"))
        }
        Sign::Member {
            instance,
            tag: (key, value),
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
        Sign::Rule { rule, group, user } => format!(
            "its controller's rule {rule} is in {group}, which {} uses",
            whose(user)
        ),
        Sign::AfterNamesake { object, vpc_id } => format!(
            "its {} is younger than the cluster of that name in {vpc_id}",
            named(object)
        ),
        Sign::Unclear(user) => format!(
            "nothing shows that it was a whole cluster's, and {} runs here",
            whose(user)
        ),
    }))
}

/// How to get past a sign that may be no cluster's life. A node with pods always is one.
fn way_past(status: &ClusterStatus, voice: Voice) -> Prose {
    let keepable = |sign: &Sign| match sign {
        Sign::Used { object, user }
            if user.cluster.is_none() && object.as_interface().is_none() =>
        {
            Some(describe::short_id(object).to_owned())
        }
        Sign::ScalingGroup { name, .. } => Some(name.clone()),
        _ => None,
    };
    let ids: Option<BTreeSet<String>> = status.signs.iter().map(keepable).collect();
    let Some(ids) = ids.filter(|ids| (1..=MOST_SIGNS).contains(&ids.len())) else {
        return Prose::default();
    };
    let setting = remedy::list_setting(&table::KEEP_IDS, &Vec::from_iter(ids), voice);
    let text =
        "What you keep is no sign of life. Only if you are sure that nothing live has this name:";
    Prose::paragraphs([text.to_owned(), format!("  {setting}")])
}

pub(super) fn stayed_alive(outcome: &Outcome, status: &ClusterStatus, voice: Voice) -> Notice {
    let life = summary(status);
    let waiting = outcome
        .findings
        .iter()
        .filter(|finding| finding.reason == Reason::ClusterAlive && finding.creator.is_some());
    let mut paragraphs = vec![
        format!("{life} While it lives, nothing is removed but the interfaces of dead nodes.")
            .into(),
        evidence(status),
        way_past(status, voice),
        titled("These go once it is being deleted:", by_kind(waiting)),
    ];
    let name = outcome.scope.cluster_name.as_deref().unwrap_or_default();
    match voice {
// No assumption outweighs any other sign.
Voice::CommandLine if status.eks_status.is_none() => paragraphs.push("Run this again once that has ended.".into()),
Voice::CommandLine => paragraphs.push(
            "Delete the cluster first. If it has no nodes left and is about to be deleted, --assume-teardown removes its leftovers now.".into(),
        ),
        Voice::Guard => paragraphs.extend([
            "No sign of a teardown came within teardown_wait. There are three usual causes.".into(),
            titled("1. The guard was removed or replaced on its own. To drop it and keep the cluster, use one of:", drop_guard()),
            Prose::introducing(
                "2. The cluster is waiting for the guard: the guard refers to an output of the cluster, such as \
                 module.eks.cluster_name, or guards have used up -parallelism. Give a plain cluster_name, or raise \
                 -parallelism. If the nodes are gone and the cluster is to follow, apply assume_teardown = true, or run:",
                Command::new("terraform destroy").with_variable(table::ASSUME_TEARDOWN_VARIABLE, name),
            ),
            "3. The destroy failed elsewhere. Mend that error, and destroy again.".into(),
        ]),
    }
    Notice::error(
        format!("The {} is still alive", subject(&outcome.scope)),
        paragraphs,
    )
}

/// A warning, since waiting or failing would change nothing.
pub(super) fn name_in_use(outcome: &Outcome, status: &ClusterStatus) -> Notice {
    Notice::warning(
        format!(
            "Another live cluster uses the name of {}",
            subject(&outcome.scope)
        ),
        [
            titled(
                "Nothing that bears the name was removed, but the interfaces of dead nodes. The evidence:",
                evidence(status),
            ),
            Prose::introducing(
                "Once nothing live uses the name, this removes what is left:",
                remedy::sweep_command(outcome),
            ),
        ],
    )
}

pub(super) fn protected(outcome: &Outcome) -> Notice {
    let name = outcome.scope.cluster_name.as_deref().unwrap_or_default();
    Notice::error(
        format!("The {} has deletion protection", subject(&outcome.scope)),
        [Prose::introducing(
            "EKS will not delete it, so nothing is removed, whatever teardown is assumed. If it is to go, switch protection off in its configuration, or run:",
            remedy::of_aws(
                Command::new("aws eks update-cluster-config --no-deletion-protection")
                    .flag("name", name),
                &outcome.caller,
            ),
        )],
    )
}

/// A policy from before this read was needed is still enough.
pub fn denied_read(outcome: &Outcome) -> Option<Notice> {
    let action = outcome.denied_read.as_ref()?.api_call.permission();
    let text = format!(
        "{action} was denied to {}. A cluster that is not EKS's, with its Auto Scaling groups at zero, therefore reads as gone. This prints the whole policy:",
        clean(&outcome.caller.principal)
    );
    Some(Notice::warning(
        format!("Cannot check whether {} is asleep", subject(&outcome.scope)),
        [Prose::introducing(&text, Command::policy(&outcome.scope))],
    ))
}
