//! The EBS CSI driver, Auto Mode's included.

use crate::sweep::model::{Object, Signature};

pub fn sign(object: &Object) -> Option<Signature> {
    let Object::Volume(_) = object else {
        return None;
    };
    object.tag("CSIVolumeName")?;
    let namespace = object.tag("kubernetes.io/created-for/pvc/namespace");
    let claim = namespace.zip(object.tag("kubernetes.io/created-for/pvc/name"));
    let claim = claim.map(|(namespace, name)| format!("{namespace}/{name}"));
    let signature = Signature::new("the EBS CSI driver", "its CSIVolumeName tag");
    Some(signature.workload("PersistentVolumeClaim", claim.as_deref()))
}
