//! The networks in the list of a whole account: what they cost, and why one stays.

use itertools::Itertools;

use super::Printout;
use super::cells::{age, cost_cell};
use super::printout::Grid;
use crate::report::account::{self, AccountListing, Region};
use crate::report::prose::Prose;
use crate::report::text::{count, counted};
use crate::report::{Level, cost, describe, listing, obstacles};
use crate::sweep::model::Kind;
use crate::sweep::run::network::Network;
use crate::sweep::run::reap::ReapResult;

/// The section's word for log lines, and its title.
fn section(network: &Network) -> (&'static str, &'static str) {
    match network.result {
        None => ("dead", "Networks of dead clusters"),
        Some(ReapResult::Planned) => ("dead", "Networks to remove"),
        Some(ReapResult::Reaped) => ("reaped", "Networks removed"),
        Some(ReapResult::TooYoung) => ("dead", "Networks active within --older-than"),
        Some(ReapResult::NotInPlan) => ("dead", "Networks not in the plan, or no longer chosen"),
        Some(ReapResult::Left) => ("left", "Networks not removed as planned"),
        Some(ReapResult::Failed) => ("failed", "Networks that failed"),
        Some(ReapResult::Kept | ReapResult::CameToLife | ReapResult::Unclear) => {
            ("kept", "Networks that stay")
        }
    }
}

pub fn list(region: &Region) -> Printout {
    let mut printout = Printout::default();
    let sorted = region.listed_networks().sorted_by_key(|it| it.result);
    for ((word, title), networks) in &sorted.chunk_by(|it| section(it)) {
        printout.grid(Grid {
            title: format!("{title}: {}", region.name),
            lead: format!("{word} network {}", region.name),
            header: ["Cluster", "VPC", "Age", "$/mo", "NAT gateways"],
            rows: networks.map(row).collect(),
        });
    }
    printout
}

fn row(network: &Network) -> [String; 5] {
    let gateways = match network.nat_gateways.as_deref() {
        None => "not listed".to_owned(),
        Some([]) => "none".to_owned(),
        Some(gateways) => gateways.iter().map(|it| it.id()).join(", "),
    };
    let since = network.survey.as_ref().zip(network.last_activity);
    let since = since.map(|(survey, last)| {
        survey
            .looked_at
            .duration_since(last)
            .try_into()
            .unwrap_or_default()
    });
    [
        if network.names.is_empty() {
            "-".to_owned()
        } else {
            network.names.iter().join(", ")
        },
        network.vpc_id.clone(),
        since.map_or_else(|| "-".to_owned(), age),
        cost_cell(cost::of_network(network), network.nat_gateways.is_none()),
        gateways,
    ]
}

pub fn remarks(account: &AccountListing) -> Printout {
    let mut printout = idle_gateways(account);
    for network in account.networks() {
        let vpc_id = &network.vpc_id;
        let reasons = listing::in_brief(obstacles::sentences(network).join("\n"));
        let has_removed = network
            .sweep
            .as_ref()
            .is_some_and(|it| !it.removed.is_empty());
        match (reasons.is_empty(), has_removed) {
            (true, _) => printout.notices(account::network_error(network)),
            (false, true) => printout.message(
                Level::Error,
                &format!("The removal of {vpc_id} stopped partway"),
                reasons,
            ),
            (false, false) => {
                let level = if network.is_left() {
                    Level::Warning
                } else {
                    Level::Note
                };
                printout.message(level, &format!("The network of {vpc_id} stays"), reasons);
            }
        }
    }
    let addresses = account
        .networks()
        .flat_map(Network::kept_addresses)
        .map(|it| format!("{} {}.", describe::short_label(it), describe::reason(it)))
        .join("\n");
    if !addresses.is_empty() {
        let why = "An address may be on an allow list, and a release is final. If nothing needs these, release them by hand.";
        printout.message(
            Level::Note,
            "These Elastic IPs stay",
            Prose::paragraphs([addresses.as_str(), why]),
        );
    }
    printout
}

/// The NAT gateways of dead clusters, where nobody has asked for their removal.
fn idle_gateways(account: &AccountListing) -> Printout {
    let networks = Vec::from_iter(
        account
            .networks()
            .filter(|it| it.result.is_none() && cost::of_network(it) > 0),
    );
    let gateways = networks
        .iter()
        .flat_map(|it| it.nat_gateways.iter().flatten())
        .count();
    if gateways == 0 {
        return Printout::default();
    }
    let summary = format!(
        "{} with only dead clusters {} {}, at least ${} a month",
        counted(networks.len(), "VPC"),
        if networks.len() == 1 { "has" } else { "have" },
        count(gateways, Kind::NatGateway),
        cost::dollars(networks.iter().map(|it| cost::of_network(it)).sum())
    );
    let advice = "To remove a whole network, give `reap` --also-remove network, and choose it with --vpc-id or --vpc-tag.";
    Printout::of_message(Level::Note, &summary, advice)
}
