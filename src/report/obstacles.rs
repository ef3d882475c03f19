//! Puts into words why a VPC is not deleted.

use itertools::Itertools;

use super::describe;
use super::describe::named;
use super::text::clean;
use crate::sweep::model::{Kind, Object, Obstacle, Resident, services};
use crate::sweep::run::network::Network;

pub fn sentences(network: &Network) -> Vec<String> {
    // An instance's ENIs would only repeat the instance.
    let is_repeat = |it: &&Obstacle| match it {
        Obstacle::Tenant(Object::Interface(it)) => it.instance_id().is_some(),
        _ => false,
    };
    let (repeats, others): (Vec<_>, Vec<_>) = network.obstacles.iter().partition(is_repeat);
    let told = if others.is_empty() { repeats } else { others };
    told.into_iter()
        .map(|it| clean(&sentence(it)))
        .unique()
        .collect()
}

fn sentence(obstacle: &Obstacle) -> String {
    match obstacle {
        Obstacle::Tenant(object) => {
            let owner = object.try_as_interface_ref().and_then(|it| services::owner(it));
            match (owner, object.kind()) {
                (Some(owner), _) => format!("The {} is in it, and {}.", named(object), describe::of_service(&owner)),
                (_, Kind::VpcEndpoint) => format!("The {} belongs to another service, or leads to another network.", named(object)),
                (_, kind) if kind.spec().is_network() => format!("The {} links it to another network.", named(object)),
                _ => format!("The {} is in it.", named(object)),
            }
        }
        Obstacle::Resident(Resident::ScalingGroup(name)) => format!("The Auto Scaling group {name} launches into it, or names no subnet."),
        Obstacle::Resident(Resident::Cluster(name)) => format!("The EKS cluster {name} is in it."),
        Obstacle::Resident(Resident::Share(name)) => format!("The RAM resource share {name} shares a part of it with other accounts."),
        Obstacle::Resident(Resident::LatticeAssociation(id)) => format!("The VPC Lattice association {id} links it to a service network."),
        Obstacle::Resident(Resident::Workload { noun, name }) => format!("The {noun} {name} is set to run in it."),
        Obstacle::Spared(object, reason) => describe::why_spared(object, reason),
        Obstacle::MadeBy(object, maker) => format!("The {} was made by {maker}, so delete it there.", named(object)),
        Obstacle::Resident(Resident::InState(address)) => format!("{address} in Terraform state uses it."),
        Obstacle::NoLongerChosen => "It no longer has the --vpc-tag.".to_owned(),
        Obstacle::VpcUnlisted => "EC2 lists parts of it, but not the VPC itself. Run this again.".to_owned(),
        Obstacle::DefaultVpc => "It is the region's default VPC.".to_owned(),
        Obstacle::Unread(error) => format!("The call {} failed ({}).", error.api_call.permission(), error.message),
        Obstacle::NoDeadCluster => "Nothing in it is tagged for a dead cluster. If a removal was interrupted, its saved plan finishes it.".to_owned(),
        Obstacle::NotDead(name) => format!("Cluster {name} is not provably dead."),
        Obstacle::Unswept(name) => format!("The sweep of cluster {name} did not finish."),
        Obstacle::UsedSincePlan => "It has been used since the plan was made.".to_owned(),
        Obstacle::NotChosen(name) => format!("Cluster {name} is in it too, and was not chosen."),
        Obstacle::ClusterSpared(name) => format!("Cluster {name} is to be kept, or its guard only reports."),
        Obstacle::Undated => "Nothing in it has a date, so an apply may still be building it. If none is, pass --older-than 0s.".to_owned(),
    }
}
