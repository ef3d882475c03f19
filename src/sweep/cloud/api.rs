//! What the engine asks of AWS. One method is one request: no paging, pacing or retry happens below.

use async_trait::async_trait;
use jiff::Timestamp;

use crate::sweep::decide::write::Write;
use crate::sweep::model::{
    Balancer, CloudResult, Cluster, ClusterPart, EndpointService, Filter, Group, Index, Instance,
    InstanceProfile, Interface, Listing, NetworkKind, NetworkPart, Object, Part, Rule,
    ScalingGroup, Tags, Target, TargetGroup, Values,
};

/// A page may be empty and still have a next one.
#[derive(Clone, Debug)]
pub struct Page<T> {
    pub items: Vec<T>,
    pub next: Option<String>,
}

impl<T> Page<T> {
    pub fn map<U>(self, convert: impl FnMut(T) -> U) -> Page<U> {
        Page {
            items: self.items.into_iter().map(convert).collect(),
            next: self.next,
        }
    }
}

pub type Token = Option<String>;

/// Listings include the resources that AWS services manage and hide by default.
#[async_trait]
pub trait Cloud: Send + Sync {
    fn now(&self) -> Timestamp;

    async fn index(&self, index: Index, token: Token) -> CloudResult<Page<String>>;

    async fn network(
        &self,
        kind: NetworkKind,
        filter: &Filter,
        token: Token,
    ) -> CloudResult<Page<NetworkPart>>;
    async fn interfaces(&self, filter: &Filter, token: Token) -> CloudResult<Page<Interface>>;
    async fn instances(&self, filter: &Filter, token: Token) -> CloudResult<Page<Instance>>;
    async fn instance_is_protected(&self, id: &str) -> CloudResult<bool>;
    async fn groups(&self, filter: &Filter, token: Token) -> CloudResult<Page<Group>>;
    /// Those rules of the given groups that name a group.
    async fn rules(&self, groups: &Values, token: Token) -> CloudResult<Page<Rule>>;
    async fn endpoint_services(&self, token: Token) -> CloudResult<Page<EndpointService>>;
    async fn objects(
        &self,
        listing: Listing,
        filter: &Filter,
        token: Token,
    ) -> CloudResult<Page<Object>>;

    /// The whole region's, or the named ones: then one unknown name fails the call as not found.
    async fn classic_balancers(
        &self,
        names: Option<&Values>,
        token: Token,
    ) -> CloudResult<Page<Balancer>>;
    /// One unknown name fails the call as not found.
    async fn classic_tags(&self, names: &Values) -> CloudResult<Vec<(String, Tags)>>;
    /// The whole region's.
    async fn balancers(&self, token: Token) -> CloudResult<Page<Balancer>>;
    /// The whole region's, or one balancer's: then an unknown one fails the call as not found.
    async fn target_groups(
        &self,
        balancer_arn: Option<&str>,
        token: Token,
    ) -> CloudResult<Page<TargetGroup>>;
    /// Of balancers or target groups. One unknown ARN fails the call as not found.
    async fn balancer_tags(&self, arns: &Values) -> CloudResult<Vec<(String, Tags)>>;
    async fn balancer_is_protected(&self, arn: &str) -> CloudResult<bool>;
    async fn targets(&self, target_group_arn: &str) -> CloudResult<Vec<Target>>;

    async fn cluster(&self, name: &str) -> CloudResult<Cluster>;
    async fn cluster_parts(
        &self,
        cluster: &str,
        part: ClusterPart,
        token: Token,
    ) -> CloudResult<Page<String>>;
    async fn cluster_part(&self, cluster: &str, part: ClusterPart, name: &str)
    -> CloudResult<Part>;

    /// Those with any of these tag keys.
    async fn scaling_groups(
        &self,
        tag_keys: &Values,
        token: Token,
    ) -> CloudResult<Page<ScalingGroup>>;

    /// The whole account's, without tags.
    async fn instance_profiles(&self, token: Token) -> CloudResult<Page<InstanceProfile>>;
    async fn instance_profile(&self, name: &str) -> CloudResult<InstanceProfile>;

    /// The only way to change anything. Only the deciding code can build a [`Write`].
    async fn write(&self, write: &Write) -> CloudResult<()>;
}
