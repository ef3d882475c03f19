//! Seeded random states.

use std::collections::BTreeMap;
use std::io::{self, Read};

use fastrand::Rng;
use serde_json::{Value, json};

use super::sample::*;
use crate::state::{State, find_scopes};

/// Values that look like what the reader is after, in places where they mean nothing.
fn decoy(rng: &mut Rng, depth: u8) -> Value {
    let texts = ["sg-0dec0", "\"}]\\", "{[é😀\n{", SECRET];
    match rng.u8(..if depth == 0 { 3 } else { 5 }) {
        0 => Value::Null,
        1 => json!(rng.i64(..)),
        2 => json!(rng.choice(texts)),
        3 => (0..rng.u8(..3)).map(|_| decoy(rng, depth - 1)).collect(),
        _ => ["id", "arn", "resources"]
            .map(|key| (key, decoy(rng, depth - 1)))
            .into_iter()
            .collect(),
    }
}

/// Security groups of one cluster, and the address that each id must map to.
fn random_groups(rng: &mut Rng) -> (Vec<Entry>, BTreeMap<String, String>) {
    let (mut entries, mut managed) = (Vec::new(), BTreeMap::new());
    for number in 0..rng.usize(1..8) {
        let calls = ["module.a.", "module.b[1].", "module.c[\"x.y\"]."];
        let module: String = (0..rng.u8(..4))
            .map(|_| rng.choice(calls).unwrap())
            .collect();
        let id = format!("sg-{number}");
        let keys = [
            Value::Null,
            json!(number),
            json!(format!("k \"{number}\".")),
        ];
        let entry = group(
            &format!("{module}aws_security_group.g{number}"),
            &id,
            &["demo"],
        )
        .key(rng.choice(keys).unwrap())
        .with("ingress", decoy(rng, 3));
        let entry = match rng.u8(..5) {
            0 => entry.data(),
            1 => entry.deposed(),
            _ => entry,
        };
        if entry.mode == "managed" {
            managed.insert(id, entry.address());
        }
        entries.push(entry);
    }
    (entries, managed)
}

fn with_shuffled_keys(rng: &mut Rng, value: &Value) -> String {
    match value {
        Value::Object(object) => {
            let mut pairs: Vec<_> = object
                .iter()
                .map(|(key, value)| format!("{}:{}", json!(key), with_shuffled_keys(rng, value)))
                .collect();
            rng.shuffle(&mut pairs);
            format!("{{{}}}", pairs.join(",\n"))
        }
        Value::Array(items) => {
            let items: Vec<_> = items
                .iter()
                .map(|item| with_shuffled_keys(rng, item))
                .collect();
            format!("[\n{}]", items.join(",\n"))
        }
        _ => value.to_string(),
    }
}

fn random_text(rng: &mut Rng, entries: &[Entry]) -> String {
    let document = if rng.bool() {
        raw(entries)
    } else {
        shown(entries)
    };
    with_shuffled_keys(rng, &document)
}

/// A pipe, which hands over a few bytes at a time.
struct Trickle<'a>(&'a [u8], Rng);

impl Read for Trickle<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = buffer.len().min(self.1.usize(1..9));
        self.0.read(&mut buffer[..count])
    }
}

#[test]
fn format_encoding_key_order_and_chunking_never_change_what_is_read() {
    for seed in 0..300 {
        let rng = &mut Rng::with_seed(seed);
        let (entries, managed) = random_groups(rng);
        let text = random_text(rng, &entries);
        let bytes = rng.choice(encodings(&text)).unwrap();
        let state = State::read(Trickle(&bytes, rng.fork()), &format!("seed {seed}")).unwrap();

        let mut ids = state.managed_ids();
        ids.retain(|id, _| !id.starts_with("arn:"));
        assert_eq!(ids, managed, "seed {seed}");
        let scopes = find_scopes(&state, None).unwrap();
        let guarded = scopes.iter().flat_map(|scope| &scope.security_group_ids);
        assert!(guarded.eq(managed.keys()), "seed {seed}");
    }
}

#[test]
fn state_cut_at_either_end_is_never_taken_for_the_whole() {
    for seed in 0..500 {
        let rng = &mut Rng::with_seed(seed);
        let entries = random_groups(rng).0;
        let bytes = random_text(rng, &entries).into_bytes();
        let (head, tail) = bytes.split_at(rng.usize(1..bytes.len()));
        assert!(State::read(head, "x").is_err(), "seed {seed}");
        assert!(State::read(tail, "x").is_err(), "seed {seed}");
    }
}

#[test]
fn damaged_state_never_shows_a_secret() {
    for seed in 0..500 {
        let rng = &mut Rng::with_seed(seed);
        let mut bytes = random_text(rng, &stack()).into_bytes();
        let at = rng.usize(..bytes.len());
        bytes[at] = rng.choice(*b"\"\\{}[],:0 \xff").unwrap();
        let outcome = State::read(bytes.as_slice(), "x");
        assert!(!format!("{outcome:?}").contains(SECRET), "seed {seed}");
    }
}
