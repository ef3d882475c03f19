//! The parts of a VPC's network, what holds each of them, and how long they take to go.

use super::calls::ApiError;
use super::world::{ACCOUNT, Aws, REGION};
use crate::sweep::model::{Condition, ErrorKind, Kind, NetworkObject};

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

pub struct Nat {
    pub gateway: String,
    pub address: String,
}

impl Aws {
    /// With a subnet and an internet gateway, whose ids follow from the VPC's.
    pub(super) fn add_vpc(&mut self, vpc: &str) {
        for (kind, prefix) in [
            (Kind::Vpc, "vpc"),
            (Kind::Subnet, "subnet"),
            (Kind::InternetGateway, "igw"),
        ] {
            let mut part =
                NetworkObject::new(kind, vpc.replace("vpc", prefix), Some(vpc.to_owned()));
            part.owner_id = (kind != Kind::InternetGateway).then(|| ACCOUNT.to_owned());
            self.network.put(&part.id.clone(), part);
        }
    }

    /// A peering connection is another account's pending request.
    pub fn network_part(&mut self, vpc: &str, (kind, prefix): (Kind, &str)) -> String {
        let id = self.new_id(prefix);
        let mut part = NetworkObject::new(kind, id.clone(), Some(vpc.to_owned()));
        match kind {
            Kind::PeeringConnection => part.condition = Condition::AwaitsAcceptance,
            Kind::VpcEndpoint | Kind::NatGateway => part.created = Some(self.timestamp()),
            _ => {}
        }
        self.network.put(&id, part);
        id
    }

    pub fn accepted_peering(&mut self, vpc: &str) -> String {
        let id = self.network_part(vpc, (Kind::PeeringConnection, "pcx"));
        self.network.edit(&id, |it| it.condition = Condition::Usual);
        id
    }

    /// A route table or an ACL that the VPC's subnet uses.
    pub fn associated_part(&mut self, vpc: &str, kind: (Kind, &str)) -> String {
        let id = self.network_part(vpc, kind);
        self.network
            .edit(&id, |it| it.linked = [vpc.replace("vpc", "subnet")].into());
        id
    }

    /// Of the gateway type, which has no interface.
    pub fn endpoint(&mut self, vpc: &str, service: &str) -> String {
        let id = self.network_part(vpc, (Kind::VpcEndpoint, "vpce"));
        self.network.edit(&id, |it| {
            it.name = Some(format!("com.amazonaws.{REGION}.{service}"))
        });
        id
    }

    pub fn interface_endpoint(&mut self, vpc: &str, service: &str, group: &str) -> String {
        let id = self.endpoint(vpc, service);
        self.service_interface(
            vpc,
            &format!("VPC Endpoint Interface {id}"),
            "vpc_endpoint",
            &[group],
        );
        id
    }

    /// The gateway and its address both have the `Name`, as the common VPC module gives them.
    pub fn nat_gateway(&mut self, vpc: &str, name: &str) -> Nat {
        let gateway = self.network_part(vpc, (Kind::NatGateway, "nat"));
        let description = format!("Interface for NAT Gateway {gateway}");
        let interface = self.service_interface(vpc, &description, "nat_gateway", &[]);
        let address = self.elastic_ip();
        self.network
            .edit(&address, |it| it.linked = [interface.clone()].into());
        self.network
            .edit(&gateway, |it| it.linked = [address.clone()].into());
        let public_ip = self.network[&address].name.clone();
        self.interfaces
            .edit(&interface, |it| it.public_ip = public_ip);
        for id in [&gateway, &address] {
            self.tag(id, "Name", name);
        }
        Nat { gateway, address }
    }

    /// Associated with nothing.
    pub fn elastic_ip(&mut self) -> String {
        let id = self.new_id("eipalloc");
        let mut address = NetworkObject::new(Kind::ElasticIp, id.clone(), None);
        address.name = Some(format!("198.51.100.{}", self.next_serial() % 256));
        self.network.put(&id, address);
        id
    }

    /// Lets `other_vpc` use the group too.
    pub fn associate(&mut self, group: &str, other_vpc: &str) -> String {
        let id = format!("{group},{other_vpc}");
        let association = NetworkObject::new(
            Kind::SecurityGroupVpcAssociation,
            id.clone(),
            Some(other_vpc.to_owned()),
        );
        self.network.put(&id, association);
        id
    }

    pub(super) fn is_associated(&self, group: &str) -> bool {
        self.network
            .values()
            .any(|it| it.id.starts_with(&format!("{group},")))
    }

    /// As if Terraform had deleted them.
    pub fn remove_network(&mut self, is_gone: impl Fn(Kind) -> bool) {
        let gone = self.network.values().filter(|it| is_gone(it.kind));
        for id in Vec::from_iter(gone.map(|it| it.id.clone())) {
            self.network.take(&id);
        }
    }

    /// The parts for which DeleteVpc gives `DependencyViolation`. An accepted peering goes with the VPC.
    pub fn parts_holding(&self, vpc: &str) -> impl Iterator<Item = &NetworkObject> {
        self.network.linked_to(vpc).filter(|it| match it.kind {
            Kind::Vpc | Kind::SecurityGroupVpcAssociation => false,
            Kind::PeeringConnection => it.condition == Condition::AwaitsAcceptance,
            _ => it.condition != Condition::Default,
        })
    }

    /// It is `deleting` for a while. Its interface, and with that its address's association, lasts longer.
    pub(super) fn delete_nat_gateway(&mut self, id: &str) {
        if self.network[id].condition == Condition::Deleting {
            return;
        }
        self.network
            .edit(id, |it| it.condition = Condition::Deleting);
        let id = id.to_owned();
        self.after_delay(self.delays.nat_deletion, move |aws| {
            let addresses = aws.network.take(&id).unwrap().linked;
            aws.release_interfaces(format!("Interface for NAT Gateway {id}"), addresses);
        });
    }

    /// An id that fails does not stop the others.
    pub(super) fn delete_endpoints(&mut self, ids: &[String]) -> Result<(), ApiError> {
        let mut result = Ok(());
        for id in ids {
            match self.network.take(id) {
                Some(_) => self
                    .release_interfaces(format!("VPC Endpoint Interface {id}"), Default::default()),
                None => {
                    result = Err((
                        ErrorKind::NotFound,
                        "InvalidVpcEndpoint.NotFound".to_owned(),
                    ))
                }
            }
        }
        result
    }

    fn release_interfaces(
        &mut self,
        description: String,
        addresses: std::collections::BTreeSet<String>,
    ) {
        self.after_delay(self.delays.release, move |aws| {
            for id in Vec::from_iter(
                aws.interfaces
                    .linked_to(&description)
                    .map(|it| it.id.clone()),
            ) {
                aws.remove(&id);
                for address in &addresses {
                    aws.network
                        .edit(address, |it| it.linked.retain(|user| *user != id));
                }
            }
        });
    }

    pub(super) fn delete_subnet(&mut self, id: &str) {
        let vpc = self.network.take(id).and_then(|it| it.vpc_id).unwrap();
        for part in Vec::from_iter(self.network.linked_to(&vpc).map(|it| it.id.clone())) {
            self.network
                .edit(&part, |it| it.linked.retain(|subnet| subnet != id));
        }
    }

    /// Its default group and its accepted peering connections go with it, unasked.
    pub(super) fn delete_vpc(&mut self, vpc: &str) {
        let groups = self
            .groups
            .values()
            .filter(|it| it.vpc_id == vpc)
            .map(|it| &it.id);
        let parts = self.network.linked_to(vpc).map(|it| &it.id);
        for id in Vec::from_iter(groups.chain(parts).cloned()) {
            self.remove(&id);
        }
    }
}
