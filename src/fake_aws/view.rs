//! Lookups, filters and pages, at the moment that a read shows.

use std::collections::BTreeSet;

use super::calls::ApiError;
use super::table::{Row, Table};
use super::world::Aws;
use crate::sweep::cloud::api::{Page, Token};
use crate::sweep::model::{By, ErrorKind, Filter, Tags, Values};

/// The world as one read sees it.
pub(super) struct View<'a> {
    pub aws: &'a Aws,
    pub time: f64,
}

impl View<'_> {
    pub fn one<'t, T: Row>(
        &self,
        table: &'t Table<T>,
        id: &str,
        code: &str,
    ) -> Result<&'t T, ApiError> {
        let row = table.get_as_of(self.time, id);
        row.ok_or_else(|| (ErrorKind::NotFound, format!("{code}: {id} does not exist")))
    }

    pub fn page<T: Row>(
        &self,
        table: &Table<T>,
        token: Token,
        size: usize,
        wanted: impl Fn(&T) -> bool,
    ) -> Page<T> {
        self.rows(table, token, size, wanted)
            .map(|(_, row)| row.clone())
    }

    pub fn page_of_ids<T: Row>(
        &self,
        table: &Table<T>,
        token: Token,
        size: usize,
        wanted: impl Fn(&T) -> bool,
    ) -> Page<String> {
        self.rows(table, token, size, wanted)
            .map(|(id, _)| id.clone())
    }

    /// A token is a flag, for whether the empty page has been served, and the last id.
    fn rows<'t, T: Row>(
        &self,
        table: &'t Table<T>,
        token: Token,
        size: usize,
        wanted: impl Fn(&T) -> bool,
    ) -> Page<(&'t String, &'t T)> {
        let token = token.unwrap_or_else(|| "0".to_owned());
        let (flag, after) = token.split_at(1);
        if self.aws.empty_pages && flag == "0" {
            return Page {
                items: Vec::new(),
                next: Some(format!("1{after}")),
            };
        }
        let size = size.min(self.aws.page_size);
        let rows = table.list_as_of(self.time, after, size, wanted);
        let last = rows.last().filter(|_| rows.len() == size);
        Page {
            next: last.map(|(id, _)| format!("0{id}")),
            items: rows,
        }
    }

    /// `field` gives the values that a filter on anything but the id is compared with.
    pub fn filtered<T: Row>(
        &self,
        table: &Table<T>,
        filter: &Filter,
        token: Token,
        size: usize,
        field: impl Fn(&T) -> Vec<&String>,
    ) -> Result<Page<T>, ApiError> {
        let values: BTreeSet<&String> = filter.values.as_slice().iter().collect();
        if filter.by == By::Id && !values.is_empty() {
            let rows = values
                .iter()
                .filter_map(|id| table.get_as_of(self.time, id));
            return Ok(whole(rows.cloned()));
        }
        // A filter with no values matches everything.
        let matches =
            |row: &T| values.is_empty() || field(row).iter().any(|own| values.contains(own));
        Ok(self.page(table, token, size, matches))
    }

    pub fn tags(&self, ids: &Values) -> Result<Vec<(String, Tags)>, ApiError> {
        if ids.as_slice().len() > 20 {
            return Err((
                ErrorKind::Other,
                "ValidationError: too many resources".to_owned(),
            ));
        }
        let tags = |id: &String| {
            let tags = if id.contains(":targetgroup/") {
                &self
                    .one(&self.aws.target_groups, id, "TargetGroupNotFound")?
                    .tags
            } else {
                &self
                    .one(&self.aws.balancers, id, "LoadBalancerNotFound")?
                    .tags
            };
            Ok((id.clone(), tags.clone().unwrap_or_default()))
        };
        ids.as_slice().iter().map(tags).collect()
    }
}

pub(super) fn whole<T>(items: impl IntoIterator<Item = T>) -> Page<T> {
    Page {
        items: items.into_iter().collect(),
        next: None,
    }
}
