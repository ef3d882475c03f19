//! What a plan does to one resource or output.

use serde::Deserialize;
use serde_json::{Map, Value};

/// One entry of a plan's `resource_changes`.
#[derive(Deserialize)]
#[serde(try_from = "ShownChange")]
pub struct Change {
    pub address: String,
    pub deposed: Option<String>,
    mode: String,
    change: Actions,
    /// Set if the plan leaves a guard here.
    pub guard: Option<PlannedGuard>,
}

#[derive(Deserialize)]
struct ShownChange {
    address: String,
    deposed: Option<String>,
    mode: String,
    #[serde(rename = "type")]
    resource_type: Option<String>,
    change: Value,
}

/// A guard's arguments, as Terraform has evaluated them.
#[derive(Clone, Debug)]
pub struct PlannedGuard {
    pub address: String,
    pub known: Map<String, Value>,
    /// The arguments of which any part is known only after an apply.
    pub unknown: Vec<String>,
}

/// The values of other resources, which may be secrets, are dropped at once.
impl TryFrom<ShownChange> for Change {
    type Error = serde_json::Error;

    fn try_from(shown: ShownChange) -> Result<Self, Self::Error> {
        let is_guard = shown.resource_type.as_deref() == Some("cleanup_guard");
        let object = |key| shown.change.get(key).and_then(Value::as_object);
        let guard = object("after").filter(|_| is_guard).map(|after| {
            let unknown = object("after_unknown")
                .into_iter()
                .flatten()
                .filter(|(_, it)| has_true(it));
            let unknown = Vec::from_iter(unknown.map(|(name, _)| name.clone()));
            let mut known = after.clone();
            known.retain(|name, _| !unknown.contains(name));
            PlannedGuard {
                address: shown.address.clone(),
                known,
                unknown,
            }
        });
        Ok(Self {
            change: Actions::deserialize(&shown.change)?,
            address: shown.address,
            deposed: shown.deposed,
            mode: shown.mode,
            guard,
        })
    }
}

fn has_true(value: &Value) -> bool {
    match value {
        Value::Array(items) => items.iter().any(has_true),
        Value::Object(fields) => fields.values().any(has_true),
        other => *other == true,
    }
}

impl Change {
    /// Whether the object goes for good: it is neither replaced nor merely forgotten.
    pub fn is_deletion(&self) -> bool {
        self.mode == "managed" && self.change.actions == ["delete"]
    }

    /// It leaves state and stays in AWS, as with `destroy = false`.
    pub fn is_forgetting(&self) -> bool {
        self.mode == "managed" && self.change.actions == ["forget"]
    }

    pub fn has_effect(&self) -> bool {
        self.change.has_effect()
    }
}

#[derive(Deserialize)]
pub struct Actions {
    actions: Vec<String>,
}

impl Actions {
    pub fn has_effect(&self) -> bool {
        self.actions != ["no-op"]
    }
}
