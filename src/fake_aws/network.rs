//! The parts of a VPC's network, and which of them make AWS refuse Terraform's deletes.

use super::world::{Aws, REGION};
use crate::sweep::model::{Kind, NetworkObject, Tags};

/// Each with the prefix of its ids. None of them has an interface.
pub const VPC_HOLDERS: [(Kind, &str); 7] = [
    (Kind::VpcEndpoint, "vpce"),
    (Kind::RouteTable, "rtb"),
    (Kind::NetworkAcl, "acl"),
    (Kind::EgressOnlyInternetGateway, "eigw"),
    (Kind::CarrierGateway, "cagw"),
    (Kind::VpnGateway, "vgw"),
    (Kind::PeeringConnection, "pcx"),
];

impl Aws {
    /// A peering connection is another account's pending request.
    pub fn network_part(&mut self, vpc: &str, (kind, prefix): (Kind, &str)) -> &mut NetworkObject {
        let id = self.new_id(prefix);
        self.network.push(NetworkObject {
            kind,
            id,
            name: None,
            vpc_id: Some(vpc.to_owned()),
            subnet_ids: Default::default(),
            is_pending: kind == Kind::PeeringConnection,
            tags: Tags::new(),
        });
        self.network.last_mut().unwrap()
    }

    /// Of the gateway type, which has no interface.
    pub fn endpoint(&mut self, vpc: &str, service: &str) -> String {
        let endpoint = self.network_part(vpc, (Kind::VpcEndpoint, "vpce"));
        endpoint.name = Some(format!("com.amazonaws.{REGION}.{service}"));
        endpoint.id.clone()
    }

    /// Lets `other_vpc` use the group too.
    pub fn associate(&mut self, group: &str, other_vpc: &str) -> &mut NetworkObject {
        let association = self.network_part(other_vpc, (Kind::SecurityGroupVpcAssociation, ""));
        association.id = format!("{group},{other_vpc}");
        association
    }

    pub(super) fn is_associated(&self, group: &str) -> bool {
        self.network
            .iter()
            .any(|it| it.id.starts_with(&format!("{group},")))
    }

    /// The parts for which DeleteVpc gives `DependencyViolation`. An accepted peering goes with the VPC.
    pub fn parts_holding(&self, vpc: &str) -> impl Iterator<Item = &NetworkObject> {
        let inside = self
            .network
            .iter()
            .filter(move |it| it.vpc_id.as_deref() == Some(vpc));
        inside.filter(|it| match it.kind {
            Kind::Vpc | Kind::SecurityGroupVpcAssociation => false,
            Kind::PeeringConnection => it.is_pending,
            _ => true,
        })
    }
}
