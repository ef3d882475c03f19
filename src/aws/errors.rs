//! The one place where AWS's error codes are sorted.

use std::error::Error;

use aws_credential_types::provider::error::CredentialsError;
use aws_smithy_runtime_api::client::orchestrator::HttpResponse;
use aws_smithy_runtime_api::client::result::SdkError;
use aws_smithy_types::error::metadata::ProvideErrorMetadata;

use crate::sweep::cloud::api::Page;
use crate::sweep::model::{ApiCall, CloudError, CloudResult, ErrorKind};

pub trait Classify<T> {
    fn classify(self, api_call: ApiCall) -> CloudResult<T>;
}

impl<T, E: Error + ProvideErrorMetadata + 'static> Classify<T>
    for Result<T, SdkError<E, HttpResponse>>
{
    fn classify(self, api_call: ApiCall) -> CloudResult<T> {
        self.map_err(|error| {
            let status = error
                .raw_response()
                .map(|response| response.status().as_u16());
            if let Some(code) = error.code() {
                let message = without_encoded_details(error.message().unwrap_or_default());
                let kind = by_code(api_call, code, message).unwrap_or_else(|| by_status(status));
                return CloudError {
                    api_call,
                    kind,
                    message: format!("{code}: {message}"),
                };
            }
            let causes: Vec<_> =
                std::iter::successors(error.source(), |cause| (*cause).source()).collect();
            let kind = match causes.iter().find_map(|cause| cause.downcast_ref()) {
                Some(CredentialsError::ProviderTimedOut(_)) => ErrorKind::Transient,
                Some(_) => ErrorKind::Credentials,
                None if matches!(error, SdkError::ConstructionFailure(_)) => ErrorKind::Other,
                None => by_status(status),
            };
            let cause = causes
                .last()
                .map_or_else(|| error.to_string(), ToString::to_string);
            let message =
                status.map_or_else(|| cause.clone(), |status| format!("HTTP {status}: {cause}"));
            CloudError {
                api_call,
                kind,
                message,
            }
        })
    }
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

pub fn required<T>(api_call: ApiCall, field: Option<T>) -> CloudResult<T> {
    field.ok_or_else(|| CloudError {
        api_call,
        kind: ErrorKind::Other,
        message: "the reply lacks a field that AWS always sends".to_owned(),
    })
}

fn by_code(api_call: ApiCall, code: &str, message: &str) -> Option<ErrorKind> {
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
        "OperationNotPermitted" if says("deletion protection") || says("disableapitermination") => {
            ErrorKind::Protected
        }
        "UnauthorizedOperation"
        | "AccessDenied"
        | "AccessDeniedException"
        | "UnmodifiableEntity" => ErrorKind::Denied,
        // EC2 also answers so for an interface that a service owns.
        "AuthFailure" if api_call == ApiCall::DeleteInterface && says("permission") => {
            ErrorKind::Denied
        }
        "AuthFailure"
        | "RequestExpired"
        | "ExpiredToken"
        | "ExpiredTokenException"
        | "InvalidClientTokenId"
        | "UnrecognizedClientException"
        | "SignatureDoesNotMatch"
        | "InvalidSignatureException" => ErrorKind::Credentials,
        "InvalidPaginationToken" | "RequestTimeout" => ErrorKind::Transient,
        _ => return None,
    })
}

/// A bare 404 is never "not found": a proxy or a wrong endpoint gives it too.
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
                Some(Denied),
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
            assert_eq!(by_code(api_call, code, message), kind, "{code}: {message}");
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
