//! What the balancer controllers make for a Service, an Ingress or a Gateway in the namespace `default`.

use super::eks::Eks;
use super::world::Aws;
use crate::sweep::model::BalancerType::{Application, Classic, Network};

const MANAGED_GROUP: &str = "[k8s] Managed SecurityGroup for LoadBalancer";

#[derive(Clone, Debug)]
pub struct Stack {
    pub balancer: String,
    pub interface: String,
    /// Absent for a classic balancer.
    pub target_group: Option<String>,
    pub group: String,
    /// In the node security group, naming `group`.
    pub rule: String,
}

impl Stack {
    pub fn ids(&self) -> Vec<&String> {
        let always = [&self.balancer, &self.interface, &self.group, &self.rule];
        always.into_iter().chain(&self.target_group).collect()
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Controller {
    /// The cloud provider's classic balancer.
    ClassicService,
    /// The cloud provider's NLB, with a managed group.
    NetworkService,
    /// The Load Balancer Controller, v1.
    OldIngress,
    /// The Load Balancer Controller, v2 and v3.
    Ingress,
    Service,
    Gateway,
    AutoModeIngress,
    AutoModeService,
}

impl Controller {
    pub const ALL: [Self; 8] = [
        Self::ClassicService,
        Self::NetworkService,
        Self::OldIngress,
        Self::Ingress,
        Self::Service,
        Self::Gateway,
        Self::AutoModeIngress,
        Self::AutoModeService,
    ];
}

impl Aws {
    pub fn classic_service(&mut self, eks: &Eks, name: &str) -> Stack {
        self.controller_stack(eks, Controller::ClassicService, name)
    }

    pub fn network_service(&mut self, eks: &Eks, name: &str) -> Stack {
        self.controller_stack(eks, Controller::NetworkService, name)
    }

    pub fn ingress(&mut self, eks: &Eks, name: &str) -> Stack {
        self.controller_stack(eks, Controller::Ingress, name)
    }

    /// It has no targets until some are registered.
    pub fn controller_stack(&mut self, eks: &Eks, controller: Controller, name: &str) -> Stack {
        use Controller::*;
        let (serial, workload) = (self.next_serial(), format!("default/{name}"));
        let short = String::from_iter(name.chars().filter(char::is_ascii_alphanumeric).take(8));
        let generated = format!("k8s-default-{short}-{serial:010x}");
        let (balancer_type, balancer_name) = match controller {
            ClassicService => (Classic, format!("a{serial:031x}")),
            NetworkService => (Network, format!("a{serial:031x}")),
            OldIngress => (Application, format!("1a2b3c4d-default-{name}-{serial:04x}")),
            Ingress | Gateway | AutoModeIngress => (Application, generated.clone()),
            Service | AutoModeService => (Network, generated.clone()),
        };
        let group = match controller {
            ClassicService => self.group(
                &eks.vpc,
                &format!("k8s-elb-{balancer_name}"),
                &format!("Security group for Kubernetes ELB {balancer_name} ({workload})"),
            ),
            OldIngress => self.group(
                &eks.vpc,
                &balancer_name,
                "managed LoadBalancer securityGroup by ALB Ingress Controller",
            ),
            _ => self.group(&eks.vpc, &generated, MANAGED_GROUP),
        };
        let balancer = self.balancer(&eks.vpc, balancer_type, &balancer_name, &[&group]);
        let stack = Stack {
            interface: self.interfaces_of_balancer(&balancer).remove(0),
            target_group: (balancer_type != Classic)
                .then(|| self.target_group(&eks.vpc, &generated, Some(&balancer))),
            rule: self.controller_rule(eks, controller, &group),
            balancer,
            group,
        };
        self.mark(eks, controller, name, &stack.balancer, "LoadBalancer");
        self.mark(
            eks,
            controller,
            name,
            &stack.group,
            "ManagedLBSecurityGroup",
        );
        if let Some(target_group) = &stack.target_group {
            self.mark(
                eks,
                controller,
                name,
                target_group,
                &format!("{workload}:80"),
            );
        }
        stack
    }

    /// An Ingress whose balancer and target group have these names, whoever gave them.
    pub fn named_ingress(&mut self, eks: &Eks, balancer: &str, target_group: &str) -> Stack {
        let generated = self.ingress(eks, "shop");
        for id in [&generated.balancer, &generated.interface]
            .into_iter()
            .chain(&generated.target_group)
        {
            self.remove(id);
        }
        let balancer = self.balancer(&eks.vpc, Application, balancer, &[&generated.group]);
        let target_group = self.target_group(&eks.vpc, target_group, Some(&balancer));
        self.mark(eks, Controller::Ingress, "shop", &balancer, "LoadBalancer");
        self.mark(
            eks,
            Controller::Ingress,
            "shop",
            &target_group,
            "default/shop:80",
        );
        Stack {
            interface: self.interfaces_of_balancer(&balancer).remove(0),
            balancer,
            target_group: Some(target_group),
            ..generated
        }
    }

    /// An Ingress with this many target groups, which are returned beside it.
    pub fn wide_ingress(
        &mut self,
        eks: &Eks,
        name: &str,
        target_groups: usize,
    ) -> (Stack, Vec<String>) {
        let stack = self.ingress(eks, name);
        let more = (1..target_groups).map(|port| {
            let arn = self.target_group(
                &eks.vpc,
                &format!("k8s-default-{name}-{port:010x}"),
                Some(&stack.balancer),
            );
            self.mark(
                eks,
                Controller::Ingress,
                name,
                &arn,
                &format!("default/{name}:{port}"),
            );
            arn
        });
        let all = more.chain(stack.target_group.clone()).collect();
        (stack, all)
    }

    /// The Load Balancer Controller's one shared group, and the node security group's rule that names it.
    pub fn backend_group(&mut self, eks: &Eks) -> (String, String) {
        let name = format!(
            "k8s-traffic-{}-0a1b2c3d4e",
            eks.name.replace(|c: char| !c.is_alphanumeric(), "")
        );
        let group = self.group(
            &eks.vpc,
            &name,
            "[k8s] Shared Backend SecurityGroup for LoadBalancer",
        );
        self.add_tags(
            &group,
            &[
                ("elbv2.k8s.aws/cluster", &eks.name),
                ("elbv2.k8s.aws/resource", "backend-sg"),
            ],
        );
        let rule = self.controller_rule(eks, Controller::Ingress, &group);
        (group, rule)
    }

    /// It lets the balancer's group into the nodes'.
    fn controller_rule(&mut self, eks: &Eks, controller: Controller, group: &str) -> String {
        use Controller::*;
        let id = self.rule(&eks.node_group, group);
        match controller {
            ClassicService | NetworkService | OldIngress => {}
            Ingress | Service | Gateway => self.rules.edit(&id, |rule| {
                rule.description = Some("elbv2.k8s.aws/targetGroupBinding=shared".to_owned())
            }),
            AutoModeIngress | AutoModeService => self.tag(&id, "eks:eks-cluster-name", &eks.name),
        }
        id
    }

    fn mark(&mut self, eks: &Eks, controller: Controller, name: &str, id: &str, resource: &str) {
        use Controller::*;
        let (workload, is_group) = (format!("default/{name}"), id.starts_with("sg-"));
        let (cluster_key, prefix) = match controller {
            ClassicService | NetworkService => {
                self.tag(id, &eks.key(), "owned");
                if !is_group {
                    self.tag(id, "kubernetes.io/service-name", &workload);
                }
                return;
            }
            OldIngress => {
                if is_group {
                    self.tag(id, "kubernetes.io/cluster-name", &eks.name);
                } else {
                    self.tag(id, &eks.key(), "owned");
                }
                self.add_tags(
                    id,
                    &[
                        ("kubernetes.io/namespace", "default"),
                        ("kubernetes.io/ingress-name", name),
                    ],
                );
                return;
            }
            Ingress => ("elbv2.k8s.aws/cluster", "ingress.k8s.aws"),
            Service => ("elbv2.k8s.aws/cluster", "service.k8s.aws"),
            Gateway => ("elbv2.k8s.aws/cluster", "gateway.k8s.aws.alb"),
            AutoModeIngress => ("eks:eks-cluster-name", "ingress.eks.amazonaws.com"),
            AutoModeService => ("eks:eks-cluster-name", "service.eks.amazonaws.com"),
        };
        self.add_tags(
            id,
            &[
                (cluster_key, &eks.name),
                (&format!("{prefix}/stack"), &workload),
                (&format!("{prefix}/resource"), resource),
            ],
        );
    }
}
