//! The ids or filter values of one request.

/// One or more values, none blank. AWS reads an empty list as "everything".
#[derive(Clone, Debug, PartialEq)]
pub struct Values(Vec<String>);

impl Values {
    /// EC2 takes 200 filter values in a call.
    pub const PER_FILTER: usize = 200;
    /// Both ELB APIs describe the tags of 20 resources in a call.
    pub const PER_TAG_CALL: usize = 20;
    /// Auto Scaling takes five values in a filter.
    pub const PER_SCALING_FILTER: usize = 5;

    pub const PER_REVOCATION: usize = 100;
    pub const PER_ENDPOINT_DELETION: usize = 25;

    /// No values give no batch, and so no call.
    pub fn batches<S: AsRef<str>>(values: impl IntoIterator<Item = S>, size: usize) -> Vec<Self> {
        let values = values.into_iter().map(|value| value.as_ref().to_owned());
        let values: Vec<String> = values.filter(|value| !value.trim().is_empty()).collect();
        values
            .chunks(size.max(1))
            .map(|batch| Self(batch.to_vec()))
            .collect()
    }

    pub fn as_slice(&self) -> &[String] {
        &self.0
    }
}
