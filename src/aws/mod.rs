//! Implements the engine's `Cloud` trait with the AWS SDK. SDK types stay in this module.

mod account;
mod auto_scaling;
mod ec2;
mod eks;
mod elb;
mod errors;
mod fields;
mod iam;
mod referrers;
mod secrets;
pub mod session;
mod writes;

pub use account::Account;

use std::sync::atomic::Ordering;

use async_trait::async_trait;
use jiff::Timestamp;

use crate::sweep::cloud::api::{Cloud, Page, Token};
use crate::sweep::decide::write::Write;
use crate::sweep::model::{
    ApiCall, CloudError, CloudResult, Cluster, ClusterPart, EndpointService, ErrorKind, Index,
    InstanceProfile, Kind, Lead, Object, Part, Protection, Query, Referrers, ScalingGroup, Tags,
    Target, Values,
};
use ec2::{compute, links, network, security};
use session::Session;

impl Session {
    /// Lists with `IncludeManagedResources`, without which EC2 hides Auto Mode's nodes and the like.
    async fn including_managed<T, F: Future<Output = CloudResult<T>>>(
        &self,
        list: impl FnOnce(Option<bool>) -> F,
    ) -> CloudResult<T> {
        let asks = !self.rejects_include_managed.load(Ordering::Relaxed);
        list(asks.then_some(true)).await.map_err(|error| {
            let is_unknown = asks
                && error.message.starts_with("UnknownParameter")
                && error.message.contains("IncludeManagedResources");
            self.rejects_include_managed
                .fetch_or(is_unknown, Ordering::Relaxed);
            // A transient error is retried, and the retry leaves the parameter out.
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

    async fn index(&self, index: Index<'_>, token: Token) -> CloudResult<Page<String>> {
        match index {
            Index::Regions => compute::regions(&self.ec2).await,
            Index::Clusters => eks::cluster_names(&self.eks, token).await,
            Index::Parts(cluster, part) => eks::parts(&self.eks, cluster, part, token).await,
        }
    }

    async fn list(&self, query: &Query, token: Token) -> CloudResult<Page<Object>> {
        let ec2 = &self.ec2;
        match query.kind {
            Kind::Instance => {
                self.including_managed(|it| compute::instances(ec2, query, token, it))
                    .await
            }
            Kind::LoadBalancer if query.api_call == ApiCall::DescribeClassicBalancers => {
                elb::classic_balancers(&self.elb, query, token).await
            }
            Kind::LoadBalancer => elb::balancers(&self.elbv2, query, token).await,
            Kind::TargetGroup => elb::target_groups(&self.elbv2, query, token).await,
            Kind::NetworkInterface => {
                self.including_managed(|it| network::interfaces(ec2, query, token, it))
                    .await
            }
            Kind::SecurityGroupRule => security::rules(ec2, query, token).await,
            Kind::SecurityGroup => security::groups(ec2, query, token).await,
            Kind::LaunchTemplate => {
                self.including_managed(|it| compute::launch_templates(ec2, query, token, it))
                    .await
            }
            Kind::InstanceProfile => iam::profiles(&self.iam, query, token).await,
            Kind::Volume => {
                self.including_managed(|it| compute::volumes(ec2, query, token, it))
                    .await
            }
            Kind::KeyPair => compute::key_pairs(ec2, query).await,
            Kind::NatGateway => network::nat_gateways(ec2, query, token).await,
            Kind::ElasticIp => network::addresses(ec2, query).await,
            Kind::VpcEndpoint => network::endpoints(ec2, query, token).await,
            Kind::Subnet => network::subnets(ec2, query, token).await,
            Kind::RouteTable => network::route_tables(ec2, query, token).await,
            Kind::NetworkAcl => network::acls(ec2, query, token).await,
            Kind::InternetGateway => links::internet_gateways(ec2, query, token).await,
            Kind::EgressOnlyInternetGateway => links::egress_only_gateways(ec2, query, token).await,
            Kind::CarrierGateway => {
                links::none_unless_offered(links::carrier_gateways(ec2, query, token).await)
            }
            Kind::VpnGateway => links::vpn_gateways(ec2, query).await,
            Kind::PeeringConnection => links::peering_connections(ec2, query, token).await,
            Kind::SecurityGroupVpcAssociation => {
                links::none_unless_offered(links::group_associations(ec2, query, token).await)
            }
            Kind::Vpc => network::vpcs(ec2, query, token).await,
            // EKS lists only their names, through `index`.
            Kind::NodeGroup | Kind::FargateProfile => errors::required(query.api_call, None),
        }
    }

    async fn instance_is_protected(&self, id: &str, by: Protection) -> CloudResult<bool> {
        compute::instance_is_protected(&self.ec2, id, by).await
    }

    async fn endpoint_services(&self, token: Token) -> CloudResult<Page<EndpointService>> {
        network::endpoint_services(&self.ec2, token).await
    }

    async fn classic_tags(&self, names: &Values) -> CloudResult<Vec<(String, Tags)>> {
        elb::classic_tags(&self.elb, names).await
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
        tag_keys: Option<&Values>,
        token: Token,
    ) -> CloudResult<Page<ScalingGroup>> {
        auto_scaling::groups(&self.auto_scaling, tag_keys, token).await
    }

    async fn referrers(&self, listing: &Referrers, token: Token) -> CloudResult<Page<Lead>> {
        referrers::list(self, listing, token).await
    }

    async fn instance_profile(&self, name: &str) -> CloudResult<InstanceProfile> {
        iam::profile(&self.iam, name).await
    }

    async fn write(&self, write: &Write) -> CloudResult<()> {
        writes::send(self, write).await
    }
}
