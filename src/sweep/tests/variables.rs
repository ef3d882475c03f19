//! The `CLEANUP_GUARD_*` variables.

use crate::sweep::config::settings::{Invalid, Mode, OnFailure, Settings};
use crate::sweep::config::variables::{self, Environment, Override};
use crate::sweep::model::{Kind, Scope};

fn stored() -> Settings {
    let scope = Scope {
        cluster_name: Some("demo".into()),
        aliases: ["demo-old".into()].into(),
        also_remove: [Kind::Volume].into(),
        keep_ids: ["sg-01234567".into()].into(),
        ..Scope::default()
    };
    Settings {
        scope,
        ..Settings::default()
    }
}

fn apply(variables: &[(&str, &str)]) -> Result<(Settings, Vec<Override>), Vec<Invalid>> {
    let named =
        |(name, value): &(&str, &str)| (format!("CLEANUP_GUARD_{name}"), (*value).to_owned());
    let environment = Environment(variables.iter().map(named).collect());
    let mut settings = stored();
    variables::apply(&mut settings, &environment).map(|overrides| (settings, overrides))
}

#[test]
fn each_variable_replaces_its_argument_and_is_reported() {
    let (settings, overrides) = apply(&[
        ("MODE", "off"),
        ("ON_FAILURE", " continue\n"),
        ("ALSO_REMOVE", "instances, key_pair"),
        ("CLUSTER_ALIASES", "a b"),
        ("MAX_DELETIONS", "7"),
        ("TEARDOWN_WAIT", "1m"),
        ("TIMEOUT", "2m"),
    ])
    .unwrap();
    assert_eq!(
        (settings.mode, settings.on_failure),
        (Mode::Off, OnFailure::Continue)
    );
    assert_eq!(
        Vec::from_iter(settings.scope.also_remove),
        [Kind::Instance, Kind::KeyPair]
    );
    assert_eq!(Vec::from_iter(settings.scope.aliases), ["a", "b"]);
    let limits = settings.limits;
    assert_eq!(
        (
            limits.max_deletions,
            limits.teardown_wait.as_secs(),
            limits.timeout.as_secs()
        ),
        (Some(7), 60, 120)
    );
    assert_eq!(overrides.iter().filter(|found| found.applied).count(), 7);
}

#[test]
fn kept_ids_are_added_to_the_stored_ones() {
    let (settings, _) = apply(&[("KEEP_IDS", "eni-01234567")]).unwrap();
    assert_eq!(
        Vec::from_iter(settings.scope.keep_ids),
        ["eni-01234567", "sg-01234567"]
    );
}

#[test]
fn an_empty_variable_counts_as_unset() {
    assert_eq!(
        apply(&[("ALSO_REMOVE", ""), ("MODE", " ")]),
        Ok((stored(), Vec::new()))
    );
}

#[test]
fn a_teardown_is_assumed_only_of_the_cluster_that_is_named() {
    for value in ["demo", "true", "1", "*", "Demo", "demo-2", "demo-old"] {
        let (settings, overrides) = apply(&[("ASSUME_TEARDOWN", value)]).unwrap();
        assert_eq!(settings.scope.assume_teardown, value == "demo", "{value}");
        assert_eq!(overrides[0].applied, value == "demo", "{value}");
    }
}

#[test]
fn a_bad_value_is_refused_under_its_variables_name() {
    for (variable, value) in [
        ("MODE", "of"),
        ("ON_FAILURE", "true"),
        ("ALSO_REMOVE", "instances,everything"),
        (
            "CLUSTER_ALIASES",
            "arn:aws:eks:eu-west-1:111122223333:cluster/demo",
        ),
        ("KEEP_IDS", "sg-123"),
        ("MAX_DELETIONS", "-1"),
        ("TEARDOWN_WAIT", "20"),
        ("TIMEOUT", "0s"),
    ] {
        let problems = apply(&[(variable, value)]).unwrap_err();
        let names = Vec::from_iter(problems.iter().map(|problem| problem.name));
        assert_eq!(names, [format!("CLEANUP_GUARD_{variable}")]);
    }
}
