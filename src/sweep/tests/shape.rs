//! The engine's shape, read from its source.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use regex_lite::Regex;

use crate::sweep::cloud::policy;
use crate::sweep::model::{ApiCall, Kind};

/// The first four decide, and so must be pure.
const FOLDERS: [&str; 7] = [
    "model", "creators", "kinds", "decide", "cloud", "config", "run",
];

/// By module path below `sweep`, without comments.
fn sources() -> BTreeMap<String, String> {
    fn walk(folder: &Path, module: &str, found: &mut BTreeMap<String, String>) {
        for path in fs::read_dir(folder).unwrap().map(|it| it.unwrap().path()) {
            let inner = format!("{module}::{}", path.file_stem().unwrap().display());
            if path.is_dir() {
                walk(&path, &inner, found);
            } else {
                let text = fs::read_to_string(&path).unwrap();
                let code = text.lines().filter(|it| !it.trim().starts_with("//"));
                found.insert(inner, Vec::from_iter(code).join("\n"));
            }
        }
    }
    let (root, mut found) = (Path::new(env!("CARGO_MANIFEST_DIR")), BTreeMap::new());
    for folder in FOLDERS {
        walk(&root.join("src/sweep").join(folder), folder, &mut found);
    }
    found
}

#[test]
fn all_that_decides_is_pure_and_only_the_gate_says_remove() {
    let impure =
        Regex::new(r"\b(async|tokio|futures|Instant|now\(|std::(io|fs|net::Tcp|env|process))")
            .unwrap();
    let sources = sources();
    for (file, code) in &sources {
        let decides = FOLDERS[..4].iter().any(|it| file.starts_with(it));
        assert!(!(decides && impure.is_match(code)), "{file} is not pure");
        assert_eq!(
            code.contains("Reason::Leftover"),
            file == "decide::gate",
            "{file}"
        );
    }
}

#[test]
fn the_widest_policy_allows_every_call() {
    let kinds = Kind::optional()
        .chain(Kind::needing_plan())
        .chain([Kind::Vpc])
        .collect();
    let mut allowed = &(&policy::reads_of_account() | &policy::writes(&kinds)) | &policy::tagging();
    allowed.extend(policy::reads_of_network());
    assert_eq!(
        allowed,
        ApiCall::ALL.iter().map(|it| it.permission()).collect()
    );
}
