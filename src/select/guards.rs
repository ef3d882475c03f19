//! What all the guards that a run knows of say about one cluster.

use std::collections::BTreeSet;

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

    /// A guard that restricts a cluster with one of `scope`'s names in another VPC.
    pub fn of_namesake(&self, scope: &Scope, found: &FoundScope) -> Option<&GuardRestrictions> {
        self.all
            .iter()
            .find(|it| self.is_near(it, found) && it.restricts_namesake(scope))
    }

    /// Those of `scope`'s aliases that another guarded cluster has too.
    pub fn shared_aliases(&self, scope: &Scope, found: &FoundScope) -> BTreeSet<String> {
        let others = self
            .clusters(found)
            .into_iter()
            .filter(|it| !scope.is_named(&it.name));
        let mut aliases = BTreeSet::from_iter(others.flat_map(|it| it.aliases));
        aliases.retain(|it| scope.aliases.contains(it));
        aliases
    }

    /// The guard that has `name` as an alias.
    pub fn with_alias(&self, name: &str, found: &FoundScope) -> Option<&GuardRestrictions> {
        let has_alias =
            |it: &GuardRestrictions| it.cluster().is_some_and(|it| it.aliases.contains(name));
        self.all
            .iter()
            .find(|it| self.is_near(it, found) && has_alias(it))
    }

    fn is_near(&self, guard: &GuardRestrictions, found: &FoundScope) -> bool {
        let region = found.region.as_ref().or(self.given_region.as_ref());
        guard.may_be_in(region, found.account_id.as_ref())
    }
}
