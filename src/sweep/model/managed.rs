//! What Terraform state manages, and which of that Terraform is about to delete.

use std::collections::{BTreeMap, BTreeSet};

/// Resource types whose delete detaches the objects that they refer to, even those that are not in state.
pub const LINK_TYPES: [&str; 4] = [
    "aws_internet_gateway_attachment",
    "aws_vpc_peering_connection_accepter",
    "aws_vpc_security_group_vpc_association",
    "aws_vpn_gateway_attachment",
];

/// It is empty where there is no state to read, as in a guard.
#[derive(Clone, Debug, Default)]
pub struct Managed {
    /// By id or ARN.
    pub addresses: BTreeMap<String, String>,
    /// The ids that the plan does not delete. With no plan, a whole destroy is assumed.
    pub not_deleted: BTreeSet<String>,
    /// The address of each resource that Terraform deletes, with the ids that it refers to, such as its subnets.
    /// Addresses repeat: in merged states, and for a deposed object.
    pub ties: Vec<(String, BTreeSet<String>)>,
    /// For each id that a surviving resource refers to, that resource's address.
    pub users: BTreeMap<String, String>,
}

impl Managed {
    pub fn address(&self, id: &str) -> Option<&str> {
        self.addresses.get(id).map(String::as_str)
    }

    /// Terraform never deletes a default VPC, subnet or group. It only forgets them.
    pub fn deletes(&self, id: &str) -> bool {
        let is_default = |address: &str| {
            address
                .split('.')
                .any(|part| part.starts_with("aws_default_"))
        };
        self.address(id)
            .is_some_and(|address| !is_default(address) && !self.not_deleted.contains(id))
    }

    pub fn deletes_anything(&self) -> bool {
        self.addresses.len() > self.not_deleted.len()
    }
}
