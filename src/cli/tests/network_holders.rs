//! A part of the network that state does not have holds the VPC, though it has no interface.

use serde_json::json;

use super::rig::{Rig, assert_says, with_state};
use super::sample::*;
use crate::fake_aws::{Aws, Eks, Fault, OTHER_VPC, VPC, VPC_HOLDERS};
use crate::shell::exit::Exit;
use crate::sweep::model::{ApiCall, ErrorKind, Kind};

const PEERING: (Kind, &str) = (Kind::PeeringConnection, "pcx");

fn empty_vpc() -> (Aws, Eks) {
    let mut aws = Aws::new();
    let demo = aws.gone_cluster("demo");
    aws.remove(&demo.node_group);
    aws.remove_network(|kind| kind != Kind::Vpc);
    (aws, demo)
}

#[tokio::test(start_paused = true)]
async fn sweep_and_explain_name_each_and_never_remove_it() {
    let cures = [
        "delete-vpc-endpoints --vpc-endpoint-ids",
        "delete-route-table --route-table-id",
        "delete-network-acl --network-acl-id",
        "delete-egress-only-internet-gateway --egress-only-internet-gateway-id",
        "delete-carrier-gateway --carrier-gateway-id",
        &format!("detach-vpn-gateway --vpc-id {VPC} --vpn-gateway-id"),
        "reject-vpc-peering-connection --vpc-peering-connection-id",
    ];
    for (holder, cure) in VPC_HOLDERS.into_iter().zip(cures) {
        let (mut aws, demo) = empty_vpc();
        let [stray, elsewhere] = [VPC, OTHER_VPC].map(|vpc| aws.network_part(vpc, holder));

        let sweep = with_state(&mut aws, "sweep --yes", &[vpc(&demo)]).await;
        let explain = Rig::new().run(&mut aws, &format!("explain {VPC}")).await;

        assert_says(
            &sweep,
            Exit::LEFTOVERS,
            &[&format!("aws ec2 {cure} {stray}")],
        );
        assert_says(&explain, Exit::CLEAR, &[&stray]);
        assert!(!format!("{sweep}{explain}").contains(&elsewhere));
        assert!(aws.writes().is_empty());
    }
}

#[tokio::test(start_paused = true)]
async fn an_error_with_many_of_them_fits_a_screen_and_has_every_id() {
    let (mut aws, demo) = empty_vpc();
    let all = [VPC_HOLDERS, VPC_HOLDERS].concat().into_iter();
    let ids = Vec::from_iter(all.map(|it| aws.network_part(VPC, it)));

    let sweep = with_state(&mut aws, "sweep --yes", &[vpc(&demo)]).await;

    assert!(sweep.stderr.trim().lines().count() <= 30, "{sweep}");
    assert_says(
        &sweep,
        Exit::LEFTOVERS,
        &Vec::from_iter(ids.iter().map(String::as_str)),
    );
}

#[tokio::test(start_paused = true)]
async fn one_that_terraform_deletes_or_lets_go_raises_no_alarm() {
    let own = VPC_HOLDERS.map(|it| (it, "aws_part.this", "id"));
    #[rustfmt::skip]
    let linked = [
        ((Kind::RouteTable, "rtb"), "aws_main_route_table_association.this", "original_route_table_id"),
        ((Kind::VpnGateway, "vgw"), "aws_vpn_gateway_attachment.this", "vpn_gateway_id"),
        ((Kind::InternetGateway, "igw"), "aws_internet_gateway_attachment.this", "internet_gateway_id"),
        (PEERING, "aws_vpc_peering_connection_accepter.this", "vpc_peering_connection_id"),
    ];
    for (holder, address, attribute) in own.into_iter().chain(linked) {
        let (mut aws, demo) = empty_vpc();
        let id = aws.network_part(VPC, holder);
        let state = [vpc(&demo), resource(address, json!({attribute: id}))];

        let sweep = with_state(&mut aws, "sweep --yes", &state).await;

        assert!(
            sweep.exit == Exit::CLEAR && sweep.stderr.is_empty(),
            "{sweep}"
        );
    }
}

#[tokio::test(start_paused = true)]
async fn an_accepted_peering_connection_is_mentioned_and_is_no_error() {
    let (mut aws, demo) = empty_vpc();
    let id = aws.accepted_peering(VPC);

    let sweep = with_state(&mut aws, "sweep --yes", &[vpc(&demo)]).await;

    assert_says(&sweep, Exit::CLEAR, &[&id, "may stop their deletion"]);
}

#[tokio::test(start_paused = true)]
async fn a_groups_association_with_another_vpc_holds_the_group() {
    let mut aws = Aws::new();
    let demo = aws.gone_cluster("demo");
    let elsewhere = aws.group(OTHER_VPC, "shared", "");
    aws.associate(&demo.node_group, OTHER_VPC);
    aws.associate(&elsewhere, VPC);
    let link = json!({"security_group_id": demo.node_group, "vpc_id": OTHER_VPC});
    let link = resource("aws_vpc_security_group_vpc_association.this", link);

    let stray = with_state(&mut aws, "sweep --yes", &[nodes(&demo)]).await;
    let own = with_state(&mut aws, "sweep --yes", &[nodes(&demo), link]).await;

    let cure = format!("--group-id {} --vpc-id {OTHER_VPC}", demo.node_group);
    assert_says(
        &stray,
        Exit::LEFTOVERS,
        &["disassociate-security-group-vpc", &cure],
    );
    assert!(!stray.to_string().contains(&elsewhere), "{stray}");
    assert!(own.exit == Exit::CLEAR && own.stderr.is_empty(), "{own}");
}

#[tokio::test(start_paused = true)]
async fn a_listing_that_is_denied_or_not_offered_is_a_note_and_no_failure() {
    let (mut aws, demo) = empty_vpc();
    aws.deny(ApiCall::DescribeRouteTables);
    aws.fail(
        ApiCall::DescribeCarrierGateways,
        usize::MAX,
        Fault::Error(ErrorKind::Other),
    );

    let sweep = with_state(&mut aws, "sweep --yes --json", &[vpc(&demo)]).await;

    assert_says(
        &sweep,
        Exit::CLEAR,
        &["note: Could not list route tables or carrier gateways"],
    );
}
