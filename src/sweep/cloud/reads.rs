//! The client's typed reads of AWS.

use std::collections::{BTreeSet, HashMap};
use std::sync::{Arc, PoisonError};

use futures::future::try_join_all;
use itertools::Itertools;

use super::client::{Client, found};
use crate::sweep::model::{
    ApiCall, Balancer, By, CloudResult, Cluster, ClusterPart, EndpointService, Filter, Group,
    Index, Instance, InstanceProfile, Interface, Kind, Lead, Object, Part, Protection, Query,
    Referrer, Referrers, ScalingGroup, Tags, Target, TargetGroup, Values,
};

impl Client {
    pub async fn index(&self, index: Index<'_>) -> CloudResult<Vec<String>> {
        let page = |token| self.cloud.index(index, token);
        match index {
            Index::Parts(..) => self.paged(index.api_call(), page).await,
            Index::Regions | Index::Clusters => self.whole(index.api_call(), page).await,
        }
    }

    pub async fn vpcs(&self) -> CloudResult<Vec<Object>> {
        self.list_all(Kind::Vpc, ApiCall::DescribeVpcs).await
    }

    pub async fn interfaces(
        &self,
        by: By,
        values: &[impl AsRef<str> + Sync],
    ) -> CloudResult<Vec<Arc<Interface>>> {
        let listed = self.list(Kind::NetworkInterface, by, values).await?;
        Ok(listed
            .into_iter()
            .filter_map(Object::try_as_interface)
            .collect())
    }

    pub async fn instances(
        &self,
        by: By,
        values: &[impl AsRef<str> + Sync],
    ) -> CloudResult<Vec<Instance>> {
        Ok(owned(
            self.list(Kind::Instance, by, values).await?,
            Object::try_as_instance,
        ))
    }

    pub async fn groups(
        &self,
        by: By,
        values: &[impl AsRef<str> + Sync],
    ) -> CloudResult<Vec<Group>> {
        Ok(owned(
            self.list(Kind::SecurityGroup, by, values).await?,
            Object::try_as_group,
        ))
    }

    /// Classic and v2 load balancers, in the VPC if one is given. AWS lists the whole region's.
    pub async fn balancers(&self, vpc_id: Option<&str>) -> CloudResult<Vec<Balancer>> {
        let list = |api_call| {
            self.list_where(Kind::LoadBalancer, api_call, move |it| {
                vpc_id.is_none() || it.vpc_id() == vpc_id
            })
        };
        let (classic, modern) = futures::try_join!(
            list(ApiCall::DescribeClassicBalancers),
            list(ApiCall::DescribeBalancers)
        )?;
        Ok(owned([classic, modern].concat(), Object::try_as_balancer))
    }

    pub async fn classic_balancers_named(&self, names: &[&str]) -> CloudResult<Vec<Balancer>> {
        let (kind, api_call) = (Kind::LoadBalancer, ApiCall::DescribeClassicBalancers);
        let batch = |values| async move {
            let filter = Some(Filter { by: By::Id, values });
            Ok(self
                .cloud
                .list(
                    &Query {
                        kind,
                        api_call,
                        filter,
                    },
                    None,
                )
                .await?
                .items)
        };
        Ok(owned(
            self.named(api_call, names, batch, Object::id).await?,
            Object::try_as_balancer,
        ))
    }

    /// Those for which `is_wanted` holds. AWS lists the whole region's.
    pub async fn target_groups(
        &self,
        is_wanted: impl Fn(&TargetGroup) -> bool,
    ) -> CloudResult<Vec<TargetGroup>> {
        let is_wanted = |it: &Object| it.try_as_target_group_ref().is_some_and(|it| is_wanted(it));
        let listed = self.list_where(Kind::TargetGroup, ApiCall::DescribeTargetGroups, is_wanted);
        Ok(owned(listed.await?, Object::try_as_target_group))
    }

    /// Empty if the balancer is gone.
    pub async fn target_groups_of(&self, balancer_arn: &str) -> CloudResult<Vec<TargetGroup>> {
        // One listing of the region serves all who ask.
        if self.pool.is_some() {
            return self
                .target_groups(|it| it.balancer_arns.contains(balancer_arn))
                .await;
        }
        let listed = found(
            self.list(Kind::TargetGroup, By::Balancer, &[balancer_arn])
                .await,
        )?;
        Ok(owned(
            listed.unwrap_or_default(),
            Object::try_as_target_group,
        ))
    }

    pub async fn instance_profiles(&self) -> CloudResult<Vec<InstanceProfile>> {
        let listed = self.list_all(Kind::InstanceProfile, ApiCall::ListInstanceProfiles);
        Ok(owned(listed.await?, Object::try_as_instance_profile))
    }

    pub async fn endpoint_services(&self) -> CloudResult<Vec<EndpointService>> {
        self.whole(ApiCall::DescribeEndpointServices, |token| {
            self.cloud.endpoint_services(token)
        })
        .await
    }

    /// The protections that are on. `None` if the instance is gone.
    pub async fn instance_protections(&self, id: &str) -> CloudResult<Option<Vec<Protection>>> {
        let read = async |by| {
            let is_on = self.call(ApiCall::DescribeInstanceAttribute, || {
                self.cloud.instance_is_protected(id, by)
            });
            CloudResult::Ok(is_on.await?.then_some(by))
        };
        let both = futures::try_join!(read(Protection::Termination), read(Protection::Stop));
        found(both.map(|(termination, stop)| termination.into_iter().chain(stop).collect()))
    }

    /// Those with any of these tag keys.
    pub async fn scaling_groups(
        &self,
        tag_keys: &BTreeSet<String>,
    ) -> CloudResult<Vec<ScalingGroup>> {
        let has_key = |it: &ScalingGroup, keys: &BTreeSet<String>| {
            it.tags.keys().any(|key| keys.contains(key))
        };
        // A call takes only a few keys, so the runs of a whole account share one listing of the region.
        if self.is_for_whole_account && self.pool.is_some() && !tag_keys.is_empty() {
            let mut all = self.all_scaling_groups().await?;
            all.retain(|it| has_key(it, tag_keys));
            return Ok(all);
        }
        let api_call = ApiCall::DescribeScalingGroups;
        let list = async |keys: Vec<String>| {
            let batches = Values::batches(keys, Values::PER_SCALING_FILTER).into_iter();
            let listings = batches.map(async |keys| {
                self.paged(api_call, |token| {
                    self.cloud.scaling_groups(Some(&keys), token)
                })
                .await
            });
            let listed = try_join_all(Vec::from_iter(listings))
                .await?
                .into_iter()
                .flatten();
            Ok(Vec::from_iter(
                listed
                    .unique_by(|it| it.name.clone())
                    .sorted_by(|a, b| a.name.cmp(&b.name)),
            ))
        };
        let keys = Vec::from_iter(tag_keys.iter().cloned());
        self.pooled((api_call, Some(By::TagKey)), keys, list, has_key)
            .await
    }

    pub async fn all_scaling_groups(&self) -> CloudResult<Vec<ScalingGroup>> {
        self.whole(ApiCall::DescribeScalingGroups, |token| {
            self.cloud.scaling_groups(None, token)
        })
        .await
    }

    /// The region's EKS clusters, each with its name. Costs one call per cluster.
    pub async fn all_clusters(&self) -> CloudResult<Vec<(String, Cluster)>> {
        let describe = async |name: String| Ok(self.cluster(&name).await?.map(|it| (name, it)));
        let list = |_| async {
            let names = self.index(Index::Clusters).await?.into_iter();
            let described = try_join_all(names.map(describe)).await?;
            Ok(described.into_iter().flatten().collect())
        };
        self.pooled(
            (ApiCall::DescribeCluster, None),
            Vec::new(),
            list,
            |_, _| true,
        )
        .await
    }

    /// The other services' resources that may name a part of this VPC.
    pub async fn referrers(&self, vpc_id: &str) -> CloudResult<Vec<Referrer>> {
        let vpc_id = vpc_id.to_owned();
        let of_vpc = self.follow(vec![Referrers::LatticeAssociations { vpc_id }]);
        let search = |_| self.follow(Referrers::OF_REGION.to_vec());
        let of_region = self.pooled(
            (ApiCall::ListFunctions, None),
            Vec::new(),
            search,
            |_, _| true,
        );
        let (of_region, of_vpc) = futures::try_join!(of_region, of_vpc)?;
        Ok([of_region, of_vpc].concat())
    }

    /// Makes these listings, and all the further ones that they lead to.
    async fn follow(&self, first: Vec<Referrers>) -> CloudResult<Vec<Referrer>> {
        let list = async |listing: Referrers| {
            let page = |token| self.cloud.referrers(&listing, token);
            self.paged(listing.api_call(), page).await
        };
        // What one call named may be deleted before the next.
        let list_further = async |listing| Ok(found(list(listing).await)?.unwrap_or_default());
        let mut leads = try_join_all(first.into_iter().map(list)).await?.concat();
        let mut referrers = Vec::new();
        while !leads.is_empty() {
            let mut further = Vec::new();
            for lead in leads {
                match lead {
                    Lead::Referrer(referrer) => referrers.push(referrer),
                    Lead::Further(listing) => further.push(list_further(listing)),
                }
            }
            leads = try_join_all(further).await?.concat();
        }
        Ok(referrers)
    }

    pub async fn classic_tags(&self, names: &[&str]) -> CloudResult<HashMap<String, Tags>> {
        let batch = |names| async move { self.cloud.classic_tags(&names).await };
        Ok(self
            .named(ApiCall::DescribeClassicTags, names, batch, |(name, _)| name)
            .await?
            .into_iter()
            .collect())
    }

    /// Of balancers and target groups.
    pub async fn balancer_tags(&self, arns: &[&str]) -> CloudResult<HashMap<String, Tags>> {
        let batch = |arns| async move { self.cloud.balancer_tags(&arns).await };
        Ok(self
            .named(ApiCall::DescribeBalancerTags, arns, batch, |(arn, _)| arn)
            .await?
            .into_iter()
            .collect())
    }

    pub async fn balancer_is_protected(&self, arn: &str) -> CloudResult<Option<bool>> {
        found(
            self.call(ApiCall::DescribeBalancerAttributes, || {
                self.cloud.balancer_is_protected(arn)
            })
            .await,
        )
    }

    pub async fn targets(&self, target_group_arn: &str) -> CloudResult<Option<Vec<Target>>> {
        let read = async || {
            found(
                self.call(ApiCall::DescribeTargetHealth, || {
                    self.cloud.targets(target_group_arn)
                })
                .await,
            )
        };
        let known = self.targets_read.as_ref().map(|all| {
            let mut all = all.lock().unwrap_or_else(PoisonError::into_inner);
            all.entry(target_group_arn.to_owned()).or_default().clone()
        });
        known
            .unwrap_or_default()
            .get_or_try_init(read)
            .await
            .cloned()
    }

    /// Asks again for a cluster that EKS just did not find. Over a whole account, one ListClusters serves all callers.
    pub async fn cluster_again(&self, name: &str) -> CloudResult<Option<Cluster>> {
        if self.is_for_whole_account && self.pool.is_some() && !self.lists(name).await? {
            return Ok(None);
        }
        self.cluster(name).await
    }

    async fn lists(&self, name: &str) -> CloudResult<bool> {
        Ok(self
            .index(Index::Clusters)
            .await?
            .iter()
            .any(|it| it == name))
    }

    pub async fn cluster(&self, name: &str) -> CloudResult<Option<Cluster>> {
        if self.is_for_census() && !self.lists(name).await? {
            return Ok(None);
        }
        found(
            self.call(ApiCall::DescribeCluster, || self.cloud.cluster(name))
                .await,
        )
    }

    pub async fn cluster_part(
        &self,
        cluster: &str,
        part: ClusterPart,
        name: &str,
    ) -> CloudResult<Option<Part>> {
        let api_call = part.description();
        found(
            self.call(api_call, || self.cloud.cluster_part(cluster, part, name))
                .await,
        )
    }

    pub async fn instance_profile(&self, name: &str) -> CloudResult<Option<InstanceProfile>> {
        found(
            self.call(ApiCall::GetInstanceProfile, || {
                self.cloud.instance_profile(name)
            })
            .await,
        )
    }
}

fn owned<T: Clone>(objects: Vec<Object>, data: fn(Object) -> Option<Arc<T>>) -> Vec<T> {
    objects
        .into_iter()
        .filter_map(data)
        .map(Arc::unwrap_or_clone)
        .collect()
}
