use serde_json::json;

use super::Machine;
use super::fake_sts::{ACCOUNT, FakeSts};
use crate::aws::session::chain::{Chain, Source};
use crate::aws::session::sources::Sources;

const PROFILES: &str = "
[default]
aws_access_key_id = DEFAULT
aws_secret_access_key = hunter2
[profile dev]
aws_access_key_id = DEV
aws_secret_access_key = hunter2
[profile first]
role_arn = arn:aws:iam::1:role/first
source_profile = dev
duration_seconds = 1800
[profile second]
role_arn = arn:aws:iam::1:role/second
source_profile = first
[profile own-source]
role_arn = arn:aws:iam::1:role/own
source_profile = own-source
aws_access_key_id = OWN
aws_secret_access_key = hunter2
[profile from-env]
role_arn = arn:aws:iam::1:role/from-env
credential_source = Environment
[profile oidc]
role_arn = arn:aws:iam::1:role/oidc
web_identity_token_file = ~/token
[profile region-only]
region = eu-west-1
[profile orphan]
role_arn = arn:aws:iam::1:role/x
source_profile = dve
[profile sourceless]
role_arn = arn:aws:iam::1:role/x
[profile loop]
role_arn = arn:aws:iam::1:role/x
source_profile = loop
[profile mfa]
role_arn = arn:aws:iam::1:role/x
source_profile = dev
mfa_serial = arn:aws:iam::1:mfa/me
[profile half]
aws_secret_access_key = hunter2
[profile sso]
sso_session = absent
[profile login]
login_session = arn:aws:iam::1:user/me
[profile process]
credential_process = exit 3
";

async fn machine() -> Machine {
    let machine = Machine::new().await;
    machine.write(".aws/config", PROFILES);
    machine.write("token", "file-token\n");
    machine
}

fn keys_used(aws: &FakeSts) -> Vec<String> {
    aws.calls().into_iter().map(|call| call.key).collect()
}

#[tokio::test]
async fn an_empty_web_identity_block_counts_as_absent() {
    let block = json!({"assume_role_with_web_identity": {"role_arn": null}, "profile": "dev"});
    assert_eq!(machine().await.caller(block).await, "DEV");
}

#[tokio::test]
async fn each_source_outranks_those_after_it() {
    let mut machine = machine().await;
    machine.set("AWS_WEB_IDENTITY_TOKEN_FILE", "~/token");
    machine.set("AWS_ROLE_ARN", "arn:aws:iam::1:role/env-oidc");
    machine.set("AWS_PROFILE", "first");
    machine.set("AWS_DEFAULT_PROFILE", "second");
    let mut block = json!({
        "assume_role_with_web_identity": {"role_arn": "arn:aws:iam::1:role/block-oidc"},
        "access_key": "BLOCK", "secret_key": "hunter2", "profile": "dev",
    });
    for (expected, arguments) in [
        ("BLOCK", &["access_key", "secret_key"][..]),
        ("block-oidc", &["assume_role_with_web_identity"]),
        ("DEV", &["profile"]),
    ] {
        assert_eq!(machine.caller(block.clone()).await, expected);
        arguments.iter().for_each(|&name| block[name] = json!(null));
    }
    for (expected, variable) in [
        ("ENV", "AWS_ACCESS_KEY_ID"),
        ("env-oidc", "AWS_WEB_IDENTITY_TOKEN_FILE"),
        ("first", "AWS_PROFILE"),
        ("second", "AWS_DEFAULT_PROFILE"),
    ] {
        assert_eq!(machine.caller(block.clone()).await, expected);
        machine.set(variable, "");
    }
    assert_eq!(machine.caller(block.clone()).await, "DEFAULT");
    machine.write(".aws/config", "");
    machine.refusal(block, "no AWS credentials").await;
}

#[tokio::test]
async fn a_mistyped_profile_is_never_another_identity() {
    let mut machine = machine().await;
    let error = machine.refusal(json!({"profile": "dve"}), "\"dve\"").await;
    assert_eq!(error.attribute, Some("profile"));
    for variable in ["AWS_DEFAULT_PROFILE", "AWS_PROFILE"] {
        machine.set(variable, "dve");
        let expected = format!("{variable} names \"dve\"");
        assert_eq!(machine.refusal(json!({}), &expected).await.attribute, None);
    }
    assert_eq!(machine.aws.calls().len(), 0);
}

#[tokio::test]
async fn a_broken_profile_is_never_another_identity() {
    let machine = machine().await;
    for (profile, expected) in [
        ("region-only", "holds no credentials"),
        ("orphan", "\"dve\" does not exist"),
        ("sourceless", "needs a `source_profile`"),
        ("loop", "loops"),
        ("mfa", "`mfa_serial`"),
        ("half", "must both be set"),
        ("sso", "[sso-session absent]"),
        ("login", "`login_session`"),
        ("process", "exited with"),
    ] {
        let error = machine.refusal(json!({"profile": profile}), expected).await;
        assert_eq!(error.attribute, Some("profile"));
    }
    machine.write(".aws/credentials", "[dev]\nhunter2\n");
    machine.refusal(json!({}), "on line 2").await;
    assert_eq!(machine.aws.calls().len(), 0);
}

#[tokio::test]
async fn half_a_key_pair_in_the_block_is_an_error() {
    let block = json!({"secret_key": "hunter2"});
    machine().await.refusal(block, "must both be set").await;
}

#[tokio::test]
async fn listed_files_replace_the_default_ones_and_later_ones_win() {
    let machine = machine().await;
    for key in ["A", "B"] {
        let profile = format!("[ci]\naws_access_key_id={key}\naws_secret_access_key=s");
        machine.write(key, &profile);
    }
    let files = ["~/A", "${HOME}/B", "$HOME/absent"];
    let block = json!({"profile": "ci", "shared_credentials_files": files});
    assert_eq!(machine.caller(block).await, "B");
    let block = json!({"profile": "dev", "shared_config_files": ["~/absent"]});
    machine.refusal(block, "absent").await;
}

#[tokio::test]
async fn a_profiles_roles_are_assumed_at_the_blocks_endpoint() {
    let (machine, sts) = (machine().await, FakeSts::start().await);
    for (profile, keys) in [
        ("second", &["DEV", "first", "second"][..]),
        ("own-source", &["OWN", "own"]),
        ("from-env", &["ENV", "from-env"]),
        ("oidc", &["", "oidc"]),
    ] {
        let block = json!({"profile": profile, "endpoints": [{"sts": sts.url}]});
        machine.open(block).await.unwrap();
        assert_eq!(keys_used(&sts), keys);
    }
    assert_eq!(machine.aws.calls().len(), 0);

    machine.open(json!({"profile": "first"})).await.unwrap();
    assert_eq!(machine.aws.calls()[0].params["DurationSeconds"], "1800");
}

#[tokio::test]
async fn every_argument_of_a_role_reaches_sts() {
    let machine = machine().await;
    let block = json!({"sts_region": "eu-west-1", "assume_role": [
        {
            "role_arn": "arn:aws:iam::1:role/a", "session_name": "ci", "duration": "1h30m",
            "policy": "{}", "policy_arns": ["arn:p"], "external_id": "x", "source_identity": "me",
            "tags": {"team": "infra"}, "transitive_tag_keys": ["team"],
        },
        {"role_arn": "arn:aws:iam::1:role/b", "external_id": "", "policy_arns": [], "tags": {}},
    ]});
    assert_eq!(machine.caller(block).await, "b");
    let [first, second, _] = machine.aws.calls().try_into().unwrap();
    assert_eq!(
        [&first.key, &second.key, &first.region],
        ["ENV", "a", "eu-west-1"]
    );
    assert_eq!(
        json!(first.params),
        json!({
            "Action": "AssumeRole", "Version": "2011-06-15", "RoleArn": "arn:aws:iam::1:role/a",
            "RoleSessionName": "ci", "DurationSeconds": "5400", "Policy": "{}",
            "PolicyArns.member.1.arn": "arn:p", "ExternalId": "x", "SourceIdentity": "me",
            "Tags.member.1.Key": "team", "Tags.member.1.Value": "infra",
            "TransitiveTagKeys.member.1": "team",
        })
    );
    let names: Vec<_> = second.params.keys().collect();
    assert_eq!(names, ["Action", "RoleArn", "RoleSessionName", "Version"]);
}

#[tokio::test]
async fn a_role_without_an_arn_is_ignored_only_when_alone() {
    let machine = machine().await;
    let alone = json!({"assume_role": [{"role_arn": ""}]});
    assert_eq!(machine.caller(alone).await, "ENV");
    let chain = json!({"assume_role": [{"role_arn": "arn:aws:iam::1:role/a"}, {}]});
    machine.refusal(chain, "needs a `role_arn`").await;
}

#[tokio::test]
async fn a_refusal_names_the_call_and_the_credentials() {
    let machine = machine().await;
    let role = json!({"role_arn": "arn:aws:iam::1:role/denied"});
    let expected = "sts:AssumeRole failed for arn:aws:iam::1:role/denied: AccessDenied: no";
    let error = machine
        .refusal(json!({"assume_role": [role]}), expected)
        .await;
    assert_eq!(error.attribute, Some("assume_role"));

    let keys = json!({"access_key": "denied", "secret_key": "hunter2"});
    machine
        .refusal(keys, "from `access_key`: AccessDenied")
        .await;
}

#[tokio::test]
async fn a_web_identity_token_is_inline_or_in_a_file() {
    let machine = machine().await;
    let block = |name: &str, value: &str| {
        let role = json!({"role_arn": "arn:aws:iam::1:role/a", "duration": "15m", name: value});
        json!({"assume_role_with_web_identity": role})
    };
    for (name, value, token) in [
        ("web_identity_token", "inline-token", "inline-token"),
        ("web_identity_token_file", "~/token", "file-token"),
    ] {
        assert_eq!(machine.caller(block(name, value)).await, "a");
        let call = machine.aws.calls().remove(0);
        assert_eq!(call.params["WebIdentityToken"], token);
        assert_eq!(call.params["DurationSeconds"], "900");
    }
    let token_for_a_path = block("web_identity_token_file", "hunter2");
    machine.refusal(token_for_a_path, "cannot be read").await;
    machine
        .refusal(block("policy", ""), "needs `web_identity_token`")
        .await;
}

#[tokio::test]
async fn accounts_are_checked_whatever_is_skipped() {
    let machine = machine().await;
    for (name, ids, admitted) in [
        ("allowed_account_ids", json!([ACCOUNT, "2"]), true),
        ("allowed_account_ids", json!([]), true),
        ("allowed_account_ids", json!(["2"]), false),
        ("forbidden_account_ids", json!(["2"]), true),
        ("forbidden_account_ids", json!([ACCOUNT]), false),
    ] {
        let block = json!({
            name: ids, "skip_credentials_validation": true, "skip_requesting_account_id": true,
        });
        let outcome = machine.open(block).await;
        let expected = if admitted {
            Ok(ACCOUNT.into())
        } else {
            Err(Some(name))
        };
        assert_eq!(
            outcome.map(|it| it.account_id).map_err(|it| it.attribute),
            expected
        );
    }
}

/// Only the choice is made: nothing is fetched.
#[tokio::test]
async fn instance_metadata_comes_last_and_can_be_switched_off() {
    let container = ("AWS_CONTAINER_CREDENTIALS_RELATIVE_URI", "/role");
    let disabled = ("AWS_EC2_METADATA_DISABLED", "TRUE");
    let choose = async |variables: &[(&str, &str)], block| {
        let options = serde_json::from_value(block).unwrap();
        let env = aws_types::os_shim_internal::Env::from_slice(variables);
        let sources = Sources::load(env, &options).await.unwrap();
        Chain::choose(&sources).ok().map(|chain| chain.source)
    };
    assert!(matches!(
        choose(&[], json!({})).await,
        Some(Source::Instance)
    ));
    assert!(matches!(
        choose(&[container], json!({})).await,
        Some(Source::Container)
    ));
    assert!(choose(&[disabled], json!({})).await.is_none());
    assert!(
        choose(&[], json!({"skip_metadata_api_check": true}))
            .await
            .is_none()
    );
}
