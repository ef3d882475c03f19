//! The arguments that the guard and the data source share, and their way into [`Settings`].

use std::collections::BTreeMap;

use super::diagnostic;
use crate::plugin::{Attribute, Block, Diagnostic, Type, Value};
use crate::report::{Voice, setup};
use crate::sweep::cloud::client::Client;
use crate::sweep::config::settings::{Arguments, Invalid, Settings};
use crate::sweep::model::Scope;
use crate::sweep::run::preflight::{self, Missing, Rejection};

pub fn selectors(block: Block) -> Block {
    let strings = |description| Attribute::optional(Type::set(Type::String), description);
    block
        .attribute("vpc_id", Attribute::required(Type::String, "The cluster's VPC."))
        .attribute("cluster_name", Attribute::optional_computed(Type::String,
            "The cluster's name. By default it is read from the `kubernetes.io/cluster/<name> = owned` tag of the guarded \
             groups. In a guard, give a plain name: a reference such as `module.eks.cluster_name` makes the cluster and \
             the guard wait for each other."))
        .attribute("security_group_ids", strings(
            "The guarded groups: Terraform's own, which are to be freed and are never removed. Usually the node security \
             group. Null elements are ignored."))
        .attribute("region", Attribute::optional_computed(Type::String, "The VPC's region. Defaults to the provider's."))
        .attribute("cluster_aliases", strings(
            "Other names for the cluster that its controllers were given, such as the Load Balancer Controller's \
             `--cluster-name`. An alias that is a live EKS cluster's name is an error."))
        .attribute("also_remove", strings(
            "Kinds that are only reported unless they are named here: `instances`, `launch_templates`, `instance_profiles`, \
             `volumes` and `key_pairs`, or their singulars. Volumes hold data, those of `Retain` claims included."))
        .attribute("keep_ids", strings("Ids, ARNs or names of objects to keep. What a kept object needs is kept with it."))
        .attribute("keep_tags", Attribute::optional(Type::map(Type::String),
            "An object with any one of these tags is kept. The tag `cleanup-guard/keep`, with any value, always keeps."))
        .attribute("owner_tags", Attribute::optional(Type::list(Type::map(Type::String)),
            "Your own statement of ownership, for clusters that are not EKS and for test rigs: an object with all the pairs \
             of any one map is the cluster's. It overrides no keep and turns on no kind. With no cluster name, nothing is \
             removed unless `assume_teardown` is set."))
        .attribute("instance_profile_names", strings(
            "Exact names of instance profiles that no tag leads to. They are removed without `also_remove`, once no \
             instance in the region uses them. Their roles stay."))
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
        Ok(arguments) => on_attributes(&arguments.problems()),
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
    let name = preflight::identify(client, scope, Missing::IsWrong).await;
    scope.cluster_name = name.map_err(|rejection| rejected(&rejection, scope, client))?;
    Ok(())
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
