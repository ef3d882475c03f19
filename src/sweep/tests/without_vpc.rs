//! Launch templates, instance profiles, volumes and key pairs, which have no VPC to vouch for them.

use super::harness::*;

const REGION_TAG: &str = "topology.kubernetes.io/region";

#[tokio::test(start_paused = true)]
async fn a_profile_needs_this_region_in_its_tag_or_path() {
    let (mut aws, demo) = gone();
    let mut profile = |tag: Option<&str>, region: &str| {
        let name = aws.karpenter_profile(&demo);
        aws.untag(&name, REGION_TAG);
        aws.add_tags(&name, tag.map(|region| (REGION_TAG, region)).as_slice());
        aws.profiles.edit(&name, |profile| {
            profile.path = format!("/karpenter/{region}/demo/uid/")
        });
        name
    };
    let own = vec![profile(Some(REGION), "x"), profile(None, REGION)];
    let others = [
        profile(Some("us-east-1"), REGION),
        profile(None, "us-east-1"),
        profile(None, "eu-west-10"),
    ];
    let outcome = clears(&mut aws, also(&demo, &[Kind::InstanceProfile]), &[&own]).await;
    others
        .iter()
        .for_each(|name| assert_reason(&outcome, name, Reason::OtherRegion));
}

#[tokio::test(start_paused = true)]
async fn a_profile_that_an_instance_uses_stays_even_if_it_is_named() {
    for vpc in [VPC, OTHER_VPC] {
        let (mut aws, demo) = gone();
        let [used, unused] = ["used", "unused"].map(|name| aws.instance_profile(name, "/"));
        let user = aws.instance(vpc, &[]);
        aws.use_profile(&user, &used);
        let instance_profile_names = [used.clone(), unused.clone()].into();
        let outcome = clears(
            &mut aws,
            demo.job()
                .with(|job| job.scope.instance_profile_names = instance_profile_names),
            &[&unused],
        )
        .await;
        assert_reason(&outcome, &used, Reason::UsedBy(user));
    }
}

#[tokio::test(start_paused = true)]
async fn a_profile_waits_for_a_user_that_is_ending_and_not_for_one_that_stays() {
    let (mut aws, demo) = gone();
    let [freed, used] = [(); 2].map(|()| aws.karpenter_profile(&demo));
    let [ending, staying] = [(); 2].map(|()| aws.instance(OTHER_VPC, &[]));
    aws.use_profile(&ending, &freed);
    aws.use_profile(&staying, &used);
    aws.terminate(&ending);
    assert_reason(
        &aws.survey(also(&demo, &[Kind::InstanceProfile])).await,
        &freed,
        Reason::Leftover,
    );
    let outcome = clears(&mut aws, also(&demo, &[Kind::InstanceProfile]), &[&freed]).await;
    assert!(written_at(&aws, &freed) >= 10.0);
    assert_reason(&outcome, &used, Reason::UsedBy(staying));
}

#[tokio::test(start_paused = true)]
async fn a_nodes_profile_and_volume_go_after_it() {
    let (mut aws, demo) = gone();
    let node = aws.karpenter_node(&demo);
    let used = vec![
        aws.karpenter_profile(&demo),
        aws.csi_volume(&demo, Some(&node)),
    ];
    aws.use_profile(&node, &used[0]);
    clears(&mut aws, every_kind(&demo), &[&node, &used]).await;
    assert!(used.iter().all(|id| written_at(&aws, id) >= 10.0));
}

#[tokio::test(start_paused = true)]
async fn a_volume_that_is_attached_stays() {
    for vpc in [VPC, OTHER_VPC] {
        let (mut aws, demo) = gone();
        let user = aws.instance(vpc, &[]);
        let volume = aws.csi_volume(&demo, Some(&user));
        finds_alive(&mut aws, also(&demo, &[Kind::Volume]), &[]).await;
        assert_reason(
            &aws.survey(also(&demo, &[Kind::Volume])).await,
            &volume,
            Reason::UsedBy(user),
        );
    }
}

#[tokio::test(start_paused = true)]
async fn a_volume_that_is_not_yet_available_is_waited_for() {
    let (mut aws, demo) = gone();
    let volume = aws.csi_volume(&demo, None);
    aws.volumes.edit(&volume, |volume| volume.available = false);
    let id = volume.clone();
    aws.after(30.0, move |aws| {
        aws.volumes.edit(&id, |volume| volume.available = true)
    });
    clears(&mut aws, also(&demo, &[Kind::Volume]), &[&volume]).await;
    assert!(written_at(&aws, &volume) >= 30.0);
}

#[tokio::test(start_paused = true)]
async fn nothing_goes_while_a_cluster_of_the_same_name_lives_elsewhere() {
    let namesakes: [fn(&mut Aws); 3] = [
        |aws| drop(aws.cluster_in(OTHER_VPC, "demo")),
        |aws| {
            let node = aws.instance(OTHER_VPC, &[]);
            aws.tag(&node, OWNED, "owned");
        },
        |aws| {
            let node = aws.instance(OTHER_VPC, &[]);
            aws.tag(&node, "KubernetesCluster", "demo");
        },
    ];
    for namesake in namesakes {
        let (mut aws, demo) = gone();
        let objects = [
            aws.csi_volume(&demo, None),
            aws.karpenter_template(&demo),
            aws.karpenter_profile(&demo),
        ];
        namesake(&mut aws);
        let outcome = clears(&mut aws, every_kind(&demo), &[]).await;
        objects
            .iter()
            .for_each(|id| assert_reason(&outcome, id, Reason::Namesake));
    }
}

#[tokio::test(start_paused = true)]
async fn a_profiles_name_selects_no_other_kind() {
    let (mut aws, demo) = gone();
    let volume = aws.csi_volume(&demo, None);
    clears(
        &mut aws,
        demo.job()
            .with(|job| job.scope.instance_profile_names = [volume].into()),
        &[],
    )
    .await;
}

#[tokio::test(start_paused = true)]
async fn a_denied_listing_fails_the_run_only_if_its_kind_is_turned_on() {
    let (mut aws, demo) = gone();
    aws.deny(ApiCall::DescribeLaunchTemplates);
    let outcome = clears(&mut aws, demo.job(), &[]).await;
    assert_eq!(outcome.unread[0].api_call, ApiCall::DescribeLaunchTemplates);
    assert!(matches!(
        aws.sweep(also(&demo, &[Kind::LaunchTemplate])).await.ending,
        Ending::Failed(_)
    ));
}
