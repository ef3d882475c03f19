//! The one value that changes anything in AWS.

use crate::sweep::model::{ApiCall, Object, Request, Values};

/// A request that a [`super::Decision`] approved.
#[derive(Debug)]
pub struct Write(Request);

impl Write {
    pub fn request(&self) -> &Request {
        &self.0
    }

    pub fn api_call(&self) -> ApiCall {
        match &self.0 {
            Request::DeleteInterface(_) => ApiCall::DeleteInterface,
            Request::DeleteClassicBalancer(_) => ApiCall::DeleteClassicBalancer,
            Request::DeleteBalancer(_) => ApiCall::DeleteBalancer,
            Request::DeleteTargetGroup(_) => ApiCall::DeleteTargetGroup,
            Request::RevokeRules { egress: false, .. } => ApiCall::RevokeIngress,
            Request::RevokeRules { egress: true, .. } => ApiCall::RevokeEgress,
            Request::DeleteGroup(_) => ApiCall::DeleteGroup,
            Request::TerminateInstance(_) => ApiCall::TerminateInstance,
            Request::DeleteLaunchTemplate(_) => ApiCall::DeleteLaunchTemplate,
            Request::RemoveRole { .. } => ApiCall::RemoveRole,
            Request::DeleteInstanceProfile(_) => ApiCall::DeleteInstanceProfile,
            Request::DeleteVolume(_) => ApiCall::DeleteVolume,
            Request::DeleteKeyPair(_) => ApiCall::DeleteKeyPair,
        }
    }

    pub fn revoking(group_id: &str, egress: bool, rule_ids: Values) -> Self {
        Self(Request::RevokeRules {
            group_id: group_id.to_owned(),
            egress,
            rule_ids,
        })
    }

    /// In order; the last one removes the object. Rules go in batches, by [`Self::revoking`].
    pub fn removing(object: &Object) -> Vec<Self> {
        let id = object.id().to_owned();
        let requests = match object {
            Object::Interface(_) => vec![Request::DeleteInterface(id)],
            Object::Balancer(balancer) if balancer.is_classic() => {
                vec![Request::DeleteClassicBalancer(id)]
            }
            Object::Balancer(_) => vec![Request::DeleteBalancer(id)],
            Object::TargetGroup(_) => vec![Request::DeleteTargetGroup(id)],
            Object::Rule(_) => Vec::new(),
            Object::Group(_) => vec![Request::DeleteGroup(id)],
            Object::Instance(_) => vec![Request::TerminateInstance(id)],
            Object::LaunchTemplate(_) => vec![Request::DeleteLaunchTemplate(id)],
            Object::InstanceProfile(profile) => {
                let roles = profile.roles.iter().map(|role| Request::RemoveRole {
                    profile: id.clone(),
                    role: role.clone(),
                });
                roles
                    .chain([Request::DeleteInstanceProfile(id.clone())])
                    .collect()
            }
            Object::Volume(_) => vec![Request::DeleteVolume(id)],
            Object::KeyPair(_) => vec![Request::DeleteKeyPair(id)],
        };
        requests.into_iter().map(Self).collect()
    }
}
