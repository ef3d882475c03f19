use fastrand::Rng;
use serde_json::json;

use super::sample::{blocked_ids, encodings};

const GROUP: &str = "sg-0123456789abcdef0";

fn ids(log: &str) -> Vec<String> {
    blocked_ids(log.as_bytes(), "log").unwrap()
}

#[test]
fn older_providers_wordings_are_understood() {
    let log = "Error: Error deleting security group: DependencyViolation: resource sg-1a2b3c4d has a dependent object
Error: error deleting subnet (subnet-1a2b3c4d): timeout while waiting for state to become 'destroyed'
Error: error waiting for EKS Node Group (demo:a) to delete: unexpected state 'DELETE_FAILED'. 1 error occurred:
\t* sg-00000002: Ec2SecurityGroupDeletionFailure: DependencyViolation - resource has a dependent object
Error: deleting EC2 VPC (vpc-1a2b3c4d): The vpc 'vpc-1a2b3c4d' has dependencies and cannot be deleted.";
    assert_eq!(
        ids(log),
        [
            "sg-1a2b3c4d",
            "subnet-1a2b3c4d",
            "sg-00000002",
            "vpc-1a2b3c4d"
        ]
    );
}

#[test]
fn other_errors_warnings_and_later_output_are_ignored() {
    let log = format!(
        "Warning: DependencyViolation on {GROUP}\n\n\
         Error: reading Security Group ({GROUP}): UnauthorizedOperation\n\n\
         Error: deleting Lambda Function (a): role may not use {GROUP}\n\n\
         \x20 on main.tf line 3:\n   3: id = \"{GROUP}\"\n\n\
         Deleting security group ({GROUP}) by hand\n"
    );
    assert_eq!(ids(&log), [""; 0]);
}

#[test]
fn a_workflow_command_is_unfolded_and_its_ids_listed_once() {
    let error = format!("Error: deleting Security Group ({GROUP}): DependencyViolation");
    assert_eq!(
        ids(&format!("{error}\n::debug::stderr: %0A{error}%0A%0A")),
        [GROUP]
    );
}

#[test]
fn any_line_ending_reads_the_same() {
    let log = include_str!("../../../tests/fixtures/logs/failed-destroy.plain.log");
    assert!(!ids(log).is_empty());
    for ending in ["\r\n", "\r", "\r\r\n"] {
        assert_eq!(ids(&log.replace('\n', ending)), ids(log), "{ending:?}");
    }
}

#[test]
fn a_saved_plan_is_not_a_log() {
    let error = blocked_ids(&b"PK\x03\x04"[..], "plan").unwrap_err();
    assert!(format!("{error:#}").starts_with("cannot read plan: it is a zip archive"));
}

fn random_id(rng: &mut Rng, prefix: &str) -> String {
    format!("{prefix}-0{:016x}", rng.u64(..))
}

/// An id, and the error that hashicorp/aws gives when it is blocked.
fn random_error(rng: &mut Rng) -> (String, String) {
    let api = "operation error EC2: Delete, https response error StatusCode: 400, \
               api error DependencyViolation";
    let prefix = rng.choice(["sg", "subnet", "igw", "vpc"]).unwrap();
    let (id, vpc) = (random_id(rng, prefix), random_id(rng, "vpc"));
    let summary = match prefix {
        "sg" => {
            format!("deleting Security Group ({id}): {api}: resource {id} has a dependent object")
        }
        "subnet" => format!("deleting EC2 Subnet ({id}): context deadline exceeded"),
        "igw" => format!(
            "detaching EC2 Internet Gateway ({id}) from VPC ({vpc}): {api}: Network {vpc} has some mapped public address(es)."
        ),
        _ => format!("deleting EC2 VPC ({id}): {api}"),
    };
    (id, summary)
}

fn error_lines(rng: &mut Rng, style: u8, summary: &str) -> Vec<String> {
    let text = format!("Error: {summary}");
    let width = rng.usize(40..120);
    let boxed = |edge: &str| {
        let lines = textwrap::wrap(&text, width);
        let lines = lines.iter().map(|line| format!("{edge} {line}"));
        ["╷".into()]
            .into_iter()
            .chain(lines)
            .chain([edge.into(), "╵".into()])
            .collect()
    };
    match style {
        0 => vec![String::new(), text, String::new()],
        1 => boxed("│"),
        2 => boxed("\x1b[31m│\x1b[0m\x1b[1m"),
        3 => boxed("Γöé"),
        4 => {
            let rows = text.as_bytes().chunks(width);
            rows.map(|row| String::from_utf8(row.into()).unwrap())
                .collect()
        }
        _ => vec![
            json!({"@level": "error", "@message": text, "diagnostic": {"summary": summary}})
                .to_string(),
        ],
    }
}

#[test]
fn any_rendering_of_a_log_gives_exactly_its_blocked_ids() {
    let prefixes = [
        "",
        "2026-01-02T03:04:05.6789012Z ",
        "[2026-01-02T03:04:05.678Z] ",
        "destroy\tRun terraform\t2026-01-02T03:04:05.6789012Z ",
        "2026-01-02T03:04:05.678901Z 01E ",
        "03:04:05.678 STDERR [eks] terraform: ",
    ];
    for seed in 0..200 {
        let rng = &mut Rng::with_seed(seed);
        let (style, prefix) = (rng.u8(..6), rng.choice(prefixes).unwrap());
        let (mut lines, mut expected) = (Vec::new(), Vec::new());
        for _ in 0..rng.usize(1..6) {
            let fine = random_id(rng, "subnet");
            let progress = format!("aws_subnet.error_pages: Destroying... [id={fine}]");
            lines.push(match style {
                5 => json!({"@level": "info", "@message": progress}).to_string(),
                _ => progress,
            });
            if rng.bool() {
                let (id, summary) = random_error(rng);
                lines.extend(error_lines(rng, style, &summary));
                expected.push(id);
            }
        }
        let log: String = lines
            .iter()
            .map(|line| format!("{prefix}{line}\n"))
            .collect();
        let bytes = rng.choice(encodings(&log)).unwrap();
        assert_eq!(
            blocked_ids(bytes.as_slice(), "log").unwrap(),
            expected,
            "seed {seed}:\n{log}"
        );
    }
}

#[test]
fn a_damaged_log_never_yields_an_id_that_it_does_not_hold() {
    for seed in 0..200 {
        let rng = &mut Rng::with_seed(seed);
        let mut bytes = format!("Error: {}", random_error(rng).1).into_bytes();
        for _ in 0..4 {
            let at = rng.usize(2..bytes.len());
            bytes[at] = rng.u8(0x20..0x7f) | (rng.u8(..2) << 7);
        }
        let text = String::from_utf8_lossy(&bytes);
        for id in blocked_ids(bytes.as_slice(), "log").unwrap() {
            assert!(text.contains(&id), "seed {seed}");
        }
    }
}
