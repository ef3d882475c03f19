//! Decides whose an object is. Proof is the VPC, a tag that names this cluster, and a controller's signature. Where the
//! tag is missing, a relation to a proven object may stand in for it.

use std::collections::HashMap;

use crate::sweep::creators;
use crate::sweep::model::{
    Evidence, Key, Kind, Object, Ownership, Purpose, Reason, Scope, Signature,
};

#[derive(Clone, Debug)]
pub struct Claim {
    pub ownership: Ownership,
    /// Why it is not proven. Absent exactly when it is the cluster's.
    pub doubt: Option<Reason>,
    pub signature: Option<Signature>,
    pub evidence: Vec<Evidence>,
}

impl Claim {
    /// By the object's own tags and description alone.
    pub fn direct(scope: &Scope, object: &Object, has_vpc: bool, takes_owner_tags: bool) -> Self {
        // A cluster's tag on a subnet or a VPC says only that the cluster uses it.
        if let Object::Network(_) = object {
            return Self {
                ownership: Ownership::Foreign,
                doubt: Some(Reason::Network),
                signature: None,
                evidence: Vec::new(),
            };
        }
        let signature = creators::signature(object);
        let mark = object.tags().and_then(|tags| scope.own_mark(tags));
        let mut evidence = Vec::from_iter(has_vpc.then_some(Evidence::InVpc));
        evidence.extend(mark.map(|mark| Evidence::Mark {
            key: mark.key.to_owned(),
            value: mark.value.to_owned(),
        }));
        evidence.extend(signature.iter().map(|found| Evidence::Signature {
            creator: found.creator,
            sign: found.sign,
        }));
        let (ownership, doubt) = match (mark, &signature) {
            (Some(_), Some(_)) => (Ownership::Own, None),
            (Some(_), None) => (Ownership::Foreign, Some(Reason::NoSignature)),
            (None, _) => (Ownership::Foreign, Some(Reason::NotOurs)),
        };
        let claim = Self {
            ownership,
            doubt,
            signature,
            evidence,
        };
        // A contested object must not count as the cluster's, or it would be evidence for its groups and ENIs.
        if let Some(reason) = scope.contest(object) {
            return claim.foreign(reason);
        }
        match object
            .tags()
            .filter(|_| takes_owner_tags)
            .and_then(|tags| scope.matching_owner_tags(tags))
        {
            Some(pairs) => claim.proven_by([Evidence::OwnerTags(pairs.clone())]),
            None => claim,
        }
    }

    pub fn is_own(&self) -> bool {
        self.ownership == Ownership::Own
    }

    pub fn has_purpose(&self, purpose: &Purpose) -> bool {
        self.purpose() == Some(purpose)
    }

    pub fn purpose(&self) -> Option<&Purpose> {
        self.signature.as_ref().map(|signature| &signature.purpose)
    }

    pub fn proven_by(mut self, evidence: impl IntoIterator<Item = Evidence>) -> Self {
        self.evidence.extend(evidence);
        Self {
            ownership: Ownership::Own,
            doubt: None,
            ..self
        }
    }

    pub fn likely(self, doubt: Reason) -> Self {
        Self {
            ownership: Ownership::Likely,
            doubt: Some(doubt),
            ..self
        }
    }

    pub fn foreign(self, doubt: Reason) -> Self {
        Self {
            ownership: Ownership::Foreign,
            doubt: Some(doubt),
            ..self
        }
    }
}

/// The claims on everything that a look found, by kind and in the inventory's order.
#[derive(Default)]
pub struct Claims {
    by_kind: HashMap<Kind, Vec<(Object, Claim)>>,
    positions: HashMap<Key, usize>,
}

impl Claims {
    pub fn all(&self, kind: Kind) -> impl Iterator<Item = &(Object, Claim)> {
        self.by_kind.get(&kind).into_iter().flatten()
    }

    pub fn get(&self, kind: Kind, id: &str) -> Option<&(Object, Claim)> {
        self.by_kind
            .get(&kind)?
            .get(*self.positions.get(&Key::new(kind, id))?)
    }

    /// The keys of those of `ids` that the look found.
    pub fn keys<'a>(&self, kind: Kind, ids: impl Iterator<Item = &'a String>) -> Vec<Key> {
        let keys = ids.map(|id| Key::new(kind, id));
        keys.filter(|key| self.positions.contains_key(key))
            .collect()
    }

    pub fn is_own(&self, kind: Kind, id: &str) -> bool {
        self.get(kind, id).is_some_and(|(_, claim)| claim.is_own())
    }

    /// Replaces each claim of one kind for which `revised` gives a new one. It sees all claims as they were before.
    pub fn revise(
        &mut self,
        kind: Kind,
        revised: impl Fn(&Self, &Object, &Claim) -> Option<Claim>,
    ) {
        let all = self
            .all(kind)
            .map(|(object, claim)| revised(self, object, claim));
        let all = Vec::from_iter(all);
        for ((_, claim), revised) in self.by_kind.entry(kind).or_default().iter_mut().zip(all) {
            if let Some(revised) = revised {
                *claim = revised;
            }
        }
    }

    pub fn add(&mut self, object: Object, claim: Claim) {
        let listed = self.by_kind.entry(object.kind()).or_default();
        self.positions.insert(object.key(), listed.len());
        listed.push((object, claim));
    }
}
