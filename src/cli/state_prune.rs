//! `state prune`: forgets the entries that only a live cluster could refresh or delete.

use anyhow::{Context as _, Result, ensure};
use clap::Args;

use super::flags::StateFlags;
use crate::destroy::forgetting::{obstacle, save};
use crate::report::console::prune::{self, Pruning};
use crate::report::ending;
use crate::select::{AwsFlags, Flags, Input};
use crate::shell::context::Context;
use crate::shell::exit::Exit;
use crate::state::State;
use crate::sweep::model::Mode;
use crate::sweep::run::fleet::Action;
use crate::sweep::run::outcome::Outcome;

#[derive(Args)]
#[command(after_help = "\
Examples:
  terraform-provider-cleanup state prune
  terraform-provider-cleanup state prune --yes

Exit codes: 0 no entries are left, 1 error, 2 usage, 3 some are")]
pub struct Prune {
    /// Save a copy of this directory's state, then run `state rm` on the entries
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
        let flags = Flags::naming(self.vpc_id.clone(), self.cluster_name.clone());
        flags.check(&self.aws)?;
        let (state, pulled) = match self.yes {
            true => self.state.terraform.pull_state_with_copy()?,
            false => (self.state.read()?, Vec::new()),
        };
        let mut pruning = Pruning {
            entries: state.kubernetes_addresses(),
            is_guess: !state.knows_configurations(),
            ..Pruning::default()
        };
        if !pruning.entries.is_empty() {
            pruning.clusters = self.clusters(&state, &flags, context).await?;
            pruning.obstacle = pruning.clusters.iter().find_map(|it| obstacle(it, &state));
        }
        // A guess may be listed, but is not acted on.
        if pruning.obstacle.is_none() && !(self.yes && pruning.is_guess) {
            let clusters = Vec::from_iter(pruning.clusters.iter().filter_map(Outcome::cluster));
            pruning.proven = state.addresses_in_clusters(&clusters, self.vpc_id.is_some());
        }
        pruning.only_reports = pruning
            .clusters
            .iter()
            .any(|it| it.restrictions.mode == Mode::Report);
        if self.yes && !pruning.only_reports && !pruning.proven.is_empty() {
            let backup = save(&pulled, &context.directory).context(
                "cannot save a copy of state in this directory, so nothing was forgotten",
            )?;
            // Name the backup first, since `state rm` may fail halfway.
            context.console.say(&prune::saved(&backup));
            self.state
                .terraform
                .forget(&pruning.proven, context)
                .await?;
            pruning.backup = Some(backup);
        }
        let printout = prune::printout(&pruning);
        context.console.result(&printout, || prune::json(&pruning));
        context.console.summarize(&printout);
        let forgotten = pruning.backup.as_ref().map_or(0, |_| pruning.proven.len());
        Ok(Exit::leftovers_if(forgotten != pruning.entries.len()))
    }

    async fn clusters(
        &self,
        state: &State,
        flags: &Flags,
        context: &Context,
    ) -> Result<Vec<Outcome>> {
        let mut jobs = context
            .select(Input::Entries(state), context.request(flags, &self.aws))
            .await?
            .ready_jobs();
        jobs.retain(|it| it.job.scope.cluster_name.is_some());
        ensure!(
            !jobs.is_empty(),
            "state names no cluster; give `--vpc-id` and `--cluster-name`"
        );
        Ok(ending::succeeded(context.look(jobs, Action::Survey).await)?)
    }
}
