//! The `Cloud` trait: the engine's calls to AWS. Each method is one request, with no paging, pacing or retry.

use async_trait::async_trait;
use jiff::Timestamp;

use crate::sweep::decide::write::Write;
use crate::sweep::model::{
    CloudResult, Cluster, ClusterPart, EndpointService, Index, InstanceProfile, Lead, Object, Part,
    Protection, Query, Referrers, ScalingGroup, Tags, Target, Values,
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

/// Listings include the resources that AWS services manage and hide by default. ELB's and IAM's listings have no tags.
/// A filtered ELB listing fails as not found if any one value is unknown.
#[async_trait]
pub trait Cloud: Send + Sync {
    fn now(&self) -> Timestamp;

    async fn list(&self, query: &Query, token: Token) -> CloudResult<Page<Object>>;
    async fn index(&self, index: Index<'_>, token: Token) -> CloudResult<Page<String>>;

    async fn instance_is_protected(&self, id: &str, by: Protection) -> CloudResult<bool>;
    async fn endpoint_services(&self, token: Token) -> CloudResult<Page<EndpointService>>;
    /// One unknown name fails the call as not found.
    async fn classic_tags(&self, names: &Values) -> CloudResult<Vec<(String, Tags)>>;
    /// Of balancers or target groups. One unknown ARN fails the call as not found.
    async fn balancer_tags(&self, arns: &Values) -> CloudResult<Vec<(String, Tags)>>;
    async fn balancer_is_protected(&self, arn: &str) -> CloudResult<bool>;
    async fn targets(&self, target_group_arn: &str) -> CloudResult<Vec<Target>>;

    async fn cluster(&self, name: &str) -> CloudResult<Cluster>;

    async fn cluster_part(&self, cluster: &str, part: ClusterPart, name: &str)
    -> CloudResult<Part>;

    /// Those with any of these tag keys, or else all of the region's.
    async fn scaling_groups(
        &self,
        tag_keys: Option<&Values>,
        token: Token,
    ) -> CloudResult<Page<ScalingGroup>>;

    async fn referrers(&self, listing: &Referrers, token: Token) -> CloudResult<Page<Lead>>;

    async fn instance_profile(&self, name: &str) -> CloudResult<InstanceProfile>;

    /// The only way to change anything. Only the deciding code can build a [`Write`].
    async fn write(&self, write: &Write) -> CloudResult<()>;
}
