//! The file in which `destroy` gives instructions to the guards that its plan deletes.
//!
//! Each guard gets the run's restrictions. Where `destroy` removes a cluster's leftovers itself, the
//! guard only waits for that. It thus stays in state and holds the network back, as if it did the work.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::sweep::model::{Restrictions, Scope};

/// The variable that holds the file's path. A guard with no entry in the file works as usual.
pub const VARIABLE: &str = "CLEANUP_DESTROY_HANDOVER";

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum GuardInstruction {
    /// Nobody stands in for the guard, so it removes the leftovers itself.
    Work,
    Wait,
    Proceed,
    Fail,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Entry {
    pub instruction: GuardInstruction,
    pub restrictions: Restrictions,
}

/// A guard does not know its own address, so its entry is found by what it guards.
pub fn key(stored: &Scope) -> String {
    json!([stored.vpc_id, stored.cluster_name, stored.owner_tags]).to_string()
}

pub fn read(path: &Path, key: &str) -> io::Result<Option<Entry>> {
    let mut entries: BTreeMap<String, Entry> = serde_json::from_slice(&std::fs::read(path)?)?;
    Ok(entries.remove(key))
}

pub struct Handover {
    path: PathBuf,
    entries: RefCell<BTreeMap<String, Entry>>,
}

impl Handover {
    /// `restrictions` are by key.
    pub fn create(folder: &Path, restrictions: BTreeMap<String, Restrictions>) -> io::Result<Self> {
        let entry = |restrictions| Entry {
            instruction: GuardInstruction::Work,
            restrictions,
        };
        let entries = restrictions.into_iter().map(|(key, it)| (key, entry(it)));
        let handover = Self {
            path: folder.join("handover.json"),
            entries: RefCell::new(entries.collect()),
        };
        handover.save()?;
        Ok(handover)
    }

    /// `None` if there is no guard to tell.
    pub fn path(&self) -> Option<&Path> {
        (!self.entries.borrow().is_empty()).then_some(&self.path)
    }

    pub fn instruct(&self, key: &str, instruction: GuardInstruction) -> io::Result<()> {
        if let Some(entry) = self.entries.borrow_mut().get_mut(key) {
            entry.instruction = instruction;
        }
        self.save()
    }

    /// By a rename, so that a guard never reads half of the file.
    fn save(&self) -> io::Result<()> {
        let draft = self.path.with_extension("new");
        std::fs::write(&draft, serde_json::to_vec(&self.entries)?)?;
        std::fs::rename(draft, &self.path)
    }
}
