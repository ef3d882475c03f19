//! What is particular to each kind of object: its spec, its claim, and what holds it.

pub mod adoption;
pub mod case;
pub mod claim;
mod cluster_part;
mod instance;
mod instance_profile;
mod key_pair;
mod launch_template;
mod load_balancer;
pub mod network {
    pub(super) mod acl;
    pub mod common;
    pub(super) mod endpoint;
    pub(super) mod gateways;
    pub mod group_association;
    pub(super) mod nat_gateway;
    pub(super) mod peering;

    pub(super) mod route_table;
    pub(super) mod subnet;
    pub(super) mod vpc;
}
mod network_interface;
mod security_group;
mod security_group_rule;
pub mod spec;
mod target_group;
mod volume;
mod without_vpc;

use super::model::Kind;
use crate::sweep::model::Options;
use spec::{NamesInState, Place, Removal, Search, Spec};

/// These may block a VPC's deletion too. AWS does not document that, and only the job that deletes a network lists them.
pub const UNLISTED_HOLDERS: &[&str] = &["VPC Lattice associations"];

impl Kind {
    pub fn spec(self) -> &'static Spec {
        match self {
            Self::NodeGroup => &cluster_part::NODE_GROUP,
            Self::FargateProfile => &cluster_part::FARGATE_PROFILE,
            Self::Instance => &instance::SPEC,
            Self::LoadBalancer => &load_balancer::SPEC,
            Self::TargetGroup => &target_group::SPEC,
            Self::NetworkInterface => &network_interface::SPEC,
            Self::SecurityGroupRule => &security_group_rule::SPEC,
            Self::SecurityGroupVpcAssociation => &network::group_association::SPEC,
            Self::SecurityGroup => &security_group::SPEC,
            Self::LaunchTemplate => &launch_template::SPEC,
            Self::InstanceProfile => &instance_profile::SPEC,
            Self::Volume => &volume::SPEC,
            Self::KeyPair => &key_pair::SPEC,
            Self::NatGateway => &network::nat_gateway::SPEC,
            Self::ElasticIp => &network::nat_gateway::ADDRESS,
            Self::VpcEndpoint => &network::endpoint::SPEC,
            Self::Subnet => &network::subnet::SPEC,
            Self::RouteTable => &network::route_table::SPEC,
            Self::NetworkAcl => &network::acl::SPEC,
            Self::InternetGateway => &network::gateways::INTERNET,
            Self::EgressOnlyInternetGateway => &network::gateways::EGRESS_ONLY,
            Self::CarrierGateway => &network::gateways::CARRIER,
            Self::VpnGateway => &network::gateways::VPN,
            Self::PeeringConnection => &network::peering::SPEC,
            Self::Vpc => &network::vpc::SPEC,
        }
    }

    /// The kind's name in `also_remove`. Load balancers go by default, so theirs turns on only the custom-named ones.
    pub fn plural(self) -> String {
        match self {
            Self::LoadBalancer => "custom_named_balancers".to_owned(),
            _ if self.spec().removal == Removal::WithNetwork => "network".to_owned(),
            _ => format!("{}s", self.name()),
        }
    }

    /// Those that `also_remove` can name.
    pub fn optional() -> impl Iterator<Item = Self> {
        let opt_in = Self::all().filter(|kind| kind.spec().removal == Removal::OptIn);
        opt_in.chain([Self::LoadBalancer])
    }

    /// Those that only `destroy` can turn on.
    pub fn needing_plan() -> impl Iterator<Item = Self> {
        Self::all().filter(|kind| kind.spec().removal == Removal::WithCluster)
    }

    pub fn network() -> impl Iterator<Item = Self> {
        Self::all().filter(|kind| kind.spec().is_network())
    }

    pub fn without_vpc() -> impl Iterator<Item = (Self, &'static Search)> {
        Self::all().filter_map(|kind| match &kind.spec().place {
            Place::Vpc | Place::Network(_) | Place::Cluster => None,
            Place::NoVpc(search) => Some((kind, search)),
        })
    }
}

impl Options {
    pub fn removes(&self, kind: Kind) -> bool {
        match kind.spec().removal {
            Removal::Default => true,
            Removal::OptIn | Removal::WithCluster => self.also_remove.contains(&kind),
            Removal::WithNetwork => self.network.is_some(),
            Removal::Never => false,
        }
    }
}

/// How state names the objects that it does not know by an EC2 id or an ARN.
pub fn names_in_state() -> impl Iterator<Item = &'static NamesInState> {
    Kind::all().filter_map(|kind| kind.spec().names_in_state.as_ref())
}
