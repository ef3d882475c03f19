//! What the table says of an argument. Nothing here has a default.

use itertools::Itertools;

use super::parse::{self, Parsed};
use super::settings::Settings;
use crate::sweep::model::Tags;

pub const WRONG_TYPE: &str = "The value has the wrong type.";

pub struct Argument {
    pub name: &'static str,
    pub shape: Shape,
    pub presence: Presence,
    /// The data source takes it too.
    pub is_selector: bool,
    /// A change to it repeats the checks of a create.
    pub is_checked: bool,
    /// Markdown. `{kinds}` stands for those that can be turned on, here and in a flag's help.
    pub description: &'static str,
    pub variable: Option<Variable>,
    pub flag: Option<Flag>,
    /// Checks one item and takes it in. A set grows, and a single value is replaced.
    pub add: fn(&mut Settings, &Item) -> Parsed<()>,
    /// The items that `add` would make these settings from.
    pub items: fn(&Settings) -> Vec<Item>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Shape {
    Text,
    Switch,
    Count,
    Set,
    /// Null elements are ignored, since a module's output is null for what it did not make.
    SetWithNulls,
    Map,
    Maps,
    /// A block with the one attribute `delete`.
    Timeouts,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Presence {
    Required,
    Optional,
    /// Where it is not given, it is found and stored.
    Found,
}

pub struct Variable {
    pub name: &'static str,
    pub effect: Effect,
    /// It binds every command and scope, guard or no guard.
    pub restricts: bool,
}

pub enum Effect {
    /// It is one item, which replaces a single value and joins a set.
    Adds,
    /// Its words replace the stored ones, which this clears.
    Replaces(fn(&mut Settings)),
    /// It switches the argument on for the one cluster that it names.
    NamesCluster,
}

pub struct Flag {
    pub long: &'static str,
    pub alias: Option<&'static str>,
    /// `None` for a switch.
    pub value_name: Option<&'static str>,
    pub heading: &'static str,
    pub help: &'static str,
    pub syntax: Syntax,
    pub applies_to: AppliesTo,
    /// A command to paste carries it.
    pub is_pasted: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Syntax {
    Word,
    /// Several, with commas between them.
    Words,
    Kinds,
    Pairs,
}

/// What a flag does to the scopes that a command finds.
#[derive(Clone, Copy, PartialEq)]
pub enum AppliesTo {
    /// It chooses among them.
    Selection,
    /// It says something of one cluster that would be wrong of any other.
    OneCluster,
    EveryCluster,
}

/// One value of an argument, or one element of it.
#[derive(Clone, Debug, PartialEq)]
pub enum Item {
    Text(String),
    Tags(Tags),
}

impl Item {
    pub fn on() -> Self {
        Self::Text(true.to_string())
    }

    pub fn text(&self) -> Parsed<&str> {
        match self {
            Self::Text(text) => Ok(text),
            Self::Tags(_) => Err(WRONG_TYPE.to_owned()),
        }
    }

    pub fn tags(&self) -> Parsed<&Tags> {
        match self {
            Self::Tags(tags) => Ok(tags),
            Self::Text(_) => Err(WRONG_TYPE.to_owned()),
        }
    }

    /// As the value of a flag.
    pub fn word(&self) -> String {
        match self {
            Self::Text(text) => text.clone(),
            Self::Tags(tags) => tags
                .iter()
                .map(|(key, value)| format!("{key}={value}"))
                .join(","),
        }
    }
}

impl Syntax {
    /// The inverse of [`Item::word`].
    pub fn read(self, word: &str) -> Parsed<Item> {
        let pairs = match self {
            Self::Word | Self::Words => return Ok(Item::Text(word.to_owned())),
            Self::Kinds => return Ok(Item::Text(parse::any_kind(word)?.plural())),
            Self::Pairs => word.split(','),
        };
        let mut tags = Tags::new();
        for pair in pairs {
            let (key, value) = pair.split_once('=').ok_or("write a tag as KEY=VALUE")?;
            if tags.insert(key.to_owned(), value.to_owned()).is_some() {
                return Err(
                    "a key is given twice; repeat the flag to match either value".to_owned(),
                );
            }
        }
        Ok(Item::Tags(tags))
    }
}
