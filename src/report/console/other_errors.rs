//! The errors of a destroy that no holder in a VPC explains. Their text may hold secrets, and is never repeated.

use super::Printout;
use crate::report::Level;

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

/// The first that fits wins.
#[rustfmt::skip]
static KINDS: [OtherError; 10] = [
    kind("hosted_zone", &["hostedzonenotempty"], "A hosted zone still has records, as external-dns leaves. Set the zone's force_destroy, and apply."),
    kind("not_empty", &["bucketnotempty", "repositorynotempty"], "A bucket or repository is not empty. Set its force_destroy or force_delete, and apply."),
    kind("cluster_in_use", &["nodegroupsattached", "fargateprofilesattached", "deletionprotection"], "The cluster has node groups or Fargate profiles, or deletion protection is on. `scan` names them."),
    kind("held_by_balancer", &["acmcertificate", "wafassociateditem", "ec2eip", "invalidipaddress.inuse"], "A certificate, web ACL or Elastic IP is in use, often by a controller's load balancer. Run `sweep`, then `state check`."),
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

/// Each kind once. The texts are in lower case, and have no spaces.
pub fn kinds_of(texts: &[String]) -> Vec<&'static OtherError> {
    let kind_of = |text: &String| {
        KINDS
            .iter()
            .find(|kind| kind.phrases.iter().any(|it| text.contains(it)))
            .unwrap_or(&UNKNOWN)
    };
    let found = Vec::from_iter(texts.iter().map(kind_of));
    KINDS
        .iter()
        .chain([&UNKNOWN])
        .filter(|kind| found.contains(kind))
        .collect()
}

pub fn printout(kinds: &[&OtherError], is_all: bool) -> Printout {
    let (level, summary) = match is_all {
        true => (
            Level::Error,
            "The log's errors are not about a security group, subnet, gateway or VPC",
        ),
        false => (Level::Note, "The log has other errors too"),
    };
    let advice = String::from_iter(kinds.iter().map(|kind| format!("{}\n", kind.advice)));
    if kinds.is_empty() {
        Printout::default()
    } else {
        Printout::of_message(level, summary, advice)
    }
}
