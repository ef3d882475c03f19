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
pub const ACCELERATOR: &str = "Global Accelerator";
pub const FILE_SYSTEM: &str = "FSx file system";
const LAMBDA: &str = "Lambda function";

/// What the rest of a description is.
#[derive(Clone, Copy, PartialEq)]
enum Rest {
    Nothing,
    /// A name that state may know in another form.
    Label,
    /// It starts with the id or name that state has.
    Id,
}

/// Its name; how its descriptions start, and what follows; its interface types, without case or
/// underscores; and the Terraform resources that make one.
struct Service(
    &'static str,
    &'static [&'static str],
    Rest,
    &'static [&'static str],
    &'static [&'static str],
);

#[rustfmt::skip]
const SERVICES: [Service; 23] = [
    Service("load balancer", &[BALANCER_PREFIX], Rest::Label, &[], &[]),
    Service("NAT gateway", &["Interface for NAT Gateway "], Rest::Id, &["natgateway"], &["aws_nat_gateway"]),
    Service("VPC endpoint", &["VPC Endpoint Interface "], Rest::Id, &["vpcendpoint", "gatewayloadbalancerendpoint"], &["aws_vpc_endpoint"]),
    Service(LAMBDA, &["AWS Lambda VPC ENI-"], Rest::Id, &["lambda"], &["aws_lambda_function"]),
    Service(LAMBDA, &["AWS Lambda VPC ENI"], Rest::Nothing, &[], &[]),
    Service("RDS database", &["RDSNetworkInterface"], Rest::Nothing, &[], &["aws_db_instance", "aws_rds_cluster", "aws_docdb_cluster", "aws_neptune_cluster"]),
    Service("RDS proxy", &["Network interface for DBProxy "], Rest::Label, &[], &["aws_db_proxy"]),
    Service("EFS file system", &["EFS mount target for "], Rest::Label, &["efs"], &["aws_efs_mount_target"]),
    Service(FILE_SYSTEM, &[], Rest::Id, &[], &["aws_fsx_lustre_file_system", "aws_fsx_ontap_file_system", "aws_fsx_openzfs_file_system", "aws_fsx_windows_file_system"]),
    Service("ElastiCache cluster", &["ElastiCache"], Rest::Label, &[], &["aws_elasticache_cluster", "aws_elasticache_replication_group"]),
    Service("transit gateway attachment", &["Network Interface for Transit Gateway Attachment "], Rest::Id, &["transitgateway"], &["aws_ec2_transit_gateway_vpc_attachment"]),
    Service("Route 53 Resolver endpoint", &["Route 53 Resolver: "], Rest::Id, &[], &["aws_route53_resolver_endpoint"]),
    Service("ECS task", &["arn:aws:ecs:", "arn:aws-us-gov:ecs:", "arn:aws-cn:ecs:"], Rest::Nothing, &[], &["aws_ecs_service"]),
    Service("directory", &["AWS created network interface for directory "], Rest::Id, &[], &["aws_directory_service_directory"]),
    Service("Redshift cluster", &["RedshiftNetworkInterface"], Rest::Nothing, &[], &["aws_redshift_cluster"]),
    Service("DMS replication instance", &["DMSNetworkInterface"], Rest::Nothing, &[], &["aws_dms_replication_instance"]),
    Service("DAX cluster", &["DAX"], Rest::Nothing, &[], &["aws_dax_cluster"]),
    Service("EMR cluster", &["AWS ElasticMapReduce"], Rest::Nothing, &[], &["aws_emr_cluster"]),
    Service("API Gateway VPC link", &["ENI managed by APIGateway"], Rest::Nothing, &["apigatewaymanaged"], &["aws_apigatewayv2_vpc_link"]),
    Service("CloudHSM cluster", &["CloudHsm ENI"], Rest::Nothing, &[], &["aws_cloudhsm_v2_hsm"]),
    Service("EKS cluster", &["Amazon EKS "], Rest::Id, &[], &["aws_eks_cluster"]),
    Service(ACCELERATOR, &[], Rest::Nothing, &["globalacceleratormanaged"], &["aws_globalaccelerator_endpoint_group"]),
    Service("EC2 Instance Connect endpoint", &[], Rest::Nothing, &["ec2instanceconnectendpoint"], &["aws_ec2_instance_connect_endpoint"]),
];

pub fn owner(interface: &Interface) -> Option<ServiceOwner> {
    let described = SERVICES
        .iter()
        .find_map(|Service(service, starts, follows, ..)| {
            let rest = starts
                .iter()
                .find_map(|start| interface.description.strip_prefix(start))?
                .trim();
            let rest = if *service == LAMBDA {
                without_uuid(rest)
            } else {
                rest
            };
            let resource = (*follows != Rest::Nothing && !rest.is_empty()).then(|| rest.to_owned());
            Some(ServiceOwner { service, resource })
        });
    described.or_else(|| file_system(interface)).or_else(|| {
        // AWS spells both `natGateway` and `nat_gateway`.
        let own = interface
            .interface_type
            .replace('_', "")
            .to_ascii_lowercase();
        let Service(service, ..) = SERVICES
            .iter()
            .find(|Service(_, _, _, types, _)| types.contains(&own.as_str()))?;
        Some(ServiceOwner {
            service,
            resource: None,
        })
    })
}

impl ServiceOwner {
    /// The Terraform resources that could be behind it, and the id or name that one must have.
    pub fn in_terraform(&self) -> (&'static [&'static str], Option<&str>) {
        let Some(Service(_, _, follows, _, resources)) =
            SERVICES.iter().find(|it| it.0 == self.service)
        else {
            return (&[], None);
        };
        let id = self.resource.as_deref().filter(|_| *follows == Rest::Id);
        (resources, id.and_then(|rest| rest.split([' ', ':']).next()))
    }
}

/// AWS does not document the description, so its words may come in any order.
fn file_system(interface: &Interface) -> Option<ServiceOwner> {
    let words = || {
        interface
            .description
            .split(|c: char| !c.is_alphanumeric() && c != '-')
    };
    let is_fsx =
        interface.instance_id().is_none() && words().any(|word| word.eq_ignore_ascii_case("fsx"));
    is_fsx.then(|| ServiceOwner {
        service: FILE_SYSTEM,
        resource: words()
            .find(|word| word.starts_with("fs-"))
            .map(str::to_owned),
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
