//! Whom `destroy` acts as.

use serde_json::{Value, json};

use super::terraform::Terraform;
use crate::cli::tests::sample::*;
use crate::fake_aws::{ACCOUNT, Aws};
use crate::handover::GuardInstruction;
use crate::select::AwsFlags;
use crate::shell::exit::Exit;
use crate::state::Plan;

const DEPLOY: &str = "arn:aws:iam::111122223333:role/deploy";
const DNS: &str = "arn:aws:iam::444455556666:role/dns";

/// The chains of roles that are tried, for a cluster in the usual account.
fn chains(flags: &AwsFlags, assumed: &[Value]) -> Vec<Vec<String>> {
    let provider = |(index, roles)| {
        (
            format!("aws.{index}"),
            json!({"name": "aws", "expressions": {"assume_role": roles}}),
        )
    };
    let mut plan = plan_document(&[], &[]);
    plan["configuration"] =
        json!({"provider_config": Value::from_iter(assumed.iter().enumerate().map(provider))});
    plan["variables"] = json!({"role": {"value": DEPLOY}, "account": {"value": ACCOUNT}, "ci": {"value": {"role": DEPLOY}}});
    let plan = Plan::read(plan.to_string().as_bytes(), "the plan").unwrap();
    flags
        .candidates(&plan.identities, Some(ACCOUNT))
        .into_iter()
        .map(|it| it.role_arn)
        .collect()
}

fn constant(arn: &str) -> Value {
    json!({"role_arn": {"constant_value": arn}})
}

fn referring(to: &str) -> Value {
    json!({"role_arn": {"references": [to]}})
}

#[test]
fn a_role_that_the_plan_shows_and_that_leads_to_the_clusters_account_is_tried_first() {
    let (flags, none) = (AwsFlags::default(), Vec::<&str>::new());
    for role in [
        constant(DEPLOY),
        referring("var.role"),
        referring("var.ci.role"),
    ] {
        assert_eq!(
            chains(&flags, &[json!([constant(DNS)]), json!([role])]),
            [vec![DEPLOY], none.clone()]
        );
    }
    assert_eq!(
        chains(&flags, &[json!([constant(DNS), constant(DEPLOY)])])[0],
        [DNS, DEPLOY]
    );
    for hidden in ["local.role", "var.account", "var.missing"] {
        assert_eq!(
            chains(&flags, &[json!([referring(hidden)])]),
            [none.as_slice()]
        );
    }
}

#[test]
fn a_role_in_a_flag_is_the_only_one_tried() {
    let mut flags = AwsFlags::default();
    flags.role_arn.push(DNS.to_owned());
    assert_eq!(chains(&flags, &[json!([constant(DEPLOY)])]), [[DNS]]);
}

#[tokio::test(start_paused = true)]
async fn in_the_wrong_account_terraform_still_runs_with_its_guards_on() {
    let mut aws = Aws::new();
    let demo = used_cluster(&mut aws);
    let elsewhere = [cluster(&demo), guard(&demo, json!({}))]
        .map(|it| serde_json::from_str(&it.to_string().replace(ACCOUNT, "444455556666")).unwrap());
    let terraform = Terraform::deleting_all(&elsewhere);

    let transcript = terraform.destroy(&mut aws, "--yes").await;

    assert!(
        transcript.exit == Exit::CLEAR && transcript.stderr.contains("`--role-arn`"),
        "{transcript}"
    );
    assert!(
        terraform.left().is_empty()
            && terraform
                .handed_over()
                .values()
                .all(|it| it.instruction == GuardInstruction::Work)
            && aws.writes().is_empty()
    );
}
