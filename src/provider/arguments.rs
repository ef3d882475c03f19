//! The arguments that the guard and the data source share, and their way into [`Settings`].

use std::collections::BTreeMap;

use super::diagnostics::diagnostic;
use crate::plugin::{Attribute, Block, Diagnostic, Type, Value};
use crate::report::{Voice, setup, text};
use crate::sweep::cloud::client::Client;
use crate::sweep::config::argument::{Argument, Presence, Shape};
use crate::sweep::config::settings::{Invalid, Settings};
use crate::sweep::config::stored::Arguments;
use crate::sweep::config::table::ARGUMENTS;
use crate::sweep::config::variables::{Environment, Override};
use crate::sweep::model::{Kind, Scope};
use crate::sweep::run::preflight::{self, Missing, Rejection};

/// Adds to `block` the table's arguments that `wanted` accepts.
pub fn declared(block: Block, wanted: impl Fn(&Argument) -> bool) -> Block {
    let kinds = Kind::optional().map(|kind| format!("`{}`", kind.plural()));
    let kinds = text::series(kinds, "and");
    ARGUMENTS
        .iter()
        .filter(|it| wanted(it))
        .fold(block, |block, argument| {
            let attribute = match argument.presence {
                Presence::Required => Attribute::required,
                Presence::Optional => Attribute::optional,
                Presence::Found => Attribute::optional_computed,
            };
            let attribute = attribute(
                value_type(argument.shape),
                argument.description.replace("{kinds}", &kinds),
            );
            if argument.shape == Shape::Timeouts {
                let timeouts = Block::new("How long the delete may take.");
                block.single_block(argument.name, timeouts.attribute("delete", attribute))
            } else {
                block.attribute(argument.name, attribute)
            }
        })
}

pub fn value_type(shape: Shape) -> Type {
    match shape {
        Shape::Text | Shape::Timeouts => Type::String,
        Shape::Switch => Type::Bool,
        Shape::Count => Type::Number,
        Shape::Set | Shape::SetWithNulls => Type::set(Type::String),
        Shape::Map => Type::map(Type::String),
        Shape::Maps => Type::list(Type::map(Type::String)),
    }
}

/// Checks what is known so far. The rest is checked again at apply time.
pub fn validate(config: &Value) -> Vec<Diagnostic> {
    let Value::Object(attributes) = config else {
        return Vec::new();
    };
    let known: BTreeMap<_, _> = attributes
        .iter()
        .map(|(name, value)| (name.clone(), known_part(value)))
        .collect();
    let mut diagnostics = match read(&Value::Object(known)) {
        Ok(arguments) => on_attributes(&arguments.parse_part().err().unwrap_or_default()),
        Err(diagnostics) => diagnostics,
    };
    let is_unset = |name| match config.get(name) {
        Value::List(elements) => elements.iter().all(Value::is_null),
        value => value.is_null(),
    };
    if ["cluster_name", "security_group_ids", "owner_tags"]
        .into_iter()
        .all(is_unset)
    {
        diagnostics.push(diagnostic(setup::no_name(Voice::Guard)).at("cluster_name"));
    }
    diagnostics
}

fn known_part(value: &Value) -> Value {
    match value {
        Value::List(elements) => Value::List(
            elements
                .iter()
                .filter(|element| element.is_wholly_known())
                .cloned()
                .collect(),
        ),
        _ if value.is_wholly_known() => value.clone(),
        _ => Value::Null,
    }
}

pub fn settings(value: &Value) -> Result<Settings, Vec<Diagnostic>> {
    read(value)?
        .parse()
        .map_err(|problems| on_attributes(&problems))
}

/// Checks the scope against AWS, and fills in the cluster's name.
pub async fn identify(client: &Client, scope: &mut Scope) -> Result<(), Vec<Diagnostic>> {
    let identified = preflight::identify(client, scope, Missing::MayBeNew).await;
    identified.map_err(|rejection| rejected(&rejection, scope, client))
}

pub fn rejected(rejection: &Rejection, scope: &Scope, client: &Client) -> Vec<Diagnostic> {
    let attribute = match rejection {
        Rejection::Cloud(_) | Rejection::NoVpc => "vpc_id",
        Rejection::OwnedByOthers(_) | Rejection::NoName => "cluster_name",
        Rejection::LiveAlias(_) => "cluster_aliases",
        Rejection::NoGroup(_)
        | Rejection::GroupInOtherVpc { .. }
        | Rejection::GroupOfOtherAccount { .. }
        | Rejection::SeveralNames(_) => "security_group_ids",
    };
    vec![
        diagnostic(setup::rejection(
            rejection,
            scope,
            &client.caller,
            Voice::Guard,
        ))
        .at(attribute),
    ]
}

fn read(value: &Value) -> Result<Arguments, Vec<Diagnostic>> {
    serde_json::from_value(value.to_json())
        .map_err(|error| vec![Diagnostic::error("Unreadable arguments", error.to_string())])
}

fn on_attributes(problems: &[Invalid]) -> Vec<Diagnostic> {
    let path = |name| {
        if name == "timeouts" {
            "timeouts.delete"
        } else {
            name
        }
    };
    problems
        .iter()
        .map(|problem| diagnostic(setup::invalid(problem)).at(path(problem.name)))
        .collect()
}

type Apply = fn(&mut Settings, &Environment) -> Result<Vec<Override>, Vec<Invalid>>;

pub fn with_variables(
    settings: &mut Settings,
    apply: Apply,
) -> Result<Vec<Override>, Vec<Diagnostic>> {
    let environment = Environment::of_process();
    if let Some(unknown) = environment.unknown() {
        return Err(vec![diagnostic(setup::unknown_variable(&unknown))]);
    }
    apply(settings, &environment).map_err(|problems| {
        problems
            .iter()
            .map(setup::invalid)
            .map(diagnostic)
            .collect()
    })
}
