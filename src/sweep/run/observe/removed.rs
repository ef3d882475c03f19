//! Corrects listings that lag behind this run's removals.

use std::sync::Arc;

use tokio::time::Instant;

use crate::sweep::model::{Condition, InstanceState, Inventory, Kind, Object};
use crate::sweep::run::memory::Memory;
use crate::sweep::run::removals::Removals;

/// Hides objects that AWS has confirmed deleted and still lists. One that stays listed too long is a failed removal.
pub fn hide(memory: &mut Memory, inventory: &mut Inventory, began: Instant) {
    let is_there = |object: &Object| {
        object
            .try_as_instance_ref()
            .is_none_or(|it| it.state == InstanceState::Live)
            && object.as_part().is_none_or(|it| !it.is_deleting())
            && object
                .try_as_network_ref()
                .is_none_or(|it| it.condition != Condition::Deleting)
    };
    for object in Vec::from_iter(
        inventory
            .objects()
            .filter(|it| memory.removals.confirms(it) && is_there(it)),
    ) {
        match memory.removals.take_back_if_overdue(&object, began) {
            Some(error) => drop(memory.retries.final_errors.insert(object.key(), error)),
            None => inventory.lags = true,
        }
    }
    let removals = &memory.removals;
    fn drop_removed<T>(listed: &mut Vec<Arc<T>>, wrap: fn(Arc<T>) -> Object, removals: &Removals) {
        listed.retain(|it| !removals.confirms(&wrap(it.clone())));
    }
    drop_removed(&mut inventory.interfaces, Object::Interface, removals);
    drop_removed(&mut inventory.groups, Object::Group, removals);
    drop_removed(&mut inventory.rules, Object::Rule, removals);
    drop_removed(&mut inventory.balancers, Object::Balancer, removals);
    drop_removed(&mut inventory.target_groups, Object::TargetGroup, removals);
    inventory
        .without_vpc
        .objects
        .retain(|it| !removals.confirms(it));
    inventory.network.retain_mut(|object| {
        let is_removed = removals.confirms(object);
        match object {
            Object::Network(gateway) if is_removed && gateway.kind == Kind::NatGateway => {
                Arc::make_mut(gateway).condition = Condition::Deleting;
                true
            }
            _ => !is_removed,
        }
    });
    for part in &mut inventory.parts {
        if Object::of_part(part).is_some_and(|it| removals.confirms(&it))
            && part.status != "DELETE_FAILED"
        {
            "DELETING".clone_into(&mut Arc::make_mut(part).status);
        }
    }
    for instance in &mut inventory.instances {
        if instance.state == InstanceState::Live
            && removals.confirms(&Object::Instance(instance.clone()))
        {
            Arc::make_mut(instance).state = InstanceState::ShuttingDown;
        }
    }
}
