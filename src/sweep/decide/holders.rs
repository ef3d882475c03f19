//! The findings of one look, as a graph of which object blocks the deletion of which.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;

use crate::sweep::model::{ClusterPart, Finding, Key, Kind, Maker, Rule, Scope, Verdict, marks};

#[derive(Clone, Debug, Default)]
pub struct Findings {
    by_key: BTreeMap<Key, Finding>,
    /// Keyed by the id of the security group that has the rules.
    rules: HashMap<String, Vec<Arc<Rule>>>,
}

/// An object that blocks another's deletion. An instance or a load balancer stands in for its ENIs.
pub struct Holder<'a> {
    pub finding: &'a Finding,
    /// The holder's ENIs that cause the dependency.
    pub through: Vec<&'a str>,
    /// The holder is a security group whose rule references the other. Revoking the rule is enough.
    pub by_rule: bool,
}

impl Findings {
    pub(super) fn among(rules: &[Arc<Rule>]) -> Self {
        let mut findings = Self::default();
        for rule in rules {
            findings
                .rules
                .entry(rule.group_id.clone())
                .or_default()
                .push(rule.clone());
        }
        findings
    }
    pub fn get(&self, key: &Key) -> Option<&Finding> {
        self.by_key.get(key)
    }

    pub fn part(&self, kind: ClusterPart, name: &str) -> Option<&Finding> {
        self.iter().find(|it| {
            it.object
                .as_part()
                .is_some_and(|it| it.kind == kind && it.name == name)
        })
    }

    pub fn len(&self) -> usize {
        self.by_key.len()
    }

    /// By kind, then by id.
    pub fn iter(&self) -> impl Iterator<Item = &Finding> {
        self.by_key.values()
    }

    pub(super) fn insert(&mut self, finding: Finding) {
        self.by_key.insert(finding.object.key(), finding);
    }

    /// This can break the graph's edges, so use the result only for reports.
    pub fn retain(&mut self, is_wanted: impl Fn(&Key) -> bool) {
        self.by_key.retain(|key, _| is_wanted(key));
        self.rules
            .retain(|host, _| is_wanted(&Key::new(Kind::SecurityGroup, host)));
    }

    /// The objects that directly block the deletion of `finding`.
    pub fn holders<'a>(&'a self, finding: &'a Finding) -> impl Iterator<Item = &'a Finding> {
        finding.held_by.iter().filter_map(|key| self.get(key))
    }

    /// The holders of `held`, each once, sorted by kind and id. Those that hold it by a rule come last.
    pub fn holders_of<'a>(&'a self, held: &'a Finding) -> Vec<Holder<'a>> {
        let mut holders = BTreeMap::new();
        for part in self.holders(held) {
            let finding = self.whole_of(part);
            let key = finding.object.key();
            let through = (key != part.object.key()).then(|| part.object.id());
            let by_rule =
                key.kind == Kind::SecurityGroup && held.object.kind() == Kind::SecurityGroup;
            let holder = holders.entry((by_rule, key)).or_insert(Holder {
                finding,
                through: Vec::new(),
                by_rule,
            });
            holder.through.extend(through);
        }
        holders.into_values().collect()
    }

    /// The listed rules of the security group `host` that reference the group `named`.
    pub fn rules_between(&self, host: &Finding, named: &Finding) -> Vec<&Rule> {
        let hosted = self.rules.get(host.object.id()).into_iter().flatten();
        hosted
            .map(AsRef::as_ref)
            .filter(|rule| rule.referenced_group_id == named.object.id())
            .collect()
    }

    /// Which tool made the object. An AWS service's ENI has no tags, so its security groups are checked too.
    pub fn maker_of(&self, finding: &Finding) -> Option<Maker> {
        let of_service = finding
            .object
            .try_as_interface_ref()
            .filter(|it| it.requester_managed);
        let groups = of_service.into_iter().flat_map(|it| &it.groups);
        let groups = groups.filter_map(|id| self.get(&Key::new(Kind::SecurityGroup, id)));
        [finding]
            .into_iter()
            .chain(groups)
            .find_map(|it| Maker::of(&it.object))
    }

    /// The names of all clusters that own an object by its tags, leaving out the parts of the network.
    pub fn cluster_names(&self) -> BTreeSet<String> {
        let all = self
            .iter()
            .filter(|it| !it.object.kind().spec().is_network())
            .filter_map(|it| it.object.tags())
            .flat_map(marks::all);
        all.filter(|mark| mark.owns())
            .map(|mark| mark.cluster.to_owned())
            .collect()
    }

    /// The instance or balancer that an interface belongs to, or else the finding itself.
    pub fn whole_of<'a>(&'a self, finding: &'a Finding) -> &'a Finding {
        let is_part = finding.object.kind() == Kind::NetworkInterface;
        self.holders(finding)
            .next()
            .filter(|_| is_part)
            .unwrap_or(finding)
    }

    fn guarded<'a>(&'a self, scope: &'a Scope) -> impl Iterator<Item = &'a Finding> {
        scope
            .guarded_groups
            .iter()
            .filter_map(|id| self.get(&Key::new(Kind::SecurityGroup, id)))
    }

    pub fn removable(&self) -> impl Iterator<Item = &Finding> {
        self.iter()
            .filter(|finding| finding.verdict() == Verdict::Remove)
    }

    pub fn to_tag(&self) -> impl Iterator<Item = &Finding> {
        self.iter().filter(|finding| finding.needs_keep_tag)
    }

    /// What a run has yet to remove or wait for.
    pub fn pending(&self, scope: &Scope) -> Vec<&Finding> {
        let on_guarded: BTreeSet<&Key> = self
            .guarded(scope)
            .flat_map(|group| &group.held_by)
            .collect();
        let awaited = self.by_key.iter().filter(|(key, finding)| {
            finding.verdict() != Verdict::Keep && (finding.is_own() || on_guarded.contains(key))
        });
        awaited.map(|(_, finding)| finding).collect()
    }
}
