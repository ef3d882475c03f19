//! What is remembered of one managed object.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use jiff::Timestamp;
use serde_json::Value;

use super::address::{Address, block_of, without_key};
use super::read::Attributes;
use super::ties::{self, is_aws_id};
use crate::sweep::kinds::names_in_state;
use crate::sweep::model::Caller;

/// Suffixes of the resource types that only tag or link objects, and may reuse the id of one of them. Any other type is
/// taken to own its id, which errs on the side of sparing.
const LINK_SUFFIXES: [&str; 7] = [
    "_tag",
    "_attachment",
    "_association",
    "_exclusive",
    "_accepter",
    "_instance_state",
    "_endpoint_policy",
];

/// With these, a VPC's nodes reach the internet.
const EGRESS_TYPES: [&str; 4] = [
    "aws_nat_gateway",
    "aws_route",
    "aws_route_table",
    "aws_route_table_association",
];

/// Every provider's resource type for a Kubernetes cluster contains one of these.
const KUBERNETES_WORDS: [&str; 7] = [
    "eks_",
    "container",
    "kube",
    "k8s",
    "kind_",
    "lke_",
    "rancher",
];

#[derive(Debug)]
pub struct Resource {
    pub address: String,
    /// The key of an object that was replaced and still awaits deletion.
    pub deposed: Option<String>,
    /// Which of the merged states it came from. Dependencies never cross states.
    pub file: usize,
    pub role: Role,
    pub own_ids: Box<[String]>,
    /// The ids of the other AWS objects that it names.
    pub ties: BTreeSet<String>,
    /// Direct and indirect dependencies alike. To save memory, `None` for resources whose dependencies nothing reads.
    dependencies: Option<Arc<BTreeSet<String>>>,
}

#[derive(Debug)]
pub enum Role {
    Guard(Box<Guard>),
    Cluster(Box<Cluster>),
    SecurityGroup(Box<SecurityGroup>),
    /// A node group or a Fargate profile.
    Compute {
        cluster_name: String,
        launch_template: Option<String>,
    },
    LaunchTemplate {
        id: String,
        security_group_ids: BTreeSet<String>,
    },
    Vpc {
        id: String,
        location: Box<Location>,
    },
    /// An Elastic IP, a certificate or a web ACL, which a controller can put on its load balancer.
    Attachable {
        region: Option<String>,
    },
    /// An association: Terraform's own user of an Elastic IP.
    AddressUser {
        allocation_id: String,
    },
    /// A NAT gateway, a route, a route table or its association.
    Egress {
        /// A NAT gateway's Elastic IP.
        allocation_id: Option<String>,
    },
    /// A subnet or an internet gateway.
    Network {
        vpc_id: String,
        location: Box<Location>,
    },
    /// The data source of an EKS cluster or of its token.
    ClusterLookup {
        name: String,
        location: Location,
    },
    /// An object of the Kubernetes API or of Helm.
    InCluster {
        /// The provider configuration that it is on. Only raw state records that.
        provider: Option<String>,
    },
    Other,
}

#[derive(Clone, Debug, Default)]
pub struct Location {
    pub region: Option<String>,
    pub account_id: Option<String>,
}

impl Location {
    /// What state does not record may be anywhere.
    pub fn admits(&self, caller: &Caller) -> bool {
        self.region.as_ref().is_none_or(|it| *it == caller.region)
            && self
                .account_id
                .as_ref()
                .is_none_or(|it| *it == caller.account_id)
    }
}

pub fn differ(a: &Option<String>, b: &Option<String>) -> bool {
    a.is_some() && b.is_some() && a != b
}

#[derive(Debug)]
pub struct Guard {
    pub vpc_id: Option<String>,
    pub cluster_name: Option<String>,
    pub aliases: BTreeSet<String>,
    pub security_group_ids: BTreeSet<String>,
    pub has_owner_tags: bool,
    pub location: Location,
    pub stored: StoredGuard,
}

#[derive(Clone, Debug, PartialEq)]
pub struct StoredGuard {
    pub address: String,
    /// An object with every attribute of `cleanup_guard`; those not set are null.
    pub attributes: Value,
    /// The argument or schema version that only a newer release knows, worded for an error message.
    pub unknown: Option<String>,
}

#[derive(Debug)]
pub struct Cluster {
    pub name: String,
    pub created: Option<Timestamp>,
    /// Missing when the cluster's creation failed.
    pub vpc_id: Option<String>,
    pub subnet_ids: BTreeSet<String>,
    pub security_group_ids: BTreeSet<String>,
    pub location: Location,
}

#[derive(Debug)]
pub struct SecurityGroup {
    pub id: String,
    pub name: String,
    pub vpc_id: String,
    pub owners: BTreeSet<String>,
    pub location: Location,
}

impl Resource {
    pub fn new(
        address: String,
        deposed: Option<String>,
        resource_type: &str,
        provider: Option<&str>,
        attributes: &Attributes,
        dependencies: &Arc<BTreeSet<String>>,
    ) -> Self {
        let role = role(&address, resource_type, provider, attributes).unwrap_or(Role::Other);
        let needs_dependencies = matches!(
            role,
            Role::Guard(_) | Role::Cluster(_) | Role::SecurityGroup(_) | Role::InCluster { .. }
        ) || dependencies
            .iter()
            .any(|it| it.contains("aws_eks_cluster."));
        Self {
            address,
            deposed: deposed.filter(|key| !key.is_empty()),
            file: 0,
            role,
            own_ids: own_ids(resource_type, attributes),
            ties: ties::of(attributes),
            dependencies: needs_dependencies.then(|| Arc::clone(dependencies)),
        }
    }

    /// `None` for every data source but those of clusters.
    pub fn lookup(address: String, resource_type: &str, attributes: &Attributes) -> Option<Self> {
        let name = attributes
            .text("name")
            .filter(|_| resource_type.starts_with("aws_eks_cluster"))?;
        Some(Self {
            address,
            deposed: None,
            file: 0,
            role: Role::ClusterLookup {
                name,
                location: location(attributes),
            },
            own_ids: Box::default(),
            ties: BTreeSet::new(),
            dependencies: None,
        })
    }

    pub fn has_id(&self, id: &str) -> bool {
        self.own_ids.iter().any(|own| own == id)
    }

    /// Whether it has the address that terraform-aws-eks gives its node security group.
    pub fn is_modules_node_security_group(&self) -> bool {
        let address = Address::parse(&self.address);
        without_key(address.name) == "node" && !address.modules.is_empty()
    }

    /// The data sources by which it reads other stacks.
    pub fn remote_states(&self) -> impl Iterator<Item = &String> {
        let all = self.dependencies.iter().flat_map(|it| it.iter());
        all.filter(|it| {
            matches!(
                Address::parse(it).resource_type,
                "terraform_remote_state" | "tfe_outputs"
            )
        })
    }

    /// The addresses of the clusters and their data sources that it depends on, in any cloud, and
    /// whether or not state still has them.
    pub fn clusters_depended_on(&self) -> impl Iterator<Item = &String> {
        let is_cluster = |address: &&String| {
            let resource_type = Address::parse(address).resource_type;
            let is_kubernetes = KUBERNETES_WORDS
                .iter()
                .any(|word| resource_type.contains(word));
            is_kubernetes
                && resource_type
                    .trim_end_matches("_auth")
                    .ends_with("_cluster")
        };
        self.dependencies
            .iter()
            .flat_map(|all| all.iter())
            .filter(is_cluster)
    }

    pub fn depends_on(&self, other: &Self) -> bool {
        self.file == other.file
            && self
                .dependencies
                .as_ref()
                .is_some_and(|dependencies| dependencies.contains(&block_of(&other.address)))
    }
}

pub fn addresses_by_id<'a>(
    resources: impl IntoIterator<Item = &'a Resource>,
) -> BTreeMap<String, String> {
    let mut addresses = BTreeMap::new();
    for resource in resources {
        for id in &resource.own_ids {
            // Where two resources claim an id, the one whose type is understood is its owner.
            if !matches!(resource.role, Role::Other) || !addresses.contains_key(id) {
                addresses.insert(id.clone(), resource.address.clone());
            }
        }
    }
    addresses
}

pub fn ties_by_address<'a>(
    resources: impl IntoIterator<Item = &'a Resource>,
) -> Vec<(String, BTreeSet<String>)> {
    let tied = resources.into_iter().filter(|it| !it.ties.is_empty());
    tied.map(|it| (it.address.clone(), it.ties.clone()))
        .collect()
}

fn role(
    address: &str,
    resource_type: &str,
    provider: Option<&str>,
    attributes: &Attributes,
) -> Option<Role> {
    Some(match resource_type {
        "cleanup_guard" => Role::Guard(Box::new(Guard {
            vpc_id: attributes.text("vpc_id"),
            cluster_name: attributes.text("cluster_name"),
            aliases: strings(attributes.get("cluster_aliases")),
            security_group_ids: strings(attributes.get("security_group_ids")),
            has_owner_tags: attributes.get("owner_tags").get(0).is_some(),
            location: Location {
                region: attributes.text("region"),
                account_id: attributes.text("account_id"),
            },
            stored: StoredGuard {
                address: address.to_owned(),
                attributes: attributes.of_guard(),
                unknown: attributes.unknown_to_guards(),
            },
        })),
        "aws_eks_cluster" => {
            let config = attributes.get("vpc_config");
            let setting = |path| config.pointer(path).unwrap_or(&Value::Null);
            Role::Cluster(Box::new(Cluster {
                name: attributes.text("name").or_else(|| attributes.text("id"))?,
                // Older releases of hashicorp/aws store it as Go prints a time.
                created: attributes
                    .text("created_at")
                    .and_then(|text| text.replace(" +0000 UTC", "Z").parse().ok()),
                vpc_id: setting("/0/vpc_id")
                    .as_str()
                    .filter(|id| !id.is_empty())
                    .map(str::to_owned),
                subnet_ids: strings(setting("/0/subnet_ids")),
                security_group_ids: strings(setting("/0/security_group_ids")),
                location: location(attributes),
            }))
        }
        "aws_security_group" => Role::SecurityGroup(Box::new(SecurityGroup {
            id: attributes.text("id")?,
            name: attributes.text("name").unwrap_or_default(),
            vpc_id: attributes.text("vpc_id")?,
            owners: attributes.owning_clusters().collect(),
            location: location(attributes),
        })),
        "aws_eks_node_group" | "aws_eks_fargate_profile" => Role::Compute {
            cluster_name: attributes.text("cluster_name")?,
            launch_template: attributes
                .get("launch_template")
                .pointer("/0/id")
                .and_then(Value::as_str)
                .map(str::to_owned),
        },
        "aws_launch_template" => {
            let interfaces = attributes
                .get("network_interfaces")
                .as_array()
                .into_iter()
                .flatten();
            let lists = interfaces
                .filter_map(|it| it.get("security_groups"))
                .chain([attributes.get("vpc_security_group_ids")]);
            Role::LaunchTemplate {
                id: attributes.text("id")?,
                security_group_ids: lists.flat_map(strings).collect(),
            }
        }
        "aws_vpc" => Role::Vpc {
            id: attributes.text("id")?,
            location: Box::new(location(attributes)),
        },
        "aws_eip" if attributes.text("instance").is_some() => Role::Other,
        "aws_wafv2_web_acl" if !attributes.text("arn")?.contains(":regional/") => Role::Other,
        "aws_eip" | "aws_acm_certificate" | "aws_iam_server_certificate" | "aws_wafv2_web_acl" => {
            Role::Attachable {
                region: location(attributes).region,
            }
        }
        _ if EGRESS_TYPES.contains(&resource_type) => Role::Egress {
            allocation_id: attributes.text("allocation_id"),
        },
        "aws_eip_association" => Role::AddressUser {
            allocation_id: attributes.text("allocation_id")?,
        },
        "aws_subnet" | "aws_internet_gateway" => Role::Network {
            vpc_id: attributes.text("vpc_id")?,
            location: Box::new(location(attributes)),
        },
        _ => match resource_type.split_once('_')? {
            ("kubernetes" | "helm" | "kubectl", _) => Role::InCluster {
                provider: provider.map(str::to_owned),
            },
            _ => Role::Other,
        },
    })
}

fn own_ids(resource_type: &str, attributes: &Attributes) -> Box<[String]> {
    if !resource_type.starts_with("aws_") && !resource_type.starts_with("awscc_") {
        return Box::default();
    }
    let id = attributes.text("id");
    if LINK_SUFFIXES.iter().any(|end| resource_type.ends_with(end)) {
        // A transit gateway attachment is an object in its own right, and holds subnets.
        let is_object = resource_type.ends_with("_attachment");
        let own = id.filter(|id| is_object && id.starts_with("tgw-attach-"));
        // Terraform makes this table the main one again, and AWS then deletes it with the VPC.
        let original = attributes.text("original_route_table_id");
        return own.into_iter().chain(original).collect();
    }
    let mut ids = BTreeSet::new();
    let mut names = vec!["arn", "security_group_rule_id", "spot_instance_id"];
    if let Some(named) =
        names_in_state().find(|named| named.resource_types.contains(&resource_type))
    {
        names.extend(named.attributes);
    } else {
        // A role or a cluster has its name for an id, and must not shield a profile of that name.
        ids.extend(id.filter(|id| id.starts_with("arn:") || is_aws_id(id)));
    }
    ids.extend(names.into_iter().filter_map(|name| attributes.text(name)));
    ids.into_iter().collect()
}

fn location(attributes: &Attributes) -> Location {
    let arn = attributes.text("arn").unwrap_or_default();
    let field = |index| {
        let field = arn.split(':').nth(index)?;
        (!field.is_empty()).then(|| field.to_owned())
    };
    Location {
        region: field(3).or_else(|| attributes.text("region")),
        account_id: field(4),
    }
}

fn strings(list: &Value) -> BTreeSet<String> {
    list.as_array()
        .into_iter()
        .flatten()
        .filter_map(Value::as_str)
        .filter(|text| !text.trim().is_empty())
        .map(str::to_owned)
        .collect()
}
