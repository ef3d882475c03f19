//! EventBridge's rules and schedules that start ECS tasks. They hold the task's subnets, and ECS knows nothing of them.

use itertools::{chain, iproduct};

use super::common::{Leads, workload};
use crate::aws::errors::{Classify, page};
use crate::aws::fields::id;
use crate::aws::session::Session;
use crate::sweep::cloud::api::Token;
use crate::sweep::model::{ApiCall, Lead, Referrers, Values};

const PAGE: i32 = 100;

pub async fn buses(session: &Session, cluster_arns: &Values, token: Token) -> Leads {
    let api_call = ApiCall::ListEventBuses;
    let request = session.events.list_event_buses();
    let reply = request
        .set_next_token(token)
        .send()
        .await
        .classify(api_call)?;
    let further = iproduct!(reply.event_buses(), cluster_arns.as_slice()).map(|(bus, arn)| {
        let (bus, cluster_arn) = (id(bus.name())?, arn.clone());
        Some(Lead::Further(Referrers::RuleNames { bus, cluster_arn }))
    });
    page(api_call, further, reply.next_token())
}

pub async fn rule_names(session: &Session, bus: &str, cluster_arn: &str, token: Token) -> Leads {
    let api_call = ApiCall::ListRuleNames;
    let request = session
        .events
        .list_rule_names_by_target()
        .event_bus_name(bus)
        .target_arn(cluster_arn);
    let reply = request
        .set_next_token(token)
        .send()
        .await
        .classify(api_call)?;
    let further = reply.rule_names().iter().map(|rule| {
        let (bus, rule) = (bus.to_owned(), rule.clone());
        Some(Lead::Further(Referrers::RuleTargets { bus, rule }))
    });
    page(api_call, further, reply.next_token())
}

pub async fn rule_targets(session: &Session, bus: &str, rule: &str, token: Token) -> Leads {
    let api_call = ApiCall::ListRuleTargets;
    let request = session
        .events
        .list_targets_by_rule()
        .event_bus_name(bus)
        .rule(rule);
    let reply = request
        .set_next_token(token)
        .send()
        .await
        .classify(api_call)?;
    let listed = reply.targets().iter().filter_map(|target| {
        let network = target
            .ecs_parameters()?
            .network_configuration()?
            .awsvpc_configuration()?;
        let ids = chain(network.subnets(), network.security_groups());
        Some(workload(
            "ECS task of the EventBridge rule",
            Some(rule),
            ids,
        ))
    });
    page(api_call, listed, reply.next_token())
}

pub async fn names(session: &Session, token: Token) -> Leads {
    let api_call = ApiCall::ListSchedules;
    let request = session.scheduler.list_schedules().max_results(PAGE);
    let reply = request
        .set_next_token(token)
        .send()
        .await
        .classify(api_call)?;
    // The target is a cluster's ARN, or a call such as `arn:aws:scheduler:::aws-sdk:ecs:runTask`.
    let schedules = reply.schedules().iter();
    let of_ecs = schedules.filter(|it| it.target().is_none_or(|it| it.arn().contains(":ecs:")));
    let further = of_ecs.map(|it| {
        let (group, name) = (id(it.group_name())?, id(it.name())?);
        Some(Lead::Further(Referrers::Schedule { group, name }))
    });
    page(api_call, further, reply.next_token())
}

pub async fn schedule(session: &Session, group: &str, name: &str) -> Leads {
    let api_call = ApiCall::GetSchedule;
    let request = session
        .scheduler
        .get_schedule()
        .group_name(group)
        .name(name);
    let reply = request.send().await.classify(api_call)?;
    let task = reply.target().and_then(|target| {
        let network = target
            .ecs_parameters()
            .and_then(|it| it.network_configuration()?.awsvpc_configuration());
        let in_settings = network
            .into_iter()
            .flat_map(|it| chain(it.subnets(), it.security_groups()));
        // A target that is a call has the whole request as its input, in JSON.
        let in_input = target.input().unwrap_or_default().split('"');
        let ids = in_settings
            .map(String::as_str)
            .chain(in_input.filter(is_network_id));
        workload("ECS task of the schedule", Some(name), ids)
    });
    page(api_call, [task].into_iter(), None)
}

fn is_network_id(text: &&str) -> bool {
    text.starts_with("subnet-") || text.starts_with("sg-")
}
