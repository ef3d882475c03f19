//! The least time in which AWS lets a gone cluster's leftovers be removed safely.

use super::{Aws, Eks};

const INTERFACES_PER_NODE: usize = 10;

/// What a cluster has left, and whose else is beside it.
#[derive(Clone, Copy, Debug, Default)]
pub struct Load {
    pub interfaces: usize,
    pub classic: usize,
    pub ingresses: usize,
    /// Of each Ingress.
    pub target_groups: usize,
    pub foreign_interfaces: usize,
}

impl Load {
    /// Half of the balancers are classic, and half are ALBs.
    pub fn usual(interfaces: usize, balancers: usize) -> Self {
        Self {
            interfaces,
            classic: balancers / 2,
            ingresses: balancers / 2,
            target_groups: 1,
            foreign_interfaces: 0,
        }
    }

    /// Returns the ids of what is not the cluster's.
    pub fn leave_behind(self, aws: &mut Aws, eks: &Eks) -> Vec<String> {
        let mut node = String::new();
        for index in 0..self.interfaces {
            if index % INTERFACES_PER_NODE == 0 {
                node = aws.dead_node(eks);
            }
            aws.cni_interface(eks, &node);
        }
        for _ in 0..self.classic {
            aws.classic_service(eks, "web");
        }
        for _ in 0..self.ingresses {
            aws.wide_ingress(eks, "web", self.target_groups);
        }
        let foreign = (0..self.foreign_interfaces)
            .map(|_| aws.service_interface(&eks.vpc, "AWS Lambda VPC ENI-resize", "lambda", &[]));
        foreign.chain([eks.node_group.clone()]).collect()
    }

    /// The seconds that one listing of the VPC's interfaces takes.
    pub fn listing(self, aws: &Aws) -> f64 {
        aws.delays.per_interface * self.foreign_interfaces as f64
    }

    /// The slowest bucket's time, or else the release of a balancer's interfaces. It counts the reads
    /// that safety needs: tags to judge by and again before a removal, an ALB's protection, its target
    /// groups and their health, and each target group's health again before that goes.
    pub fn floor(self, aws: &Aws) -> f64 {
        let time =
            |calls: usize, (burst, per_second): (f64, f64)| (calls as f64 - burst) / per_second;
        let (balancers, target_groups) = (
            self.classic + self.ingresses,
            self.ingresses * self.target_groups,
        );
        let tags = 2 * [self.classic, self.ingresses, target_groups]
            .map(|count| count.div_ceil(20))
            .iter()
            .sum::<usize>();
        let elb_calls = tags + 2 * self.ingresses + 2 * target_groups + balancers + target_groups;
        let buckets = [
            time(self.interfaces, (100.0, 5.0)),
            time(balancers, (50.0, 5.0)),
            time(self.classic, (20.0, 3.0)),
            time(self.ingresses + target_groups, (20.0, 3.0)),
            time(
                elb_calls,
                aws.elb_spare.map_or((40.0, 10.0), |spare| (0.0, spare)),
            ),
        ];
        buckets.into_iter().fold(aws.delays.release.0, f64::max)
    }
}
