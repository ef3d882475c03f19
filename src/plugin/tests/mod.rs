mod lifecycle;
mod transport;
mod values;

use tracing::Level;

use super::log::threshold;

#[test]
fn the_provider_log_level_wins_over_the_general_one() {
    assert_eq!(threshold("", ""), None);
    assert_eq!(threshold("", "INFO"), Some(Level::INFO));
    assert_eq!(threshold("", "json"), Some(Level::DEBUG));
    assert_eq!(threshold("off", "trace"), None);
    assert_eq!(threshold("debug", "error"), Some(Level::DEBUG));
}
