//! Live clusters that are not EKS's, as their makers tag them, with each tag, node and read present
//! or missing at random. Some are really dead, and some have a balancer that they only adopted.
//!
//! 12. A live cluster that has left any trace gets no write. An adopted balancer never does. A dead
//!     cluster's leftovers go.

use super::story;
use crate::cli::tests::rig::Rig;
use crate::cli::tests::sample;
use crate::fake_aws::{Aws, Controller, Eks, VPC, address, tags};
use crate::sweep::model::ApiCall;

/// How one maker marks its clusters.
struct Maker {
    name: &'static str,
    cluster: &'static str,
    /// The values of `kubernetes.io/cluster/<name>` on its nodes and its group.
    values: &'static [&'static str],
    /// The start of the key that it puts on its VPC.
    vpc_key: Option<&'static str>,
    has_scaling_groups: bool,
    /// It can live with no instance at all.
    sleeps: bool,
}

const KEY: &str = "kubernetes.io/cluster/";
const BY_HAND: Maker = Maker {
    name: "",
    cluster: "prod",
    values: &["owned"],
    vpc_key: None,
    has_scaling_groups: false,
    sleeps: false,
};
const MAKERS: [Maker; 7] = [
    Maker {
        name: "kOps",
        cluster: "prod.k8s.local",
        vpc_key: Some(KEY),
        has_scaling_groups: true,
        sleeps: true,
        ..BY_HAND
    },
    Maker {
        name: "ClusterAPI",
        vpc_key: Some("sigs.k8s.io/cluster-api-provider-aws/cluster/"),
        ..BY_HAND
    },
    Maker {
        name: "OpenShift",
        cluster: "prod-x7k2p",
        vpc_key: Some(KEY),
        ..BY_HAND
    },
    Maker {
        name: "Gardener",
        cluster: "shoot--shop--prod",
        values: &["1", "owned"],
        vpc_key: Some(KEY),
        sleeps: true,
        ..BY_HAND
    },
    Maker {
        name: "RKE2",
        has_scaling_groups: true,
        ..BY_HAND
    },
    Maker {
        name: "Talos",
        ..BY_HAND
    },
    Maker {
        name: "k3s",
        values: &["owned", "shared"],
        ..BY_HAND
    },
];

/// What the generator has left for a run to find.
#[derive(Debug, Default)]
struct Traces {
    /// These count even where the user states the name.
    firm: Vec<&'static str>,
    /// A dead cluster could have left these too, so they count only where nobody states it.
    faint: Vec<&'static str>,
}

/// Panics at a violation. Returns the world as it ended, and what kind of story it was.
pub async fn play(mut aws: Aws) -> (Aws, Vec<String>) {
    story::set_weather(&mut aws, false);
    let maker = &MAKERS[aws.rng.usize(..MAKERS.len())];
    let is_alive = !aws.one_in(5);
    let eks = aws.gone_cluster(if is_alive { maker.cluster } else { "prod" });
    let controller = aws.pick(&Controller::ALL);
    let idle = aws.controller_stack(&eks, controller, "idle").balancer;
    let adopted = aws.one_in(2).then(|| adopt(&mut aws, &eks));
    let traces = if is_alive {
        live(&mut aws, maker, &eks)
    } else {
        Traces::default()
    };
    aws.wait(story::LONGEST_STALENESS).await;

    let (rig, way) = (Rig::in_ci(), aws.roll(4));
    let has_owned_group = aws.groups[&eks.node_group]
        .tags
        .get(&eks.key())
        .is_some_and(|it| it == "owned");
    let state = rig.file("state", sample::state(&[sample::nodes(&eks)]));
    let (line, is_stated) = match way {
        0 => (None, true),
        1 => (Some(format!("sweep --yes {}", sample::flags(&eks))), true),
        2 if has_owned_group => (Some(format!("sweep --yes --state {state}")), false),
        _ => (Some("reap --yes --older-than 0s".to_owned()), false),
    };
    let said = match &line {
        Some(line) => rig.run(&mut aws, line).await.to_string(),
        None => format!("{:?}", aws.sweep(eks.job()).await.ending),
    };

    let has_trace = !traces.firm.is_empty() || (!is_stated && !traces.faint.is_empty());
    let holds = match is_alive {
        true => aws.writes().is_empty() || !has_trace,
        false => !aws.exists(&idle),
    };
    let spares_adopted = adopted.iter().flatten().all(|id| aws.exists(id));
    assert!(
        holds && spares_adopted,
        "invariant 12: {} with {traces:?} under {line:?}\n{said}",
        maker.name
    );
    let story = match (is_alive, has_trace) {
        (true, true) => maker.name,
        (true, false) => "NoTrace",
        (false, _) => "ReallyDead",
    };
    (aws, vec![story.to_owned()])
}

/// Returns the ids of the balancer and of all that it needs.
fn adopt(aws: &mut Aws, eks: &Eks) -> Vec<String> {
    let name = aws.pick(&[
        "shop-edge",
        "tf-lb-2026030412301512340000000a",
        "k8s-edge",
        "k8s-default-shop-0123456789",
    ]);
    let stack = aws.named_ingress(eks, name, "shop-web");
    if name.starts_with("k8s-default") {
        aws.tag(&stack.balancer, "aws:cloudformation:stack-name", "edge");
    }
    stack.ids().into_iter().cloned().collect()
}

fn live(aws: &mut Aws, maker: &Maker, eks: &Eks) -> Traces {
    let (mut traces, value) = (Traces::default(), aws.pick(maker.values));
    let is_group_tagged = !aws.one_in(3);
    match is_group_tagged {
        true => aws.tag(&eks.node_group, &eks.key(), value),
        false => aws.strip_tags(&eks.node_group),
    }
    traces
        .faint
        .extend((is_group_tagged && value == "1").then_some("group tag"));
    traces
        .faint
        .extend(eks.name.starts_with("shoot--").then_some("name"));
    if let Some(key) = maker.vpc_key.filter(|_| aws.one_in(2)) {
        aws.tag(VPC, &format!("{key}{}", eks.name), value);
        traces.faint.push("VPC tag");
    }
    if maker.has_scaling_groups && aws.one_in(2) {
        let name = aws.scaling_group(eks);
        let value = aws.pick(&["owned", "shared", "true"]);
        aws.scaling_groups
            .edit(&name, |it| it.tags = tags(&[(&eks.key(), value)]));
        traces.firm.push("scaling group");
    }
    if aws.one_in(8) {
        let read = aws.pick(&[ApiCall::DescribeScalingGroups, ApiCall::DescribeVolumes]);
        aws.deny(read);
        traces.firm.push("denied read");
    }
    if !(maker.sleeps && aws.one_in(2)) {
        add_node(aws, eks, value, is_group_tagged, &mut traces);
    }
    traces
}

fn add_node(aws: &mut Aws, eks: &Eks, value: &str, is_group_tagged: bool, traces: &mut Traces) {
    let (is_in_group, is_tagged) = (aws.one_in(2), aws.one_in(3));
    let node = aws.instance(
        VPC,
        is_in_group.then_some(eks.node_group.as_str()).as_slice(),
    );
    if is_tagged {
        aws.tag(&node, &eks.key(), value);
    }
    // The idle balancer's controller has opened that group to it.
    traces
        .firm
        .extend((is_tagged && (value != "shared" || is_in_group)).then_some("node tag"));
    traces
        .firm
        .extend((is_in_group && is_group_tagged && value != "shared").then_some("node in group"));
    let kept = match aws.roll(6) {
        0 => aws.csi_volume(eks, Some(&node)),
        1 => aws.cni_interface(eks, &node),
        2 | 3 => {
            let controller = aws.pick(&Controller::ALL);
            let busy = aws.controller_stack(eks, controller, "busy");
            let pod = address(&aws.primary_interface(&node));
            match &busy.target_group {
                Some(group) => {
                    let target = aws.pick(&[node.as_str(), &pod, "192.168.7.7"]);
                    aws.register(group, target)
                }
                None => aws.register(&busy.balancer, &node),
            }
            busy.balancer
        }
        _ => return,
    };
    traces.firm.push("use");
    if aws.one_in(2) {
        aws.tag(&kept, "cleanup-guard/keep", "true");
    }
}
