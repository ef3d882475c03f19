//! What each listing shows.

use super::calls::ApiError;
use super::view::{View, whole};
use crate::sweep::cloud::api::{Page, Token};
use crate::sweep::model::{
    ApiCall, Balancer, By, InstanceProfile, Kind, Named, NetworkObject, Object, Query, Tags,
    TargetGroup,
};

fn field<'a>(by: By, vpc_id: Option<&'a String>, tags: &'a Tags) -> Vec<&'a String> {
    match by {
        By::Vpc => Vec::from_iter(vpc_id),
        By::TagKey => tags.keys().collect(),
        _ => Vec::new(),
    }
}

impl View<'_> {
    pub fn list(&self, query: &Query, token: Token) -> Result<Page<Object>, ApiError> {
        let aws = self.aws;
        let values = query.filter.as_ref().map(|it| it.values.as_slice());
        let filter = || {
            query
                .filter
                .as_ref()
                .expect("only a filter keeps it from listing the whole region")
        };
        let is_asked = |value: &String| values.is_none_or(|values| values.contains(value));
        // ELB's and IAM's listings carry no tags.
        let untagged = |row: Balancer| Object::Balancer(Balancer { tags: None, ..row }.into());
        Ok(match query.kind {
            Kind::NetworkInterface => self
                .filtered(
                    &aws.interfaces,
                    filter(),
                    token,
                    1000,
                    |row| match filter().by {
                        By::Group => row.groups.iter().collect(),
                        by => field(by, Some(&row.vpc_id), &row.tags),
                    },
                )?
                .map(|row| Object::Interface(row.into())),
            Kind::Instance => self
                .filtered(&aws.instances, filter(), token, 1000, |row| {
                    match filter().by {
                        By::ProfileArn => row.profile_arn.iter().collect(),
                        By::KeyName => row.key_name.iter().collect(),
                        by => field(by, row.vpc_id.as_ref(), &row.tags),
                    }
                })?
                .map(|row| Object::Instance(row.into())),
            Kind::SecurityGroup => self
                .filtered(&aws.groups, filter(), token, 1000, |row| {
                    field(filter().by, Some(&row.vpc_id), &row.tags)
                })?
                .map(|row| Object::Group(row.into())),
            Kind::SecurityGroupRule => self
                .page(&aws.rules, token, 1000, |rule| is_asked(&rule.group_id))
                .map(|row| Object::Rule(row.into())),
            Kind::LaunchTemplate if values.is_none() => self
                .page(&aws.launch_templates, token, 200, |_| true)
                .map(|row| Object::Named(row.into())),
            Kind::LaunchTemplate => self
                .filtered(&aws.launch_templates, filter(), token, 200, |row| {
                    field(filter().by, None, &row.tags)
                })?
                .map(|row| Object::Named(row.into())),
            Kind::Volume if values.is_none() => self
                .page(&aws.volumes, token, 500, |_| true)
                .map(|row| Object::Volume(row.into())),
            Kind::Volume => self
                .filtered(&aws.volumes, filter(), token, 500, |row| {
                    field(filter().by, None, &row.tags)
                })?
                .map(|row| Object::Volume(row.into())),
            // This listing has no pages.
            Kind::KeyPair => {
                let matches = |pair: &Named| pair.tags.keys().any(is_asked);
                let pairs = aws.key_pairs.list_as_of(self.time, "", usize::MAX, matches);
                whole(
                    pairs
                        .into_iter()
                        .map(|(_, pair)| Object::Named(pair.clone().into())),
                )
            }
            Kind::LoadBalancer => match values {
                Some(names) => {
                    let named = names.iter().map(|name| {
                        self.one(&aws.balancers, name, "LoadBalancerNotFound")
                            .cloned()
                    });
                    whole(named.collect::<Result<Vec<_>, _>>()?).map(untagged)
                }
                None => {
                    let is_classic = query.api_call == ApiCall::DescribeClassicBalancers;
                    self.page(&aws.balancers, token, 400, |row| {
                        row.is_classic() == is_classic
                    })
                    .map(untagged)
                }
            },
            Kind::TargetGroup => {
                for arn in values.into_iter().flatten() {
                    self.one(&aws.balancers, arn, "LoadBalancerNotFound")?;
                }
                let matches =
                    |row: &TargetGroup| values.is_none() || row.balancer_arns.iter().any(is_asked);
                self.page(&aws.target_groups, token, 400, matches)
                    .map(|row| Object::TargetGroup(TargetGroup { tags: None, ..row }.into()))
            }
            Kind::InstanceProfile => self
                .page(&aws.profiles, token, 1000, |_| true)
                .map(|row| Object::InstanceProfile(InstanceProfile { tags: None, ..row }.into())),
            kind => {
                let matches = |part: &NetworkObject| match query.filter.as_ref().map(|it| it.by) {
                    Some(By::Vpc) => part.vpc_id.as_ref().is_some_and(is_asked),
                    _ => is_asked(&part.id),
                };
                self.page(&aws.network, token, 1000, |it| {
                    it.kind == kind && matches(it)
                })
                .map(|row| Object::Network(row.into()))
            }
        })
    }
}
