//! Create and update: check the scope against AWS, and store where it is.

use super::plan::uncovered;
use super::refresh::cluster_created;
use crate::plugin::{Diagnostic, Value};
use crate::provider::arguments;
use crate::provider::connections::Connections;
use crate::provider::diagnostics::diagnostic;
use crate::report::setup;
use crate::sweep::config::table::CLUSTER_CREATED_AT;
use crate::sweep::run::preflight::{self, Caution};

pub async fn apply(
    connections: &Connections,
    prior: &Value,
    planned: &Value,
) -> Result<(Value, Vec<Diagnostic>), Vec<Diagnostic>> {
    let mut settings = arguments::settings(planned)?;
    if planned.is_wholly_known() {
        return Ok((planned.clone(), Vec::new()));
    }
    let client = connections.client(settings.region.as_deref()).await?;
    arguments::identify(&client, &mut settings.scope).await?;
    let scope = &settings.scope;
    let cautions = preflight::rehearse(&client, scope, &settings.options).await;
    let mut cautions =
        cautions.map_err(|rejection| arguments::rejected(&rejection, scope, &client))?;
    // At an update the cluster is older than the guard however the two are wired.
    cautions.retain(|caution| prior.is_null() || *caution != Caution::YoungCluster);
    let mut warnings: Vec<_> = cautions
        .iter()
        .map(|caution| diagnostic(setup::caution(caution, &settings, &client.caller)))
        .collect();

    let mut state = planned.clone();
    state.set(
        "id",
        format!(
            "{} in {}",
            scope.cluster_name.as_deref().unwrap_or("owner tags"),
            scope.vpc_id
        ),
    );
    state.set("cluster_name", scope.cluster_name.clone());
    state.set("account_id", client.caller.account_id.clone());
    state.set("region", client.caller.region.clone());
    let is_same_cluster = ["vpc_id", "cluster_name"]
        .iter()
        .all(|name| prior.get(name) == state.get(name));
    let recorded = prior
        .get(CLUSTER_CREATED_AT)
        .as_str()
        .filter(|_| is_same_cluster);
    state.set(
        CLUSTER_CREATED_AT,
        cluster_created(&client, scope)
            .await
            .or(recorded.map(str::to_owned)),
    );
    // The plan could not warn of a name that only the new groups' tags gave away.
    let name_was_unknown = !planned.get("cluster_name").is_wholly_known();
    if name_was_unknown
        && prior.get("vpc_id") == state.get("vpc_id")
        && prior.get("cluster_name") != state.get("cluster_name")
    {
        warnings.extend(uncovered(prior, &client.caller.identity));
    }
    Ok((state, warnings))
}
