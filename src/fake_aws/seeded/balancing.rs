//! A cluster's balancers, each with a twist that decides what becomes of its parts.

use std::sync::{Arc, Mutex};

use super::lives::Doubt;
use super::truth::{Fate, Subject, Truth};
use super::turns::OLDEST_EVIDENCE;
use crate::fake_aws::{Aws, Controller, Eks, Fault, Stack, address};
use crate::sweep::model::{ApiCall, Balancer, BalancerType, ErrorKind, Request, Target};

impl Subject {
    /// With nothing in its way, under the cluster's name or its alias.
    pub fn add_stack(&self, aws: &mut Aws, controller: Controller, targets: &[String]) -> Stack {
        let takes_alias = controller == Controller::Ingress && aws.one_in(2);
        let alias = self.job.scope.aliases.first().filter(|_| takes_alias);
        let eks = Eks {
            name: alias.unwrap_or(&self.eks.name).clone(),
            ..self.eks.clone()
        };
        let stack = aws.controller_stack(&eks, controller, "web");
        self.note_all(&stack, Fate::Goes);
        for target in targets {
            if (stack.target_group.is_some() || target.starts_with("i-")) && aws.one_in(2) {
                aws.register(
                    stack.target_group.as_ref().unwrap_or(&stack.balancer),
                    target,
                );
            }
        }
        if aws.one_in(5) {
            aws.leaky.insert(stack.interface.clone());
        }
        stack
    }

    pub fn add_twisted_stack(&mut self, aws: &mut Aws, targets: &[String]) {
        let controller = aws.pick(&Controller::ALL);
        let twist = aws.roll(28);
        let controller = match twist {
            0 | 1 => Controller::ClassicService,
            2..=4 | 18 | 19 => Controller::Ingress,
            5 => Controller::Service,
            _ => controller,
        };
        let stack = self.add_stack(aws, controller, targets);
        let vpc = self.eks.vpc.clone();
        match twist {
            0 | 1 => {
                aws.strip_tags(&stack.group);
                let witness = Some(stack.rule.clone());
                self.ledger.note(
                    &stack.group,
                    Truth {
                        witness,
                        ..Fate::Goes.into()
                    },
                );
                if twist == 1 {
                    aws.remove(&stack.balancer);
                }
            }
            2 => {
                let front = self.add_stack(aws, Controller::Service, &[]);
                aws.register(&front.target_group.unwrap(), &stack.balancer);
            }
            3 => {
                let front = aws.balancer(&vpc, BalancerType::Network, "front", &[]);
                let group = aws.target_group(&vpc, "front", Some(&front));
                aws.register(&group, &stack.balancer);
                self.note_stuck(&stack);
            }
            4 => {
                aws.protect(&stack.balancer);
                self.note_stuck(&stack);
            }
            5 => {
                aws.endpoint_service(&stack.balancer);
                self.note_stuck(&stack);
            }
            6 => {
                let (key, value) = aws.pick(&[
                    ("cleanup-guard/keep", "true"),
                    ("retain", "always"),
                    ("team", "data"),
                ]);
                aws.tag(&stack.balancer, key, value);
                self.note_all(&stack, Fate::Stays);
            }
            // No longer the cluster's alone, it holds what still is.
            16 => {
                let other = "kubernetes.io/cluster/staging".to_owned();
                let (key, value) = aws.pick(&[(other, "owned"), (self.eks.key(), "shared")]);
                aws.tag(&stack.balancer, &key, value);
                self.note_all(&stack, Fate::Stays);
                self.ledger.note(&stack.group, Fate::Stuck);
            }
            7 => {
                let Balancer {
                    id, name, dns_name, ..
                } = aws.balancers[&stack.balancer].clone();
                let typed = [
                    id.clone(),
                    name.to_uppercase(),
                    format!("[\"lt-other\", \"{id}\"]\r"),
                    format!("other {name}"),
                    format!("https://{dns_name}/"),
                    dns_name,
                ];
                self.job.restrictions.keep_ids.insert(aws.pick(&typed));
                self.note_all(&stack, Fate::Stays);
            }
            8 => {
                let stranger = aws.instance(&vpc, &[]);
                let by_address = stack.target_group.is_some() && aws.one_in(2);
                let target = if by_address {
                    address(&aws.primary_interface(&stranger))
                } else {
                    stranger
                };
                aws.register(
                    stack.target_group.as_ref().unwrap_or(&stack.balancer),
                    &target,
                );
                self.note_all(&stack, Fate::Stays);
                if aws.one_in(2) {
                    aws.tag(&stack.balancer, "cleanup-guard/keep", "true");
                } else {
                    self.lives.doubt(Doubt::ForAll, |_| true);
                }
            }
            17 => {
                self.job
                    .state()
                    .insert(stack.balancer.clone(), "aws_lb.adopted".to_owned());
                self.note_all(&stack, Fate::Stays);
                self.ledger.note(&stack.group, Fate::Stuck);
            }
            // A dead pod's address is now that of a neighbour's pod, which does not answer for it.
            18 => {
                let neighbour = aws.instance(&vpc, &[]);
                aws.tag(&neighbour, "kubernetes.io/cluster/staging", "owned");
                self.lives.add_neighbour();
                let id = address(&aws.primary_interface(&neighbour));
                let targets = aws.targets.entry(stack.target_group.unwrap()).or_default();
                targets.push(Target { id, healthy: false });
            }
            19 => self.attach_strangers_group_mid_run(aws, stack),
            9 => {
                aws.service_interface(&vpc, "RDSNetworkInterface", "interface", &[&stack.group]);
                self.ledger.note(&stack.group, Fate::Stuck);
                self.ledger.note(&stack.rule, Fate::Stays);
            }
            10 => {
                let host = aws.group(&vpc, "audited", "Managed by Terraform");
                aws.tag(&host, "cleanup-guard/keep", "true");
                aws.rule(&host, &stack.group);
                self.ledger.note(&stack.group, Fate::Stays);
                self.ledger.note(&stack.rule, Fate::Stays);
            }
            11 | 12 => {
                let host = aws.group(&vpc, "database", "Managed by Terraform");
                aws.rule(&host, &self.eks.node_group);
                self.ledger
                    .note(&aws.egress_rule(&host, &stack.group), Fate::Goes);
                aws.balancers.edit(&stack.balancer, |balancer| {
                    balancer.groups.extend([host.clone()])
                });
                aws.interfaces.edit(&stack.interface, |interface| {
                    interface.groups.extend([host])
                });
            }
            13 => {
                let (backend, rule) = aws.backend_group(&self.eks);
                let cycle = [
                    aws.rule(&backend, &stack.group),
                    aws.egress_rule(&stack.group, &backend),
                ];
                for id in cycle.iter().chain([&backend, &rule]) {
                    self.ledger.note(id, Fate::Goes);
                }
            }
            // The controller died half way through deleting it.
            14 | 15 => aws.remove(&stack.balancer),
            _ => {}
        }
    }

    /// AWS refuses the balancer's deletion for most of a minute, and meanwhile someone puts it to use.
    fn attach_strangers_group_mid_run(&self, aws: &mut Aws, stack: Stack) {
        const BUSY: f64 = 57.0;
        let (subject, balancer) = (self.clone(), stack.balancer.clone());
        let busy_until = Arc::new(Mutex::new(0.0));
        let until = busy_until.clone();
        aws.inject(move |aws, call| {
            let is_its =
                matches!(&call.write, Some(Request::DeleteBalancer(arn)) if *arn == balancer);
            (is_its && aws.now < *until.lock().unwrap()).then_some(Fault::Error(ErrorKind::Busy))
        });
        aws.before(ApiCall::DeleteBalancer, 1, move |aws| {
            *busy_until.lock().unwrap() = aws.now + BUSY;
            let group = aws.target_group(&subject.eks.vpc, "functions", Some(&stack.balancer));
            aws.target_groups.edit(&group, |it| it.vpc_id = None);
            aws.register(
                &group,
                "arn:aws:lambda:eu-west-1:111122223333:function:resize",
            );
            subject.note_all(&stack, Fate::MayGo);
            subject.ledger.note(&stack.balancer, Fate::GoesOrStops);
            aws.after(OLDEST_EVIDENCE + aws.delays.staleness.1 + 1.0, move |_| {
                subject.note_all(&stack, Fate::Stays);
                subject.ledger.note(&stack.balancer, Fate::InTheWay);
            });
        });
    }

    pub fn note_all(&self, stack: &Stack, fate: Fate) {
        stack
            .ids()
            .into_iter()
            .for_each(|id| self.ledger.note(id, fate));
    }

    fn note_stuck(&self, stack: &Stack) {
        self.note_all(stack, Fate::Stays);
        self.ledger.note(&stack.balancer, Fate::Stuck);
    }
}
