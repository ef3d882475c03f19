//! Objects by id, with enough of their past to answer a stale read.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::ops::{Bound, Index};

use crate::sweep::model::{
    ApiCall, Balancer, Cluster, Group, Instance, InstanceProfile, Interface, Named, NetworkObject,
    Referrer, Rule, ScalingGroup, Tags, TargetGroup, Volume,
};

pub trait Row: Clone {
    fn tags_mut(&mut self) -> Option<&mut Tags> {
        None
    }

    /// What [`Table::linked_to`] finds it by.
    fn links(&self) -> Vec<&String> {
        Vec::new()
    }
}

pub struct Table<T> {
    rows: BTreeMap<String, T>,
    linked: BTreeMap<String, BTreeSet<String>>,
    /// When each row changed, and what it was before.
    past: VecDeque<(f64, String, Option<T>)>,
    /// The time, while changes are worth remembering.
    recording: Option<f64>,
}

impl<T> Default for Table<T> {
    fn default() -> Self {
        Self {
            rows: BTreeMap::new(),
            linked: BTreeMap::new(),
            past: VecDeque::new(),
            recording: None,
        }
    }
}

impl<T: Row> Table<T> {
    pub fn get(&self, id: &str) -> Option<&T> {
        self.rows.get(id)
    }

    pub fn values(&self) -> impl Iterator<Item = &T> {
        self.rows.values()
    }

    pub fn linked_to(&self, link: &str) -> impl Iterator<Item = &T> {
        let ids = self.linked.get(link).into_iter().flatten();
        ids.map(|id| &self.rows[id])
    }

    pub fn put(&mut self, id: &str, row: T) {
        self.remember(id);
        self.unlink(id);
        self.link(id, row);
    }

    /// Does nothing to a row that is gone.
    pub fn edit(&mut self, id: &str, change: impl FnOnce(&mut T)) {
        self.remember(id);
        if let Some(mut row) = self.unlink(id) {
            change(&mut row);
            self.link(id, row);
        }
    }

    pub fn take(&mut self, id: &str) -> Option<T> {
        self.remember(id);
        self.unlink(id)
    }

    pub(super) fn get_as_of(&self, time: f64, id: &str) -> Option<&T> {
        let mut changes = self.past.iter();
        match changes.find(|(at, changed, _)| *at > time && changed == id) {
            Some((_, _, before)) => before.as_ref(),
            None => self.rows.get(id),
        }
    }

    /// The first `most` wanted rows after the id `after`, as they were at `time`.
    pub(super) fn list_as_of(
        &self,
        time: f64,
        after: &str,
        most: usize,
        wanted: impl Fn(&T) -> bool,
    ) -> Vec<(&String, &T)> {
        let changes = self.past.iter().rev().take_while(|(at, ..)| *at > time);
        let mut before = BTreeMap::new();
        for (_, id, row) in changes.filter(|(_, id, _)| id.as_str() > after) {
            before.insert(id, row);
        }
        let later = (Bound::Excluded(after), Bound::Unbounded);
        let unchanged = self.rows.range::<str, _>(later);
        let unchanged = unchanged.filter(|(id, row)| wanted(row) && !before.contains_key(id));
        let mut rows: Vec<_> = unchanged.take(most).collect();
        if !before.is_empty() {
            let changed = before.iter();
            let changed = changed.filter_map(|(id, row)| Some((*id, row.as_ref()?)));
            rows.extend(changed.filter(|(_, row)| wanted(row)));
            rows.sort_by_key(|(id, _)| *id);
            rows.truncate(most);
        }
        rows
    }

    fn remember(&mut self, id: &str) {
        if let Some(now) = self.recording {
            let before = self.rows.get(id).cloned();
            self.past.push_back((now, id.to_owned(), before));
        }
    }

    fn link(&mut self, id: &str, row: T) {
        for link in row.links() {
            let ids = self.linked.entry(link.clone()).or_default();
            ids.insert(id.to_owned());
        }
        self.rows.insert(id.to_owned(), row);
    }

    fn unlink(&mut self, id: &str) -> Option<T> {
        let row = self.rows.remove(id)?;
        for link in row.links() {
            self.linked.get_mut(link).map(|ids| ids.remove(id));
        }
        Some(row)
    }
}

impl<T, S: AsRef<str>> Index<S> for Table<T> {
    type Output = T;

    fn index(&self, id: S) -> &T {
        &self.rows[id.as_ref()]
    }
}

/// What can be done to an object without knowing its kind.
pub(super) trait AnyTable {
    fn ids(&self) -> Vec<String>;
    fn has(&self, id: &str) -> bool;
    fn discard(&mut self, id: &str);
    fn edit_tags(&mut self, id: &str, change: &dyn Fn(&mut Tags));
    fn set_clock(&mut self, now: f64, longest_lag: f64);
}

impl<T: Row> AnyTable for Table<T> {
    fn ids(&self) -> Vec<String> {
        self.rows.keys().cloned().collect()
    }

    fn has(&self, id: &str) -> bool {
        self.rows.contains_key(id)
    }

    fn discard(&mut self, id: &str) {
        self.take(id);
    }

    fn edit_tags(&mut self, id: &str, change: &dyn Fn(&mut Tags)) {
        self.edit(id, |row| row.tags_mut().into_iter().for_each(change));
    }

    fn set_clock(&mut self, now: f64, longest_lag: f64) {
        self.recording = (now > 0.0 && longest_lag > 0.0).then_some(now);
        while matches!(self.past.front(), Some((at, ..)) if *at < now - longest_lag) {
            self.past.pop_front();
        }
    }
}

macro_rules! rows {
    ($($kind:ty: |$row:ident| $tags:expr, $links:expr;)*) => {$(
        impl Row for $kind {
            fn tags_mut(&mut self) -> Option<&mut Tags> {
                let $row = self;
                $tags.into()
            }

            fn links(&self) -> Vec<&String> {
                let links: fn(&Self) -> Vec<&String> = $links;
                links(self)
            }
        }
    )*};
}

rows! {
Interface: |row| &mut row.tags, |row| {
    let instance = row.attachment.iter().flat_map(|to| &to.instance_id);
    let service = row.requester_managed.then_some(&row.description);
    let trunk = row.tags.get("vpcresources.k8s.aws/trunk-eni-id");
    row.groups.iter().chain(instance).chain(service).chain(trunk).collect()
};
Instance: |row| &mut row.tags, |row| row.groups.iter().collect();
Group: |row| &mut row.tags, |_| Vec::new();
Rule: |row| &mut row.tags, |row| vec![&row.group_id, &row.referenced_group_id];
Balancer: |row| row.tags.as_mut(), |row| row.groups.iter().collect();
TargetGroup: |row| row.tags.as_mut(), |row| row.balancer_arns.iter().collect();
Named: |row| &mut row.tags, |_| Vec::new();
NetworkObject: |row| &mut row.tags, |row| row.vpc_id.iter().collect();
InstanceProfile: |row| row.tags.as_mut(), |_| Vec::new();
Volume: |row| &mut row.tags, |row| row.instances.iter().collect();
}

impl Row for Cluster {}

impl Row for ScalingGroup {}

impl Row for (ApiCall, Referrer) {}
