//! Lambda, Batch and CodeBuild, which run code in a VPC on demand.

use aws_sdk_lambda::types::{FunctionConfiguration, FunctionVersion};
use itertools::{Itertools, chain};

use super::common::{Leads, NONE, is_not_offered, last_part, workload};
use crate::aws::errors::{Classify, page};
use crate::aws::session::Session;
use crate::sweep::cloud::api::Token;
use crate::sweep::model::{ApiCall, Lead, Referrers, Values};

const PROJECTS_PER_CALL: usize = 100;

/// With every version, since an alias may point to an old one that has other settings.
pub async fn functions(session: &Session, token: Token) -> Leads {
    let api_call = ApiCall::ListFunctions;
    let request = session
        .lambda
        .list_functions()
        .function_version(FunctionVersion::All);
    let reply = request.set_marker(token).send().await.classify(api_call)?;
    let in_vpcs = reply.functions().iter().filter_map(|function| {
        let vpc = function.vpc_config()?;
        let ids = chain(vpc.subnet_ids(), vpc.security_group_ids());
        Some(workload("Lambda function", function.function_name(), ids))
    });
    let providers = reply
        .functions()
        .iter()
        .filter_map(capacity_provider)
        .unique();
    let further = providers.map(|arn| Some(Lead::Further(Referrers::FunctionCapacity { arn })));
    page(api_call, in_vpcs.chain(further), reply.next_marker())
}

/// A function on managed instances has its subnets in its capacity provider. Only some regions can list those.
fn capacity_provider(function: &FunctionConfiguration) -> Option<String> {
    let config = function
        .capacity_provider_config()?
        .lambda_managed_instances_capacity_provider_config()?;
    Some(config.capacity_provider_arn().to_owned())
}

pub async fn function_capacity(session: &Session, arn: &str) -> Leads {
    let (api_call, name) = (ApiCall::GetFunctionCapacity, last_part(arn));
    let request = session
        .lambda
        .get_capacity_provider()
        .capacity_provider_name(name);
    let reply = request.send().await.classify(api_call)?;
    let vpc = reply.capacity_provider().and_then(|it| it.vpc_config());
    let provider = vpc.and_then(|it| {
        workload(
            "Lambda capacity provider",
            Some(name),
            chain(it.subnet_ids(), it.security_group_ids()),
        )
    });
    page(api_call, [provider].into_iter(), None)
}

pub async fn batch_environments(session: &Session, token: Token) -> Leads {
    let api_call = ApiCall::DescribeBatchEnvironments;
    let request = session.batch.describe_compute_environments();
    let reply = request
        .set_next_token(token)
        .send()
        .await
        .classify(api_call)?;
    let listed = reply
        .compute_environments()
        .iter()
        .filter_map(|environment| {
            let resources = environment.compute_resources()?;
            let managed = resources
                .managed_instances_provider()
                .and_then(|it| it.instance_launch_template()?.network_configuration());
            let ids = chain!(
                resources.subnets(),
                resources.security_group_ids(),
                managed
                    .into_iter()
                    .flat_map(|it| chain(it.subnets(), it.security_groups())),
            );
            Some(workload(
                "Batch compute environment",
                environment.compute_environment_name(),
                ids,
            ))
        });
    page(api_call, listed, reply.next_token())
}

pub async fn build_project_names(session: &Session, token: Token) -> Leads {
    let api_call = ApiCall::ListBuildProjects;
    let request = session.codebuild.list_projects();
    let reply = request.set_next_token(token.clone()).send().await;
    if token.is_none() && is_not_offered(session, "codebuild", &reply).await? {
        return NONE;
    }
    let reply = reply.classify(api_call)?;
    let batches = Values::batches(reply.projects(), PROJECTS_PER_CALL).into_iter();
    let further = batches.map(|names| Some(Lead::Further(Referrers::BuildProjects { names })));
    page(api_call, further, reply.next_token())
}

pub async fn build_projects(session: &Session, names: &Values) -> Leads {
    let api_call = ApiCall::GetBuildProjects;
    let request = session
        .codebuild
        .batch_get_projects()
        .set_names(Some(names.as_slice().to_vec()));
    let reply = request.send().await.classify(api_call)?;
    let listed = reply.projects().iter().filter_map(|project| {
        let vpc = project.vpc_config()?;
        let ids = chain(vpc.subnets(), vpc.security_group_ids());
        Some(workload("CodeBuild project", project.name(), ids))
    });
    page(api_call, listed, None)
}
