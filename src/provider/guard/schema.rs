//! The guard's schema. Defaults are applied at delete time and never stored.

use crate::plugin::{Attribute, Block, Schema, Type};
use crate::provider::arguments::selectors;

pub fn schema() -> Schema {
    let text = |description| Attribute::optional(Type::String, description);
    let block = Block::new(
        "Removes what Kubernetes left in AWS while Terraform destroys the cluster, before the security groups, subnets \
         and gateway that the guard depends on are deleted. Creating or changing it changes nothing in AWS.",
    );
    let timeouts = Block::new("How long the delete may take.").attribute(
        "delete",
        text("The deadline for the whole delete, such as `\"90m\"`. Defaults to `\"60m\"`."),
    );
    let block = selectors(block)
        .attribute("mode", text(
            "What the delete does. `\"delete\"`, the default, removes leftovers. `\"report\"` looks once, judges as if the \
             cluster were gone, and writes nothing. `\"off\"` makes no call."))
        .attribute("assume_teardown", Attribute::optional(Type::Bool,
            "Your word that this guard is only ever destroyed together with its cluster. A cluster with no node groups, \
             Fargate profiles or self-managed nodes then counts as being deleted, and the guard does not wait for it to \
             go. A cluster that runs only on Auto Mode or Karpenter has none of those while in full use: removing or \
             replacing such a guard removes its live load balancers. Defaults to `false`."))
        .attribute("max_deletions", Attribute::optional(Type::Number,
            "Fail before any batch once the objects removed, plus those still to be removed, are more than this. \
             Revoked rules count. By default there is no limit."))
        .attribute("on_failure", text(
            "`\"fail\"`, the default, keeps the guard in state when the cleanup cannot finish. `\"continue\"` turns that \
             error into a warning. An interrupt, or a guard that cannot start, is always an error."))
        .attribute("teardown_wait", text(
            "How long the delete waits for a sign that a live cluster is being torn down, before it fails. Defaults to `\"20m\"`."))
        .attribute("report_path", text(
            "Where the delete writes its JSON report, on failure too. A relative path starts at Terraform's working directory."))
        .single_block("timeouts", timeouts)
        .attribute("id", Attribute::computed(Type::String, "The cluster and its VPC, as Terraform shows them while it waits."))
        .attribute("account_id", Attribute::computed(Type::String, "The account that the guard was made in. The delete refuses any other."))
        .attribute("inherits_region", Attribute::computed(Type::Bool,
            "Whether `region` came from the provider. If so, the delete refuses a provider that is in another."));
    Schema::new(0, block)
}
