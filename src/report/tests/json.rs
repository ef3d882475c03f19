use serde_json::Value;

use crate::fake_aws::Aws;
use crate::report::document::Report;
use crate::report::file::write_json;
use crate::sweep::run::outcome::Outcome;

/// A report of format 1 as it was first written. It is never regenerated.
const FORMAT_1: &str = include_str!("../../../tests/fixtures/reports/format-1.json");

async fn teardown() -> Outcome {
    let mut aws = Aws::new();
    let demo = aws.gone_cluster("demo");
    // As the rule was when the fixture was written.
    let rule = aws.ingress(&demo, "web").rule;
    aws.rules.edit(&rule, |rule| rule.description = None);
    aws.leaked_interface(&demo);
    aws.csi_volume(&demo, None);
    aws.sweep(demo.job()).await
}

fn assert_holds(current: &Value, released: &Value, path: &str) {
    match (current, released) {
        (Value::Object(current), Value::Object(released)) => {
            for (key, value) in released {
                let path = format!("{path}.{key}");
                assert_holds(
                    current.get(key).unwrap_or_else(|| panic!("{path} is gone")),
                    value,
                    &path,
                );
            }
        }
        // Words for people may be improved.
        (Value::Array(_), Value::Array(_)) if path.ends_with(".evidence") => {}
        (Value::String(_), Value::String(_)) if path.ends_with(".reason") => {}
        (Value::Array(current), Value::Array(released)) => {
            assert_eq!(current.len(), released.len(), "{path}");
            current
                .iter()
                .zip(released)
                .for_each(|(current, released)| assert_holds(current, released, path));
        }
        _ => assert_eq!(current, released, "{path}"),
    }
}

#[tokio::test(start_paused = true)]
async fn every_key_and_value_of_format_1_is_still_written() {
    let report = serde_json::json!(Report::of(&[teardown().await]));
    assert_holds(&report, &serde_json::from_str(FORMAT_1).unwrap(), "");
}

#[tokio::test(start_paused = true)]
async fn a_report_replaces_the_old_one_and_leaves_nothing_beside_it() {
    let (folder, outcomes) = (tempfile::tempdir().unwrap(), [teardown().await]);
    let path = folder.path().join("new").join("report.json");
    write_json(&path, &Report::of(&[])).unwrap();
    write_json(&path, &Report::of(&outcomes)).unwrap();
    let written: Value = serde_json::from_slice(&std::fs::read(&path).unwrap()).unwrap();
    assert_eq!(written, serde_json::json!(Report::of(&outcomes)));
    assert_eq!(
        std::fs::read_dir(path.parent().unwrap()).unwrap().count(),
        1
    );
}
