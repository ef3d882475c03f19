//! Arguments: each bad value is refused on its own attribute, with what would be right.

use serde_json::{Value, json};

use crate::sweep::config::settings::{Invalid, Settings};
use crate::sweep::config::stored::Arguments;
use crate::sweep::model::{Kind, Mode, OnFailure, Options, Restrictions};

const VPC: &str = "vpc-0123456789abcdef0";

fn parse(mut arguments: Value) -> Result<Settings, Vec<Invalid>> {
    let object = arguments.as_object_mut().unwrap();
    object.entry("vpc_id").or_insert(json!(VPC));
    serde_json::from_value::<Arguments>(arguments)
        .unwrap()
        .parse()
}

#[track_caller]
fn assert_refused(attribute: &str, values: Value, advice: &str) {
    for value in values.as_array().unwrap() {
        let problems = parse(json!({ attribute: value })).expect_err(&value.to_string());
        let [Invalid { name, problem }] = problems.as_slice() else {
            panic!("{value} gave {problems:?}");
        };
        assert_eq!(*name, attribute, "{value}");
        assert!(problem.contains(advice), "{value} gave {problem}");
    }
}

#[test]
fn the_defaults_delete_nothing_optional_and_fail_loudly() {
    let settings = parse(json!({})).unwrap();
    assert_eq!(
        (settings.restrictions.mode, settings.options.on_failure),
        (Mode::Delete, OnFailure::Fail)
    );
    assert!(settings.options.also_remove.is_empty() && !settings.scope.assume_teardown);
    assert_eq!(settings.restrictions, Restrictions::default());
    let Options {
        teardown_wait,
        timeout,
        ..
    } = settings.options;
    assert_eq!(
        (teardown_wait.as_secs(), timeout.as_secs()),
        (20 * 60, 60 * 60)
    );
}

#[test]
fn every_argument_reaches_the_settings() {
    let Settings { scope, region, restrictions, options } = parse(json!({
        "cluster_name": "demo", "security_group_ids": ["sg-01234567", null], "region": "us-gov-west-1",
        "cluster_aliases": ["demo-old"], "mode": "report", "assume_teardown": true,
        "also_remove": ["volumes"], "keep_ids": ["eni-01234567", "lt-my-template"], "keep_tags": {"team": "data"},
        "owner_tags": [{"run": "1"}], "instance_profile_names": ["demo-worker-profile"], "max_deletions": 5.0,
        "on_failure": "continue", "teardown_wait": "90s", "timeouts": {"delete": "1h30m"}, "report_path": "r.json",
    }))
    .unwrap();
    assert_eq!((scope.vpc_id.as_str(), scope.assume_teardown), (VPC, true));
    assert_eq!(Vec::from_iter(scope.names()), ["demo", "demo-old"]);
    assert_eq!(Vec::from_iter(scope.guarded_groups), ["sg-01234567"]);
    assert_eq!(Vec::from_iter(options.also_remove), [Kind::Volume]);
    assert_eq!(
        Vec::from_iter(restrictions.keep_ids),
        ["eni-01234567", "lt-my-template"]
    );
    assert_eq!(
        (
            restrictions.keep_tags.first().unwrap().as_str(),
            &*scope.owner_tags[0]["run"]
        ),
        ("team=data", "1")
    );
    assert_eq!(
        Vec::from_iter(scope.instance_profile_names),
        ["demo-worker-profile"]
    );
    assert_eq!(
        (region.as_deref(), options.report_path),
        (Some("us-gov-west-1"), Some("r.json".into()))
    );
    assert_eq!(
        (
            restrictions.mode,
            options.on_failure,
            restrictions.max_deletions
        ),
        (Mode::Report, OnFailure::Continue, Some(5))
    );
    assert_eq!(
        (options.teardown_wait.as_secs(), options.timeout.as_secs()),
        (90, 5400)
    );
}

#[test]
fn a_missing_vpc_is_a_problem_only_once_every_value_is_known() {
    let arguments = Arguments::default();
    assert_eq!(arguments.parse_part().err(), None);
    assert_eq!(arguments.parse().unwrap_err()[0].name, "vpc_id");
}

#[test]
fn every_problem_is_reported_at_once() {
    let problems = parse(json!({"vpc_id": "", "mode": "x", "keep_ids": ["", " , "]})).unwrap_err();
    let names = Vec::from_iter(problems.iter().map(|problem| problem.name));
    assert_eq!(names, ["vpc_id", "keep_ids", "keep_ids", "mode"]);
}

#[test]
fn malformed_ids_are_refused() {
    let vpcs = json!([
        "",
        "*",
        "vpc-",
        "vpc-*",
        "vpc-1234567",
        "vpc-0123456789abcdef01",
        "vpc-ABCDEF01",
        "sg-01234567",
        " vpc-01234567"
    ]);
    assert_refused("vpc_id", vpcs, "vpc-0123456789abcdef0");
    let groups = json!([[""], ["nodes"], ["sg-0123456?"], ["sgr-01234567"]]);
    assert_refused("security_group_ids", groups, "sg-0123456789abcdef0");
}

#[test]
fn blank_names_and_empty_selectors_are_refused() {
    assert_refused("cluster_name", json!(["", " ", "\t"]), "blank");
    assert_refused("cluster_aliases", json!([[""], ["demo", " "]]), "blank");
    assert_refused(
        "owner_tags",
        json!([[{}], [null], [{"run": "1"}, {}]]),
        "match everything",
    );
    assert_refused(
        "owner_tags",
        json!([[{"run": ""}], [{"run": " "}], [{"run": null}]]),
        "no value",
    );
    assert_refused("owner_tags", json!([[{"": "1"}]]), "key is blank");
    assert_refused(
        "keep_tags",
        json!([{"team": ""}, {"team": null}]),
        "no value",
    );
    assert_refused("keep_tags", json!([{" ": "data"}]), "key is blank");
}

#[test]
fn a_name_that_no_cluster_can_have_is_refused() {
    let arn = json!(["arn:aws:eks:eu-west-1:111122223333:cluster/demo"]);
    assert_refused("cluster_name", arn, "plain name");
    assert_refused(
        "cluster_name",
        json!([" demo", "demo\n", "de\u{1b}mo", "x".repeat(201)]),
        "on one line",
    );
}

#[test]
fn a_keep_that_could_match_nothing_is_refused() {
    assert_refused(
        "keep_ids",
        json!([[""], [" \r"], ["[]"], ["'', "]]),
        "names nothing",
    );
    assert_refused(
        "keep_ids",
        json!([
            ["sg-0123"],
            ["eni-*"],
            ["vol-O1234567"],
            ["eni-0123456789abcdef"],
            ["sg-01234567 sg-89"]
        ]),
        "should look like",
    );
}

#[test]
fn null_elements_are_refused_but_among_guarded_groups() {
    for attribute in [
        "cluster_aliases",
        "also_remove",
        "keep_ids",
        "instance_profile_names",
    ] {
        assert_refused(attribute, json!([[null]]), "compact()");
    }
}

#[test]
fn kinds_are_taken_in_the_singular_and_the_plural() {
    for kind in Kind::optional() {
        for word in [
            kind.plural().trim_end_matches('s').to_owned(),
            kind.plural(),
        ] {
            let settings = parse(json!({"also_remove": [word]})).unwrap();
            assert_eq!(Vec::from_iter(settings.options.also_remove), [kind]);
        }
    }
    let unknown = json!([
        [""],
        ["all"],
        ["*"],
        ["Volumes"],
        ["volumess"],
        ["load_balancers"]
    ]);
    assert_refused("also_remove", unknown, "\"launch_templates\"");
}

#[test]
fn a_profile_is_named_exactly() {
    let names = json!([
        [""],
        ["demo-*"],
        ["/path/demo"],
        ["arn:aws:iam::1:instance-profile/a"],
        ["x".repeat(129)]
    ]);
    assert_refused("instance_profile_names", names, "exact name");
}

#[test]
fn unknown_choices_are_refused_with_the_known_ones() {
    assert_refused(
        "mode",
        json!(["", "Delete", "dry-run"]),
        "\"report\" or \"off\"",
    );
    assert_refused(
        "on_failure",
        json!(["", "ignore"]),
        "\"fail\" or \"continue\"",
    );
    assert_refused(
        "region",
        json!(["", "EU-WEST-1", "eu-west-1a", "europe1", "eu west-1"]),
        "eu-west-1\"",
    );
}

#[test]
fn counts_and_durations_are_bounded() {
    assert_refused("max_deletions", json!([-1, 1.5, 1e30]), "whole number");
    assert_eq!(
        parse(json!({"max_deletions": 0}))
            .unwrap()
            .restrictions
            .max_deletions,
        Some(0)
    );
    assert_refused(
        "teardown_wait",
        json!(["", "20", "-5m", "soon"]),
        "a number and a unit",
    );
    assert_refused("teardown_wait", json!(["0s", "8d"]), "at most a week");
    assert_refused("timeouts", json!([{"delete": "60"}]), "a number and a unit");
    assert_refused("timeouts", json!([{"delete": "0m"}]), "more than zero");
}

#[test]
fn the_report_path_names_a_file() {
    assert_refused(
        "report_path",
        json!(["", " ", "reports/", "a\u{0}b"]),
        "cleanup-report.json",
    );
}
