//! The results of `scan --all` and `reap`: a line for each cluster.

use std::collections::BTreeMap;

use super::cells::{age, cost_cell};
use super::printout::Grid;
use super::{Printout, networks};
use crate::report::account::{self, AccountListing};
use crate::report::command::Command;
use crate::report::text::{count, counted};
use crate::report::{cost, describe};
use crate::sweep::model::{Finding, Kind};
use crate::sweep::run::network::Network;
use crate::sweep::run::reap::{Candidate, ReapResult};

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

    /// The section's word for log lines, its title, and the heading of its last column.
    fn words(self) -> (&'static str, &'static str, &'static str) {
        match self {
            Self::Alive => ("alive", "Alive", "Evidence"),
            Self::Unclear => ("unclear", "Not proven dead, so left alone", "Evidence"),
            Self::Tidy => ("dead", "Dead, with no leftovers to remove", "Stays"),
            Self::Leftovers => ("dead", "Dead, with leftovers", "Left"),
            Self::Of(ReapResult::Planned) => ("dead", "Dead, to reap", "To remove"),
            Self::Of(ReapResult::TooYoung) => ("dead", "Dead, but recently active", "Left"),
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
            "Found {} by tags in account {}",
            counted(named.count(), "cluster"),
            account.caller.account_id
        ),
        &account.regions_read().join(", "),
    );
    let mut sections: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for candidate in account.candidates() {
        let (section, region) = (Section::of(candidate), &candidate.outcome().caller.region);
        // Skip this cluster: what it has left is deleted with its network.
        let goes_whole =
            |it: &Network| matches!(it.result, Some(ReapResult::Planned | ReapResult::Reaped));
        let network = account.network_of(candidate);
        if section == Section::Tidy && network.is_some_and(goes_whole) {
            continue;
        }
        let rows = sections.entry((section, region)).or_default();
        rows.push(row(candidate, network, section));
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
    for region in &account.regions {
        printout.append(networks::list(region));
    }
    if account.has_vpc_tags && account.regions.iter().all(|it| it.networks.is_empty()) {
        printout.text("No VPC has the --vpc-tag, whose case must match too. To find what has outlived its VPC, leave that flag out.");
    }
    if account.candidates().next().is_some() {
        printout.text("A dead cluster's age counts from its last activity. $/mo is at list prices. It includes the VPC's NAT gateways, if the cluster is alone there. + or ? means that something, such as an instance, is not priced.");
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

/// Leaves out the ENIs that AWS will release, as `reap` does, unless they are all that is left.
fn to_count(left: Vec<&Finding>) -> Vec<&Finding> {
    let is_released = |it: &&Finding| it.goes_by_itself() && it.object.kind() != Kind::Instance;
    let (released, removed): (Vec<_>, Vec<_>) = left.into_iter().partition(is_released);
    if removed.is_empty() {
        released
    } else {
        removed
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
            brief(to_count(left_of(candidate)))
        }
        Section::Of(ReapResult::Planned) => {
            brief(candidate.planned().filter(|it| !it.goes_by_itself()))
        }
        Section::Of(ReapResult::Reaped | ReapResult::Left | ReapResult::Failed) => {
            brief(&outcome.removed)
        }
    };
    // A reaped cluster's row must not count NAT gateways that still cost money.
    let is_reaped = |result| result == Some(ReapResult::Reaped);
    let network = network.filter(|it| !is_reaped(candidate.result) || is_reaped(it.result));
    let name = outcome.scope.cluster_name.as_deref().unwrap_or("(any)");
    let vpc_id = &outcome.scope.vpc_id;
    [
        name.to_owned(),
        if vpc_id.is_empty() { "none" } else { vpc_id }.to_owned(),
        candidate.age().map_or_else(|| "-".to_owned(), age),
        cost_cell(
            cost::monthly_cents(candidate, network),
            cost::has_unpriced(candidate),
        ),
        details,
    ]
}

/// The first kind, which is the costliest, and a count of the rest: "2 balancers, 9 more".
pub(super) fn brief<'a>(findings: impl IntoIterator<Item = &'a Finding>) -> String {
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

pub(super) fn cost_sentence<'a>(findings: impl IntoIterator<Item = &'a Finding>) -> String {
    match cost::monthly_cents_of(findings) {
        0 => String::new(),
        cents => format!(" That is at least ${} a month.", cost::dollars(cents)),
    }
}

/// What `scan --all` ends with. `reap` is the command with the same flags.
pub fn scanned(account: &AccountListing, reap: Command) -> Printout {
    let left = account.candidates().map(left_of);
    let dead = Vec::from_iter(left.filter(|it| !it.is_empty()));
    if dead.is_empty() {
        let mut of_dead = account
            .candidates()
            .filter(|it| it.survey.is_dead())
            .flat_map(Candidate::objects);
        let all_clear = if account.networks().next().is_some() || of_dead.any(Finding::needs_opt_in)
        {
            "What the dead clusters still have goes only with --also-remove."
        } else {
            "No dead cluster has anything to remove."
        };
        return Printout::of_text(unless_unread(account, all_clear));
    }
    let all = account::distinct(dead.concat());
    let with_gateways = match account.networks().map(cost::of_network).sum() {
        0 => String::new(),
        cents => format!(
            " With the dead clusters' NAT gateways, the bill is at least ${}.",
            cost::dollars(cents + cost::monthly_cents_of(all.iter().copied()))
        ),
    };
    let mut printout = Printout::of_text(&format!(
        "Left by {}: {}.{}{with_gateways} To remove the leftovers:",
        counted(dead.len(), "dead cluster"),
        describe::tally(to_count(all.clone())),
        cost_sentence(all.iter().copied()),
    ));
    let instances = account
        .has_stranded_nodes()
        .then(|| Kind::Instance.plural());
    printout.code([reap.flags("also-remove", instances)]);
    printout
}

/// `all_clear`, unless a failure may have hidden a leftover.
pub(super) fn unless_unread<'a>(account: &AccountListing, all_clear: &'a str) -> &'a str {
    if account.has_failures() {
        "Nothing to remove was found, but not everything could be read."
    } else {
        all_clear
    }
}
