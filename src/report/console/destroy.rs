//! What `destroy` says around Terraform's own output.

use std::collections::BTreeSet;

use super::Printout;
use super::findings::row;
use super::scan::what_stays;
use super::sweep::{remarks, removals};
use crate::report::blockers::BlockerText;
use crate::report::prose::Prose;
use crate::report::text::{counted, series};
use crate::report::{Level, Notice, Voice, blockers, describe, ending, keep_tags};
use crate::sweep::model::{Blocker, Cause, Class, Job, Kind, Scope};
use crate::sweep::run::outcome::{Ending, Outcome};

pub const QUESTION: &str = "Destroy all this? There is no undo. Type yes to go on:";
pub const CANNOT_SHOW: &str = "nothing was destroyed, since without a plan it cannot read what the guards' blocks say to keep; fix the error above, or use `terraform destroy`, in which each guard uses the arguments of its last apply";
pub const SHOW_TAKES_ADMIN: &str = "reading a remote plan takes admin rights on the workspace";
pub const CANNOT_SHOW_REMOTE: &str = "nothing was destroyed, since reading a remote plan takes admin rights on the workspace; without them, use `terraform destroy`, in which the guard does the same work";
pub const DECLINED: &str = "Cancelled. Nothing was destroyed or removed.";

/// Why a scope in state is not watched.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Unwatched {
    NotInPlan,
    GuardForbids,
    NoPhaseToTrust,
}

pub fn watching(Job { scope, options, .. }: &Job, region: &str, guard: Option<&str>) -> Printout {
    let proviso = guard.map(|address| format!(", with the arguments of {address}"));
    let proviso = proviso.or(options
        .needs_dead_cluster
        .then(|| ", if it ends during the destroy".to_owned()));
    let (subject, vpc_id) = (describe::owner(scope), &scope.vpc_id);
    let summary = format!(
        "Leftovers of {subject} in {vpc_id} ({region}) will be removed too{}",
        proviso.unwrap_or_default()
    );
    Printout::of_message(Level::Note, &summary, "")
}

pub fn not_watching(scope: &Scope, why: Unwatched) -> Notice {
    let why = match why {
        Unwatched::NotInPlan => {
            "The plan deletes neither the cluster, its security groups nor its VPC."
        }
        Unwatched::GuardForbids => "Its mode is \"report\" or \"off\".",
        Unwatched::NoPhaseToTrust => {
            "`owner_tags` alone cannot show that the cluster is gone. Add `--assume-teardown`. The plan must also delete the VPC or the guarded security groups."
        }
    };
    let summary = format!(
        "Not removing leftovers of {} in {}",
        describe::owner(scope),
        scope.vpc_id
    );
    Notice::new(Level::Note, summary, why)
}

pub fn cannot_watch(error: &anyhow::Error) -> Notice {
    let summary = format!("Not removing leftovers: {error:#}");
    Notice::new(
        Level::Warning,
        summary,
        "Terraform runs as usual, and any guards do their own cleanup.",
    )
}

pub fn cannot_save_plan() -> Printout {
    Printout::of_message(
        Level::Note,
        "`destroy` works from a saved plan, and a remote run may not allow one",
        "If that is the cause, add a cleanup_guard, which works inside any run, and use `terraform destroy`. `state check` prints its block.",
    )
}

pub fn remote_run_is_open(run: &str) -> Printout {
    let summary = format!("Discard the remote run {run}");
    Printout::of_message(
        Level::Warning,
        &summary,
        "It holds this destroy plan, and anyone who may apply can still confirm it.",
    )
}

/// The closing line, once Terraform has finished.
pub fn complete(outcomes: &[Outcome]) -> Printout {
    // Omit a count of 0: a guard that did its own work has reported its removals itself.
    let removed = match outcomes.iter().map(|it| it.removed.len()).sum() {
        0 => String::new(),
        count => format!(" Removed {}.", counted(count, "leftover")),
    };
    let is_unfinished = |it: &Outcome| {
        it.errors().next().is_some() || ending::error(it, Voice::CommandLine).is_some()
    };
    let mut of_clusters = outcomes
        .iter()
        .filter(|it| it.scope.has_owner() && it.ending != Ending::StayedAlive);
    Printout::of_text(&match of_clusters.any(is_unfinished) {
        true => format!("Terraform has finished, but the cleanup has not: see above.{removed}"),
        false => format!("Destroy complete.{removed}"),
    })
}

pub fn runs_remotely() -> Printout {
    Printout::of_message(
        Level::Note,
        "The apply runs on another machine, where any guards do their own work",
        "",
    )
}

/// Describes the node groups and Fargate profiles that block the deletion of a cluster in the plan.
pub fn strays(survey: &Outcome, removed_kinds: &BTreeSet<Kind>) -> Printout {
    let is_removed = |blocker: &&Blocker| matches!(&blocker.cause, Cause::Part(part) if removed_kinds.iter().any(|kind| kind.name() == describe::part_names(part.kind).0));
    let holding = survey.errors().filter(|it| it.class == Class::HoldsCluster);
    let (going, staying): (Vec<_>, Vec<_>) = holding.partition(is_removed);
    let (owner, mut printout) = (describe::owner(&survey.scope), Printout::default());
    if !removed_kinds.is_empty() {
        let nouns = removed_kinds
            .iter()
            .map(|it| format!("{}s", it.spec().noun));
        let kinds = series(nouns, "and");
        let labels = going
            .iter()
            .filter_map(|it| BlockerText::of(it, survey, Voice::CommandLine))
            .map(|it| it.label);
        let summary = format!(
            "Unless they are kept, the {kinds} of {owner} that this state does not have will be deleted too"
        );
        printout.message(Level::Note, &summary, Prose::from_iter(labels));
    }
    printout.list(
        Level::Warning,
        &format!("EKS will refuse to delete {owner}"),
        blockers::trees(staying, survey, Voice::CommandLine),
    );
    printout
}

pub fn without_stage() -> Printout {
    Printout::of_message(
        Level::Warning,
        "That part cannot be planned alone, so it is destroyed with the rest",
        "The order is now that of `terraform destroy`.",
    )
}

pub fn in_stages(entries: &[String], clusters: &[String]) -> Printout {
    let mut printout = Printout::default();
    if !entries.is_empty() {
        printout.message(
            Level::Note,
            "The cluster's Kubernetes and Helm entries go first, in an apply of their own",
            "Its controllers need the nodes and the network to clean up after them.",
        );
    }
    if !clusters.is_empty() {
        printout.message(
            Level::Note,
            &format!("{} goes before the network, in an apply of its own", clusters.join(", ")),
            "With so little `-parallelism`, Terraform could spend it all on what waits for the cluster, and never get to the cluster.",
        );
    }
    printout
}

pub fn may_forget(entries: &[String]) -> Printout {
    let summary = match entries {
        [] => {
            "No Kubernetes or Helm entry is proven to be in a cluster that this destroy deletes, so none will be removed from state"
        }
        _ => "Those of these that cannot be deleted will be forgotten, once state is saved",
    };
    Printout::of_message(Level::Note, summary, Prose::from_iter(entries.to_vec()))
}

pub fn could_forget() -> Printout {
    Printout::of_message(
        Level::Note,
        "If Kubernetes or Helm entries are what failed, `--forget-kubernetes` goes on without them",
        "It saves state, and forgets those that live in a cluster which this destroy deletes, or which is gone. Their load balancers go with the other leftovers.",
    )
}

pub fn forgotten(addresses: &[String]) -> Printout {
    let mut printout = Printout::default();
    if !addresses.is_empty() {
        printout.text("State has forgotten these, which could not be deleted:");
        printout.code(addresses);
    }
    printout
}

pub fn planning_without_refresh() -> Printout {
    Printout::of_message(Level::Note, "Planning again, with `-refresh=false`", "")
}

pub fn going_on() -> Printout {
    Printout::of_message(
        Level::Note,
        "What stopped Terraform has been removed, so the destroy continues",
        "",
    )
}

/// Said before Terragrunt's one question.
pub fn in_every_unit(removed_kinds: &BTreeSet<Kind>, forgets: bool) -> Printout {
    let kinds = removed_kinds.iter().map(|kind| {
        format!(
            "Its {}s that the unit's state does not have will be deleted.",
            kind.spec().noun
        )
    });
    let entries = forgets.then(|| {
        "Its Kubernetes and Helm entries that cannot be deleted will be forgotten.".to_owned()
    });
    Printout::of_message(
        Level::Note,
        "In every unit, the leftovers of a deleted cluster will be removed too",
        Prose::from_iter(kinds.chain(entries)),
    )
}

pub fn no_scope() -> Notice {
    Notice::new(
        Level::Note,
        "The plan deletes no cluster that state or a tag names, so no leftovers will be removed",
        "If one ran in this stack's VPC, give `--vpc-id` and `--cluster-name`.",
    )
}

/// One watch's result. `Interrupted` here means that the watch was stopped because Terraform did not finish.
pub fn result(outcome: &Outcome) -> Printout {
    if !outcome.scope.has_owner() {
        return Printout::of_notices(&ending::if_blocked(outcome));
    }
    let mut printout = removals(outcome);
    if outcome.removed.is_empty() && outcome.unconfirmed.is_empty() {
        printout.text("No leftover was removed.");
    }
    match outcome.ending {
        // Terraform failed, or its plan did not delete the cluster.
        Ending::StayedAlive => {}
        // The watch never read AWS, as when no apply began.
        Ending::Interrupted if outcome.status.is_none() && outcome.unconfirmed.is_empty() => {}
        Ending::Interrupted => {
            printout.table(
                "Asked AWS to remove, with no answer yet",
                outcome.unconfirmed.iter().map(row),
            );
            printout.append(what_stays(outcome));
            printout.notices(keep_tags::notices(outcome));
            printout.text("The cleanup stopped when Terraform did. `scan` lists what is left.");
        }
        _ => printout.append(remarks(outcome)),
    }
    printout
}
