//! What AWS does with each write, and when it refuses.

use super::calls::ApiError;
use super::eks::part_id;
use super::world::Aws;
use crate::sweep::model::ErrorKind::{self, Busy, Denied, NotFound, Protected};
use crate::sweep::model::{ClusterPart, Part, Request, Tagger};

/// The objects that a request removes or changes.
pub(super) fn ids(request: &Request) -> &[String] {
    use Request::*;
    match request {
        RevokeRules { rule_ids: ids, .. } | DeleteEndpoints(ids) => ids.as_slice(),
        DeleteInterface(id)
        | DeleteClassicBalancer(id)
        | DeleteBalancer(id)
        | DeleteTargetGroup(id)
        | DeleteGroup(id)
        | TerminateInstance(id)
        | DeleteLaunchTemplate(id)
        | RemoveRole { profile: id, .. }
        | DeleteInstanceProfile(id)
        | DeleteVolume(id)
        | DeleteNodeGroup { name: id, .. }
        | DeleteFargateProfile { name: id, .. }
        | Tag(_, id)
        | DeleteNatGateway(id)
        | ReleaseAddress(id)
        | DeleteSubnet(id)
        | DeleteRouteTable(id)
        | DeleteNetworkAcl(id)
        | DetachGateway { id, .. }
        | DeleteGateway(id)
        | DeleteEgressOnlyGateway(id)
        | DeleteVpc(id)
        | DeleteKeyPair(id) => std::slice::from_ref(id),
    }
}

fn refuse_if(condition: bool, kind: ErrorKind, message: &str) -> Result<(), ApiError> {
    if condition {
        Err((kind, message.to_owned()))
    } else {
        Ok(())
    }
}

fn found<T>(row: Option<T>, code: &str) -> Result<T, ApiError> {
    row.ok_or_else(|| (NotFound, format!("{code}: The resource does not exist")))
}

impl Aws {
    pub(super) fn apply(&mut self, request: &Request) -> Result<(), ApiError> {
        self.check(request)?;
        if self.is_pretending {
            return Ok(());
        }
        let by_others = self.last_change;
        match request {
            Request::TerminateInstance(id) => self.terminate(id),
            Request::Tag(_, id) => self.tag(id, "cleanup-guard/keep", "true"),
            Request::DeleteNodeGroup { cluster, name } => {
                self.delete_part(cluster, ClusterPart::NodeGroup, name)
            }
            Request::DeleteFargateProfile { cluster, name } => {
                self.delete_part(cluster, ClusterPart::FargateProfile, name)
            }
            Request::RemoveRole { profile, role } => {
                self.profiles
                    .edit(profile, |profile| profile.roles.retain(|own| own != role));
            }
            Request::DeleteNatGateway(id) => self.delete_nat_gateway(id),
            Request::DeleteEndpoints(ids) => self.delete_endpoints(ids.as_slice())?,
            Request::DeleteSubnet(id) => self.delete_subnet(id),
            Request::DetachGateway { id, .. } => self.network.edit(id, |it| it.vpc_id = None),
            Request::DeleteVpc(id) => self.delete_vpc(id),
            _ => ids(request).iter().for_each(|id| self.remove(id)),
        }
        self.last_change = by_others;
        Ok(())
    }

    fn check(&self, request: &Request) -> Result<(), ApiError> {
        match request {
            Request::DeleteInterface(id) => {
                let interface = found(
                    self.interfaces.get(id),
                    "InvalidNetworkInterfaceID.NotFound",
                )?;
                refuse_if(
                    !interface.available,
                    Busy,
                    "InvalidParameterValue: Network interface is currently in use.",
                )
            }
            Request::Tag(api, id) => {
                let is_classic = self.balancers.get(id).map(|it| it.is_classic());
                let is_in_elb = is_classic == Some(false) || self.target_groups.get(id).is_some();
                let is_in_iam = self.profiles.get(id).is_some();
                let is_known = match api {
                    Tagger::ClassicElb => is_classic == Some(true),
                    Tagger::Elb => is_in_elb,
                    Tagger::Iam => is_in_iam,
                    Tagger::Ec2 => {
                        self.exists(id) && is_classic.is_none() && !is_in_elb && !is_in_iam
                    }
                };
                found(is_known.then_some(()), "InvalidID.NotFound")
            }
            Request::DeleteClassicBalancer(_) | Request::DeleteKeyPair(_) => Ok(()),
            Request::DeleteBalancer(arn) if !self.exists(arn) => Ok(()),
            Request::DeleteBalancer(arn) => {
                refuse_if(
                    self.protected.contains(arn),
                    Protected,
                    "OperationNotPermitted: deletion protection is enabled",
                )?;
                refuse_if(
                    self.is_behind_another_service(arn),
                    Busy,
                    "ResourceInUse: it is currently associated with another service",
                )
            }
            Request::DeleteTargetGroup(arn) => {
                let in_use = self
                    .target_groups
                    .get(arn)
                    .is_some_and(|group| !group.balancer_arns.is_empty());
                refuse_if(
                    in_use,
                    Busy,
                    "ResourceInUse: it is currently in use by a listener or a rule",
                )
            }
            Request::RevokeRules {
                group_id,
                egress,
                rule_ids,
            } => {
                found(self.groups.get(group_id), "InvalidGroup.NotFound")?;
                rule_ids.as_slice().iter().try_for_each(|id| {
                    let rule = self
                        .rules
                        .get(id)
                        .filter(|rule| rule.group_id == *group_id && rule.egress == *egress);
                    found(rule, "InvalidSecurityGroupRuleId.NotFound").map(drop)
                })
            }
            Request::DeleteGroup(id) => {
                let group = found(self.groups.get(id), "InvalidGroup.NotFound")?;
                refuse_if(
                    group.name == "default",
                    ErrorKind::Other,
                    "CannotDelete: the default group cannot be deleted by a user",
                )?;
                refuse_if(
                    self.is_group_held(id),
                    Busy,
                    "DependencyViolation: resource has a dependent object",
                )
            }
            Request::TerminateInstance(id) => {
                let instance = found(self.instances.get(id), "InvalidInstanceID.NotFound")?;
                refuse_if(
                    instance.managed,
                    Denied,
                    "UnauthorizedOperation: a resource-based policy denies it",
                )?;
                refuse_if(
                    self.stop_protected.contains(id),
                    Protected,
                    "OperationNotPermitted: Modify its 'disableApiStop' instance attribute and try again.",
                )?;
                refuse_if(
                    self.protected.contains(id),
                    Protected,
                    "OperationNotPermitted: The instance may not be terminated.",
                )
            }
            Request::DeleteLaunchTemplate(id) => found(
                self.launch_templates.get(id),
                "InvalidLaunchTemplateId.NotFound",
            )
            .map(drop),
            Request::RemoveRole { profile, role } => {
                let profile = self.profiles.get(profile);
                found(
                    profile.filter(|profile| profile.roles.contains(role)),
                    "NoSuchEntity",
                )
                .map(drop)
            }
            Request::DeleteInstanceProfile(name) => {
                let profile = found(self.profiles.get(name), "NoSuchEntity")?;
                refuse_if(
                    !profile.roles.is_empty(),
                    Busy,
                    "DeleteConflict: must remove roles from instance profile first.",
                )
            }
            Request::DeleteNodeGroup { cluster, name } => found(
                self.parts
                    .get(&part_id(cluster, ClusterPart::NodeGroup, name)),
                "ResourceNotFoundException",
            )
            .map(drop),
            Request::DeleteFargateProfile { cluster, name } => {
                found(
                    self.parts
                        .get(&part_id(cluster, ClusterPart::FargateProfile, name)),
                    "ResourceNotFoundException",
                )?;
                let is_deleting = |it: &Part| {
                    it.cluster == *cluster
                        && it.kind == ClusterPart::FargateProfile
                        && it.is_deleting()
                };
                refuse_if(
                    self.parts.values().any(is_deleting),
                    Busy,
                    "ResourceInUseException: another profile is being deleted",
                )
            }
            Request::DeleteVolume(id) => {
                let volume = found(self.volumes.get(id), "InvalidVolume.NotFound")?;
                refuse_if(
                    !volume.available,
                    Busy,
                    "VolumeInUse: the volume is currently attached",
                )
            }
            Request::DeleteEndpoints(_) => Ok(()),
            _ => self.check_in_network(request),
        }
    }

    /// Nothing stops the delete of a NAT gateway or an endpoint, whoever uses it.
    fn check_in_network(&self, request: &Request) -> Result<(), ApiError> {
        let id = &ids(request)[0];
        let part = found(self.network.get(id), "InvalidID.NotFound")?;
        let mut interfaces = self.interfaces.values();
        let is_held = match request {
            Request::ReleaseAddress(_) => {
                let message =
                    "AuthFailure: You do not have permission to access the specified resource.";
                return refuse_if(!part.linked.is_empty(), Busy, message);
            }
            Request::DeleteSubnet(_) => interfaces.any(|it| it.subnet_id == *id),
            Request::DeleteRouteTable(_) | Request::DeleteNetworkAcl(_) => !part.linked.is_empty(),
            Request::DetachGateway { vpc_id, .. } => {
                found(
                    part.vpc_id.as_ref().filter(|it| *it == vpc_id),
                    "Gateway.NotAttached",
                )?;
                interfaces.any(|it| it.vpc_id == *vpc_id && it.public_ip.is_some())
            }
            Request::DeleteGateway(_) => part.vpc_id.is_some(),
            Request::DeleteVpc(_) => {
                let mut groups = self.groups.values().filter(|it| it.vpc_id == *id);
                self.parts_holding(id).next().is_some() || groups.any(|it| it.name != "default")
            }
            _ => false,
        };
        refuse_if(
            is_held,
            Busy,
            "DependencyViolation: it has dependencies and cannot be deleted",
        )
    }
}
