//! The checks and the backup that `state prune` and `destroy` make before they remove anything from state.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use jiff::Timestamp;

use crate::report::console::prune::Obstacle;
use crate::state::State;
use crate::sweep::run::outcome::Outcome;

/// Why this cluster's Kubernetes and Helm resources may not be removed from state.
pub fn obstacle(cluster: &Outcome, state: &State) -> Option<Obstacle> {
    let Some(status) = cluster
        .status
        .as_ref()
        .filter(|it| cluster.is_dead() && !it.has_moot_hints)
    else {
        return Some(Obstacle::ClusterStands);
    };
    // A mistyped name also looks like a deleted cluster, so check that the name is real.
    let name = cluster.scope.cluster_name.as_ref()?;
    if status.namesake && !state.has_guard_or_cluster_named(name) {
        return Some(Obstacle::LivesElsewhere(name.clone()));
    }
    let is_known = status.is_real_cluster || state.has_guard_or_cluster_named(name);
    (!is_known && !status.neighbours.is_empty()).then(|| Obstacle::UnknownName {
        name: name.clone(),
        living: status.neighbours.clone(),
    })
}

/// State holds secrets, so only its owner may read the copy. The usual `.gitignore` covers the name.
pub fn save(pulled: &[u8], folder: &Path) -> io::Result<PathBuf> {
    let prefix = format!(
        "before-prune-{}-",
        Timestamp::now().strftime("%Y%m%dT%H%M%SZ")
    );
    let mut file = tempfile::Builder::new()
        .prefix(&prefix)
        .suffix(".tfstate.backup")
        .tempfile_in(folder)?;
    file.write_all(pulled)?;
    file.as_file().sync_all()?;
    Ok(file.keep()?.1)
}
