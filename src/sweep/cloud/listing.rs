//! Pages, batches and shares listings. A listing is complete or it is an error.

use std::collections::{BTreeSet, HashSet};

use futures::future::try_join_all;

use super::api::{Page, Token};
use super::client::{Client, found};
use super::pool::{Topic, is_asked_for};
use crate::sweep::model::{
    ApiCall, By, CloudError, CloudResult, ErrorKind, Filter, Kind, Object, Query, Values,
};

/// A million objects, in full pages.
const MOST_PAGES: usize = 1000;
/// After this many pages, a timeout is blamed on the listing.
const MANY_PAGES: usize = 10;

impl Client {
    pub(super) async fn pooled<T, F>(
        &self,
        topic: Topic,
        values: Vec<String>,
        list: impl Fn(Vec<String>) -> F,
        wanted: impl Fn(&T, &BTreeSet<String>) -> bool,
    ) -> CloudResult<Vec<T>>
    where
        T: Clone + Send + Sync + 'static,
        F: Future<Output = CloudResult<Vec<T>>>,
    {
        let needs_call = topic.1.is_none() || !values.is_empty();
        match self
            .pool
            .as_ref()
            .filter(|pool| needs_call && pool.takes(topic, &values))
        {
            Some(pool) => {
                Box::pin(pool.ask(topic, self.spacing(topic.0), values, list, wanted)).await
            }
            None => list(values).await,
        }
    }

    /// A listing that has no filter.
    pub(super) async fn whole<T, F>(
        &self,
        api_call: ApiCall,
        page: impl Fn(Token) -> F,
    ) -> CloudResult<Vec<T>>
    where
        T: Clone + Send + Sync + 'static,
        F: Future<Output = CloudResult<Page<T>>>,
    {
        let list = |_| self.paged(api_call, &page);
        self.pooled((api_call, None), Vec::new(), list, |_, _| true)
            .await
    }

    /// The objects of a kind that have any of `values`. With no values there is no call.
    pub async fn list(
        &self,
        kind: Kind,
        by: By,
        values: &[impl AsRef<str> + Sync],
    ) -> CloudResult<Vec<Object>> {
        let api_call = kind.spec().listing;
        let list = |values: Vec<String>| async move {
            let batches = Values::batches(values, Values::PER_FILTER).into_iter();
            let listings = batches.map(|values| {
                self.query(Query {
                    kind,
                    api_call,
                    filter: Some(Filter { by, values }),
                })
            });
            Ok(try_join_all(listings).await?.concat())
        };
        let values = Vec::from_iter(values.iter().map(|it| it.as_ref().to_owned()));
        let is_wanted = |object: &Object, values: &_| {
            !self.hidden.includes(object) && is_asked_for(object, by, values)
        };
        let mut listed = self
            .pooled((api_call, Some(by)), values, list, is_wanted)
            .await?;
        // A listing that is not shared comes unfiltered.
        listed.retain(|it| !self.hidden.includes(it));
        Ok(listed)
    }

    /// Lists the whole region. For VPCs, and for kinds that AWS cannot filter by VPC.
    pub async fn list_all(&self, kind: Kind, api_call: ApiCall) -> CloudResult<Vec<Object>> {
        self.list_where(kind, api_call, |_| true).await
    }

    /// Of a shared listing, only what is wanted is copied.
    pub(super) async fn list_where(
        &self,
        kind: Kind,
        api_call: ApiCall,
        is_wanted: impl Fn(&Object) -> bool,
    ) -> CloudResult<Vec<Object>> {
        let list = |_| {
            self.query(Query {
                kind,
                api_call,
                filter: None,
            })
        };
        let is_wanted = |it: &Object| is_wanted(it) && !self.hidden.includes(it);
        let mut listed = self
            .pooled((api_call, None), Vec::new(), list, |it, _| is_wanted(it))
            .await?;
        listed.retain(is_wanted);
        Ok(listed)
    }

    pub(super) async fn query(&self, query: Query) -> CloudResult<Vec<Object>> {
        self.paged(query.api_call, |token| self.cloud.list(&query, token))
            .await
    }

    /// Describes ELB resources by name or ARN, leaving out those that do not exist.
    pub(super) async fn named<T, F>(
        &self,
        api_call: ApiCall,
        ids: &[&str],
        batch: impl Fn(Values) -> F,
        id_of: fn(&T) -> &str,
    ) -> CloudResult<Vec<T>>
    where
        T: Clone + Send + Sync + 'static,
        F: Future<Output = CloudResult<Vec<T>>>,
    {
        let list = |ids| self.those_that_exist(api_call, ids, &batch);
        let ids = ids.iter().map(|id| (*id).to_owned()).collect();
        self.pooled((api_call, Some(By::Id)), ids, list, |it, ids| {
            ids.contains(id_of(it))
        })
        .await
    }

    pub(super) async fn paged<T, F>(
        &self,
        api_call: ApiCall,
        page: impl Fn(Token) -> F,
    ) -> CloudResult<Vec<T>>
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
}
