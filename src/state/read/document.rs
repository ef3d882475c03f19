//! The three JSON documents: raw state, `show -json` of state, and `show -json` of a plan.
//!
//! Keys may come in any order, since tools such as `jq -S` sort them.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::marker::PhantomData;
use std::sync::Arc;

use anyhow::{Result, bail};
use itertools::{Itertools, chain};
use serde::Deserialize;
use serde::de::{self, Deserializer, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde_json::Value;

use super::Attributes;
use super::change::{Actions, Change};
use super::configuration::Configuration;
use crate::state::address::{self, InstanceKey};
use crate::state::resource::Resource;

pub enum Format {
    State,
    Plan,
}

#[derive(Default)]
pub struct Document {
    /// For a plan, those of the state that it starts from.
    pub resources: Vec<Resource>,
    pub changes: Vec<Change>,
    pub changes_outputs: bool,
    pub errored: bool,
    pub configuration: Configuration,
    pub variables: Value,
    version: Value,
    format_version: Value,
    keys: BTreeSet<String>,
}

impl Document {
    fn has_any(&self, keys: &[&str]) -> bool {
        keys.iter().any(|key| self.keys.contains(*key))
    }

    /// Whether the keys read so far, perhaps not all, show that Terraform wrote this.
    pub fn is_terraforms(&self) -> bool {
        self.has_any(&["terraform_version", "format_version", "lineage"])
    }

    /// `None` for JSON of some other kind, such as a log line.
    pub fn format(&self) -> Result<Option<Format>> {
        if self.has_any(&["encrypted_data"]) {
            bail!(
                "it is encrypted by OpenTofu; decrypt it where its key is configured: \
                 `tofu state pull | terraform-provider-cleanup scan --state -`"
            );
        }
        if let Some(version) = self.format_version.as_str() {
            return self.shown_format(version);
        }
        let is_state = self.has_any(&["lineage", "serial", "resources", "modules", "backend"]);
        match self.version.as_u64().filter(|_| is_state) {
            None => Ok(None),
            Some(4) => Ok(Some(Format::State)),
            Some(..4) if self.has_any(&["backend"]) => bail!(
                "it holds the backend's settings (`.terraform/terraform.tfstate`), not state; \
                 give the output of `terraform state pull`"
            ),
            Some(version @ ..4) => bail!(
                "it is version {version} state, from Terraform 0.11 or older; \
                 `terraform state pull` of a newer Terraform prints it as version 4"
            ),
            Some(version) => bail!(
                "it is version {version} state, and only version 4 is known; \
                 give the output of `terraform show -json`"
            ),
        }
    }

    fn shown_format(&self, version: &str) -> Result<Option<Format>> {
        // With nothing in state, `show -json` prints little more than its version.
        let is_bare = self
            .keys
            .iter()
            .all(|key| ["format_version", "terraform_version", "checks"].contains(&key.as_str()));
        let format = if self.has_any(&["planned_values", "resource_changes", "prior_state"]) {
            Format::Plan
        } else if is_bare || self.has_any(&["values"]) {
            Format::State
        } else {
            return Ok(None);
        };
        if !version.starts_with("0.") && !version.starts_with("1.") {
            bail!("its `format_version` is newer than 1.x; upgrade terraform-provider-cleanup");
        }
        Ok(Some(format))
    }
}

impl<'de> Visitor<'de> for &mut Document {
    type Value = ();

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("state or a plan")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<(), A::Error> {
        while let Some(key) = map.next_key::<String>()? {
            let is_repeat = !self.keys.insert(key.clone());
            match key.as_str() {
                _ if is_repeat && self.is_terraforms() => {
                    return Err(de::Error::custom("repeated key"));
                }
                "version" => self.version = map.next_value()?,
                "format_version" => self.format_version = map.next_value()?,
                "errored" => self.errored = map.next_value::<Value>()? == true,
                "resources" => {
                    let list: Option<Folded<RawResource, Vec<Resource>>> = map.next_value()?;
                    self.add(list.unwrap_or_default().0);
                }
                "values" => self.add_shown(map.next_value()?),
                "prior_state" => {
                    let state: Option<ShownState> = map.next_value()?;
                    self.add_shown(state.and_then(|state| state.values));
                }
                "resource_changes" => {
                    self.changes = map.next_value::<Option<_>>()?.unwrap_or_default();
                }
                "configuration" => {
                    self.configuration = map.next_value::<Option<_>>()?.unwrap_or_default()
                }
                "variables" => self.variables = map.next_value()?,
                "output_changes" => {
                    let outputs: Option<BTreeMap<String, Actions>> = map.next_value()?;
                    let outputs = outputs.unwrap_or_default();
                    self.changes_outputs = outputs.values().any(Actions::has_effect);
                }
                _ => drop(map.next_value::<IgnoredAny>()?),
            }
        }
        Ok(())
    }
}

impl Document {
    fn add(&mut self, resources: Vec<Resource>) {
        if self.resources.is_empty() {
            self.resources = resources;
        } else {
            self.resources.extend(resources);
        }
    }

    fn add_shown(&mut self, values: Option<ShownValues>) {
        let mut modules = Vec::from_iter(values.and_then(|values| values.root_module));
        while let Some(module) = modules.pop() {
            self.add(module.resources.0);
            modules.extend(module.child_modules);
        }
    }
}

/// A JSON list whose items are folded into `Sum` one at a time, so that it is never held whole.
struct Folded<Item, Sum>(Sum, PhantomData<Item>);

trait FoldInto<Sum> {
    fn fold_into(self, sum: &mut Sum);
}

impl<Item, Sum: Default> Default for Folded<Item, Sum> {
    fn default() -> Self {
        Self(Sum::default(), PhantomData)
    }
}

impl<'de, Item: Deserialize<'de> + FoldInto<Sum>, Sum: Default> Deserialize<'de>
    for Folded<Item, Sum>
{
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_seq(Self::default())
    }
}

impl<'de, Item: Deserialize<'de> + FoldInto<Sum>, Sum> Visitor<'de> for Folded<Item, Sum> {
    type Value = Self;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("a list")
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut items: A) -> Result<Self, A::Error> {
        while let Some(item) = items.next_element::<Item>()? {
            item.fold_into(&mut self.0);
        }
        Ok(self)
    }
}

#[derive(Deserialize, PartialEq)]
#[serde(rename_all = "lowercase")]
enum Mode {
    Managed,
    Data,
    Ephemeral,
}

#[derive(Deserialize)]
struct RawResource {
    module: Option<String>,
    mode: Mode,
    #[serde(rename = "type")]
    resource_type: String,
    name: String,
    provider: Option<String>,
    #[serde(default)]
    instances: Folded<RawInstance, Instances>,
}

#[derive(Deserialize)]
struct RawInstance {
    index_key: Option<InstanceKey>,
    schema_version: Option<i64>,
    deposed: Option<String>,
    /// Where the provider has `for_each`, as OpenTofu allows, it is here and not on the block.
    provider: Option<String>,
    /// Objects last written by Terraform 0.11 have the flat form.
    #[serde(alias = "attributes_flat")]
    attributes: Option<Attributes>,
    dependencies: Option<Vec<String>>,
}

#[derive(Default)]
struct Instances {
    objects: Vec<RawInstance>,
    /// Each instance repeats those of its block.
    dependencies: BTreeSet<String>,
}

impl FoldInto<Instances> for RawInstance {
    fn fold_into(mut self, sum: &mut Instances) {
        sum.dependencies
            .extend(self.dependencies.take().unwrap_or_default());
        self.attributes.get_or_insert_default().schema_version = self.schema_version.unwrap_or(0);
        sum.objects.push(self);
    }
}

impl FoldInto<Vec<Resource>> for RawResource {
    fn fold_into(self, resources: &mut Vec<Resource>) {
        let module = self.module.as_deref().filter(|module| !module.is_empty());
        let mode = (self.mode != Mode::Managed).then_some("data");
        let block = chain!(module, mode, [&*self.resource_type, &self.name]).join(".");
        if self.mode != Mode::Managed {
            let objects = self.instances.0.objects.iter();
            return resources.extend(objects.filter_map(|it| {
                Resource::lookup(block.clone(), &self.resource_type, it.attributes.as_ref()?)
            }));
        }
        let dependencies = Arc::new(self.instances.0.dependencies);
        for instance in self.instances.0.objects {
            resources.push(Resource::new(
                address::of_instance(&block, instance.index_key.as_ref()),
                instance.deposed,
                &self.resource_type,
                instance.provider.as_deref().or(self.provider.as_deref()),
                &instance.attributes.unwrap_or_default(),
                &dependencies,
            ));
        }
    }
}

#[derive(Deserialize)]
struct ShownState {
    values: Option<ShownValues>,
}

#[derive(Deserialize)]
struct ShownValues {
    root_module: Option<ShownModule>,
}

#[derive(Deserialize)]
struct ShownModule {
    #[serde(default)]
    resources: Folded<ShownResource, Vec<Resource>>,
    #[serde(default)]
    child_modules: Vec<ShownModule>,
}

#[derive(Deserialize)]
struct ShownResource {
    address: String,
    mode: Mode,
    #[serde(rename = "type")]
    resource_type: String,
    deposed_key: Option<String>,
    schema_version: Option<i64>,
    values: Option<Attributes>,
    depends_on: Option<BTreeSet<String>>,
}

impl FoldInto<Vec<Resource>> for ShownResource {
    fn fold_into(self, resources: &mut Vec<Resource>) {
        let mut attributes = self.values.unwrap_or_default();
        if self.mode == Mode::Managed {
            attributes.schema_version = self.schema_version.unwrap_or(0);
            resources.push(Resource::new(
                self.address,
                self.deposed_key,
                &self.resource_type,
                None,
                &attributes,
                &Arc::new(self.depends_on.unwrap_or_default()),
            ));
        } else {
            let lookup = Resource::lookup(self.address, &self.resource_type, &attributes);
            resources.extend(lookup);
        }
    }
}
