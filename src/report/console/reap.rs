//! What `reap` says before, during and after its removals.

use std::collections::BTreeSet;
use std::path::Path;

use itertools::Itertools;

use super::account::{brief, cost_sentence, unless_unread};
use super::{Printout, findings};
use crate::report::account::{self, AccountListing};
use crate::report::command::Command;
use crate::report::text::{counted, counted_if_any, series};
use crate::report::{Level, describe};
use crate::sweep::config::table;
use crate::sweep::model::marks::KEEP_TAG;
use crate::sweep::model::{Finding, Kind};
use crate::sweep::run::network::Network;
use crate::sweep::run::outcome::Outcome;
use crate::sweep::run::reap::ReapResult;

/// The kinds that cost most to delete by mistake. Each object of these is listed for review.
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
            (finding.workload.clone()).or(object.tag("Name").map(|it| format!("Name={it}"))),
            object.name().filter(|it| *it != id).map(str::to_owned),
        ];
        let details = [describe::owner(&survey.scope)]
            .into_iter()
            .chain(about.into_iter().flatten())
            .join("; ");
        [kind, id, details]
    });
    let mut printout = Printout::default();
    printout.table("To be removed, so check these first", rows);
    printout
}

/// "2 dead clusters and 1 network".
fn whose(clusters: usize, networks: usize) -> String {
    let counts = counted_if_any([(clusters, "dead cluster"), (networks, "network")]);
    series(counts, "and")
}

/// A rule in a group that goes too is not counted, because it may go with the group or before it.
fn tally(findings: &[&Finding]) -> String {
    let ids = BTreeSet::from_iter(findings.iter().map(|it| it.object.id()));
    let goes_with_group = |it: &&Finding| {
        it.object
            .try_as_rule_ref()
            .is_some_and(|rule| ids.contains(rule.group_id.as_str()))
    };
    let (own_rules, others): (Vec<_>, Vec<_>) = findings.iter().copied().partition(goes_with_group);
    let tally = describe::tally(others);
    if own_rules.is_empty() {
        tally
    } else {
        format!("{tally}, with those security groups' own rules")
    }
}

pub fn proposal(account: &AccountListing, has_plan: bool) -> Printout {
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
    let is_any_young = account.with_result(ReapResult::TooYoung).next().is_some() && !has_plan;
    let mut printout = to_review(account);
    printout.text(&match clusters + networks {
        0 if is_any_young => "Nothing is old enough to reap. To include what was active lately, pass a shorter age, such as --older-than 0s.".to_owned(),
        0 if account.networks().any(Network::is_left) => unless_unread(account, "Nothing can be removed.").to_owned(),
        0 => unless_unread(account, "There is nothing to reap.").to_owned(),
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
            cost_sentence(planned.iter().copied())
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
    let clusters = account.candidates().filter_map(|it| it.sweep.as_ref());
    let clusters = clusters.filter(has_removed).collect_vec();
    let networks = account.networks().filter_map(|it| it.sweep.as_ref());
    let networks = networks.filter(has_removed).collect_vec();
    let removed = account::distinct(clusters.iter().chain(&networks).flat_map(|it| &it.removed));
    if removed.is_empty() {
        return Printout::of_text("Nothing was removed.");
    }
    Printout::of_text(&format!(
        "Removed from {}: {}.{}",
        whose(clusters.len(), networks.len()),
        tally(&removed),
        cost_sentence(removed.iter().copied())
    ))
}

pub fn progress(ended: usize, sweeps: usize, removed: usize) -> String {
    format!(
        "{ended} of {sweeps} sweeps done, {} removed in all",
        counted(removed, "object")
    )
}

pub fn ended(outcome: &Outcome) -> String {
    let network = if outcome.options.network.is_some() {
        "the network of "
    } else {
        ""
    };
    format!(
        "Last: {network}{} ({})",
        describe::subject(&outcome.scope),
        brief(&outcome.removed)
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
        "This could remove {} in all, counting rules and the interfaces that AWS releases, and the limit is {limit}. Nothing was removed. If the list is right, \
         pass --max-deletions {wanted} or more. Where {} is set, raise that too.",
        counted(wanted, "object"),
        table::MAX_DELETIONS_VARIABLE
    );
    Printout::of_message(Level::Error, "Too many leftovers", why)
}
