//! Which cluster to clean up after, and how to tell its objects from those of others.

use std::collections::BTreeSet;

use jiff::Timestamp;

use super::aws::{Group, Tags};
use super::finding::Reason;
use super::marks::{self, Mark};
use super::object::Object;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Scope {
    pub vpc_id: String,
    /// Absent when only `owner_tags` selects.
    pub cluster_name: Option<String>,
    /// Only a tag gives the name. No guard, flag or EKS cluster in state does.
    pub is_name_found: bool,
    /// State has other clusters too, so a keep by flag can name this one.
    pub is_one_of_several: bool,
    /// Empty until the scope has been checked against AWS.
    pub vpc_tags: Tags,
    /// When EKS made the cluster, by state or by the guard.
    pub cluster_created: Option<Timestamp>,
    pub aliases: BTreeSet<String>,
    /// The aliases that another cluster's guard has too. They do not show whose an object with no VPC is.
    pub shared_aliases: BTreeSet<String>,
    /// Terraform's groups, to be freed and never removed.
    pub guarded_groups: BTreeSet<String>,
    pub assume_teardown: bool,
    pub owner_tags: Vec<Tags>,
    pub instance_profile_names: BTreeSet<String>,
}

/// The names that a guard or a saved plan gives one cluster.
#[derive(Clone, Debug)]
pub struct ClusterNames {
    pub vpc_id: String,
    pub name: String,
    pub aliases: BTreeSet<String>,
}

impl ClusterNames {
    pub fn all(&self) -> impl Iterator<Item = &String> {
        [&self.name].into_iter().chain(&self.aliases)
    }

    /// Whether `scope` is this cluster under one of its aliases.
    pub fn has_alias(&self, scope: &Scope) -> bool {
        self.vpc_id == scope.vpc_id
            && scope
                .cluster_name
                .iter()
                .any(|it| self.aliases.contains(it))
    }
}

impl Scope {
    /// Aliases are other names of a cluster, so without one they name nothing.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        let aliases = self.aliases.iter().filter(|_| self.cluster_name.is_some());
        self.cluster_name.iter().chain(aliases).map(String::as_str)
    }

    pub fn is_named(&self, name: &str) -> bool {
        self.names().any(|own| own == name)
    }

    /// Clusters whose marks the user gave as `owner_tags`, as for kOps or OpenShift.
    pub fn owner_tag_clusters(&self) -> impl Iterator<Item = &str> {
        self.owner_tags
            .iter()
            .flat_map(marks::all)
            .filter(|mark| mark.owns())
            .map(|mark| mark.cluster)
    }

    pub fn is_other_cluster(&self, name: &str) -> bool {
        !self.is_named(name) && !self.owner_tag_clusters().any(|stated| stated == name)
    }

    /// The first of the `owner_tags` maps whose every pair is in `tags`.
    pub fn matching_owner_tags(&self, tags: &Tags) -> Option<&Tags> {
        self.owner_tags.iter().find(|pairs| {
            !pairs.is_empty()
                && pairs
                    .iter()
                    .all(|(key, value)| tags.get(key) == Some(value))
        })
    }

    /// A mark that gives the object to this cluster: whole value, exact case.
    pub fn own_mark<'a>(&self, tags: &'a Tags) -> Option<Mark<'a>> {
        marks::all(tags).find(|mark| mark.owns() && self.is_named(mark.cluster))
    }

    /// A mark with the cluster's name that does not say `shared`. Gardener's says `1`.
    pub fn unshared_mark<'a>(&self, tags: &'a Tags) -> Option<Mark<'a>> {
        marks::all(tags).find(|mark| !mark.shares() && self.is_named(mark.cluster))
    }

    /// A mark with the cluster's name, whatever it says.
    pub fn any_mark<'a>(&self, tags: &'a Tags) -> Option<Mark<'a>> {
        marks::all(tags).find(|mark| self.is_named(mark.cluster))
    }

    /// Another cluster that the tags name, whatever the tag's value.
    pub fn other_cluster<'a>(&self, tags: &'a Tags) -> Option<&'a str> {
        marks::all(tags)
            .map(|mark| mark.cluster)
            .find(|name| self.is_other_cluster(name))
    }

    /// The mark that makes an instance a member of this cluster.
    pub fn membership<'a>(&self, tags: &'a Tags) -> Option<Mark<'a>> {
        marks::all(tags).find(|mark| mark.makes_member() && self.is_named(mark.cluster))
    }

    /// Whether an instance's tags make it a member, or match `owner_tags`.
    pub fn claims_instance(&self, tags: &Tags) -> bool {
        self.membership(tags).is_some() || self.matching_owner_tags(tags).is_some()
    }

    /// The other cluster that an instance is a member of.
    pub fn other_membership<'a>(&self, tags: &'a Tags) -> Option<&'a str> {
        let memberships = marks::all(tags).filter(Mark::makes_member);
        memberships
            .map(|mark| mark.cluster)
            .find(|name| self.is_other_cluster(name))
    }

    /// The clusters that own a guarded group which this cluster does not. An alias does not count, since the cluster's
    /// phase is read from EKS under its name alone.
    pub fn other_owners<'a>(&self, groups: impl Iterator<Item = &'a Group>) -> BTreeSet<String> {
        let Some(name) = &self.cluster_name else {
            return BTreeSet::new();
        };
        groups
            .filter(|group| self.guarded_groups.contains(&group.id))
            .filter(|group| marks::owners(&group.tags).all(|owner| owner != name))
            .flat_map(|group| marks::owners(&group.tags).map(str::to_owned))
            .collect()
    }

    /// Why the object may not be this cluster's alone: its tags are unread, name another cluster or say `shared`. No
    /// proof outweighs that.
    pub fn contest(&self, object: &Object) -> Option<Reason> {
        let Some(tags) = object.tags() else {
            return Some(Reason::TagsUnread);
        };
        if let Some(name) = self.other_cluster(tags) {
            return Some(Reason::OtherCluster(name.to_owned()));
        }
        let is_ambiguous =
            |name| !object.kind().spec().has_vpc() && self.shared_aliases.contains(name);
        marks::all(tags)
            .any(|mark| mark.shares() || is_ambiguous(mark.cluster))
            .then_some(Reason::Shared)
    }

    /// Every tag key that could select an object, to narrow listings that have no VPC.
    pub fn selecting_keys(&self) -> BTreeSet<String> {
        let stated = self.owner_tags.iter().flat_map(Tags::keys).cloned();
        stated
            .chain(self.names().flat_map(marks::keys_of))
            .collect()
    }

    /// The user named this very object for removal.
    pub fn singles_out(&self, object: &Object) -> bool {
        object
            .try_as_instance_profile_ref()
            .is_some_and(|profile| self.instance_profile_names.contains(&profile.name))
    }

    /// Whether a cluster name or `owner_tags` is given. With neither, the scope is a survey of a whole VPC.
    pub fn has_owner(&self) -> bool {
        self.cluster_name.is_some() || !self.owner_tags.is_empty()
    }

    /// With no cluster name, EKS cannot show a teardown, so removing needs `assume_teardown`.
    pub fn can_only_report(&self) -> bool {
        self.cluster_name.is_none() && !self.assume_teardown
    }
}
