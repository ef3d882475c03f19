//! A whole network as the common VPC module builds it, and all that can keep it from being removed.

use std::collections::BTreeSet;

use super::{Aws, Eks, OTHER_VPC};
use crate::sweep::model::{ApiCall, Condition, Kind, Referrer, Resident};

/// Adds something to the dead cluster's VPC, and returns words that the reason must have.
pub type Tenant = fn(&mut Aws, &Eks) -> String;

fn subnet(eks: &Eks) -> String {
    eks.vpc.replace("vpc", "subnet")
}

/// Each uses the network, or says that someone else has a claim on it.
pub const TENANTS: [Tenant; 29] = [
    |aws, eks| aws.service_interface(&eks.vpc, "RDSNetworkInterface", "interface", &[]),
    |aws, eks| aws.service_interface(&eks.vpc, "AWS Lambda VPC ENI-report", "lambda", &[]),
    |aws, eks| {
        aws.service_interface(
            &eks.vpc,
            "Interface for NAT Gateway nat-0ffffffffffffffff",
            "interface",
            &[],
        )
    },
    |aws, eks| aws.interface(&eks.vpc, "kept for its address", &[]),
    |aws, eks| aws.instance(&eks.vpc, &[]),
    |aws, eks| aws.target_group(&eks.vpc, "by-hand", None),
    |aws, eks| aws.accepted_peering(&eks.vpc),
    |aws, eks| aws.network_part(&eks.vpc, (Kind::PeeringConnection, "pcx")),
    |aws, eks| aws.network_part(&eks.vpc, (Kind::VpnGateway, "vgw")),
    |aws, eks| aws.network_part(&eks.vpc, (Kind::CarrierGateway, "cagw")),
    |aws, eks| aws.associate(&eks.node_group, OTHER_VPC),
    |aws, eks| {
        let id = aws.endpoint(&eks.vpc, "firewall");
        aws.network
            .edit(&id, |it| it.condition = Condition::ServiceManaged);
        id
    },
    |aws, eks| {
        let name = aws.scaling_group(eks);
        aws.scaling_groups.edit(&name, |it| it.tags.clear());
        name
    },
    |aws, eks| aws.cluster_in(&eks.vpc, "neighbour").name,
    |aws, eks| {
        // EKS has only just begun to create it.
        let new = aws.cluster_in(&eks.vpc, "newcomer");
        aws.clusters
            .edit(&new.name, |it| it.status = "CREATING".to_owned());
        for id in new
            .control_plane
            .iter()
            .chain([&new.cluster_group, &new.node_group])
        {
            aws.remove(id);
        }
        new.name
    },
    |aws, eks| {
        aws.tag(&subnet(eks), "kubernetes.io/cluster/asleep", "shared");
        "asleep".to_owned()
    },
    |aws, eks| {
        aws.tag(&subnet(eks), "cleanup-guard/keep", "true");
        subnet(eks)
    },
    |aws, eks| {
        aws.tag(&eks.vpc, "aws:cloudformation:stack-name", "network");
        "CloudFormation".to_owned()
    },
    |aws, eks| {
        aws.network.edit(&subnet(eks), |it| {
            it.owner_id = Some("999999999999".to_owned())
        });
        subnet(eks)
    },
    |aws, eks| {
        let main = aws.network_part(&eks.vpc, (Kind::RouteTable, "rtb"));
        aws.network
            .edit(&main, |it| it.condition = Condition::Default);
        aws.tag(&main, "cleanup-guard/keep", "true");
        main
    },
    |aws, eks| {
        aws.tag(&subnet(eks), "karpenter.sh/discovery", "next");
        "next".to_owned()
    },
    |aws, eks| {
        let group = aws.group(&eks.vpc, "search", "");
        aws.tag(
            &group,
            "crossplane-kind",
            "securitygroup.ec2.aws.upbound.io",
        );
        "Crossplane".to_owned()
    },
    |aws, eks| aws.referrer(ApiCall::GetShareAssociations, "to-team-b", &subnet(eks)),
    |aws, eks| {
        aws.referrer(
            ApiCall::GetShareAssociations,
            "shared-group",
            &eks.node_group,
        )
    },
    |aws, eks| aws.referrer(ApiCall::ListLatticeAssociations, "snva", &eks.vpc),
    |aws, eks| aws.referrer(ApiCall::ListFunctions, "yearly-report", &subnet(eks)),
    |aws, eks| aws.referrer(ApiCall::DescribeEcsServices, "night-shift", &subnet(eks)),
    |aws, eks| aws.referrer(ApiCall::DescribeBatchEnvironments, "render", &subnet(eks)),
    |aws, eks| aws.referrer(ApiCall::GetBuildProjects, "migrations", &eks.node_group),
];

impl Aws {
    /// Another service's resource whose settings name `part`, and which has no interface. `api_call` gives those settings.
    pub fn referrer(&mut self, api_call: ApiCall, name: &str, part: &str) -> String {
        let name = format!("{name}-{}", self.referrers.values().count());
        let resident = match api_call {
            ApiCall::GetShareAssociations => Resident::Share(name.clone()),
            ApiCall::ListLatticeAssociations => Resident::LatticeAssociation(name.clone()),
            _ => Resident::Workload {
                noun: "job",
                name: name.clone(),
            },
        };
        let ids = [part.to_owned()].into();
        self.referrers
            .put(&name, (api_call, Referrer { resident, ids }));
        name
    }

    /// Gives a cluster's VPC the tag `Env=ci` and one of every part. Returns all that goes with the VPC.
    pub fn whole_network(&mut self, eks: &Eks, nat_gateways: usize) -> BTreeSet<String> {
        let vpc = &eks.vpc;
        self.tag(vpc, "Env", "ci");
        let addresses = Vec::from_iter((0..nat_gateways).map(|zone| {
            self.nat_gateway(vpc, &format!("{}-{zone}", eks.name))
                .address
        }));
        self.group(vpc, "default", "default VPC security group");
        let of_endpoints = self.group(vpc, "endpoints", "Managed by Terraform");
        self.rule(&of_endpoints, &eks.node_group);
        self.rule(&eks.node_group, &of_endpoints);
        self.rule(&eks.node_group, &eks.node_group);
        self.interface_endpoint(vpc, "ecr.api", &of_endpoints);
        self.endpoint(vpc, "s3");
        self.associated_part(vpc, (Kind::RouteTable, "rtb"));
        self.associated_part(vpc, (Kind::NetworkAcl, "acl"));
        self.network_part(vpc, (Kind::EgressOnlyInternetGateway, "eigw"));
        let main = self.network_part(vpc, (Kind::RouteTable, "rtb"));
        self.network
            .edit(&main, |it| it.condition = Condition::Default);
        self.all_in(vpc).into_iter().chain(addresses).collect()
    }

    /// The VPC, its parts, its groups and its interfaces.
    pub fn all_in(&self, vpc: &str) -> BTreeSet<String> {
        let parts = self.network.linked_to(vpc).map(|it| &it.id);
        let groups = self
            .groups
            .values()
            .filter(|it| it.vpc_id == vpc)
            .map(|it| &it.id);
        let interfaces = self
            .interfaces
            .values()
            .filter(|it| it.vpc_id == vpc)
            .map(|it| &it.id);
        parts.chain(groups).chain(interfaces).cloned().collect()
    }
}
