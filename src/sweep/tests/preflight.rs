//! The checks that a guard's create makes.

use super::harness::*;
use crate::sweep::model::Scope;
use crate::sweep::run::preflight::{self, Caution, Missing, Rejection};

async fn identify(aws: &mut Aws, scope: Scope) -> Result<Option<String>, Rejection> {
    let mut scope = scope;
    aws.with_client(async |client| {
        preflight::identify(&client, &mut scope, Missing::IsWrong).await
    })
    .await?;
    Ok(scope.cluster_name)
}

async fn rehearse(aws: &mut Aws, job: Job) -> Result<Vec<Caution>, Rejection> {
    aws.with_client(async |client| preflight::rehearse(&client, &job.scope, &job.options).await)
        .await
}

fn unnamed(eks: &Eks) -> Scope {
    Scope {
        cluster_name: None,
        ..eks.job().scope
    }
}

#[tokio::test(start_paused = true)]
async fn the_name_is_read_from_the_guarded_groups_owned_tag() {
    let (mut aws, demo) = gone();
    aws.add_tags(
        &demo.node_group,
        &[
            ("kubernetes.io/cluster/prod", "shared"),
            (CONTROLLER_CLUSTER, "old"),
        ],
    );
    assert_eq!(
        identify(&mut aws, unnamed(&demo)).await,
        Ok(Some("demo".into()))
    );
}

#[tokio::test(start_paused = true)]
async fn two_owners_need_a_name_to_choose_between_them() {
    let (mut aws, demo) = gone();
    aws.tag(&demo.node_group, "kubernetes.io/cluster/prod", "owned");
    let both = ["demo".into(), "prod".into()].into();
    assert_eq!(
        identify(&mut aws, unnamed(&demo)).await,
        Err(Rejection::SeveralNames(both))
    );
    assert_eq!(
        identify(&mut aws, demo.job().scope).await,
        Ok(Some("demo".into()))
    );
}

#[tokio::test(start_paused = true)]
async fn with_no_name_only_owner_tags_will_do() {
    let (mut aws, demo) = gone();
    aws.strip_tags(&demo.node_group);
    assert_eq!(
        identify(&mut aws, unnamed(&demo)).await,
        Err(Rejection::NoName)
    );
    let scope = Scope {
        owner_tags: vec![tags(&[("run", "1")])],
        ..unnamed(&demo)
    };
    assert_eq!(identify(&mut aws, scope.clone()).await, Ok(None));
    assert_eq!(
        rehearse(&mut aws, Job::blank().with(|job| job.scope = scope)).await,
        Ok(vec![Caution::ReportsOnly])
    );
}

#[tokio::test(start_paused = true)]
async fn a_mistyped_name_is_refused_even_with_the_right_one_as_an_alias() {
    let (mut aws, demo) = gone();
    let scope = Scope {
        aliases: ["demo".into()].into(),
        ..renamed(&demo, "Demo").job().scope
    };
    assert_eq!(
        identify(&mut aws, scope).await,
        Err(Rejection::OwnedByOthers(["demo".into()].into()))
    );
}

#[tokio::test(start_paused = true)]
async fn a_missing_vpc_or_group_is_wrong_unless_a_destroy_may_have_deleted_it() {
    let (mut aws, demo) = gone();
    aws.remove(&demo.node_group);
    assert_eq!(
        identify(&mut aws, demo.job().scope).await,
        Err(Rejection::NoGroup(demo.node_group.clone()))
    );
    aws.remove_network(|_| true);
    assert_eq!(
        identify(&mut aws, demo.job().scope).await,
        Err(Rejection::NoVpc)
    );
    let name = aws
        .with_client(async |client| {
            preflight::identify(&client, &mut demo.job().scope, Missing::IsDeleted).await
        })
        .await;
    assert_eq!(name, Ok(()));
}

#[tokio::test(start_paused = true)]
async fn a_guarded_group_must_be_in_this_vpc_and_account() {
    let (mut aws, demo) = gone();
    let (group, vpc, account) = (
        demo.node_group.clone(),
        OTHER_VPC.to_owned(),
        "444455556666".to_owned(),
    );
    aws.groups.edit(&group, |group| group.vpc_id = vpc.clone());
    assert_eq!(
        identify(&mut aws, demo.job().scope).await,
        Err(Rejection::GroupInOtherVpc {
            group: group.clone(),
            vpc
        })
    );
    aws.groups
        .edit(&group, |group| group.owner_id = account.clone());
    assert_eq!(
        identify(&mut aws, demo.job().scope).await,
        Err(Rejection::GroupOfOtherAccount { group, account })
    );
}

#[tokio::test(start_paused = true)]
async fn a_cluster_that_is_active_and_under_an_hour_old_is_a_caution() {
    let (mut aws, demo, _) = live();
    assert_eq!(
        rehearse(&mut aws, demo.job()).await,
        Ok(vec![Caution::YoungCluster])
    );
    aws.wait(3600.0).await;
    assert_eq!(rehearse(&mut aws, demo.job()).await, Ok(vec![]));
}

#[tokio::test(start_paused = true)]
async fn a_cluster_that_is_yet_to_be_made_is_no_caution() {
    let (mut aws, demo) = gone();
    assert_eq!(rehearse(&mut aws, every_kind(&demo)).await, Ok(vec![]));
    assert_removed_exactly(&aws, &[]);
}

#[tokio::test(start_paused = true)]
async fn a_namesake_is_a_caution_and_a_live_alias_an_error() {
    let (mut aws, demo) = gone();
    aws.cluster_in(OTHER_VPC, "demo");
    assert_eq!(
        rehearse(&mut aws, demo.job()).await,
        Ok(vec![Caution::ClusterInOtherVpc(OTHER_VPC.into())])
    );
    aws.cluster("prod");
    let scope = Scope {
        aliases: ["prod".into()].into(),
        ..demo.job().scope
    };
    assert_eq!(
        rehearse(&mut aws, Job::blank().with(|job| job.scope = scope)).await,
        Err(Rejection::LiveAlias("prod".into()))
    );
}

#[tokio::test(start_paused = true)]
async fn each_denied_listing_is_a_caution() {
    use ApiCall::*;
    for api_call in [
        DescribeInstances,
        DescribeInterfaces,
        DescribeGroups,
        DescribeRules,
        DescribeClassicBalancers,
        DescribeBalancers,
        DescribeTargetGroups,
        DescribeCluster,
        ListNodeGroups,
        ListFargateProfiles,
        ListAddons,
        DescribeLaunchTemplates,
        DescribeVolumes,
        DescribeKeyPairs,
        ListInstanceProfiles,
    ] {
        let (mut aws, demo) = gone();
        aws.deny(api_call);
        let cautions = rehearse(&mut aws, every_kind(&demo)).await.unwrap();
        assert!(
            matches!(&cautions[..], [Caution::Denied(errors)] if errors[0].api_call == api_call),
            "{api_call:?}"
        );
    }
}
