//! What is not the cluster's, however much it looks so. None of it enters the ledger.

use super::lives::{Doubt, Lives};
use super::truth::{Fate, Ledger, Subject};
use crate::fake_aws::{Aws, Controller, Eks, OTHER_VPC};
use crate::sweep::model::{BalancerType, Job};

const SERVICES: [(&str, &str); 6] = [
    ("AWS Lambda VPC ENI-resize", "lambda"),
    ("RDSNetworkInterface", "interface"),
    ("EFS mount target for fs-1 (fsmt-1)", "efs"),
    ("Interface for NAT Gateway nat-1", "nat_gateway"),
    ("VPC Endpoint Interface vpce-1", "vpc_endpoint"),
    (
        "arn:aws:ecs:eu-west-1:111122223333:attachment/1",
        "interface",
    ),
];

impl Subject {
    /// A cluster in the same VPC with a name much like this one's: alive, going or gone.
    pub fn add_neighbour(&self, aws: &mut Aws) {
        let name = aws.pick(&[
            "prod-2",
            "prod2",
            "Prod",
            "pro",
            "my-prod",
            "prod-123456789",
        ]);
        let eks = aws.cluster(name);
        self.lives.add_neighbour();
        let neighbour = self.stranger(eks.clone());
        neighbour.add_scaled_node(aws);
        neighbour.add_any_leftover(aws);
        neighbour.add_any_leftover(aws);
        if aws.one_in(3) {
            let group = aws.backend_group(&eks).0;
            aws.rule(&self.eks.node_group, &group);
        }
        if aws.one_in(2) {
            aws.destroy(&eks);
        }
    }

    /// It has this cluster's very name and marks. EKS knows it only if the name is free.
    pub fn add_namesake(&self, aws: &mut Aws, is_eks: bool) {
        let eks = if is_eks {
            // A balancer that is made here later could be that cluster's.
            self.lives.doubt(Doubt::ForAll, |_| true);
            aws.cluster_in(OTHER_VPC, &self.eks.name)
        } else {
            let node_group = aws.group(OTHER_VPC, "nodes", "kOps");
            Eks {
                vpc: OTHER_VPC.to_owned(),
                node_group,
                ..self.eks.clone()
            }
        };
        let namesake = self.stranger(eks);
        namesake.add_scaled_node(aws);
        namesake.add_object_without_vpc(aws);
        namesake.add_any_leftover(aws);
    }

    /// Says whether Terraform could have made it.
    pub fn add_bystander(&self, aws: &mut Aws) -> bool {
        let (eks, vpc) = (&self.eks, self.eks.vpc.as_str());
        let owned = |aws: &mut Aws, id: String| aws.tag(&id, &eks.key(), "owned");
        let sort = aws.roll(21);
        match sort {
            15 => {
                let group = aws.group(vpc, &format!("GuardDutyManagedSecurityGroup-{vpc}"), "");
                aws.service_interface(
                    vpc,
                    "VPC Endpoint Interface vpce-2",
                    "vpc_endpoint",
                    &[&group],
                );
            }
            16 => {
                let (group, key) = (
                    aws.group(vpc, "orders", ""),
                    aws.pick(&["crossplane-kind", "services.k8s.aws/controller-version"]),
                );
                aws.tag(&group, key, "securitygroup");
                if aws.one_in(2) {
                    aws.rule(&group, &eks.node_group);
                }
            }
            17 => drop(aws.service_interface(vpc, "", "global_accelerator_managed", &[])),
            18 => {
                let database = aws.group(vpc, "reports", "Managed by Terraform");
                aws.rule(&database, &eks.node_group);
            }
            19 => drop(aws.instance(vpc, &[])),
            20 if aws.exists(&eks.cluster_group) => {
                let database = aws.group(vpc, "by-hand", "");
                self.ledger.note(
                    &aws.rule(&database, &eks.cluster_group),
                    Fate::Goes.after_eks(),
                );
            }
            14 => drop(aws.shared_node(eks)),
            0 | 1 => {
                let (description, interface_type) = aws.pick(&SERVICES);
                let id =
                    aws.service_interface(vpc, description, interface_type, &[&eks.node_group]);
                owned(aws, id);
            }
            2 => drop(aws.interface(vpc, "AWS Lambda VPC ENI: 1234", &[&eks.node_group])),
            3 => {
                let id = aws.interface(vpc, "failover address", &[&eks.node_group]);
                owned(aws, id);
            }
            4 => {
                let id = aws.interface(vpc, "", &[&eks.node_group]);
                aws.interfaces.edit(&id, |interface| {
                    interface.public_ip = Some("203.0.113.7".to_owned())
                });
            }
            5 => {
                let bastion = aws.instance(vpc, &[&eks.node_group]);
                aws.tag(&bastion, "karpenter.sh/discovery", &eks.name);
            }
            6 => {
                let balancer = aws.balancer(
                    vpc,
                    BalancerType::Application,
                    "k8s-default-web-0123456789",
                    &[],
                );
                let group = aws.target_group(vpc, "k8s-default-web-0123456789", None);
                owned(aws, balancer);
                owned(aws, group);
            }
            7 => {
                let copy = aws.group(
                    vpc,
                    &format!("eks-cluster-sg-{}-7654321", eks.name),
                    "EKS created security group applied to ENI",
                );
                aws.rule(&eks.node_group, &copy);
                owned(aws, copy);
            }
            8 => {
                let of_other_account = aws.leaked_interface(eks);
                aws.interfaces.edit(&of_other_account, |interface| {
                    interface.owner_id = "444455556666".to_owned()
                });
            }
            9 => {
                let (unknown, group) = (
                    aws.forgotten_node(),
                    aws.group(vpc, "default", "default VPC security group"),
                );
                aws.interface(vpc, &format!("aws-K8S-{unknown}"), &[&group]);
                aws.interface(vpc, "", &[&group]);
            }
            10 => {
                let name = format!("{}_nodes", eks.name);
                for id in [
                    aws.launch_template(&name),
                    aws.instance_profile(&name, "/"),
                    aws.volume(None),
                    aws.key_pair(&name),
                ] {
                    owned(aws, id);
                }
            }
            11 => drop(aws.group(
                vpc,
                "k8s-elb-a1",
                "Security group for Kubernetes ELB a1 (default/web)",
            )),
            12 => self.stranger(eks.clone()).add_rig(aws, "71"),
            _ if aws.exists(&eks.cluster_group) => {
                aws.interface(vpc, "AWS Lambda VPC ENI: 5678", &[&eks.cluster_group]);
                self.ledger
                    .note(&eks.cluster_group, Fate::Stuck.after_eks());
            }
            _ => {}
        }
        ![8, 9, 11, 15, 16, 17].contains(&sort)
    }

    fn add_any_leftover(&self, aws: &mut Aws) {
        match aws.roll(5) {
            0 | 1 => self.add_old_leak(aws),
            2 => self.add_object_without_vpc(aws),
            3 => drop(aws.karpenter_node(&self.eks)),
            _ => {
                let controller = aws.pick(&Controller::ALL);
                self.add_stack(aws, controller, &[]);
            }
        }
    }

    /// It makes the same things, into a ledger that nobody reads.
    fn stranger(&self, eks: Eks) -> Self {
        Self {
            eks,
            job: Job::blank(),
            ledger: Ledger::default(),
            lives: Lives::default(),
            has_namesake: false,
        }
    }
}
