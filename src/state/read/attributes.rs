//! The few attributes worth keeping. All others are skipped without being stored.

use std::collections::BTreeSet;
use std::fmt;
use std::sync::LazyLock;

use serde::de::{Deserialize, Deserializer, IgnoredAny, MapAccess, Visitor};
use serde_json::Value;

use crate::sweep::config::table::{self, ARGUMENTS};
use crate::sweep::kinds::names_in_state;

/// Every attribute of `cleanup_guard`. A resource's type may come after its attributes, so they
/// are picked by name alone.
fn of_guards() -> impl Iterator<Item = &'static str> {
    let arguments = ARGUMENTS.iter().map(|argument| argument.name);
    arguments.chain(table::COMPUTED.map(|(name, ..)| name))
}

const OF_OTHERS: [&str; 12] = [
    "allocation_id",
    "arn",
    "instance",
    "launch_template",
    "created_at",
    "name",
    "original_route_table_id",
    "security_group_rule_id",
    "spot_instance_id",
    "tags",
    "tags_all",
    "vpc_config",
];
/// Those in which a resource names other AWS objects, at any depth.
const TIES: [&str; 24] = [
    "client_vpn_endpoint_id",
    "ec2_attributes",
    "endpoint_configuration",
    "internet_gateway_id",
    "network_configuration",
    "network_interface_id",
    "network_interface_ids",
    "network_interfaces",
    "physical_connection_requirements",
    "route_table_id",
    "security_group_id",
    "security_group_ids",
    "security_groups",
    "source",
    "subnet_id",
    "subnet_ids",
    "subnets",
    "target_parameters",
    "vpc_config",
    "vpc_id",
    "vpc_origin_endpoint_config",
    "vpc_peering_connection_id",
    "vpc_security_group_ids",
    "vpn_gateway_id",
];
const CLUSTER_TAG_PREFIX: &str = "kubernetes.io/cluster/";

static WANTED: LazyLock<BTreeSet<&str>> = LazyLock::new(|| {
    let of_kinds = names_in_state().flat_map(|named| named.attributes).copied();
    of_guards()
        .chain(OF_OTHERS)
        .chain(TIES)
        .chain(of_kinds)
        .collect()
});

#[derive(Default)]
pub struct Attributes {
    kept: Vec<(&'static str, Value)>,
    /// The first attribute that is set and is none of a guard's.
    not_of_guards: Option<String>,
    pub schema_version: i64,
}

impl Attributes {
    pub fn get(&self, name: &str) -> &Value {
        let found = self.kept.iter().find(|(key, _)| *key == name);
        found.map_or(&Value::Null, |(_, value)| value)
    }

    pub fn ties(&self) -> impl Iterator<Item = &Value> {
        let kept = self.kept.iter();
        kept.filter(|(name, _)| TIES.contains(name))
            .map(|(_, value)| value)
    }

    /// The attribute, if it is a string that is not blank.
    pub fn text(&self, name: &str) -> Option<String> {
        let text = self.get(name).as_str()?;
        (!text.trim().is_empty()).then(|| text.to_owned())
    }

    /// The clusters named in `kubernetes.io/cluster/<name> = owned` tags.
    pub fn owning_clusters(&self) -> impl Iterator<Item = String> {
        ["tags", "tags_all"]
            .into_iter()
            .filter_map(|name| self.get(name).as_object())
            .flatten()
            .filter(|(_, value)| *value == "owned")
            .filter_map(|(key, _)| key.strip_prefix(CLUSTER_TAG_PREFIX))
            .filter(|name| !name.trim().is_empty())
            .map(str::to_owned)
    }

    /// The argument or schema version of a guard that only a newer release knows, worded for an error message.
    pub fn unknown_to_guards(&self) -> Option<String> {
        let is_newer = self.schema_version > table::SCHEMA_VERSION;
        let version = is_newer.then(|| format!("schema version {}", self.schema_version));
        version.or_else(|| Some(format!("the argument `{}`", self.not_of_guards.as_ref()?)))
    }

    /// The object that a guard stored, with null for whatever is not set.
    pub fn of_guard(&self) -> Value {
        of_guards()
            .map(|name| (name, self.get(name).clone()))
            .collect()
    }
}

impl<'de> Deserialize<'de> for Attributes {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Self::default())
    }
}

impl<'de> Visitor<'de> for Attributes {
    type Value = Self;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("the attributes of a resource")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some(key) = map.next_key::<String>()? {
            let Some(name) = WANTED.get(key.as_str()) else {
                if map.next_value::<Option<IgnoredAny>>()?.is_some() {
                    self.not_of_guards.get_or_insert(key);
                }
                continue;
            };
            let mut value: Value = map.next_value()?;
            if self.not_of_guards.is_none()
                && !value.is_null()
                && of_guards().all(|known| known != *name)
            {
                self.not_of_guards = Some(key);
            }
            if name.starts_with("tags") {
                value = cluster_tags(value);
            }
            if !value.is_null() {
                self.kept.push((name, value));
            }
        }
        self.kept.shrink_to_fit();
        Ok(self)
    }
}

fn cluster_tags(tags: Value) -> Value {
    let Value::Object(mut tags) = tags else {
        return Value::Null;
    };
    tags.retain(|key, _| key.starts_with(CLUSTER_TAG_PREFIX));
    if tags.is_empty() {
        Value::Null
    } else {
        Value::Object(tags)
    }
}
