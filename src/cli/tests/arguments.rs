//! Every argument of the guard, by every way in and out.

use std::collections::BTreeSet;

use clap::Parser;
use serde_json::{Value, json};

use super::sample::{GUARD, resource, state};
use crate::plugin::Provider;
use crate::provider::Cleanup;
use crate::report::command::Command;
use crate::select::{AwsFlags, Flags, settings_in_state};
use crate::state::{State, find_scopes};
use crate::sweep::config::argument::{Argument, Item};
use crate::sweep::config::settings::Settings;
use crate::sweep::config::stored::Arguments;
use crate::sweep::config::table::ARGUMENTS;
use crate::sweep::config::variables::{self, Environment};
use crate::sweep::model::Identity;

/// None has its default.
fn every_argument() -> Value {
    json!({
        "vpc_id": "vpc-0123456789abcdef0",
        "cluster_name": "demo",
        "security_group_ids": ["sg-0000000a", "sg-0000000b"],
        "cluster_aliases": ["kubernetes", "old"],
        "owner_tags": [{"run": "7", "team": "it's ours"}, {"run": "8"}],
        "assume_teardown": true,
        "also_remove": ["instances", "volumes"],
        "instance_profile_names": ["demo,worker"],
        "keep_ids": ["eni-0000000a, my ##1 group"],
        "keep_tags": {"retain": "$(always)", "team": "a=b"},
        "max_deletions": 7,
        "timeouts": {"delete": "2h"},
        "report_path": "out/report.json",
        "region": "eu-west-3",
        "mode": "report",
        "on_failure": "continue",
        "teardown_wait": "1m 30s",
    })
}

fn expected() -> Settings {
    let arguments: Arguments = serde_json::from_value(every_argument()).unwrap();
    arguments.parse().unwrap()
}

fn words(argument: &Argument, of: &Settings) -> Vec<String> {
    (argument.items)(of).iter().map(Item::word).collect()
}

/// The arguments that `settings` does not have as `every_argument` gives them.
fn lost(settings: &Settings) -> Vec<&'static str> {
    let differs = |it: &&&Argument| words(it, settings) != words(it, &expected());
    ARGUMENTS.iter().filter(differs).map(|it| it.name).collect()
}

/// What a command line says, with no state.
fn typed(words: &[String]) -> Settings {
    #[derive(Parser)]
    struct Typed {
        #[command(flatten)]
        scope: Flags,
        #[command(flatten)]
        aws: AwsFlags,
    }
    let Typed { scope, aws } = Typed::parse_from(words);
    scope.check(&aws).unwrap();
    let mut settings = Settings {
        region: aws.region().map(str::to_owned),
        ..Settings::default()
    };
    scope.add_to(&mut settings).unwrap();
    settings.scope.vpc_id = scope.vpc_id.unwrap();
    settings.scope.cluster_name = scope.cluster_name;
    settings
}

#[test]
fn the_sample_sets_every_argument_of_the_schema() {
    let schema = Cleanup::default().resources()["cleanup_guard"].schema();
    let in_schema = BTreeSet::from_iter(schema.block.settable());
    let sample = every_argument();
    assert_eq!(
        in_schema,
        sample
            .as_object()
            .unwrap()
            .keys()
            .map(String::as_str)
            .collect()
    );
    assert_eq!(in_schema, lost(&Settings::default()).into_iter().collect());
}

#[test]
fn every_argument_comes_back_from_state() {
    let document = state(&[resource(GUARD, every_argument())]).to_string();
    let state = State::read(document.as_bytes(), "state").unwrap();
    let found = find_scopes(&state, None).unwrap();
    assert_eq!(settings_in_state(&found[0]).unwrap(), expected());
}

#[test]
fn every_argument_that_has_a_variable_comes_back_from_it() {
    let set = ARGUMENTS.iter().filter_map(|argument| {
        let value = match argument.name {
            "assume_teardown" => "demo".to_owned(),
            _ => words(argument, &expected()).join(","),
        };
        Some((argument.variable.as_ref()?.name.to_owned(), value))
    });
    let mut settings = Settings::default();
    settings.scope.cluster_name = Some("demo".to_owned());
    variables::apply(&mut settings, &Environment(set.collect())).unwrap();
    assert_eq!(
        lost(&settings),
        [
            "vpc_id",
            "security_group_ids",
            "owner_tags",
            "instance_profile_names",
            "keep_tags",
            "report_path",
            "region"
        ]
    );
}

#[test]
fn every_argument_that_has_a_flag_comes_back_from_it() {
    let mut line = vec!["sweep".to_owned()];
    for (argument, flag) in ARGUMENTS
        .iter()
        .filter_map(|it| Some((it, it.flag.as_ref()?)))
    {
        for word in words(argument, &expected()) {
            line.push(format!("--{}", flag.long));
            line.extend(flag.value_name.map(|_| word));
        }
    }
    assert_eq!(lost(&typed(&line)), ["mode", "on_failure", "teardown_wait"]);
}

#[test]
fn every_argument_that_is_pasted_comes_back_from_the_command() {
    let line =
        shlex::split(&Command::sweep(&expected(), &Identity::default()).to_string()).unwrap();
    let (name, value) = line[0].split_once('=').unwrap();
    let mut pasted = typed(&line[2..]);
    variables::restrict(
        &mut pasted,
        &Environment([(name.into(), value.into())].into()),
    )
    .unwrap();
    // None of these is a restriction.
    assert_eq!(
        lost(&pasted),
        [
            "assume_teardown",
            "timeouts",
            "report_path",
            "on_failure",
            "teardown_wait"
        ]
    );
}
