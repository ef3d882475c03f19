//! Key pairs, which test rigs leave.

use std::collections::HashSet;

use super::case::Verdicts;
use super::claim::Claims;
use super::spec::{
    NamesInState, Place, Recheck, Removal, Search, Spec, Through, USUAL_BUSY_PATIENCE,
};
use super::{instance, without_vpc};
use crate::sweep::model::{ApiCall, By, Facts, Kind, Object, Request};

pub const SPEC: Spec = Spec {
    noun: "key pair",
    id_prefix: None,
    place: Place::NoVpc(Search {
        through: Through::TagKeys,
        has_creator: false,
        shows_life: false,
        users,
    }),
    removal: Removal::OptIn,
    takes_owner_tags: true,
    relate: Some(relate),
    judge: Some(judge),
    recheck: Recheck::Listing,
    busy_patience: USUAL_BUSY_PATIENCE,
    requests: |object| vec![Request::DeleteKeyPair(object.id().to_owned())],
    delete_command: |_| Some("aws ec2 delete-key-pair --key-pair-id {id}"),
    listing: ApiCall::DescribeKeyPairs,
    reads: &[],
    writes: &[ApiCall::DeleteKeyPair],
    names_in_state: Some(NamesInState {
        resource_types: &["aws_key_pair", "awscc_ec2_key_pair"],
        attributes: &["id", "key_name", "key_pair_id"],
    }),
};

fn users(pair: &Object) -> Vec<(By, &str)> {
    Vec::from_iter(pair.name().map(|name| (By::KeyName, name)))
}

fn relate(_: &Facts, claims: &mut Claims) {
    let names = claims
        .all(Kind::KeyPair)
        .filter_map(|(pair, _)| pair.name());
    let names: HashSet<String> = names.map(str::to_owned).collect();
    instance::suspect_bare(claims, |instance| {
        instance
            .key_name
            .as_ref()
            .is_some_and(|name| names.contains(name))
    });
}

fn judge(facts: &Facts, claims: &Claims, verdicts: &mut dyn Verdicts) {
    for pair in claims.all(Kind::KeyPair) {
        verdicts.judge(without_vpc::case(facts, verdicts, pair, &users(&pair.0)));
    }
}
