use insta::assert_snapshot;

use super::shown;
use crate::report::{Voice, setup};
use crate::sweep::config::settings::Settings;
use crate::sweep::config::table;
use crate::sweep::config::variables::Override;
use crate::sweep::model::{ApiCall, Caller, CloudError, ErrorKind, Identity, Restrictions, Scope};
use crate::sweep::run::preflight::{Caution, Rejection};

fn scope() -> Scope {
    Scope {
        vpc_id: "vpc-1".to_owned(),
        cluster_name: Some("demo".to_owned()),
        ..Scope::default()
    }
}

fn caller(account: &str) -> Caller {
    Caller {
        account_id: account.to_owned(),
        region: "eu-west-1".to_owned(),
        principal: format!("arn:aws:iam::{account}:role/ci"),
        ..Caller::default()
    }
}

fn denied() -> CloudError {
    CloudError {
        api_call: ApiCall::DescribeGroups,
        kind: ErrorKind::Denied,
        message: "UnauthorizedOperation".to_owned(),
    }
}

#[test]
fn rejections() {
    let group = || "sg-1".to_owned();
    let rejections = [
        Rejection::Cloud(denied()),
        Rejection::NoVpc,
        Rejection::NoGroup(group()),
        Rejection::GroupInOtherVpc {
            group: group(),
            vpc: "vpc-2".to_owned(),
        },
        Rejection::GroupOfOtherAccount {
            group: group(),
            account: "222".to_owned(),
        },
        Rejection::OwnedByOthers(["prod".to_owned()].into()),
        Rejection::SeveralNames(["blue".to_owned(), "green".to_owned()].into()),
        Rejection::NoName,
        Rejection::LiveAlias("prod".to_owned()),
    ];
    assert_snapshot!(shown(rejections.iter().map(|rejection| setup::rejection(
        rejection,
        &scope(),
        &caller("111"),
        Voice::Guard
    ))));
}

#[test]
fn cautions() {
    let cautions = [
        Caution::Denied(vec![denied()]),
        Caution::YoungCluster,
        Caution::ClusterInOtherVpc("vpc-2".to_owned()),
        Caution::ReportsOnly,
    ];
    assert_snapshot!(shown(cautions.iter().map(|caution| setup::caution(
        caution,
        &Settings {
            scope: scope(),
            ..Settings::default()
        },
        &caller("111")
    ))));
}

#[test]
fn changes_of_scope_place_and_environment() {
    let restrictions = Restrictions {
        keep_ids: ["sg-2".to_owned()].into(),
        keep_tags: ["team=it's $(ours)".to_owned()].into(),
        ..Restrictions::default()
    };
    let set = |variable, value: &str, applied| Override {
        variable,
        value: value.to_owned(),
        applied,
    };
    let overridden = setup::overrides(&[
        set(table::MODE_VARIABLE, "report", true),
        set(table::ASSUME_TEARDOWN_VARIABLE, "true", false),
    ]);
    let notices = [
        setup::scope_moves(
            &Settings {
                scope: scope(),
                restrictions,
                region: Some("eu-west-1".to_owned()),
                ..Settings::default()
            },
            &Identity::default(),
        ),
        setup::wrong_place(&scope(), &caller("111"), &caller("222")),
    ];
    assert_snapshot!(shown(notices.into_iter().chain(overridden)));
}
