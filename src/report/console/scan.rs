//! The results of `scan`.

use std::collections::BTreeSet;

use itertools::Itertools;

use super::Printout;
use super::findings::{self, heading, is_alive, tables};
use crate::report::prose::Prose;
use crate::report::remedy::{self, sweep_command};
use crate::report::text::{clean, counted, shell_word};
use crate::report::{Level, Notice, Voice, blockers, ending, verdicts};
use crate::sweep::model::{Mode, Phase};
use crate::sweep::run::outcome::Outcome;

pub fn scope(outcome: &Outcome) -> Printout {
    let mut printout = heading(outcome);
    printout.append(findings::signs(outcome));
    printout.append(tables(outcome));
    printout.append(what_stays(outcome));
    printout.append(unmatched_keeps(&outcome.unmatched_keeps));
    if outcome.findings.pending(&outcome.scope).is_empty()
        && remedy::kinds_needed(outcome).is_empty()
    {
        printout.text(if outcome.errors().next().is_some() {
            "A sweep could remove nothing yet."
        } else {
            "Nothing to remove."
        });
        return printout;
    }
    if !findings::may_offer_sweep(outcome) {
        if outcome.is_unclear() {
            // Not a whole command, since nothing proves that it is safe to paste.
            let name = outcome
                .scope
                .cluster_name
                .iter()
                .map(|it| format!("--cluster-name {}", shell_word(it)));
            let groups = outcome
                .scope
                .guarded_groups
                .iter()
                .map(|id| format!("--security-group-id {id}"));
            printout.text(&format!(
                "If you know that it is dead, give `sweep` these flags: {}",
                name.chain(groups).join(" ")
            ));
        }
        return printout;
    }
    let lead = if is_alive(outcome) {
        "Once the cluster is gone, this removes"
    } else {
        "To remove"
    };
    let text = format!("{lead} {}:", remedy::what_sweep_removes(outcome));
    printout.command(&text, sweep_command(outcome));
    if outcome.restrictions.mode == Mode::Report {
        printout.text("The mode is \"report\". Without the variable, the command removes them.");
    }
    printout
}

/// What would stop a sweep, and what to do about the rest that it would keep.
pub(super) fn what_stays(outcome: &Outcome) -> Printout {
    let (voice, mut printout) = (Voice::CommandLine, Printout::default());
    printout.list(
        Level::Warning,
        "These would still block the destroy after a sweep. Each is listed under what it blocks",
        blockers::trees(outcome.errors(), outcome, voice),
    );
    printout.notices(ending::in_the_way(outcome, voice));
    let steps = verdicts::harmless(outcome).flat_map(|it| remedy::next_steps(it, outcome, voice));
    let steps = Prose::from_iter(steps.sorted().dedup());
    printout.list(Level::Note, "Some of what is kept can be removed", steps);
    printout.notices(ending::unread(outcome));
    printout
}

/// Warns if tags name only other clusters, since a mistyped name looks like a cluster that left nothing.
pub fn unknown_name(outcome: &Outcome) -> Printout {
    let is_name_known = !outcome.removed.is_empty()
        || outcome
            .status
            .as_ref()
            .is_none_or(|it| it.phase != Phase::Gone || it.is_real_cluster)
        || outcome
            .findings
            .iter()
            .any(|it| it.is_own() || it.is_marked());
    let others = outcome.findings.cluster_names();
    match &outcome.scope.cluster_name {
        Some(name) if !is_name_known && !others.is_empty() => Printout::of_message(
            Level::Warning,
            &format!(
                "Nothing in {} is tagged for cluster {name}",
                outcome.scope.vpc_id
            ),
            clean(&format!(
                "Check `--cluster-name`. Tags there name these clusters: {}",
                others.iter().join(", ")
            )),
        ),
        _ => Printout::default(),
    }
}

/// The names in a VPC that are not dead, where state has no cluster.
pub fn names_not_dead(surveys: &[Outcome]) -> Option<Notice> {
    let state = |it: &Outcome| {
        let name = clean(it.scope.cluster_name.as_ref()?);
        Some(format!("{name} is {}\n", it.status.as_ref()?.state()))
    };
    let lines = surveys.iter().filter_map(state).collect::<String>();
    let advice = "`scan --vpc-id` says why, and how to clean up after one that you know is dead.";
    let summary = "Only the leftovers of dead clusters are removed";
    (!surveys.is_empty()).then(|| Notice::new(Level::Note, summary, lines + advice))
}

/// Warns of keeps that matched nothing, which would be too late after the removals.
pub(super) fn unmatched_keeps(keeps: &BTreeSet<String>) -> Printout {
    let summary = "Some ids or tags to keep matched nothing";
    Printout::of_list(Level::Warning, summary, Prose::from_iter(keeps.clone()))
}

/// The opening of a scan that was given a VPC and no cluster.
pub fn census(vpc_id: &str, clusters: usize) -> Printout {
    if clusters == 0 {
        return Printout::of_text(&format!("No tag in {vpc_id} names a cluster."));
    }
    let clusters = counted(clusters, "cluster");
    Printout::of_text(&format!("Tags in {vpc_id} name {clusters}."))
}

pub fn names_passed_over(names: &BTreeSet<String>) -> Notice {
    Notice::new(
        Level::Note,
        format!(
            "Security groups in state also name: {}",
            names.iter().join(", ")
        ),
        "They were left out. To scan one, give it as `--cluster-name`.",
    )
}
