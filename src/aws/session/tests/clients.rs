use std::sync::{Arc, Mutex};
use std::time::Duration;

use aws_smithy_runtime_api::client::http::{
    HttpConnector, HttpConnectorFuture, SharedHttpConnector, http_client_fn,
};
use aws_smithy_runtime_api::client::orchestrator::HttpRequest;
use aws_smithy_runtime_api::client::result::ConnectorError;
use serde_json::{Value as Json, json};

use super::Machine;
use crate::aws::Account;
use crate::aws::session::Session;

/// Notes where requests are bound, and sends none.
#[derive(Debug, Clone, Default)]
struct Hosts(Arc<Mutex<Vec<String>>>);

impl HttpConnector for Hosts {
    fn call(&self, request: HttpRequest) -> HttpConnectorFuture {
        let host = request.uri().split('/').nth(2).unwrap();
        self.0.lock().unwrap().push(host.to_owned());
        HttpConnectorFuture::ready(Err(ConnectorError::io("not sent".into())))
    }
}

/// The hosts of EC2, ELB, ELB v2, EKS and IAM. Only STS, on loopback, is really called.
async fn hosts(machine: &Machine, mut block: Json) -> Vec<String> {
    block["endpoints"][0]["sts"] = json!(machine.aws.url);
    let session = machine.open(block).await.unwrap();
    let hosts = Hosts::default();
    let connector = SharedHttpConnector::new(hosts.clone());
    let http = http_client_fn(move |_, _| connector.clone());
    macro_rules! call {
        ($sdk:ident, $client:expr, $operation:ident) => {
            let config = $client.config().to_builder().http_client(http.clone());
            let client = $sdk::Client::from_conf(config.build());
            client.$operation().send().await.unwrap_err();
        };
    }
    call!(aws_sdk_ec2, session.ec2, describe_vpcs);
    call!(
        aws_sdk_elasticloadbalancing,
        session.elb,
        describe_load_balancers
    );
    call!(
        aws_sdk_elasticloadbalancingv2,
        session.elbv2,
        describe_load_balancers
    );
    call!(aws_sdk_eks, session.eks, list_clusters);
    call!(aws_sdk_iam, session.iam, list_instance_profiles);
    hosts.0.lock().unwrap().clone()
}

#[tokio::test]
async fn an_endpoint_comes_from_the_block_the_environment_then_the_profile() {
    let mut machine = Machine::new().await;
    machine.write(
        ".aws/config",
        "[default]\nendpoint_url = http://profile.test\nservices = own\n\
         [services own]\neks =\n  endpoint_url = http://section.test\n",
    );
    machine.set("AWS_ENDPOINT_URL", "http://any.test");
    machine.set("AWS_ENDPOINT_URL_EC2", "http://own.test");
    machine.set(
        "AWS_ENDPOINT_URL_ELASTIC_LOAD_BALANCING_V2",
        "http://own.test",
    );
    let block = json!({"endpoints": [
        {"ec2": "http://block.test", "elasticloadbalancing": "http://block.test", "iam": ""},
    ]});
    let found = hosts(&machine, block.clone()).await;
    assert_eq!(found[..3], ["block.test", "block.test", "own.test"]);
    assert_eq!(found[3..], ["any.test", "any.test"]);

    machine.unset("AWS_ENDPOINT_URL");
    let found = hosts(&machine, block.clone()).await;
    assert_eq!(found[3..], ["section.test", "profile.test"]);

    machine.set("AWS_IGNORE_CONFIGURED_ENDPOINT_URLS", "true");
    let found = hosts(&machine, block).await;
    assert_eq!([&found[0], &found[4]], ["block.test", "iam.amazonaws.com"]);
}

#[tokio::test]
async fn fips_and_dual_stack_choose_hosts_but_yield_to_a_custom_one() {
    let mut machine = Machine::new().await;
    machine.unset("AWS_ENDPOINT_URL");
    let endpoints = json!([{"eks": "http://block.test"}]);
    let found = hosts(
        &machine,
        json!({"use_fips_endpoint": true, "endpoints": endpoints}),
    )
    .await;
    assert_eq!(found[0], "ec2-fips.us-east-1.amazonaws.com");
    assert_eq!(found[3], "block.test");

    machine.set("AWS_USE_DUALSTACK_ENDPOINT", "TRUE");
    let found = hosts(&machine, json!({"endpoints": endpoints})).await;
    assert_eq!(found[0], "ec2.us-east-1.api.aws");
    assert_eq!(found[3], "block.test");
}

#[tokio::test]
async fn the_region_selects_the_partition() {
    let mut machine = Machine::new().await;
    machine.unset("AWS_ENDPOINT_URL");
    for (region, partition, iam) in [
        ("us-gov-west-1", "aws-us-gov", "iam.us-gov.amazonaws.com"),
        ("cn-north-1", "aws-cn", "iam.cn-north-1.amazonaws.com.cn"),
    ] {
        let block = json!({"region": region, "endpoints": [{"sts": machine.aws.url}]});
        assert_eq!(hosts(&machine, block.clone()).await[4], iam);
        let principal = machine.open(block).await.unwrap().principal;
        assert!(principal.starts_with(&format!("arn:{partition}:")));
    }
}

#[tokio::test]
async fn the_region_comes_from_the_caller_the_block_the_environment_then_the_profile() {
    let mut machine = Machine::new().await;
    machine.write(".aws/config", "[default]\nregion = eu-west-3");
    machine.set("AWS_DEFAULT_REGION", "eu-west-2");
    let options = serde_json::from_value(json!({"region": "eu-west-1"})).unwrap();
    for (chosen, expected) in [(Some("ap-south-1"), "ap-south-1"), (None, "eu-west-1")] {
        let session = Session::open(machine.variables.clone().into(), &options, chosen, None).await;
        assert_eq!(session.unwrap().region, expected);
    }
    for (expected, variable) in [
        ("us-east-1", "AWS_REGION"),
        ("eu-west-2", "AWS_DEFAULT_REGION"),
    ] {
        assert_eq!(machine.open(json!({})).await.unwrap().region, expected);
        machine.unset(variable);
    }
    assert_eq!(machine.open(json!({})).await.unwrap().region, "eu-west-3");
    machine.write(".aws/config", "");
    machine.refusal(json!({}), "no AWS region").await;
}

#[tokio::test]
async fn a_bad_variable_is_an_error_that_names_it() {
    for (name, value) in [
        ("AWS_MAX_ATTEMPTS", "0"),
        ("AWS_MAX_ATTEMPTS", "many"),
        ("AWS_RETRY_MODE", "eager"),
        ("AWS_USE_FIPS_ENDPOINT", "perhaps"),
        ("AWS_REGION", "example.test/"),
        ("AWS_ENDPOINT_URL_EC2", "127.0.0.1:1"),
        ("HTTPS_PROXY", "socks5://me:hunter2@127.0.0.1:1"),
        ("AWS_CA_BUNDLE", "~/absent.pem"),
    ] {
        let mut machine = Machine::new().await;
        machine.set(name, value);
        machine.refusal(json!({}), name).await;
    }
}

#[tokio::test]
async fn a_bad_bundle_is_an_error() {
    let machine = Machine::new().await;
    let pem = |body| format!("-----BEGIN CERTIFICATE-----\n{body}\n-----END CERTIFICATE-----\n");
    for (contents, expected) in [
        (String::new(), "holds no PEM certificate"),
        (pem("AAAA"), "holds no PEM certificate"),
        (pem("!!!"), "is not valid PEM"),
    ] {
        machine.write("ca.pem", &contents);
        let error = machine
            .refusal(json!({"custom_ca_bundle": "~/ca.pem"}), expected)
            .await;
        assert_eq!(error.attribute, Some("custom_ca_bundle"));
    }
}

#[tokio::test]
async fn retries_come_from_the_block_then_the_environment() {
    let mut machine = Machine::new().await;
    assert_eq!(machine.open(json!({})).await.unwrap().max_retries, 25);
    machine.set("AWS_MAX_ATTEMPTS", "4");
    assert_eq!(machine.open(json!({})).await.unwrap().max_retries, 3);
    let block = json!({"max_retries": 0});
    assert_eq!(machine.open(block).await.unwrap().max_retries, 0);
}

#[tokio::test]
async fn a_client_makes_one_attempt_and_names_the_product() {
    let machine = Machine::new().await;
    let session = machine.open(json!({})).await.unwrap();
    session.ec2.describe_vpcs().send().await.unwrap_err();
    let [identity, vpcs] = machine.aws.calls().try_into().unwrap();
    for call in [identity, vpcs] {
        assert!(call.headers["user-agent"].contains("terraform-provider-cleanup"));
    }
}

#[tokio::test]
async fn sts_is_retried_a_bounded_number_of_times() {
    let machine = Machine::new().await;
    for (max_retries, attempts) in [(0, 1), (2, 3)] {
        let block =
            json!({"access_key": "throttled", "secret_key": "s", "max_retries": max_retries});
        machine.refusal(block, "Throttling").await;
        assert_eq!(machine.aws.calls().len(), attempts);
    }
}

#[tokio::test]
async fn a_call_that_gets_no_answer_times_out() {
    let machine = Machine::new().await;
    let silent = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", silent.local_addr().unwrap());
    let block = json!({"endpoints": [{"ec2": url}], "max_retries": 0});
    let options = serde_json::from_value(block).unwrap();
    let account = Account::in_environment(machine.variables.clone().into(), options);
    let client = account.client(None).await.unwrap();
    let call = tokio::spawn(async move { client.vpcs().await });
    let _held_open = tokio::task::spawn_blocking(move || silent.accept()).await;
    // Lets the client see that it is connected before the clock jumps.
    tokio::time::sleep(Duration::from_millis(50)).await;
    tokio::time::pause();
    let ended = tokio::time::timeout(Duration::from_secs(60), call).await;
    let error = ended.unwrap().unwrap().unwrap_err();
    assert_eq!(error.message, "no reply in time");
}
