//! What `destroy` says around Terraform's own output.

use super::findings::row;
use super::scan::what_stays;
use super::sweep::{remarks, removals};
use super::{Level, Printout, listed};
use crate::report::command::PROGRAM;
use crate::report::describe;
use crate::report::prose::Prose;
use crate::report::remedy::sweep_command;
use crate::sweep::model::Scope;
use crate::sweep::run::outcome::{Ending, Outcome};

pub const QUESTION: &str = "Destroy all this? There is no undo. Type yes to go on:";
pub const DECLINED: &str = "Cancelled. Nothing was destroyed or removed.";

/// Why a scope in state is not watched.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Unwatched {
    NotInPlan,
    GuardForbids,
    NoPhaseToTrust,
    LeftToGuard,
}

pub fn watching(scope: &Scope, region: &str, guard: Option<&str>) -> Printout {
    let lent = guard.map(|address| format!(", with the arguments of {address}"));
    let (subject, vpc_id) = (describe::owner(scope), &scope.vpc_id);
    let summary = format!(
        "Leftovers of {subject} in {vpc_id} ({region}) will be removed too{}",
        lent.unwrap_or_default()
    );
    Printout::of_message(Level::Note, &summary, "")
}

pub fn not_watching(scope: &Scope, why: Unwatched) -> Printout {
    let (level, why) = match why {
        Unwatched::NotInPlan => (
            Level::Note,
            "The plan deletes neither the cluster, its security groups nor its VPC.",
        ),
        Unwatched::GuardForbids => (
            Level::Note,
            "The mode, in its guard or the environment, is \"report\" or \"off\".",
        ),
        Unwatched::NoPhaseToTrust => (
            Level::Note,
            "With no cluster, that takes `assume_teardown` and a plan that deletes the guarded groups or the VPC.",
        ),
        Unwatched::LeftToGuard => (
            Level::Warning,
            "Its guard will run as under `terraform destroy`. Guards can only be switched off all \
             at once, and another one in this plan has work of its own.",
        ),
    };
    let summary = format!(
        "Not watching for leftovers of {} in {}",
        describe::owner(scope),
        scope.vpc_id
    );
    Printout::of_message(level, &summary, why)
}

pub fn in_two_stages(clusters: &[String]) -> Printout {
    Printout::of_message(
        Level::Note,
        &format!(
            "This will take two applies, the first for {}",
            listed(clusters)
        ),
        "With so little `-parallelism`, Terraform could spend it all on a gateway or subnet that \
         the cluster's load balancers hold, and never get to the cluster.",
    )
}

pub fn no_scope() -> Printout {
    Printout::of_message(
        Level::Note,
        "State names no cluster, so no leftovers are watched for",
        "If one ran in this stack's VPC, give `--vpc-id` and `--cluster-name`.",
    )
}

/// `Interrupted` stands for any watch that was stopped because Terraform did not finish.
pub fn result(outcome: &Outcome) -> Printout {
    let mut printout = removals(outcome);
    if outcome.removed.is_empty() && outcome.unconfirmed.is_empty() {
        printout.text("No leftover was removed.");
    }
    match outcome.ending {
        // The plan did not delete the cluster.
        Ending::StayedAlive => {}
        Ending::Interrupted => {
            printout.table(
                "Asked AWS to remove, with no answer yet",
                outcome.unconfirmed.iter().map(row),
            );
            printout.append(what_stays(outcome));
            printout.text("The watch stopped with Terraform. `scan` lists what is left.");
        }
        _ => printout.append(remarks(outcome)),
    }
    printout
}

/// A guard that is switched off leaves state at once, and takes its arguments with it.
pub fn guard_is_spent(address: &str, outcome: &Outcome) -> Printout {
    let detail = format!(
        "A guard that has left state lends no arguments, and no keeps. Give them to the next \
         `{PROGRAM} destroy` as flags. This command has them all:"
    );
    Printout::of_message(
        Level::Warning,
        &format!("{address} may have left state"),
        Prose::introducing(&detail, sweep_command(outcome)),
    )
}
