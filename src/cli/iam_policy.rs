//! `iam-policy`: the least policy, from the table that every call is made through.

use clap::Args;
use serde_json::json;

use super::scope_flags::KindFlags;
use crate::shell::context::Context;
use crate::shell::exit::Exit;
use crate::sweep::cloud::policy;
use crate::sweep::config::table;
use crate::sweep::model::Kind;
use crate::sweep::model::marks::KEEP_TAG;

#[derive(Args)]
#[command(mut_arg(table::ALSO_REMOVE.name, |it| it.help("Also allow removing these kinds: any that `sweep` takes, or node_groups, fargate_profiles or network; repeatable")))]
#[command(after_help = "\
Examples:
  terraform-provider-cleanup iam-policy --read-only
  terraform-provider-cleanup iam-policy --also-remove instances,volumes")]
pub struct IamPolicy {
    /// Only what `scan`, `explain` and the data source need
    #[arg(long)]
    read_only: bool,
    /// Also what `scan --all` and `reap` need
    #[arg(long)]
    all: bool,
    #[command(flatten)]
    kinds: KindFlags,
}

impl IamPolicy {
    pub fn run(self, context: &Context) -> Exit {
        let allow = |name, actions| json!({"Sid": name, "Effect": "Allow", "Action": actions, "Resource": "*"});
        let kinds = self.kinds.0.kinds();
        let mut reads = if self.all {
            policy::reads_of_account()
        } else {
            policy::reads()
        };
        if kinds.contains(&Kind::Vpc) {
            reads.extend(policy::reads_of_network());
        }
        let mut statements = vec![allow("FindLeftovers", reads)];
        if !self.read_only {
            statements.push(allow("RemoveLeftovers", policy::writes(&kinds)));
            statements.push(json!({
                "Sid": "TagWhatIsKept", "Effect": "Allow", "Action": policy::tagging(), "Resource": "*",
                // `ForAllValues` alone would also allow a request with no tag keys.
                "Condition": {"ForAllValues:StringEquals": {"aws:TagKeys": [KEEP_TAG]}, "Null": {"aws:TagKeys": "false"}},
            }));
        }
        context
            .console
            .print_json(&json!({"Version": "2012-10-17", "Statement": statements}));
        Exit::CLEAR
    }
}
