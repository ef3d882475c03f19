//! Explains the errors in a destroy log that are not about a dependency in a VPC. Their text may hold secrets, so only
//! their subjects are printed.

use std::collections::BTreeSet;

use super::Printout;
use crate::report::Level;
use crate::report::command::Command;
use crate::report::prose::{Line, Prose};
use crate::state::LoggedError;

#[derive(Debug, PartialEq)]
pub struct OtherError {
    /// For scripts.
    pub code: &'static str,
    /// Any of these shows it. They are in lower case, and have no spaces.
    phrases: &'static [&'static str],
    advice: &'static str,
}

const fn kind(
    code: &'static str,
    phrases: &'static [&'static str],
    advice: &'static str,
) -> OtherError {
    OtherError {
        code,
        phrases,
        advice,
    }
}

const LIST_RECORDS: &str = "aws route53 list-resource-record-sets --hosted-zone-id {id}";

/// The first that fits wins.
#[rustfmt::skip]
static KINDS: [OtherError; 10] = [
    kind("hosted_zone", &["hostedzonenotempty"], "A hosted zone still has records, as external-dns leaves. Delete all but its NS and SOA records, then destroy again."),
    kind("not_empty", &["bucketnotempty", "repositorynotempty"], "A bucket or repository is not empty. If its contents may go, empty it, then destroy again."),
    kind("cluster_in_use", &["nodegroupsattached", "fargateprofilesattached", "capabilitiesattached", "deletionprotection"], "The cluster has node groups, Fargate profiles or capabilities, or deletion protection is on. `scan` names them."),
    kind("held_by_balancer", &["acmcertificate", "wafassociateditem", "ec2eip", "invalidipaddress.inuse"], "A certificate, web ACL or Elastic IP is in use, often by a controller's load balancer. Run `sweep`, then destroy again."),
    kind("guard", &["theguardstaysinstate"], "A cleanup_guard failed, and its error says why."),
    kind("credentials", &["expiredtoken", "invalidclienttokenid", "novalidcredential"], "AWS credentials are missing or have expired."),
    kind("denied", &["accessdenied", "unauthorizedoperation"], "AWS denied an action."),
    kind("state_lock", &["statelock"], "State is locked, perhaps by a run that was killed."),
    kind("cluster_unreachable", &["clusterunreachable", "connectionrefused", "error:unauthorized"], "Kubernetes cannot be reached. If the cluster is gone, run `state prune`."),
    kind("kubernetes_stuck", &["error:contextdeadlineexceeded", "stillexists", "failedcallingwebhook", "failedtodeleterelease", "uninstallationcompleted", "timedoutwhenwaitingforresource"], "A Kubernetes or Helm entry did not go, as when a finalizer or a webhook has lost its controller."),
];

static UNKNOWN: OtherError = kind(
    "other",
    &[],
    "An error is of another kind. Read it in the log.",
);

/// Each kind once, with the subjects of its errors.
pub fn kinds_of(errors: &[LoggedError]) -> Vec<(&'static OtherError, BTreeSet<&str>)> {
    let kind_of = |error: &LoggedError| {
        let fits = |kind: &&OtherError| kind.phrases.iter().any(|it| error.text.contains(it));
        KINDS.iter().find(fits).unwrap_or(&UNKNOWN)
    };
    let with_subjects = |kind| {
        let own = Vec::from_iter(errors.iter().filter(|it| kind_of(it) == kind));
        let subjects = own.iter().filter_map(|it| it.subject.as_deref());
        (!own.is_empty()).then(|| (kind, subjects.collect()))
    };
    KINDS
        .iter()
        .chain([&UNKNOWN])
        .filter_map(with_subjects)
        .collect()
}

pub fn printout(kinds: &[(&OtherError, BTreeSet<&str>)], is_all: bool) -> Printout {
    let (level, summary) = match is_all {
        true => (
            Level::Error,
            "The log's errors are not about a security group, subnet, gateway or VPC",
        ),
        false => (Level::Note, "The log has other errors too"),
    };
    let mut advice = Prose::default();
    for (kind, subjects) in kinds {
        advice.0.push(kind.advice.into());
        advice.0.extend(subjects.iter().map(|id| match kind.code {
            "hosted_zone" => Line::ending_in(
                &format!("  This lists those of {id}: "),
                Command::filled(LIST_RECORDS, &[("id", id)]),
            ),
            _ => format!("  {id}").into(),
        }));
    }
    Printout::of_list(level, summary, advice)
}
