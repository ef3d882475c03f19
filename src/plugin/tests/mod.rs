mod lifecycle;
mod transport;
mod values;

use super::log::{Level, threshold};

#[test]
fn the_provider_log_level_wins_over_the_general_one() {
    assert_eq!(threshold("", ""), Level::Off);
    assert_eq!(threshold("", "INFO"), Level::Info);
    assert_eq!(threshold("", "json"), Level::Debug);
    assert_eq!(threshold("off", "trace"), Level::Off);
    assert_eq!(threshold("debug", "error"), Level::Debug);
}
