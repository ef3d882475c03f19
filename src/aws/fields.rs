//! The fields of AWS's replies, all of which the SDK takes to be optional.

use aws_smithy_types::DateTime;
use jiff::Timestamp;

pub fn timestamp(time: Option<&DateTime>) -> Option<Timestamp> {
    Timestamp::from_millisecond(time?.to_millis().ok()?).ok()
}

pub fn text(field: Option<&str>) -> String {
    field.unwrap_or_default().to_owned()
}

/// An id that is absent or blank makes its whole reply unusable.
pub fn id(field: Option<&str>) -> Option<String> {
    field.filter(|id| !id.trim().is_empty()).map(str::to_owned)
}
