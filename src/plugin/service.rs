//! The gRPC methods. Every failure is a diagnostic: Terraform shows a gRPC status only as a
//! generic plugin error.

use std::collections::BTreeMap;
use std::sync::Arc;

use async_trait::async_trait;
use tokio_util::sync::CancellationToken;
use tonic::{Request, Response, Status};

use super::lifecycle::{self, Answer, decode, without_state};
use super::proto::{controller, health, terraform as wire};
use super::requests::Requests;
use super::{DataSource, Diagnostic, Provider, Resource};

type Rpc<T> = Result<Response<T>, Status>;

pub struct Service {
    provider: Arc<dyn Provider>,
    resources: BTreeMap<&'static str, Arc<dyn Resource>>,
    data_sources: BTreeMap<&'static str, Arc<dyn DataSource>>,
    requests: Requests,
    shutdown: CancellationToken,
}

impl Service {
    pub fn new(provider: impl Provider, shutdown: CancellationToken) -> Self {
        Self {
            resources: provider.resources(),
            data_sources: provider.data_sources(),
            provider: Arc::new(provider),
            requests: Requests::new(shutdown.clone()),
            shutdown,
        }
    }

    /// Resolves once no request is running, not even one whose client has gone.
    pub async fn idle(&self) {
        self.requests.finished().await;
    }

    async fn answer<F>(&self, work: impl FnOnce(CancellationToken) -> F) -> wire::StateResponse
    where
        F: Future<Output = Answer> + Send + 'static,
    {
        let outcome = self.requests.run(work).await;
        outcome.unwrap_or_else(|error| without_state(vec![error]))
    }
}

fn find<T: ?Sized>(types: &BTreeMap<&str, Arc<T>>, name: &str) -> Result<Arc<T>, Diagnostic> {
    types.get(name).cloned().ok_or_else(|| {
        Diagnostic::error(
            "Unknown type",
            format!("This release of the provider has no type named {name:?}."),
        )
    })
}

#[async_trait]
impl wire::provider_server::Provider for Service {
    async fn get_provider_schema(&self, _: Request<wire::Empty>) -> Rpc<wire::SchemaResponse> {
        let resources = self.resources.iter();
        let data_sources = self.data_sources.iter();
        Ok(Response::new(wire::SchemaResponse {
            provider: Some(self.provider.schema().to_wire()),
            resources: resources
                .map(|(&name, it)| (name.to_owned(), it.schema().to_wire()))
                .collect(),
            data_sources: data_sources
                .map(|(&name, it)| (name.to_owned(), it.schema().to_wire()))
                .collect(),
            capabilities: Some(wire::Capabilities {
                plan_destroy: true,
                schema_call_optional: true,
            }),
        }))
    }

    async fn get_functions(&self, _: Request<wire::Empty>) -> Rpc<wire::Empty> {
        Ok(Response::new(wire::Empty {}))
    }

    async fn validate_provider_config(
        &self,
        request: Request<wire::ValidateProviderRequest>,
    ) -> Rpc<wire::ValidateProviderResponse> {
        let provider = Arc::clone(&self.provider);
        let work = |_| async move {
            let config = decode(&provider.schema(), &request.get_ref().config)?;
            Ok(without_state(provider.validate(&config)))
        };
        Ok(Response::new(wire::ValidateProviderResponse {
            diagnostics: self.answer(work).await.diagnostics,
        }))
    }

    async fn configure_provider(
        &self,
        request: Request<wire::ConfigureRequest>,
    ) -> Rpc<wire::DiagnosticsResponse> {
        let provider = Arc::clone(&self.provider);
        let work = |_| async move {
            let config = decode(&provider.schema(), &request.get_ref().config)?;
            provider.configure(&config).await;
            Ok(wire::StateResponse::default())
        };
        Ok(Response::new(wire::DiagnosticsResponse {
            diagnostics: self.answer(work).await.diagnostics,
        }))
    }

    async fn stop_provider(&self, _: Request<wire::Empty>) -> Rpc<wire::Empty> {
        tracing::info!("Terraform was interrupted: cancelling running requests");
        self.requests.stop().await;
        Ok(Response::new(wire::Empty {}))
    }

    async fn validate_resource_config(
        &self,
        request: Request<wire::ConfigRequest>,
    ) -> Rpc<wire::DiagnosticsResponse> {
        let request = request.into_inner();
        let resource = find(&self.resources, &request.type_name);
        let work = |_| async move {
            let resource = resource?;
            let config = decode(&resource.schema(), &request.config)?;
            Ok(without_state(resource.validate(&config)))
        };
        Ok(Response::new(wire::DiagnosticsResponse {
            diagnostics: self.answer(work).await.diagnostics,
        }))
    }

    async fn upgrade_resource_state(
        &self,
        request: Request<wire::UpgradeRequest>,
    ) -> Rpc<wire::StateResponse> {
        let request = request.into_inner();
        let resource = find(&self.resources, &request.type_name);
        let work = |_| async move { lifecycle::upgrade(&resource?.schema(), &request) };
        Ok(Response::new(self.answer(work).await))
    }

    async fn read_resource(&self, request: Request<wire::ReadRequest>) -> Rpc<wire::ReadResponse> {
        let request = request.into_inner();
        let resource = find(&self.resources, &request.type_name);
        let work = |_| async move { lifecycle::refresh(resource?, request.state).await };
        let answer = self.answer(work).await;
        Ok(Response::new(wire::ReadResponse {
            state: answer.state,
            diagnostics: answer.diagnostics,
            private: request.private,
        }))
    }

    async fn plan_resource_change(
        &self,
        request: Request<wire::ChangeRequest>,
    ) -> Rpc<wire::PlanResponse> {
        let request = request.into_inner();
        let resource = find(&self.resources, &request.type_name);
        let private = request.private.clone();
        let work = |cancel| async move { lifecycle::plan(resource?, request, cancel).await };
        let answer = self.answer(work).await;
        Ok(Response::new(wire::PlanResponse {
            state: answer.state,
            diagnostics: answer.diagnostics,
            private,
        }))
    }

    async fn apply_resource_change(
        &self,
        request: Request<wire::ChangeRequest>,
    ) -> Rpc<wire::ApplyResponse> {
        let request = request.into_inner();
        let resource = find(&self.resources, &request.type_name);
        let (prior, private) = (request.prior.clone(), request.private.clone());
        let work = |cancel| async move { lifecycle::apply(resource?, request, cancel).await };
        let answer = self.answer(work).await;
        Ok(Response::new(wire::ApplyResponse {
            // Any failure, a panic included, leaves state as it was.
            state: answer.state.or(prior),
            diagnostics: answer.diagnostics,
            private,
        }))
    }

    async fn import_resource_state(
        &self,
        request: Request<wire::ImportRequest>,
    ) -> Rpc<wire::ImportResponse> {
        let type_name = &request.get_ref().type_name;
        let refusal = Diagnostic::error(
            format!("{type_name} cannot be imported"),
            "It exists only in Terraform's state, so there is nothing to import. Write its block \
             and apply: that creates and changes nothing outside the state.",
        );
        Ok(Response::new(wire::ImportResponse {
            diagnostics: vec![refusal.into()],
        }))
    }

    async fn validate_data_resource_config(
        &self,
        request: Request<wire::ConfigRequest>,
    ) -> Rpc<wire::DiagnosticsResponse> {
        let request = request.into_inner();
        let data_source = find(&self.data_sources, &request.type_name);
        let work = |_| async move {
            let data_source = data_source?;
            let config = decode(&data_source.schema(), &request.config)?;
            Ok(without_state(data_source.validate(&config)))
        };
        Ok(Response::new(wire::DiagnosticsResponse {
            diagnostics: self.answer(work).await.diagnostics,
        }))
    }

    async fn read_data_source(
        &self,
        request: Request<wire::ConfigRequest>,
    ) -> Rpc<wire::StateResponse> {
        let wire::ConfigRequest { type_name, config } = request.into_inner();
        let data_source = find(&self.data_sources, &type_name);
        let work = |cancel| async move { lifecycle::read(data_source?, config, cancel).await };
        Ok(Response::new(self.answer(work).await))
    }
}

#[async_trait]
impl controller::grpc_controller_server::GrpcController for Service {
    async fn shutdown(&self, _: Request<controller::Empty>) -> Rpc<controller::Empty> {
        self.shutdown.cancel();
        Ok(Response::new(controller::Empty {}))
    }
}

#[async_trait]
impl health::health_server::Health for Service {
    async fn check(&self, request: Request<health::CheckRequest>) -> Rpc<health::CheckResponse> {
        match request.get_ref().service.as_str() {
            "" | "plugin" => Ok(Response::new(health::CheckResponse {
                status: health::check_response::Status::Serving.into(),
            })),
            _ => Err(Status::not_found("unknown service")),
        }
    }
}
