//! Caches the tags of load balancers and target groups, which cost an extra call. Each removal reads them again.

use std::collections::HashMap;

use jiff::Timestamp;

use crate::sweep::model::{Incarnation, Inventory, Key, Kind, Object, Tags};

#[derive(Debug, Default)]
pub struct TagCache(HashMap<Incarnation, Tags>);

impl TagCache {
    pub fn get(&self, kind: Kind, id: &str, created: Option<Timestamp>) -> Option<Tags> {
        self.0.get(&(Key::new(kind, id), created)).cloned()
    }

    /// An object with no tags may not be tagged yet, so an empty answer is not cached.
    pub fn note_look(&mut self, inventory: &Inventory) {
        let balancers = inventory.balancers.iter().cloned().map(Object::Balancer);
        let groups = inventory
            .target_groups
            .iter()
            .cloned()
            .map(Object::TargetGroup);
        for object in balancers.chain(groups) {
            if let Some(tags) = object.tags().filter(|tags| !tags.is_empty()) {
                self.0
                    .entry(object.incarnation())
                    .or_insert_with(|| tags.clone());
            }
        }
    }

    pub fn forget(&mut self, object: &Object) {
        self.0.remove(&object.incarnation());
    }
}
