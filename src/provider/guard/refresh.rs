//! Records when the cluster was made. A guard is often made before its cluster, and a cluster can be
//! replaced, so every refresh looks.

use std::time::Duration;

use tokio::time::timeout;

use super::stored::Stored;
use crate::plugin::Value;
use crate::provider::connections::Connections;
use crate::sweep::cloud::client::Client;
use crate::sweep::config::table::CLUSTER_CREATED_AT;
use crate::sweep::model::{Mode, Scope};

const TIMEOUT: Duration = Duration::from_secs(5);

/// It never fails or warns, since a plan does not need the date.
pub async fn refresh(connections: &Connections, prior: &Value) -> Value {
    let look = async {
        let stored = Stored::read(prior)
            .ok()
            .filter(|it| it.settings.restrictions.mode != Mode::Off)?;
        cluster_created(
            &stored.connect(connections).await.ok()?,
            &stored.settings.scope,
        )
        .await
    };
    let mut state = prior.clone();
    if let Ok(Some(created)) = timeout(TIMEOUT, look).await {
        state.set(CLUSTER_CREATED_AT, created);
    }
    state
}

/// `None` unless EKS lists the cluster in this VPC.
pub async fn cluster_created(client: &Client, scope: &Scope) -> Option<String> {
    let cluster = client.cluster(scope.cluster_name.as_ref()?).await.ok()??;
    let created = cluster.created.filter(|_| cluster.is_in(&scope.vpc_id))?;
    Some(created.to_string())
}
