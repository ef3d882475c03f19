//! Lists the VPC's ENIs. Where listing them all is costly, most looks list only those that concern the cluster.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::Duration;

use futures::try_join;
use tokio::time::Instant;

use crate::sweep::cloud::client::Client;
use crate::sweep::decide::holders::Findings;
use crate::sweep::model::{
    By, CloudResult, Depth, Finding, Focus, Interface, Kind, Scope, Verdict,
};

/// A whole listing is costly if it has `MANY` unrelated ENIs, or is `SLOW`.
const MANY: usize = 500;
const SLOW: Duration = Duration::from_secs(5);
/// Unrelated ENIs can become signs of life, so all are listed at least this often.
const BETWEEN_WHOLE_LISTINGS: Duration = Duration::from_secs(30);

#[derive(Debug, Default)]
pub struct Lister {
    /// When the last whole listing ended, and how long it took.
    whole: Option<(Instant, Duration)>,
    focus: Option<Focus>,
}

impl Lister {
    /// Chooses the ENIs that the next look lists.
    pub fn focus_on(&mut self, scope: &Scope, findings: &Findings) {
        let matters = |it: &Finding| it.concerns_cluster() || it.verdict() != Verdict::Keep;
        let ids = |kind| {
            findings
                .iter()
                .filter(move |it| it.object.kind() == kind && matters(it))
                .map(|it| it.object.id().to_owned())
        };
        let others = findings
            .iter()
            .filter(|it| it.object.kind() == Kind::NetworkInterface && !matters(it))
            .count();
        let is_costly = others >= MANY || self.whole.is_some_and(|(_, took)| took >= SLOW);
        let focus = || Focus {
            ids: ids(Kind::NetworkInterface).collect(),
            groups: ids(Kind::SecurityGroup)
                .chain(scope.guarded_groups.iter().cloned())
                .collect(),
        };
        // If most ENIs concern the cluster, listing them by id is slower than listing them all.
        self.focus = is_costly.then(focus).filter(|it| it.ids.len() < others);
    }

    /// Returns the focus too, unless every interface was listed.
    pub async fn list(
        &mut self,
        client: &Client,
        scope: &Scope,
        last: &[Arc<Interface>],
        depth: Depth,
    ) -> CloudResult<(Vec<Arc<Interface>>, Option<Focus>)> {
        let is_here = |it: &Arc<Interface>| it.vpc_id == scope.vpc_id;
        let is_recent = self
            .whole
            .is_some_and(|(ended, _)| ended.elapsed() < BETWEEN_WHOLE_LISTINGS);
        // A look that fails leaves no focus, so the next lists them all.
        let Some(focus) = self
            .focus
            .take()
            .filter(|_| is_recent && depth < Depth::Whole)
        else {
            let began = Instant::now();
            let all = client.interfaces(By::Vpc, &[&scope.vpc_id]).await?;
            self.whole = Some((Instant::now(), began.elapsed()));
            return Ok((all.into_iter().filter(is_here).collect(), None));
        };
        let by = async |by, values: &BTreeSet<String>| {
            client.interfaces(by, &Vec::from_iter(values)).await
        };
        let keys = BTreeSet::from_iter(scope.selecting_keys());
        let (known, on_groups, marked) = try_join!(
            by(By::Id, &focus.ids),
            by(By::Group, &focus.groups),
            by(By::TagKey, &keys)
        )?;
        let carried = last
            .iter()
            .filter(|it| !focus.ids.contains(&it.id) && it.groups.is_disjoint(&focus.groups))
            .cloned();
        let listed = [marked, known, on_groups]
            .into_iter()
            .flatten()
            .filter(is_here);
        let by_id = BTreeMap::from_iter(carried.chain(listed).map(|it| (it.id.clone(), it)));
        Ok((by_id.into_values().collect(), Some(focus)))
    }
}
