//! Reads which resources of other services name a VPC, a subnet or a security group.

mod common;
mod ecs;
mod jobs;
mod links;
mod schedules;

use self::common::Leads;

use super::session::Session;
use crate::sweep::cloud::api::Token;
use crate::sweep::model::Referrers;

pub async fn list(session: &Session, listing: &Referrers, token: Token) -> Leads {
    match listing {
        Referrers::Shares => links::shares(session, token).await,
        Referrers::LatticeAssociations { vpc_id } => links::lattice(session, vpc_id, token).await,
        Referrers::Functions => jobs::functions(session, token).await,
        Referrers::FunctionCapacity { arn } => jobs::function_capacity(session, arn).await,
        Referrers::BatchEnvironments => jobs::batch_environments(session, token).await,
        Referrers::BuildProjectNames => jobs::build_project_names(session, token).await,
        Referrers::BuildProjects { names } => jobs::build_projects(session, names).await,
        Referrers::EcsClusters => ecs::clusters(session, token).await,
        Referrers::EcsCapacity { cluster_arn } => ecs::capacity(session, cluster_arn, token).await,
        Referrers::EcsServiceArns { cluster_arn } => {
            ecs::service_arns(session, cluster_arn, token).await
        }
        Referrers::EcsServices { cluster_arn, arns } => {
            ecs::services(session, cluster_arn, arns).await
        }
        Referrers::EventBuses { cluster_arns } => {
            schedules::buses(session, cluster_arns, token).await
        }
        Referrers::RuleNames { bus, cluster_arn } => {
            schedules::rule_names(session, bus, cluster_arn, token).await
        }
        Referrers::RuleTargets { bus, rule } => {
            schedules::rule_targets(session, bus, rule, token).await
        }
        Referrers::ScheduleNames => schedules::names(session, token).await,
        Referrers::Schedule { group, name } => schedules::schedule(session, group, name).await,
    }
}
