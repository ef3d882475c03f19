//! What all the guards that a run knows of say about one cluster.

use super::restrictions::GuardRestrictions;
use crate::state::FoundScope;
use crate::sweep::model::{ClusterNames, Mode, Restrictions, Scope};

pub struct Guards {
    all: Vec<GuardRestrictions>,
    /// `--region`, for a cluster whose region state does not give.
    given_region: Option<String>,
}

impl Guards {
    pub fn new(all: Vec<GuardRestrictions>, given_region: Option<&str>) -> Self {
        Self {
            all,
            given_region: given_region.map(str::to_owned),
        }
    }

    /// The guards that restrict `scope`. `own` is the address of that cluster's own guard, if any.
    pub fn binding<'a>(
        &'a self,
        scope: &Scope,
        own: Option<&str>,
    ) -> impl Iterator<Item = &'a GuardRestrictions> + Clone {
        self.all
            .iter()
            .filter(move |it| it.for_cluster(scope, own).is_some())
    }

    /// What they forbid, before any variable or flag.
    pub fn restrictions(&self, scope: &Scope, own: Option<&str>) -> Restrictions {
        let each = self.all.iter().filter_map(|it| it.for_cluster(scope, own));
        each.fold(Restrictions::default(), Restrictions::and)
    }

    /// Whether a job only reports because its guard says so, and not only because the whole run does.
    pub fn only_report(&self, scope: &Scope, of_job: &Restrictions) -> bool {
        of_job.mode == Mode::Report && self.restrictions(scope, None).mode == Mode::Report
    }

    /// The guarded clusters that may be in the region and the account of `found`.
    pub fn clusters(&self, found: &FoundScope) -> Vec<ClusterNames> {
        let near = self.all.iter().filter(|it| self.is_near(it, found));
        near.filter_map(GuardRestrictions::cluster).collect()
    }

    /// The guard of another cluster that speaks for one of `scope`'s names.
    pub fn of_namesake(&self, scope: &Scope, found: &FoundScope) -> Option<&GuardRestrictions> {
        self.all
            .iter()
            .find(|it| self.is_near(it, found) && it.has_namesake(scope))
    }

    /// `found` under the name and the aliases that its guard gives it. EKS has no cluster of an alias's name, so an
    /// alias alone would look dead. A name that the guards of two clusters share is neither's alias.
    pub fn rename(&self, mut found: FoundScope) -> FoundScope {
        let guarded = self.clusters(&found);
        let sole_owner = |name: &String| {
            let mut owners = guarded.iter().filter(|it| it.has(&found.vpc_id, name));
            let first = owners.next()?;
            owners.all(|it| it.name == first.name).then_some(first)
        };
        if let Some(own) = found.cluster_name.as_ref().and_then(sole_owner) {
            let aliases = own.aliases.iter().filter(|it| sole_owner(it).is_some());
            found.aliases = aliases.cloned().collect();
            found.cluster_name = Some(own.name.clone());
        }
        found
    }

    fn is_near(&self, guard: &GuardRestrictions, found: &FoundScope) -> bool {
        let region = found.region.as_ref().or(self.given_region.as_ref());
        guard.may_be_in(region, found.account_id.as_ref())
    }
}
