//! In random accounts, a survey that leaves out other clusters' objects must judge as one that sees everything.

use std::sync::Arc;
use std::time::Duration;

use tokio_util::sync::CancellationToken;

use super::accounts;
use crate::fake_aws::{Aws, Delay};
use crate::sweep::decide::partition::Partition;
use crate::sweep::model::{Job, Keeps};
use crate::sweep::run::outcome::Outcome;
use crate::sweep::run::sweeper::{ReadyJob, Sweeper};

const SEEDS: u64 = 60;

#[tokio::test(start_paused = true)]
async fn leaving_out_other_clusters_changes_no_verdict() {
    let mut left_out = 0;
    for seed in 0..SEEDS {
        let mut aws = Aws::seeded(seed);
        (aws.delays.latency, aws.rate_limits) = (Delay::exactly(0.0), false);
        let (subjects, common) = accounts::generate(&mut aws);
        aws.wait(86_400.0).await;
        for subject in subjects {
            let of_vpc = common
                .clone()
                .with(|it| it.scope.vpc_id.clone_from(&subject.eks.vpc));
            let overview = aws.survey(of_vpc.clone()).await;
            let partition = Partition::of(&overview.findings, &Keeps::of(&overview.restrictions));
            let job = of_vpc.with(|it| {
                it.scope = subject.eks.job().scope;
                it.scope.is_name_found = true;
            });

            let whole = aws.survey(job.clone()).await;
            let narrow = narrow_survey(&mut aws, job, &partition).await;

            assert_eq!(narrow.status, whole.status, "seed {seed}");
            for finding in whole.findings.iter() {
                match narrow.findings.get(&finding.object.key()) {
                    Some(it) => {
                        assert_eq!(format!("{it:?}"), format!("{finding:?}"), "seed {seed}")
                    }
                    // An untagged leftover is "likely" to every cluster, and the one that it is tied to reports it.
                    None => assert!(
                        !finding.is_own() && !finding.is_marked(),
                        "seed {seed}: {finding:?}"
                    ),
                }
            }
            assert!(
                whole.errors().count() == narrow.errors().count(),
                "seed {seed}"
            );
            left_out += whole.findings.len() - narrow.findings.len();
        }
    }
    assert!(left_out > 300, "only {left_out} objects were left out");
}

async fn narrow_survey(aws: &mut Aws, job: Job, partition: &Arc<Partition>) -> Outcome {
    aws.with_client(async |client| {
        let hidden = partition.hidden_from(&job.scope);
        let ready = ReadyJob {
            hidden,
            ..ReadyJob::new(job, client, Duration::ZERO)
        };
        Sweeper::new(ready, Arc::new(|_| {}))
            .survey(&CancellationToken::new())
            .await
    })
    .await
}
