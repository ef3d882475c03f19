//! Adapts the help of a flag that several commands share.

use clap::Arg;

/// Adds a sentence to the flag's help.
pub fn extended(flag: Arg, sentence: &str) -> Arg {
    let help = flag.get_help().map(ToString::to_string).unwrap_or_default();
    flag.help(format!("{help}. {sentence}"))
}
