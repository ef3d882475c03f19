//! The command line of `destroy`.

use std::collections::BTreeSet;

use clap::Args;

use super::shim::Shim;
use crate::select::{AwsFlags, Flags};
use crate::shell::help;
use crate::sweep::model::Kind;
use crate::terraform::program::Terraform;

#[derive(Args)]
#[command(
    mut_arg("vpc_id", |flag| flag.help("Clean up only in this VPC. With `--cluster-name`, state need not have the cluster")),
    mut_arg("also_remove", |flag| help::extended(flag, "Also node_groups or fargate_profiles, for those outside state")),
    after_help = "\
Examples:
  terraform-provider-cleanup destroy
  terraform-provider-cleanup destroy -auto-approve -var-file=ci.tfvars
  terraform-provider-cleanup destroy --also-remove node_groups
  terraform-provider-cleanup destroy --tf-binary terragrunt --all

Once Terraform has started, the exit code is Terraform's."
)]
pub struct Destroy {
    /// Flags of `terraform destroy`, and `-chdir`. The `--` may be left out
    #[arg(last = true, value_name = "ARGS")]
    pub arguments: Vec<String>,
    /// The same as `-auto-approve`
    #[arg(long, short)]
    pub yes: bool,
    /// Save state, and forget the cluster's Kubernetes and Helm entries that cannot be deleted
    #[arg(long)]
    pub forget_kubernetes: bool,
    /// With Terragrunt, every unit below this directory, as `run --all`
    #[arg(long, conflicts_with_all = ["vpc_id", "cluster_name"])]
    pub all: bool,
    #[command(flatten)]
    pub terraform: Terraform,
    #[command(flatten)]
    pub scope: Flags,
    #[command(flatten)]
    pub aws: AwsFlags,
    /// The kinds of `--also-remove` that only a plan can unlock.
    #[arg(skip)]
    pub part_kinds: BTreeSet<Kind>,
    /// The command line, up to Terraform's flags.
    #[arg(skip)]
    pub own_words: Vec<String>,
    /// Set when Terragrunt runs this in Terraform's place.
    #[arg(skip)]
    pub shim: Option<Shim>,
}
