//! Every request that changes anything.

use aws_sdk_ec2::types::UnsuccessfulItem;

use super::errors::{Classify, refused_item, required};
use super::session::Session;
use crate::sweep::decide::write::Write;
use crate::sweep::model::{ApiCall, CloudResult, Request, Tagger, marks::KEEP_TAG};

/// The keep tag's value. Any value would do.
const KEEP_VALUE: &str = "true";

pub async fn send(session: &Session, write: &Write) -> CloudResult<()> {
    let api_call = write.api_call();
    let (ec2, eks, iam) = (&session.ec2, &session.eks, &session.iam);
    let (elb, elbv2) = (&session.elb, &session.elbv2);
    macro_rules! send {
        ($request:expr) => {
            $request.send().await.classify(api_call).map(drop)
        };
    }
    match write.request() {
        Request::DeleteInterface(id) => {
            send!(ec2.delete_network_interface().network_interface_id(id))
        }
        Request::DeleteClassicBalancer(name) => {
            send!(elb.delete_load_balancer().load_balancer_name(name))
        }
        Request::DeleteBalancer(arn) => {
            send!(elbv2.delete_load_balancer().load_balancer_arn(arn))
        }
        Request::DeleteTargetGroup(arn) => {
            send!(elbv2.delete_target_group().target_group_arn(arn))
        }
        Request::RevokeRules {
            group_id,
            egress,
            rule_ids,
        } => {
            let ids = Some(rule_ids.as_slice().to_vec());
            if *egress {
                send!(
                    ec2.revoke_security_group_egress()
                        .group_id(group_id)
                        .set_security_group_rule_ids(ids)
                )
            } else {
                send!(
                    ec2.revoke_security_group_ingress()
                        .group_id(group_id)
                        .set_security_group_rule_ids(ids)
                )
            }
        }
        Request::DeleteGroup(id) => send!(ec2.delete_security_group().group_id(id)),
        Request::TerminateInstance(id) => send!(ec2.terminate_instances().instance_ids(id)),
        Request::DeleteLaunchTemplate(id) => {
            send!(ec2.delete_launch_template().launch_template_id(id))
        }
        Request::RemoveRole { profile, role } => {
            send!(
                iam.remove_role_from_instance_profile()
                    .instance_profile_name(profile)
                    .role_name(role)
            )
        }
        Request::DeleteInstanceProfile(name) => {
            send!(iam.delete_instance_profile().instance_profile_name(name))
        }
        Request::DeleteNodeGroup { cluster, name } => {
            send!(
                eks.delete_nodegroup()
                    .cluster_name(cluster)
                    .nodegroup_name(name)
            )
        }
        Request::DeleteFargateProfile { cluster, name } => {
            let request = eks.delete_fargate_profile().cluster_name(cluster);
            send!(request.fargate_profile_name(name))
        }
        Request::Tag(Tagger::Ec2, id) => {
            let tag = aws_sdk_ec2::types::Tag::builder()
                .key(KEEP_TAG)
                .value(KEEP_VALUE);
            send!(ec2.create_tags().resources(id).tags(tag.build()))
        }
        Request::Tag(Tagger::ClassicElb, name) => {
            let tag = aws_sdk_elasticloadbalancing::types::Tag::builder()
                .key(KEEP_TAG)
                .value(KEEP_VALUE);
            send!(
                elb.add_tags()
                    .load_balancer_names(name)
                    .tags(required(api_call, tag.build().ok())?)
            )
        }
        Request::Tag(Tagger::Elb, arn) => {
            let tag = aws_sdk_elasticloadbalancingv2::types::Tag::builder()
                .key(KEEP_TAG)
                .value(KEEP_VALUE);
            send!(elbv2.add_tags().resource_arns(arn).tags(tag.build()))
        }
        Request::Tag(Tagger::Iam, name) => {
            let tag = aws_sdk_iam::types::Tag::builder()
                .key(KEEP_TAG)
                .value(KEEP_VALUE);
            send!(
                iam.tag_instance_profile()
                    .instance_profile_name(name)
                    .tags(required(api_call, tag.build().ok())?)
            )
        }
        Request::DeleteVolume(id) => send!(ec2.delete_volume().volume_id(id)),
        Request::DeleteKeyPair(id) => send!(ec2.delete_key_pair().key_pair_id(id)),
        Request::DeleteNatGateway(id) => send!(ec2.delete_nat_gateway().nat_gateway_id(id)),
        Request::DeleteEndpoints(ids) => {
            let reply = ec2
                .delete_vpc_endpoints()
                .set_vpc_endpoint_ids(Some(ids.as_slice().to_vec()))
                .send()
                .await
                .classify(api_call)?;
            all_deleted(reply.unsuccessful())
        }
        Request::ReleaseAddress(id) => send!(ec2.release_address().allocation_id(id)),
        Request::DeleteSubnet(id) => send!(ec2.delete_subnet().subnet_id(id)),
        Request::DeleteRouteTable(id) => send!(ec2.delete_route_table().route_table_id(id)),
        Request::DeleteNetworkAcl(id) => send!(ec2.delete_network_acl().network_acl_id(id)),
        Request::DetachGateway { id, vpc_id } => send!(
            ec2.detach_internet_gateway()
                .internet_gateway_id(id)
                .vpc_id(vpc_id)
        ),
        Request::DeleteGateway(id) => send!(ec2.delete_internet_gateway().internet_gateway_id(id)),
        Request::DeleteEgressOnlyGateway(id) => send!(
            ec2.delete_egress_only_internet_gateway()
                .egress_only_internet_gateway_id(id)
        ),
        Request::DeleteVpc(id) => send!(ec2.delete_vpc().vpc_id(id)),
    }
}

/// EC2 answers `DeleteVpcEndpoints` with success, and lists the endpoints that it did not delete.
fn all_deleted(unsuccessful: &[UnsuccessfulItem]) -> CloudResult<()> {
    let Some(item) = unsuccessful.first() else {
        return Ok(());
    };
    let api_call = ApiCall::DeleteEndpoints;
    let error = required(api_call, item.error())?;
    Err(refused_item(api_call, error.code(), error.message()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_unsuccessful_endpoint_is_not_deleted_even_if_no_reason_is_given() {
        let item = UnsuccessfulItem::builder().resource_id("vpce-0000000a");
        assert!(all_deleted(&[item.build()]).is_err());
        assert!(all_deleted(&[]).is_ok());
    }
}
