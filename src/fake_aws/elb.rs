//! Unmarked balancers and target groups, and what AWS does when a balancer goes.

use super::ec2::set;
use super::world::{ACCOUNT, Aws, REGION};
use crate::sweep::model::{Balancer, BalancerType, EndpointService, Tags, Target, TargetGroup};

fn interface_description(balancer_id: &str) -> String {
    let path = balancer_id.split(":loadbalancer/").last();
    format!("ELB {}", path.unwrap_or_default())
}

impl Aws {
    /// With one interface. Its id is its ARN, or a classic balancer's name.
    pub fn balancer(
        &mut self,
        vpc: &str,
        balancer_type: BalancerType,
        name: &str,
        groups: &[&str],
    ) -> String {
        let serial = self.next_serial();
        let arn = |kind| {
            format!(
                "arn:aws:elasticloadbalancing:{REGION}:{ACCOUNT}:loadbalancer/{kind}/{name}/{serial:016x}"
            )
        };
        let (id, interface_type) = match balancer_type {
            BalancerType::Classic => (name.to_owned(), "interface"),
            BalancerType::Application => (arn("app"), "interface"),
            BalancerType::Network => (arn("net"), "network_load_balancer"),
            BalancerType::Other => (arn("gwy"), "gateway_load_balancer"),
        };
        let balancer = Balancer {
            id: id.clone(),
            name: name.to_owned(),
            dns_name: format!("{name}-{serial}.{REGION}.elb.amazonaws.com"),
            balancer_type,
            vpc_id: vpc.to_owned(),
            created: Some(self.timestamp()),
            groups: set(groups),
            instances: set(&[]),
            tags: Some(Tags::new()),
        };
        self.balancers.put(&id, balancer);
        self.service_interface(vpc, &interface_description(&id), interface_type, groups);
        id
    }

    pub fn interfaces_of_balancer(&self, id: &str) -> Vec<String> {
        let description = interface_description(id);
        let interfaces = self.interfaces.linked_to(&description);
        interfaces.map(|interface| interface.id.clone()).collect()
    }

    pub fn target_group(&mut self, vpc: &str, name: &str, balancer: Option<&str>) -> String {
        let serial = self.next_serial();
        let arn = format!(
            "arn:aws:elasticloadbalancing:{REGION}:{ACCOUNT}:targetgroup/{name}/{serial:016x}"
        );
        let group = TargetGroup {
            arn: arn.clone(),
            name: name.to_owned(),
            vpc_id: Some(vpc.to_owned()),
            balancer_arns: set(balancer.as_slice()),
            targets_balancers: false,
            tags: Some(Tags::new()),
        };
        self.target_groups.put(&arn, group);
        arn
    }

    /// Adds a healthy instance, address or ARN to a target group, or an instance to a classic balancer.
    pub fn register(&mut self, with: &str, target: &str) {
        let id = target.to_owned();
        if self.balancers.get(with).is_some() {
            self.balancers
                .edit(with, |balancer| balancer.instances.extend([id]));
            return;
        }
        self.target_groups.edit(with, |group| {
            group.targets_balancers |= id.contains(":loadbalancer/")
        });
        self.targets
            .entry(with.to_owned())
            .or_default()
            .push(Target { id, healthy: true });
    }

    pub fn endpoint_service(&mut self, balancer: &str) -> String {
        let id = self.new_id("vpce-svc");
        self.endpoint_services.push(EndpointService {
            id: id.clone(),
            balancer_arns: set(&[balancer]),
        });
        id
    }

    pub(super) fn is_behind_another_service(&self, arn: &str) -> bool {
        let fronts_it = |group: &TargetGroup| {
            let mut targets = self.targets.get(&group.arn).into_iter().flatten();
            !group.balancer_arns.is_empty() && targets.any(|target| target.id == arn)
        };
        let mut services = self.endpoint_services.iter();
        let mut groups = self.target_groups.values();
        services.any(|service| service.balancer_arns.contains(arn))
            || groups.any(|group| group.targets_balancers && fronts_it(group))
    }

    pub(super) fn release_balancer(&mut self, id: &str) {
        if self.balancers.get(id).is_none() {
            return;
        }
        for arn in Vec::from_iter(
            self.target_groups
                .linked_to(id)
                .map(|group| group.arn.clone()),
        ) {
            self.target_groups
                .edit(&arn, |group| _ = group.balancer_arns.remove(id));
        }
        for interface in self.interfaces_of_balancer(id) {
            self.after_delay(self.delays.release, move |aws| {
                aws.release_interface(&interface)
            });
        }
    }

    pub(super) fn fail_health_checks(&mut self, dead: Vec<String>) {
        self.after_delay(self.delays.health_check, move |aws| {
            for target in aws.targets.values_mut().flatten() {
                target.healthy &= !dead.contains(&target.id);
            }
        });
    }
}
