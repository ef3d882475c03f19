//! What every request passes through: scripts, faults, rate limits and the log.

use std::collections::{BTreeMap, BTreeSet};

use super::world::{Aws, Event};
use crate::sweep::model::{ApiCall, CloudError, CloudResult, ErrorKind, Request};

#[derive(Clone, Debug)]
pub struct Call {
    pub at: f64,
    /// Which of the processes that run at once sent it, from 0.
    pub process: usize,
    pub api_call: ApiCall,
    /// The ids or filter values, where the request has any.
    pub values: Option<Vec<String>>,
    pub write: Option<Request>,
    pub error: Option<ErrorKind>,
    /// AWS did what was asked, whether or not its reply arrived.
    pub took_effect: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fault {
    /// The call has no effect.
    Error(ErrorKind),
    /// The call takes effect, and the caller sees a network error.
    LostReply,
    /// The call has no effect, and no reply ever comes.
    Hang,
    /// A write has no effect, and is answered as if it had.
    EmptyPromise,
}

type Injector = Box<dyn FnMut(&Aws, &Call) -> Option<Fault> + Send>;

#[derive(Default)]
pub(super) struct FrontDoor {
    /// The action, or any, and how many such calls are still to come before the event.
    scripts: Vec<(Option<ApiCall>, usize, Event)>,
    injectors: Vec<Injector>,
    /// Tokens, and when they were counted.
    buckets: BTreeMap<Bucket, (f64, f64)>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Bucket {
    Action(ApiCall),
    /// ELB counts each category of action, apart for its two APIs.
    ElbReads {
        is_classic: bool,
    },
    ElbWrites {
        is_classic: bool,
    },
    ElbAccount,
}

impl Aws {
    /// Runs just before the `nth` call of this action from now, counting from 1.
    pub fn before(
        &mut self,
        api_call: ApiCall,
        nth: usize,
        event: impl FnOnce(&mut Self) + Send + 'static,
    ) {
        self.front_door
            .scripts
            .push((Some(api_call), nth, Box::new(event)));
    }

    /// Runs just before the `nth` call of any action from now, counting from 1.
    pub fn at_call(&mut self, nth: usize, event: impl FnOnce(&mut Self) + Send + 'static) {
        self.front_door.scripts.push((None, nth, Box::new(event)));
    }

    /// Cancels the run in progress.
    pub fn interrupt(&mut self) {
        self.interrupts.cancel();
    }

    /// Every injector sees every call as it arrives. The first fault wins.
    pub fn inject(&mut self, injector: impl FnMut(&Self, &Call) -> Option<Fault> + Send + 'static) {
        self.front_door.injectors.push(Box::new(injector));
    }

    /// The next `times` calls of this action fail.
    pub fn fail(&mut self, api_call: ApiCall, mut times: usize, fault: Fault) {
        self.inject(move |_, call| {
            let strikes = call.api_call == api_call && times > 0;
            times -= usize::from(strikes);
            strikes.then_some(fault)
        });
    }

    pub fn deny(&mut self, api_call: ApiCall) {
        self.fail(api_call, usize::MAX, Fault::Error(ErrorKind::Denied));
    }

    /// Every write that arrived, whatever came of it.
    pub fn writes(&self) -> Vec<&Request> {
        self.calls.iter().flat_map(|call| &call.write).collect()
    }

    pub fn removals(&self) -> Vec<&Request> {
        let writes = self.writes().into_iter();
        writes
            .filter(|it| !matches!(it, Request::Tag(..)))
            .collect()
    }

    /// The ids of what those were for.
    pub fn removed(&self) -> BTreeSet<&String> {
        self.removals()
            .into_iter()
            .flat_map(super::writes::ids)
            .collect()
    }

    pub fn count(&self, api_call: ApiCall) -> usize {
        let calls = self.calls.iter();
        calls.filter(|call| call.api_call == api_call).count()
    }

    /// `None` when no reply comes.
    pub(super) fn serve<T>(
        &mut self,
        mut call: Call,
        answer: impl FnOnce(&mut Self) -> Result<T, ApiError>,
    ) -> Option<CloudResult<T>> {
        let api_call = call.api_call;
        self.run_scripts(api_call);
        let fault = self.fault(&call);
        let answer = |aws: &mut Self| {
            answer(aws).inspect(|_| call.took_effect = fault != Some(Fault::EmptyPromise))
        };
        let reply = match fault {
            Some(Fault::Error(kind)) => Err(injected(kind)),
            Some(Fault::Hang) => Err(injected(ErrorKind::Transient)),
            _ if !self.take_tokens(api_call) => Err(injected(ErrorKind::Throttled)),
            Some(Fault::LostReply) => answer(self).and(Err(injected(ErrorKind::Transient))),
            Some(Fault::EmptyPromise) => {
                self.is_pretending = true;
                let reply = answer(self);
                self.is_pretending = false;
                reply
            }
            None => answer(self),
        };
        call.error = reply.as_ref().err().map(|(kind, _)| *kind);
        self.calls.push(call);
        let reply = reply.map_err(|(kind, message)| CloudError {
            api_call,
            kind,
            message,
        });
        (fault != Some(Fault::Hang)).then_some(reply)
    }

    fn run_scripts(&mut self, api_call: ApiCall) {
        let due = self
            .front_door
            .scripts
            .extract_if(.., |(awaited, to_come, _)| {
                *to_come = to_come.saturating_sub(usize::from(
                    awaited.is_none_or(|awaited| awaited == api_call),
                ));
                *to_come == 0
            });
        for (_, _, event) in Vec::from_iter(due) {
            event(self);
        }
    }

    fn fault(&mut self, call: &Call) -> Option<Fault> {
        let mut injectors = std::mem::take(&mut self.front_door.injectors);
        let mut first = None;
        for injector in &mut injectors {
            first = first.or(injector(self, call));
        }
        self.front_door.injectors = injectors;
        first
    }

    fn take_tokens(&mut self, api_call: ApiCall) -> bool {
        if !self.rate_limits {
            return true;
        }
        let own = rate_limit(api_call);
        // A bucket that others drain is never full.
        let shared = self
            .elb_spare
            .map_or((40.0, 10.0), |spare| (spare.max(1.0), spare));
        let drawn_on = [
            Some(own),
            (own.0 != Bucket::Action(api_call)).then_some((Bucket::ElbAccount, shared)),
        ];
        let mut has_tokens = true;
        for (key, (size, refill)) in drawn_on.into_iter().flatten() {
            let (tokens, counted) = self
                .front_door
                .buckets
                .entry(key)
                .or_insert((size, self.now));
            *tokens = size.min(*tokens + (self.now - *counted) * refill);
            *counted = self.now;
            has_tokens &= *tokens >= 1.0;
        }
        for (key, _) in drawn_on.into_iter().flatten().filter(|_| has_tokens) {
            self.front_door
                .buckets
                .entry(key)
                .and_modify(|(tokens, _)| *tokens -= 1.0);
        }
        has_tokens
    }
}

/// An error's kind, with AWS's code and message.
pub(super) type ApiError = (ErrorKind, String);

fn injected(kind: ErrorKind) -> ApiError {
    let message = match kind {
        ErrorKind::NotFound => "ResourceNotFoundException: The resource does not exist.",
        ErrorKind::Busy => "DependencyViolation: The resource has a dependent object.",
        ErrorKind::Protected => "OperationNotPermitted: The resource is protected.",
        ErrorKind::Throttled => "RequestLimitExceeded: Request limit exceeded.",
        ErrorKind::Transient => "InternalError: An internal error has occurred.",
        ErrorKind::Denied => {
            "UnauthorizedOperation: You are not authorized to perform this operation."
        }
        ErrorKind::Credentials => {
            "ExpiredToken: The security token included in the request is expired."
        }
        ErrorKind::Other => "InvalidParameterValue: A value is not valid.",
    };
    (kind, message.to_owned())
}

/// The bucket, its size and its refill a second.
fn rate_limit(api_call: ApiCall) -> (Bucket, (f64, f64)) {
    use ApiCall::*;
    let own = Bucket::Action(api_call);
    let is_classic = matches!(
        api_call,
        DeleteClassicBalancer | TagClassicBalancer | DescribeClassicBalancers | DescribeClassicTags
    );
    match api_call {
        DeleteInterface | DeleteVolume | TerminateInstance => (own, (100.0, 5.0)),
        DeleteGroup | RevokeIngress | RevokeEgress | DeleteLaunchTemplate | DeleteKeyPair => {
            (own, (50.0, 5.0))
        }
        ReleaseAddress
        | DeleteSubnet
        | DeleteRouteTable
        | DeleteNetworkAcl
        | DetachGateway
        | DeleteGateway
        | DeleteEgressOnlyGateway
        | DeleteVpc => (own, (50.0, 5.0)),
        DeleteNatGateway => (own, (10.0, 1.0)),
        DeleteEndpoints => (own, (4.0, 0.3)),
        TagInEc2 => (own, (100.0, 10.0)),
        DeleteClassicBalancer
        | DeleteBalancer
        | DeleteTargetGroup
        | TagClassicBalancer
        | TagInElb => (Bucket::ElbWrites { is_classic }, (20.0, 3.0)),
        DescribeClassicBalancers
        | DescribeClassicTags
        | DescribeBalancers
        | DescribeBalancerTags
        | DescribeBalancerAttributes
        | DescribeTargetGroups
        | DescribeTargetHealth => (Bucket::ElbReads { is_classic }, (40.0, 10.0)),
        // EC2's reads. AWS publishes no figures for EKS or IAM, so they get the same.
        _ => (own, (100.0, 20.0)),
    }
}
