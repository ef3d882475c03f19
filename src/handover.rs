//! How `destroy` stands in for a guard. Its watch does the removing, and the guard only waits for
//! its word. The guard thus stays in state, and holds the network back, just as if it did the work.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::json;

use super::sweep::model::Scope;

/// The file that has the words. A guard that finds none for itself there works as usual.
pub const VARIABLE: &str = "CLEANUP_DESTROY_HANDOVER";

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Word {
    Wait,
    Go,
    Stop,
}

/// A guard does not know its own address.
pub fn key(stored: &Scope) -> String {
    json!([stored.vpc_id, stored.cluster_name, stored.owner_tags]).to_string()
}

pub fn read(path: &Path, key: &str) -> io::Result<Option<Word>> {
    let words: BTreeMap<String, Word> = serde_json::from_slice(&std::fs::read(path)?)?;
    Ok(words.get(key).copied())
}

pub struct Handover {
    pub path: PathBuf,
    words: RefCell<BTreeMap<String, Word>>,
}

impl Handover {
    pub fn in_folder(folder: &Path) -> Self {
        Self {
            path: folder.join("handover.json"),
            words: RefCell::default(),
        }
    }

    pub fn is_used(&self) -> bool {
        !self.words.borrow().is_empty()
    }

    pub fn say(&self, key: &str, word: Word) -> io::Result<()> {
        let mut words = self.words.borrow_mut();
        words.insert(key.to_owned(), word);
        let draft = self.path.with_extension("new");
        std::fs::write(&draft, serde_json::to_vec(&*words)?)?;
        std::fs::rename(draft, &self.path)
    }
}
