use std::collections::BTreeMap;
use std::sync::Arc;

use async_trait::async_trait;
use futures::poll;
use serde_json::{Value as Json, json};
use tokio_util::sync::CancellationToken;
use tonic::Request;

use crate::plugin::proto::terraform::{self as wire, provider_server::Provider as _};
use crate::plugin::service::Service;
use crate::plugin::{
    Attribute, Block, DataSource, Diagnostic, Provider, Resource, Schema, Type, Value, codec,
};

/// A provider whose one resource does what its `act` attribute says.
struct Toy;

fn schema() -> Schema {
    let block = Block::new("")
        .attribute("act", Attribute::required(Type::String, ""))
        .attribute("id", Attribute::computed(Type::String, ""));
    Schema::new(1, block)
}

async fn act(state: &Value, cancel: CancellationToken) -> Vec<Diagnostic> {
    match state.get("act").as_str() {
        Some("fail") => vec![Diagnostic::error("Failed", "")],
        Some("warn") => vec![Diagnostic::warning("Warned", "")],
        Some("panic") => panic!("out of cheese"),
        Some("wait") => {
            cancel.cancelled().await;
            vec![Diagnostic::error("Interrupted", "")]
        }
        _ if cancel.is_cancelled() => vec![Diagnostic::error("Interrupted", "")],
        _ => Vec::new(),
    }
}

#[async_trait]
impl Provider for Toy {
    fn schema(&self) -> Schema {
        Schema::new(0, Block::new(""))
    }

    fn validate(&self, _: &Value) -> Vec<Diagnostic> {
        Vec::new()
    }

    async fn configure(&self, _: &Value) {}

    fn resources(&self) -> BTreeMap<&'static str, Arc<dyn Resource>> {
        BTreeMap::from([("toy", Arc::new(Toy) as _)])
    }

    fn data_sources(&self) -> BTreeMap<&'static str, Arc<dyn DataSource>> {
        BTreeMap::new()
    }
}

#[async_trait]
impl Resource for Toy {
    async fn refresh(&self, prior: &Value) -> Value {
        prior.clone()
    }

    fn schema(&self) -> Schema {
        schema()
    }

    fn validate(&self, _: &Value) -> Vec<Diagnostic> {
        Vec::new()
    }

    async fn plan(
        &self,
        _prior: &Value,
        proposed: &Value,
        _config: &Value,
    ) -> (Value, Vec<Diagnostic>) {
        (proposed.clone(), Vec::new())
    }

    async fn plan_destroy(&self, prior: &Value, cancel: CancellationToken) -> Vec<Diagnostic> {
        act(prior, cancel).await
    }

    async fn apply(
        &self,
        _prior: &Value,
        planned: &Value,
        cancel: CancellationToken,
    ) -> Result<(Value, Vec<Diagnostic>), Vec<Diagnostic>> {
        Ok((planned.clone(), act(planned, cancel).await))
    }

    async fn delete(&self, prior: &Value, cancel: CancellationToken) -> Vec<Diagnostic> {
        act(prior, cancel).await
    }
}

fn service() -> Service {
    Service::new(Toy, CancellationToken::new())
}

fn toy(act: &str) -> Value {
    Value::from_json(json!({"act": act, "id": null}))
}

fn encode(value: Value) -> Option<wire::DynamicValue> {
    Some(codec::encode(&schema().block, value).unwrap())
}

fn change(prior: Value, next: Value) -> Request<wire::ChangeRequest> {
    Request::new(wire::ChangeRequest {
        type_name: "toy".into(),
        prior: encode(prior),
        config: encode(next.clone()),
        next: encode(next),
        private: b"private".into(),
    })
}

async fn apply(service: &Service, prior: Value, planned: Value) -> wire::ApplyResponse {
    let response = service.apply_resource_change(change(prior, planned)).await;
    response.unwrap().into_inner()
}

async fn upgrade(version: i64, stored: Json) -> wire::StateResponse {
    let request = Request::new(wire::UpgradeRequest {
        type_name: "toy".into(),
        version,
        stored: Some(wire::StoredState {
            json: stored.to_string().into_bytes(),
        }),
    });
    let response = service().upgrade_resource_state(request).await;
    response.unwrap().into_inner()
}

fn summaries(diagnostics: &[wire::Diagnostic]) -> Vec<&str> {
    diagnostics.iter().map(|it| it.summary.as_str()).collect()
}

#[tokio::test]
async fn an_error_leaves_state_as_it_was() {
    for (prior, planned) in [
        (Value::Null, toy("fail")),
        (toy("succeed"), toy("fail")),
        (toy("fail"), Value::Null),
    ] {
        let response = apply(&service(), prior.clone(), planned).await;
        assert_eq!(summaries(&response.diagnostics), ["Failed"]);
        assert_eq!(response.state, encode(prior));
        assert_eq!(response.private, b"private");
    }
}

#[tokio::test]
async fn a_warning_does_not_hold_a_change_back() {
    for (prior, planned) in [(Value::Null, toy("warn")), (toy("warn"), Value::Null)] {
        let response = apply(&service(), prior, planned.clone()).await;
        assert_eq!(summaries(&response.diagnostics), ["Warned"]);
        assert_eq!(response.state, encode(planned));
    }
}

#[tokio::test]
async fn an_unknown_never_reaches_state() {
    let mut planned = toy("succeed");
    planned.set("id", Value::Unknown);
    let response = apply(&service(), Value::Null, planned).await;
    assert!(response.diagnostics[0].detail.contains("unknown"));
    assert_eq!(response.state, encode(Value::Null));
}

#[tokio::test]
async fn a_destroy_is_planned_as_null_with_its_warnings() {
    let request = change(toy("warn"), Value::Null);
    let response = service().plan_resource_change(request).await.unwrap();
    assert_eq!(summaries(&response.get_ref().diagnostics), ["Warned"]);
    assert_eq!(response.get_ref().state, encode(Value::Null));
    assert_eq!(response.get_ref().private, b"private");
}

#[tokio::test]
async fn a_refresh_returns_what_it_was_given() {
    let request = Request::new(wire::ReadRequest {
        type_name: "toy".into(),
        state: encode(toy("fail")),
        private: b"private".into(),
    });
    let response = service().read_resource(request).await.unwrap();
    assert_eq!(response.get_ref().state, encode(toy("fail")));
    assert_eq!(response.get_ref().private, b"private");
}

#[tokio::test]
async fn a_panic_is_a_diagnostic_and_the_resource_stays() {
    let service = service();
    let response = apply(&service, toy("panic"), Value::Null).await;
    assert!(response.diagnostics[0].detail.contains("out of cheese"));
    assert_eq!(response.state, encode(toy("panic")));

    let next = apply(&service, toy("succeed"), Value::Null).await;
    assert_eq!(next.diagnostics, []);
}

#[tokio::test]
async fn stop_cancels_running_requests_and_no_later_one() {
    let service = service();
    for _ in 0..2 {
        let mut running = Box::pin(apply(&service, toy("wait"), Value::Null));
        assert!(poll!(&mut running).is_pending());
        let stop = service.stop_provider(Request::new(wire::Empty {}));
        stop.await.unwrap();
        assert_eq!(summaries(&running.await.diagnostics), ["Interrupted"]);

        let later = apply(&service, toy("succeed"), Value::Null).await;
        assert_eq!(later.diagnostics, []);
    }
}

#[tokio::test]
async fn shutdown_cancels_later_requests_too() {
    let shutdown = CancellationToken::new();
    let service = Service::new(Toy, shutdown.clone());
    shutdown.cancel();
    let stop = service.stop_provider(Request::new(wire::Empty {}));
    stop.await.unwrap();
    let response = apply(&service, toy("succeed"), Value::Null).await;
    assert_eq!(summaries(&response.diagnostics), ["Interrupted"]);
}

#[tokio::test(start_paused = true)]
async fn work_ends_when_its_client_goes_away() {
    let service = service();
    let idles = || tokio::time::timeout(std::time::Duration::from_secs(60), service.idle());
    let mut running = Box::pin(apply(&service, toy("wait"), Value::Null));
    assert!(poll!(&mut running).is_pending());
    assert!(idles().await.is_err());
    drop(running);
    assert!(idles().await.is_ok());
}

#[tokio::test]
async fn older_state_gains_new_attributes_as_null() {
    let response = upgrade(0, json!({"act": "succeed", "retired": true})).await;
    assert_eq!(response.diagnostics, []);
    assert_eq!(response.state, encode(toy("succeed")));
}

#[tokio::test]
async fn newer_or_damaged_state_is_refused() {
    let newer = upgrade(2, json!({"act": "succeed"})).await;
    assert!(newer.diagnostics[0].detail.contains("schema version 2"));
    assert_eq!(newer.state, None);

    let damaged = upgrade(1, json!({"act": []})).await;
    assert!(damaged.diagnostics[0].detail.contains("act: expected"));
    assert_eq!(damaged.state, None);
}
