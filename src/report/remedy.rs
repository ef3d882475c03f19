//! The next step, as a command or an argument where there is one.

use super::Voice;
use super::text::{clean, hcl_string, shell_word};
use crate::sweep::cloud::policy;
use crate::sweep::config::variables;
use crate::sweep::model::{ErrorKind, Finding, Kind, Object, Ownership, Reason, Scope};
use crate::sweep::run::outcome::Outcome;

const PROGRAM: &str = "terraform-provider-cleanup";

/// One line. A command, where there is one, ends it, so that it can be copied.
pub fn next_step(finding: &Finding, outcome: &Outcome, voice: Voice) -> Option<String> {
    let (scope, id) = (&outcome.scope, shell_word(finding.object.id()));
    let aws = |command: String| {
        format!(
            "aws {command} --region {}",
            shell_word(&outcome.caller.region)
        )
    };
    Some(match &finding.reason {
        Reason::NotEnabled => also_remove(scope, [finding.object.kind()], voice),
        Reason::Protected if finding.object.kind() == Kind::Instance => {
            format!(
                "If it may go: {}",
                aws(format!(
                    "ec2 modify-instance-attribute --instance-id {id} --no-disable-api-termination"
                ))
            )
        }
        Reason::Protected => {
            let attribute = "--attributes Key=deletion_protection.enabled,Value=false";
            format!(
                "If it may go: {}",
                aws(format!(
                    "elbv2 modify-load-balancer-attributes --load-balancer-arn {id} {attribute}"
                ))
            )
        }
        Reason::EndpointService(service) => {
            let command = format!(
                "ec2 delete-vpc-endpoint-service-configurations --service-ids {}",
                shell_word(service)
            );
            format!(
                "If the service may go, reject its connections, then: {}",
                aws(command)
            )
        }
        Reason::Refused(error) if error.kind == ErrorKind::Denied => {
            let (api_call, principal) = (
                error.api_call.permission(),
                clean(&outcome.caller.principal),
            );
            format!(
                "Allow {api_call} for {principal}. For the whole policy: {}",
                policy_command(scope)
            )
        }
        Reason::Refused(_) => format!(
            "See what else uses it, such as an API Gateway VPC link, then: {}",
            aws(delete_command(&finding.object)?)
        ),
        Reason::OtherCluster(name) if !finding.is_own() && finding.creator.is_some() => {
            alias(scope, name, voice)
        }
        Reason::Service(owner) => format!(
            "It goes when that {} is deleted, or moved to other groups and subnets.",
            owner.service
        ),
        Reason::InState(_) => "Terraform deletes it.".to_owned(),
        Reason::TagsUnread => return None,
        _ if finding.ownership == Ownership::Likely => format!(
            "If it is a leftover: {}",
            aws(delete_command(&finding.object)?)
        ),
        Reason::Serves(_) => format!(
            "If nothing needs it any more: {}",
            aws(delete_command(&finding.object)?)
        ),
        _ => return None,
    })
}

pub fn also_remove(scope: &Scope, more: impl IntoIterator<Item = Kind>, voice: Voice) -> String {
    let mut kinds = scope.also_remove.clone();
    kinds.extend(more);
    let names: Vec<String> = kinds
        .iter()
        .map(|kind| format!("{}s", kind.name()))
        .collect();
    format!(
        "To remove these too, {}",
        list_setting(
            ("also_remove", variables::ALSO_REMOVE, "--also-remove"),
            &names,
            voice
        )
    )
}

fn alias(scope: &Scope, name: &str, voice: Voice) -> String {
    let names: Vec<String> = scope
        .aliases
        .iter()
        .cloned()
        .chain([name.to_owned()])
        .collect();
    let setting = list_setting(
        (
            "cluster_aliases",
            variables::CLUSTER_ALIASES,
            "--cluster-alias",
        ),
        &names,
        voice,
    );
    format!(
        "Only if {} is another name for this cluster, {setting}",
        clean(name)
    )
}

fn list_setting(
    (argument, variable, flag): (&str, &str, &str),
    values: &[String],
    voice: Voice,
) -> String {
    match voice {
        Voice::Guard => {
            let list: Vec<_> = values.iter().map(|value| hcl_string(value)).collect();
            format!(
                "apply {argument} = [{}], or for one run set {variable}={}",
                list.join(", "),
                shell_word(&values.join(","))
            )
        }
        Voice::CommandLine => {
            let flags: Vec<_> = values
                .iter()
                .map(|value| format!("{flag} {}", shell_word(value)))
                .collect();
            format!("pass {}", flags.join(" "))
        }
    }
}

fn delete_command(object: &Object) -> Option<String> {
    let command = (object.kind().spec().delete_command)(object)?;
    Some(format!("{command} {}", shell_word(object.id())))
}

pub fn policy_command(scope: &Scope) -> String {
    policy::optional_kinds(scope)
        .iter()
        .fold(format!("{PROGRAM} iam-policy"), |command, kind| {
            format!("{command} --also-remove {}s", kind.name())
        })
}

/// With every keep, so that pasting it removes no more than the guard would have.
pub fn sweep_command(scope: &Scope, region: &str) -> String {
    let mut words = vec![format!("{PROGRAM} sweep")];
    let mut flag = |name: &str, value: &str| words.push(format!("--{name} {}", shell_word(value)));
    let pair = |(key, value): (&String, &String)| format!("{key}={value}");
    flag("region", region);
    flag("vpc-id", &scope.vpc_id);
    scope
        .cluster_name
        .iter()
        .for_each(|name| flag("cluster-name", name));
    scope
        .guarded_groups
        .iter()
        .for_each(|id| flag("security-group-id", id));
    scope
        .aliases
        .iter()
        .for_each(|name| flag("cluster-alias", name));
    scope
        .also_remove
        .iter()
        .for_each(|kind| flag("also-remove", &format!("{}s", kind.name())));
    scope.keep_ids.iter().for_each(|id| flag("keep-id", id));
    scope
        .keep_tags
        .iter()
        .for_each(|tag| flag("keep-tag", &pair(tag)));
    scope.owner_tags.iter().for_each(|pairs| {
        flag(
            "owner-tags",
            &Vec::from_iter(pairs.iter().map(pair)).join(","),
        )
    });
    scope
        .instance_profile_names
        .iter()
        .for_each(|name| flag("instance-profile-name", name));
    words.join(" ")
}

/// How to let go of a guard while its cluster stays.
pub fn drop_guard() -> String {
    format!(
        "  {}=off terraform apply    (every guard that this run deletes)\n  terraform state rm ADDRESS                (one guard)",
        variables::MODE
    )
}
