//! The AWS services that put network interfaces in a VPC: how to tell each one's interfaces, which
//! Terraform resources make them, and how to be rid of them. This explains blockers, and never proves
//! that anything is the cluster's.

use super::aws::{Group, Interface};
use super::object::Object;

#[derive(Debug, PartialEq)]
pub struct Service {
    pub name: &'static str,
    /// How its interfaces' descriptions start.
    descriptions: &'static [&'static str],
    /// Its interface types, in lower case and without underscores.
    types: &'static [&'static str],
    /// The name of the security group that it makes for its interfaces, if it does.
    pub own_group: Option<&'static str>,
    pub id: Id,
    pub resource_types: &'static [&'static str],
    pub cure: Cure,
    /// Kubernetes or a person makes one as often as Terraform does, so even a guard mentions it.
    pub is_notable: bool,
}

/// What an interface's description says of the resource behind it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Id {
    Nothing,
    /// The rest of it is a name, which state may know in another form.
    Label,
    /// The rest of it is the name that state has.
    Name,
    /// The word with this prefix is the id that state has.
    Word(&'static str),
}

/// Advice, and the command that ends it. `{id}` and `{vpc}` in a command are filled in.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Cure {
    /// Delete the resource, or move it.
    Usual,
    Say(&'static str),
    /// The command only reads, and finds the resource.
    Find(&'static str, &'static str),
    /// The command frees the interface, and loses as little as it can.
    Free(&'static str, &'static str),
}

#[derive(Clone, Debug, PartialEq)]
pub struct ServiceOwner {
    pub service: &'static Service,
    /// The function, gateway or other resource, where the description names it.
    pub resource: Option<String>,
}

pub const BALANCER_PREFIX: &str = "ELB ";
pub const ACCELERATOR: &str = "Global Accelerator";

const USUAL: Service = Service {
    name: "",
    descriptions: &[],
    types: &[],
    own_group: None,
    id: Id::Nothing,
    resource_types: &[],
    cure: Cure::Usual,
    is_notable: false,
};

/// AWS does not document its description, so `owner` looks for the word "FSx" anywhere in it.
const FILE_SYSTEM: Service = Service {
    name: "FSx file system",
    id: Id::Word("fs-"),
    resource_types: &[
        "aws_fsx_lustre_file_system",
        "aws_fsx_ontap_file_system",
        "aws_fsx_openzfs_file_system",
        "aws_fsx_windows_file_system",
    ],
    cure: Cure::Say(
        "Delete the file system, if its data may go. One that the CSI driver made goes with its PVC, while the cluster lives.",
    ),
    is_notable: true,
    ..USUAL
};

/// Its interfaces are those of VPC endpoints, which only their tags tell from others.
const FIREWALL: Service = Service {
    name: "Network Firewall",
    id: Id::Name,
    resource_types: &["aws_networkfirewall_firewall"],
    cure: Cure::Find(
        "Delete the firewall, if no traffic needs it. This finds it: ",
        "aws network-firewall list-firewalls --vpc-ids {vpc}",
    ),
    ..USUAL
};

/// The first whose description fits wins, and then the first whose type does.
#[rustfmt::skip]
pub static SERVICES: &[Service] = &[
    Service { name: "load balancer", descriptions: &[BALANCER_PREFIX], id: Id::Label, ..USUAL },
    Service {
        name: "NAT gateway", descriptions: &["Interface for NAT Gateway "], types: &["natgateway"],
        id: Id::Word("nat-"), resource_types: &["aws_nat_gateway"],
        cure: Cure::Free("If nothing reaches the internet through it any more: ", "aws ec2 delete-nat-gateway --nat-gateway-id {id}"),
        ..USUAL
    },
    Service {
        name: "VPC endpoint", descriptions: &["VPC Endpoint Interface "], types: &["vpcendpoint", "gatewayloadbalancerendpoint"],
        id: Id::Word("vpce-"), resource_types: &["aws_vpc_endpoint"],
        cure: Cure::Free("If nothing uses it any more: ", "aws ec2 delete-vpc-endpoints --vpc-endpoint-ids {id}"),
        ..USUAL
    },
    Service {
        name: "Lambda function", descriptions: &["AWS Lambda VPC ENI-"], types: &["lambda"],
        id: Id::Name, resource_types: &["aws_lambda_function"],
        cure: Cure::Free(
            "Take the function out of the VPC. Lambda frees the interface within about 20 minutes: ",
            "aws lambda update-function-configuration --function-name {id} --vpc-config SubnetIds=[],SecurityGroupIds=[]",
        ),
        ..USUAL
    },
    Service { name: "Lambda function", descriptions: &["AWS Lambda VPC ENI"], resource_types: &["aws_lambda_function"], ..USUAL },
    Service {
        name: "RDS database", descriptions: &["RDSNetworkInterface"],
        resource_types: &["aws_db_instance", "aws_rds_cluster", "aws_docdb_cluster", "aws_neptune_cluster"],
        cure: Cure::Find(
            "Move the database, or delete it with a final snapshot. This finds it: ",
            "aws rds describe-db-instances --query DBInstances[?DBSubnetGroup.VpcId=='{vpc}'].DBInstanceIdentifier",
        ),
        ..USUAL
    },
    Service { name: "RDS proxy", descriptions: &["Network interface for DBProxy "], id: Id::Label, resource_types: &["aws_db_proxy", "aws_db_proxy_endpoint"], ..USUAL },
    Service {
        name: "EFS mount target", descriptions: &["EFS mount target for "], types: &["efs"],
        id: Id::Word("fsmt-"), resource_types: &["aws_efs_mount_target"],
        cure: Cure::Free("Delete the mount target. The files stay: ", "aws efs delete-mount-target --mount-target-id {id}"),
        ..USUAL
    },
    FILE_SYSTEM,
    Service { name: "ElastiCache cluster", descriptions: &["ElastiCache"], id: Id::Label, resource_types: &["aws_elasticache_cluster", "aws_elasticache_replication_group"], ..USUAL },
    Service {
        name: "transit gateway attachment", descriptions: &["Network Interface for Transit Gateway Attachment "], types: &["transitgateway"],
        id: Id::Word("tgw-attach-"), resource_types: &["aws_ec2_transit_gateway_vpc_attachment"],
        cure: Cure::Free("This cuts the VPC off from the transit gateway's networks: ", "aws ec2 delete-transit-gateway-vpc-attachment --transit-gateway-attachment-id {id}"),
        ..USUAL
    },
    Service {
        name: "Route 53 Resolver endpoint", descriptions: &["Route 53 Resolver: "],
        id: Id::Word("rslvr-"), resource_types: &["aws_route53_resolver_endpoint"],
        cure: Cure::Free("If no other network resolves names through it: ", "aws route53resolver delete-resolver-endpoint --resolver-endpoint-id {id}"),
        ..USUAL
    },
    Service {
        name: "Client VPN endpoint", descriptions: &["ClientVPN Endpoint"],
        id: Id::Word("cvpn-endpoint-"), resource_types: &["aws_ec2_client_vpn_network_association"],
        cure: Cure::Find(
            "Disassociate it from this VPC's subnets, which cuts its users off. This finds the associations: ",
            "aws ec2 describe-client-vpn-target-networks --client-vpn-endpoint-id {id}",
        ),
        ..USUAL
    },
    Service { name: "ECS task", descriptions: &["arn:aws:ecs:", "arn:aws-us-gov:ecs:", "arn:aws-cn:ecs:"], resource_types: &["aws_ecs_service"], ..USUAL },
    Service { name: "directory", descriptions: &["AWS created network interface for directory "], id: Id::Word("d-"), resource_types: &["aws_directory_service_directory"], ..USUAL },
    Service { name: "Redshift cluster", descriptions: &["RedshiftNetworkInterface"], resource_types: &["aws_redshift_cluster"], ..USUAL },
    Service { name: "DMS replication instance", descriptions: &["DMSNetworkInterface"], resource_types: &["aws_dms_replication_instance"], ..USUAL },
    Service { name: "DAX cluster", descriptions: &["DAX"], resource_types: &["aws_dax_cluster"], ..USUAL },
    Service { name: "EMR cluster", descriptions: &["AWS ElasticMapReduce"], resource_types: &["aws_emr_cluster"], ..USUAL },
    Service { name: "API Gateway VPC link", descriptions: &["ENI managed by APIGateway"], types: &["apigatewaymanaged"], resource_types: &["aws_apigatewayv2_vpc_link"], ..USUAL },
    Service { name: "CloudHSM cluster", descriptions: &["CloudHsm ENI"], resource_types: &["aws_cloudhsm_v2_hsm"], ..USUAL },
    Service { name: "EKS cluster", descriptions: &["Amazon EKS "], id: Id::Name, resource_types: &["aws_eks_cluster"], ..USUAL },
    Service { name: ACCELERATOR, types: &["globalacceleratormanaged"], own_group: Some("GlobalAccelerator"), resource_types: &["aws_globalaccelerator_endpoint_group"], ..USUAL },
    Service {
        name: "EC2 Instance Connect endpoint", types: &["ec2instanceconnectendpoint"], resource_types: &["aws_ec2_instance_connect_endpoint"],
        cure: Cure::Find("Delete the endpoint. This finds it: ", "aws ec2 describe-instance-connect-endpoints --filters Name=vpc-id,Values={vpc}"),
        ..USUAL
    },
    Service {
        name: "CloudFront VPC origin", types: &["cloudfrontmanaged"], own_group: Some("CloudFront-VPCOrigins-Service-SG"),
        resource_types: &["aws_cloudfront_vpc_origin"], is_notable: true,
        cure: Cure::Find("Take the VPC origin out of its distribution, which may be a live site, and delete it. This finds it: ", "aws cloudfront list-vpc-origins"),
        ..USUAL
    },
    Service {
        name: "Prometheus scraper", types: &["ampcollector"], resource_types: &["aws_prometheus_scraper"], is_notable: true,
        cure: Cure::Find("Delete the scraper. Its workspace and metrics stay. This finds it: ", "aws amp list-scrapers"),
        ..USUAL
    },
];

pub fn owner(interface: &Interface) -> Option<ServiceOwner> {
    let description = &interface.description;
    let described = SERVICES.iter().find_map(|service| {
        let mut starts = service.descriptions.iter();
        Some(service.owning(starts.find_map(|start| description.strip_prefix(start))?))
    });
    let file_system = || {
        let is_fsx = words(description).any(|word| word.eq_ignore_ascii_case("fsx"));
        (is_fsx && interface.instance_id().is_none()).then(|| FILE_SYSTEM.owning(description))
    };
    described.or_else(file_system).or_else(|| {
        // AWS spells both `natGateway` and `nat_gateway`.
        let own = interface
            .interface_type
            .replace('_', "")
            .to_ascii_lowercase();
        let service = SERVICES
            .iter()
            .find(|it| it.types.contains(&own.as_str()))?;
        Some(service.owning(""))
    })
}

/// The service that made a security group for its own interfaces.
pub fn owner_of_group(group: &Group) -> Option<ServiceOwner> {
    let service = SERVICES
        .iter()
        .find(|it| it.own_group == Some(&group.name))?;
    Some(service.owning(""))
}

impl Service {
    /// `text` is what a description says after the words that all of this service's share.
    fn owning(&'static self, text: &str) -> ServiceOwner {
        let resource = match self.id {
            Id::Nothing => None,
            Id::Label => Some(text.trim()),
            Id::Name => Some(without_uuid(text.trim())),
            Id::Word(prefix) => words(text).find(|word| word.starts_with(prefix)),
        };
        ServiceOwner {
            service: self,
            resource: resource.filter(|it| !it.is_empty()).map(str::to_owned),
        }
    }
}

impl ServiceOwner {
    /// The firewall, if this is one of its endpoints.
    pub fn or_firewall(self, network: &[Object]) -> Self {
        let endpoint = network
            .iter()
            .find(|it| Some(it.id()) == self.resource.as_deref());
        let firewall = endpoint
            .filter(|it| it.tag("AWSNetworkFirewallManaged").is_some())
            .and_then(|it| it.tag("Firewall")?.rsplit('/').next());
        firewall.map_or(self, |name| FIREWALL.owning(name))
    }

    /// The id or name under which state would have it.
    pub fn id_in_state(&self) -> Option<&str> {
        self.resource
            .as_deref()
            .filter(|_| self.service.id != Id::Label)
    }
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric() && c != '-')
}

/// Strips the UUID that Lambda may add to a function's name in an ENI's description.
fn without_uuid(name: &str) -> &str {
    const DASH_AND_UUID: usize = 37;
    let split = name
        .len()
        .checked_sub(DASH_AND_UUID)
        .and_then(|at| name.split_at_checked(at));
    match split {
        Some((function, tail)) if tail.split('-').map(str::len).eq([0, 8, 4, 4, 4, 12]) => function,
        _ => name,
    }
}
