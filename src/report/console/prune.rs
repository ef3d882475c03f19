//! The results of `state prune`.

use serde_json::{Value, json};

use super::findings::heading;
use super::{Level, Printout};
use crate::sweep::run::outcome::Outcome;

#[derive(Clone, Copy, PartialEq)]
pub enum Pruning {
    NoEntries,
    ClusterStands,
    Listed,
    Forgotten,
}

pub fn printout(pruning: Pruning, clusters: &[Outcome], addresses: &[String]) -> Printout {
    let mut printout = Printout::default();
    for cluster in clusters {
        printout.append(heading(cluster));
    }
    let entries = match addresses.len() {
        1 => "1 Kubernetes or Helm entry".to_owned(),
        many => format!("{many} Kubernetes and Helm entries"),
    };
    match pruning {
        Pruning::NoEntries => printout.text("State has no Kubernetes or Helm entries."),
        Pruning::ClusterStands => printout.text(&format!(
            "Keeping {entries}, because not every cluster is gone."
        )),
        Pruning::Listed => {
            printout.text(&format!("With `--yes`, state would forget {entries}:"));
            printout.code(addresses.to_vec());
            printout.message(
                Level::Warning,
                "State does not record which cluster an entry belongs to",
                "If any of these is in a cluster that is not named above, use `terraform state rm` on the others instead.",
            );
        }
        Pruning::Forgotten => {
            printout.text(&format!("State has forgotten {entries}:"));
            printout.code(addresses.to_vec());
            printout.message(
                Level::Note,
                "State does not record which cluster an entry belongs to",
                "Nothing was deleted. If any of these was in a cluster that is not named above, import it again.",
            );
        }
    }
    printout
}

pub fn json(pruning: Pruning, clusters: &[Outcome], addresses: &[String]) -> Value {
    let scopes = clusters.iter().map(|cluster| {
        json!({
            "account_id": cluster.caller.account_id,
            "region": cluster.caller.region,
            "vpc_id": cluster.scope.vpc_id,
            "cluster_name": cluster.scope.cluster_name,
            "phase": cluster.status.as_ref().map(|status| status.phase.name()),
        })
    });
    let outcome = match pruning {
        Pruning::Forgotten => "forgotten",
        Pruning::Listed => "listed",
        Pruning::NoEntries | Pruning::ClusterStands => "kept",
    };
    let entries = addresses
        .iter()
        .map(|address| json!({"address": address, "outcome": outcome}));
    json!({"format_version": 1, "scopes": Vec::from_iter(scopes), "entries": Vec::from_iter(entries)})
}
