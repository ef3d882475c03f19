//! The notes, warnings and errors that follow the list of a whole account.

use itertools::Itertools;

use super::{Printout, networks, scan};
use crate::report::account::{self, AccountListing};
use crate::report::prose::Prose;
use crate::report::{Level, Notice, Voice, describe, ending, keep_tags, listing};
use crate::sweep::model::{Finding, Kind};
use crate::sweep::run::reap::{Candidate, ReapResult};

/// How many notices of one sort are shown in full. The JSON has them all.
const MOST_CAUSES: usize = 5;

const IF_KNOWN_DEAD: &str = "If you know that one is dead, give it to `sweep` as `--cluster-name`, with the flags that `scan --vpc-id` shows.";

/// Warnings, then errors. What holds for many clusters is said once.
pub fn all(account: &AccountListing) -> Printout {
    let outcomes = || account.candidates().map(Candidate::outcome);
    let of_regions = account.regions.iter().flat_map(|it| &it.unread);
    let unread = outcomes()
        .flat_map(|it| &it.unread)
        .chain(of_regions)
        .unique_by(|it| it.api_call);
    let mut printout = Printout::default();
    printout.notices(ending::unread_calls(&unread.cloned().collect_vec()));
    printout.notices(not_turned_on(account));
    printout.notices(custom_named(account));
    let unmatched = outcomes()
        .chain(account.networks().filter_map(|it| it.survey.as_ref()))
        .map(|it| it.unmatched_keeps.clone())
        .reduce(|a, b| &a & &b);
    printout.append(scan::unmatched_keeps(&unmatched.unwrap_or_default()));
    for (result, summary, advice) in [
        (
            ReapResult::CameToLife,
            "These clusters are no longer dead, so they were left alone",
            None,
        ),
        (
            ReapResult::Unclear,
            "These are no longer provably dead, so their leftovers stay",
            Some(IF_KNOWN_DEAD),
        ),
    ] {
        let spared = account.with_result(result);
        let mut lines = Vec::from_iter(spared.map(|it| describe::subject(&it.outcome().scope)));
        if !lines.is_empty() {
            lines.extend(advice.map(str::to_owned));
            printout.message(Level::Warning, summary, lines.join("\n"));
        }
    }
    let reporting = account
        .with_result(ReapResult::NotInPlan)
        .filter(|it| it.only_reports());
    printout.list(
        Level::Note,
        "A guard only reports on these, so their leftovers stay",
        Prose::from_iter(reporting.map(|it| describe::subject(&it.survey.scope))),
    );
    printout.list(
        Level::Warning,
        "These leftovers were not in the plan, so they stay",
        listing::by_kind(account.candidates().flat_map(Candidate::unplanned)),
    );
    printout.append(first_few(outcomes().flat_map(keep_tags::notices)));
    let is_removed = |it: &&Candidate| {
        account
            .network_of(it)
            .is_some_and(|it| it.result == Some(ReapResult::Reaped))
    };
    let in_the_way = account
        .with_result(ReapResult::Reaped)
        .filter(|it| !is_removed(it))
        .filter_map(|it| ending::in_the_way(it.outcome(), Voice::CommandLine));
    printout.append(first_few(in_the_way));
    printout.append(first_few(account.candidates().filter_map(account::error)));
    printout.append(networks::remarks(account));
    printout.notices(account.regions.iter().filter_map(|it| it.error.clone()));
    printout
}

fn objects_of_the_dead(account: &AccountListing) -> impl Iterator<Item = &Finding> {
    let dead = account.candidates().filter(|it| it.survey.is_dead());
    dead.flat_map(Candidate::objects)
}

fn not_turned_on(account: &AccountListing) -> Option<Notice> {
    let kept = objects_of_the_dead(account).filter(|it| it.needs_opt_in());
    let kept = kept.unique_by(|it| it.object.key()).collect_vec();
    let kinds = kept.iter().map(|it| it.object.kind()).sorted().dedup();
    let (turned_on, off): (Vec<_>, Vec<_>) = kinds.partition(|it| account.also_remove.contains(it));
    let mut advice = Vec::new();
    if !off.is_empty() {
        let off = off.into_iter().map(Kind::plural).join(",");
        advice.push(format!("They are removed only with --also-remove {off}."));
        if account.has_vpc_tags {
            advice.push("Once a cluster's VPC has gone, choose it with --cluster-name in place of --vpc-tag.".to_owned());
        }
    }
    if !turned_on.is_empty() {
        advice.push("What is in no VPC matches by name alone. It stays, because a cluster that is not being reaped may use the same name.".to_owned());
    }
    let summary = format!("Dead clusters also have {}", describe::tally(kept.clone()));
    (!kept.is_empty()).then(|| Notice::new(Level::Note, summary, advice.join(" ")))
}

fn custom_named(account: &AccountListing) -> Option<Notice> {
    let kept = listing::by_kind(objects_of_the_dead(account).filter(|it| it.has_custom_name()));
    let advice = format!(
        "Someone may have made them for a controller to adopt. If the controller made them, pass --also-remove {}.",
        Kind::LoadBalancer.plural()
    );
    let summary = "These have custom names, and are kept";
    (!kept.is_empty()).then(|| Notice::new(Level::Note, summary, Prose::paragraphs([kept, advice])))
}

fn first_few(mut notices: impl Iterator<Item = Notice>) -> Printout {
    let mut printout = Printout::default();
    printout.notices(notices.by_ref().take(MOST_CAUSES));
    printout.list(
        Level::Note,
        "There are more like these. `scan --vpc-id` explains each",
        Prose::from_iter(notices.map(|it| it.summary)),
    );
    printout
}
