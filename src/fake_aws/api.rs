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
    ApiCall, Balancer, By, CloudResult, Cluster, ClusterPart, EndpointService, ErrorKind, Filter,
    Group, Index, Instance, InstanceProfile, Interface, Listing, Named, NetworkKind, NetworkPart,
    Object, Part, Request, Rule, ScalingGroup, Tags, Target, TargetGroup, Values,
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

fn without_tags<T>(
    mut page: Page<T>,
    tags: fn(&mut T) -> &mut Option<Tags>,
) -> Result<Page<T>, ApiError> {
    page.items.iter_mut().for_each(|item| *tags(item) = None);
    Ok(page)
}

fn listed(values: &Values) -> Option<Vec<String>> {
    Some(values.as_slice().to_vec())
}

fn single(id: &str) -> Option<Vec<String>> {
    Some(vec![id.to_owned()])
}

fn field<'a>(by: By, vpc_id: Option<&'a String>, tags: &'a Tags) -> Vec<&'a String> {
    match by {
        By::Vpc => Vec::from_iter(vpc_id),
        By::TagKey => tags.keys().collect(),
        By::Id | By::Group | By::ProfileArn | By::KeyName => Vec::new(),
    }
}

#[async_trait]
impl Cloud for Api {
    fn now(&self) -> Timestamp {
        self.world().timestamp()
    }

    async fn index(&self, index: Index, token: Token) -> CloudResult<Page<String>> {
        self.read(index.api_call(), None, |view| {
            Ok(match index {
                Index::Regions => whole([REGION.to_owned()]),
                Index::Vpcs => {
                    let vpcs = view
                        .aws
                        .network
                        .iter()
                        .filter(|it| it.kind == NetworkKind::Vpc);
                    whole(vpcs.map(|it| it.id.clone()))
                }
                Index::Clusters => view.page_of_ids(&view.aws.clusters, token, 100),
            })
        })
        .await
    }

    async fn network(
        &self,
        kind: NetworkKind,
        filter: &Filter,
        _: Token,
    ) -> CloudResult<Page<NetworkPart>> {
        let api_call = kind.api_call();
        let matches = |part: &NetworkPart| {
            let own = if filter.by == By::Id {
                Some(&part.id)
            } else {
                part.vpc_id.as_ref()
            };
            own.is_some_and(|own| filter.values.as_slice().contains(own))
        };
        self.read(api_call, listed(&filter.values), |view| {
            let parts = view.aws.network.iter();
            Ok(whole(
                parts
                    .filter(|part| part.kind == kind && matches(part))
                    .cloned(),
            ))
        })
        .await
    }

    async fn interfaces(&self, filter: &Filter, token: Token) -> CloudResult<Page<Interface>> {
        let read = self.read(
            ApiCall::DescribeInterfaces,
            listed(&filter.values),
            |view| {
                view.filtered(
                    &view.aws.interfaces,
                    filter,
                    token,
                    1000,
                    |row| match filter.by {
                        By::Group => row.groups.iter().collect(),
                        by => field(by, Some(&row.vpc_id), &row.tags),
                    },
                )
            },
        );
        let page = read.await?;
        let seconds = {
            let mut aws = self.aws.lock().unwrap();
            aws.interfaces_listed += page.items.len();
            aws.delays.per_interface * page.items.len() as f64
        };
        if seconds > 0.0 {
            sleep(Duration::from_secs_f64(seconds)).await;
        }
        Ok(page)
    }

    async fn instances(&self, filter: &Filter, token: Token) -> CloudResult<Page<Instance>> {
        self.read(ApiCall::DescribeInstances, listed(&filter.values), |view| {
            view.filtered(
                &view.aws.instances,
                filter,
                token,
                1000,
                |row| match filter.by {
                    By::ProfileArn => row.profile_arn.iter().collect(),
                    By::KeyName => row.key_name.iter().collect(),
                    by => field(by, row.vpc_id.as_ref(), &row.tags),
                },
            )
        })
        .await
    }

    async fn instance_is_protected(&self, id: &str) -> CloudResult<bool> {
        self.read(ApiCall::DescribeInstanceAttribute, single(id), |view| {
            view.one(&view.aws.instances, id, "InvalidInstanceID.NotFound")?;
            Ok(view.aws.protected.contains(id))
        })
        .await
    }

    async fn groups(&self, filter: &Filter, token: Token) -> CloudResult<Page<Group>> {
        self.read(ApiCall::DescribeGroups, listed(&filter.values), |view| {
            view.filtered(&view.aws.groups, filter, token, 1000, |row| {
                field(filter.by, Some(&row.vpc_id), &row.tags)
            })
        })
        .await
    }

    async fn rules(&self, groups: &Values, token: Token) -> CloudResult<Page<Rule>> {
        self.read(ApiCall::DescribeRules, listed(groups), |view| {
            Ok(view.page(&view.aws.rules, token, 1000, |rule| {
                groups.as_slice().contains(&rule.group_id)
            }))
        })
        .await
    }

    async fn endpoint_services(&self, _: Token) -> CloudResult<Page<EndpointService>> {
        self.read(ApiCall::DescribeEndpointServices, None, |view| {
            Ok(whole(view.aws.endpoint_services.clone()))
        })
        .await
    }

    async fn objects(
        &self,
        listing: Listing,
        filter: &Filter,
        token: Token,
    ) -> CloudResult<Page<Object>> {
        self.read(listing.api_call(), listed(&filter.values), |view| {
            Ok(match listing {
                Listing::LaunchTemplates => view
                    .filtered(&view.aws.launch_templates, filter, token, 200, |row| {
                        field(filter.by, None, &row.tags)
                    })?
                    .map(|row| Object::LaunchTemplate(row.into())),
                Listing::Volumes => view
                    .filtered(&view.aws.volumes, filter, token, 500, |row| {
                        field(filter.by, None, &row.tags)
                    })?
                    .map(|row| Object::Volume(row.into())),
                // This listing has no pages.
                Listing::KeyPairs => {
                    let keys = filter.values.as_slice();
                    let matches = |pair: &Named| keys.iter().any(|key| pair.tags.contains_key(key));
                    let pairs = view
                        .aws
                        .key_pairs
                        .list_as_of(view.time, "", usize::MAX, matches);
                    whole(
                        pairs
                            .into_iter()
                            .map(|(_, pair)| Object::KeyPair(pair.clone().into())),
                    )
                }
            })
        })
        .await
    }

    async fn classic_balancers(
        &self,
        names: Option<&Values>,
        token: Token,
    ) -> CloudResult<Page<Balancer>> {
        self.read(
            ApiCall::DescribeClassicBalancers,
            names.and_then(listed),
            |view| {
                let table = &view.aws.balancers;
                let named = |name: &String| view.one(table, name, "LoadBalancerNotFound").cloned();
                let page =
                    match names {
                        Some(names) => whole(names.as_slice().iter().map(named).collect::<Result<
                            Vec<_>,
                            _,
                        >>(
                        )?),
                        None => view.page(table, token, 400, Balancer::is_classic),
                    };
                without_tags(page, |balancer| &mut balancer.tags)
            },
        )
        .await
    }

    async fn classic_tags(&self, names: &Values) -> CloudResult<Vec<(String, Tags)>> {
        self.read(ApiCall::DescribeClassicTags, listed(names), |view| {
            view.tags(names)
        })
        .await
    }

    async fn balancers(&self, token: Token) -> CloudResult<Page<Balancer>> {
        self.read(ApiCall::DescribeBalancers, None, |view| {
            let page = view.page(&view.aws.balancers, token, 400, |row| !row.is_classic());
            without_tags(page, |balancer| &mut balancer.tags)
        })
        .await
    }

    async fn target_groups(
        &self,
        balancer_arn: Option<&str>,
        token: Token,
    ) -> CloudResult<Page<TargetGroup>> {
        self.read(
            ApiCall::DescribeTargetGroups,
            balancer_arn.and_then(single),
            |view| {
                if let Some(arn) = balancer_arn {
                    view.one(&view.aws.balancers, arn, "LoadBalancerNotFound")?;
                }
                let page = view.page(&view.aws.target_groups, token, 400, |group| {
                    balancer_arn.is_none_or(|arn| group.balancer_arns.contains(arn))
                });
                without_tags(page, |group| &mut group.tags)
            },
        )
        .await
    }

    async fn scaling_groups(
        &self,
        tag_keys: &Values,
        token: Token,
    ) -> CloudResult<Page<ScalingGroup>> {
        let keys = tag_keys.as_slice();
        self.read(ApiCall::DescribeScalingGroups, listed(tag_keys), |view| {
            if keys.len() > 5 {
                return Err((
                    ErrorKind::Other,
                    "ValidationError: too many values".to_owned(),
                ));
            }
            Ok(view.page(&view.aws.scaling_groups, token, 100, |group| {
                keys.iter().any(|key| group.tags.contains_key(key))
            }))
        })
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

    async fn cluster_parts(
        &self,
        cluster: &str,
        kind: ClusterPart,
        token: Token,
    ) -> CloudResult<Page<String>> {
        let api_call = match kind {
            ClusterPart::NodeGroup => ApiCall::ListNodeGroups,
            ClusterPart::FargateProfile => ApiCall::ListFargateProfiles,
            ClusterPart::Addon => ApiCall::ListAddons,
        };
        self.read(api_call, single(cluster), |view| {
            view.one(&view.aws.clusters, cluster, "ResourceNotFoundException")?;
            let Page { items, next } = view.page(&view.aws.parts, token, 100, |part| {
                part.cluster == cluster && part.kind == kind
            });
            let items = items.into_iter().map(|part| part.name).collect();
            Ok(Page { items, next })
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
            ClusterPart::Addon => ApiCall::DescribeAddon,
        };
        self.read(api_call, single(name), |view| {
            let id = super::eks::part_id(cluster, kind, name);
            view.one(&view.aws.parts, &id, "ResourceNotFoundException")
                .cloned()
        })
        .await
    }

    async fn instance_profiles(&self, token: Token) -> CloudResult<Page<InstanceProfile>> {
        self.read(ApiCall::ListInstanceProfiles, None, |view| {
            let page = view.page(&view.aws.profiles, token, 1000, |_| true);
            without_tags(page, |profile| &mut profile.tags)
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
