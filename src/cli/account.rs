//! What `scan --all` and `reap` share: how they begin, and how they end.

use anyhow::Result;

use crate::report::account::AccountListing;
use crate::report::console::{self, Printout, progress};
use crate::select::account::{Census, Regions};
use crate::select::{AwsFlags, Request};
use crate::shell::context::Context;
use crate::shell::exit::Exit;
use crate::sweep::config::narrowing::Narrowing;
use crate::sweep::config::settings::Settings;
use crate::sweep::run::reap::ReapResult;

pub fn regions(aws: &AwsFlags, all: bool) -> Regions {
    match all {
        true => Regions::AllEnabled,
        false => Regions::These(aws.regions.iter().cloned().collect()),
    }
}

pub async fn connect<'a>(
    context: &Context,
    request: Request<'a>,
    regions: Regions,
    narrowing: Narrowing,
) -> Result<Census<'a>> {
    let census = Census::connect(request, regions, narrowing).await?;
    context
        .console
        .say(&Printout::of_notices(&census.notices()));
    context.console.status(progress::LOOKING);
    Ok(census)
}

/// A region or a cluster that failed outranks leftovers.
pub fn conclude(
    context: &Context,
    account: &AccountListing,
    printout: Printout,
    last_word: Printout,
    settings: &Settings,
    has_leftovers: bool,
) -> Result<Exit> {
    let mut remarks = console::account_remarks::all(account);
    remarks.append(last_word);
    context.conclude(
        printout,
        remarks,
        settings.options.report_path.as_deref(),
        || account.document(),
    )?;
    if account.has_failures() {
        return Ok(Exit::ERROR);
    }
    let is_any_unclear = account.with_result(ReapResult::Unclear).next().is_some();
    Ok(Exit::leftovers_if(has_leftovers || is_any_unclear))
}
