//! The results of `scan --all` and `reap`: a line for each cluster.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::time::Duration;

use itertools::Itertools;

use super::printout::Grid;
use super::{Printout, findings, listed, networks};
use crate::report::account::{self, AccountListing};
use crate::report::command::Command;
use crate::report::prose::Prose;
use crate::report::text::{clean, count, counted, series};
use crate::report::{Level, Notice, Voice, cost, describe, ending, keep_tags, listing};
use crate::sweep::config::table;
use crate::sweep::model::marks::KEEP_TAG;
use crate::sweep::model::{Finding, Kind};
use crate::sweep::run::network::Network;
use crate::sweep::run::outcome::Outcome;
use crate::sweep::run::reap::{Candidate, ReapResult};

/// The list names them all, and the JSON has each one's cause.
const MOST_CAUSES: usize = 5;
const IF_KNOWN_DEAD: &str = "If you know that one is dead, give it to `sweep` as `--cluster-name`, with the flags that `scan --vpc-id` shows.";

/// In the order of the list, which ends with what needs attention.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Section {
    Alive,
    Unclear,
    Tidy,
    Leftovers,
    Of(ReapResult),
}

impl Section {
    fn of(candidate: &Candidate) -> Self {
        match candidate.result {
            Some(result) => Self::Of(result),
            None if !left_of(candidate).is_empty() => Self::Leftovers,
            None if candidate.survey.is_dead() => Self::Tidy,
            None if account::status(candidate).is_some_and(|it| it.is_unclear()) => Self::Unclear,
            None => Self::Alive,
        }
    }

    /// Its word, its title, and the heading of its last column.
    fn words(self) -> (&'static str, &'static str, &'static str) {
        match self {
            Self::Alive => ("alive", "Alive", "Evidence"),
            Self::Unclear => ("unclear", "Not proven dead, so left alone", "Evidence"),
            Self::Tidy => ("dead", "Dead, with no leftovers to remove", "Kept"),
            Self::Leftovers => ("dead", "Dead, with leftovers", "Left"),
            Self::Of(ReapResult::Planned) => ("dead", "Dead, to reap", "To remove"),
            Self::Of(ReapResult::TooYoung) => {
                ("dead", "Dead, but active within --older-than", "Left")
            }
            Self::Of(ReapResult::NotInPlan | ReapResult::Kept) => {
                ("dead", "Dead, and not in the plan", "Left")
            }
            Self::Of(ReapResult::CameToLife) => {
                ("spared", "No longer dead, so left alone", "Evidence")
            }
            Self::Of(ReapResult::Unclear) => {
                ("unclear", "Planned, but no longer proven dead", "Evidence")
            }
            Self::Of(ReapResult::Reaped) => ("reaped", "Reaped", "Removed"),
            Self::Of(ReapResult::Left) => ("left", "Swept, but something is left", "Removed"),
            Self::Of(ReapResult::Failed) => ("failed", "Failed", "Removed"),
        }
    }
}

pub fn list(account: &AccountListing) -> Printout {
    let mut printout = Printout::default();

    let named = account
        .candidates()
        .filter(|it| it.outcome().scope.cluster_name.is_some());
    printout.heading(
        &format!(
            "Tags in account {} name {}",
            account.id,
            counted(named.count(), "cluster")
        ),
        &listed(&account.regions_read()),
    );
    let mut sections: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for candidate in account.candidates() {
        let (section, region) = (Section::of(candidate), &candidate.outcome().caller.region);
        // It keeps nothing, because all that it has goes with its network.
        let goes_whole =
            |it: &Network| matches!(it.result, Some(ReapResult::Planned | ReapResult::Reaped));
        if section == Section::Tidy && account.network_of(candidate).is_some_and(goes_whole) {
            continue;
        }
        sections.entry((section, region)).or_default().push(row(
            candidate,
            account.network_of(candidate),
            section,
        ));
    }
    for ((section, region), rows) in sections {
        let (word, title, last) = section.words();
        printout.grid(Grid {
            title: format!("{title}: {region}"),
            lead: format!("{word} {region}"),
            header: ["Cluster", "VPC", "Age", "$/mo", last],
            rows,
        });
    }
    account
        .regions
        .iter()
        .for_each(|it| printout.append(networks::list(it)));
    if account.candidates().next().is_some() {
        printout.text("A dead cluster's age counts from its last activity. $/mo is at list prices. A cluster that is alone in its VPC includes the network's cost. + or ? means that something, such as an instance, is not priced.");
    }
    printout
}

/// Its leftovers, and its nodes that go on running.
fn left_of(candidate: &Candidate) -> Vec<&Finding> {
    candidate
        .stranded_nodes()
        .chain(candidate.leftovers())
        .collect()
}

pub(super) fn cost_cell(cents: u64, has_unpriced: bool) -> String {
    match ((cents / 100).max(cents.min(1)), has_unpriced) {
        (0, true) => "?".to_owned(),
        (0, false) => "-".to_owned(),
        (dollars, true) => format!("{dollars}+"),
        (dollars, false) => dollars.to_string(),
    }
}

fn row(candidate: &Candidate, network: Option<&Network>, section: Section) -> [String; 5] {
    let outcome = candidate.outcome();
    let details = match section {
        Section::Alive
        | Section::Unclear
        | Section::Of(ReapResult::CameToLife | ReapResult::Unclear) => {
            let status = account::status(candidate);
            let of_eks = status.and_then(|it| it.eks_status.as_ref()).map(|it| {
                match candidate.running_instances().count() {
                    0 => format!("{it} in EKS"),
                    running => format!("{it}, {}", count(running, Kind::Instance)),
                }
            });
            of_eks
                .or_else(|| status.map(account::evidence)?.into_iter().next())
                .unwrap_or_default()
        }
        Section::Tidy => brief(candidate.objects()),
        Section::Leftovers
        | Section::Of(ReapResult::TooYoung | ReapResult::NotInPlan | ReapResult::Kept) => {
            brief(left_of(candidate))
        }
        Section::Of(ReapResult::Planned) => {
            brief(candidate.planned().filter(|it| !it.goes_by_itself()))
        }
        Section::Of(ReapResult::Reaped | ReapResult::Left | ReapResult::Failed) => {
            brief(&outcome.removed)
        }
    };
    [
        outcome
            .scope
            .cluster_name
            .clone()
            .unwrap_or_else(|| "(any)".to_owned()),
        if outcome.scope.vpc_id.is_empty() {
            "none".to_owned()
        } else {
            outcome.scope.vpc_id.clone()
        },
        candidate.age().map_or_else(|| "-".to_owned(), age),
        cost_cell(
            cost::monthly_cents(candidate, network),
            cost::has_unpriced(candidate),
        ),
        details,
    ]
}

/// Its first kind, which is the costliest, and how many others: "2 balancers, 9 more".
fn brief<'a>(findings: impl IntoIterator<Item = &'a Finding>) -> String {
    let kinds = Vec::from_iter(findings.into_iter().map(|it| it.object.kind()));
    // Volumes hold data, so they are never hidden among the others.
    let Some(first) = kinds.iter().min_by_key(|it| (**it != Kind::Volume, **it)) else {
        return "nothing".to_owned();
    };
    let number = kinds.iter().filter(|it| *it == first).count();
    let noun = first
        .spec()
        .noun
        .trim_start_matches("network ")
        .trim_start_matches("load ");
    match kinds.len() - number {
        0 => counted(number, noun),
        others => format!("{}, {others} more", counted(number, noun)),
    }
}

pub(super) fn age(age: Duration) -> String {
    match age.as_secs() / 60 {
        minutes @ 0..120 => format!("{minutes}m"),
        minutes @ 120..2880 => format!("{}h", minutes / 60),
        minutes => format!("{}d", minutes / 1440),
    }
}

fn cost_of<'a>(findings: impl IntoIterator<Item = &'a Finding>) -> String {
    match cost::monthly_cents_of(findings) {
        0 => String::new(),
        cents => format!(" That is at least ${} a month.", cost::dollars(cents)),
    }
}

/// What `scan --all` ends with. `reap` is the command with the same flags.
pub fn scanned(account: &AccountListing, reap: Command) -> Printout {
    let dead = Vec::from_iter(
        account
            .candidates()
            .map(left_of)
            .filter(|it| !it.is_empty()),
    );
    let mut printout = Printout::default();
    if dead.is_empty() {
        printout.text(nothing(account, "No dead cluster has anything to remove."));
        return printout;
    }
    let all = account::distinct(dead.concat());
    printout.text(&format!(
        "Left by {}: {}.{} To remove the leftovers:",
        counted(dead.len(), "dead cluster"),
        describe::tally(all.iter().copied()),
        cost_of(all.iter().copied()),
    ));
    printout.code([if account.has_stranded_nodes() {
        reap.flag("also-remove", &Kind::Instance.plural())
    } else {
        reap
    }]);
    printout
}

fn nothing<'a>(account: &AccountListing, otherwise: &'a str) -> &'a str {
    if account.has_failures() {
        "Nothing to remove was found, but not everything could be read."
    } else {
        otherwise
    }
}

/// Where a mistake costs most, so that a person reviews each by name.
const REVIEWED: [Kind; 6] = [
    Kind::Instance,
    Kind::LoadBalancer,
    Kind::Volume,
    Kind::NatGateway,
    Kind::ElasticIp,
    Kind::Vpc,
];

fn to_review(account: &AccountListing) -> Printout {
    let of_clusters = account
        .with_result(ReapResult::Planned)
        .flat_map(|it| it.planned().map(move |finding| (finding, &it.survey)));
    let of_networks = account
        .networks()
        .flat_map(|it| it.planned().zip(it.survey.iter().cycle()));
    let reviewed = of_clusters
        .chain(of_networks)
        .filter(|(it, _)| REVIEWED.contains(&it.object.kind()) && !it.goes_by_itself());
    let sorted = reviewed
        .unique_by(|(it, survey)| (it.object.key(), &survey.caller.region))
        .sorted_by_key(|(it, _)| it.object.kind());
    let rows = sorted.map(|(finding, survey)| {
        let [kind, id, _] = findings::row(finding);
        let object = &finding.object;
        let about = [
            finding.workload.as_deref().or(object.tag("Name")),
            object.name().filter(|it| *it != id),
        ];
        let details = [describe::owner(&survey.scope).as_str()]
            .into_iter()
            .chain(about.into_iter().flatten())
            .join("; ");
        [kind, id, details]
    });
    let mut printout = Printout::default();
    printout.table("To review", rows);
    printout
}

/// "2 dead clusters and 1 network".
fn whose(clusters: usize, networks: usize) -> String {
    let counts = [(clusters, "dead cluster"), (networks, "network")].into_iter();
    series(
        &Vec::from_iter(
            counts
                .filter(|(count, _)| *count > 0)
                .map(|(count, noun)| counted(count, noun)),
        ),
        "and",
    )
}

/// A rule in a group that goes too is not counted, because it may go with the group or before it.
fn tally(findings: &[&Finding]) -> String {
    let ids = BTreeSet::from_iter(findings.iter().map(|it| it.object.id()));
    let goes_with_group = |it: &&Finding| {
        it.object
            .try_as_rule_ref()
            .is_some_and(|rule| ids.contains(rule.group_id.as_str()))
    };
    describe::tally(findings.iter().copied().filter(|it| !goes_with_group(it)))
}

pub fn proposal(account: &AccountListing) -> Printout {
    let mut planned = account.planned();
    planned.retain(|it| !it.goes_by_itself());
    let (clusters, networks) = (
        account.with_result(ReapResult::Planned).count(),
        account.planned_networks().count(),
    );
    let to_tag = account
        .with_result(ReapResult::Planned)
        .flat_map(|it| it.survey.findings.to_tag());
    let to_tag = describe::tally(account::distinct(to_tag));
    let mut printout = to_review(account);
    printout.text(&match clusters + networks {
        0 => nothing(account, "There is nothing to reap.").to_owned(),
        _ if planned.is_empty() && !to_tag.is_empty() => "There is nothing to remove.".to_owned(),
        _ if planned.is_empty() && !account.planned().is_empty() => {
            "There is nothing to delete, but AWS has yet to release some network interfaces."
                .to_owned()
        }
        _ if planned.is_empty() => "Nothing that the plan lists is left.".to_owned(),
        _ => format!(
            "To remove from {}: {}.{}",
            whose(clusters, networks),
            tally(&planned),
            cost_of(planned.iter().copied())
        ),
    });
    if !to_tag.is_empty() {
        printout.text(&format!(
            "To tag {KEEP_TAG}, so that later runs keep them too: {to_tag}."
        ));
    }
    printout
}

pub fn saved(path: &Path, apply: Command) -> Printout {
    let mut printout = Printout::of_text(&format!(
        "Nothing was removed. {} lists each object. To apply it:",
        path.display()
    ));
    printout.code([apply]);
    printout
}

pub fn reaped(account: &AccountListing) -> Printout {
    let has_removed = |it: &&Outcome| !it.removed.is_empty();
    let clusters = Vec::from_iter(
        account
            .candidates()
            .filter_map(|it| it.sweep.as_ref())
            .filter(has_removed),
    );
    let networks = Vec::from_iter(
        account
            .networks()
            .filter_map(|it| it.sweep.as_ref())
            .filter(has_removed),
    );
    let removed = account::distinct(clusters.iter().chain(&networks).flat_map(|it| &it.removed));
    if removed.is_empty() {
        return Printout::of_text("Nothing was removed.");
    }
    Printout::of_text(&format!(
        "Removed from {}: {}.{}",
        whose(clusters.len(), networks.len()),
        tally(&removed),
        cost_of(removed.iter().copied())
    ))
}

pub fn progress(ended: usize, sweeps: usize, removed: usize) -> String {
    format!(
        "Swept {ended} of {sweeps}, and removed {}",
        counted(removed, "object")
    )
}

pub fn ended(outcome: &Outcome) -> String {
    format!(
        "{} of {}",
        brief(&outcome.removed),
        describe::subject(&outcome.scope)
    )
}

pub fn only_reports() -> Printout {
    let why = format!(
        "The mode is \"report\". To remove these, unset {}.",
        table::MODE_VARIABLE
    );
    Printout::of_message(Level::Warning, "Nothing was removed", why)
}

pub fn too_many(limit: usize, wanted: usize) -> Printout {
    let why = format!(
        "This could remove {} in all, and the limit is {limit}. Nothing was removed. If the list is right, \
         pass --max-deletions {wanted} or more. Where {} is set, raise that too.",
        counted(wanted, "object"),
        table::MAX_DELETIONS_VARIABLE
    );
    Printout::of_message(Level::Error, "Too many leftovers", why)
}

/// Warnings, then errors. What holds for many clusters is said once.
pub fn remarks(account: &AccountListing) -> Printout {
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
