//! A route table that state does not have holds the VPC.

use serde_json::{Value, json};

use super::rig::{Rig, assert_says, with_state};
use super::sample::*;
use crate::fake_aws::{Aws, Eks, OTHER_VPC, VPC};
use crate::shell::exit::Exit;
use crate::sweep::model::{ApiCall, Kind};

fn network_and(demo: &Eks, other: Value) -> [Value; 2] {
    [vpc(demo), other]
}

fn empty_vpc() -> (Aws, Eks) {
    let mut aws = Aws::new();
    let demo = aws.gone_cluster("demo");
    aws.remove(&demo.node_group);
    aws.network.retain(|part| part.kind == Kind::Vpc);
    (aws, demo)
}

#[tokio::test(start_paused = true)]
async fn sweep_and_explain_name_it_and_never_remove_it() {
    let (mut aws, demo) = empty_vpc();
    let (stray, elsewhere) = (aws.route_table(VPC, &[]), aws.route_table(OTHER_VPC, &[]));

    let sweep = with_state(&mut aws, "sweep --yes", &[vpc(&demo)]).await;
    let explain = Rig::new().run(&mut aws, &format!("explain {VPC}")).await;

    let cure = format!("aws ec2 delete-route-table --route-table-id {stray}");
    assert_says(
        &sweep,
        Exit::LEFTOVERS,
        &[&format!("route table {stray}"), &cure],
    );
    assert_says(&explain, Exit::CLEAR, &[&format!("route table {stray}")]);
    assert!(!format!("{sweep}{explain}").contains(&elsewhere));
    assert!(aws.writes().is_empty());
}

#[tokio::test(start_paused = true)]
async fn one_that_terraform_deletes_or_makes_the_main_one_again_raises_no_alarm() {
    for (address, attribute) in [
        ("aws_route_table.private", "id"),
        (
            "aws_main_route_table_association.this",
            "original_route_table_id",
        ),
    ] {
        let (mut aws, demo) = empty_vpc();
        let table = aws.route_table(VPC, &[]);
        let state = network_and(&demo, resource(address, json!({attribute: table})));

        let sweep = with_state(&mut aws, "sweep --yes", &state).await;

        assert!(
            sweep.exit == Exit::CLEAR && sweep.stderr.is_empty(),
            "{sweep}"
        );
    }
}

#[tokio::test(start_paused = true)]
async fn a_denied_listing_is_a_note_and_no_failure() {
    let (mut aws, demo) = empty_vpc();
    aws.deny(ApiCall::DescribeRouteTables);

    let sweep = with_state(&mut aws, "sweep --yes --json", &[vpc(&demo)]).await;

    assert_says(
        &sweep,
        Exit::CLEAR,
        &["note: Could not list the route tables"],
    );
}
