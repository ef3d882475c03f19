//! The next step, as a command or an argument where there is one.

use std::collections::BTreeSet;

use itertools::Itertools;

use super::command::Command;
use super::prose::Line;
use super::text::{clean, hcl_string, shell_word};
use super::{Voice, describe};
use crate::sweep::config::argument::Argument;
use crate::sweep::config::settings::Settings;
use crate::sweep::config::table;
use crate::sweep::kinds::adoption;
use crate::sweep::model::{
    Caller, CloudError, ClusterPart, ErrorKind, Finding, Key, Kind, Maker, Ownership, Phase,
    Reason, services,
};
use crate::sweep::run::outcome::Outcome;

/// Each is one line. A command, where there is one, ends it, so that it can be copied.
pub fn next_steps(finding: &Finding, outcome: &Outcome, voice: Voice) -> Vec<Line> {
    let (scope, object) = (&outcome.scope, &finding.object);
    let run = |text, words: &str, id: &str, more: &[&str]| {
        let command = more
            .iter()
            .fold(Command::new(words).word(id), |command, word| {
                command.word(word)
            });
        vec![Line::ending_in(text, of_aws(command, &outcome.caller))]
    };
    let delete = |text| {
        let words =
            (object.kind().spec().delete_command)(object).filter(|_| may_offer_delete(outcome));
        words.map_or_else(Vec::new, |words| {
            run(text, &format!("aws {words}"), object.id(), &[])
        })
    };
    let say = |text: String| vec![Line::from(text)];
    let keep = || {
        say(format!(
            "If it is to stay, {}",
            more_of(
                &table::KEEP_IDS,
                &outcome.restrictions.keep_ids,
                describe::short_id(object),
                voice
            )
        ))
    };
    let turn_on = |lead: &str, kind: Kind| {
        let kinds = Kind::optional()
            .filter(|it| outcome.options.also_remove.contains(it))
            .map(Kind::plural)
            .collect();
        say(format!(
            "{lead}, {}",
            more_of(&table::ALSO_REMOVE, &kinds, &kind.plural(), voice)
        ))
    };
    if object.kind().spec().is_network() {
        let is_unused = outcome
            .status
            .as_ref()
            .is_some_and(|it| it.neighbours.is_empty());
        let by_hand = match finding.held_by.is_empty() {
            // With no state to say otherwise, a subnet or a gateway is most likely Terraform's.
            _ if !is_lost(finding, outcome) && object.kind() != Kind::VpcEndpoint => Vec::new(),
            _ if !is_unused || !may_offer_delete(outcome) => {
                say("Find who made it, and delete it once no cluster lives here.".to_owned())
            }
            true => delete("If nothing needs it any more: "),
            false => delete("If nothing needs it any more, once what uses it is gone: "),
        };
        return Maker::of(object)
            .map(|maker| cure(maker).to_owned().into())
            .into_iter()
            .chain(by_hand)
            .collect();
    }
    if let Some(maker) = outcome
        .findings
        .maker_of(finding)
        .filter(|_| !finding.is_own())
    {
        return [
            say(cure(maker).to_owned()),
            object
                .try_as_group_ref()
                .map_or_else(Vec::new, |_| delete("Once nothing uses it: ")),
        ]
        .concat();
    }
    match &finding.reason {
        Reason::NotEnabled => turn_on("To remove these too", object.kind()),
        Reason::CustomName => turn_on("If the controller made it", Kind::LoadBalancer),
        Reason::MadeBy(tool) => say(format!("If it is to go, delete it with {tool}.")),
        Reason::Protected if object.kind() == Kind::Instance => run("If it may go: ", "aws ec2 modify-instance-attribute --instance-id", object.id(), &["--no-disable-api-termination"]),
        Reason::Protected => run("If it may go: ", "aws elbv2 modify-load-balancer-attributes --load-balancer-arn", object.id(), &["--attributes", "Key=deletion_protection.enabled,Value=false"]),
        Reason::EndpointService(service) => run("If the service may go, reject its connections, then: ", "aws ec2 delete-vpc-endpoint-service-configurations --service-ids", service, &[]),
        Reason::Refused(error) if is_beyond_a_grant(error) => say(BEYOND_A_GRANT.to_owned()),
        Reason::Refused(error) if error.kind == ErrorKind::Denied => {
            let (action, principal) = (error.api_call.permission(), clean(&outcome.caller.principal));
            vec![Line::ending_in(&format!("Allow {action} for {principal}. For the whole policy: "), Command::policy(scope, &outcome.options))]
        }
        Reason::Refused(error) if error.kind == ErrorKind::Busy => delete("See what else uses it, such as an API Gateway VPC link, then: "),
        Reason::Refused(_) => delete("To try it by hand: "),
        Reason::Serves(_) => [delete("If nothing needs it any more: "), keep()].concat(),
        Reason::OtherCluster(name) if finding.ownership == Ownership::Likely || (finding.is_marked() && finding.creator.is_some()) => {
            let setting = more_of(&table::CLUSTER_ALIASES, &scope.aliases, name, voice);
            let is_alive = outcome.status.as_ref().is_some_and(|it| it.neighbours.contains(name));
            say(if is_alive { format!("It goes with cluster {}, which is alive.", clean(name)) } else { format!("Only if {} is another name for this cluster, {setting}", clean(name)) })
        }
        Reason::OtherCluster(name) => say(format!("It goes with cluster {}, or with that cluster's own cleanup.", clean(name))),
        Reason::OtherAccount(account) => say(format!("Only account {} can delete it.", clean(account))),
        Reason::Service(owner) if owner.service == services::FILE_SYSTEM => say("Delete the file system, if its data may go. One that the CSI driver made goes with its claim, while the cluster lives.".to_owned()),
        Reason::Service(owner) => say(format!("Delete that {}, or move it to other groups and subnets.", owner.service)),
        Reason::InState(_) => say("Terraform deletes it. Clean up again after that.".to_owned()),
        Reason::Guarded | Reason::NoSignature if is_lost(finding, outcome) => delete("State does not have it. If no other state does: "),
        Reason::Guarded | Reason::TagsUnread => Vec::new(),
        Reason::Shared | Reason::NoSignature if finding.is_marked() => delete("If nothing else uses it: "),
        _ if finding.ownership == Ownership::Likely => pod_group(finding, outcome, voice).into_iter().chain(delete("If it is a leftover: ")).collect(),
        _ => Vec::new(),
    }
}

/// Whoever pastes it has no evidence checked for them.
fn may_offer_delete(outcome: &Outcome) -> bool {
    outcome
        .status
        .as_ref()
        .is_some_and(|status| match outcome.scope.cluster_name {
            Some(_) => status.phase != Phase::Alive,
            None => outcome.scope.has_owner() || status.neighbours.is_empty(),
        })
}

/// State has the VPC and lacks this. Terraform can drop an object that still exists, as on Ctrl-C.
fn is_lost(finding: &Finding, Outcome { scope, managed, .. }: &Outcome) -> bool {
    managed.deletes(&scope.vpc_id) && managed.address(finding.object.id()).is_none()
}

pub fn cure(maker: Maker) -> &'static str {
    match maker {
        Maker::GuardDuty => "hashicorp/aws 6.43 or later removes it with the subnets and the VPC.",
        Maker::GlobalAccelerator => {
            "Delete the accelerator's endpoint group. AWS frees its interfaces within about 20 minutes."
        }
        Maker::Crossplane | Maker::Ack => {
            "Delete its Kubernetes resource while the cluster lives, or else delete it in AWS."
        }
    }
}

/// With custom networking and no cluster name, only its group can vouch for a CNI's interface.
fn pod_group(finding: &Finding, outcome: &Outcome, voice: Voice) -> Option<Line> {
    let interface = finding.object.try_as_interface_ref().filter(|_| {
        (finding.creator.is_some() || finding.is_marked()) && outcome.scope.cluster_name.is_some()
    })?;
    let guarded = &outcome.scope.guarded_groups;
    let id = interface.groups.iter().find(|id| {
        let group = outcome.findings.get(&Key::new(Kind::SecurityGroup, id));
        !guarded.contains(*id)
            && group.is_some_and(|it| {
                matches!(
                    it.reason,
                    Reason::NotOurs | Reason::NoSignature | Reason::InState(_)
                )
            })
    })?;
    Some(
        match voice {
            Voice::Guard => format!(
                "If only this cluster's pods use {id}, add that group to security_group_ids."
            ),
            Voice::CommandLine => {
                format!("If only this cluster's pods use that group, pass --security-group-id {id}")
            }
        }
        .into(),
    )
}

pub fn delete_part(part: ClusterPart, name: &str, outcome: &Outcome) -> Command {
    let noun = match part {
        ClusterPart::NodeGroup => "nodegroup",
        ClusterPart::FargateProfile => "fargate-profile",
        ClusterPart::Addon => "addon",
    };
    let command = Command::new(&format!("aws eks delete-{noun}")).flag(
        "cluster-name",
        outcome.scope.cluster_name.as_deref().unwrap_or_default(),
    );
    of_aws(command.flag(&format!("{noun}-name"), name), &outcome.caller)
}

pub fn unprotect(outcome: &Outcome) -> Command {
    let name = outcome.scope.cluster_name.as_deref().unwrap_or_default();
    of_aws(
        Command::new("aws eks update-cluster-config --no-deletion-protection").flag("name", name),
        &outcome.caller,
    )
}

/// The AWS CLI has no flag for a role.
pub(super) fn of_aws(command: Command, caller: &Caller) -> Command {
    let command = command.flag("region", &caller.region);
    let profile = caller.identity.profile.iter();
    profile.fold(command, |command, name| command.flag("profile", name))
}

/// How to add one value to a list. A flag adds, and an argument or a variable gives the whole.
fn more_of(argument: &Argument, present: &BTreeSet<String>, new: &str, voice: Voice) -> String {
    let present = present
        .iter()
        .filter(|it| voice == Voice::Guard && *it != new)
        .cloned();
    list_setting(
        argument,
        &Vec::from_iter(present.chain([new.to_owned()])),
        voice,
    )
}

pub(super) fn list_setting(argument: &Argument, values: &[String], voice: Voice) -> String {
    if let (Voice::CommandLine, Some(flag)) = (voice, &argument.flag) {
        let flags = values
            .iter()
            .map(|value| format!("--{} {}", flag.long, shell_word(value)));
        return format!("pass {}", Vec::from_iter(flags).join(" "));
    }
    let list = values.iter().map(|value| hcl_string(value)).join(", ");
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
        restrictions: outcome.restrictions.clone(),
        options: outcome.options.clone(),
    };
    let protected = outcome
        .findings
        .iter()
        .filter(|finding| match finding.reason {
            Reason::InState(_) => finding.is_own(),
            _ => finding.reason == Reason::OlderThanCluster,
        });
    settings
        .restrictions
        .keep_ids
        .extend(protected.map(|finding| finding.object.id().to_owned()));
    // It cannot date the cluster either. The balancers that are older have just been kept.
    settings.options.also_remove.extend(
        outcome
            .findings
            .iter()
            .any(is_custom_named_leftover)
            .then_some(Kind::LoadBalancer),
    );
    Command::sweep(&settings, &outcome.caller.identity)
}

fn is_custom_named_leftover(finding: &Finding) -> bool {
    finding.is_own() && finding.creator.is_some() && adoption::has_custom_name(&finding.object)
}

/// How to let go of a guard while its cluster stays.
pub fn drop_guard() -> String {
    format!(
        "  {}=off terraform apply   # every guard in this run\n  terraform state rm ADDRESS               # one guard",
        table::MODE_VARIABLE
    )
}

pub(super) const BEYOND_A_GRANT: &str = "Allowing the action is not enough. Ask whoever owns the policy that AWS names, such as your organization's service control policy.";

/// AWS says which kind of policy denied a call.
pub(super) fn is_beyond_a_grant(error: &CloudError) -> bool {
    let causes = [
        "explicit deny",
        "control policy",
        "permissions boundary",
        "endpoint policy",
        "session policy",
    ];
    error.kind == ErrorKind::Denied && causes.iter().any(|it| error.message.contains(it))
}
