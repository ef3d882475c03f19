//! The next step, as a command or an argument where there is one.

use std::collections::BTreeSet;

use itertools::Itertools;

use super::command::Command;
use super::prose::Line;
use super::text::{clean, shell_word};
use super::{Voice, describe, tree};
use crate::sweep::config::argument::Argument;
use crate::sweep::config::settings::Settings;
use crate::sweep::config::table;
use crate::sweep::kinds::adoption;
use crate::sweep::kinds::network::group_association;
use crate::sweep::model::services::{Cure, ServiceOwner};
use crate::sweep::model::{
    Caller, CloudError, ClusterPart, ErrorKind, Finding, Key, Kind, Maker, Object, Ownership, Part,
    Phase, Protection, Reason, marks,
};
use crate::sweep::run::outcome::{Ending, Outcome};

/// Each is one line. A command, where there is one, ends it, so that it can be copied.
pub fn next_steps(finding: &Finding, outcome: &Outcome, voice: Voice) -> Vec<Line> {
    let advice = Advice {
        finding,
        outcome,
        voice,
    };
    let maker = outcome
        .findings
        .maker_of(finding)
        .filter(|_| !finding.is_own());
    let of_maker = maker.map_or_else(Vec::new, |maker| say(cure(maker)));
    match finding.object.kind() {
        kind if kind.spec().is_network() && !finding.is_own() => {
            [of_maker, advice.for_network()].concat()
        }
        Kind::SecurityGroup if maker.is_some() => {
            [of_maker, advice.delete("Once nothing uses it: ")].concat()
        }
        _ if maker.is_some() => of_maker,
        _ => advice.by_reason(),
    }
}

struct Advice<'a> {
    finding: &'a Finding,
    outcome: &'a Outcome,
    voice: Voice,
}

fn say(text: impl Into<String>) -> Vec<Line> {
    vec![Line::from(text.into())]
}

impl Advice<'_> {
    fn by_reason(&self) -> Vec<Line> {
        let Self {
            finding,
            outcome,
            voice,
        } = *self;
        let object = &finding.object;
        match &finding.reason {
            Reason::KeepTag(key) if marks::is_keep_tag(key) && finding.is_own() => self.untag(key),
            Reason::NotEnabled => self.turn_on("To remove these too", object.kind()),
            Reason::CustomName => self.turn_on("If the controller made it", Kind::LoadBalancer),
            Reason::MadeBy(tool) => {
                say(format!("If it is no longer needed, delete it with {tool}."))
            }
            Reason::Protected(protections) => {
                let leads = ["If it can be deleted: ", tree::THEN].into_iter();
                let steps = leads
                    .zip(protections)
                    .map(|(lead, it)| self.run(lead, switch_off(*it), object.id()));
                steps.concat()
            }
            Reason::EndpointService(service) => self.run(
                "If the service can be deleted, reject its connections, then: ",
                "aws ec2 delete-vpc-endpoint-service-configurations --service-ids {id}",
                service,
            ),
            Reason::Refused(error) => self.after_refusal(error),
            Reason::Serves(_) => {
                let keep = more_of(
                    &table::KEEP_IDS,
                    &outcome.restrictions.keep_ids,
                    describe::short_id(object),
                    voice,
                );
                [
                    self.delete("If nothing needs it any more: "),
                    say(format!("If it is to stay, {keep}")),
                ]
                .concat()
            }
            Reason::OtherCluster(name) => self.for_other_cluster(name),
            Reason::OtherAccount(account) => {
                say(format!("Only account {} can delete it.", clean(account)))
            }
            Reason::Service(_) if object.kind() == Kind::SecurityGroup => {
                self.delete("If AWS leaves it after its interfaces have gone: ")
            }
            Reason::Service(owner) => self.for_service(owner),
            Reason::InState(_) => say("Terraform deletes it. Clean up again after that."),
            Reason::Guarded | Reason::NoSignature if is_lost(finding, outcome) => {
                self.delete("State does not have it. If no other state does: ")
            }
            Reason::Guarded | Reason::TagsUnread => Vec::new(),
            Reason::Shared | Reason::NoSignature if finding.is_marked() => {
                self.delete("If nothing else uses it: ")
            }
            _ if finding.ownership == Ownership::Likely => {
                let by_group = pod_group(finding, outcome, voice).into_iter();
                by_group
                    .chain(self.delete("If it is a leftover: "))
                    .collect()
            }
            _ => Vec::new(),
        }
    }

    fn for_network(&self) -> Vec<Line> {
        let Self {
            finding, outcome, ..
        } = *self;
        let kind = finding.object.kind();
        let is_unused = outcome
            .status
            .as_ref()
            .is_some_and(|it| it.neighbours.is_empty());
        // With no state to say otherwise, a part of the network is most likely Terraform's.
        let may_be_stray = matches!(kind, Kind::VpcEndpoint | Kind::SecurityGroupVpcAssociation);
        match kind {
            _ if !is_lost(finding, outcome) && !may_be_stray => Vec::new(),
            _ if !is_unused || !may_offer_delete(outcome) => {
                say("Find who made it, and delete it once no cluster lives here.")
            }
            Kind::VpnGateway | Kind::PeeringConnection => {
                self.delete("This cuts the VPC off from the other network: ")
            }
            _ if finding.held_by.is_empty() => self.delete("If nothing needs it any more: "),
            _ => self.delete("If nothing needs it any more, once what uses it is gone: "),
        }
    }

    fn for_service(&self, owner: &ServiceOwner) -> Vec<Line> {
        let id = owner.resource.as_deref();
        let can_fill = |template: &str| id.is_some() || !template.contains("{id}");
        match owner.service.cure {
            Cure::Say(text) => say(text),
            Cure::Find(text, template) if can_fill(template) => {
                self.run(text, template, id.unwrap_or_default())
            }
            Cure::Free(text, template) if can_fill(template) && may_offer_delete(self.outcome) => {
                self.run(text, template, id.unwrap_or_default())
            }
            _ => say(format!(
                "Delete that {}, or move it to other security groups and subnets.",
                owner.service.name
            )),
        }
    }

    fn for_other_cluster(&self, name: &str) -> Vec<Line> {
        let Self {
            finding,
            outcome,
            voice,
        } = *self;
        let may_be_alias = finding.ownership == Ownership::Likely
            || (finding.is_marked() && finding.creator.is_some());
        let is_alive = outcome
            .status
            .as_ref()
            .is_some_and(|it| it.neighbours.contains(name));
        let shown = clean(name);
        say(match (may_be_alias, is_alive) {
            (false, _) => {
                format!("It is deleted with cluster {shown}, or by that cluster's own cleanup.")
            }
            (true, true) => format!("It belongs to cluster {shown}, which is alive."),
            (true, false) => {
                let setting = more_of(&table::CLUSTER_ALIASES, &outcome.scope.aliases, name, voice);
                format!("Only if {shown} is another name for this cluster, {setting}")
            }
        })
    }

    /// Advice after AWS refused a delete. It offers no delete command, which AWS would refuse too.
    fn after_refusal(&self, error: &CloudError) -> Vec<Line> {
        let Outcome {
            scope,
            options,
            caller,
            ..
        } = self.outcome;
        match error.kind {
            _ if is_beyond_a_grant(error) => say(BEYOND_A_GRANT),
            ErrorKind::Denied => {
                let (action, principal) = (error.api_call.permission(), clean(&caller.principal));
                let text = format!("Allow {action} for {principal}. For the whole policy: ");
                vec![Line::ending_in(&text, Command::policy(scope, options))]
            }
            ErrorKind::Busy => {
                say("Find what else uses it, such as an API Gateway VPC link, and delete that.")
            }
            _ => say("Fix what AWS's message names, or ask AWS Support."),
        }
    }

    /// A keep of a Service or an Ingress has tagged several objects, so the commands take the tag off them all.
    fn untag(&self, key: &str) -> Vec<Line> {
        let Self {
            finding, outcome, ..
        } = *self;
        let is_kept_with_it = |it: &&Finding| {
            let is_same_workload = it.workload.is_some() && it.workload == finding.workload;
            it.is_own()
                && it.object.tag(key).is_some()
                && (is_same_workload || it.object.key() == finding.object.key())
        };
        let tagged = outcome.findings.iter().filter(is_kept_with_it);
        // ELB takes one resource in a call.
        let commands = tagged.filter_map(|it| {
            let values = [("key", key), ("id", it.object.id())];
            Some(of_aws(
                Command::filled(untag_template(&it.object)?, &values),
                &outcome.caller,
            ))
        });
        let leads = ["To let a later run remove it: "]
            .into_iter()
            .chain(std::iter::repeat(tree::THEN));
        leads
            .zip(commands)
            .map(|(lead, it)| Line::ending_in(lead, it))
            .collect()
    }

    fn turn_on(&self, lead: &str, kind: Kind) -> Vec<Line> {
        // The guard has left state, and Terraform is about to delete the VPC that `sweep` would need.
        let is_finished = self.voice == Voice::Guard
            && matches!(self.outcome.ending, Ending::Clear | Ending::Idle);
        if is_finished
            && !kind.spec().has_vpc()
            && let Some(name) = &self.outcome.scope.cluster_name
        {
            let mut settings = Settings {
                region: Some(self.outcome.caller.region.clone()),
                restrictions: self.outcome.restrictions.clone(),
                ..Settings::default()
            };
            settings.options.also_remove.insert(kind);
            let reap = Command::ours("reap")
                .flag("cluster-name", name)
                .flag("older-than", "0s")
                .restricted_as(&settings);
            return vec![Line::ending_in(
                &format!("{lead}, once the destroy is over: "),
                reap.acting_as(&self.outcome.caller.identity),
            )];
        }
        let turned_on = Kind::optional().filter(|it| self.outcome.options.also_remove.contains(it));
        let turned_on = turned_on.map(Kind::plural).collect();
        let setting = more_of(&table::ALSO_REMOVE, &turned_on, &kind.plural(), self.voice);
        say(format!("{lead}, {setting}"))
    }

    fn delete(&self, text: &str) -> Vec<Line> {
        let object = &self.finding.object;
        let template = (object.kind().spec().delete_command)(object);
        let template = template.filter(|_| may_offer_delete(self.outcome));
        template.map_or_else(Vec::new, |template| self.run(text, template, object.id()))
    }

    fn run(&self, text: &str, template: &str, id: &str) -> Vec<Line> {
        let object = &self.finding.object;
        let group = group_association::group_of(object).unwrap_or_default();
        let vpc = object.vpc_id().unwrap_or_default();
        let values = [("id", id), ("vpc", vpc), ("group", group)];
        let command = of_aws(Command::filled(template, &values), &self.outcome.caller);
        vec![Line::ending_in(text, command)]
    }
}

fn untag_template(object: &Object) -> Option<&'static str> {
    match object.kind() {
        _ if object
            .try_as_balancer_ref()
            .is_some_and(|it| it.is_classic()) =>
        {
            Some("aws elb remove-tags --tags {key} --load-balancer-names {id}")
        }
        Kind::LoadBalancer | Kind::TargetGroup => {
            Some("aws elbv2 remove-tags --tag-keys {key} --resource-arns {id}")
        }
        Kind::SecurityGroup
        | Kind::SecurityGroupRule
        | Kind::NetworkInterface
        | Kind::Instance
        | Kind::Volume => Some("aws ec2 delete-tags --tags Key={key} --resources {id}"),
        _ => None,
    }
}

fn switch_off(protection: Protection) -> &'static str {
    match protection {
        Protection::Deletion => {
            "aws elbv2 modify-load-balancer-attributes --load-balancer-arn {id} --attributes Key=deletion_protection.enabled,Value=false"
        }
        Protection::Termination => {
            "aws ec2 modify-instance-attribute --instance-id {id} --no-disable-api-termination"
        }
        Protection::Stop => {
            "aws ec2 modify-instance-attribute --instance-id {id} --no-disable-api-stop"
        }
    }
}

/// Whether to print a delete command. A pasted one checks nothing, so none is offered while the cluster lives.
fn may_offer_delete(outcome: &Outcome) -> bool {
    outcome
        .status
        .as_ref()
        .is_some_and(|status| match outcome.scope.cluster_name {
            Some(_) => status.phase != Phase::Alive,
            None => outcome.scope.has_owner() || status.neighbours.is_empty(),
        })
}

/// Whether Terraform deletes the VPC and state lacks this object. Ctrl-C can make Terraform drop one that still exists.
fn is_lost(finding: &Finding, Outcome { scope, managed, .. }: &Outcome) -> bool {
    managed.deletes(&scope.vpc_id) && managed.address(finding.object.id()).is_none()
}

fn cure(maker: Maker) -> &'static str {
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

/// Advises guarding the ENI's security group. With custom networking and no cluster tag, only that group can prove
/// whose a CNI's ENI is.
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
    let text = "If only this cluster's pods use that security group";
    Some(match voice {
        // Changing the guard's argument would take an apply, which rebuilds a half-destroyed stack.
        Voice::Guard => Line::ending_in(
            &format!("{text}: "),
            sweep_command(outcome).flag("security-group-id", id),
        ),
        Voice::CommandLine => format!("{text}, pass --security-group-id {id}").into(),
    })
}

pub fn delete_part(part: &Part, outcome: &Outcome) -> Command {
    let template = match part.kind {
        ClusterPart::NodeGroup => {
            "aws eks delete-nodegroup --cluster-name {cluster} --nodegroup-name {id}"
        }
        ClusterPart::FargateProfile => {
            "aws eks delete-fargate-profile --cluster-name {cluster} --fargate-profile-name {id}"
        }
        ClusterPart::Capability => {
            "aws eks delete-capability --cluster-name {cluster} --capability-name {id}"
        }
        ClusterPart::Addon => "aws eks delete-addon --cluster-name {cluster} --addon-name {id}",
    };
    let values = [("cluster", part.cluster.as_str()), ("id", &part.name)];
    of_aws(Command::filled(template, &values), &outcome.caller)
}

pub fn unprotect(outcome: &Outcome) -> Command {
    let name = outcome.scope.cluster_name.as_deref().unwrap_or_default();
    of_aws(
        Command::new("aws eks update-cluster-config --no-deletion-protection").flag("name", name),
        &outcome.caller,
    )
}

/// Adds the region and the profile to an AWS CLI command. The CLI has no flag for a role.
fn of_aws(command: Command, caller: &Caller) -> Command {
    command
        .flag("region", &caller.region)
        .flags("profile", &caller.identity.profile)
}

/// Advice to add `new` to a list argument. A flag adds to the list, but a variable must give all of it.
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
    // Changing the guard's argument would take an apply, which rebuilds a half-destroyed stack.
    let variable = argument
        .variable
        .as_ref()
        .map_or(argument.name, |it| it.name);
    format!(
        "run again with {variable}={}",
        shell_word(&values.join(","))
    )
}

/// A `sweep` command to paste. It will have no state and perhaps no cluster to read, so it keeps by id what only state
/// or the cluster's age protects now.
pub fn sweep_command(outcome: &Outcome) -> Command {
    let mut settings = Settings {
        scope: outcome.scope.clone(),
        region: Some(outcome.caller.region.clone()),
        restrictions: outcome.restrictions.clone(),
        options: outcome.options.clone(),
    };
    for finding in outcome.findings.iter() {
        let is_protected = match finding.reason {
            Reason::InState(_) => finding.is_own(),
            _ => finding.reason == Reason::OlderThanCluster,
        };
        if is_protected {
            let id = finding.object.id().to_owned();
            settings.restrictions.keep_ids.insert(id);
        }
        // Custom-named load balancers then need turning on. Those older than the cluster are kept by id.
        if is_custom_named_leftover(finding) {
            settings.options.also_remove.insert(Kind::LoadBalancer);
        }
    }
    settings.options.also_remove.extend(kinds_needed(outcome));
    Command::sweep(&settings, &outcome.caller.identity)
}

/// The kinds that are not turned on, and of which the cluster has left something that blocks the destroy.
pub fn kinds_needed(outcome: &Outcome) -> BTreeSet<Kind> {
    let blocking = outcome
        .errors()
        .filter_map(|it| outcome.findings.get(it.object()?));
    blocking
        .filter(|it| it.needs_opt_in())
        .map(|it| it.object.kind())
        .collect()
}

/// "the leftovers", with a word on what `sweep_command` turns on.
pub fn what_sweep_removes(outcome: &Outcome) -> String {
    let kinds = kinds_needed(outcome);
    let unlocked = outcome
        .findings
        .iter()
        .filter(|it| it.needs_opt_in() && kinds.contains(&it.object.kind()));
    match describe::tally(unlocked).as_str() {
        "" => "the leftovers".to_owned(),
        tally => format!("the leftovers, including {tally}"),
    }
}

fn is_custom_named_leftover(finding: &Finding) -> bool {
    finding.is_own() && finding.creator.is_some() && adoption::has_custom_name(&finding.object)
}

pub(super) const BEYOND_A_GRANT: &str = "Ask whoever owns the policy that AWS names, such as your organization's service control policy. Allowing the action is not enough.";

/// Whether AWS's message blames a policy that an extra IAM allow cannot override.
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
