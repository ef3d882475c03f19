//! The fields of AWS's replies, all of which the SDK takes to be optional.

use aws_smithy_types::DateTime;
use jiff::Timestamp;

pub fn timestamp(time: Option<&DateTime>) -> Option<Timestamp> {
    Timestamp::from_millisecond(time?.to_millis().ok()?).ok()
}

/// A string, or one of the SDK's enums as AWS spells it.
pub fn text(field: Option<impl AsRef<str>>) -> String {
    field.map(|it| it.as_ref().to_owned()).unwrap_or_default()
}

/// An id that is absent or blank makes its whole reply unusable.
pub fn id(field: Option<&str>) -> Option<String> {
    field.filter(|id| !id.trim().is_empty()).map(str::to_owned)
}
