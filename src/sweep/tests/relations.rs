//! Relations that stand in for a missing mark, and those that must not.

use super::harness::*;

#[tokio::test(start_paused = true)]
async fn a_group_that_is_not_the_clusters_alone_vouches_for_nothing() {
    let spoilers: [fn(&mut Aws, &Eks); 4] = [
        |aws, demo| aws.tag(&demo.node_group, OWNED, "shared"),
        |aws, demo| aws.tag(&demo.node_group, "kubernetes.io/cluster/prod", "owned"),
        |aws, demo| drop(aws.self_managed_node(&renamed(demo, "prod"))),
        |aws, demo| {
            aws.groups
                .edit(&demo.node_group, |group| group.name = "default".into())
        },
    ];
    for spoil in spoilers {
        let (mut aws, demo) = gone();
        bare_cni_interface(&mut aws, &[&demo.node_group]);
        aws.interface(VPC, "", &[&demo.node_group]);
        let web = aws.classic_service(&demo, "web");
        aws.strip_tags(&web.group);
        remove_balancer(&mut aws, &web);
        spoil(&mut aws, &demo);
        clears(&mut aws, demo.recorded_job(), &[]).await;
    }
}

#[tokio::test(start_paused = true)]
async fn a_neighbour_on_groups_of_its_own_spoils_nothing() {
    let (mut aws, demo) = gone();
    let prod = aws.cluster("prod");
    aws.node(&prod);
    aws.instance(VPC, &[&demo.node_group]);
    let own = bare_cni_interface(&mut aws, &[&demo.node_group]);
    bare_cni_interface(&mut aws, &[&prod.cluster_group]);
    clears(&mut aws, demo.job(), &[&own]).await;
}

#[tokio::test(start_paused = true)]
async fn an_interface_that_also_holds_another_clusters_group_stays() {
    let (mut aws, demo) = gone();
    let (prod, common) = (aws.gone_cluster("prod"), plain_group(&mut aws, "common"));
    aws.tag(&common, "kubernetes.io/cluster/prod", "shared");
    let contested = bare_cni_interface(&mut aws, &[&demo.node_group, &prod.node_group]);
    let own = bare_cni_interface(&mut aws, &[&demo.node_group, &common]);
    let outcome = clears(&mut aws, demo.job(), &[&own]).await;
    assert_eq!(foreign_holders(&outcome), [&contested]);
}

#[tokio::test(start_paused = true)]
async fn an_interface_of_another_clusters_node_stays_whatever_it_holds_or_says() {
    let (mut aws, demo) = gone();
    let node = aws.dead_node(&renamed(&demo, "prod"));
    let interface = aws.cni_interface(&demo, &node);
    let outcome = clears(&mut aws, demo.job(), &[]).await;
    assert_reason(&outcome, &interface, Reason::OtherCluster("prod".into()));
}

#[tokio::test(start_paused = true)]
async fn a_group_that_is_neither_guarded_nor_the_clusters_own_vouches_for_nothing() {
    let (mut aws, demo) = gone();
    let (backend, _) = aws.backend_group(&demo);
    let copy = aws.group(VPC, "eks-cluster-sg-demo-1", "");
    for group in [&backend, &copy, &demo.node_group] {
        bare_cni_interface(&mut aws, &[group]);
    }
    let job = demo.job().with(|job| job.scope.guarded_groups = [].into());
    ends(&mut aws, job, Ending::Blocked, &[]).await;
}

#[tokio::test(start_paused = true)]
async fn the_group_that_eks_calls_the_clusters_vouches_without_its_tags() {
    let (mut aws, demo, _) = live();
    aws.strip_tags(&demo.cluster_group);
    let leaked = bare_cni_interface(&mut aws, &[&demo.cluster_group]);
    aws.tag(&leaked, CREATED_AT, "2020-01-01T00:00:00Z");
    finds_alive(&mut aws, demo.job(), &[&leaked]).await;
}

#[tokio::test(start_paused = true)]
async fn a_bare_interface_goes_only_with_nothing_on_it_that_someone_chose() {
    let (mut aws, demo) = gone();
    let (nodes, other) = (demo.node_group.as_str(), plain_group(&mut aws, "other"));
    let [bare, named, public] = [(); 3].map(|()| aws.interface(VPC, "", &[nodes]));
    aws.tag(&named, "Name", "spare");
    aws.interfaces.edit(&public, |interface| {
        interface.public_ip = Some("203.0.113.7".into())
    });
    let mixed = aws.interface(VPC, "", &[nodes, &other]);
    let unrelated = [
        aws.interface(VPC, "", &[]),
        aws.interface(VPC, "", &[&other]),
        aws.interface(VPC, "spare", &[nodes]),
    ];
    aws.interfaces.edit(&unrelated[1], |interface| {
        interface.public_ip = Some("203.0.113.8".into())
    });
    let outcome = clears(&mut aws, demo.job(), &[&bare]).await;
    [named, public, mixed]
        .iter()
        .for_each(|id| assert_reason(&outcome, id, Reason::Unproven));
    unrelated
        .iter()
        .for_each(|id| assert_reason(&outcome, id, Reason::NotOurs));
}

#[tokio::test(start_paused = true)]
async fn a_members_primary_interface_goes_unless_someone_prepared_it() {
    let (mut aws, demo, _) = live();
    let group = plain_group(&mut aws, "workers");
    let mut nodes = [(); 3]
        .map(|()| aws.node(&on_group(&demo, &group)))
        .to_vec();
    nodes.push(aws.instance(VPC, &[&group]));
    let primaries = Vec::from_iter(nodes.iter().map(|node| aws.primary_interface(node)));
    let secondary = aws.interface(VPC, "", &[&group]);
    aws.attach(&secondary, &nodes[0]);
    aws.leaky
        .extend(primaries.iter().cloned().chain([secondary]));
    aws.tag(&primaries[0], "Name", "worker");
    aws.interfaces.edit(&primaries[1], |fixed| {
        fixed.description = "ingress node".into()
    });
    aws.interfaces.edit(&primaries[2], |fixed| {
        fixed.public_ip = Some("203.0.113.7".into())
    });
    aws.terminate(&nodes[3]);
    aws.destroy(&demo);
    let outcome = clears(&mut aws, demo.job(), &[&primaries[0]]).await;
    assert_evidence(
        &outcome,
        &primaries[0],
        Evidence::PrimaryOfMember(nodes[0].clone()),
    );
    assert_reason(&outcome, &primaries[1], Reason::Unproven);
}

#[tokio::test(start_paused = true)]
async fn an_untagged_group_goes_with_the_balancer_that_it_is_named_for() {
    let (mut aws, demo) = gone();
    let [own, others] =
        [demo.clone(), renamed(&demo, "prod")].map(|eks| aws.classic_service(&eks, "web"));
    aws.strip_tags(&own.group);
    aws.strip_tags(&others.group);
    aws.remove(&own.rule);
    aws.balancers
        .edit(&others.balancer, |balancer| balancer.groups.clear());
    aws.remove(&others.interface);
    let outcome = clears(&mut aws, demo.job(), &[&own.balancer, &own.group]).await;
    assert_reason(&outcome, &others.group, Reason::NotOurs);
}

#[tokio::test(start_paused = true)]
async fn an_untagged_group_with_no_balancer_goes_only_if_a_guarded_group_names_it() {
    let (mut aws, demo) = gone();
    let unguarded = plain_group(&mut aws, "other-nodes");
    let stacks =
        [demo.clone(), on_group(&demo, &unguarded)].map(|eks| aws.classic_service(&eks, "web"));
    let unsigned = aws.network_service(&demo, "api");
    for stack in stacks.iter().chain([&unsigned]) {
        stack.ids().iter().for_each(|id| aws.strip_tags(id));
        remove_balancer(&mut aws, stack);
    }
    let outcome = clears(&mut aws, demo.job(), &[&stacks[0].group, &stacks[0].rule]).await;
    assert_reason(&outcome, &stacks[1].group, Reason::Unproven);
    assert_reason(&outcome, &unsigned.group, Reason::Unproven);
}

#[tokio::test(start_paused = true)]
async fn a_balancer_that_another_cluster_also_claims_vouches_for_nothing() {
    let (mut aws, demo) = gone();
    let web = aws.classic_service(&demo, "web");
    aws.tag(&web.balancer, "kubernetes.io/cluster/prod", "owned");
    aws.strip_tags(&web.group);
    aws.balancers
        .edit(&web.balancer, |balancer| balancer.groups.clear());
    aws.remove(&web.interface);
    clears(&mut aws, demo.job(), &[]).await;
}

#[tokio::test(start_paused = true)]
async fn an_interface_that_a_removed_balancer_left_detached_goes() {
    let (mut aws, demo) = gone();
    let (now, earlier) = (aws.ingress(&demo, "now"), aws.ingress(&demo, "earlier"));
    aws.interfaces
        .edit(&now.interface, |interface| interface.groups.clear());
    aws.leaky
        .extend([now.interface.clone(), earlier.interface.clone()]);
    aws.remove(&earlier.balancer);
    aws.interface(
        VPC,
        &aws.interfaces[&now.interface].description.clone(),
        &[],
    );
    let rest = vec![
        target_group(&earlier),
        earlier.group,
        earlier.rule,
        earlier.interface,
    ];
    clears(&mut aws, demo.job(), &[&now, &now.interface, &rest]).await;
}

#[tokio::test(start_paused = true)]
async fn the_interface_of_someone_elses_balancer_stays_even_on_the_clusters_groups() {
    let mut aws = Aws::new();
    let demo = aws.cluster("demo");
    let (backend, _) = aws.backend_group(&demo);
    let (others, _) = aws.backend_group(&renamed(&demo, "prod"));
    for group in [&demo.cluster_group, &demo.node_group, &others] {
        let orphan = aws.service_interface(
            VPC,
            "ELB app/deleted/0123456789abcdef",
            "interface",
            &[group],
        );
        aws.detach(&orphan);
    }
    let balancer = aws.balancer(VPC, BalancerType::Application, "terraforms", &[&backend]);
    aws.detach(&aws.interfaces_of_balancer(&balancer)[0]);
    aws.delete_cluster_now(&demo);
    let outcome = ends(&mut aws, demo.job(), Ending::Blocked, &[]).await;
    assert_eq!(obstacles(&outcome), [&demo.cluster_group, &backend]);
}
