//! Each creator, in the marks of each of its releases, beside objects that only resemble its own.

use super::harness::*;

type Pairs<'a> = &'a [(&'a str, &'a str)];

fn tagged(aws: &mut Aws, pairs: Pairs, make: impl FnOnce(&mut Aws) -> String) -> String {
    let id = make(aws);
    aws.add_tags(&id, pairs);
    id
}

/// Returns the object that has every tag. Beside it, each tag is missing from one look-alike.
fn needing_all(aws: &mut Aws, pairs: Pairs, make: impl Fn(&mut Aws) -> String) -> String {
    for (missing, _) in pairs {
        let look_alike = tagged(aws, pairs, &make);
        aws.untag(&look_alike, missing);
    }
    tagged(aws, pairs, make)
}

fn interface(description: &str) -> impl Fn(&mut Aws) -> String {
    move |aws| aws.interface(VPC, description, &[])
}

fn group(name: &str, description: &str) -> impl Fn(&mut Aws) -> String {
    move |aws| aws.group(VPC, name, description)
}

#[tokio::test(start_paused = true)]
async fn every_controllers_stack_goes_and_its_twin_of_another_cluster_stays() {
    for controller in Controller::ALL {
        let (mut aws, demo) = gone();
        let own = aws.controller_stack(&demo, controller, "web");
        aws.controller_stack(&renamed(&demo, "demo-2"), controller, "web");
        let outcome = clears(&mut aws, demo.job(), &[&own]).await;
        let workload = finding(&outcome, &own.balancer).workload.as_deref();
        assert!(
            workload.is_some_and(|name| name.ends_with(" default/web")),
            "{controller:?}"
        );
    }
}

#[tokio::test(start_paused = true)]
async fn balancers_and_target_groups_need_both_mark_and_signature() {
    let v1 = [
        ("kubernetes.io/namespace", "default"),
        ("kubernetes.io/ingress-name", "web"),
    ];
    let (v2, auto_mode) = (
        (CONTROLLER_CLUSTER, "demo"),
        ("eks:eks-cluster-name", "demo"),
    );
    let releases: [Pairs; 12] = [
        &[
            (OWNED, "owned"),
            ("kubernetes.io/service-name", "default/web"),
        ],
        &[
            ("KubernetesCluster", "demo"),
            ("kubernetes.io/service-name", "default/web"),
        ],
        &[(OWNED, "owned"), v1[0], v1[1]],
        &[
            ("ingress.k8s.aws/cluster", "demo"),
            ("ingress.k8s.aws/stack", "default/web"),
        ],
        &[v2, ("ingress.k8s.aws/stack", "a-group")],
        &[v2, ("service.k8s.aws/stack", "default/web")],
        &[v2, ("gateway.k8s.aws.alb/stack", "default/web")],
        &[v2, ("gateway.k8s.aws.nlb/stack", "default/web")],
        &[
            auto_mode,
            ("ingress.eks.amazonaws.com/stack", "default/web"),
        ],
        &[
            auto_mode,
            ("ingress.eks.amazonaws.com/resource", "LoadBalancer"),
        ],
        &[
            auto_mode,
            ("service.eks.amazonaws.com/stack", "default/web"),
        ],
        &[
            auto_mode,
            ("service.eks.amazonaws.com/resource", "LoadBalancer"),
        ],
    ];
    for pairs in releases {
        let (mut aws, demo) = gone();
        let balancer = needing_all(&mut aws, pairs, |aws| {
            aws.balancer(VPC, BalancerType::Network, "web", &[])
        });
        let target_group = needing_all(&mut aws, pairs, |aws| aws.target_group(VPC, "web", None));
        tagged(&mut aws, pairs, interface("of another kind"));
        tagged(&mut aws, pairs, |aws| aws.volume(None));
        clears(&mut aws, every_kind(&demo), &[&balancer, &target_group]).await;
    }
}

#[tokio::test(start_paused = true)]
async fn the_load_balancer_controllers_groups_are_known_by_their_tags() {
    let (mut aws, demo) = gone();
    let backend = [
        (CONTROLLER_CLUSTER, "demo"),
        ("elbv2.k8s.aws/resource", "backend-sg"),
    ];
    let v1 = [
        ("kubernetes.io/cluster-name", "demo"),
        ("kubernetes.io/namespace", "default"),
        ("kubernetes.io/ingress-name", "web"),
    ];
    let own = vec![
        needing_all(&mut aws, &backend, group("k8s-traffic-demo", "")),
        needing_all(&mut aws, &v1, group("instance-web", "")),
    ];
    tagged(
        &mut aws,
        &[backend[0], ("elbv2.k8s.aws/resource", "other")],
        group("other", ""),
    );
    tagged(&mut aws, &backend, |aws| {
        aws.target_group(VPC, "backend", None)
    });
    clears(&mut aws, demo.job(), &[&own]).await;
}

#[tokio::test(start_paused = true)]
async fn the_cloud_providers_groups_are_known_by_name_and_description_together() {
    const MANAGED: &str = "[k8s] Managed SecurityGroup for LoadBalancer";
    let (mut aws, demo) = gone();
    let own = [
        (
            "k8s-elb-a1",
            "Security group for Kubernetes ELB a1 (default/web)",
        ),
        ("k8s-elb-a2", "Security group for Kubernetes ELB a2"),
        ("k8s-default-web-012345678f", MANAGED),
    ];
    let own = own.map(|(name, text)| needing_all(&mut aws, &[(OWNED, "owned")], group(name, text)));
    for (name, text) in [
        ("k8s-elb-a1", "Managed by Terraform"),
        (
            "k8s-elb-a1",
            "Security group for Kubernetes ELB a12 (default/web)",
        ),
        ("k8s-elb-", "Security group for Kubernetes ELB "),
        (
            "web-elb",
            "Security group for Kubernetes ELB a1 (default/web)",
        ),
        ("k8s-default-web-0123456789", "Managed by Terraform"),
        ("k8s-default-web-012345678", MANAGED),
        ("k8s-default-web-production", MANAGED),
        ("default-web-0123456789", MANAGED),
    ] {
        tagged(&mut aws, &[(OWNED, "owned")], group(name, text));
    }
    clears(&mut aws, demo.job(), &[&own.to_vec()]).await;
}

#[tokio::test(start_paused = true)]
async fn the_cluster_group_is_known_by_the_tag_that_only_aws_can_write() {
    let (mut aws, demo) = gone();
    let mark = [("aws:eks:cluster-name", "demo")];
    let own = needing_all(&mut aws, &mark, group("eks-cluster-sg-demo-1234567", ""));
    for name in [
        "eks-cluster-sg-demo-2-1234567",
        "eks-cluster-sg-demo-",
        "eks-cluster-sg-demo1",
        "nodes",
    ] {
        tagged(&mut aws, &mark, group(name, ""));
    }
    clears(&mut aws, demo.job(), &[&own]).await;
}

#[tokio::test(start_paused = true)]
async fn interfaces_need_both_mark_and_signature() {
    let controller = [
        (OWNED, "owned"),
        ("eks:eni:owner", "eks-vpc-resource-controller"),
    ];
    let auto_mode = ("eks:eks-cluster-name", "demo");
    let releases: [(&str, Pairs); 11] = [
        ("aws-K8S-i-0abc", &[(CNI_CLUSTER, "demo")]),
        ("aws-k8s-trunk-eni", &controller),
        ("aws-k8s-branch-eni", &controller),
        ("Cilium-CNI (i-0abc)", &[("io.cilium/cluster-name", "demo")]),
        ("Cilium-CNI (i-0abc)", &[(OWNED, "owned")]),
        ("", &[auto_mode, ("eks:kubernetes-cni-node-name", "i-0abc")]),
        (
            "",
            &[auto_mode, ("eks:kubernetes-node-pool-name", "system")],
        ),
        (
            "",
            &[
                ("eks:cluster-name", "demo"),
                ("eks:nodegroup-name", "default"),
            ],
        ),
        (
            "",
            &[(OWNED, "owned"), ("karpenter.sh/nodepool", "default")],
        ),
        (
            "",
            &[
                ("karpenter.sh/managed-by", "demo"),
                ("karpenter.sh/provisioner-name", "default"),
            ],
        ),
        ("Amazon EKS demo", &[]),
    ];
    for (description, pairs) in releases {
        let (mut aws, demo) = gone();
        let own = needing_all(&mut aws, pairs, interface(description));
        // The description of Auto Mode's pod interfaces is not documented, so their tags decide.
        if !pairs.iter().any(|(key, _)| key.contains("cni-node")) {
            tagged(&mut aws, pairs, interface("made by hand"));
        }
        tagged(
            &mut aws,
            pairs,
            interface("arn:aws:ecs:eu-west-1:1:attachment/1"),
        );
        tagged(&mut aws, pairs, |aws| {
            aws.interface(OTHER_VPC, description, &[])
        });
        clears(&mut aws, demo.job(), &[&own]).await;
    }
}

#[tokio::test(start_paused = true)]
async fn the_resource_controllers_description_needs_its_own_owner_tag() {
    let (mut aws, demo) = gone();
    tagged(
        &mut aws,
        &[(OWNED, "owned"), ("eks:eni:owner", "amazon-vpc-cni")],
        interface("aws-k8s-trunk-eni"),
    );
    clears(&mut aws, demo.job(), &[]).await;
}

#[tokio::test(start_paused = true)]
async fn ciliums_own_name_for_a_cluster_counts_unless_it_is_the_default() {
    let (mut aws, demo) = gone();
    let node = aws.forgotten_node();
    let [unnamed, untagged, other] = ["default", "demo", "mesh-1"]
        .map(|name| aws.cilium_interface(&renamed(&demo, name), &node));
    aws.strip_tags(&untagged);
    let outcome = clears(&mut aws, demo.job(), &[&unnamed, &untagged]).await;
    assert_reason(&outcome, &other, Reason::OtherCluster("mesh-1".into()));

    tagged(
        &mut aws,
        &[("io.cilium/cluster-name", "default")],
        interface("Cilium-CNI (i-0abc)"),
    );
    let job = renamed(&demo, "default")
        .job()
        .with(|job| job.scope.guarded_groups = [].into());
    clears(&mut aws, job, &[]).await;
}

#[tokio::test(start_paused = true)]
async fn karpenters_instances_are_known_in_every_release() {
    let provisioner = ("karpenter.sh/provisioner-name", "default");
    let releases: [Pairs; 4] = [
        &[("karpenter.sh/cluster/demo", "owned"), provisioner],
        &[(OWNED, "owned"), provisioner],
        &[
            ("karpenter.sh/managed-by", "demo"),
            ("karpenter.sh/nodepool", "default"),
        ],
        &[
            ("eks:eks-cluster-name", "demo"),
            ("karpenter.sh/nodepool", "default"),
        ],
    ];
    let (mut aws, demo) = gone();
    let own = releases.map(|pairs| tagged(&mut aws, pairs, |aws| aws.instance(VPC, &[])));
    tagged(&mut aws, &[provisioner], |aws| aws.instance(VPC, &[]));
    tagged(&mut aws, &[("karpenter.sh/managed-by", "demo")], |aws| {
        aws.instance(VPC, &[])
    });
    clears(&mut aws, also(&demo, &[Kind::Instance]), &[&own.to_vec()]).await;
}

#[tokio::test(start_paused = true)]
async fn karpenters_templates_are_known_by_their_generated_names() {
    let (mut aws, demo) = gone();
    let own = vec![
        needing_all(&mut aws, &[(OWNED, "owned")], |aws| {
            aws.launch_template("Karpenter-demo-18446744073709551615")
        }),
        needing_all(&mut aws, &[("karpenter.k8s.aws/cluster", "demo")], |aws| {
            aws.launch_template("karpenter.k8s.aws/42")
        }),
    ];
    for name in [
        "Karpenter-demo-20260101000000000000000001",
        "Karpenter-demo-gpu",
        "karpenter.k8s.aws/",
        "karpenter.k8s.aws/+1",
        "nodes-42",
    ] {
        tagged(
            &mut aws,
            &[(OWNED, "owned"), ("karpenter.sh/nodepool", "default")],
            |aws| aws.launch_template(name),
        );
    }
    clears(&mut aws, also(&demo, &[Kind::LaunchTemplate]), &[&own]).await;
}

#[tokio::test(start_paused = true)]
async fn karpenters_profiles_are_known_by_name_and_node_class() {
    let (mut aws, demo) = gone();
    let [current, old, classless] = [(); 3].map(|()| aws.karpenter_profile(&demo));
    aws.untag(&old, "eks:eks-cluster-name");
    aws.tag(&old, "karpenter.sh/managed-by", "demo");
    aws.untag(&classless, "karpenter.k8s.aws/ec2nodeclass");
    for name in [
        "demo_nodes",
        "demo_20260101000000000000000001",
        "Karpenter-demo",
    ] {
        let copied = aws.profiles[&current].tags.clone();
        aws.instance_profile(name, "/");
        aws.profiles.edit(name, |profile| profile.tags = copied);
    }
    clears(
        &mut aws,
        also(&demo, &[Kind::InstanceProfile]),
        &[&current, &old],
    )
    .await;
}

#[tokio::test(start_paused = true)]
async fn csi_volumes_are_known_under_each_cluster_tag() {
    let (mut aws, demo) = gone();
    let marks = [
        (OWNED, "owned"),
        ("KubernetesCluster", "demo"),
        ("ebs.csi.aws.com/cluster-name", "demo"),
        ("eks:eks-cluster-name", "demo"),
    ];
    let own = marks.map(|mark| {
        needing_all(&mut aws, &[mark, ("CSIVolumeName", "pvc-1")], |aws| {
            aws.volume(None)
        })
    });
    aws.csi_volume(&renamed(&demo, "demo-2"), None);
    tagged(
        &mut aws,
        &[marks[0], ("CSIVolumeName", "pvc-1")],
        group("of another kind", ""),
    );
    clears(&mut aws, also(&demo, &[Kind::Volume]), &[&own.to_vec()]).await;
}
