//! The `CLEANUP_GUARD_*` variables.

use crate::sweep::config::settings::{Invalid, Settings};
use crate::sweep::config::variables::{self, Environment, Override};
use crate::sweep::model::{Kind, Mode, OnFailure, Options, Restrictions, Scope};

fn stored() -> Settings {
    let scope = Scope {
        cluster_name: Some("demo".into()),
        aliases: ["demo-old".into()].into(),

        ..Scope::default()
    };
    Settings {
        scope,
        options: Options {
            also_remove: [Kind::Volume].into(),
            ..Options::default()
        },
        restrictions: Restrictions {
            keep_ids: ["sg-01234567".into()].into(),
            ..Restrictions::default()
        },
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
        (settings.restrictions.mode, settings.options.on_failure),
        (Mode::Off, OnFailure::Continue)
    );
    assert_eq!(
        Vec::from_iter(settings.options.also_remove.clone()),
        [Kind::Instance, Kind::KeyPair]
    );
    assert_eq!(Vec::from_iter(settings.scope.aliases), ["a", "b"]);
    let (restrictions, options) = (settings.restrictions, settings.options);
    assert_eq!(
        (
            restrictions.max_deletions,
            options.teardown_wait.as_secs(),
            options.timeout.as_secs()
        ),
        (Some(7), 60, 120)
    );
    assert_eq!(overrides.iter().filter(|found| found.applied).count(), 7);
}

#[test]
fn kept_ids_are_added_to_the_stored_ones() {
    let (settings, _) = apply(&[("KEEP_IDS", "eni-01234567")]).unwrap();
    assert_eq!(
        Vec::from_iter(settings.restrictions.keep_ids),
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
