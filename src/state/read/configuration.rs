//! The part of a plan's JSON that describes the configuration: providers' identities, and guards.
//!
//! It lists what an expression refers to, so `var.keep` and `concat(var.keep, ["x"])` look the same.
//! A guard's values therefore come from another plan, in which Terraform has evaluated its block.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde::de::IgnoredAny;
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
    variables: BTreeMap<String, Keys>,
}

#[derive(Deserialize)]
struct Call {
    module: Option<Module>,
    count_expression: Option<IgnoredAny>,
    for_each_expression: Option<IgnoredAny>,
}

#[derive(Deserialize)]
struct Block {
    address: String,
    #[serde(default)]
    expressions: Keys,
}

/// An object whose values are not kept.
type Keys = BTreeMap<String, IgnoredAny>;

/// A guard's block that sets a restriction, whether or not state has the guard.
#[derive(Clone, Debug)]
pub struct ConfiguredGuard {
    /// With no instance keys.
    pub address: String,
    /// A `-target` that covers all its instances.
    pub target: String,
    /// The names of the restrictions that it sets.
    pub restrictions: Vec<String>,
}

impl Configuration {
    pub fn guards(&self) -> Vec<ConfiguredGuard> {
        let mut guards = Vec::new();
        // A target reaches into a module with `count` or `for_each` only through an instance's key,
        // so the outermost such module is the target.
        let root = self.root_module.iter();
        let mut modules = Vec::from_iter(root.map(|it| (String::new(), None::<String>, it)));
        while let Some((path, repeated, module)) = modules.pop() {
            let is_guard = |block: &&Block| block.address.starts_with("cleanup_guard.");
            for block in module.resources.iter().filter(is_guard) {
                let address = format!("{path}{}", block.address);
                let names = table::RESTRICTIONS.iter().map(|it| it.name.to_owned());
                guards.push(ConfiguredGuard {
                    target: repeated.clone().unwrap_or(address.clone()),
                    address,
                    restrictions: names
                        .filter(|it| block.expressions.contains_key(it))
                        .collect(),
                });
            }
            for (name, call) in &module.module_calls {
                let is_repeated = call.count_expression.or(call.for_each_expression).is_some();
                let repeated = repeated
                    .clone()
                    .or(is_repeated.then(|| format!("{path}module.{name}")));
                if let Some(module) = &call.module {
                    modules.push((format!("{path}module.{name}."), repeated, module));
                }
            }
        }
        guards.retain(|it| !it.restrictions.is_empty());
        guards
    }

    /// The values of the variables that have no default, and that Terraform may have asked for.
    pub fn required_variables(&self, variables: &Map<String, Value>) -> Map<String, Value> {
        let declared = self.root_module.iter().flat_map(|it| &it.variables);
        let required = declared.filter(|(_, keys)| !keys.contains_key("default"));
        required
            .filter_map(|(name, _)| {
                // A plan does not keep an ephemeral variable's value.
                let value = variables.get(name).filter(|it| !it.is_null())?;
                Some((name.clone(), value.clone()))
            })
            .collect()
    }

    /// Those of hashicorp/aws and of this provider. A variable's value is taken for that of the whole
    /// expression, which is safe only because the account is checked afterwards.
    pub fn identities(&self, variables: &Map<String, Value>) -> Vec<Identity> {
        let identity = |provider: &Provider| {
            let text = |expression: &Value| {
                let of_variable = || {
                    let mut path = expression
                        .pointer("/references/0")?
                        .as_str()?
                        .strip_prefix("var.")?
                        .split('.');
                    let whole = variables
                        .get(path.next()?)
                        .filter(|_| provider.module_address.is_none());
                    path.try_fold(whole?, Value::get)
                };
                // In a `.tf.json` file, a template's raw text is shown as a constant too.
                let constant = expression
                    .get("constant_value")
                    .filter(|_| expression.get("references").is_none());
                Some(constant.or_else(of_variable)?.as_str()?.to_owned())
                    .filter(|it| !it.is_empty())
            };
            let roles = provider.expressions.assume_role.as_array();
            let roles = || roles.into_iter().flatten();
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
