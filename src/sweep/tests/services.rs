//! Naming the service behind an interface that is in the way.

use super::harness::*;

/// Description, type, service, and the resource if it is named.
#[rustfmt::skip]
const INTERFACES: [(&str, &str, &str, &str); 26] = [
    ("ELB app/web/0123456789abcdef", "interface", "load balancer", "app/web/0123456789abcdef"),
    ("ELB gwy/fw/0123456789abcdef", "gateway_load_balancer", "load balancer", "gwy/fw/0123456789abcdef"),
    ("Interface for NAT Gateway nat-1", "nat_gateway", "NAT gateway", "nat-1"),
    ("", "natGateway", "NAT gateway", ""),
    ("VPC Endpoint Interface vpce-1", "vpc_endpoint", "VPC endpoint", "vpce-1"),
    ("AWS Lambda VPC ENI-resize", "lambda", "Lambda function", "resize"),
    ("AWS Lambda VPC ENI-re-size-0b2c3d4e-0b2c-0b2c-0b2c-0b2c3d4e5f60", "lambda", "Lambda function", "re-size"),
    ("AWS Lambda VPC ENI: 0b2c3d4e", "interface", "Lambda function", ""),
    ("RDSNetworkInterface", "interface", "RDS database", ""),
    ("Network interface for DBProxy orders", "interface", "RDS proxy", "orders"),
    ("EFS mount target for fs-1 (fsmt-1)", "efs", "EFS mount target", "fsmt-1"),
    ("ElastiCache sessions-001", "interface", "ElastiCache cluster", "sessions-001"),
    ("Network Interface for Transit Gateway Attachment tgw-attach-1", "transit_gateway", "transit gateway attachment", "tgw-attach-1"),
    ("Route 53 Resolver: rslvr-in-1:rni-1", "interface", "Route 53 Resolver endpoint", "rslvr-in-1"),
    ("arn:aws:ecs:eu-west-1:111122223333:attachment/1", "interface", "ECS task", ""),
    ("arn:aws-cn:ecs:cn-north-1:111122223333:attachment/1", "interface", "ECS task", ""),
    ("AWS created network interface for directory d-1", "interface", "directory", "d-1"),
    ("RedshiftNetworkInterface", "interface", "Redshift cluster", ""),
    ("DMSNetworkInterface", "interface", "DMS replication instance", ""),
    ("DAX cache", "interface", "DAX cluster", ""),
    ("AWS ElasticMapReduce service", "interface", "EMR cluster", ""),
    ("ENI managed by APIGateway", "interface", "API Gateway VPC link", ""),
    ("CloudHsm ENI", "interface", "CloudHSM cluster", ""),
    ("Amazon EKS prod", "interface", "EKS cluster", "prod"),
    ("", "global_accelerator_managed", "Global Accelerator", ""),
    ("", "ec2_instance_connect_endpoint", "EC2 Instance Connect endpoint", ""),
];

#[tokio::test(start_paused = true)]
async fn every_services_interface_is_named_and_stays_even_when_detached() {
    let (mut aws, demo) = gone();
    let ids = INTERFACES.map(|(description, interface_type, ..)| {
        let id = aws.service_interface(VPC, description, interface_type, &[&demo.node_group]);
        aws.detach(&id);
        id
    });
    let outcome = clears(&mut aws, demo.job(), &[]).await;
    assert_eq!(foreign_holders(&outcome), ids);
    for (id, (_, _, service, resource)) in ids.iter().zip(INTERFACES) {
        let found = outcome.findings.iter().find(|it| it.object.id() == id);
        let Reason::Service(owner) = &found.unwrap().reason else {
            panic!("{found:?}")
        };
        assert_eq!(
            (
                owner.service.name,
                owner.resource.as_deref().unwrap_or_default()
            ),
            (service, resource)
        );
    }
}
