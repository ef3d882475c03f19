//! Small states, built once and written in either of Terraform's formats.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use crate::state::State;

pub const VPC: &str = "vpc-0a1";
pub const ACCOUNT: &str = "111122223333";
pub const REGION: &str = "eu-west-1";
pub const SECRET: &str = "hunter2-planted";

#[derive(Clone)]
pub struct Entry {
    pub module: String,
    pub mode: &'static str,
    pub resource_type: String,
    pub name: String,
    pub key: Value,
    pub deposed: Option<&'static str>,
    pub attributes: Value,
    pub dependencies: Vec<&'static str>,
}

/// `address` has no instance key of its own; add one with [`Entry::key`].
pub fn entry(address: &str, attributes: Value) -> Entry {
    let mut parts = address.rsplitn(3, '.');
    Entry {
        name: parts.next().unwrap().to_owned(),
        resource_type: parts.next().unwrap().to_owned(),
        module: parts.next().unwrap_or_default().to_owned(),
        mode: "managed",
        key: Value::Null,
        deposed: None,
        attributes,
        dependencies: Vec::new(),
    }
}

impl Entry {
    pub fn key(mut self, key: impl Into<Value>) -> Self {
        self.key = key.into();
        self
    }

    pub fn data(mut self) -> Self {
        self.mode = "data";
        self
    }

    pub fn deposed(mut self) -> Self {
        self.deposed = Some("00000001");
        self
    }

    pub fn with(mut self, name: &str, value: impl Into<Value>) -> Self {
        self.attributes[name] = value.into();
        self
    }

    pub fn after(mut self, dependencies: &[&'static str]) -> Self {
        self.dependencies.extend(dependencies);
        self
    }

    pub fn address(&self) -> String {
        let mode = if self.mode == "data" { "data" } else { "" };
        let parts = [&self.module, mode, &self.resource_type, &self.name];
        let parts: Vec<_> = parts.into_iter().filter(|part| !part.is_empty()).collect();
        match &self.key {
            Value::Null => parts.join("."),
            key => format!("{}[{key}]", parts.join(".")),
        }
    }
}

pub fn vpc() -> Entry {
    let arn = format!("arn:aws:ec2:{REGION}:999999999999:vpc/{VPC}");
    entry("module.vpc.aws_vpc.this", json!({"id": VPC, "arn": arn})).key(0)
}

pub fn subnet() -> Entry {
    let attributes = json!({"id": "subnet-0b1", "vpc_id": VPC});
    entry("module.vpc.aws_subnet.private", attributes).key(0)
}

pub fn group(address: &str, id: &str, owners: &[&str]) -> Entry {
    let tags: Value = owners
        .iter()
        .map(|name| (format!("kubernetes.io/cluster/{name}"), "owned"))
        .collect();
    let arn = format!("arn:aws:ec2:{REGION}:{ACCOUNT}:security-group/{id}");
    let attributes = json!({"id": id, "arn": arn, "vpc_id": VPC, "tags": tags});
    entry(address, attributes)
}

pub fn nodes() -> Entry {
    group("module.eks.aws_security_group.node", "sg-0c1", &["demo"]).key(0)
}

pub fn cluster_in(address: &str, name: &str, vpc_id: &str) -> Entry {
    let attributes = json!({
        "id": name,
        "name": name,
        "arn": format!("arn:aws:eks:{REGION}:{ACCOUNT}:cluster/{name}"),
        "certificate_authority": [{"data": SECRET}],
        "vpc_config": [{
            "vpc_id": vpc_id,
            "subnet_ids": ["subnet-0b1"],
            "security_group_ids": ["sg-0c2"],
            "cluster_security_group_id": "sg-0e1",
        }],
    });
    entry(address, attributes)
}

pub fn cluster() -> Entry {
    cluster_in("module.eks.aws_eks_cluster.this", "demo", VPC).key(0)
}

pub fn guard() -> Entry {
    let attributes = json!({
        "id": "demo",
        "vpc_id": VPC,
        "cluster_name": "demo",
        "security_group_ids": ["sg-0c1", null],
        "region": REGION,
        "account_id": ACCOUNT,
    });
    entry("cleanup_guard.eks", attributes)
}

/// The public VPC and EKS modules, with no guard.
pub fn stack() -> Vec<Entry> {
    let node_group = json!({"id": "demo:main", "cluster_name": "demo"});
    vec![
        vpc(),
        subnet(),
        nodes(),
        group("module.eks.aws_security_group.cluster", "sg-0c2", &[]).key(0),
        cluster(),
        entry(
            "module.eks.module.group[\"a\"].aws_eks_node_group.this",
            node_group,
        )
        .key(0),
        entry("random_string.key", json!({"id": SECRET, "result": SECRET})),
    ]
}

pub fn stack_with(extra: impl IntoIterator<Item = Entry>) -> Vec<Entry> {
    stack().into_iter().chain(extra).collect()
}

pub fn raw(entries: &[Entry]) -> Value {
    let mut blocks = BTreeMap::new();
    for entry in entries {
        let block = blocks
            .entry((&entry.module, entry.mode, &entry.resource_type, &entry.name))
            .or_insert_with(|| {
                json!({
                    "module": entry.module,
                    "mode": entry.mode,
                    "type": entry.resource_type,
                    "name": entry.name,
                    "instances": [],
                })
            });
        block["instances"].as_array_mut().unwrap().push(json!({
            "index_key": entry.key,
            "deposed": entry.deposed,
            "attributes": entry.attributes,
            "dependencies": entry.dependencies,
            "private": SECRET,
        }));
    }
    json!({
        "version": 4,
        "terraform_version": "1.9.0",
        "serial": 3,
        "lineage": "0",
        "outputs": {"cluster_name": {"value": "from-an-output"}, "key": {"value": SECRET}},
        "resources": blocks.into_values().collect::<Vec<_>>(),
    })
}

/// Each resource sits as many modules deep as its address says.
pub fn shown(entries: &[Entry]) -> Value {
    let mut root = json!({"resources": [], "child_modules": []});
    for entry in entries {
        let mut module = json!({"resources": [{
            "address": entry.address(),
            "mode": entry.mode,
            "type": entry.resource_type,
            "name": entry.name,
            "deposed_key": entry.deposed,
            "values": entry.attributes,
            "depends_on": entry.dependencies,
        }]});
        for _ in entry.module.matches("module.") {
            module = json!({"child_modules": [module]});
        }
        for (list, items) in module.as_object().unwrap() {
            root[list].as_array_mut().unwrap().push(items[0].clone());
        }
    }
    json!({"format_version": "1.0", "terraform_version": "1.9.0", "values": {"root_module": root}})
}

pub fn state(entries: &[Entry]) -> State {
    State::read(raw(entries).to_string().as_bytes(), "sample").unwrap()
}

pub fn utf16(text: &str, to_bytes: fn(u16) -> [u8; 2]) -> Vec<u8> {
    text.encode_utf16().flat_map(to_bytes).collect()
}

/// `text` in each encoding that people's shells write.
pub fn encodings(text: &str) -> Vec<Vec<u8>> {
    let marked = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    vec![
        text.into(),
        marked.clone().into(),
        utf16(&marked, u16::to_le_bytes),
        utf16(&marked, u16::to_be_bytes),
    ]
}

pub fn blocked_ids(log: impl std::io::Read, name: &str) -> anyhow::Result<Vec<String>> {
    Ok(crate::state::DestroyLog::read(log, name)?.blocked_ids)
}
