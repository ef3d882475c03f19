//! Ages and costs, as the tables of a whole account show them.

use std::time::Duration;

pub(super) fn cost_cell(cents: u64, has_unpriced: bool) -> String {
    match (cents / 100, has_unpriced) {
        (0, false) if cents > 0 => "<1".to_owned(),
        (0, true) => "?".to_owned(),
        (0, false) => "-".to_owned(),
        (dollars, true) => format!("{dollars}+"),
        (dollars, false) => dollars.to_string(),
    }
}

pub(super) fn age(age: Duration) -> String {
    match age.as_secs() / 60 {
        minutes @ 0..120 => format!("{minutes}m"),
        minutes @ 120..2880 => format!("{}h", minutes / 60),
        minutes => format!("{}d", minutes / 1440),
    }
}
