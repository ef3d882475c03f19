//! The client that paces and retries every call to AWS.

use std::collections::{BTreeMap, HashMap};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use jiff::Timestamp;
use tokio::sync::{OnceCell, OwnedSemaphorePermit, Semaphore};
use tokio::time::{Instant, timeout_at};

use super::api::Cloud;
use super::attempts::{self, ReplyTimes, Tries};
use super::pacer::Pacer;
use super::pool::{Pool, Sharing};
use crate::sweep::decide::partition::Hidden;
use crate::sweep::decide::write::Write;
use crate::sweep::model::{ApiCall, Caller, CloudError, CloudResult, ErrorKind, Target};

/// How many sweeps work at once: enough to use AWS's rate limits fully, too few for evidence to expire in a queue.
const TURNS: usize = 32;
const SPACING: Duration = Duration::from_secs(1);
/// ELB's listings and deletes share one rate limit, so each listing saved allows one more delete.
const CROWDED_ELB_SPACING: Duration = Duration::from_secs(10);

/// Clones share their pacing.
#[derive(Clone)]
pub struct Client {
    pub caller: Caller,
    pub(super) cloud: Arc<dyn Cloud>,
    pacer: Arc<Pacer>,
    pub(super) pool: Option<Arc<Pool>>,
    /// Limits how many sweeps work at once. Set only if they share this client.
    turns: Option<Arc<Semaphore>>,
    reply_times: Arc<ReplyTimes>,
    max_retries: u32,
    is_patient: bool,
    /// It may list whole regions. No other command's IAM policy allows `eks:ListClusters`.
    pub(super) is_for_whole_account: bool,
    /// Each target group's targets, by ARN. Only a survey has it: it writes nothing, so one reading is enough.
    pub(super) targets_read: Option<Arc<Mutex<HashMap<String, Targets>>>>,
    /// What its listings leave out. Only a survey leaves anything out.
    pub(super) hidden: Hidden,
    /// For each action, its latest throttling or transient error, until a call gets through.
    troubles: Arc<Mutex<BTreeMap<ApiCall, CloudError>>>,
}

type Targets = Arc<OnceCell<Option<Vec<Target>>>>;

pub enum Written {
    Done,
    /// AWS did not know the object. An earlier try whose reply was lost may be why.
    NotFound,
    /// Its evidence expired while it waited for the rate limit.
    Expired,
    Failed(CloudError),
}

impl Client {
    pub fn new(cloud: Arc<dyn Cloud>, caller: Caller, max_retries: u32) -> Self {
        Self {
            caller,
            cloud,
            pacer: Arc::new(Pacer::new()),
            pool: None,
            turns: None,
            max_retries,
            reply_times: Arc::default(),
            is_patient: false,
            is_for_whole_account: false,
            targets_read: None,
            hidden: Hidden::default(),
            troubles: Arc::default(),
        }
    }

    /// A clone that retries through a short outage, for work that has no loop to repeat it.
    pub fn patient(&self) -> Self {
        Self {
            is_patient: true,
            ..self.clone()
        }
    }

    /// A patient clone for one survey.
    pub fn for_survey(&self, hidden: Hidden) -> Self {
        Self {
            targets_read: Some(Arc::default()),
            hidden,
            ..self.patient()
        }
    }

    pub fn for_whole_account(self) -> Self {
        Self {
            is_for_whole_account: true,
            ..self
        }
    }

    /// The least time between two listings that sweeps share.
    pub(super) fn spacing(&self, api_call: ApiCall) -> Duration {
        match api_call.is_elb() && self.pacer.is_crowded(api_call) {
            true => CROWDED_ELB_SPACING,
            false => SPACING,
        }
    }

    /// For many runs at once, which share their listings through its clones.
    pub fn shared(&self, sharing: Sharing) -> Self {
        Self {
            pool: Some(Arc::new(Pool::new(sharing))),
            turns: (sharing == Sharing::Sweeps).then(|| Arc::new(Semaphore::new(TURNS))),
            ..self.clone()
        }
    }

    /// A census leaves out the reads that cost a call for each object and cannot change a cluster's state.
    pub fn is_for_census(&self) -> bool {
        self.pool
            .as_ref()
            .is_some_and(|it| it.sharing == Sharing::Census)
    }

    /// A sweep holds this while it looks and removes, and not while it waits.
    pub async fn turn(&self) -> Option<OwnedSemaphorePermit> {
        self.turns.clone()?.acquire_owned().await.ok()
    }

    /// How many such calls are worth having under way at once.
    pub fn window(&self, api_call: ApiCall) -> f64 {
        let at_work = self
            .turns
            .as_ref()
            .map_or(1, |it| TURNS - it.available_permits());
        self.pacer.window(api_call) / at_work.max(1) as f64
    }

    /// The failing or throttled call that is delaying the run, if any.
    pub fn trouble(&self) -> Option<CloudError> {
        let troubles = self.troubles.lock().unwrap_or_else(PoisonError::into_inner);
        troubles
            .values()
            .min_by_key(|it| it.kind == ErrorKind::Throttled)
            .cloned()
    }

    /// Records a transient error for this action, so that a timeout can name it, and returns it.
    pub fn note_fault(&self, api_call: ApiCall, message: &str) -> CloudError {
        let error = CloudError {
            api_call,
            kind: ErrorKind::Transient,
            message: message.to_owned(),
        };
        self.note_trouble(api_call, Some(&error));
        error
    }

    fn note_trouble(&self, api_call: ApiCall, error: Option<&CloudError>) {
        let mut troubles = self.troubles.lock().unwrap_or_else(PoisonError::into_inner);
        match error.filter(|it| matches!(it.kind, ErrorKind::Transient | ErrorKind::Throttled)) {
            Some(error) => troubles.insert(api_call, error.clone()),
            None => troubles.remove(&api_call),
        };
    }

    pub fn shares_pacing_with(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.pacer, &other.pacer)
    }

    pub fn now(&self) -> Timestamp {
        self.cloud.now()
    }

    /// No try starts after `expiry`. `sending` is called before each one.
    pub async fn write(&self, write: &Write, expiry: Instant, sending: impl Fn()) -> Written {
        let api_call = write.api_call();
        let mut tries = Tries::new(self.max_retries, self.is_patient);
        loop {
            let turn = timeout_at(expiry, self.pacer.wait_for_turn(api_call)).await;
            if turn.is_err() || Instant::now() >= expiry {
                self.note_fault(
                    api_call,
                    "AWS answers so slowly that the evidence grows too old before a removal",
                );
                return Written::Expired;
            }
            sending();
            match self
                .attempt(api_call, &tries, self.cloud.write(write))
                .await
            {
                Ok(()) => return Written::Done,
                Err(error) if error.kind == ErrorKind::NotFound => return Written::NotFound,
                Err(error) if !tries.back_off(error.kind).await => {
                    return Written::Failed(error);
                }
                Err(_) => {}
            }
        }
    }

    pub(super) async fn call<T, F>(
        &self,
        api_call: ApiCall,
        request: impl Fn() -> F,
    ) -> CloudResult<T>
    where
        F: Future<Output = CloudResult<T>>,
    {
        let mut tries = Tries::new(self.max_retries, self.is_patient);
        loop {
            self.pacer.wait_for_turn(api_call).await;
            let error = match self.attempt(api_call, &tries, request()).await {
                Ok(reply) => return Ok(reply),
                Err(error) => error,
            };
            if !tries.back_off(error.kind).await {
                return Err(error);
            }
        }
    }

    async fn attempt<T>(
        &self,
        api_call: ApiCall,
        tries: &Tries,
        request: impl Future<Output = CloudResult<T>>,
    ) -> CloudResult<T> {
        let in_time = async {
            self.reply_times
                .wait(api_call, request)
                .await
                .unwrap_or_else(|| Err(self.note_fault(api_call, "no reply in time")))
        };
        let reply = attempts::logged(api_call.permission(), tries, in_time, |error| {
            &error.message
        })
        .await;
        self.note_trouble(api_call, reply.as_ref().err());
        match &reply {
            Err(error) if error.kind == ErrorKind::Throttled => self.pacer.throttled(api_call),
            _ => self.pacer.accepted(api_call),
        }
        reply
    }
}

pub fn found<T>(result: CloudResult<T>) -> CloudResult<Option<T>> {
    match result {
        Err(error) if error.kind == ErrorKind::NotFound => Ok(None),
        other => other.map(Some),
    }
}
