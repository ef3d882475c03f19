//! A cluster is its name and its creation time.

use std::sync::{Arc, Mutex};

use super::harness::*;

#[tokio::test(start_paused = true)]
async fn a_successor_neither_revives_the_old_leftovers_nor_loses_its_own() {
    let (mut aws, old, node) = live();
    let (web, pods) = (aws.ingress(&old, "web"), aws.cni_interface(&old, &node));
    let (adopted, volume) = (aws.ingress(&old, "adopted"), aws.csi_volume(&old, None));
    let (backend, backend_rule) = aws.backend_group(&old);
    let made = Arc::new(Mutex::new(Vec::new()));
    let (eks, record, kept) = (old.clone(), made.clone(), adopted.clone());
    // Between two looks, as when AWS could not be reached for a while.
    aws.after(100.0, move |aws| {
        aws.terminate_now(&node);
        aws.delete_cluster_now(&eks);
        let before = aws.ids();
        let new = Eks {
            node_group: eks.node_group,
            ..aws.cluster("demo")
        };
        let node = aws.node(&new);
        aws.karpenter_node(&new);
        aws.leaked_interface(&new);
        let shop = aws.ingress(&new, "shop");
        aws.balancers
            .edit(&shop.balancer, |it| it.groups.extend([backend]));
        aws.register(&target_group(&kept), &node);
        record.lock().unwrap().extend(&aws.ids() - &before);
    });

    clears(&mut aws, every_kind(&old), &[&web, &pods]).await;

    assert!(aws.now < 200.0);
    let made = made.lock().unwrap();
    assert!(
        made.iter()
            .chain([&volume, &backend_rule])
            .all(|id| aws.exists(id))
    );
}

#[tokio::test(start_paused = true)]
async fn a_volume_older_than_the_cluster_is_not_its_own() {
    let mut aws = Aws::new();
    let predecessor = aws.gone_cluster("demo");
    let inherited = aws.csi_volume(&predecessor, None);
    aws.wait(365.0 * 86_400.0).await;
    let demo = aws.cluster("demo");
    aws.wait(600.0).await;
    let own = aws.csi_volume(&demo, None);
    aws.destroy(&demo);
    let outcome = clears(&mut aws, also(&demo, &[Kind::Volume]), &[&own]).await;
    assert_reason(&outcome, &inherited, Reason::OlderThanCluster);
}
