//! The protocol's rules for a resource or data source: decode, call it, check and encode.

use std::sync::Arc;

use tokio_util::sync::CancellationToken;

use super::proto::terraform::{ChangeRequest, DynamicValue, StateResponse, UpgradeRequest};
use super::{DataSource, Diagnostic, Resource, Schema, Value, codec};

pub type Answer = Result<StateResponse, Diagnostic>;

pub fn without_state(diagnostics: Vec<Diagnostic>) -> StateResponse {
    StateResponse {
        state: None,
        diagnostics: diagnostics.into_iter().map(Into::into).collect(),
    }
}

fn with_state(schema: &Schema, state: Value, diagnostics: Vec<Diagnostic>) -> Answer {
    let state = codec::encode(&schema.block, state)
        .map_err(|error| Diagnostic::bug(error.context("A result does not fit its schema")))?;
    Ok(StateResponse {
        state: Some(state),
        ..without_state(diagnostics)
    })
}

pub fn decode(schema: &Schema, dynamic: &Option<DynamicValue>) -> Result<Value, Diagnostic> {
    codec::decode(&schema.block, dynamic.as_ref())
        .map_err(|error| Diagnostic::bug(error.context("Terraform's request cannot be read")))
}

pub fn upgrade(schema: &Schema, request: &UpgradeRequest) -> Answer {
    let type_name = &request.type_name;
    if request.version > schema.version {
        return Err(Diagnostic::error(
            "State is from a newer provider",
            format!(
                "This {type_name} was stored at schema version {}, and this release of the \
                 provider reads versions up to {}. Upgrade the provider.",
                request.version, schema.version
            ),
        ));
    }
    let json = request.stored.as_ref().map(|stored| stored.json.as_slice());
    let state = codec::decode_json(&schema.block, json.unwrap_or_default()).map_err(|error| {
        Diagnostic::error(
            "State cannot be read",
            format!("The stored {type_name} does not fit its schema: {error:#}."),
        )
    })?;
    with_state(schema, state, Vec::new())
}

pub async fn refresh(resource: Arc<dyn Resource>, state: Option<DynamicValue>) -> Answer {
    let schema = resource.schema();
    let refreshed = resource.refresh(&decode(&schema, &state)?).await;
    with_state(&schema, refreshed, Vec::new())
}

pub async fn plan(
    resource: Arc<dyn Resource>,
    request: ChangeRequest,
    cancel: CancellationToken,
) -> Answer {
    let schema = resource.schema();
    let prior = decode(&schema, &request.prior)?;
    let proposed = decode(&schema, &request.next)?;
    let config = decode(&schema, &request.config)?;
    let (planned, diagnostics) = match (prior.is_null(), proposed.is_null()) {
        (true, true) => (Value::Null, Vec::new()),
        (false, true) => (Value::Null, resource.plan_destroy(&prior, cancel).await),
        (_, false) => resource.plan(&prior, &proposed, &config).await,
    };
    with_state(&schema, planned, diagnostics)
}

/// A reply with an error has no state; the caller puts the prior one there.
pub async fn apply(
    resource: Arc<dyn Resource>,
    request: ChangeRequest,
    cancel: CancellationToken,
) -> Answer {
    let schema = resource.schema();
    let prior = decode(&schema, &request.prior)?;
    let planned = decode(&schema, &request.next)?;
    let result = if planned.is_null() {
        Ok((Value::Null, resource.delete(&prior, cancel).await))
    } else {
        resource.apply(&prior, &planned, cancel).await
    };
    settle(&schema, result)
}

pub async fn read(
    data_source: Arc<dyn DataSource>,
    config: Option<DynamicValue>,
    cancel: CancellationToken,
) -> Answer {
    let schema = data_source.schema();
    let config = decode(&schema, &config)?;
    let result = data_source.read(&config, cancel).await;
    settle(&schema, result.map(|state| (state, Vec::new())))
}

/// Checks a result before Terraform stores it in state.
fn settle(schema: &Schema, result: Result<(Value, Vec<Diagnostic>), Vec<Diagnostic>>) -> Answer {
    match result {
        Ok((_, diagnostics)) | Err(diagnostics) if diagnostics.iter().any(Diagnostic::is_error) => {
            Ok(without_state(diagnostics))
        }
        Ok((state, warnings)) if state.is_wholly_known() => with_state(schema, state, warnings),
        Ok(_) => Err(Diagnostic::bug("A result holds a value that is unknown.")),
        Err(_) => Err(Diagnostic::bug("There is neither a result nor an error.")),
    }
}
