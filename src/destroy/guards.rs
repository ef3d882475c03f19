//! Finds the guards that restrict a destroy besides those in its state: the blocks in its configuration, and the guards
//! of other Terragrunt units.

use anyhow::Result;
use itertools::Itertools;

use super::shim::Shim;
use super::steps::Steps;
use crate::select::{GuardRestrictions, MoreRestrictions};
use crate::state::Plan;

/// `guards` are those of this stack's blocks.
pub fn gather(
    plan: &Plan,
    mut guards: Vec<GuardRestrictions>,
    shim: Option<&Shim>,
) -> Result<MoreRestrictions> {
    if let Some(shim) = shim {
        let mut own = GuardRestrictions::of_state(&plan.prior_state)?;
        own.extend_from_slice(&guards);
        guards.extend(shim.exchange_guards(&own)?);
    }
    Ok(MoreRestrictions {
        guards,
        ..MoreRestrictions::default()
    })
}

/// A destroy plan does not evaluate the guards' blocks, so this makes an ordinary plan, which is never applied.
pub async fn of_blocks(plan: &Plan, steps: &impl Steps) -> Result<Vec<GuardRestrictions>> {
    let blocks = &plan.configured_guards;
    if blocks.is_empty() {
        return Ok(Vec::new());
    }
    let targets = Vec::from_iter(blocks.iter().map(|it| it.target.clone()).unique());
    // Terraform refuses targets that leave out a `moved` block which is yet to be applied.
    for targets in [targets.as_slice(), &[]] {
        if let Ok(evaluated) = steps.evaluate(&plan.required_variables, targets).await {
            return of_evaluated(&evaluated);
        }
    }
    Ok(blocks.iter().map(GuardRestrictions::of_unplanned).collect())
}

pub fn of_evaluated(evaluated: &Plan) -> Result<Vec<GuardRestrictions>> {
    let guards = evaluated.planned_guards.iter();
    guards.map(GuardRestrictions::of_planned).collect()
}
