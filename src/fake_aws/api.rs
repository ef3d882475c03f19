//! The cloud trait over the world: one method for each request, with its latency.

use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

use async_trait::async_trait;
use jiff::Timestamp;
use tokio::time::sleep;

use super::calls::{ApiError, Call};
use super::view::{View, whole};
use super::world::{Aws, REGION};
use super::writes;
use crate::sweep::cloud::api::{Cloud, Page, Token};
use crate::sweep::decide::write::Write;
use crate::sweep::model::{
    ApiCall, CloudResult, Cluster, ClusterPart, EndpointService, ErrorKind, Index, InstanceProfile,
    Kind, Lead, Object, Part, Protection, Query, Referrer, Referrers, Request, Resident,
    ScalingGroup, Tags, Target, Values,
};

/// One process's way to the world.
#[derive(Clone)]
pub(super) struct Api {
    pub aws: Arc<Mutex<Aws>>,
    pub process: usize,
}

impl Api {
    pub fn world(&self) -> MutexGuard<'_, Aws> {
        let mut aws = self.aws.lock().unwrap();
        aws.catch_up();
        aws
    }

    async fn request<T>(
        &self,
        api_call: ApiCall,
        values: Option<Vec<String>>,
        write: Option<Request>,
        answer: impl FnOnce(&mut Aws) -> Result<T, ApiError>,
    ) -> CloudResult<T> {
        let one_way = {
            let mut aws = self.aws.lock().unwrap();
            let latency = aws.delays.latency;
            Duration::from_millis((aws.draw(latency) * 500.0).round() as u64)
        };
        sleep(one_way).await;
        let reply = {
            let mut aws = self.world();
            let call = Call {
                at: aws.now,
                process: self.process,
                api_call,
                values,
                write,
                error: None,
                took_effect: false,
            };
            aws.serve(call, answer)
        };
        sleep(one_way).await;
        match reply {
            Some(reply) => reply,
            None => std::future::pending().await,
        }
    }

    async fn read<T>(
        &self,
        api_call: ApiCall,
        values: Option<Vec<String>>,
        answer: impl FnOnce(View) -> Result<T, ApiError>,
    ) -> CloudResult<T> {
        let count = values.as_ref().map_or(0, Vec::len);
        self.request(api_call, values, None, |aws| {
            if count > 200 {
                return Err((ErrorKind::Other, "FilterLimitExceeded".to_owned()));
            }
            let time = aws.now - aws.draw(aws.delays.staleness);
            answer(View { aws, time })
        })
        .await
    }
}

fn listed(values: &Values) -> Option<Vec<String>> {
    Some(values.as_slice().to_vec())
}

fn single(id: &str) -> Option<Vec<String>> {
    Some(vec![id.to_owned()])
}

#[async_trait]
impl Cloud for Api {
    fn now(&self) -> Timestamp {
        self.world().timestamp()
    }

    async fn index(&self, index: Index<'_>, token: Token) -> CloudResult<Page<String>> {
        let values = match index {
            Index::Parts(cluster, _) => single(cluster),
            _ => None,
        };
        self.read(index.api_call(), values, |view| {
            Ok(match index {
                Index::Regions => whole([REGION.to_owned()]),
                Index::Clusters => view.page_of_ids(&view.aws.clusters, token, 100, |_| true),
                Index::Parts(cluster, kind) => {
                    view.one(&view.aws.clusters, cluster, "ResourceNotFoundException")?;
                    let is_wanted = |part: &Part| part.cluster == cluster && part.kind == kind;
                    view.page(&view.aws.parts, token, 100, is_wanted)
                        .map(|part| part.name)
                }
            })
        })
        .await
    }

    async fn list(&self, query: &Query, token: Token) -> CloudResult<Page<Object>> {
        let values = query.filter.as_ref().and_then(|it| listed(&it.values));
        let page = self
            .read(query.api_call, values, |view| view.list(query, token))
            .await?;
        if query.kind == Kind::NetworkInterface {
            let seconds = {
                let mut aws = self.aws.lock().unwrap();
                aws.interfaces_listed += page.items.len();
                aws.delays.per_interface * page.items.len() as f64
            };
            if seconds > 0.0 {
                sleep(Duration::from_secs_f64(seconds)).await;
            }
        }
        Ok(page)
    }

    async fn instance_is_protected(&self, id: &str, by: Protection) -> CloudResult<bool> {
        self.read(ApiCall::DescribeInstanceAttribute, single(id), |view| {
            view.one(&view.aws.instances, id, "InvalidInstanceID.NotFound")?;
            Ok(match by {
                Protection::Stop => view.aws.stop_protected.contains(id),
                _ => view.aws.protected.contains(id),
            })
        })
        .await
    }

    async fn endpoint_services(&self, _: Token) -> CloudResult<Page<EndpointService>> {
        self.read(ApiCall::DescribeEndpointServices, None, |view| {
            Ok(whole(view.aws.endpoint_services.clone()))
        })
        .await
    }

    async fn classic_tags(&self, names: &Values) -> CloudResult<Vec<(String, Tags)>> {
        self.read(ApiCall::DescribeClassicTags, listed(names), |view| {
            view.tags(names)
        })
        .await
    }

    async fn scaling_groups(
        &self,
        tag_keys: Option<&Values>,
        token: Token,
    ) -> CloudResult<Page<ScalingGroup>> {
        let keys = tag_keys.map_or(&[][..], Values::as_slice);
        self.read(
            ApiCall::DescribeScalingGroups,
            tag_keys.and_then(listed),
            |view| {
                if keys.len() > 5 {
                    return Err((
                        ErrorKind::Other,
                        "ValidationError: too many values".to_owned(),
                    ));
                }
                Ok(view.page(&view.aws.scaling_groups, token, 100, |group| {
                    keys.is_empty() || keys.iter().any(|key| group.tags.contains_key(key))
                }))
            },
        )
        .await
    }

    async fn balancer_tags(&self, arns: &Values) -> CloudResult<Vec<(String, Tags)>> {
        self.read(ApiCall::DescribeBalancerTags, listed(arns), |view| {
            view.tags(arns)
        })
        .await
    }

    async fn balancer_is_protected(&self, arn: &str) -> CloudResult<bool> {
        self.read(ApiCall::DescribeBalancerAttributes, single(arn), |view| {
            view.one(&view.aws.balancers, arn, "LoadBalancerNotFound")?;
            Ok(view.aws.protected.contains(arn))
        })
        .await
    }

    async fn targets(&self, arn: &str) -> CloudResult<Vec<Target>> {
        self.read(ApiCall::DescribeTargetHealth, single(arn), |view| {
            let group = view.one(&view.aws.target_groups, arn, "TargetGroupNotFound")?;
            let mut targets = view.aws.targets.get(arn).cloned().unwrap_or_default();
            // With no balancer to check them, targets are `unused`.
            targets
                .iter_mut()
                .for_each(|target| target.healthy &= !group.balancer_arns.is_empty());
            Ok(targets)
        })
        .await
    }

    async fn cluster(&self, name: &str) -> CloudResult<Cluster> {
        self.read(ApiCall::DescribeCluster, single(name), |view| {
            view.one(&view.aws.clusters, name, "ResourceNotFoundException")
                .cloned()
        })
        .await
    }

    async fn cluster_part(
        &self,
        cluster: &str,
        kind: ClusterPart,
        name: &str,
    ) -> CloudResult<Part> {
        let api_call = match kind {
            ClusterPart::NodeGroup => ApiCall::DescribeNodeGroup,
            ClusterPart::FargateProfile => ApiCall::DescribeFargateProfile,
            ClusterPart::Capability => ApiCall::DescribeCapability,
            ClusterPart::Addon => ApiCall::DescribeAddon,
        };
        self.read(api_call, single(name), |view| {
            let id = super::eks::part_id(cluster, kind, name);
            view.one(&view.aws.parts, &id, "ResourceNotFoundException")
                .cloned()
        })
        .await
    }

    async fn referrers(&self, listing: &Referrers, token: Token) -> CloudResult<Page<Lead>> {
        self.read(listing.api_call(), None, |view| {
            let (rows, cluster_arn) = (&view.aws.referrers, "default".to_owned());
            let further = |listings: Page<Referrers>| Ok(listings.map(Lead::Further));
            let names = |size, api_call| {
                let Page { items, next } =
                    view.page_of_ids(rows, token.clone(), 100, |it| it.0 == api_call);
                Page {
                    items: Values::batches(items, size),
                    next,
                }
            };
            let is_asked_for = |(api_call, referrer): &(ApiCall, Referrer)| {
                *api_call == listing.api_call()
                    && match (listing, &referrer.resident) {
                        (Referrers::LatticeAssociations { vpc_id }, _) => {
                            referrer.ids.contains(vpc_id)
                        }
                        (
                            Referrers::EcsServices { arns: names, .. }
                            | Referrers::BuildProjects { names },
                            Resident::Workload { name, .. },
                        ) => names.as_slice().contains(name),
                        _ => true,
                    }
            };
            match listing {
                Referrers::EcsClusters => {
                    further(whole([Referrers::EcsServiceArns { cluster_arn }]))
                }
                Referrers::EcsServiceArns { .. } => {
                    further(names(10, ApiCall::DescribeEcsServices).map(|arns| {
                        Referrers::EcsServices {
                            cluster_arn: cluster_arn.clone(),
                            arns,
                        }
                    }))
                }
                Referrers::BuildProjectNames => further(
                    names(100, ApiCall::GetBuildProjects)
                        .map(|names| Referrers::BuildProjects { names }),
                ),
                _ => Ok(view
                    .page(rows, token.clone(), 50, is_asked_for)
                    .map(|(_, it)| Lead::Referrer(it))),
            }
        })
        .await
    }

    async fn instance_profile(&self, name: &str) -> CloudResult<InstanceProfile> {
        self.read(ApiCall::GetInstanceProfile, single(name), |view| {
            // IAM finds a name in any case.
            let mut profiles = view.aws.profiles.values();
            let found = profiles.find(|profile| profile.name.eq_ignore_ascii_case(name));
            let name = found.map_or(name, |profile| &profile.name);
            view.one(&view.aws.profiles, name, "NoSuchEntity").cloned()
        })
        .await
    }

    async fn write(&self, write: &Write) -> CloudResult<()> {
        let request = write.request();
        let ids = Some(writes::ids(request).to_vec());
        self.request(write.api_call(), ids, Some(request.clone()), |aws| {
            aws.apply(request)
        })
        .await
    }
}
