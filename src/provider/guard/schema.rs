//! The guard's schema. Defaults are applied at delete time and never stored.

use crate::plugin::{Attribute, Block, Schema};
use crate::provider::arguments;
use crate::sweep::config::table;

pub fn schema() -> Schema {
    let block = Block::new(
        "Removes what Kubernetes left in AWS while Terraform destroys the cluster, before the security groups, subnets \
         and gateway that the guard depends on are deleted. Creating or changing it changes nothing in AWS.",
    );
    let mut block = arguments::declared(block, |_| true);
    for (name, shape, description) in table::COMPUTED {
        block = block.attribute(
            name,
            Attribute::computed(arguments::value_type(shape), description),
        );
    }
    Schema::new(table::SCHEMA_VERSION, block)
}
