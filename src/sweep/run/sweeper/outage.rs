//! How long a sweep goes on while its looks fail.

use std::time::Duration;

use tokio::time::Instant;

use crate::sweep::model::{CloudError, ErrorKind};

const LONGEST_OUTAGE: Duration = Duration::from_secs(10 * 60);
/// An unrecognized error is seldom transient.
const LONGEST_UNKNOWN_ERROR: Duration = Duration::from_secs(5);

/// The latest error, and since when every look has failed with one of its kind.
#[derive(Default)]
pub struct Outage(Option<(CloudError, Instant)>);

impl Outage {
    pub fn is_hopeless_after(&mut self, error: &CloudError) -> bool {
        let patience = match error.kind {
            ErrorKind::Denied | ErrorKind::Credentials => Duration::ZERO,
            ErrorKind::Throttled => Duration::MAX,
            ErrorKind::Transient => LONGEST_OUTAGE,
            ErrorKind::NotFound | ErrorKind::Busy | ErrorKind::Protected | ErrorKind::Other => {
                LONGEST_UNKNOWN_ERROR
            }
        };
        let same = self.0.take().filter(|(last, _)| last.kind == error.kind);
        let since = same.map_or_else(Instant::now, |(_, since)| since);
        self.0 = Some((error.clone(), since));
        since.elapsed() >= patience
    }

    /// Returns the latest error, if there was an outage.
    pub fn end(&mut self) -> Option<CloudError> {
        self.0.take().map(|(error, _)| error)
    }
}
