//! Merges the listings of concurrent runs in one region into shared calls.

use std::any::Any;
use std::collections::{BTreeSet, HashMap};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use tokio::sync::OnceCell;
use tokio::time::{Instant, sleep, sleep_until};

use crate::sweep::model::{ApiCall, By, CloudResult, Object, Tags};

/// How long a call waits for others to join it, at the least.
const GATHERING: Duration = Duration::from_millis(20);
/// A listing of this many objects takes seconds.
const VAST: usize = 500;

/// An action and its filter field. Calls of one topic differ only in their values, so they can be merged.
pub type Topic = (ApiCall, Option<By>);
type Answer = Arc<dyn Any + Send + Sync>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sharing {
    /// Answers are cached for later callers. They may be stale, so no removal may rest on them.
    Surveys,
    /// As `Surveys`, for a whole region. Reads that cost a call for each object are left out.
    Census,
    /// A caller joins only a listing that is not yet sent, so the answer is as fresh as its own would be.
    Sweeps,
}

pub struct Pool {
    pub sharing: Sharing,
    topics: Mutex<HashMap<Topic, Queue>>,
}

#[derive(Default)]
struct Queue {
    batches: Vec<Arc<Batch>>,
    /// When the sweeps' last call was answered. It is locked meanwhile, so that askers gather for the next.
    last_answered: Arc<tokio::sync::Mutex<Option<Instant>>>,
    /// The filter values whose listing had at least `VAST` objects.
    vast: BTreeSet<String>,
}

#[derive(Default)]
struct Batch {
    asked: Mutex<Asked>,
    answer: OnceCell<CloudResult<Answer>>,
}

#[derive(Default)]
struct Asked {
    values: BTreeSet<String>,
    is_sent: bool,
}

impl Pool {
    pub fn new(sharing: Sharing) -> Self {
        Self {
            sharing,
            topics: Mutex::default(),
        }
    }

    /// Whether this listing may be shared. Sweeps list a huge VPC separately, so that it does not slow the others.
    pub fn takes(&self, topic: Topic, values: &[String]) -> bool {
        match topic.1 {
            None | Some(By::Id) => true,
            Some(By::Vpc | By::TagKey) => {
                self.sharing != Sharing::Sweeps
                    || self.queue(topic, |it| {
                        !values.iter().any(|value| it.vast.contains(value))
                    })
            }
            Some(By::Group) => topic.0 == ApiCall::DescribeRules,
            Some(By::Balancer | By::ProfileArn | By::KeyName) => false,
        }
    }

    fn queue<T>(&self, topic: Topic, change: impl FnOnce(&mut Queue) -> T) -> T {
        let mut topics = self.topics.lock().unwrap_or_else(PoisonError::into_inner);
        change(topics.entry(topic).or_default())
    }

    /// `list` is called with the values of all who ask at about this time. Of its answer, this
    /// asker gets what is `wanted`.
    pub async fn ask<T, F>(
        &self,
        topic: Topic,
        spacing: Duration,
        values: Vec<String>,
        list: impl Fn(Vec<String>) -> F,
        wanted: impl Fn(&T, &BTreeSet<String>) -> bool,
    ) -> CloudResult<Vec<T>>
    where
        T: Clone + Send + Sync + 'static,
        F: Future<Output = CloudResult<Vec<T>>>,
    {
        let own = BTreeSet::from_iter(values.iter().cloned());
        let batch = self.join(topic, &own);
        // If the asker that sends it is dropped, another takes over.
        let send = async || {
            sleep(GATHERING).await;
            // Surveys cache their answers, so they need no spacing.
            let last_answered = match self.sharing {
                Sharing::Sweeps => self.queue(topic, |it| it.last_answered.clone()),
                Sharing::Surveys | Sharing::Census => Arc::default(),
            };
            let mut last_answered = last_answered.lock().await;
            if let Some(answered) = *last_answered {
                sleep_until(answered + spacing).await;
            }
            let all = batch.with(|asked| {
                asked.is_sent = true;
                Vec::from_iter(asked.values.iter().cloned())
            });
            let listed = list(all).await;
            *last_answered = Some(Instant::now());
            Ok(Arc::new(listed?) as Answer)
        };
        let answer = batch.answer.get_or_init(send).await.clone();
        match answer.map(|it| it.downcast::<Vec<T>>()) {
            Ok(Ok(all)) => {
                let own_part = Vec::from_iter(all.iter().filter(|it| wanted(it, &own)).cloned());
                if own_part.len() >= VAST {
                    self.queue(topic, |it| it.vast.extend(own));
                }
                Ok(own_part)
            }
            Err(error) if batch.with(|asked| asked.values == own) => Err(error),
            // Another caller's value may have failed the shared call, so try alone.
            Ok(Err(_)) | Err(_) => list(values).await,
        }
    }

    fn join(&self, topic: Topic, values: &BTreeSet<String>) -> Arc<Batch> {
        let mut topics = self.topics.lock().unwrap_or_else(PoisonError::into_inner);
        let batches = &mut topics.entry(topic).or_default().batches;
        // Never reuse a sent ListClusters either: a cluster's absence must be confirmed by a second call.
        if self.sharing == Sharing::Sweeps || topic.0 == ApiCall::ListClusters {
            batches.retain(|batch| batch.with(|asked| !asked.is_sent));
        }
        let admits = |batch: &&Arc<Batch>| {
            batch.with(|asked| {
                if !asked.is_sent {
                    asked.values.extend(values.iter().cloned());
                }
                asked.values.is_superset(values)
            })
        };
        if let Some(batch) = batches.iter().find(admits) {
            return batch.clone();
        }
        let batch = Arc::new(Batch::default());
        batch.with(|asked| asked.values.clone_from(values));
        batches.push(batch.clone());
        batch
    }
}

impl Batch {
    fn with<T>(&self, change: impl FnOnce(&mut Asked) -> T) -> T {
        change(&mut self.asked.lock().unwrap_or_else(PoisonError::into_inner))
    }
}

/// Whether an asker with this filter would have got `object` from a listing of its own.
pub fn is_asked_for(object: &Object, by: By, values: &BTreeSet<String>) -> bool {
    match by {
        By::Id => values.contains(object.id()),
        By::Vpc => object.vpc_id().is_some_and(|id| values.contains(id)),
        By::TagKey => object
            .tags()
            .into_iter()
            .flat_map(Tags::keys)
            .any(|key| values.contains(key)),
        By::Group => object
            .try_as_rule_ref()
            .is_none_or(|rule| values.contains(&rule.group_id)),
        // These are never shared.
        By::Balancer | By::ProfileArn | By::KeyName => true,
    }
}
