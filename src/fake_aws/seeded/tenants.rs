//! Live clusters that use the subject's name, and that EKS does not list under it here. Each leaves
//! just one kind of trace, beside objects that show nothing.

use jiff::SignedDuration;

use super::truth::{Fate, Subject, Truth};
use crate::fake_aws::{Aws, Controller, Eks, OTHER_VPC, address};
use crate::sweep::model::Kind;

impl Subject {
    /// `ends` is when its life does, if ever.
    pub fn add_tenant(&self, aws: &mut Aws, ends: Option<f64>) {
        let controller = aws.pick(&Controller::ALL);
        match aws.roll(7) {
            0 | 1 => self.add_misnamed_controller(aws),
            2 | 3 => self.add_hand_built_cluster(aws, ends),
            4 => {
                let name = aws.scaling_group(&self.eks);
                let listed = name.clone();
                self.lives
                    .add(move |aws| aws.scaling_groups.get(&listed).is_some());
                if let Some(ends) = ends {
                    aws.after(ends, move |aws| drop(aws.scaling_groups.take(&name)));
                }
            }
            5 => {
                let description = format!("Amazon EKS {}", self.eks.name);
                let id = aws.service_interface(&self.eks.vpc, &description, "interface", &[]);
                aws.interfaces
                    .edit(&id, |it| it.owner_id = "444455556666".to_owned());
                self.lives.add(|_| true);
            }
            _ => {
                // It lives in a peered VPC, and makes its balancers in this one.
                aws.cluster_in(OTHER_VPC, &self.eks.name);
                let last_month = aws.timestamp() - SignedDuration::from_hours(720);
                aws.clusters
                    .edit(&self.eks.name, |it| it.created = Some(last_month));
                self.lives.add(|_| true);
            }
        }
        let idle = self.add_stack(aws, controller, &[]);
        aws.remove(&idle.rule);
    }

    /// It is scaled to zero, so nothing ties the name to it. Only a run that was not given the name
    /// can spare it.
    pub fn add_sleeping_tenant(&self, aws: &mut Aws) {
        aws.cluster_in(&self.eks.vpc, "prod-eks");
        self.lives.add(|_| true);
        let controller = aws.pick(&Controller::ALL);
        self.add_stack(aws, controller, &[]);
    }

    /// The group that is tagged for the name is on its control plane, and not on its nodes.
    pub fn add_tenant_of_its_group(&self, aws: &mut Aws) {
        let real = aws.cluster_in(&self.eks.vpc, "prod-eks");
        aws.node(&real);
        for id in &real.control_plane {
            let group = self.eks.node_group.clone();
            aws.interfaces.edit(id, |it| it.groups.extend([group]));
        }
        self.lives.add(|_| true);
        let controller = aws.pick(&Controller::ALL);
        self.add_stack(aws, controller, &[]);
    }

    fn add_misnamed_controller(&self, aws: &mut Aws) {
        let real = aws.cluster_in(&self.eks.vpc, "prod-eks");
        self.lives.add(|_| true);
        let is_fargate = aws.one_in(4);
        let eks = Eks {
            name: self.eks.name.clone(),
            node_group: if is_fargate {
                &real.cluster_group
            } else {
                &real.node_group
            }
            .clone(),
            ..real.clone()
        };
        let mut targets = if is_fargate {
            vec![address(&aws.service_interface(
                &real.vpc,
                "",
                "interface",
                &[&real.cluster_group],
            ))]
        } else {
            let node = aws.node(&real);
            vec![address(&aws.cni_interface(&real, &node)), node]
        };
        let controller = aws.pick(&[
            Controller::Ingress,
            Controller::Service,
            Controller::Gateway,
        ]);
        let stack = aws.controller_stack(&eks, controller, "shop");
        if aws.one_in(2) {
            // Its operator writes the nodes' rules in Terraform.
            aws.remove(&stack.rule);
            aws.rng.shuffle(&mut targets);
            aws.register(&stack.target_group.unwrap(), &targets[0]);
        }
    }

    fn add_hand_built_cluster(&self, aws: &mut Aws, ends: Option<f64>) {
        let node = aws.shared_node(&self.eks);
        let running = node.clone();
        self.lives.add(move |aws| aws.is_running(&running));
        match aws.roll(3) {
            0 => {
                let interface = aws.cni_interface(&self.eks, &node);
                if aws.one_in(2) {
                    aws.untag(&interface, "cluster.k8s.amazonaws.com/name");
                }
                self.ledger.note(
                    &interface,
                    Truth {
                        for_pods: true,
                        ..Fate::Goes.after(&node)
                    },
                );
            }
            1 => {
                let volume = aws.csi_volume(&self.eks, Some(&node));
                self.ledger
                    .note(&volume, self.if_enabled(Kind::Volume).after(&node));
            }
            _ => {
                let controller = aws.pick(&Controller::ALL);
                let stack = self.add_stack(aws, controller, &[]);
                aws.register(
                    stack.target_group.as_ref().unwrap_or(&stack.balancer),
                    &node,
                );
            }
        }
        if let Some(ends) = ends {
            aws.after(ends, move |aws| aws.terminate(&node));
        }
    }
}
