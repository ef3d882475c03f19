//! The engine's shape, read from its source.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use regex_lite::Regex;

use crate::sweep::cloud::policy;
use crate::sweep::model::{ApiCall, Kind, Scope};

/// Each may import only from those before it.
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

/// The files that `file` imports from. A folder's `mod.rs` imports all that it declares.
fn imports(file: &str, sources: &BTreeMap<String, String>) -> BTreeSet<String> {
    let (folder, name) = file.rsplit_once("::").unwrap();
    let parent = if name == "mod" {
        folder.rsplit_once("::").map_or("", |it| it.0)
    } else {
        folder
    };
    let code = sources[file].replace("super::", &format!("crate::sweep::{parent}::"));
    let mut paths = Vec::new();
    for found in Regex::new(r"crate::([\w:]*)(?:\{([^}]*)\})?")
        .unwrap()
        .captures_iter(&code)
    {
        let stem = found[1]
            .strip_prefix("sweep::")
            .unwrap_or_else(|| panic!("{file} uses {}", &found[0]));
        let leaves = found.get(2).map_or("", |it| it.as_str()).split(',');
        paths.extend(leaves.map(|leaf| format!("{}{}", stem.trim_start_matches(':'), leaf.trim())));
    }
    let declared = Regex::new(r"mod (\w+);").unwrap();
    paths.extend(
        declared
            .captures_iter(&code)
            .map(|it| format!("{folder}::{}", &it[1])),
    );
    let file_of = |path: &String| {
        let stems = std::iter::successors(Some(path.as_str()), |it| Some(it.rsplit_once("::")?.0));
        let mut files = stems.flat_map(|stem| [stem.to_owned(), format!("{stem}::mod")]);
        files.find(|it| sources.contains_key(it))
    };
    let is_item = |path: &&String| !path.ends_with("::");
    paths.iter().filter(is_item).filter_map(file_of).collect()
}

#[test]
fn no_files_import_each_other_in_a_circle() {
    let sources = sources();
    let mut left: BTreeMap<_, _> = sources
        .keys()
        .map(|file| (file.clone(), imports(file, &sources)))
        .collect();
    assert!(left["decide::decision"].contains("decide::gate"));
    while let Some(leaf) = left
        .iter()
        .find(|(_, needs)| needs.iter().all(|it| !left.contains_key(it)))
    {
        left.remove(&leaf.0.clone());
    }
    assert!(left.is_empty(), "a circle is among {left:#?}");
}

#[test]
fn a_folder_imports_only_from_those_below_it() {
    let sources = sources();
    let rank = |file: &str| FOLDERS.iter().position(|it| file.starts_with(it));
    for file in sources.keys() {
        for import in imports(file, &sources) {
            assert!(rank(&import) <= rank(file), "{file} imports {import}");
        }
    }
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
    let scope = Scope {
        also_remove: Kind::optional().chain(Kind::needing_plan()).collect(),
        ..Scope::default()
    };
    let allowed = &policy::reads_of_account() | &policy::writes(&scope);
    assert_eq!(
        allowed,
        ApiCall::ALL.iter().map(|it| it.permission()).collect()
    );
}
