//! Who really owns each object. It is written down as the object is made, never read from its marks.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use super::lives::{Doubt, Lives};
use crate::fake_aws::{Aws, Call, Eks};
use crate::sweep::model::{Job, Request};

/// What should become of one of the cluster's objects. Whatever has no fate is someone else's.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fate {
    /// Provable and removable.
    Goes,
    /// Whether it can be proven depends on what a run happens to see.
    MayGo,
    /// It has just been put to use. A run that has seen that fails, and one that has not removes it.
    GoesOrStops,
    /// Someone wants it, or something that stays needs it.
    Stays,
    /// AWS will not let it go, so no run may succeed.
    Stuck,
    /// It must stay, and nobody asked to keep it, so no run may succeed.
    InTheWay,
}

#[derive(Clone, Debug)]
pub struct Truth {
    pub fate: Fate,
    /// It must stay for as long as this instance exists.
    pub user: Option<String>,
    /// A CNI made it for `user`.
    pub for_pods: bool,
    /// It must stay for as long as the EKS cluster exists.
    pub of_eks: bool,
    /// It is provable only to a run that starts while this object exists.
    pub witness: Option<String>,
}

impl From<Fate> for Truth {
    fn from(fate: Fate) -> Self {
        Self {
            fate,
            user: None,
            for_pods: false,
            of_eks: false,
            witness: None,
        }
    }
}

impl Fate {
    pub fn after(self, instance: &str) -> Truth {
        Truth {
            user: Some(instance.to_owned()),
            ..self.into()
        }
    }

    pub fn after_eks(self) -> Truth {
        Truth {
            of_eks: true,
            ..self.into()
        }
    }
}

#[derive(Clone, Default)]
pub struct Ledger(Arc<Mutex<BTreeMap<String, Truth>>>);

impl Ledger {
    pub fn note(&self, id: &str, truth: impl Into<Truth>) {
        self.0.lock().unwrap().insert(id.to_owned(), truth.into());
    }

    pub fn get(&self, id: &str) -> Option<Truth> {
        self.0.lock().unwrap().get(id).cloned()
    }

    pub fn existing(&self, aws: &Aws) -> Vec<(String, Truth)> {
        let all = self.0.lock().unwrap();
        let existing = all.iter().filter(|(id, _)| aws.exists(id));
        existing
            .map(|(id, truth)| (id.clone(), truth.clone()))
            .collect()
    }
}

/// The cluster under the guard.
#[derive(Clone)]
pub struct Subject {
    pub eks: Eks,
    pub job: Job,
    pub ledger: Ledger,
    pub lives: Lives,
    /// A cluster in another VPC has its name, so nothing without a VPC can be proven.
    pub has_namesake: bool,
}

impl Subject {
    /// A successor does not count.
    pub fn eks_stands(&self, aws: &Aws) -> bool {
        let cluster = aws.clusters.get(&self.eks.name);
        cluster.is_some_and(|it| it.security_group_id.as_ref() == Some(&self.eks.cluster_group))
    }

    pub fn is_alive(&self, aws: &Aws) -> bool {
        self.lives.any(aws)
    }

    /// It lives until someone asks EKS to delete it, or its owner says that it is finished with.
    pub fn register_with_eks(&self) {
        let (ledger, eks) = (self.ledger.clone(), self.eks.clone());
        self.lives.doubt(Doubt::WithoutRecord, move |aws| {
            could_be_alive(aws, &ledger, &eks)
        });
        let (ledger, eks) = (self.ledger.clone(), self.eks.clone());
        if self.job.scope.assume_teardown {
            // The user's word does not outweigh a balancer that is still serving.
            self.lives.doubt(Doubt::ForAll, move |aws| {
                aws.clusters.get(&eks.name).is_some() && is_serving(aws, &ledger)
            });
        }
        let (eks, is_given_up) = (self.eks.clone(), self.job.scope.assume_teardown);
        self.lives.add(move |aws| {
            let own = aws
                .clusters
                .get(&eks.name)
                .filter(|it| it.security_group_id.as_ref() == Some(&eks.cluster_group));
            own.is_some_and(|cluster| {
                let is_wanted = cluster.deletion_protection || !is_given_up;
                (cluster.status == "ACTIVE" && is_wanted) || aws.has_pods_to_run(&eks.name)
            })
        });
    }

    /// Why this call must not have been made, judged by the world as it arrives.
    pub fn objection(&self, aws: &Aws, call: &Call) -> Option<String> {
        let values = call.values.as_deref();
        if values.is_some_and(|values| {
            values.is_empty() || values.iter().any(|value| value.trim().is_empty())
        }) {
            return Some(format!("invariant 5: {call:?} selects everything"));
        }
        let request = call.write.as_ref()?;
        values?.iter().find_map(|id| {
            let why = self.objection_to_changing(aws, request, id)?;
            Some(format!(
                "invariant 1: {request:?} at {} s, but {id} {why}",
                aws.now
            ))
        })
    }

    fn objection_to_changing(
        &self,
        aws: &Aws,
        request: &Request,
        id: &str,
    ) -> Option<&'static str> {
        let Some(truth) = self.ledger.get(id) else {
            return Some("is not the cluster's");
        };
        let names_used_group = || {
            let named = aws.rules.get(id).map(|rule| &rule.referenced_group_id);
            named.is_some_and(|group| aws.interfaces.linked_to(group).next().is_some())
        };
        if let Request::Tag(..) = request {
            let is_unwanted = truth.fate != Fate::Stays && truth.fate != Fate::MayGo;
            let objections = [
                (is_unwanted, "is kept by nobody"),
                (self.job.managed.address(id).is_some(), "is in state"),
                (self.is_alive(aws), "belongs to a live cluster"),
            ];
            objections
                .into_iter()
                .find_map(|(holds, why)| holds.then_some(why))
        } else if matches!(truth.fate, Fate::Stays | Fate::InTheWay) {
            Some("must stay")
        } else if truth.user.is_some_and(|user| aws.exists(&user)) {
            Some("belongs to an instance that exists")
        } else if truth.of_eks && self.eks_stands(aws) {
            Some("is still EKS's")
        } else if !truth.for_pods && self.is_alive(aws) {
            Some("belongs to a live cluster")
        } else if matches!(request, Request::RevokeRules { .. }) && names_used_group() {
            Some("names a group that is in use")
        } else {
            None
        }
    }
}

/// Someone else's instance is in the nodes' group, or a balancer still serves.
fn could_be_alive(aws: &Aws, ledger: &Ledger, eks: &Eks) -> bool {
    let is_others = |id: &str| ledger.get(id).is_none();
    let mut instances = aws.instances.values();
    instances
        .any(|it| aws.exists(&it.id) && is_others(&it.id) && it.groups.contains(&eks.node_group))
        || is_serving(aws, ledger)
}

fn is_serving(aws: &Aws, ledger: &Ledger) -> bool {
    let healthy = aws.targets.iter().flat_map(|(arn, all)| {
        all.iter()
            .filter(|it| it.healthy)
            .map(move |it| (arn, &it.id))
    });
    let classic = aws
        .balancers
        .values()
        .flat_map(|it| it.instances.iter().map(|id| (&it.id, id)));
    let mut served = healthy.chain(classic.filter(|(_, id)| aws.exists(id)));
    served.any(|(by, _)| {
        let fronts = aws
            .target_groups
            .get(by)
            .into_iter()
            .flat_map(|it| &it.balancer_arns);
        aws.exists(by) && fronts.chain([by]).any(|id| ledger.get(id).is_some())
    })
}
