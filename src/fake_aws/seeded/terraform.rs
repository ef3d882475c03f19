//! Terraform's part of a teardown: what its stack holds, and its deletes once the guard has left.

use std::collections::{BTreeMap, BTreeSet};

use super::truth::Subject;
use crate::fake_aws::world::Aws;
use crate::sweep::model::{Kind, NetworkObject};

/// The longest that hashicorp/aws retries a delete.
const RETRIES_LAST: f64 = 1200.0;

/// The tag of a part of the network that Terraform did not make.
pub const BY_HAND: &str = "made-by-hand";

#[derive(Clone, Default)]
pub struct Terraform {
    /// What its configuration made. All else that is not the cluster's is another stack's or a controller's.
    pub own: BTreeSet<String>,
    /// The run is given its state, as on the command line.
    pub lends_state: bool,
}

impl Terraform {
    pub fn state(&self, aws: &Aws, subject: &Subject) -> BTreeMap<String, String> {
        let is_own = |part: &&NetworkObject| {
            !part.tags.contains_key(BY_HAND)
                && part.vpc_id.as_ref() == Some(&subject.eks.vpc)
                && !subject.lives.shares_vpc()
        };
        let ids = self
            .own
            .iter()
            .chain(aws.network.values().filter(is_own).map(|part| &part.id));
        ids.map(|id| (id.clone(), "aws_resource.this".to_owned()))
            .collect()
    }

    /// What is in the VPC and not Terraform's, whether or not it is on its way out.
    pub fn strangers(&self, aws: &Aws, vpc: &str) -> Vec<String> {
        let interfaces = aws
            .interfaces
            .values()
            .filter(|it| it.vpc_id == vpc)
            .map(|it| &it.id);
        let groups = aws
            .groups
            .values()
            .filter(|it| it.vpc_id == vpc && it.name != "default")
            .map(|it| &it.id);
        let instances = aws
            .instances
            .values()
            .filter(|it| it.vpc_id.as_deref() == Some(vpc))
            .map(|it| &it.id);
        interfaces
            .chain(instances)
            .chain(groups)
            .filter(|id| !self.own.contains(*id))
            .cloned()
            .chain(Self::stray_parts(aws, vpc))
            .collect()
    }

    /// The parts of the network that no state has, and for which AWS refuses one of Terraform's deletes.
    pub fn stray_parts(aws: &Aws, vpc: &str) -> Vec<String> {
        let of_groups = aws
            .network
            .values()
            .filter(|it| it.kind == Kind::SecurityGroupVpcAssociation);
        let parts = aws.parts_holding(vpc).chain(of_groups);
        let strays = parts.filter(|it| it.tags.contains_key(BY_HAND));
        strays.map(|it| it.id.clone()).collect()
    }

    /// Returns what stops a delete of its groups, subnets, gateway or VPC.
    pub async fn finish(&self, aws: &mut Aws, subject: &Subject) -> Vec<String> {
        let (groups, others): (Vec<_>, Vec<_>) =
            self.own.iter().partition(|id| id.starts_with("sg-"));
        // A rule goes with its group, if it does not go before.
        for id in others.iter().filter(|id| !id.starts_with("sgr-")) {
            aws.remove(id);
        }
        if subject.eks_stands(aws) {
            // No guard can foresee what leaks after it has left.
            aws.leaky.clear();
            aws.destroy(&subject.eks);
        }
        aws.wait(RETRIES_LAST).await;
        groups.iter().for_each(|id| aws.remove_rules_of(id));
        let guarded = subject.job.scope.guarded_groups.iter();
        let mut stops = Vec::from_iter(guarded.filter(|id| aws.is_group_held(id)).cloned());
        if !subject.lives.shares_vpc() {
            stops.extend(self.strangers(aws, &subject.eks.vpc));
        }
        stops
    }
}
