//! Names the AWS service behind an interface. It explains blockers and never proves ownership.

use super::aws::Interface;

#[derive(Clone, Debug, PartialEq)]
pub struct ServiceOwner {
    /// Such as "Lambda function".
    pub service: &'static str,
    /// The function, gateway or other resource, where the description names it.
    pub resource: Option<String>,
}

pub const BALANCER_PREFIX: &str = "ELB ";
const LAMBDA: &str = "Lambda function";

/// Description prefix, service, and whether the rest of the description names the resource.
const BY_DESCRIPTION: [(&str, &str, bool); 22] = [
    (BALANCER_PREFIX, "load balancer", true),
    ("Interface for NAT Gateway ", "NAT gateway", true),
    ("VPC Endpoint Interface ", "VPC endpoint", true),
    ("AWS Lambda VPC ENI-", LAMBDA, true),
    ("AWS Lambda VPC ENI", LAMBDA, false),
    ("RDSNetworkInterface", "RDS database", false),
    ("Network interface for DBProxy ", "RDS proxy", true),
    ("EFS mount target for ", "EFS file system", true),
    ("ElastiCache", "ElastiCache cluster", true),
    (
        "Network Interface for Transit Gateway Attachment ",
        "transit gateway attachment",
        true,
    ),
    ("Route 53 Resolver: ", "Route 53 Resolver endpoint", true),
    ("arn:aws:ecs:", "ECS task", false),
    ("arn:aws-us-gov:ecs:", "ECS task", false),
    ("arn:aws-cn:ecs:", "ECS task", false),
    (
        "AWS created network interface for directory ",
        "directory",
        true,
    ),
    ("RedshiftNetworkInterface", "Redshift cluster", false),
    ("DMSNetworkInterface", "DMS replication instance", false),
    ("DAX", "DAX cluster", false),
    ("AWS ElasticMapReduce", "EMR cluster", false),
    ("ENI managed by APIGateway", "API Gateway VPC link", false),
    ("CloudHsm ENI", "CloudHSM cluster", false),
    ("Amazon EKS ", "EKS cluster", true),
];

/// Compared without case or underscores: AWS spells both `natGateway` and `nat_gateway`.
const BY_TYPE: [(&str, &str); 9] = [
    ("globalacceleratormanaged", "Global Accelerator"),
    ("natgateway", "NAT gateway"),
    ("vpcendpoint", "VPC endpoint"),
    ("gatewayloadbalancerendpoint", "VPC endpoint"),
    ("lambda", LAMBDA),
    ("efs", "EFS file system"),
    ("transitgateway", "transit gateway attachment"),
    ("apigatewaymanaged", "API Gateway VPC link"),
    (
        "ec2instanceconnectendpoint",
        "EC2 Instance Connect endpoint",
    ),
];

pub fn owner(interface: &Interface) -> Option<ServiceOwner> {
    let described = BY_DESCRIPTION
        .iter()
        .find_map(|&(prefix, service, names_resource)| {
            let rest = interface.description.strip_prefix(prefix)?.trim();
            let rest = if service == LAMBDA {
                without_uuid(rest)
            } else {
                rest
            };
            let resource = (names_resource && !rest.is_empty()).then(|| rest.to_owned());
            Some(ServiceOwner { service, resource })
        });
    described.or_else(|| {
        let interface_type = interface
            .interface_type
            .replace('_', "")
            .to_ascii_lowercase();
        let &(_, service) = BY_TYPE.iter().find(|(known, _)| *known == interface_type)?;
        Some(ServiceOwner {
            service,
            resource: None,
        })
    })
}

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
