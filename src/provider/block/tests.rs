use serde_json::json;

use super::{options, validate};
use crate::plugin::Value;

fn block_with_unknown(name: &str, inner: &str) -> Value {
    let mut nested = Value::Null;
    nested.set(inner, Value::Unknown);
    let mut config = Value::from_json(json!({"region": "eu-west-1", "profile": null}));
    config.set(name, Value::List(vec![nested]));
    config
}

#[test]
fn an_unknown_role_is_valid_but_never_read_as_no_role() {
    let config = block_with_unknown("assume_role", "role_arn");
    assert_eq!(validate(&config), []);
    let error = options(&config).err().unwrap();
    assert!(error.detail.contains("`assume_role`"), "{error:?}");
    assert!(options(&Value::Unknown).is_err());
}

#[test]
fn an_unknown_element_is_valid() {
    let mut config = Value::Null;
    config.set("allowed_account_ids", Value::List(vec![Value::Unknown]));
    assert_eq!(validate(&config), []);
    assert!(options(&config).is_err());
}

#[test]
fn an_unknown_in_an_ignored_argument_does_not_matter() {
    let options = options(&block_with_unknown("default_tags", "tags")).unwrap();
    assert_eq!(options.region.as_deref(), Some("eu-west-1"));
}

#[test]
fn each_bad_argument_is_named_and_no_secret_is() {
    for (name, value, expected) in [
        ("region", json!("eu west"), "such as eu-west-1"),
        ("max_retries", json!(-1), "whole number"),
        ("max_retries", json!(1.5), "whole number"),
        ("retry_mode", json!("eager"), "standard, adaptive or legacy"),
        ("insecure", json!(true), "custom_ca_bundle"),
        (
            "https_proxy",
            json!("socks5://me:hunter2@proxy"),
            "HTTP or HTTPS proxy",
        ),
        ("allowed_account_ids", json!([null]), "null element"),
        (
            "endpoints",
            json!([{"ec2": "localhost:4566"}]),
            "`endpoints.ec2` must be a URL",
        ),
        (
            "endpoints",
            json!([{"elb": "http://a", "elasticloadbalancing": "http://b"}]),
            "second URL",
        ),
        (
            "assume_role",
            json!([{"role_arn": "deploy"}]),
            "must be an ARN",
        ),
        ("assume_role", json!([{"duration": "5m"}]), "15m to 12h"),
        ("assume_role", json!([{"policy": "{"}]), "must be JSON"),
        (
            "assume_role_with_web_identity",
            json!({"web_identity_token": "hunter2", "web_identity_token_file": "f"}),
            "only one",
        ),
    ] {
        let config = Value::from_json(json!({name: value}));
        let [fault] = validate(&config).try_into().unwrap();
        assert_eq!(fault.attribute.as_deref(), Some(name));
        assert!(fault.detail.contains(expected), "{fault:?}");
        assert!(!fault.detail.contains("hunter2"));
        assert_eq!(options(&config).err(), Some(fault));
    }
}
