//! Listings that several runs share.

use futures::join;

use super::harness::*;
use crate::sweep::cloud::pool::Sharing;
use crate::sweep::model::By;

#[tokio::test(start_paused = true)]
async fn askers_share_one_call_and_each_gets_only_its_own() {
    let mut aws = Aws::new();
    let [a, b] = [(); 2].map(|()| aws.interface(VPC, "", &[]));

    let listed = aws
        .with_client(async |client| {
            let (client, a, b) = (client.shared(Sharing::Sweeps), [a.as_str()], [b.as_str()]);
            let (a, b) = join!(client.interfaces(By::Id, &a), client.interfaces(By::Id, &b));
            [a, b].map(|it| Vec::from_iter(it.unwrap().into_iter().map(|it| it.id.clone())))
        })
        .await;

    assert_eq!((listed, aws.calls.len()), ([vec![a], vec![b]], 1));
}

#[tokio::test(start_paused = true)]
async fn a_sweep_never_gets_a_listing_that_began_before_it_asked() {
    for (sharing, is_fresh) in [(Sharing::Sweeps, true), (Sharing::Census, false)] {
        let (mut aws, demo) = gone();
        aws.delays.latency = Delay::exactly(10.0);
        // The first listing has been made by then, and is still on its way back.
        aws.after(7.0, move |aws| drop(aws.ingress(&demo, "web")));

        let (early, late) = aws
            .with_client(async |client| {
                let client = client.shared(sharing);
                join!(client.balancers(None), async {
                    tokio::time::sleep(std::time::Duration::from_secs(8)).await;
                    client.balancers(None).await
                })
            })
            .await;

        assert_eq!(
            (early.unwrap().len(), late.unwrap().len()),
            (0, usize::from(is_fresh))
        );
    }
}
