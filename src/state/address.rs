//! Resource addresses, such as `module.eks["a.b"].aws_security_group.node[0]`.

use std::fmt::Write;

use serde::Deserialize;

/// The `count` or `for_each` key of an instance.
#[derive(Deserialize)]
#[serde(untagged)]
pub enum InstanceKey {
    Count(u64),
    ForEach(String),
}

/// The address of one instance of `resource`, spelt as Terraform spells it.
pub fn of_instance(resource: &str, key: Option<&InstanceKey>) -> String {
    match key {
        None => resource.to_owned(),
        Some(InstanceKey::Count(index)) => format!("{resource}[{index}]"),
        Some(InstanceKey::ForEach(key)) => format!("{resource}[{}]", quoted(key)),
    }
}

/// `text` as an HCL string with no interpolation in it.
pub fn quoted(text: &str) -> String {
    let mut quoted = String::from('"');
    let mut characters = text.chars().peekable();
    while let Some(character) = characters.next() {
        match character {
            '\n' => quoted.push_str("\\n"),
            '\r' => quoted.push_str("\\r"),
            '\t' => quoted.push_str("\\t"),
            '"' | '\\' => quoted.extend(['\\', character]),
            '$' | '%' if characters.peek() == Some(&'{') => quoted.extend([character, character]),
            _ if character != ' ' && (character.is_control() || character.is_whitespace()) => {
                let _infallible = write!(quoted, "\\u{:04x}", u32::from(character));
            }
            _ => quoted.push(character),
        }
    }
    quoted.push('"');
    quoted
}

/// An address in parts. Each part keeps its instance key.
pub struct Address<'a> {
    /// The module calls from the root down, without the word `module`.
    pub modules: Vec<&'a str>,
    pub is_data: bool,
    pub resource_type: &'a str,
    pub name: &'a str,
}

impl<'a> Address<'a> {
    pub fn parse(address: &'a str) -> Self {
        let (mut in_string, mut escaped) = (false, false);
        let parts: Vec<_> = address
            .split(|character| {
                match character {
                    _ if escaped => escaped = false,
                    '\\' => escaped = true,
                    '"' => in_string = !in_string,
                    _ => {}
                }
                character == '.' && !in_string
            })
            .collect();
        let (calls, resource_type, name) = match parts.as_slice() {
            [calls @ .., resource_type, name] => (calls, *resource_type, *name),
            _ => (&[][..], "", address),
        };
        Self {
            is_data: calls.len() % 2 == 1,
            modules: calls.iter().skip(1).step_by(2).copied().collect(),
            resource_type,
            name,
        }
    }
}

pub fn without_key(part: &str) -> &str {
    part.split_once('[').map_or(part, |(name, _)| name)
}

/// The address with no instance keys, which is how state records dependencies.
pub fn block_of(address: &str) -> String {
    let address = Address::parse(address);
    let mut parts = Vec::new();
    for call in &address.modules {
        parts.extend(["module", without_key(call)]);
    }
    parts.extend(address.is_data.then_some("data"));
    parts.extend([address.resource_type, without_key(address.name)]);
    parts.join(".")
}
