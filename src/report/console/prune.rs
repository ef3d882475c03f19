//! The results of `state prune`.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use itertools::Itertools;
use serde::Serialize;

use super::Printout;
use super::findings::{heading, signs};
use crate::report::Level;
use crate::report::document::{ClusterReport, FORMAT_VERSION};
use crate::sweep::run::outcome::Outcome;

#[derive(Default)]
pub struct Pruning {
    pub clusters: Vec<Outcome>,
    pub entries: Vec<String>,
    /// The entries that were in a cluster that is gone.
    pub proven: Vec<String>,
    /// Why no entry may be forgotten.
    pub obstacle: Option<Obstacle>,
    /// The state does not say which provider configuration each entry is on.
    pub is_guess: bool,
    pub only_reports: bool,
    /// The copy of state. Set once the `proven` entries are forgotten.
    pub backup: Option<PathBuf>,
}

pub enum Obstacle {
    ClusterStands,
    LivesElsewhere(String),
    UnknownName {
        name: String,
        living: BTreeSet<String>,
    },
}

pub fn saved(backup: &Path) -> Printout {
    Printout::of_message(
        Level::Note,
        &format!("State is saved as {}", backup.display()),
        "`terraform state push -force` puts it back. It holds state's secrets, so delete it when all is well.",
    )
}

pub fn printout(pruning: &Pruning) -> Printout {
    let mut printout = Printout::default();
    for cluster in &pruning.clusters {
        printout.append(heading(cluster));
        printout.append(signs(cluster));
    }
    let all = entries(pruning.entries.len());
    let because = match &pruning.obstacle {
        None if pruning.entries.is_empty() => {
            printout.text("State has no Kubernetes or Helm entries.");
            return printout;
        }
        None => {
            list_entries(pruning, &mut printout);
            return printout;
        }
        Some(Obstacle::ClusterStands) => "not every cluster is gone".to_owned(),
        Some(Obstacle::LivesElsewhere(name)) => {
            format!("a cluster {name} lives in another VPC, and they may be in it")
        }
        Some(Obstacle::UnknownName { name, living }) => format!(
            "nothing shows that there was a cluster {name}, and they may be in {}, which lives in that VPC. Check the name",
            living.iter().join(", ")
        ),
    };
    printout.text(&format!("Keeping {all}, because {because}."));
    printout
}

fn list_entries(pruning: &Pruning, printout: &mut Printout) {
    let proven = entries(pruning.proven.len());
    if !pruning.proven.is_empty() {
        printout.text(&match &pruning.backup {
            Some(_) => format!("State has forgotten {proven}:"),
            None if pruning.only_reports => format!(
                "The mode is \"report\". Otherwise, with `--yes`, state would forget {proven}:"
            ),
            None => format!("With `--yes`, state would forget {proven}:"),
        });
        printout.code(&pruning.proven);
        if pruning.is_guess {
            printout.message(
                Level::Warning,
                "This form of state does not record which provider an entry is on",
                "`--yes` reads `terraform state pull`, which does, and may keep some of these.",
            );
        }
    }
    let mut kept = pruning.entries.clone();
    kept.retain(|it| !pruning.proven.contains(it));
    if !kept.is_empty() {
        printout.text(&format!(
            "Keeping {}, which may be in another cluster. If you know better, use `terraform state rm`:",
            entries(kept.len())
        ));
        printout.code(kept);
    }
}

fn entries(number: usize) -> String {
    match number {
        1 => "1 Kubernetes or Helm entry".to_owned(),
        many => format!("{many} Kubernetes and Helm entries"),
    }
}

pub fn json(pruning: &Pruning) -> impl Serialize {
    #[derive(Serialize)]
    struct Document<'a> {
        format_version: u32,
        scopes: Vec<ClusterReport>,
        entries: Vec<Entry<'a>>,
        backup: Option<String>,
    }
    #[derive(Serialize)]
    struct Entry<'a> {
        address: &'a str,
        outcome: &'a str,
    }
    let scope = |it: &Outcome| ClusterReport::of(&it.scope, &it.caller, it.status.as_ref());
    let entries = pruning.entries.iter().map(|address| Entry {
        address,
        outcome: match (pruning.proven.contains(address), &pruning.backup) {
            (false, _) => "kept",
            (true, None) => "listed",
            (true, Some(_)) => "forgotten",
        },
    });
    Document {
        format_version: FORMAT_VERSION,
        scopes: pruning.clusters.iter().map(scope).collect(),
        entries: entries.collect(),
        backup: pruning.backup.as_ref().map(|it| it.display().to_string()),
    }
}
