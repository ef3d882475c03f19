//! The next step, as a command or an argument where there is one.

use super::Voice;
use super::command::Command;
use super::prose::Line;
use super::text::{clean, hcl_string, shell_word};
use crate::sweep::config::argument::Argument;
use crate::sweep::config::settings::Settings;
use crate::sweep::config::table;
use crate::sweep::model::{Caller, ErrorKind, Finding, Kind, Ownership, Phase, Reason, Scope};
use crate::sweep::run::outcome::Outcome;

/// One line. A command, where there is one, ends it, so that it can be copied.
pub fn next_step(finding: &Finding, outcome: &Outcome, voice: Voice) -> Option<Line> {
    let (scope, object) = (&outcome.scope, &finding.object);
    let aws = |words: &str, id: &str| Command::new(&format!("aws {words}")).word(id);
    let run = |text, command| Line::ending_in(text, of_aws(command, &outcome.caller));
    // Whoever pastes it has no evidence checked for them.
    let is_alive = scope.cluster_name.is_some()
        && outcome
            .status
            .as_ref()
            .is_some_and(|it| it.phase == Phase::Alive);
    let delete = |text| {
        if is_alive {
            return None;
        }
        Some(run(
            text,
            aws((object.kind().spec().delete_command)(object)?, object.id()),
        ))
    };
    Some(match &finding.reason {
        Reason::NotEnabled => also_remove(scope, object.kind(), voice).into(),
        Reason::Protected if object.kind() == Kind::Instance => run(
            "If it may go: ",
            aws("ec2 modify-instance-attribute --instance-id", object.id())
                .word("--no-disable-api-termination"),
        ),
        Reason::Protected => run(
            "If it may go: ",
            aws(
                "elbv2 modify-load-balancer-attributes --load-balancer-arn",
                object.id(),
            )
            .flag("attributes", "Key=deletion_protection.enabled,Value=false"),
        ),
        Reason::EndpointService(service) => run(
            "If the service may go, reject its connections, then: ",
            aws(
                "ec2 delete-vpc-endpoint-service-configurations --service-ids",
                service,
            ),
        ),
        Reason::Refused(error) if error.kind == ErrorKind::Denied => {
            let (action, principal) = (
                error.api_call.permission(),
                clean(&outcome.caller.principal),
            );
            Line::ending_in(
                &format!("Allow {action} for {principal}. For the whole policy: "),
                Command::policy(scope),
            )
        }
        Reason::Refused(_) => {
            delete("See what else uses it, such as an API Gateway VPC link, then: ")?
        }
        Reason::OtherCluster(name) if !finding.is_own() && finding.creator.is_some() => {
            alias(scope, name, voice).into()
        }
        Reason::Service(owner) => format!(
            "It goes when that {} is deleted, or moved to other groups and subnets.",
            owner.service
        )
        .into(),
        Reason::InState(_) => "Terraform deletes it.".to_owned().into(),
        Reason::TagsUnread => return None,
        _ if finding.ownership == Ownership::Likely => delete("If it is a leftover: ")?,
        Reason::Serves(_) => delete("If nothing needs it any more: ")?,
        _ => return None,
    })
}

/// The AWS CLI has no flag for a role.
pub(super) fn of_aws(command: Command, caller: &Caller) -> Command {
    let command = command.flag("region", &caller.region);
    let profile = caller.identity.profile.iter();
    profile.fold(command, |command, name| command.flag("profile", name))
}

fn also_remove(scope: &Scope, kind: Kind, voice: Voice) -> String {
    let mut kinds = scope.also_remove.clone();
    kinds.insert(kind);
    let names = Vec::from_iter(kinds.into_iter().map(Kind::plural));
    format!(
        "To remove these too, {}",
        list_setting(&table::ALSO_REMOVE, &names, voice)
    )
}

fn alias(scope: &Scope, name: &str, voice: Voice) -> String {
    let names: Vec<String> = scope
        .aliases
        .iter()
        .cloned()
        .chain([name.to_owned()])
        .collect();
    let setting = list_setting(&table::CLUSTER_ALIASES, &names, voice);
    format!(
        "Only if {} is another name for this cluster, {setting}",
        clean(name)
    )
}

pub(super) fn list_setting(argument: &Argument, values: &[String], voice: Voice) -> String {
    if let (Voice::CommandLine, Some(flag)) = (voice, &argument.flag) {
        let flags = values
            .iter()
            .map(|value| format!("--{} {}", flag.long, shell_word(value)));
        return format!("pass {}", Vec::from_iter(flags).join(" "));
    }
    let list = Vec::from_iter(values.iter().map(|value| hcl_string(value))).join(", ");
    let for_one_run = argument.variable.as_ref().map(|variable| {
        format!(
            ", or for one run set {}={}",
            variable.name,
            shell_word(&values.join(","))
        )
    });
    format!(
        "apply {} = [{list}]{}",
        argument.name,
        for_one_run.unwrap_or_default()
    )
}

/// The command reads no state and may find no cluster, so it keeps by id whatever only those protect.
pub fn sweep_command(outcome: &Outcome) -> Command {
    let mut settings = Settings {
        scope: outcome.scope.clone(),
        region: Some(outcome.caller.region.clone()),
        mode: outcome.mode,
        limits: outcome.limits,
        ..Settings::default()
    };
    let protected = outcome
        .findings
        .iter()
        .filter(|finding| match finding.reason {
            Reason::InState(_) => finding.is_own(),
            _ => finding.reason == Reason::OlderThanCluster,
        });
    settings
        .scope
        .keep_ids
        .extend(protected.map(|finding| finding.object.id().to_owned()));
    Command::sweep(&settings, &outcome.caller.identity)
}

/// How to let go of a guard while its cluster stays.
pub fn drop_guard() -> String {
    format!(
        "  {}=off terraform apply    (every guard that this run deletes)\n  terraform state rm ADDRESS                (one guard)",
        table::MODE_VARIABLE
    )
}
