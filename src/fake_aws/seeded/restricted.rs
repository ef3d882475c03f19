//! Restrictions from random sources under a random command, and then a second command that is told
//! of none of them.
//!
//! 11. What was kept survives both. Report mode and a kept VPC allow no write, and a limit is not passed.

use strum::IntoEnumIterator;

use super::lives::Lives;
use super::story;
use super::truth::{Fate, Ledger, Subject};
use crate::cli::tests::sources::{Restriction, Runner, Setup, Source};
use crate::fake_aws::Aws;
use crate::sweep::model::Kind;

/// Longer than any teardown in it takes.
const SETTLED: f64 = 120.0;

/// Panics at a violation. Returns the world as it ended, and the sources that it used.
pub async fn play(mut aws: Aws) -> (Aws, Vec<String>) {
    story::set_weather(&mut aws, false);
    let eks = aws.cluster("prod");
    let mut subject = Subject {
        job: eks.job(),
        eks: eks.clone(),
        ledger: Ledger::default(),
        lives: Lives::default(),
        has_namesake: false,
    };
    subject.job.options.also_remove = Kind::optional().collect();
    subject.register_with_eks();
    story::populate(&mut aws, &mut subject);
    subject.add_old_leak(&mut aws);
    aws.destroy(&eks);
    aws.wait(SETTLED).await;

    // Nothing of a cluster that may be alive is tagged, so there a keep holds for one run.
    let is_dead = !subject.is_alive(&aws) && !subject.lives.is_in_doubt(&aws, false);
    let removers =
        Vec::from_iter(Runner::iter().filter(|it| !it.forgets() && *it != Runner::DestroyOfStrays));
    let first = aws.pick(&removers);
    let kinds = Kind::optional()
        .map(Kind::plural)
        .filter(|_| !aws.one_in(3))
        .collect();
    let mut setup = Setup::new(&eks, first, kinds);
    let leftovers = subject
        .ledger
        .existing(&aws)
        .into_iter()
        .filter(|(_, it)| it.fate == Fate::Goes && it.witness.is_none());
    let mut kept = Vec::from_iter(leftovers.map(|(id, _)| id));
    aws.rng.shuffle(&mut kept);
    kept.truncate(aws.rng.usize(1..=3));
    let mut restrictions = Vec::from_iter(kept.iter().map(|id| match aws.one_in(2) {
        true => Restriction::KeepId(id.clone()),
        false => Restriction::KeepTag(id.clone()),
    }));
    let limit = aws.one_in(5).then(|| aws.rng.usize(..4));
    let mut is_spared = aws.one_in(6);
    restrictions.extend(
        limit
            .map(Restriction::Limit)
            .into_iter()
            .chain(is_spared.then_some(Restriction::Report)),
    );
    let mut given = Vec::new();
    for restriction in restrictions {
        let source = aws.pick(&Vec::from_iter(Source::iter().filter(|it| {
            first.takes(&restriction, *it) && (is_dead || *it != Source::EarlierRun)
        })));
        setup.give(&mut aws, &restriction, source).await;
        is_spared |= source == Source::KeptVpc;
        given.push((restriction, source));
    }

    let (written, removed) = (aws.writes().len(), aws.removed().len());
    let mut said = setup.run(&mut aws).await.said;
    let is_within_limit = limit.is_none_or(|limit| aws.removed().len() - removed <= limit);
    let wrote = aws.writes().len() > written;
    assert!(
        is_within_limit && !(is_spared && wrote),
        "invariant 11: {first:?} with {given:?}\n{said}"
    );

    // A run that wrote nothing has recorded no keep. `reap` does not start if it would pass its limit.
    if is_dead && !is_spared && !(limit.is_some() && first.finds_names()) {
        // A name that the first could not prove dead has no tags, so the second must not state it.
        let second = aws.pick(&Vec::from_iter(
            removers
                .into_iter()
                .filter(|it| it.finds_names() || !first.finds_names()),
        ));
        aws.wait(SETTLED).await;
        said += &Setup::new(&eks, second, Kind::optional().map(Kind::plural).collect())
            .run(&mut aws)
            .await
            .said;
    }
    aws.wait(SETTLED).await;
    kept.retain(|id| !aws.exists(id));
    assert!(
        kept.is_empty(),
        "invariant 11: {kept:?} went after {first:?} with {given:?}\n{said}"
    );
    (
        aws,
        given
            .iter()
            .map(|(_, source)| format!("{source:?}"))
            .collect(),
    )
}
