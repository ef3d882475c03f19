use std::io::{self, Read};

use serde_json::json;

use super::sample::*;
use crate::state::{State, find_scopes};

fn refusal(input: impl AsRef<[u8]>) -> String {
    format!("{:#}", State::read(input.as_ref(), "x").unwrap_err())
}

#[test]
fn every_way_of_saving_state_reads_the_same() {
    let expected = state(&stack());
    let wrappings = [
        ("", ""),
        ("\n\n  ", "\n"),
        (
            "[command]/usr/bin/terraform state pull\n",
            "\n::debug::exitcode: 0\n",
        ),
        ("INFO \"unclosed {[\n{not json} at all\n", "\nDone {\n"),
        (
            "{\"level\":\"info\",\"version\":\"0.5\"}\n",
            "\n{\"level\":\"info\"}",
        ),
        ("Acquiring state lock\n\x1b[0m\x1b[1m", "\x1b[0m\n"),
        ("joined\n\u{feff}", ""),
    ];
    for document in [raw(&stack()), shown(&stack())] {
        for (before, after) in wrappings {
            for bytes in encodings(&format!("{before}{document:#}{after}")) {
                let state = State::read(bytes.as_slice(), before).unwrap();
                assert_eq!(state.managed_ids(), expected.managed_ids());
                assert_eq!(
                    find_scopes(&state, None).unwrap(),
                    find_scopes(&expected, None).unwrap()
                );
            }
        }
    }
}

#[test]
fn a_state_with_no_resources_is_not_an_error() {
    for text in [r#"{"format_version":"1.0"}"#, &raw(&[]).to_string()] {
        let state = State::read(text.as_bytes(), "x").unwrap();
        assert_eq!(find_scopes(&state, None).unwrap(), []);
    }
}

#[test]
fn each_unusable_input_is_refused_with_its_cause_and_a_fix() {
    let whole = format!("{:#}", raw(&[vpc()]));
    let inputs = [
        " \r\n",
        whole.split_at(whole.len() / 2).0,
        "log\n{\"lineage\": \"0\",\n<<<<<<< HEAD\n",
        r#"{"version": 4, "lineage": "0", "resources": [{"type": 7}]}"#,
        r#"{"version": 4, "lineage": "0", "resources": [], "resources": []}"#,
        r#"{"serial": 1, "meta": {}, "encrypted_data": "AA==", "encryption_version": "v0"}"#,
        r#"{"version": 3, "serial": 1, "modules": [{"resources": {}}]}"#,
        r#"{"version": 3, "backend": {"type": "s3"}}"#,
        r#"{"version": 5, "lineage": "0"}"#,
        r#"{"format_version": "2.0", "values": {}}"#,
        r#"{"format_version": "1.2", "planned_values": {}}"#,
        "PK\x03\x04\x14",
        r#"{"format_version": "1.0", "provider_schemas": {}}"#,
        "12:00:00 STDOUT terraform: {\n12:00:00 STDOUT terraform: }",
        &format!("{whole}\n{whole}"),
    ];
    insta::assert_snapshot!(inputs.map(refusal).join("\n"), @r"
    cannot read x: it is empty, which is what `terraform state pull` prints where nothing was applied; check the directory and the workspace
    cannot read x: it is truncated: the JSON stops at line 17, column 27; save it again with `terraform state pull`
    cannot read x: it is not valid JSON at line 3, column 1; save it again with `terraform state pull`
    cannot read x: it is not shaped like state at line 1, column 56; save it again with `terraform state pull`
    cannot read x: it is not shaped like state at line 1, column 60; save it again with `terraform state pull`
    cannot read x: it is encrypted by OpenTofu; decrypt it where its key is configured: `tofu state pull | terraform-provider-cleanup scan --state -`
    cannot read x: it is version 3 state, from Terraform 0.11 or older; `terraform state pull` of a newer Terraform prints it as version 4
    cannot read x: it holds the backend's settings (`.terraform/terraform.tfstate`), not state; give the output of `terraform state pull`
    cannot read x: it is version 5 state, and only version 4 is known; give the output of `terraform show -json`
    cannot read x: its `format_version` is newer than 1.x; upgrade terraform-provider-cleanup
    cannot read x: it is a plan, not state; give the output of `terraform state pull`, or of `terraform show -json` with no plan file
    cannot read x: it is a zip archive, as a saved plan is; state comes from `terraform state pull`, and a log from the output of `terraform destroy`
    cannot read x: it holds no Terraform state; give the output of `terraform state pull` or `terraform show -json`, with no prefix on its lines
    cannot read x: it holds no Terraform state; give the output of `terraform state pull` or `terraform show -json`, with no prefix on its lines
    cannot read x: it holds more than one state (the second starts on line 35); save each to its own file and repeat `--state`
    ");
}

#[test]
fn secrets_are_neither_kept_nor_quoted() {
    let password = entry(
        "aws_db_instance.main",
        json!({"id": "db-1", "password": SECRET}),
    );
    let entries = stack_with([
        password,
        nodes().key(1).with("tags", json!({"Key": SECRET})),
    ]);
    assert!(!format!("{:?}", state(&entries)).contains(SECRET));

    for pointer in [
        "/resources",
        "/resources/0",
        "/resources/0/mode",
        "/resources/0/instances",
        "/resources/0/instances/0/attributes",
        "/resources/0/instances/0/dependencies",
    ] {
        let mut document = raw(&entries);
        *document.pointer_mut(pointer).unwrap() = json!(SECRET);
        let error = State::read(document.to_string().as_bytes(), "x").unwrap_err();
        assert!(!format!("{error:?}").contains(SECRET), "{pointer}");
    }
}

#[test]
fn deep_nesting_is_skipped_or_refused_and_never_overflows_the_stack() {
    let deep = format!("{}{}", "[".repeat(1_000_000), "]".repeat(1_000_000));
    let skipped = format!(r#"{{"version": 4, "resources": [], "outputs": {deep}}}"#);
    assert!(State::read(skipped.as_bytes(), "x").is_ok());
    let read = format!(r#"{{"lineage": "a", "version": {deep}}}"#);
    assert!(refusal(read).contains("not valid JSON"));
}

#[test]
fn an_endless_stream_is_cut_off() {
    let error = State::read(b"log".chain(io::repeat(b'x')), "x").unwrap_err();
    assert!(format!("{error:#}").contains("larger than 512 MiB"));
}

#[test]
fn an_oversized_or_missing_file_is_named() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("big.tfstate");
    let error = |path| format!("{:#}", State::read_path(path).unwrap_err());
    assert!(error(&path).starts_with(&format!("cannot open {}", path.display())));

    // Content that would be refused for another reason shows that nothing was read.
    std::fs::write(&path, "PK\x03\x04").unwrap();
    let file = std::fs::File::options().write(true).open(&path).unwrap();
    file.set_len((512 << 20) + 1).unwrap();
    assert!(error(&path).contains("big.tfstate: it is larger than 512 MiB"));
}

#[test]
fn flat_attributes_are_still_spared() {
    let text = raw(&[nodes()]).to_string();
    let text = text.replace("\"attributes\"", "\"attributes_flat\"");
    let state = State::read(text.as_bytes(), "x").unwrap();
    assert!(state.managed_ids().contains_key("sg-0c1"));
}
