//! What the user asked for: the guard's arguments, and the variables that override them.

pub mod settings;
pub mod variables;
