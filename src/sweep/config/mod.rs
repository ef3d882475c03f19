//! What the user asked for: the guard's arguments, and the variables that override them.

pub mod argument;
pub mod narrowing;
pub mod parse;
pub mod settings;
pub mod stored;
pub mod table;
pub mod variables;
