//! All the verdicts of one look, and what they add up to.

use std::collections::{BTreeMap, BTreeSet};

use crate::sweep::model::{Finding, Hold, Key, Kind, Ownership, Reason, Scope, Verdict};

#[derive(Clone, Debug, Default)]
pub struct Findings(BTreeMap<Key, Finding>);

impl Findings {
    pub fn get(&self, key: &Key) -> Option<&Finding> {
        self.0.get(key)
    }

    /// By kind, then by id.
    pub fn iter(&self) -> impl Iterator<Item = &Finding> {
        self.0.values()
    }

    pub(super) fn insert(&mut self, finding: Finding) {
        self.0.insert(finding.object.key(), finding);
    }

    pub fn holders<'a>(&'a self, finding: &'a Finding) -> impl Iterator<Item = &'a Finding> {
        finding.held_by.iter().filter_map(|key| self.get(key))
    }

    /// The instance or balancer that an interface belongs to, or else the finding itself.
    pub fn whole_of<'a>(&'a self, finding: &'a Finding) -> &'a Finding {
        let is_part = finding.object.kind() == Kind::NetworkInterface;
        self.holders(finding)
            .next()
            .filter(|_| is_part)
            .unwrap_or(finding)
    }

    pub fn guarded<'a>(&'a self, scope: &'a Scope) -> impl Iterator<Item = &'a Finding> {
        scope
            .guarded_groups
            .iter()
            .filter_map(|id| self.get(&Key::new(Kind::SecurityGroup, id)))
    }

    pub fn removable(&self) -> impl Iterator<Item = &Finding> {
        self.iter()
            .filter(|finding| finding.verdict() == Verdict::Remove)
    }

    /// What a run has yet to remove or wait for.
    pub fn pending(&self, scope: &Scope) -> Vec<&Finding> {
        let on_guarded: BTreeSet<&Key> = self
            .guarded(scope)
            .flat_map(|group| &group.held_by)
            .collect();
        let awaited = self.0.iter().filter(|(key, finding)| {
            finding.verdict() != Verdict::Keep && (finding.is_own() || on_guarded.contains(key))
        });
        awaited.map(|(_, finding)| finding).collect()
    }

    /// The cluster's own that cannot go. Any of these makes a run fail.
    pub fn obstacles(&self, scope: &Scope) -> Vec<&Finding> {
        let on_guarded: BTreeSet<Key> = self
            .guarded(scope)
            .flat_map(|group| self.holders(group))
            .map(|holder| self.whole_of(holder).object.key())
            .collect();
        let stuck = self.0.iter().filter(|(key, finding)| match finding.reason {
            Reason::Held => finding.hold == Hold::Foreign,
            Reason::NotEnabled => on_guarded.contains(key),
            ref reason => reason.is_hopeless(),
        });
        stuck.map(|(_, finding)| finding).collect()
    }

    /// Each guarded group with a holder that stays and is not provably the cluster's.
    ///
    /// Rules between plain groups are left out: they are Terraform's, and go in its own time.
    pub fn foreign_holds<'a>(&'a self, scope: &'a Scope) -> Vec<(&'a Finding, &'a Finding)> {
        let mut holds = BTreeMap::new();
        // A guarded `eks-cluster-sg-*` is ours to remove, so what holds it is an obstacle instead.
        for group in self
            .guarded(scope)
            .filter(|group| group.reason != Reason::Held)
        {
            for holder in self.holders(group).map(|holder| self.whole_of(holder)) {
                let is_plain_group =
                    holder.object.kind() == Kind::SecurityGroup && holder.creator.is_none();
                if holder.ownership == Ownership::Foreign
                    && holder.verdict() == Verdict::Keep
                    && !is_plain_group
                {
                    holds.insert((group.object.id(), holder.object.key()), (group, holder));
                }
            }
        }
        holds.into_values().collect()
    }
}
