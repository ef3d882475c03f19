//! The graph of holders: all the verdicts of one look, what holds what, and what is in the way.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use crate::sweep::model::{Finding, Hold, Interface, Key, Kind, Ownership, Reason, Scope, Verdict};

#[derive(Clone, Debug, Default)]
pub struct Findings(BTreeMap<Key, Finding>);

/// Something that cannot be deleted while it is held.
#[derive(Clone, Copy)]
pub enum Held<'a> {
    Object(&'a Finding),
    Subnet(&'a str),
    /// The VPC's one internet gateway.
    Gateway,
}

/// An instance or a balancer stands for its interfaces.
pub struct Holder<'a> {
    pub finding: &'a Finding,
    /// Those of its interfaces that do the holding.
    pub through: Vec<&'a str>,
    /// A group that holds another by a rule alone, and need not go itself.
    pub by_rule: bool,
}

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

    /// Its direct edges.
    pub fn holders<'a>(&'a self, finding: &'a Finding) -> impl Iterator<Item = &'a Finding> {
        finding.held_by.iter().filter_map(|key| self.get(key))
    }

    /// Each once, by kind and id, with those that hold by a rule last.
    pub fn holders_of<'a>(&'a self, held: Held<'a>) -> Vec<Holder<'a>> {
        let interfaces = |holds: &dyn Fn(&Interface) -> bool| {
            Vec::from_iter(
                self.iter()
                    .filter(|it| it.object.as_interface().is_some_and(holds)),
            )
        };
        let parts = match held {
            Held::Object(finding) => self.holders(finding).collect(),
            Held::Subnet(id) => interfaces(&|interface| interface.subnet_id == id),
            Held::Gateway => interfaces(&|interface| interface.public_ip.is_some()),
        };
        let mut holders = BTreeMap::new();
        for part in parts {
            let finding = self.whole_of(part);
            let key = finding.object.key();
            let through = (key != part.object.key()).then(|| part.object.id());
            let by_rule = key.kind == Kind::SecurityGroup;
            let holder = holders.entry((by_rule, key)).or_insert(Holder {
                finding,
                through: Vec::new(),
                by_rule,
            });
            holder.through.extend(through);
        }
        holders.into_values().collect()
    }

    /// The groups that hold the VPC. AWS deletes the default one with it.
    pub fn groups_of_vpc(&self) -> impl Iterator<Item = &Finding> {
        self.iter().filter(|it| {
            it.object
                .as_group()
                .is_some_and(|group| group.name != "default")
        })
    }

    /// The edges the other way: what each holder holds, of the guarded groups and the cluster's own.
    pub fn held_by_each(&self) -> HashMap<Key, Vec<&Finding>> {
        let matters = |held: &&Finding| {
            held.object.kind() != Kind::NetworkInterface
                && (held.is_own() || held.reason == Reason::Guarded)
        };
        let mut holds: HashMap<Key, Vec<&Finding>> = HashMap::new();
        for held in self.iter().filter(matters) {
            for holder in self.holders_of(Held::Object(held)) {
                holds
                    .entry(holder.finding.object.key())
                    .or_default()
                    .push(held);
            }
        }
        holds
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
            .flat_map(|group| self.holders_of(Held::Object(group)))
            .map(|holder| holder.finding.object.key())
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
            for Holder {
                finding: holder,
                by_rule,
                ..
            } in self.holders_of(Held::Object(group))
            {
                let is_plain_group = by_rule && holder.creator.is_none();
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
