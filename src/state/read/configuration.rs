//! The part of a plan's JSON that describes the configuration: providers' identities, and guards.
//!
//! It gives an expression's value only if that is a constant. Otherwise it lists what the expression
//! refers to, so `var.keep` and `concat(var.keep, ["x"])` look the same.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::{Map, Value};

use crate::sweep::config::table;
use crate::sweep::model::Identity;

#[derive(Default, Deserialize)]
pub struct Configuration {
    #[serde(default)]
    provider_config: BTreeMap<String, Provider>,
    root_module: Option<Module>,
}

#[derive(Deserialize)]
struct Provider {
    name: String,
    module_address: Option<String>,
    #[serde(default)]
    expressions: ProviderExpressions,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct ProviderExpressions {
    profile: Value,
    assume_role: Value,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Module {
    resources: Vec<Block>,
    module_calls: BTreeMap<String, Call>,
}

#[derive(Deserialize)]
struct Call {
    module: Option<Module>,
}

#[derive(Deserialize)]
struct Block {
    address: String,
    #[serde(default)]
    expressions: BlockExpressions,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct BlockExpressions {
    vpc_id: Value,
    keep_ids: Value,
    keep_tags: Value,
    mode: Value,
    max_deletions: Value,
}

/// A guard's block, whether or not state has the guard.
#[derive(Clone, Debug, Default)]
pub struct ConfiguredGuard {
    /// With no instance keys.
    pub address: String,
    pub vpc_id: Option<String>,
    /// The restrictions that are constants.
    pub known: Map<String, Value>,
    /// Those that are set to something else.
    pub unknown: Vec<&'static str>,
}

impl Configuration {
    pub fn guards(&self) -> Vec<ConfiguredGuard> {
        let mut guards = Vec::new();
        let mut modules = Vec::from_iter(self.root_module.iter().map(|it| (String::new(), it)));
        while let Some((path, module)) = modules.pop() {
            let blocks = module
                .resources
                .iter()
                .filter(|it| it.address.starts_with("cleanup_guard."));
            guards.extend(blocks.map(|it| it.expressions.guard(format!("{path}{}", it.address))));
            let calls = module.module_calls.iter();
            modules.extend(calls.filter_map(|(name, call)| {
                Some((format!("{path}module.{name}."), call.module.as_ref()?))
            }));
        }
        guards
    }

    /// Those of hashicorp/aws and of this provider. A variable's value is taken for that of the whole
    /// expression, which is safe only because the account is checked afterwards.
    pub fn identities(&self, variables: &Value) -> Vec<Identity> {
        let identity = |provider: &Provider| {
            let text = |expression: &Value| {
                let of_variable = || {
                    let mut path = expression
                        .pointer("/references/0")?
                        .as_str()?
                        .strip_prefix("var.")?
                        .split('.');
                    let whole = variables
                        .get(path.next()?)?
                        .get("value")
                        .filter(|_| provider.module_address.is_none());
                    path.try_fold(whole?, Value::get)
                };
                Some(
                    constant(expression)
                        .or_else(of_variable)?
                        .as_str()?
                        .to_owned(),
                )
                .filter(|it| !it.is_empty())
            };
            let roles = || {
                provider
                    .expressions
                    .assume_role
                    .as_array()
                    .into_iter()
                    .flatten()
            };
            let is_role = |arn: &String| arn.starts_with("arn:") && arn.contains(":role/");
            Some(Identity {
                profile: text(&provider.expressions.profile),
                role_arns: roles()
                    .map(|it| text(it.get("role_arn")?).filter(is_role))
                    .collect::<Option<_>>()?,
                external_id: roles().find_map(|it| text(it.get("external_id")?)),
            })
        };
        let providers = ["cleanup", "aws"].into_iter().flat_map(|name| {
            self.provider_config
                .values()
                .filter(move |it| it.name == name)
        });
        providers
            .filter_map(identity)
            .filter(|it| *it != Identity::default())
            .collect()
    }
}

impl BlockExpressions {
    fn guard(&self, address: String) -> ConfiguredGuard {
        let vpc_id = constant(&self.vpc_id)
            .and_then(Value::as_str)
            .map(str::to_owned);
        let mut guard = ConfiguredGuard {
            address,
            vpc_id,
            ..ConfiguredGuard::default()
        };
        let restrictions = [
            (&table::KEEP_IDS, &self.keep_ids),
            (&table::KEEP_TAGS, &self.keep_tags),
            (&table::MODE, &self.mode),
            (&table::MAX_DELETIONS, &self.max_deletions),
        ];
        for (argument, expression) in restrictions.into_iter().filter(|(_, it)| !it.is_null()) {
            match constant(expression) {
                Some(value) => drop(guard.known.insert(argument.name.to_owned(), value.clone())),
                None => guard.unknown.push(argument.name),
            }
        }
        guard
    }
}

fn constant(expression: &Value) -> Option<&Value> {
    expression.get("constant_value")
}
