//! The engine's cloud over the AWS SDK. SDK types stay in this module.

mod account;
mod auto_scaling;
mod ec2;
mod ec2_model;
mod eks;
mod elb;
mod errors;
mod iam;
pub mod session;
mod writes;

pub use account::Account;

use std::sync::atomic::Ordering;

use async_trait::async_trait;
use aws_smithy_types::DateTime;
use jiff::Timestamp;

use crate::sweep::cloud::api::{Cloud, Page, Token};
use crate::sweep::decide::write::Write;
use crate::sweep::model::{
    Balancer, CloudError, CloudResult, Cluster, ClusterPart, EndpointService, ErrorKind, Filter,
    Group, Index, Instance, InstanceProfile, Interface, Listing, NetworkKind, NetworkPart, Object,
    Part, Rule, ScalingGroup, Tags, Target, TargetGroup, Values,
};
use session::Session;

impl Session {
    /// Asks for what EC2 hides by default too, such as Auto Mode's nodes.
    async fn with_hidden<T, F: Future<Output = CloudResult<T>>>(
        &self,
        list: impl FnOnce(Option<bool>) -> F,
    ) -> CloudResult<T> {
        let asks = !self.hides_nothing.load(Ordering::Relaxed);
        list(asks.then_some(true)).await.map_err(|error| {
            let is_unknown = asks
                && error.message.starts_with("UnknownParameter")
                && error.message.contains("IncludeManagedResources");
            self.hides_nothing.fetch_or(is_unknown, Ordering::Relaxed);
            // The retry asks without it.
            CloudError {
                kind: if is_unknown {
                    ErrorKind::Transient
                } else {
                    error.kind
                },
                ..error
            }
        })
    }
}

#[async_trait]
impl Cloud for Session {
    fn now(&self) -> Timestamp {
        Timestamp::now()
    }

    async fn index(&self, index: Index, token: Token) -> CloudResult<Page<String>> {
        match index {
            Index::Regions => ec2::regions(&self.ec2).await,
            Index::Vpcs => ec2::vpc_ids(&self.ec2, token).await,
            Index::Clusters => eks::cluster_names(&self.eks, token).await,
        }
    }

    async fn network(
        &self,
        kind: NetworkKind,
        filter: &Filter,
        token: Token,
    ) -> CloudResult<Page<NetworkPart>> {
        ec2::network(&self.ec2, kind, filter, token).await
    }

    async fn interfaces(&self, filter: &Filter, token: Token) -> CloudResult<Page<Interface>> {
        self.with_hidden(|hidden| ec2::interfaces(&self.ec2, filter, token, hidden))
            .await
    }

    async fn instances(&self, filter: &Filter, token: Token) -> CloudResult<Page<Instance>> {
        self.with_hidden(|hidden| ec2::instances(&self.ec2, filter, token, hidden))
            .await
    }

    async fn instance_is_protected(&self, id: &str) -> CloudResult<bool> {
        ec2::instance_is_protected(&self.ec2, id).await
    }

    async fn groups(&self, filter: &Filter, token: Token) -> CloudResult<Page<Group>> {
        ec2::groups(&self.ec2, filter, token).await
    }

    async fn rules(&self, groups: &Values, token: Token) -> CloudResult<Page<Rule>> {
        ec2::rules(&self.ec2, groups, token).await
    }

    async fn endpoint_services(&self, token: Token) -> CloudResult<Page<EndpointService>> {
        ec2::endpoint_services(&self.ec2, token).await
    }

    async fn objects(
        &self,
        listing: Listing,
        filter: &Filter,
        token: Token,
    ) -> CloudResult<Page<Object>> {
        self.with_hidden(|hidden| ec2::objects(&self.ec2, listing, filter, token, hidden))
            .await
    }

    async fn classic_balancers(
        &self,
        names: Option<&Values>,
        token: Token,
    ) -> CloudResult<Page<Balancer>> {
        elb::classic_balancers(&self.elb, names, token).await
    }

    async fn classic_tags(&self, names: &Values) -> CloudResult<Vec<(String, Tags)>> {
        elb::classic_tags(&self.elb, names).await
    }

    async fn balancers(&self, token: Token) -> CloudResult<Page<Balancer>> {
        elb::balancers(&self.elbv2, token).await
    }

    async fn target_groups(
        &self,
        balancer_arn: Option<&str>,
        token: Token,
    ) -> CloudResult<Page<TargetGroup>> {
        elb::target_groups(&self.elbv2, balancer_arn, token).await
    }

    async fn balancer_tags(&self, arns: &Values) -> CloudResult<Vec<(String, Tags)>> {
        elb::tags(&self.elbv2, arns).await
    }

    async fn balancer_is_protected(&self, arn: &str) -> CloudResult<bool> {
        elb::is_protected(&self.elbv2, arn).await
    }

    async fn targets(&self, target_group_arn: &str) -> CloudResult<Vec<Target>> {
        elb::targets(&self.elbv2, target_group_arn).await
    }

    async fn cluster(&self, name: &str) -> CloudResult<Cluster> {
        eks::cluster(&self.eks, name).await
    }

    async fn cluster_parts(
        &self,
        cluster: &str,
        part: ClusterPart,
        token: Token,
    ) -> CloudResult<Page<String>> {
        eks::parts(&self.eks, cluster, part, token).await
    }

    async fn cluster_part(
        &self,
        cluster: &str,
        part: ClusterPart,
        name: &str,
    ) -> CloudResult<Part> {
        eks::part(&self.eks, cluster, part, name).await
    }

    async fn scaling_groups(
        &self,
        tag_keys: &Values,
        token: Token,
    ) -> CloudResult<Page<ScalingGroup>> {
        auto_scaling::groups(&self.auto_scaling, tag_keys, token).await
    }

    async fn instance_profiles(&self, token: Token) -> CloudResult<Page<InstanceProfile>> {
        iam::profiles(&self.iam, token).await
    }

    async fn instance_profile(&self, name: &str) -> CloudResult<InstanceProfile> {
        iam::profile(&self.iam, name).await
    }

    async fn write(&self, write: &Write) -> CloudResult<()> {
        writes::send(self, write).await
    }
}

fn timestamp(time: Option<&DateTime>) -> Option<Timestamp> {
    Timestamp::from_millisecond(time?.to_millis().ok()?).ok()
}

fn text(field: Option<&str>) -> String {
    field.unwrap_or_default().to_owned()
}

/// An id that is absent or blank makes its whole reply unusable.
fn id(field: Option<&str>) -> Option<String> {
    field.filter(|id| !id.trim().is_empty()).map(str::to_owned)
}
