//! Plausible rules that would delete the wrong thing.

use super::harness::*;

#[tokio::test(start_paused = true)]
async fn an_owned_tag_alone_proves_nothing() {
    let (mut aws, demo) = gone();
    let terraforms = [
        demo.node_group.clone(),
        aws.balancer(VPC, BalancerType::Application, "public", &[]),
        aws.target_group(VPC, "public", None),
        aws.interface(VPC, "", &[]),
        aws.launch_template("nodes"),
        aws.volume(None),
    ];
    terraforms.iter().for_each(|id| aws.tag(id, OWNED, "owned"));
    let job = every_kind(&demo).with(|job| job.scope.guarded_groups = [].into());
    let outcome = clears(&mut aws, job, &[]).await;
    terraforms
        .iter()
        .for_each(|id| assert_reason(&outcome, id, Reason::NoSignature));
}

#[tokio::test(start_paused = true)]
async fn a_users_interface_that_the_cni_tagged_stays() {
    let (mut aws, demo) = gone();
    let node = aws.dead_node(&demo);
    let storage = plain_group(&mut aws, "storage");
    for (description, group) in [("", &storage), ("storage network", &demo.node_group)] {
        let adopted = aws.interface(VPC, description, &[group]);
        aws.add_tags(
            &adopted,
            &[
                (CNI_CLUSTER, "demo"),
                (CNI_NODE, &node),
                ("eks:eni:owner", "amazon-vpc-cni"),
            ],
        );
    }
    let [unmanaged, managed] = ["true", "false"].map(|value| {
        let id = aws.cni_interface(&demo, &node);
        aws.tag(&id, "node.k8s.amazonaws.com/no_manage", value);
        id
    });
    let outcome = clears(&mut aws, demo.job(), &[&managed]).await;
    assert_reason(&outcome, &unmanaged, Reason::NoManage);
}

#[tokio::test(start_paused = true)]
async fn age_is_not_ownership() {
    let (mut aws, demo) = gone();
    let group = plain_group(&mut aws, "other-nodes");
    let old = bare_cni_interface(&mut aws, &[&group]);
    aws.tag(&old, CREATED_AT, "2020-01-01T00:00:00Z");
    assert_reason(
        &clears(&mut aws, demo.job(), &[]).await,
        &old,
        Reason::Unproven,
    );
}

#[tokio::test(start_paused = true)]
async fn using_a_cluster_group_proves_nothing() {
    let (mut aws, demo) = gone();
    aws.interface(VPC, "AWS Lambda VPC ENI: 0b2c", &[&demo.node_group]);
    for description in ["RDSNetworkInterface", ""] {
        let detached = aws.service_interface(VPC, description, "interface", &[&demo.node_group]);
        aws.detach(&detached);
    }
    assert_eq!(
        foreign_holders(&clears(&mut aws, demo.job(), &[]).await).len(),
        3
    );
}

#[tokio::test(start_paused = true)]
async fn not_being_requester_managed_proves_nothing() {
    let (mut aws, demo) = gone();
    let node = aws.dead_node(&demo);
    for description in [
        String::new(),
        format!("aws-K8S-{node}"),
        format!("Cilium-CNI ({node})"),
        "Amazon EKS demo".into(),
    ] {
        for interface_type in ["lambda", "transit_gateway", "not_invented_yet"] {
            let id = aws.interface(VPC, &description, &[&demo.node_group]);
            aws.interfaces.edit(&id, |interface| {
                interface.interface_type = interface_type.into()
            });
        }
    }
    clears(&mut aws, demo.job(), &[]).await;
}

#[tokio::test(start_paused = true)]
async fn names_match_whole_and_in_their_own_case() {
    let (mut aws, demo) = gone();
    for name in ["demo2", "demo-2", "dem", "Demo", "de-mo", "demo "] {
        let other = aws.cluster(name);
        aws.clusters.take(name);
        other.control_plane.iter().for_each(|id| aws.detach(id));
        aws.backend_group(&other);
        aws.classic_service(&other, "web");
    }
    clears(&mut aws, demo.job(), &[]).await;
}

#[tokio::test(start_paused = true)]
async fn generated_names_prove_nothing() {
    let (mut aws, demo) = gone();
    for controller in Controller::ALL {
        let stack = aws.controller_stack(&demo, controller, "web");
        stack.ids().iter().for_each(|id| aws.strip_tags(id));
    }
    let copy = aws.group(
        VPC,
        "eks-cluster-sg-demo-123456789",
        "EKS created security group applied to ENI",
    );
    aws.tag(&copy, OWNED, "owned");
    clears(&mut aws, demo.job(), &[]).await;
}

#[tokio::test(start_paused = true)]
async fn a_key_needs_its_value_and_no_second_cluster() {
    let (mut aws, demo) = gone();
    for mark in [
        (OWNED, "shared"),
        (OWNED, ""),
        (OWNED, "Owned"),
        ("kubernetes.io/cluster/prod", "owned"),
        ("kubernetes.io/cluster/prod", "shared"),
    ] {
        let stack = aws.network_service(&demo, "web");
        stack.ids().iter().for_each(|id| aws.add_tags(id, &[mark]));
    }
    clears(&mut aws, demo.job(), &[]).await;
}

#[tokio::test(start_paused = true)]
async fn selectors_and_membership_tags_name_no_creator() {
    let (mut aws, demo) = gone();
    let (group, volume) = (plain_group(&mut aws, "extra"), aws.volume(None));
    aws.tag(&group, "karpenter.sh/discovery", "demo");
    aws.add_tags(
        &volume,
        &[
            ("ebs.csi.aws.com/cluster", "true"),
            ("CSIVolumeName", "pvc-1"),
        ],
    );
    let discovered = aws.instance(VPC, &[]);
    aws.add_tags(
        &discovered,
        &[
            ("karpenter.sh/discovery", "demo"),
            ("karpenter.sh/nodepool", "default"),
        ],
    );
    clears(&mut aws, every_kind(&demo), &[]).await;
    let joined = aws.instance(VPC, &[]);
    aws.add_tags(
        &joined,
        &[
            ("aws:eks:cluster-name", "demo"),
            ("eks:eks-cluster-name", "demo"),
        ],
    );
    finds_alive(&mut aws, every_kind(&demo), &[]).await;
}

#[tokio::test(start_paused = true)]
async fn what_a_balancer_uses_is_not_thereby_the_clusters() {
    let (mut aws, demo) = gone();
    let web = aws.ingress(&demo, "web");
    aws.target_group(VPC, "terraforms", Some(&web.balancer));
    let shared = aws.target_group(VPC, "k8s-default-api-0123456789", None);
    aws.add_tags(
        &shared,
        &[
            (CONTROLLER_CLUSTER, "demo"),
            ("service.k8s.aws/stack", "default/api"),
        ],
    );
    let prod = aws.cluster("prod");
    let node = aws.node(&prod);
    aws.register(&shared, &node);
    assert_reason(
        &clears(&mut aws, demo.job(), &[&web]).await,
        &shared,
        Reason::Serves(node),
    );
}

#[tokio::test(start_paused = true)]
async fn a_rule_goes_for_the_group_that_it_names_and_never_for_its_description() {
    let (mut aws, demo) = gone();
    let (web, database) = (aws.ingress(&demo, "web"), plain_group(&mut aws, "database"));
    let described = aws.rule(&demo.node_group, &database);
    aws.rules.edit(&described, |rule| {
        rule.description = Some("elbv2.k8s.aws/targetGroupBinding=shared".into())
    });
    let naming = vec![
        aws.rule(&database, &web.group),
        aws.egress_rule(&database, &web.group),
    ];
    aws.rule(&web.group, &web.group);
    aws.rule(&web.group, &database);
    clears(&mut aws, demo.job(), &[&web, &naming]).await;
}

#[tokio::test(start_paused = true)]
async fn a_remote_access_group_names_no_cluster() {
    let (mut aws, demo) = gone();
    let group = aws.group(
        VPC,
        "eks-remoteAccess-0b2c",
        "Security group for all nodes in the nodeGroup to allow SSH access",
    );
    aws.add_tags(
        &group,
        &[("eks", "default"), ("eks:nodegroup-name", "default")],
    );
    bare_cni_interface(&mut aws, &[&group]);
    clears(&mut aws, demo.job(), &[]).await;
}

#[tokio::test(start_paused = true)]
async fn volumes_go_only_when_their_own_kind_is_turned_on() {
    let (mut aws, demo) = gone();
    let volume = aws.csi_volume(&demo, None);
    let others = [
        Kind::Instance,
        Kind::LaunchTemplate,
        Kind::InstanceProfile,
        Kind::KeyPair,
    ];
    clears(&mut aws, also(&demo, &others), &[]).await;
    clears(&mut aws, also(&demo, &[Kind::Volume]), &[&volume]).await;
}

#[tokio::test(start_paused = true)]
async fn guarddutys_objects_stay_even_with_the_clusters_tags() {
    let (mut aws, demo) = gone();
    let group = plain_group(&mut aws, &format!("GuardDutyManagedSecurityGroup-{VPC}"));
    let endpoint = aws.service_interface(
        VPC,
        "VPC Endpoint Interface vpce-1",
        "vpc_endpoint",
        &[&group],
    );
    aws.detach(&endpoint);
    for id in [&group, &endpoint] {
        aws.add_tags(id, &[("GuardDutyManaged", "true"), (OWNED, "owned")]);
    }
    clears(&mut aws, demo.job(), &[]).await;
}

#[tokio::test(start_paused = true)]
async fn protection_is_not_even_tried() {
    let (mut aws, demo) = gone();
    let (web, node) = (aws.ingress(&demo, "web"), aws.karpenter_node(&demo));
    aws.protect(&web.balancer);
    aws.protect(&node);
    let outcome = ends(
        &mut aws,
        also(&demo, &[Kind::Instance]),
        Ending::Blocked,
        &[],
    )
    .await;
    assert_eq!(obstacles(&outcome), [&node, &web.balancer]);
}

#[tokio::test(start_paused = true)]
async fn the_same_name_in_another_vpc_is_another_cluster() {
    let (mut aws, demo) = gone();
    let namesake = aws.cluster_in(OTHER_VPC, "demo");
    aws.node(&namesake);
    aws.karpenter_node(&namesake);
    aws.classic_service(&namesake, "db");
    aws.leaked_interface(&namesake);
    let template = aws.karpenter_template(&namesake);
    let [own, _] = [&demo, &namesake].map(|eks| aws.ingress(eks, "web"));
    let outcome = clears(&mut aws, every_kind(&demo), &[&own]).await;
    assert_reason(&outcome, &template, Reason::Namesake);
}

#[tokio::test(start_paused = true)]
async fn nothing_of_a_live_cluster_goes_whatever_is_turned_on() {
    let (mut aws, demo, _) = live();
    for controller in Controller::ALL {
        aws.controller_stack(&demo, controller, "web");
    }
    aws.backend_group(&demo);
    aws.karpenter_node(&demo);
    aws.karpenter_template(&demo);
    aws.csi_volume(&demo, None);
    aws.interface(VPC, "", &[&demo.node_group]);
    aws.detach(&demo.control_plane[0]);
    let instance_profile_names = [aws.karpenter_profile(&demo)].into();
    let job = every_kind(&demo).with(|job| {
        job.scope.assume_teardown = true;
        job.scope.instance_profile_names = instance_profile_names;
    });
    finds_alive(&mut aws, job, &[]).await;
}
