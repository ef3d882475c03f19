//! `state prune`: forgets the entries that only a live cluster could refresh or delete.

use anyhow::{Result, ensure};
use clap::Args;

use super::census;
use super::context::Context;
use super::exit::Exit;
use super::flags::{AwsFlags, StateFlags};
use super::job::Resolver;
use super::scope_flags::ScopeFlags;
use crate::report::console::prune::{self, Pruning};
use crate::state::{State, find_scopes, names_passed_over};
use crate::sweep::model::Phase;
use crate::sweep::run::outcome::Outcome;

#[derive(Args)]
#[command(after_help = "\
Examples:
  terraform-provider-cleanup state prune
  terraform-provider-cleanup state prune --yes

Exit codes: 0 no entries are left, 1 error, 2 usage, 3 some are")]
pub struct Prune {
    /// Run `state rm` on the entries, in this directory's state
    #[arg(long, short, conflicts_with = "files")]
    yes: bool,

    /// The VPC of a cluster that state does not have
    #[arg(long, value_name = "ID", requires = "cluster_name")]
    vpc_id: Option<String>,

    /// A cluster that must be gone, besides those in state
    #[arg(long, value_name = "NAME")]
    cluster_name: Option<String>,
    #[command(flatten)]
    state: StateFlags,
    #[command(flatten)]
    aws: AwsFlags,
}

impl Prune {
    pub async fn run(self, context: &Context) -> Result<Exit> {
        let flags = ScopeFlags::naming(self.vpc_id.clone(), self.cluster_name.clone());
        flags.check(&self.aws)?;
        let state = self.state.read()?;
        let addresses = state.kubernetes_addresses();
        let clusters = if addresses.is_empty() {
            Vec::new()
        } else {
            self.clusters(&state, &flags, context).await?
        };
        let is_gone = |cluster: &Outcome| {
            cluster
                .status
                .as_ref()
                .is_some_and(|status| status.phase == Phase::Gone)
        };
        let (pruning, exit) = if addresses.is_empty() {
            (Pruning::NoEntries, Exit::CLEAR)
        } else if !clusters.iter().all(is_gone) {
            (Pruning::ClusterStands, Exit::LEFTOVERS)
        } else if self.yes {
            self.state.terraform.forget(&addresses)?;
            (Pruning::Forgotten, Exit::CLEAR)
        } else {
            (Pruning::Listed, Exit::LEFTOVERS)
        };
        let printout = prune::printout(pruning, &clusters, &addresses);
        context
            .console
            .result(&printout, || prune::json(pruning, &clusters, &addresses));
        context.console.summarize(&printout);
        Ok(exit)
    }

    /// An entry may be in any cluster, so naming one excuses none of the others in state.
    async fn clusters(
        &self,
        state: &State,
        flags: &ScopeFlags,
        context: &Context,
    ) -> Result<Vec<Outcome>> {
        let resolver = Resolver::new(context, state, flags, &self.aws);
        let mut jobs = resolver.jobs().await?;
        let in_state = match find_scopes(state, None) {
            // Only tags name clusters, and they name several. The flag has chosen.
            Err(_) if names_passed_over(state, &[]).len() > 1 => Vec::new(),
            found => found?,
        };
        for found in in_state {
            let key = (&found.vpc_id, &found.cluster_name);
            if !jobs
                .iter()
                .any(|known| (&known.scope.vpc_id, &known.scope.cluster_name) == key)
            {
                jobs.push(resolver.confirm(resolver.draft(&found)?).await?);
            }
        }
        jobs.retain(|job| job.scope.cluster_name.is_some());
        ensure!(
            !jobs.is_empty(),
            "state names no cluster; give `--vpc-id` and `--cluster-name`"
        );
        let mut clusters = Vec::new();
        for job in &jobs {
            clusters.push(census::survey(job, context).await?);
        }
        Ok(clusters)
    }
}
