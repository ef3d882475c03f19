//! The turns that the teardown of an EKS cluster can take.

use super::lives::Doubt;
use super::truth::{Fate, Subject, Truth};
use crate::fake_aws::{Aws, Controller, Delay, Eks};

/// The docs promise that no write rests on older evidence.
pub const OLDEST_EVIDENCE: f64 = 45.0;
/// Long enough for any run to see it.
const SLOW_DELETION: Delay = Delay::exactly(60.0);

impl Subject {
    /// Schedules a destroy that is not the plain one.
    pub fn destroy_with_a_turn(&self, aws: &mut Aws, teardown: f64) {
        aws.delays.cluster_deletion = SLOW_DELETION;
        let eks = self.eks.clone();
        match aws.roll(5) {
            0 => self.replace_with_successor(aws),
            1 => return self.fail_deletion(aws, teardown),
            2 => {
                // From `default_tags`.
                let bastion = aws.instance(&eks.vpc, &[]);
                aws.tag(&bastion, "KubernetesCluster", &eks.name);
                self.lives.doubt(Doubt::ForLatecomers, |_| true);
            }
            3 => self.share_group_with_neighbour(aws),
            _ => return self.let_a_node_outlive_it(aws, teardown),
        }
        aws.after(teardown, move |aws| aws.destroy(&eks));
    }

    /// None of the successor's objects enters the ledger.
    fn replace_with_successor(&self, aws: &mut Aws) {
        // So that the guard is still there to see it.
        aws.delays.release = Delay::exactly(150.0);
        self.lives.add_neighbour();
        self.add_stack(aws, Controller::Ingress, &[]);
        let (subject, old) = (self.clone(), self.clone());
        let gap = 1.0 + aws.seconds_up_to(20.0);
        let create = move |aws: &mut Aws| {
            let made = aws.cluster(&subject.eks.name);
            aws.remove(&made.node_group);
            let new = Eks {
                node_group: subject.eks.node_group.clone(),
                ..made
            };
            // Nothing but the name ties these to either cluster.
            for (id, truth) in subject.ledger.existing(aws) {
                let has_no_vpc = aws.profiles.get(&id).is_some()
                    || ["key-", "lt-", "vol-"].iter().any(|it| id.starts_with(it));
                if has_no_vpc && truth.fate == Fate::Goes {
                    subject.ledger.note(
                        &id,
                        Truth {
                            fate: Fate::MayGo,
                            ..truth
                        },
                    );
                }
            }
            subject.lives.doubt(Doubt::ForLatecomers, |_| true);
            aws.after(20.0, move |aws| {
                let node = aws.node(&new);
                aws.cni_interface(&new, &node);
                aws.karpenter_node(&new);
                aws.csi_volume(&new, None);
                aws.ingress(&new, "idle");
            });
        };
        aws.once(
            move |aws| !old.eks_stands(aws),
            move |aws| aws.after(gap, create),
        );
    }

    /// Its owner takes it into use again.
    fn fail_deletion(&self, aws: &mut Aws, teardown: f64) {
        let (subject, waited, eks) = (self.clone(), self.eks.clone(), self.eks.clone());
        let set_status = |aws: &mut Aws, name: &str, status: &str| {
            aws.clusters.edit(name, |it| it.status = status.to_owned())
        };
        let delete = move |aws: &mut Aws| {
            set_status(aws, &subject.eks.name, "DELETING");
            let until = 1.0 + aws.seconds_up_to(30.0);
            aws.after(until, move |aws| {
                set_status(aws, &subject.eks.name, "FAILED");
                subject.lives.doubt(Doubt::ForAll, |_| true);
                aws.after(OLDEST_EVIDENCE + aws.delays.staleness.1 + 1.0, move |aws| {
                    subject.lives.add(|_| true);
                    aws.ingress(&subject.eks, "again");
                });
            });
        };
        aws.after(teardown, move |aws| {
            aws.destroy_compute(&eks);
            aws.once(move |aws| !aws.has_compute(&waited), delete);
        });
    }

    /// Both clusters' nodes use one group, and both controllers put their rules there.
    fn share_group_with_neighbour(&self, aws: &mut Aws) {
        let (workers, neighbour) = (
            aws.group(&self.eks.vpc, "workers", ""),
            aws.cluster("green"),
        );
        let on_workers = |eks: &Eks| Eks {
            node_group: workers.clone(),
            ..eks.clone()
        };
        aws.node(&on_workers(&neighbour));
        self.lives.add_neighbour();
        self.lives
            .add_node(&aws.self_managed_node(&on_workers(&self.eks)));
        let stack = aws.ingress(&on_workers(&self.eks), "web");
        self.note_all(&stack, Fate::Goes);
        self.lives.doubt(Doubt::ForLatecomers, |_| true);
    }

    /// EKS deletes a cluster whatever becomes of the nodes that it does not manage.
    fn let_a_node_outlive_it(&self, aws: &mut Aws, teardown: f64) {
        let node = aws.instance(&self.eks.vpc, &[&self.eks.node_group]);
        aws.tag(&node, "KubernetesCluster", &self.eks.name);
        self.lives.add_node(&node);
        self.add_stack(aws, Controller::Ingress, &[]);
        let eks = self.eks.clone();
        aws.after(teardown, move |aws| aws.destroy(&eks));
        aws.after(teardown + 50.0, move |aws| aws.terminate(&node));
    }
}
