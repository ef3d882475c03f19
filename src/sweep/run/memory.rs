//! What a run carries from one look to the next.

use super::keep_tags::KeepTags;
use super::observe::interfaces::Lister;
use super::observe::residents::Residents;
use super::removals::Removals;
use super::retries::Retries;
use super::tag_cache::TagCache;
use crate::sweep::model::History;

#[derive(Debug, Default)]
pub struct Memory {
    pub history: History,
    pub tags: TagCache,
    pub retries: Retries,
    pub removals: Removals,
    pub keep_tags: KeepTags,
    pub interfaces: Lister,
    pub residents: Residents,
}
