//! Matches the user's `keep_ids` and `keep_tags` against objects.

use std::collections::BTreeSet;

use super::aws::Tags;
use super::finding::Reason;
use super::inventory::Inventory;
use super::marks::is_keep_tag;
use super::object::Object;
use super::readings::{self, plain};
use super::restrictions::Restrictions;
use super::scope::Scope;

/// Tags whose value people take for the object's name.
const NAMING_TAGS: [&str; 3] = ["Name", "CSIVolumeName", "kubernetes.io/created-for/pv/name"];
const CLAIM_TAGS: [&str; 2] = [
    "kubernetes.io/created-for/pvc/namespace",
    "kubernetes.io/created-for/pvc/name",
];

#[derive(Clone, Debug, Default)]
pub struct Keeps {
    ids: Vec<Keep>,
    tags: Vec<Keep>,
}

/// One keep as the user typed it, and every pattern that it could mean.
#[derive(Clone, Debug)]
struct Keep {
    label: String,
    patterns: BTreeSet<String>,
}

impl Keeps {
    pub fn of(restrictions: &Restrictions) -> Self {
        let mut ids = Vec::new();
        for typed in &restrictions.keep_ids {
            let phrases = readings::phrases(typed);
            ids.extend(readings::words(typed).into_iter().map(|word| {
                let around = phrases.iter().filter(|phrase| phrase.contains(&word));
                let patterns = around.cloned().chain(readings::forms(&word)).collect();
                Keep {
                    label: word,
                    patterns,
                }
            }));
        }
        // A `key=value` in `keep_ids` counts as both an id and a tag.
        let misplaced = ids.iter().map(|it| &it.label).filter(|it| it.contains('='));
        let tags = restrictions
            .keep_tags
            .iter()
            .chain(misplaced)
            .map(|typed| Keep {
                label: typed.clone(),
                patterns: readings::pairs(typed),
            });
        Self {
            tags: tags.collect(),
            ids,
        }
    }

    /// `keep_ids`, `keep_tags`, or the keep tag with any value.
    pub fn reason(&self, object: &Object) -> Option<Reason> {
        if !self.ids.is_empty() && names(object).any(|name| any_matches(&self.ids, &name)) {
            return Some(Reason::KeepId);
        }
        self.by_tag(object.tags()?)
    }

    /// The user's own keep is named first, since the keep tag may only be a record of it.
    fn by_tag(&self, tags: &Tags) -> Option<Reason> {
        let is_kept = |(key, value): &(&String, &String)| {
            !self.tags.is_empty() && any_matches(&self.tags, &pair(key, value))
        };
        let (key, _) = tags
            .iter()
            .find(is_kept)
            .or_else(|| tags.iter().find(|(key, _)| is_keep_tag(key)))?;
        Some(Reason::KeepTag(key.clone()))
    }

    /// Whether a keep matches the cluster or its VPC, and so spares all of the cluster's objects.
    pub fn cover_cluster(&self, scope: &Scope) -> bool {
        let is_named =
            !self.ids.is_empty() && cluster_names(scope).any(|name| any_matches(&self.ids, &name));
        is_named || vpc_tags(scope).is_some_and(|tags| self.by_tag(tags).is_some())
    }

    /// Matches with no wildcards. For keeps that cancel a sign of life, where a generous match would be unsafe.
    pub fn names_exactly(&self, id: &str) -> bool {
        let id = plain(id);
        self.ids.iter().any(|keep| keep.patterns.contains(&id))
    }

    /// Drops the keeps that match something in this look, leaving the unmatched ones.
    pub fn strike_out(&mut self, scope: &Scope, inventory: &Inventory) {
        cluster_names(scope).for_each(|name| self.ids.retain(|keep| !keep.matches(&name)));
        vpc_tags(scope)
            .into_iter()
            .for_each(|tags| self.strike_out_by(tags));
        for group in &inventory.uses.scaling_groups {
            self.ids.retain(|keep| !keep.matches(&plain(&group.name)));
        }
        for object in inventory
            .objects()
            .chain(inventory.instance_volumes.iter().cloned())
        {
            if !self.ids.is_empty() {
                names(&object).for_each(|name| self.ids.retain(|keep| !keep.matches(&name)));
            }
            if let Some(tags) = object.tags() {
                self.strike_out_by(tags);
            }
        }
    }

    fn strike_out_by(&mut self, tags: &Tags) {
        for (key, value) in tags {
            for matched in self
                .tags
                .extract_if(.., |keep| keep.matches(&pair(key, value)))
            {
                self.ids.retain(|keep| keep.label != matched.label);
            }
        }
    }

    pub fn labels(&self) -> BTreeSet<String> {
        self.ids
            .iter()
            .chain(&self.tags)
            .map(|keep| keep.label.clone())
            .collect()
    }
}

impl Keep {
    fn matches(&self, text: &str) -> bool {
        self.patterns.iter().any(|pattern| fits(pattern, text))
    }
}

fn any_matches(keeps: &[Keep], text: &str) -> bool {
    keeps.iter().any(|keep| keep.matches(text))
}

/// Whether `text` matches `pattern`, in which `*` stands for any text.
pub fn fits(pattern: &str, text: &str) -> bool {
    let Some((start, rest)) = pattern.split_once('*') else {
        return pattern == text;
    };
    let (middle, end) = rest.rsplit_once('*').unwrap_or(("", rest));
    let inside = text
        .strip_prefix(start)
        .and_then(|text| text.strip_suffix(end));
    inside
        .and_then(|inside| {
            middle
                .split('*')
                .try_fold(inside, |left, part| Some(left.split_once(part)?.1))
        })
        .is_some()
}

fn pair(key: &str, value: &str) -> String {
    plain(&format!("{key}={value}"))
}

/// `None` where a keep of the VPC does not spare the cluster.
fn vpc_tags(scope: &Scope) -> Option<&Tags> {
    scope.is_name_found.then_some(&scope.vpc_tags)
}

/// The names by which a keep spares the whole cluster.
fn cluster_names(scope: &Scope) -> impl Iterator<Item = String> {
    let own = scope
        .cluster_name
        .iter()
        .filter(|_| scope.is_name_found || scope.is_one_of_several);
    let of_vpc = vpc_tags(scope)
        .into_iter()
        .flat_map(|tags| tags.get("Name").into_iter().chain([&scope.vpc_id]));
    own.chain(of_vpc).map(|it| plain(it))
}

/// Every name that the AWS console, `kubectl` or this program's messages use for the object.
fn names(object: &Object) -> impl Iterator<Item = String> {
    let dns_name = object.try_as_balancer_ref().map(|it| it.dns_name.as_str());
    let host_name = object.try_as_instance_ref().map(|it| it.host_name.as_str());
    let resource = object.id().rsplit_once(':').map(|(_, end)| end);
    let arn_end = resource.map(|it| it.strip_prefix("loadbalancer/").unwrap_or(it));
    let tagged = NAMING_TAGS.iter().filter_map(|key| object.tag(key));
    let is_workload = |key: &str| key.ends_with("/stack") || key == "kubernetes.io/service-name";
    let tags = object.tags().into_iter().flatten();
    let workloads = tags
        .filter(move |(key, _)| is_workload(key))
        .flat_map(|(_, value)| [Some(value.as_str()), value.rsplit('/').next()])
        .flatten();
    let [namespace, claim] = CLAIM_TAGS.map(|key| object.tag(key));
    let whole_claim = namespace
        .zip(claim)
        .map(|(namespace, claim)| plain(&format!("{namespace}/{claim}")));
    let names = object
        .identifiers()
        .chain(dns_name)
        .chain(arn_end)
        .chain(host_name)
        .chain(claim)
        .chain(tagged)
        .chain(workloads);
    names
        .map(plain)
        .filter(|name| !name.is_empty())
        .chain(whole_claim)
}
