//! Which of an account's clusters and VPCs `scan --all` and `reap` are about.

use std::collections::BTreeSet;

use crate::sweep::model::{TagFilter, Tags, fits};

/// Each kind of flag narrows further. An empty one admits everything.
#[derive(Clone, Debug, Default)]
pub struct Narrowing {
    /// `*` stands for any text.
    pub cluster_names: BTreeSet<String>,
    pub vpc_ids: BTreeSet<String>,
    pub vpc_tags: TagFilter,
}

impl Narrowing {
    pub fn chooses_vpcs(&self) -> bool {
        !self.vpc_ids.is_empty() || !self.vpc_tags.is_empty()
    }

    pub fn admits_name(&self, name: &str) -> bool {
        self.cluster_names.is_empty() || self.cluster_names.iter().any(|it| fits(it, name))
    }

    pub fn admits_vpc(&self, id: &str, tags: &Tags) -> bool {
        self.admits_vpc_id(id) && self.vpc_tags.admits(tags)
    }

    pub fn admits_vpc_id(&self, id: &str) -> bool {
        self.vpc_ids.is_empty() || self.vpc_ids.contains(id)
    }
}
