//! A run succeeds only when nothing of the cluster's is left in the way of Terraform's deletes.

use super::harness::*;
use crate::fake_aws::{Aws, Delay, Fault, OTHER_VPC, VPC, address};
use crate::sweep::model::{Target, services};

fn assuming(eks: &Eks) -> Job {
    eks.job().with(|job| job.scope.assume_teardown = true)
}

/// A node's first interface, as the CNI and terraform-aws-eks tag it.
fn tagged_primary(aws: &mut Aws, eks: &Eks, node: &str) -> String {
    let id = aws.interface(VPC, "", &[&eks.node_group]);
    aws.add_tags(
        &id,
        &[
            ("Name", "default"),
            (CNI_CLUSTER, &eks.name),
            (CNI_NODE, node),
        ],
    );
    id
}

#[tokio::test(start_paused = true)]
async fn a_karpenter_node_fails_the_run_whichever_group_it_is_on() {
    for is_on_eks_group in [true, false] {
        let mut aws = Aws::new();
        let demo = aws.cluster("demo");
        let group = if is_on_eks_group {
            demo.cluster_group.clone()
        } else {
            plain_group(&mut aws, "karpenter")
        };
        let node = aws.karpenter_node(&on_group(&demo, &group));
        aws.delete_cluster_now(&demo);
        let outcome = ends(&mut aws, demo.job(), Ending::Blocked, &[]).await;
        assert_eq!(obstacles(&outcome), [&node]);
        assert!(aws.now < 10.0);
        assert_eq!(
            aws.sweep(also(&demo, &[Kind::Instance])).await.ending,
            Ending::Clear
        );
    }
}

#[tokio::test(start_paused = true)]
async fn a_dead_pods_target_does_not_keep_a_balancer_when_its_address_is_reused() {
    let (mut aws, demo) = gone();
    let (web, green) = (aws.ingress(&demo, "web"), aws.cluster("green"));
    let node = aws.node(&green);
    let id = address(&aws.cni_interface(&green, &node));
    aws.targets
        .insert(target_group(&web), vec![Target { id, healthy: false }]);
    clears(&mut aws, demo.job(), &[&web]).await;
}

#[tokio::test(start_paused = true)]
async fn a_balancer_that_still_serves_fails_the_run_until_it_is_kept() {
    let (mut aws, demo) = gone();
    let (web, stranger) = (
        aws.classic_service(&demo, "web"),
        aws.instance(OTHER_VPC, &[]),
    );
    aws.register(&web.balancer, &stranger);
    let outcome = ends(&mut aws, demo.job(), Ending::Blocked, &[]).await;
    assert_eq!(obstacles(&outcome), [&web.balancer]);
    aws.tag(&web.balancer, "cleanup-guard/keep", "true");
    clears(&mut aws, demo.job(), &[]).await;
}

#[tokio::test(start_paused = true)]
async fn a_cluster_that_is_being_deleted_is_waited_for_though_its_teardown_was_assumed() {
    let mut aws = Aws::new();
    let demo = aws.cluster("demo");
    aws.delays.cluster_deletion = Delay::exactly(120.0);
    aws.delete_cluster(&demo);
    let late = demo.clone();
    aws.after(60.0, move |aws| drop(aws.leaked_interface(&late)));
    assert_eq!(aws.sweep(assuming(&demo)).await.ending, Ending::Clear);
    aws.wait(300.0).await;
    assert_eq!(aws.ids(), [demo.node_group].into());
}

#[tokio::test(start_paused = true)]
async fn a_cluster_that_is_updating_is_neither_idle_nor_staying_alive() {
    for assume_teardown in [false, true] {
        let mut aws = Aws::new();
        let demo = aws.cluster("demo");
        aws.clusters
            .edit("demo", |it| it.status = "UPDATING".to_owned());
        let doomed = demo.clone();
        aws.after(1500.0, move |aws| aws.delete_cluster(&doomed));
        clears(
            &mut aws,
            demo.job()
                .with(|job| job.scope.assume_teardown = assume_teardown),
            &[],
        )
        .await;
        assert!(aws.now > 1500.0);
    }
}

#[tokio::test(start_paused = true)]
async fn a_holder_that_the_same_destroy_deletes_is_outwaited() {
    for is_listed in [true, false] {
        let mut aws = Aws::new();
        let demo = aws.cluster("demo");
        let grpc = aws.network_service(&demo, "grpc");
        if is_listed {
            aws.endpoint_service(&grpc.balancer);
            aws.after(200.0, |aws| aws.endpoint_services.clear());
        } else {
            // An API Gateway VPC link.
            aws.inject(|aws, call| {
                (call.api_call == ApiCall::DeleteBalancer && aws.now < 200.0)
                    .then_some(Fault::Error(ErrorKind::Busy))
            });
        }
        aws.delays.cluster_deletion = Delay::exactly(300.0);
        aws.delete_cluster(&demo);
        clears(&mut aws, demo.job(), &[&grpc]).await;
    }
}

#[tokio::test(start_paused = true)]
async fn a_file_system_on_the_clusters_group_fails_the_run_at_once() {
    let mut aws = Aws::new();
    let demo = aws.cluster("demo");
    let description =
        "[Do not detach or untag] Amazon FSx network interface for fs-0123456789abcdef0";
    let interface = aws.service_interface(VPC, description, "interface", &[&demo.cluster_group]);
    aws.delete_cluster_now(&demo);
    let outcome = aws.sweep(demo.job()).await;
    assert!(
        outcome.ending == Ending::Blocked && aws.now < 2.0,
        "{}",
        aws.now
    );
    let owner = services::owner(&aws.interfaces[&interface]).unwrap();
    assert_eq!(
        (owner.service.name, owner.resource.as_deref()),
        ("FSx file system", Some("fs-0123456789abcdef0"))
    );
    assert_reason(&outcome, &interface, Reason::Service(owner));
}

#[tokio::test(start_paused = true)]
async fn a_dead_nodes_first_interface_goes_though_the_cni_tagged_it() {
    let (mut aws, demo) = gone();
    let (dead, bastion) = (aws.forgotten_node(), aws.instance(VPC, &[]));
    let [leaked, nameless, described, addressed, of_another] =
        [(); 5].map(|()| tagged_primary(&mut aws, &demo, &dead));
    aws.untag(&nameless, CNI_CLUSTER);
    aws.interfaces.edit(&described, |it| {
        it.description = "licence server".to_owned()
    });
    aws.interfaces.edit(&addressed, |it| {
        it.public_ip = Some("203.0.113.7".to_owned())
    });
    aws.tag(&of_another, CNI_CLUSTER, "prod");
    // A first interface cannot leave an instance that lives.
    tagged_primary(&mut aws, &demo, &bastion);
    clears(&mut aws, demo.job(), &[&leaked, &nameless]).await;
}

#[tokio::test(start_paused = true)]
async fn a_users_second_interface_stays_though_the_cni_tagged_it() {
    let (mut aws, demo, node) = live();
    let users = tagged_primary(&mut aws, &demo, &node);
    aws.attach(&users, &node);
    aws.leaky.insert(users);
    aws.destroy(&demo);
    clears(&mut aws, demo.job(), &[]).await;
}

#[tokio::test(start_paused = true)]
async fn a_delete_that_aws_accepts_and_does_not_carry_out_is_no_success() {
    for api_call in [
        ApiCall::DeleteInterface,
        ApiCall::DeleteBalancer,
        ApiCall::DeleteTargetGroup,
        ApiCall::DeleteGroup,
        ApiCall::TerminateInstance,
        ApiCall::DeleteVolume,
    ] {
        let (mut aws, demo) = gone();
        aws.leaked_interface(&demo);
        aws.ingress(&demo, "web");
        aws.karpenter_node(&demo);
        aws.csi_volume(&demo, None);
        aws.fail(api_call, usize::MAX, Fault::EmptyPromise);
        let outcome = aws.sweep(every_kind(&demo)).await;
        assert!(
            outcome.ending == Ending::Blocked && aws.now < 400.0,
            "{api_call:?}: {:?} at {}",
            outcome.ending,
            aws.now
        );
        assert!(
            outcome.removed.iter().all(|it| !aws.exists(it.object.id())),
            "{api_call:?}"
        );
    }
}

#[tokio::test(start_paused = true)]
async fn a_balancer_that_serves_the_clusters_fargate_pods_is_to_be_removed() {
    let mut aws = Aws::new();
    let demo = aws.cluster("demo");
    aws.cluster_part(&demo, ClusterPart::FargateProfile, "pods", "ACTIVE");
    let [web, database] =
        [("web", ""), ("database", "RDSNetworkInterface")].map(|(name, description)| {
            let stack = aws.ingress(&demo, name);
            let interface =
                aws.service_interface(VPC, description, "interface", &[&demo.cluster_group]);
            aws.register(&target_group(&stack), &address(&interface));
            stack.balancer
        });
    let outcome = aws.survey(demo.job()).await;
    assert_reason(&outcome, &web, Reason::Leftover);
    assert!(matches!(
        finding(&outcome, &database).reason,
        Reason::Serves(_)
    ));
}
