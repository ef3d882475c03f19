//! Sorts AWS's error codes into `ErrorKind`s.

use std::error::Error;
use std::fmt;
use std::sync::Arc;

use aws_credential_types::provider::error::CredentialsError;
use aws_smithy_runtime_api::client::orchestrator::HttpResponse;
use aws_smithy_runtime_api::client::result::SdkError;
use aws_smithy_types::error::metadata::ProvideErrorMetadata;
use aws_types::request_id::RequestId;

use super::secrets;
use crate::sweep::cloud::api::Page;
use crate::sweep::model::{ApiCall, CloudError, CloudResult, ErrorKind, Object, Query};

pub trait Classify<T> {
    fn classify(self, api_call: ApiCall) -> CloudResult<T>;
}

impl<T, E: Error + ProvideErrorMetadata + 'static> Classify<T>
    for Result<T, SdkError<E, HttpResponse>>
{
    fn classify(self, api_call: ApiCall) -> CloudResult<T> {
        self.map_err(|error| {
            let kind = kind(Some(api_call), &error);
            CloudError {
                api_call,
                kind,
                message: in_aws_words(&error),
            }
        })
    }
}

/// A transient failure to renew credentials.
#[derive(Debug)]
pub struct TransientRenewal(pub String);

impl fmt::Display for TransientRenewal {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}

impl Error for TransientRenewal {}

/// `api_call` is `None` for STS.
pub fn kind<E: Error + ProvideErrorMetadata + 'static>(
    api_call: Option<ApiCall>,
    error: &SdkError<E, HttpResponse>,
) -> ErrorKind {
    let status = error.raw_response().map(|it| it.status().as_u16());
    if let Some(code) = error.code() {
        return by_code(api_call, code, error.message().unwrap_or_default())
            .unwrap_or_else(|| by_status(status));
    }
    let is_transient = causes(error).any(|it| it.is::<TransientRenewal>());
    match causes(error).find_map(|cause| cause.downcast_ref()) {
        Some(CredentialsError::ProviderTimedOut(_)) => ErrorKind::Transient,
        Some(_) if !is_transient => ErrorKind::Credentials,
        None if matches!(error, SdkError::ConstructionFailure(_)) => ErrorKind::Other,
        _ if status == Some(429) => ErrorKind::Throttled,
        // A reply with no error code did not come from AWS, whatever its status. It may be a proxy's error page.
        _ => ErrorKind::Transient,
    }
}

/// AWS's code, words and request id where it answered, and otherwise why it did not. The SDK's own
/// rendering dumps the raw response, which may hold credentials.
pub fn in_aws_words<E: Error + ProvideErrorMetadata + 'static>(
    error: &SdkError<E, HttpResponse>,
) -> String {
    let Some(code) = error.code() else {
        let cause = causes(error)
            .last()
            .map_or_else(|| error.to_string(), ToString::to_string);
        return match error.raw_response().map(HttpResponse::status) {
            Some(status) if status.is_success() => format!("HTTP {status}: {cause}"),
            Some(status) => format!("HTTP {status}: the reply is not AWS's"),
            None => cause,
        };
    };
    let message = secrets::hidden_in(without_encoded_details(error.message().unwrap_or_default()));
    let mut words = format!("{code}: {message}");
    words.extend(
        error
            .meta()
            .request_id()
            .map(|id| format!(" [request {id}]")),
    );
    if code == "RequestExpired"
        || ["Signature expired", "Signature not yet current"]
            .iter()
            .any(|it| message.contains(it))
    {
        words.push_str("; check this machine's clock");
    }
    words
}

fn causes<'a>(error: &'a (dyn Error + 'static)) -> impl Iterator<Item = &'a (dyn Error + 'static)> {
    std::iter::successors(error.source(), |cause| (*cause).source())
}

/// A listing with an item that cannot be read is a failed one, never a shorter one.
pub fn page<T>(
    api_call: ApiCall,
    items: impl Iterator<Item = Option<T>>,
    next: Option<&str>,
) -> CloudResult<Page<T>> {
    let items = required(api_call, items.collect())?;
    Ok(Page {
        items,
        next: next.map(str::to_owned),
    })
}

pub type Listed = CloudResult<Page<Object>>;

/// One page of a listing. `wrap` is the kind's variant of [`Object`].
pub fn objects<T>(
    query: &Query,
    items: impl Iterator<Item = Option<T>>,
    wrap: fn(Arc<T>) -> Object,
    next: Option<&str>,
) -> Listed {
    Ok(page(query.api_call, items, next)?.map(|it| wrap(Arc::new(it))))
}

pub fn required<T>(api_call: ApiCall, field: Option<T>) -> CloudResult<T> {
    field.ok_or_else(|| CloudError {
        api_call,
        kind: ErrorKind::Other,
        message: "the reply lacks a field that AWS always sends".to_owned(),
    })
}

/// The error for one item that a successful call lists as unsuccessful.
pub fn refused_item(api_call: ApiCall, code: Option<&str>, message: Option<&str>) -> CloudError {
    let (code, message) = (code.unwrap_or_default(), message.unwrap_or_default());
    CloudError {
        api_call,
        kind: by_code(Some(api_call), code, message).unwrap_or(ErrorKind::Other),
        message: format!("{code}: {message}"),
    }
}

fn by_code(api_call: Option<ApiCall>, code: &str, message: &str) -> Option<ErrorKind> {
    let says = |words: &str| message.to_ascii_lowercase().contains(words);
    Some(match code {
        "RequestLimitExceeded"
        | "Throttling"
        | "ThrottlingException"
        | "TooManyRequestsException"
        | "RequestThrottled"
        | "DependencyThrottle" => ErrorKind::Throttled,
        "LoadBalancerNotFound"
        | "TargetGroupNotFound"
        | "NoSuchEntity"
        | "NatGatewayNotFound"
        | "Gateway.NotAttached"
        | "ClusterNotFoundException"
        | "ResourceNotFoundException" => ErrorKind::NotFound,
        "ClientException" if says("no cluster found for name") => ErrorKind::NotFound,
        _ if code.ends_with(".NotFound") || code.ends_with(".NotFoundException") => {
            ErrorKind::NotFound
        }
        "DependencyViolation"
        | "ResourceInUse"
        | "ResourceInUseException"
        | "VolumeInUse"
        | "DeleteConflict"
        | "IncorrectState"
        | "IncorrectInstanceState" => ErrorKind::Busy,
        "InvalidParameterValue" if says("currently in use") => ErrorKind::Busy,
        _ if code.ends_with(".InUse") => ErrorKind::Busy,
        "OperationNotPermitted" if says("deletion protection") || says("disableapi") => {
            ErrorKind::Protected
        }
        "UnauthorizedOperation"
        | "AccessDenied"
        | "AccessDeniedException"
        | "UnmodifiableEntity" => ErrorKind::Denied,
        // EC2 also answers so for an interface or an address that a service has not yet let go of.
        "AuthFailure"
            if matches!(
                api_call,
                Some(ApiCall::DeleteInterface | ApiCall::ReleaseAddress)
            ) && says("permission") =>
        {
            ErrorKind::Busy
        }
        "AuthFailure"
        | "RequestExpired"
        | "ExpiredToken"
        | "ExpiredTokenException"
        | "InvalidClientTokenId"
        | "UnrecognizedClientException"
        | "SignatureDoesNotMatch"
        | "InvalidSignatureException" => ErrorKind::Credentials,
        "InvalidPaginationToken" | "RequestTimeout" | "IDPCommunicationError" => {
            ErrorKind::Transient
        }
        _ => return None,
    })
}

/// For a code that is not known. A 404 alone is never "not found".
fn by_status(status: Option<u16>) -> ErrorKind {
    match status {
        Some(429) => ErrorKind::Throttled,
        Some(401 | 403) => ErrorKind::Denied,
        Some(300..=499) => ErrorKind::Other,
        _ => ErrorKind::Transient,
    }
}

/// EC2 appends a page of base64 to each denial.
fn without_encoded_details(message: &str) -> &str {
    message
        .split_once(" Encoded authorization failure message")
        .map_or(message, |(plain, _)| plain)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn documented_codes_are_sorted_by_what_the_engine_should_do() {
        use ErrorKind::*;
        let no_permission = "You do not have permission to access the specified resource.";
        for (api_call, code, message, kind) in [
            (
                ApiCall::DescribeCluster,
                "ResourceNotFoundException",
                "",
                Some(NotFound),
            ),
            (
                ApiCall::DescribeCluster,
                "ClientException",
                "No cluster found for name: x.",
                Some(NotFound),
            ),
            (
                ApiCall::DescribeCluster,
                "ClientException",
                "Something else",
                None,
            ),
            (
                ApiCall::DeleteInterface,
                "InvalidNetworkInterfaceID.NotFound",
                "",
                Some(NotFound),
            ),
            (
                ApiCall::DeleteInterface,
                "InvalidParameterValue",
                "Network interface 'eni-x' is currently in use.",
                Some(Busy),
            ),
            (
                ApiCall::DeleteInterface,
                "InvalidParameterValue",
                "Invalid id",
                None,
            ),
            (
                ApiCall::DeleteInterface,
                "InvalidNetworkInterface.InUse",
                "",
                Some(Busy),
            ),
            (
                ApiCall::DeleteInterface,
                "AuthFailure",
                no_permission,
                Some(Busy),
            ),
            (
                ApiCall::DescribeInterfaces,
                "AuthFailure",
                "AWS was not able to validate the credentials",
                Some(Credentials),
            ),
            (
                ApiCall::DescribeInterfaces,
                "RequestExpired",
                "",
                Some(Credentials),
            ),
            (
                ApiCall::DescribeInterfaces,
                "RequestLimitExceeded",
                "",
                Some(Throttled),
            ),
            (
                ApiCall::DescribeClassicBalancers,
                "DependencyThrottle",
                "",
                Some(Throttled),
            ),
            (ApiCall::DeleteGroup, "DependencyViolation", "", Some(Busy)),
            (
                ApiCall::DeleteBalancer,
                "OperationNotPermitted",
                "… because deletion protection is enabled",
                Some(Protected),
            ),
            (
                ApiCall::TerminateInstance,
                "OperationNotPermitted",
                "Modify its 'disableApiTermination' attribute",
                Some(Protected),
            ),
            (
                ApiCall::DeleteInterface,
                "OperationNotPermitted",
                "You are not allowed to manage 'ela-attach' attachments.",
                None,
            ),
            (
                ApiCall::DeleteInstanceProfile,
                "DeleteConflict",
                "",
                Some(Busy),
            ),
        ] {
            assert_eq!(
                by_code(Some(api_call), code, message),
                kind,
                "{code}: {message}"
            );
        }
    }

    #[test]
    fn a_404_with_no_known_code_does_not_mean_that_the_cluster_is_gone() {
        assert_eq!(by_status(Some(404)), ErrorKind::Other);
    }

    #[test]
    fn an_unreadable_item_fails_its_listing() {
        assert!(
            page(
                ApiCall::DescribeInterfaces,
                [Some(1), None].into_iter(),
                None
            )
            .is_err()
        );
    }
}
