//! The notices before a run: a rejected scope, overrides and cautions.

use std::collections::BTreeSet;
use std::time::Duration;

use itertools::Itertools;

use super::command::Command;
use super::describe::{cloud_error, subject};
use super::notice::Level;
use super::prose::Prose;
use super::text::{clean, series};
use super::{Notice, Voice, remedy};
use crate::sweep::cloud::client::Client;
use crate::sweep::config::argument::Argument;
use crate::sweep::config::settings::{Invalid, Settings};
use crate::sweep::config::table;
use crate::sweep::config::variables::{Override, UnknownVariable};
use crate::sweep::model::{Caller, CloudError, ErrorKind, Identity, Kind, Scope};
use crate::sweep::run::preflight::{Caution, Rejection};

pub fn rejection(rejection: &Rejection, scope: &Scope, caller: &Caller, voice: Voice) -> Notice {
    let [name_setting, group_setting, _] = selector_names(voice);
    let credentials = match voice {
        Voice::Guard => {
            "Give provider \"cleanup\" the same region, profile and role as the aws provider, whose block it cannot see."
        }
        Voice::CommandLine => "Check --region, --profile, --role-arn and the AWS_* variables.",
    };
    let place = format!(
        "account {}, region {}, as {}",
        clean(&caller.account_id),
        clean(&caller.region),
        clean(&caller.principal)
    );
    let names = |names: &BTreeSet<String>| clean(&names.iter().join(", "));
    let vpc = &scope.vpc_id;
    let (summary, detail) = match rejection {
        Rejection::LiveAlias(name) => return live_alias(name, scope, voice),
        Rejection::Cloud(error) => (
            format!("Cannot check {vpc}"),
            format!(
                "Check the credentials and their policy. {}.",
                cloud_error(error, caller)
            ),
        ),
        Rejection::NoVpc => (
            format!("VPC {vpc} was not found"),
            format!("{credentials} The VPC is not in {place}."),
        ),
        Rejection::NoGroup(group) => (
            format!("Security group {group} was not found"),
            format!("{credentials} The group is not in {place}."),
        ),
        Rejection::GroupInOtherVpc { group, vpc: actual } => (
            format!("Security group {group} is in another VPC"),
            format!(
                "Correct {group_setting}, or the VPC id. The group is in {}, and the cleanup is for {vpc}.",
                clean(actual)
            ),
        ),
        Rejection::GroupOfOtherAccount { group, account } => (
            format!("Security group {group} belongs to another account"),
            format!(
                "{credentials} The group's owner is {}, and the cleanup runs in {place}.",
                clean(account)
            ),
        ),
        Rejection::OwnedByOthers(owners) => (
            format!(
                "The security groups belong to another cluster: {}",
                names(owners)
            ),
            format!(
                "Correct {name_setting}, or leave it out to use the tag. It is {}, but a group in {group_setting} is tagged as \
                 owned only by {}. A mistyped name would be taken for a cluster that is gone.",
                clean(scope.cluster_name.as_deref().unwrap_or_default()),
                names(owners)
            ),
        ),
        Rejection::SeveralNames(owners) => (
            "The security groups name several clusters".to_owned(),
            format!(
                "Give {name_setting}, and only that cluster's groups. They are tagged as owned by {}.",
                names(owners)
            ),
        ),
        Rejection::NoName => return no_name(voice),
    };
    Notice::error(summary, [detail])
}

fn selector_names(voice: Voice) -> [&'static str; 3] {
    match voice {
        Voice::Guard => ["cluster_name", "security_group_ids", "owner_tags"],
        Voice::CommandLine => ["--cluster-name", "--security-group-id", "--owner-tags"],
    }
}

pub fn no_name(voice: Voice) -> Notice {
    let [name, groups, owner_tags] = selector_names(voice);
    let detail = format!(
        "Give {name}, or in {groups} a group tagged kubernetes.io/cluster/<name> = owned, such as the node security \
         group. For something that is not a cluster, give {owner_tags}."
    );
    Notice::error("No cluster is named".to_owned(), [detail])
}

pub(super) fn live_alias(name: &str, scope: &Scope, voice: Voice) -> Notice {
    let settings = match voice {
        Voice::Guard => "cluster_aliases or owner_tags",
        Voice::CommandLine => "--cluster-alias or --owner-tags",
    };
    let detail = format!(
        "Take {} out of {settings}. It is given as another name for {}, but EKS has a cluster of that name, \
         and what is tagged with it may be that cluster's.",
        clean(name),
        subject(scope)
    );
    Notice::error(
        format!("The alias {} is a live cluster", clean(name)),
        [detail],
    )
}

pub fn caution(
    caution: &Caution,
    Settings { scope, options, .. }: &Settings,
    caller: &Caller,
) -> Notice {
    let subject = subject(scope);
    match caution {
        Caution::Denied(errors) => {
            let actions = BTreeSet::from_iter(errors.iter().map(|error| error.api_call.permission()));
            Notice::warning(
                format!("The guard of {subject} lacks permissions"),
                [
                    format!("These were denied to {}, and the destroy will need them:", clean(&caller.principal)).into(),
                    Prose::list(actions),
                    Prose::introducing("This prints the whole policy:", Command::policy(scope, options)),
                ],
            )
        }
        Caution::YoungCluster => Notice::warning(
            format!("The guard of {subject} may depend on its cluster"),
            ["The cluster was made less than an hour ago, and before the guard. If the guard refers to an output such as \
              module.eks.cluster_name, or depends on the whole EKS module, then on destroy the cluster and the guard wait \
              for each other. Refer only to the node security group and the VPC. If you added the guard later, ignore this. `terraform-provider-cleanup state check` tells you for certain."
                .to_owned()],
        ),
        Caution::ClusterInOtherVpc(vpc) => Notice::warning(
            format!("There is no {subject}"),
            [format!("EKS has a cluster of that name in {}, so the guard will take the one in {} to be gone. Check vpc_id.", clean(vpc), scope.vpc_id)],
        ),
        Caution::ReportsOnly => Notice::warning(format!("The guard of {subject} only reports"), [owner_tags_only_report(Voice::Guard)]),
    }
}

pub fn overrides(overrides: &[Override]) -> Option<Notice> {
    let lines = overrides.iter().map(|set| {
        let ignored = if set.applied {
            ""
        } else {
            " (ignored here: it must be this cluster's name)"
        };
        format!("{}={}{ignored}", set.variable, set.value)
    });
    let summary = "The environment overrides the guard for this run".to_owned();
    Notice::warning(summary, [Prose::list(lines)]).unless_empty()
}

pub fn invalid(invalid: &Invalid) -> Notice {
    Notice::error(
        format!("Invalid {}", invalid.name),
        [clean(&invalid.problem)],
    )
}

pub fn scope_moves(old: &Settings, identity: &Identity) -> Notice {
    Notice::warning(
        format!("The guard will no longer cover {}", subject(&old.scope)),
        [Prose::introducing(
            "A change of VPC or name removes nothing. Once that cluster is deleted, this removes its leftovers:",
            Command::sweep(old, identity),
        )],
    )
}

/// In another account or region everything would look gone, and the guard would leave state with no cleanup.
pub fn wrong_place(scope: &Scope, home: &Caller, caller: &Caller) -> Notice {
    Notice::error(
        format!(
            "The guard of {} was made in another account or region",
            subject(scope)
        ),
        [
            format!(
                "Give provider \"cleanup\" the credentials and region that made the guard: account {}, region {}. \
                 This run is in account {}, region {}, as {}. Nothing was changed.",
                clean(&home.account_id),
                clean(&home.region),
                clean(&caller.account_id),
                clean(&caller.region),
                clean(&caller.principal)
            ),
            format!(
                "To drop the guard without a cleanup, run the same command with {}=off.",
                table::MODE_VARIABLE
            ),
        ],
    )
}

/// For a region whose first listings failed, so that none of its VPCs was read.
pub fn left_to_namesake(owner: &str, kinds: &[Kind]) -> Notice {
    let kinds = series(kinds.iter().map(|it| format!("{}s", it.spec().noun)), "and");
    Notice::new(
        Level::Warning,
        format!("No {kinds} will be removed"),
        format!(
            "They are in no VPC, and may belong to a cluster of the same name, that of {}. If that cluster is in another region, pass --region.",
            clean(owner)
        ),
    )
}

pub fn unread_region(error: &CloudError, caller: &Caller) -> Notice {
    let remedy = match error.kind {
        _ if remedy::is_beyond_a_grant(error) => format!(
            "{} Or name the other regions with --region.",
            remedy::BEYOND_A_GRANT
        )
        .into(),
        ErrorKind::Denied => Prose::introducing(
            "Allow the denied action. This prints the whole policy:",
            Command::ours("iam-policy").word("--all"),
        ),
        _ => Prose::default(),
    };
    let cause = format!("{}.", cloud_error(error, caller));
    Notice::error(
        format!("Cannot list the resources of {}", caller.region),
        [remedy, cause.into()],
    )
}

pub fn unreached_region(region: &str, cause: &str) -> Notice {
    Notice::error(
        format!("Cannot list the resources of {region}"),
        [clean(cause)],
    )
}

pub fn unknown_variable(unknown: &UnknownVariable) -> Notice {
    let advice = format!(
        "Did you mean {}? Nothing was changed. Correct it or unset it. The variables are:",
        unknown.nearest
    );
    Notice::error(
        format!("Unknown variable {}", clean(&unknown.name)),
        [advice.into(), Prose::list(&unknown.known)],
    )
}

/// For a scope that has no guard.
pub fn restrictions(restrictions: &[Override]) -> Option<Notice> {
    let summary = "The environment restricts this run".to_owned();
    overrides(restrictions).map(|notice| Notice { summary, ..notice })
}

pub(super) fn renamed(owners: &BTreeSet<String>, scope: &Scope, voice: Voice) -> Notice {
    let owners = clean(&owners.iter().join(", "));
    let cure = match voice {
        Voice::Guard => {
            "If the cluster was renamed, run `sweep` with the new name as --cluster-name, and then go on without this guard."
        }
        Voice::CommandLine => "If the cluster was renamed, give the new name as --cluster-name.",
    };
    Notice::error(
        format!(
            "The security groups of {} now belong to {owners}",
            subject(scope)
        ),
        [format!(
            "{cure} The old name would be taken for a cluster that is gone, and the new one's leftovers would stay."
        )],
    )
}

pub(super) fn unknown_name(meant: &str, scope: &Scope, voice: Voice) -> Notice {
    let meant = clean(meant);
    let cure = match voice {
        Voice::Guard => format!(
            "If cluster_name should be {meant}, run `sweep` with that name once that cluster is gone."
        ),
        Voice::CommandLine => "Check --cluster-name and --security-group-id.".to_owned(),
    };
    Notice::error(
        format!("There is no trace of {}", subject(scope)),
        [format!(
            "{cure} Nothing in the VPC has the name, and cluster {meant} uses the security group that was to be freed. A mistyped name would be taken for a cluster that has left nothing."
        )],
    )
}

/// A warning if the destroy goes on without the cleanup, and an error if it stops.
pub fn unknown_restriction(guard: &str, argument: &Argument, level: Level) -> Notice {
    let way = match (&argument.flag, &argument.variable) {
        (Some(flag), _) => format!(
            "Give its value as `--{}`. For an empty list, any value will do.",
            flag.long
        ),
        (None, variable) => format!(
            "Give its value as {}.",
            variable.as_ref().map_or("", |it| it.name)
        ),
    };
    let result = if level == Level::Error {
        "nothing was destroyed"
    } else {
        "no leftover will be removed"
    };
    Notice::new(
        level,
        format!(
            "Terraform cannot work out {} of {} without an apply, so {result}",
            argument.name,
            clean(guard)
        ),
        way,
    )
}

/// The deadline passed before the first look.
pub fn no_start(timeout: Duration, client: Option<&Client>) -> String {
    let cause = match client {
        Some(client) => client
            .trouble()
            .map_or("EC2 had not answered".to_owned(), |error| {
                cloud_error(&error, &client.caller)
            }),
        None => "STS or the source of credentials had not answered, or kept failing".to_owned(),
    };
    format!(
        "time ran out after {}: {cause}",
        humantime::format_duration(timeout)
    )
}

const NO_CLUSTER: &str = "With no cluster there is no sign that a teardown is under way, so owner tags alone only report.";

pub(super) fn owner_tags_only_report(voice: Voice) -> String {
    match voice {
        Voice::Guard => format!(
            "{NO_CLUSTER} If this guard is only ever destroyed with what they select, give it assume_teardown = true."
        ),
        Voice::CommandLine => {
            format!("{NO_CLUSTER} To remove what they select, pass --assume-teardown.")
        }
    }
}
