//! The cloud with pacing, retries, paging and batching. A listing is whole or it is an error.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::sync::{Arc, Mutex, PoisonError};

use futures::future::try_join_all;
use jiff::Timestamp;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio::time::{Instant, timeout_at};

use super::api::{Cloud, Page, Token};
use super::attempts::{self, ReplyTimes, Tries};
use super::pacer::Pacer;
use super::pool::{Listed, Pool, Sharing, Topic};
use crate::sweep::decide::write::Write;
use crate::sweep::model::{
    ApiCall, Balancer, By, Caller, CloudError, CloudResult, Cluster, ClusterPart, EndpointService,
    ErrorKind, Filter, Group, Index, Instance, InstanceProfile, Interface, Listing, NetworkKind,
    NetworkPart, Object, Part, Rule, ScalingGroup, Tags, Target, TargetGroup, Values,
};

/// A million objects, in full pages.
const MOST_PAGES: usize = 1000;
/// A listing that has gone on for this long is what a deadline is put down to.
const MANY_PAGES: usize = 10;
/// Enough sweeps to keep AWS's buckets busy, and few enough that no evidence grows old in a queue.
const TURNS: usize = 16;

/// Clones share their pacing.
#[derive(Clone)]
pub struct Client {
    pub caller: Caller,
    cloud: Arc<dyn Cloud>,
    pacer: Arc<Pacer>,
    pool: Option<Arc<Pool>>,
    /// Set where many sweeps share the buckets.
    turns: Option<Arc<Semaphore>>,
    reply_times: Arc<ReplyTimes>,
    max_retries: u32,
    is_patient: bool,
    /// For each action, what went wrong since it last went well.
    troubles: Arc<Mutex<BTreeMap<ApiCall, CloudError>>>,
}

pub enum Written {
    Done,
    /// AWS did not know the object. An earlier try whose reply was lost may be why.
    NotFound,
    /// Its evidence grew too old before its turn came.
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
            troubles: Arc::default(),
        }
    }

    /// For work that is done once, and so must sit out a short outage by itself.
    pub fn patient(&self) -> Self {
        Self {
            is_patient: true,
            ..self.clone()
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

    /// Why time is passing, if a call is to blame.
    pub fn trouble(&self) -> Option<CloudError> {
        let troubles = self.troubles.lock().unwrap_or_else(PoisonError::into_inner);
        troubles
            .values()
            .min_by_key(|it| it.kind == ErrorKind::Throttled)
            .cloned()
    }

    /// The message says why this action is getting nowhere.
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

    #[cfg(test)]
    pub fn shares_pacing_with(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.pacer, &other.pacer)
    }

    pub fn now(&self) -> Timestamp {
        self.cloud.now()
    }

    pub async fn index(&self, index: Index) -> CloudResult<Vec<String>> {
        self.whole(index.api_call(), |token| self.cloud.index(index, token))
            .await
    }

    pub async fn network(
        &self,
        kind: NetworkKind,
        by: By,
        values: &[&str],
    ) -> CloudResult<Vec<NetworkPart>> {
        let page = |filter, token| async move { self.cloud.network(kind, &filter, token).await };
        self.filtered(kind.api_call(), by, values, page).await
    }

    pub async fn interfaces(&self, by: By, values: &[&str]) -> CloudResult<Vec<Interface>> {
        let page = |filter, token| async move { self.cloud.interfaces(&filter, token).await };
        self.filtered(ApiCall::DescribeInterfaces, by, values, page)
            .await
    }

    pub async fn instances(&self, by: By, values: &[&str]) -> CloudResult<Vec<Instance>> {
        let page = |filter, token| async move { self.cloud.instances(&filter, token).await };
        self.filtered(ApiCall::DescribeInstances, by, values, page)
            .await
    }

    pub async fn groups(&self, by: By, values: &[&str]) -> CloudResult<Vec<Group>> {
        let page = |filter, token| async move { self.cloud.groups(&filter, token).await };
        self.filtered(ApiCall::DescribeGroups, by, values, page)
            .await
    }

    pub async fn rules(&self, group_ids: &[&str]) -> CloudResult<Vec<Rule>> {
        let page =
            |filter: Filter, token| async move { self.cloud.rules(&filter.values, token).await };
        self.filtered(ApiCall::DescribeRules, By::Id, group_ids, page)
            .await
    }

    pub async fn tagged(&self, listing: Listing, tag_keys: &[&str]) -> CloudResult<Vec<Object>> {
        let page = |filter, token| async move { self.cloud.objects(listing, &filter, token).await };
        self.filtered(listing.api_call(), By::TagKey, tag_keys, page)
            .await
    }

    pub async fn endpoint_services(&self) -> CloudResult<Vec<EndpointService>> {
        self.whole(ApiCall::DescribeEndpointServices, |token| {
            self.cloud.endpoint_services(token)
        })
        .await
    }

    pub async fn instance_is_protected(&self, id: &str) -> CloudResult<Option<bool>> {
        found(
            self.call(ApiCall::DescribeInstanceAttribute, || {
                self.cloud.instance_is_protected(id)
            })
            .await,
        )
    }

    pub async fn classic_balancers(&self) -> CloudResult<Vec<Balancer>> {
        self.whole(ApiCall::DescribeClassicBalancers, |token| {
            self.cloud.classic_balancers(None, token)
        })
        .await
    }

    pub async fn classic_balancers_named(&self, names: &[&str]) -> CloudResult<Vec<Balancer>> {
        let batch = |names| async move {
            Ok(self
                .cloud
                .classic_balancers(Some(&names), None)
                .await?
                .items)
        };
        self.named(ApiCall::DescribeClassicBalancers, names, batch, |it| &it.id)
            .await
    }

    pub async fn balancers(&self) -> CloudResult<Vec<Balancer>> {
        self.whole(ApiCall::DescribeBalancers, |token| {
            self.cloud.balancers(token)
        })
        .await
    }

    pub async fn target_groups(&self) -> CloudResult<Vec<TargetGroup>> {
        self.whole(ApiCall::DescribeTargetGroups, |token| {
            self.cloud.target_groups(None, token)
        })
        .await
    }

    /// Empty if the balancer is gone.
    pub async fn target_groups_of(&self, balancer_arn: &str) -> CloudResult<Vec<TargetGroup>> {
        let page = |token| self.cloud.target_groups(Some(balancer_arn), token);
        Ok(found(self.paged(ApiCall::DescribeTargetGroups, page).await)?.unwrap_or_default())
    }

    pub async fn scaling_groups(
        &self,
        tag_keys: &BTreeSet<String>,
    ) -> CloudResult<Vec<ScalingGroup>> {
        let list = |tag_keys: Vec<String>| async move {
            let mut groups = BTreeMap::new();
            for keys in Values::batches(tag_keys, Values::PER_SCALING_FILTER) {
                let page = |token| self.cloud.scaling_groups(&keys, token);
                let listed = self.paged(ApiCall::DescribeScalingGroups, page).await?;
                groups.extend(listed.into_iter().map(|it| (it.name.clone(), it)));
            }
            Ok(groups.into_values().collect())
        };
        let keys = Vec::from_iter(tag_keys.iter().map(String::as_str));
        self.pooled(
            (ApiCall::DescribeScalingGroups, Some(By::TagKey)),
            &keys,
            list,
            |it: &ScalingGroup, keys| it.tags.keys().any(|key| keys.contains(key)),
        )
        .await
    }

    pub async fn classic_tags(&self, names: &[&str]) -> CloudResult<HashMap<String, Tags>> {
        let batch = |names| async move { self.cloud.classic_tags(&names).await };
        Ok(self
            .named(ApiCall::DescribeClassicTags, names, batch, |(name, _)| name)
            .await?
            .into_iter()
            .collect())
    }

    /// Of balancers and target groups.
    pub async fn balancer_tags(&self, arns: &[&str]) -> CloudResult<HashMap<String, Tags>> {
        let batch = |arns| async move { self.cloud.balancer_tags(&arns).await };
        Ok(self
            .named(ApiCall::DescribeBalancerTags, arns, batch, |(arn, _)| arn)
            .await?
            .into_iter()
            .collect())
    }

    pub async fn balancer_is_protected(&self, arn: &str) -> CloudResult<Option<bool>> {
        found(
            self.call(ApiCall::DescribeBalancerAttributes, || {
                self.cloud.balancer_is_protected(arn)
            })
            .await,
        )
    }

    pub async fn targets(&self, target_group_arn: &str) -> CloudResult<Option<Vec<Target>>> {
        found(
            self.call(ApiCall::DescribeTargetHealth, || {
                self.cloud.targets(target_group_arn)
            })
            .await,
        )
    }

    pub async fn cluster(&self, name: &str) -> CloudResult<Option<Cluster>> {
        if self.is_for_census()
            && !self
                .index(Index::Clusters)
                .await?
                .iter()
                .any(|it| it == name)
        {
            return Ok(None);
        }
        found(
            self.call(ApiCall::DescribeCluster, || self.cloud.cluster(name))
                .await,
        )
    }

    pub async fn cluster_parts(
        &self,
        cluster: &str,
        part: ClusterPart,
    ) -> CloudResult<Vec<String>> {
        let api_call = match part {
            ClusterPart::NodeGroup => ApiCall::ListNodeGroups,
            ClusterPart::FargateProfile => ApiCall::ListFargateProfiles,
            ClusterPart::Addon => ApiCall::ListAddons,
        };
        self.paged(api_call, |token| {
            self.cloud.cluster_parts(cluster, part, token)
        })
        .await
    }

    pub async fn cluster_part(
        &self,
        cluster: &str,
        part: ClusterPart,
        name: &str,
    ) -> CloudResult<Option<Part>> {
        let api_call = match part {
            ClusterPart::NodeGroup => ApiCall::DescribeNodeGroup,
            ClusterPart::FargateProfile => ApiCall::DescribeFargateProfile,
            ClusterPart::Addon => ApiCall::DescribeAddon,
        };
        found(
            self.call(api_call, || self.cloud.cluster_part(cluster, part, name))
                .await,
        )
    }

    pub async fn instance_profiles(&self) -> CloudResult<Vec<InstanceProfile>> {
        self.whole(ApiCall::ListInstanceProfiles, |token| {
            self.cloud.instance_profiles(token)
        })
        .await
    }

    pub async fn instance_profile(&self, name: &str) -> CloudResult<Option<InstanceProfile>> {
        found(
            self.call(ApiCall::GetInstanceProfile, || {
                self.cloud.instance_profile(name)
            })
            .await,
        )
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

    async fn pooled<T, F>(
        &self,
        topic: Topic,
        values: &[&str],
        list: impl Fn(Vec<String>) -> F,
        wanted: impl Fn(&T, &BTreeSet<String>) -> bool,
    ) -> CloudResult<Vec<T>>
    where
        T: Clone + Send + Sync + 'static,
        F: Future<Output = CloudResult<Vec<T>>>,
    {
        let values = Vec::from_iter(values.iter().map(|it| (*it).to_owned()));
        let needs_call = topic.1.is_none() || !values.is_empty();
        match self
            .pool
            .as_ref()
            .filter(|pool| needs_call && pool.takes(topic))
        {
            Some(pool) => Box::pin(pool.ask(topic, values, list, wanted)).await,
            None => list(values).await,
        }
    }

    /// A listing that has no filter.
    async fn whole<T, F>(&self, api_call: ApiCall, page: impl Fn(Token) -> F) -> CloudResult<Vec<T>>
    where
        T: Clone + Send + Sync + 'static,
        F: Future<Output = CloudResult<Page<T>>>,
    {
        let list = |_| self.paged(api_call, &page);
        self.pooled((api_call, None), &[], list, |_, _| true).await
    }

    async fn filtered<T: Listed, F>(
        &self,
        api_call: ApiCall,
        by: By,
        values: &[&str],
        page: impl Fn(Filter, Token) -> F,
    ) -> CloudResult<Vec<T>>
    where
        F: Future<Output = CloudResult<Page<T>>>,
    {
        let page = &page;
        let list = |values: Vec<String>| async move {
            let listings = Values::batches(values, Values::PER_FILTER)
                .into_iter()
                .map(|values| {
                    let filter = Filter { by, values };
                    self.paged(api_call, move |token| page(filter.clone(), token))
                });
            Ok(try_join_all(listings)
                .await?
                .into_iter()
                .flatten()
                .collect())
        };
        self.pooled((api_call, Some(by)), values, list, |it: &T, values| {
            it.matches(by, values)
        })
        .await
    }

    /// Those of ELB's resources that exist.
    async fn named<T, F>(
        &self,
        api_call: ApiCall,
        ids: &[&str],
        batch: impl Fn(Values) -> F,
        id_of: fn(&T) -> &String,
    ) -> CloudResult<Vec<T>>
    where
        T: Clone + Send + Sync + 'static,
        F: Future<Output = CloudResult<Vec<T>>>,
    {
        let list = |ids| self.those_that_exist(api_call, ids, &batch);
        self.pooled((api_call, Some(By::Id)), ids, list, |it, ids| {
            ids.contains(id_of(it))
        })
        .await
    }

    async fn paged<T, F>(&self, api_call: ApiCall, page: impl Fn(Token) -> F) -> CloudResult<Vec<T>>
    where
        F: Future<Output = CloudResult<Page<T>>>,
    {
        let (mut items, mut token, mut seen) = (Vec::new(), None, HashSet::new());
        loop {
            if seen.len() >= MANY_PAGES {
                let error = self.note_fault(
                    api_call,
                    &format!("the listing had not ended after {} pages", seen.len()),
                );
                if seen.len() >= MOST_PAGES {
                    return Err(CloudError {
                        kind: ErrorKind::Other,
                        ..error
                    });
                }
            }
            let reply = self.call(api_call, || page(token.clone())).await?;
            items.extend(reply.items);
            match reply.next.filter(|next| !next.is_empty()) {
                None => return Ok(items),
                Some(next) if seen.insert(next.clone()) => token = Some(next),
                Some(_) => return Err(self.note_fault(api_call, "AWS repeated a page token")),
            }
        }
    }

    /// One vanished resource fails a whole ELB batch, so a failed one is asked again one by one.
    async fn those_that_exist<T, F>(
        &self,
        api_call: ApiCall,
        ids: Vec<String>,
        batch: impl Fn(Values) -> F,
    ) -> CloudResult<Vec<T>>
    where
        F: Future<Output = CloudResult<Vec<T>>>,
    {
        let batch = &batch;
        let ask =
            |ids: Values| async move { found(self.call(api_call, || batch(ids.clone())).await) };
        // AWS does not say whether one call may mix balancers and target groups.
        let (groups, others): (Vec<_>, Vec<_>) =
            ids.iter().partition(|id| id.contains(":targetgroup/"));
        let [others, groups] =
            [others, groups].map(|ids| Values::batches(ids, Values::PER_TAG_CALL));
        let batches = others.into_iter().chain(groups).map(|ids| async move {
            match ask(ids.clone()).await? {
                Some(items) => Ok(items),
                None if ids.as_slice().len() == 1 => Ok(Vec::new()),
                None => {
                    let singles =
                        try_join_all(Values::batches(ids.as_slice(), 1).into_iter().map(ask));
                    Ok(singles.await?.into_iter().flatten().flatten().collect())
                }
            }
        });
        Ok(try_join_all(batches).await?.into_iter().flatten().collect())
    }

    async fn call<T, F>(&self, api_call: ApiCall, request: impl Fn() -> F) -> CloudResult<T>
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
