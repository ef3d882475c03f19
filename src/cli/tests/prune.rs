//! What `state prune` would forget, and on what evidence.

use serde_json::{Value, json};

use super::rig::Rig;
use super::sample::*;
use crate::fake_aws::{ACCOUNT, Aws, Eks, REGION, VPC};

const HELM: &str = r#"provider["registry.terraform.io/hashicorp/helm"]"#;

fn raw(shown: Value) -> Value {
    let module = shown["address"].as_str().unwrap().rsplitn(3, '.').nth(2);
    json!({"module": module, "mode": "managed", "type": shown["type"], "name": shown["name"], "instances": [{"attributes": shown["values"]}]})
}

fn release(name: &str, alias: &str, dependencies: &[&str]) -> Value {
    let mut entry = raw(resource(
        &format!("helm_release.{name}"),
        json!({"id": name}),
    ));
    entry["provider"] = json!(format!("{HELM}{alias}"));
    entry["instances"][0]["dependencies"] = json!(dependencies);
    entry
}

/// The names of the releases that it would forget.
async fn listed(aws: &mut Aws, flags: &str, resources: &[Value]) -> Vec<String> {
    let rig = Rig::in_ci();
    let file = rig.file(
        "state",
        json!({"version": 4, "serial": 1, "resources": resources}),
    );
    let report = rig
        .run(aws, &format!("state prune --json --state {file} {flags}"))
        .await
        .json();
    let entries = report["entries"].as_array().unwrap().iter();
    let listed = entries.filter(|entry| entry["outcome"] == "listed");
    listed
        .map(|entry| {
            entry["address"]
                .as_str()
                .unwrap()
                .replace("helm_release.", "")
        })
        .collect()
}

fn gone() -> (Aws, Eks) {
    let mut aws = Aws::new();
    let demo = aws.gone_cluster("demo");
    (aws, demo)
}

#[tokio::test(start_paused = true)]
async fn the_entries_of_the_only_configuration_need_no_dependency() {
    let (mut aws, demo) = gone();
    let resources = [
        raw(nodes(&demo)),
        release("a", "", &[]),
        release("b", "", &[CLUSTER]),
    ];
    assert_eq!(listed(&mut aws, "", &resources).await, ["a", "b"]);
}

#[tokio::test(start_paused = true)]
async fn a_second_providers_entries_stay() {
    let (mut aws, demo) = gone();
    for anchor in [raw(cluster(&demo)), raw(nodes(&demo))] {
        let resources = [
            anchor,
            release("own", "", &[CLUSTER]),
            release("argo", ".hub", &[]),
            // It tells the hub of the cluster, and so depends on a cluster that it is not in.
            release("registration", ".hub", &[CLUSTER]),
        ];
        assert_eq!(listed(&mut aws, "", &resources).await, ["own"]);
    }
}

#[tokio::test(start_paused = true)]
async fn with_two_configurations_and_no_dependency_nothing_is_known() {
    let (mut aws, demo) = gone();
    let resources = [
        raw(cluster(&demo)),
        release("a", "", &[]),
        release("b", ".other", &["data.aws_eks_cluster.other"]),
    ];
    assert_eq!(listed(&mut aws, "", &resources).await, [""; 0]);
}

#[tokio::test(start_paused = true)]
async fn an_entry_of_a_cluster_that_has_moved_to_another_state_stays() {
    let (mut aws, demo) = gone();
    let resources = [
        raw(cluster(&demo)),
        release("a", "", &["aws_eks_cluster.moved"]),
    ];
    assert_eq!(listed(&mut aws, "", &resources).await, [""; 0]);
}

#[tokio::test(start_paused = true)]
async fn a_mistyped_name_beside_a_live_cluster_forgets_nothing() {
    let (mut aws, _) = gone();
    let live = aws.cluster("prod");
    let resources = [release("a", "", &[])];
    let naming = |name| format!("--vpc-id {VPC} --cluster-name {name}");
    assert_eq!(listed(&mut aws, &naming("prdo"), &resources).await, [""; 0]);
    assert_eq!(listed(&mut aws, &naming("demo"), &resources).await, ["a"]);

    // Once the cluster has gone, nothing need be left that bears its name.
    aws.delete_cluster_now(&live);
    aws.remove(&live.node_group);
    aws.instance(VPC, &[]);
    assert_eq!(listed(&mut aws, &naming("prod"), &resources).await, ["a"]);
}

#[tokio::test(start_paused = true)]
async fn another_accounts_cluster_in_a_shared_vpc_keeps_its_entries() {
    let mut aws = Aws::new();
    let demo = aws.cluster("demo");
    aws.clusters.take("demo");
    for id in &demo.control_plane {
        aws.interfaces
            .edit(id, |it| it.owner_id = "444455556666".into());
    }
    let flags = format!("--vpc-id {VPC} --cluster-name demo");
    assert_eq!(
        listed(&mut aws, &flags, &[release("a", "", &[])]).await,
        [""; 0]
    );
}

fn lookup(name: &str) -> Value {
    let mut entry = raw(resource(
        &format!("aws_eks_cluster.{name}"),
        json!({"name": name}),
    ));
    entry["mode"] = json!("data");
    entry
}

#[tokio::test(start_paused = true)]
async fn a_cluster_that_lives_in_another_vpc_keeps_its_entries() {
    let (mut aws, demo) = gone();
    aws.cluster_in(crate::fake_aws::OTHER_VPC, "demo");
    let flags = format!("--vpc-id {VPC} --cluster-name demo");
    assert_eq!(
        listed(&mut aws, &flags, &[release("a", "", &[])]).await,
        [""; 0]
    );
    assert_eq!(
        listed(&mut aws, "", &[raw(nodes(&demo)), release("a", "", &[])]).await,
        [""; 0]
    );
    assert_eq!(
        listed(
            &mut aws,
            "",
            &[raw(cluster(&demo)), release("a", "", &[CLUSTER])]
        )
        .await,
        ["a"]
    );
}

#[tokio::test(start_paused = true)]
async fn an_entry_that_depends_on_any_other_cluster_stays() {
    let (mut aws, demo) = gone();
    for (alias, others) in [
        (".hub", &[CLUSTER, "data.aws_eks_cluster.hub"][..]),
        ("", &["data.aws_eks_cluster.hub"]),
        ("", &["module.gke.google_container_cluster.this"]),
    ] {
        let resources = [
            raw(cluster(&demo)),
            lookup("demo"),
            lookup("hub"),
            release("own", "", &[CLUSTER, "data.aws_eks_cluster.demo"]),
            release("other", alias, others),
        ];
        assert_eq!(listed(&mut aws, "", &resources).await, ["own"]);
    }
}

#[tokio::test(start_paused = true)]
async fn choosing_one_of_two_tagged_names_excuses_neither() {
    let (mut aws, demo) = gone();
    let hub = aws.cluster("hub");
    let mut hubs = raw(nodes(&hub));
    hubs["module"] = json!("module.hub");
    let resources = [
        raw(nodes(&demo)),
        hubs,
        release("a", "", &["module.hub.aws_eks_cluster.this"]),
    ];
    assert_eq!(
        listed(&mut aws, "--cluster-name demo", &resources).await,
        [""; 0]
    );
}

#[tokio::test(start_paused = true)]
async fn the_entries_of_a_namesake_in_another_region_or_account_stay() {
    let (mut aws, demo) = gone();
    for (place, expected) in [
        (format!("us-west-2:{ACCOUNT}"), &["own"][..]),
        (format!("{REGION}:444455556666"), &["own"]),
        (format!("{REGION}:{ACCOUNT}"), &["own", "second"]),
    ] {
        let arn = format!("arn:aws:eks:{place}:cluster/demo");
        let mut lookup = raw(resource(
            "aws_eks_cluster.second",
            json!({"name": "demo", "arn": arn}),
        ));
        lookup["mode"] = json!("data");
        let resources = [
            raw(cluster(&demo)),
            lookup,
            release("own", "", &[CLUSTER]),
            release("second", ".second", &["data.aws_eks_cluster.second"]),
        ];
        assert_eq!(listed(&mut aws, "", &resources).await, expected, "{place}");
    }
}

#[tokio::test(start_paused = true)]
async fn an_entry_stays_if_nothing_ties_it_to_the_cluster() {
    const REMOTE: &str = "data.terraform_remote_state.hub";
    let (mut aws, demo) = gone();
    for entries in [
        vec![release("a", "", &[REMOTE])],
        vec![release("a", "", &[])],
        vec![
            release("argo", "", &[REMOTE]),
            release("registration", "", &[REMOTE, CLUSTER]),
        ],
    ] {
        let resources = [vec![raw(cluster(&demo))], entries].concat();
        assert_eq!(listed(&mut aws, "", &resources).await, [""; 0]);
    }
    // The cluster takes its VPC from that stack, so all that depends on the cluster does too.
    let mut in_that_vpc = raw(cluster(&demo));
    in_that_vpc["instances"][0]["dependencies"] = json!([REMOTE]);
    let both = [in_that_vpc, release("a", "", &[REMOTE, CLUSTER])];
    assert_eq!(listed(&mut aws, "", &both).await, ["a"]);
}

#[tokio::test(start_paused = true)]
async fn each_instance_of_a_repeated_provider_is_a_configuration() {
    let (mut aws, demo) = gone();
    let of_instance = |name, key: &str, dependencies| {
        let mut entry = release(name, &format!(".by_cluster[\"{key}\"]"), dependencies);
        entry["instances"][0]["provider"] =
            entry.as_object_mut().unwrap().remove("provider").unwrap();
        entry
    };
    let resources = [
        raw(cluster(&demo)),
        of_instance("own", "demo", &[CLUSTER]),
        of_instance("other", "hub", &[]),
    ];
    assert_eq!(listed(&mut aws, "", &resources).await, ["own"]);
}

#[tokio::test(start_paused = true)]
async fn state_that_records_no_provider_forgets_nothing() {
    let ((mut aws, demo), rig) = (gone(), Rig::in_ci());
    let mut entry = release("a", "", &[CLUSTER]);
    entry["provider"] = Value::Null;
    let pulled = rig.file(
        "pulled",
        json!({"version": 4, "serial": 1, "resources": [raw(cluster(&demo)), entry]}),
    );

    let prune = rig
        .run(
            &mut aws,
            &format!(
                "state prune --yes --json {}",
                rig.in_stack(&format!(
                    "cat {pulled} >&$([ $2 = pull ] && echo 1 || echo 2)"
                ))
            ),
        )
        .await;

    assert_eq!(prune.json()["entries"][0]["outcome"], "kept");
}

#[tokio::test(start_paused = true)]
async fn an_untagged_node_in_the_clusters_group_keeps_its_entries() {
    let (mut aws, demo) = gone();
    let (flags, resources) = (
        format!("--vpc-id {VPC} --cluster-name demo"),
        [release("a", "", &[])],
    );
    assert_eq!(listed(&mut aws, &flags, &resources).await, ["a"]);

    aws.instance(VPC, &[&demo.node_group]);

    assert_eq!(listed(&mut aws, &flags, &resources).await, [""; 0]);
}

#[tokio::test(start_paused = true)]
async fn a_spokes_secret_in_the_hub_stays() {
    const REMOTE: &str = "data.terraform_remote_state.hub";
    let (mut aws, demo) = gone();
    for (alias, dependencies) in [(".hub", &[REMOTE, CLUSTER][..]), ("", &[REMOTE]), ("", &[])] {
        let mut secret = release("secret", "", dependencies);
        secret["provider"] = json!(format!("{}{alias}", HELM.replace("helm", "kubernetes")));
        let resources = [raw(cluster(&demo)), release("own", "", &[CLUSTER]), secret];
        assert_eq!(listed(&mut aws, "", &resources).await, ["own"]);
    }
}

#[tokio::test(start_paused = true)]
async fn a_remote_state_that_gave_the_cluster_its_vpc_is_no_other_cluster() {
    const REMOTE: &str = "data.terraform_remote_state.network";
    let (mut aws, demo) = gone();
    let mut group = raw(nodes(&demo));
    group["instances"][0]["dependencies"] = json!([REMOTE]);
    let resources = [group, release("a", "", &[REMOTE, CLUSTER])];
    assert_eq!(listed(&mut aws, "", &resources).await, ["a"]);
}
