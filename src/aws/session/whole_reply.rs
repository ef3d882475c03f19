//! Rejects truncated replies. One with no Content-Length ends when its connection does, and the SDK parses what came as
//! if it were all, so a cut listing would pass for a shorter one.

use aws_smithy_runtime_api::box_error::BoxError;
use aws_smithy_runtime_api::client::interceptors::Intercept;
use aws_smithy_runtime_api::client::interceptors::context::AfterDeserializationInterceptorContextRef;
use aws_smithy_runtime_api::client::runtime_components::RuntimeComponents;
use aws_smithy_types::config_bag::ConfigBag;
use serde::de::IgnoredAny;
use xmlparser::{ElementEnd, Token, Tokenizer};

#[derive(Debug)]
pub enum WholeReply {
    Xml,
    Json,
}

impl Intercept for WholeReply {
    fn name(&self) -> &'static str {
        "WholeReply"
    }

    fn read_after_deserialization(
        &self,
        context: &AfterDeserializationInterceptorContextRef<'_>,
        _: &RuntimeComponents,
        _: &mut ConfigBag,
    ) -> Result<(), BoxError> {
        let response = context.response();
        let body = response.body().bytes().unwrap_or_default();
        if response.status().is_success() && !self.accepts(body) {
            return Err("the reply was cut short, or is not AWS's".into());
        }
        Ok(())
    }
}

impl WholeReply {
    fn accepts(&self, body: &[u8]) -> bool {
        match self {
            Self::Xml => ends(&String::from_utf8_lossy(body)),
            Self::Json => serde_json::from_slice::<IgnoredAny>(body).is_ok(),
        }
    }
}

/// Whether the XML's root is a `…Response` element that is closed.
fn ends(xml: &str) -> bool {
    let mut depth = 0_usize;
    for token in Tokenizer::from(xml).map_while(Result::ok) {
        match token {
            Token::ElementStart { local, .. } if depth == 0 && !local.ends_with("Response") => {
                return false;
            }
            Token::ElementStart { .. } => depth += 1,
            Token::ElementEnd {
                end: ElementEnd::Close(..) | ElementEnd::Empty,
                ..
            } => match depth {
                0 | 1 => return depth == 1,
                _ => depth -= 1,
            },
            _ => {}
        }
    }
    false
}

#[cfg(test)]
mod tests {
    use super::WholeReply;

    #[test]
    fn no_beginning_of_a_reply_is_a_whole_one() {
        let xml = r#"<?xml version="1.0"?><ListResponse xmlns="x"><set><item>a</item><item/></set></ListResponse>"#;
        for (format, whole) in [
            (WholeReply::Xml, xml),
            (WholeReply::Json, r#"{"nodegroups": ["a"]}"#),
        ] {
            assert!(format.accepts(format!("{whole}\n").as_bytes()));
            for cut in 0..whole.len() {
                assert!(!format.accepts(&whole.as_bytes()[..cut]), "{cut}");
            }
            assert!(!format.accepts(b"<html><body>Sign in</body></html>"));
        }
    }
}
