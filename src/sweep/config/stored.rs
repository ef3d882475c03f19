//! The arguments as Terraform holds them, in a configuration or in state.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::{Map, Value};

use super::argument::{Argument, Item, Presence, Shape, WRONG_TYPE};
use super::parse::Parsed;
use super::settings::{Invalid, Settings};
use super::table::{ARGUMENTS, CLUSTER_CREATED_AT};

#[derive(Clone, Debug, Default, Deserialize)]
pub struct Arguments(pub Map<String, Value>);

impl Arguments {
    pub fn parse(&self) -> Result<Settings, Vec<Invalid>> {
        let parsed = self.parse_part();
        let lacking = ARGUMENTS
            .iter()
            .filter(|it| it.presence == Presence::Required && self.value(it).is_null());
        let lacking = Vec::from_iter(lacking.map(|it| Invalid {
            name: it.name,
            problem: "A value is required.".to_owned(),
        }));
        if lacking.is_empty() {
            return parsed;
        }
        Err([parsed.err().unwrap_or_default(), lacking].concat())
    }

    /// For the arguments that are known so far, where a required one may be absent.
    pub fn parse_part(&self) -> Result<Settings, Vec<Invalid>> {
        let (mut settings, mut problems) = (Settings::default(), Vec::new());
        for argument in ARGUMENTS {
            for item in items(argument.shape, self.value(argument)) {
                let added = item.and_then(|item| (argument.add)(&mut settings, &item));
                problems.extend(added.err().map(|problem| Invalid {
                    name: argument.name,
                    problem,
                }));
            }
        }
        let created = self.0.get(CLUSTER_CREATED_AT).and_then(Value::as_str);
        settings.scope.cluster_created = created.and_then(|it| it.parse().ok());
        if problems.is_empty() {
            Ok(settings)
        } else {
            Err(problems)
        }
    }

    fn value(&self, argument: &Argument) -> &Value {
        self.0.get(argument.name).unwrap_or(&Value::Null)
    }
}

fn items(shape: Shape, value: &Value) -> Vec<Parsed<Item>> {
    match (shape, value) {
        (_, Value::Null) => Vec::new(),
        (Shape::Switch, Value::Bool(_)) | (Shape::Count, Value::Number(_)) => {
            vec![Ok(Item::Text(value.to_string()))]
        }
        (Shape::Text, _) => vec![text(value)],
        (Shape::Set, Value::Array(elements)) => elements.iter().map(text).collect(),
        (Shape::SetWithNulls, Value::Array(elements)) => elements
            .iter()
            .filter(|it| !it.is_null())
            .map(text)
            .collect(),
        (Shape::Map, _) => vec![tags(value)],
        (Shape::Maps, Value::Array(elements)) => elements.iter().map(tags).collect(),
        (Shape::Timeouts, Value::Object(block)) => {
            items(Shape::Text, block.get("delete").unwrap_or(&Value::Null))
        }
        _ => vec![Err(WRONG_TYPE.to_owned())],
    }
}

fn text(value: &Value) -> Parsed<Item> {
    match value {
        Value::String(text) => Ok(Item::Text(text.clone())),
        Value::Null => {
            Err("An element is null. Leave it out, for example with compact().".to_owned())
        }
        _ => Err(WRONG_TYPE.to_owned()),
    }
}

/// Null reads as empty, which is then refused in its own words.
fn tags(value: &Value) -> Parsed<Item> {
    let map = Option::<BTreeMap<String, Option<String>>>::deserialize(value);
    let pairs = map.map_err(|_| WRONG_TYPE)?.into_iter().flatten();
    Ok(Item::Tags(
        pairs
            .map(|(key, value)| (key, value.unwrap_or_default()))
            .collect(),
    ))
}
