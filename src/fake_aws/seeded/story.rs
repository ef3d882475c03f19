//! One random teardown: the world, the guard's arguments, and what happens when.

use std::collections::BTreeSet;

use super::lives::{Doubt, Lives};
use super::terraform::{BY_HAND, Terraform};
use super::truth::{Fate, Ledger, Subject, Truth};
use crate::fake_aws::{Aws, Controller, Delay, Delays, Eks, OTHER_VPC, VPC_HOLDERS, tags};
use crate::sweep::model::{ClusterPart, Condition, Kind};

/// No read is staler. Anything that a controller makes is this old before the cluster looks dead,
/// since no guard can know of an object that AWS has never listed.
pub const LONGEST_STALENESS: f64 = 5.0;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Plot {
    /// Terraform destroys the cluster beside the guard.
    Destroyed,
    LongGone,
    /// The nodes go, and the cluster waits for the guard.
    WiredBehind,
    /// The guard is removed on its own.
    StaysAlive,
    /// Terraform destroys it, with a turn, and with the guard there from well before.
    Eventful,
    /// A live cluster that EKS does not list here uses the name.
    Tenanted,
    /// The guarded group has been tagged for a new name.
    Renamed,
    /// No cluster: only `owner_tags` selects.
    Rig,
}

pub struct Story {
    pub plot: Plot,
    pub subject: Subject,
    pub terraform: Terraform,
    /// When the first run begins.
    pub start: f64,
    /// Longer than all that happens by itself takes.
    pub length: f64,
}

pub fn generate(aws: &mut Aws) -> Story {
    use Plot::*;
    let plots = [
        (Destroyed, 10),
        (LongGone, 7),
        (WiredBehind, 3),
        (StaysAlive, 4),
        (Eventful, 4),
        (Tenanted, 6),
        (Renamed, 1),
        (Rig, 2),
    ];
    let plot = aws.pick(&Vec::from_iter(
        plots
            .into_iter()
            .flat_map(|(plot, weight)| vec![plot; weight]),
    ));
    let has_real_delays = plot != Eventful && aws.one_in(25);
    set_weather(aws, has_real_delays);
    let is_eks = match plot {
        Rig | Tenanted | Renamed => false,
        Eventful => true,
        _ => !aws.one_in(8),
    };
    let mut subject = cast(aws, plot, is_eks);
    let targets = match plot {
        Rig => Vec::new(),
        Tenanted | Renamed => {
            subject.add_old_leak(aws);
            Vec::new()
        }
        _ => populate(aws, &mut subject),
    };
    // As a guard has recorded that was refreshed while the cluster lived.
    if is_eks && !aws.one_in(4) {
        subject.job.scope.cluster_created = Some(aws.timestamp());
    }
    if subject.job.scope.cluster_created.is_some() {
        subject.lives.add_record();
    }
    if !subject.job.scope.owner_tags.is_empty() {
        subject.add_rig(aws, "7");
    }
    if aws.one_in(10) {
        let name = aws.instance_profile("prod-worker-profile", "/");
        aws.instance_profile("prod-worker-profile-2", "/");
        subject.ledger.note(
            &name,
            if subject.has_namesake {
                Fate::MayGo
            } else {
                Fate::Goes
            },
        );
        subject.job.scope.instance_profile_names.insert(name);
    }
    if subject.has_namesake {
        let is_name_free = !is_eks && aws.one_in(2);
        subject.add_namesake(aws, is_name_free);
    }
    let lends_state = matches!(plot, Destroyed | LongGone) && aws.one_in(3);
    let mut others = add_others(aws, &subject, lends_state);

    let teardown = aws.seconds_up_to(6.0) + if plot == Eventful { 50.0 } else { 0.0 };
    if matches!(plot, Destroyed | WiredBehind | StaysAlive) {
        run_controllers(aws, &subject, teardown, targets);
    }
    let eks = subject.eks.clone();
    match plot {
        Destroyed | LongGone if is_eks => aws.after(teardown, move |aws| aws.destroy(&eks)),
        Destroyed | LongGone | WiredBehind => {
            aws.after(teardown, move |aws| aws.destroy_compute(&eks))
        }
        Eventful => subject.destroy_with_a_turn(aws, teardown),
        Tenanted => {
            let ends = aws.one_in(2).then_some(teardown + 20.0);
            subject.add_tenant(aws, ends)
        }
        Renamed => rename(aws, &subject),
        StaysAlive if is_eks => leave_standing(aws, &subject),
        StaysAlive | Rig => {}
    }
    let length = match plot {
        _ if has_real_delays => 1500.0,
        Eventful => 330.0,
        _ => 70.0,
    };
    let start = if plot == LongGone {
        length
    } else {
        aws.seconds_up_to(12.0)
    };
    others.extend(subject.ledger.existing(aws).into_iter().map(|(id, _)| id));
    let terraform = Terraform {
        own: &aws.ids() - &others,
        lends_state,
    };
    if lends_state {
        let state = terraform.state(aws, &subject);
        subject.job.state().extend(state);
    }
    Story {
        plot,
        subject,
        terraform,
        start,
        length,
    }
}

/// Returns those that Terraform's destroy does not delete.
fn add_others(aws: &mut Aws, subject: &Subject, lends_state: bool) -> BTreeSet<String> {
    let before = aws.ids();
    if aws.one_in(3) {
        subject.add_neighbour(aws);
    }
    let mut others = &aws.ids() - &before;
    for _ in 0..aws.roll(3) {
        let before = aws.ids();
        let could_be_terraforms = subject.add_bystander(aws);
        let made = &aws.ids() - &before;
        // Without state, nothing tells another stack's object from this one's, unless it holds the guarded group.
        let nodes = &subject.eks.node_group;
        let holds_nodes = aws
            .interfaces
            .linked_to(nodes)
            .map(|it| &it.id)
            .chain(
                aws.rules
                    .linked_to(nodes)
                    .filter(|it| it.group_id != *nodes)
                    .map(|it| &it.id),
            )
            .any(|id| made.contains(id));
        if !could_be_terraforms || ((lends_state || holds_nodes) && aws.one_in(2)) {
            others.extend(made);
        }
    }
    if lends_state && aws.one_in(2) {
        let holder = aws.pick(&VPC_HOLDERS);
        let (is_of_group, is_stray, is_pending) = (aws.one_in(8), aws.one_in(2), aws.one_in(2));
        let part = match is_of_group {
            true => aws.associate(&subject.eks.node_group, OTHER_VPC),
            false => aws.network_part(&subject.eks.vpc, holder),
        };
        if !is_pending {
            aws.network
                .edit(&part, |it| it.condition = Condition::Usual);
        }
        if is_stray || is_of_group {
            aws.tag(&part, BY_HAND, "");
        }
    }
    others
}

/// The old name's leftovers are few, and the new name's are what Terraform will trip over.
fn rename(aws: &mut Aws, subject: &Subject) {
    let new = Eks {
        name: "prod-blue".to_owned(),
        ..subject.eks.clone()
    };
    aws.untag(&new.node_group, &subject.eks.key());
    aws.tag(&new.node_group, &new.key(), "owned");
    subject.ledger.note(&aws.leaked_interface(&new), Fate::Goes);
    subject.lives.doubt(Doubt::ForAll, |_| true);
}

fn leave_standing(aws: &mut Aws, subject: &Subject) {
    let eks = &subject.eks;
    if aws.one_in(3) {
        aws.clusters
            .edit(&eks.name, |it| it.deletion_protection = true);
    } else if aws.one_in(2) && !subject.job.scope.assume_teardown {
        // Only EKS's word and a node of Karpenter's show it.
        eks.control_plane.iter().for_each(|id| aws.remove(id));
        aws.karpenter_node(eks);
    }
}

pub fn set_weather(aws: &mut Aws, has_real_delays: bool) {
    aws.delays = Delays {
        nat_deletion: Delay(0.0, 40.0),
        latency: Delay(0.02, aws.pick(&[0.1, 0.4, 1.0])),
        per_interface: 0.0,
        staleness: Delay(0.0, aws.pick(&[0.0, 0.5, 2.0, LONGEST_STALENESS])),
        release: Delay(0.0, 4.0),
        termination: Delay(LONGEST_STALENESS, 8.0),
        listed_when_terminated: aws.pick(&[
            Delay(0.0, 10.0),
            Delay::exactly(1e6),
            Delay::exactly(1e6),
        ]),
        health_check: Delay(0.0, 8.0),
        drain: Delay(0.0, 3.0),
        cluster_deletion: Delay(2.0 * LONGEST_STALENESS, 12.0),
    };
    if has_real_delays {
        aws.delays = Delays::REAL;
    }
    aws.page_size = aws.pick(&[3, 10, usize::MAX, usize::MAX]);
    aws.empty_pages = aws.one_in(8);
}

fn cast(aws: &mut Aws, plot: Plot, is_eks: bool) -> Subject {
    let eks = if is_eks {
        aws.cluster("prod")
    } else {
        aws.gone_cluster("prod")
    };
    let mut job = eks.job();
    job.restrictions.keep_tags = [aws
        .pick(&[
            "retain=always,team=data",
            " Retain = always\r\nteam = data",
            "Key=retain,Value=always Key=team,Value=data",
            r#"{"retain": "always", "team": "data"}"#,
        ])
        .to_owned()]
    .into();
    job.scope.assume_teardown = match plot {
        Plot::WiredBehind | Plot::Rig => aws.one_in(2),
        Plot::StaysAlive => aws.one_in(3),
        Plot::Eventful => false,
        _ => aws.one_in(10),
    };
    job.options.also_remove = Kind::optional().filter(|_| !aws.one_in(3)).collect();
    if plot == Plot::Rig {
        job.scope.cluster_name = None;
        job.scope.guarded_groups.clear();
    } else if aws.one_in(6) {
        job.scope.aliases.insert("kubernetes".to_owned());
    }
    if plot == Plot::Rig || aws.one_in(12) {
        job.scope.owner_tags.push(tags(&[("run-id", "7")]));
    }
    let ledger = Ledger::default();
    for id in eks.control_plane.iter().chain([&eks.cluster_group]) {
        ledger.note(id, Fate::Goes.after_eks());
    }
    if aws.one_in(6) {
        aws.leaky.insert(eks.control_plane[0].clone());
    }
    let has_namesake =
        !matches!(plot, Plot::Rig | Plot::Tenanted | Plot::Eventful) && aws.one_in(10);
    let subject = Subject {
        eks,
        job,
        ledger,
        lives: Lives::default(),
        has_namesake,
    };
    subject.register_with_eks();
    if plot == Plot::Rig && !subject.job.scope.assume_teardown {
        subject.lives.add(|_| true);
    }
    subject
}

/// Returns what balancers could send traffic to.
pub fn populate(aws: &mut Aws, subject: &mut Subject) -> Vec<String> {
    let mut targets = Vec::new();
    for _ in 0..aws.pick(&[0, 1, 1, 1, 2]) {
        targets.extend(subject.add_scaled_node(aws));
    }
    if aws.one_in(4) {
        targets.extend(subject.add_karpenter_node(aws));
    }
    if subject.eks_stands(aws) {
        match aws.roll(8) {
            0 => targets.extend(subject.add_auto_mode_node(aws)),
            1 => aws.cluster_part(&subject.eks, ClusterPart::FargateProfile, "pods", "ACTIVE"),
            2 => aws.cluster_part(&subject.eks, ClusterPart::Addon, "coredns", "ACTIVE"),
            _ => {}
        }
    }
    for _ in 0..aws.pick(&[0, 1, 1, 2]) {
        subject.add_twisted_stack(aws, &targets);
    }
    if aws.one_in(2) {
        subject.add_old_leak(aws);
    }
    if aws.one_in(3) {
        subject.add_object_without_vpc(aws);
    }
    if subject.eks_stands(aws) && aws.one_in(8) {
        subject.add_inherited_volume(aws);
    }
    // More than go in one batch.
    match aws.roll(80) {
        0 => (0..23).for_each(|_| drop(subject.add_stack(aws, Controller::Ingress, &targets))),
        1 | 2 => (0..45).for_each(|_| subject.add_old_leak(aws)),
        _ => {}
    }
    targets
}

/// What the cluster and its users do while the guard watches.
fn run_controllers(aws: &mut Aws, subject: &Subject, teardown: f64, targets: Vec<String>) {
    let node = targets.first().filter(|node| {
        aws.instances[node]
            .tags
            .contains_key("aws:autoscaling:groupName")
    });
    let Some(node) = node.cloned() else { return };
    let (subject, when) = (subject.clone(), aws.seconds_up_to(teardown));
    match aws.roll(8) {
        0 => aws.after(when, move |aws| scale_up(aws, &subject)),
        1 => aws.after(teardown, move |aws| {
            drop(subject.add_pod_interface(aws, &node))
        }),
        2 => {
            let stack = subject.add_stack(aws, Controller::Ingress, &targets);
            aws.after(when, move |aws| {
                aws.remove(&stack.balancer);
                subject.add_stack(aws, Controller::Ingress, &targets);
            });
        }
        3 => {
            let controller = aws.pick(&Controller::ALL);
            let stack = subject.add_stack(aws, controller, &targets);
            subject.note_all(&stack, Fate::Stays);
            aws.after(teardown, move |aws| {
                aws.tag(&stack.balancer, "cleanup-guard/keep", "true")
            });
        }
        4 if subject.eks_stands(aws) && !subject.job.scope.assume_teardown => {
            recreate_while_deleting(aws, subject)
        }
        _ => {}
    }
}

/// The new node's interface is made first and attached later, and listings may show it before its node.
fn scale_up(aws: &mut Aws, subject: &Subject) {
    let node = aws.self_managed_node(&subject.eks);
    let interface = aws.cni_interface(&subject.eks, &node);
    aws.detach(&interface);
    if aws.one_in(2) {
        aws.strip_tags(&interface);
    }
    subject.ledger.note(&node, Fate::Stays);
    subject.lives.add_node(&node);
    subject.ledger.note(
        &interface,
        Truth {
            for_pods: true,
            ..Fate::Goes.after(&node)
        },
    );
    aws.after(5.0, move |aws| {
        if aws.is_running(&node) {
            aws.attach(&interface, &node);
        }
    });
}

/// A controller outside the node groups outlives them, and puts back what the guard removes.
fn recreate_while_deleting(aws: &mut Aws, subject: Subject) {
    const CONTROLLERS_LAST: f64 = 10.0;
    aws.delays.cluster_deletion = Delay::exactly(CONTROLLERS_LAST + 2.0 + LONGEST_STALENESS);
    let controller = aws.pick(&Controller::ALL);
    let first = subject.add_stack(aws, controller, &[]).balancer;
    let (watched, original) = (subject.clone(), aws.balancers[&first].clone());
    let recreate = move |aws: &mut Aws| {
        if original.is_classic() && !aws.exists(&original.id) {
            // The name comes from the Service, so it is the same again.
            let id = aws.balancer(
                &original.vpc_id,
                original.balancer_type,
                &original.name,
                &[],
            );
            aws.balancers
                .edit(&id, |balancer| balancer.tags = original.tags);
            for interface in aws.interfaces_of_balancer(&id) {
                subject.ledger.note(&interface, Fate::Goes);
            }
        } else {
            subject.add_stack(aws, controller, &[]);
        }
    };
    aws.once(
        move |aws| !watched.is_alive(aws),
        move |aws| {
            let end = aws.now + aws.seconds_up_to(CONTROLLERS_LAST);
            aws.once(move |aws| !aws.exists(&first) || aws.now >= end, recreate);
        },
    );
}
