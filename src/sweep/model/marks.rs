//! The tags that name a cluster. A mark says whose an object is, never who made it.

use std::collections::BTreeSet;

use super::aws::Tags;

pub const KEEP_TAG: &str = "cleanup-guard/keep";
pub const CLUSTER_KEY_PREFIX: &str = "kubernetes.io/cluster/";
pub const LEGACY_KEY: &str = "KubernetesCluster";

/// The name follows in the key, and the value is `owned` or `shared`.
const KEY_PREFIXES: [&str; 3] = [
    CLUSTER_KEY_PREFIX,
    "karpenter.sh/cluster/",
    "sigs.k8s.io/cluster-api-provider-aws/cluster/",
];

/// The name is the value, and an instance that has it is a member.
const MEMBER_KEYS: [&str; 4] = [
    LEGACY_KEY,
    "aws:eks:cluster-name",
    "eks:cluster-name",
    "eks:eks-cluster-name",
];

/// The name is the value.
const CONTROLLER_KEYS: [&str; 7] = [
    "cluster.k8s.amazonaws.com/name",
    "elbv2.k8s.aws/cluster",
    "ingress.k8s.aws/cluster",
    "kubernetes.io/cluster-name",
    "karpenter.sh/managed-by",
    "karpenter.k8s.aws/cluster",
    "ebs.csi.aws.com/cluster-name",
];

#[derive(Clone, Copy, Debug)]
pub struct Mark<'a> {
    pub cluster: &'a str,
    pub key: &'a str,
    pub value: &'a str,
    name_in_key: bool,
}

impl Mark<'_> {
    pub fn tag(&self) -> (String, String) {
        (self.key.to_owned(), self.value.to_owned())
    }

    pub fn owns(&self) -> bool {
        !self.name_in_key || self.value == "owned"
    }

    /// Whether the value is `shared`. Case and spaces are ignored, since this can only keep an object.
    pub fn shares(&self) -> bool {
        self.name_in_key && self.value.trim().eq_ignore_ascii_case("shared")
    }

    /// Whether some Kubernetes installer puts this tag key on its nodes, with any value.
    pub fn is_for_nodes(&self) -> bool {
        self.name_in_key || MEMBER_KEYS.contains(&self.key)
    }

    pub fn makes_member(&self) -> bool {
        self.owns() && (self.key.starts_with(CLUSTER_KEY_PREFIX) || MEMBER_KEYS.contains(&self.key))
    }
}

pub fn all(tags: &Tags) -> impl Iterator<Item = Mark<'_>> {
    tags.iter().filter_map(|(key, value)| {
        let (key, value) = (key.as_str(), value.as_str());
        let in_key = KEY_PREFIXES
            .iter()
            .find_map(|prefix| key.strip_prefix(prefix));
        let in_value =
            || (MEMBER_KEYS.contains(&key) || CONTROLLER_KEYS.contains(&key)).then_some(value);
        let cluster = in_key
            .or_else(in_value)
            .filter(|name| !name.trim().is_empty())?;
        Some(Mark {
            cluster,
            key,
            value,
            name_in_key: in_key.is_some(),
        })
    })
}

/// The clusters in `kubernetes.io/cluster/<name> = owned` tags.
pub fn owners(tags: &Tags) -> impl Iterator<Item = &str> {
    let owned = all(tags).filter(|mark| mark.owns() && mark.key.starts_with(CLUSTER_KEY_PREFIX));
    owned.map(|mark| mark.cluster)
}

/// Every tag key that could be a mark of this cluster.
pub fn keys_of(cluster: &str) -> impl Iterator<Item = String> {
    let naming = KEY_PREFIXES.map(|prefix| format!("{prefix}{cluster}"));
    let holding = MEMBER_KEYS.into_iter().chain(CONTROLLER_KEYS);
    naming.into_iter().chain(holding.map(str::to_owned))
}

/// The tag keys by which every kind of cluster marks its instances.
pub fn member_keys<'a>(clusters: impl Iterator<Item = &'a str>) -> BTreeSet<String> {
    clusters
        .flat_map(|name| [format!("{CLUSTER_KEY_PREFIX}{name}"), LEGACY_KEY.to_owned()])
        .collect()
}

pub fn is_keep_tag(key: &str) -> bool {
    key.trim().eq_ignore_ascii_case(KEEP_TAG)
}
