//! Builds EC2's Describe requests. They pass ids as filters, so that one unknown id does not fail the call.

use aws_sdk_ec2::types::Filter;

use crate::sweep::model::{By, Kind, Query, Values};

pub const PAGE: i32 = 1000;

/// Sends one page's request. The SDK's builders share these methods, but no trait.
macro_rules! send {
    ($request:expr, $query:expr, $id_name:expr, $size:expr, $token:expr) => {
        $request
            .set_filters(super::request::filters($query, $id_name))
            .max_results($size)
            .set_next_token($token)
            .send()
            .await
            .classify($query.api_call)?
    };
}
pub(super) use send;

/// `id_name` is the filter for the listed kind's own id.
pub fn filters(query: &Query, id_name: &str) -> Option<Vec<Filter>> {
    let filter = query.filter.as_ref()?;
    let name = match filter.by {
        By::Vpc if matches!(query.kind, Kind::InternetGateway | Kind::VpnGateway) => {
            "attachment.vpc-id"
        }
        By::Vpc => "vpc-id",
        By::Id | By::Balancer => id_name,
        By::TagKey => "tag-key",
        By::Group => "group-id",
        By::ProfileArn => "iam-instance-profile.arn",
        By::KeyName => "key-name",
    };
    Some(vec![literal_filter(name, &filter.values)])
}

fn literal_filter(name: &str, values: &Values) -> Filter {
    let escape = |value: &String| {
        value
            .replace('\\', r"\\")
            .replace('*', r"\*")
            .replace('?', r"\?")
    };
    Filter::builder()
        .name(name)
        .set_values(Some(values.as_slice().iter().map(escape).collect()))
        .build()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn wildcards_in_a_filter_are_plain_characters() {
        let values = Values::batches([r"run*\?"], 1).remove(0);
        assert_eq!(literal_filter("tag-key", &values).values(), [r"run\*\\\?"]);
    }
}
