//! The notes, warnings and errors that follow the list of a whole account.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;

use super::{Printout, networks};
use crate::report::account::{self, AccountListing};
use crate::report::prose::Prose;
use crate::report::text::{clean, count, series};
use crate::report::{Level, Notice, Voice, describe, ending, keep_tags, listing};
use crate::sweep::model::Kind;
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
    let mut printout =
        Printout::of_notices(&ending::unread_calls(&Vec::from_iter(unread.cloned())));
    printout.append(not_turned_on(account));
    printout.append(custom_named(account));
    let unmatched = outcomes()
        .chain(account.networks().filter_map(|it| it.survey.as_ref()))
        .map(|it| it.unmatched_keeps.clone())
        .reduce(|a, b| &a & &b);
    if let Some(keeps) = unmatched.filter(|it| !it.is_empty()) {
        printout.message(
            Level::Warning,
            "Some ids or tags to keep matched nothing",
            Prose(keeps.iter().map(|it| clean(it).into()).collect()),
        );
    }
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
    let reporting = reporting
        .map(|it| describe::subject(&it.survey.scope))
        .join("\n");
    if !reporting.is_empty() {
        printout.message(
            Level::Note,
            "A guard only reports on these, so their leftovers stay",
            reporting,
        );
    }
    let unplanned = listing::by_kind(account.candidates().flat_map(Candidate::unplanned));
    if !unplanned.is_empty() {
        printout.message(
            Level::Warning,
            "These leftovers were not in the plan, so they stay",
            unplanned,
        );
    }
    printout.append(first_few(outcomes().flat_map(keep_tags::notices).collect()));
    let is_removed = |it: &&Candidate| {
        account
            .network_of(it)
            .is_some_and(|it| it.result == Some(ReapResult::Reaped))
    };
    let in_the_way = account
        .with_result(ReapResult::Reaped)
        .filter(|it| !is_removed(it))
        .filter_map(|it| ending::in_the_way(it.outcome(), Voice::CommandLine));
    printout.append(first_few(in_the_way.collect()));
    printout.append(first_few(
        account.candidates().filter_map(account::error).collect(),
    ));
    printout.append(networks::remarks(account));
    printout.append(Printout::of_notices(
        account.regions.iter().flat_map(|it| &it.error),
    ));
    printout
}

fn not_turned_on(account: &AccountListing) -> Printout {
    let dead = account.candidates().filter(|it| it.survey.is_dead());
    let kept = dead
        .flat_map(|it| it.objects())
        .filter(|it| it.needs_opt_in());
    let mut kinds: BTreeMap<Kind, BTreeSet<&str>> = BTreeMap::new();
    for finding in kept {
        kinds
            .entry(finding.object.kind())
            .or_default()
            .insert(finding.object.id());
    }
    if kinds.is_empty() {
        return Printout::default();
    }
    let counts = Vec::from_iter(kinds.iter().map(|(kind, ids)| count(ids.len(), *kind)));
    Printout::of_message(
        Level::Note,
        &format!("Dead clusters also have {}", series(&counts, "and")),
        format!(
            "They are removed only with --also-remove {}. Volumes and other objects that are in no VPC stay while a cluster in another VPC may use the same name.",
            kinds.keys().map(|it| it.plural()).join(",")
        ),
    )
}

fn custom_named(account: &AccountListing) -> Printout {
    let dead = account.candidates().filter(|it| it.survey.is_dead());
    let kept = listing::by_kind(
        dead.flat_map(Candidate::objects)
            .filter(|it| it.has_custom_name()),
    );
    if kept.is_empty() {
        return Printout::default();
    }
    let advice = format!(
        "Someone may have made them for a controller to adopt. If the controller made them, pass --also-remove {}.",
        Kind::LoadBalancer.plural()
    );
    Printout::of_message(
        Level::Note,
        "These have custom names, and are kept",
        Prose::paragraphs([kept, advice]),
    )
}

fn first_few(notices: Vec<Notice>) -> Printout {
    let mut printout = Printout::of_notices(notices.iter().take(MOST_CAUSES));
    if let Some(others @ [_, ..]) = notices.get(MOST_CAUSES..) {
        let summaries = others.iter().map(|it| it.summary.as_str()).join("\n");
        printout.message(
            Level::Note,
            "There are more like these. `scan --vpc-id` explains each",
            summaries,
        );
    }
    printout
}
