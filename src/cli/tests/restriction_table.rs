//! Every restriction, from every source, under the guard and each command that removes or forgets.

use strum::IntoEnumIterator;

use super::sources::{Restriction, Runner, Setup, Source};
use crate::fake_aws::{Aws, part_id};
use crate::sweep::model::ClusterPart;

type OfFirst = fn(String) -> Restriction;

/// A cluster has two things to remove, and a keep names the first. Returns whether each went.
async fn went(runner: Runner, given: Option<(OfFirst, Source)>) -> ([bool; 2], String) {
    let mut aws = Aws::new();
    let (eks, ids) = if runner == Runner::DestroyOfStrays {
        let eks = aws.cluster("demo");
        let ids = ["first", "second"].map(|name| {
            aws.cluster_part(&eks, ClusterPart::NodeGroup, name, "ACTIVE");
            part_id("demo", ClusterPart::NodeGroup, name)
        });
        (eks, ids)
    } else {
        let eks = aws.gone_cluster("demo");
        let ids = [(); 2].map(|()| aws.leaked_interface(&eks));
        (eks, ids)
    };
    let mut setup = Setup::new(&eks, runner, Vec::new());
    if let Some((restriction, source)) = given {
        setup
            .give(&mut aws, &restriction(ids[0].clone()), source)
            .await;
    }

    let ran = setup.run(&mut aws).await;

    let is_gone =
        |id: &String| !aws.exists(id) && aws.parts.get(id).is_none_or(|it| it.is_deleting());
    (
        ids.map(|id| {
            if runner.forgets() {
                ran.has_forgotten
            } else {
                is_gone(&id)
            }
        }),
        ran.said,
    )
}

#[tokio::test(start_paused = true)]
async fn with_no_restriction_every_runner_takes_both() {
    for runner in Runner::iter() {
        let (went, said) = went(runner, None).await;
        assert_eq!(went, [true, true], "{runner:?}\n{said}");
    }
}

#[tokio::test(start_paused = true)]
async fn no_restriction_is_lost() {
    let restrictions: [OfFirst; 4] = [
        Restriction::KeepId,
        Restriction::KeepTag,
        |_| Restriction::Report,
        |_| Restriction::Limit(1),
    ];
    let mut lost = Vec::new();
    for (make, source, runner) in itertools::iproduct!(restrictions, Source::iter(), Runner::iter())
    {
        let restriction = make(String::new());
        // This sweep's state names the cluster only by a tag, so a kept VPC spares it too.
        let is_tagged_name = (runner, source) == (Runner::Sweep, Source::KeptVpc)
            && Runner::Reap.takes(&restriction, source);
        if !runner.takes(&restriction, source) && !is_tagged_name {
            continue;
        }
        let is_keep = matches!(
            restriction,
            Restriction::KeepId(_) | Restriction::KeepTag(_)
        );

        let (went, _) = went(runner, Some((make, source))).await;

        if went != [false, is_keep && source != Source::KeptVpc] {
            lost.push(format!(
                "{restriction:?} from {source:?} under {runner:?}: {went:?} went"
            ));
        }
    }
    assert!(lost.is_empty(), "{lost:#?}");
}
