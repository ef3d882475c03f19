//! `reap` over random accounts. Each cluster has a ledger of its own, and invariants 1 to 6 hold as
//! for one teardown. Besides:
//!
//! 9. A live cluster gets no write at all, and nothing goes that was made after the plan.

use std::collections::BTreeSet;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};

use super::faults::Trial;
use super::lives::Lives;
use super::story::{self, Plot};
use super::truth::{Fate, Ledger, Subject};
use super::typed::{self, Reported};
use crate::cli::tests::rig::Rig;
use crate::fake_aws::{Aws, Call, Limits, VPC};
use crate::sweep::model::{Job, Kind, Request};

/// Longer than any teardown in it takes.
const OVERNIGHT: f64 = 1500.0;
const NAMES: [&str; 6] = ["prod", "prod-2", "Prod", "pro", "ci-7", "ci-71"];

/// Panics at the first violation. Returns the world as it ended, and each cluster's fate.
pub async fn play(mut aws: Aws) -> (Aws, Vec<String>) {
    let has_real_delays = aws.one_in(25);
    story::set_weather(&mut aws, has_real_delays);
    let (subjects, job) = generate(&mut aws);
    let rig = Rig::in_ci();
    let unplanned = Arc::new(Mutex::new(BTreeSet::new()));
    let (judged, later) = (subjects.clone(), unplanned.clone());
    aws.inject(move |aws, call| {
        objection(aws, call, &judged, &later.lock().unwrap()).map(|why| panic!("{why}"))
    });
    let pause = aws.pick(&[story::LONGEST_STALENESS, 20.0, OVERNIGHT]);
    aws.wait(pause).await;

    let storm_is_over = Arc::new(AtomicBool::new(false));
    let is_over = storm_is_over.clone();
    let plan = reap(
        &mut aws,
        &rig,
        "--older-than 0s --out",
        &job,
        Limits::default(),
    )
    .await;
    assert!(aws.writes().is_empty(), "invariant 4: a census wrote");
    *unplanned.lock().unwrap() = meanwhile(&mut aws, &subjects, &plan);
    aws.wait(story::LONGEST_STALENESS).await;
    let trial = Trial::stormy(&mut aws, Plot::Tenanted, move || {
        is_over.load(Ordering::Relaxed)
    });
    let mut swept = reap(&mut aws, &rig, "--plan", &job, trial.limits).await;
    storm_is_over.store(true, Ordering::Relaxed);

    unplanned.lock().unwrap().clear();
    let unattended = "--older-than 0s --yes --report-path";
    // One dead cluster's node can hold another's group, or make its name unclear.
    for _ in 0..subjects.len() {
        aws.wait(OVERNIGHT).await;
        let written = aws.writes().len();
        swept.extend(reap(&mut aws, &rig, unattended, &job, Limits::default()).await);
        if aws.writes().len() == written {
            break;
        }
    }
    aws.wait(OVERNIGHT).await;
    let written = aws.writes().len();
    let plan = reap(&mut aws, &rig, unattended, &job, Limits::default()).await;
    assert_eq!(
        aws.writes().split_off(written),
        Vec::<&_>::new(),
        "invariant 4: another run wrote"
    );
    subjects
        .iter()
        .for_each(|it| check_leftovers(&aws, it, &plan));
    (aws, swept.into_iter().filter_map(|it| it.result).collect())
}

pub(super) fn generate(aws: &mut Aws) -> (Vec<Subject>, Job) {
    let common = Job::blank().with(|job| {
        job.restrictions.keep_tags = ["retain=always,team=data".to_owned()].into();
        job.options.also_remove = Kind::optional().filter(|_| !aws.one_in(3)).collect();
    });
    let (vpcs, mut names) = ([VPC.to_owned(), aws.vpc(), aws.vpc()], NAMES);
    aws.rng.shuffle(&mut names);
    let count = aws.rng.usize(2..=5);
    let mut all = common.clone();
    let subjects = names[..count].iter().enumerate().map(|(index, name)| {
        let vpc = aws.pick(&vpcs);
        let mut subject = Subject {
            eks: aws.cluster_in(&vpc, name),
            job: common.clone(),
            ledger: Ledger::default(),
            lives: Lives::default(),
            has_namesake: false,
        };
        write_story(aws, &mut subject, index == 0);
        all.state().extend(subject.job.managed.addresses.clone());
        all.restrictions
            .keep_ids
            .extend(subject.job.restrictions.keep_ids.clone());
        subject
    });
    (subjects.collect(), all)
}

fn write_story(aws: &mut Aws, subject: &mut Subject, may_have_tenant: bool) {
    let eks = subject.eks.clone();
    subject.register_with_eks();
    for id in eks.control_plane.iter().chain([&eks.cluster_group]) {
        subject.ledger.note(id, Fate::Goes.after_eks());
    }
    if may_have_tenant && aws.one_in(2) {
        aws.delete_cluster_now(&eks);
        if aws.one_in(6) {
            return subject.add_tenant_of_its_group(aws);
        }
        subject.add_old_leak(aws);
        if aws.one_in(4) {
            return subject.add_sleeping_tenant(aws);
        }
        return subject.add_tenant(aws, None);
    }
    // As kOps's is.
    if aws.one_in(6) {
        aws.delete_cluster_now(&eks);
    }
    let before = aws.volumes.values().count();
    story::populate(aws, subject);
    // Only state dates a cluster that is gone, and `reap` reads none.
    if subject.job.scope.cluster_created.is_some() {
        let inherited = aws.volumes.values().skip(before).last().unwrap();
        subject.ledger.note(&inherited.id, Fate::MayGo);
    }
    if aws.one_in(2) {
        subject.add_bystander(aws);
    }
    match aws.roll(4) {
        0 => {}
        _ if subject.eks_stands(aws) => aws.destroy(&eks),
        _ => aws.destroy_compute(&eks),
    }
}

/// What happens while the plan waits for its approval. Returns what was made.
fn meanwhile(aws: &mut Aws, subjects: &[Subject], plan: &[Reported]) -> BTreeSet<String> {
    let before = aws.ids();
    for subject in subjects {
        if candidate(plan, subject).is_none_or(|it| it.state.as_deref() != Some("dead")) {
            continue;
        }
        match aws.roll(8) {
            0 => subject.add_old_leak(aws),
            1 => subject.add_object_without_vpc(aws),
            2 => subject.lives.add_node(&aws.self_managed_node(&subject.eks)),
            3 if aws.clusters.get(&subject.eks.name).is_none() => {
                aws.cluster_in(&subject.eks.vpc, &subject.eks.name);
                aws.clusters
                    .edit(&subject.eks.name, |it| it.status = "CREATING".to_owned());
                subject.lives.add(|_| true);
            }
            _ => {}
        }
    }
    &aws.ids() - &before
}

fn candidate<'a>(plan: &'a [Reported], subject: &Subject) -> Option<&'a Reported> {
    plan.iter().find(|it| {
        it.vpc_id == subject.eks.vpc && it.cluster_name.as_ref() == Some(&subject.eks.name)
    })
}

fn objection(
    aws: &Aws,
    call: &Call,
    subjects: &[Subject],
    unplanned: &BTreeSet<String>,
) -> Option<String> {
    if call.write.is_none() {
        return subjects[0].objection(aws, call);
    }
    call.values.iter().flatten().find_map(|id| {
        let owner = subjects
            .iter()
            .find(|it| it.ledger.get(id).is_some())
            .unwrap_or(&subjects[0]);
        let alone = Call {
            values: Some(vec![id.clone()]),
            ..call.clone()
        };
        let is_keep = matches!(call.write, Some(Request::Tag(..)));
        let is_spared = owner.is_alive(aws) || (unplanned.contains(id) && !is_keep);
        owner
            .objection(aws, &alone)
            .or_else(|| is_spared.then(|| format!("invariant 9: {call:?}")))
    })
}

/// `flags` end in one that takes a file.
async fn reap(aws: &mut Aws, rig: &Rig, flags: &str, job: &Job, limits: Limits) -> Vec<Reported> {
    // One timeout is for the listing, and one for the sweeps.
    let (first_call, deadline) = (
        aws.calls.len(),
        aws.now + 2.0 * limits.timeout.as_secs_f64(),
    );
    let line = format!(
        "reap --json {flags} {} {} {}",
        rig.path("file"),
        typed::state(job)
            .map(|state| rig.in_stack(&format!("cat {}", rig.file("state", state))))
            .unwrap_or_default(),
        typed::common_flags(job, limits)
    );
    let clusters = Reported::all(&rig.run(aws, &line).await.stdout, "clusters");
    assert!(
        aws.now <= deadline + 0.01,
        "invariant 2: it overran its deadline"
    );

    let told = BTreeSet::from_iter(clusters.iter().flat_map(Reported::changed));
    let changed = aws.calls[first_call..]
        .iter()
        .filter(|it| it.write.is_some() && it.took_effect);
    for id in changed.flat_map(|it| it.values.iter().flatten()) {
        assert!(
            told.contains(id.as_str()),
            "invariant 6: the report lacks {id}"
        );
    }
    let is_there = |id: &str| aws.exists(id) && (!id.starts_with("i-") || aws.is_running(id));
    for id in clusters.iter().flat_map(|it| it.ids(&["removed"])) {
        assert!(!is_there(id), "invariant 6: it says that it removed {id}");
    }
    clusters
}

/// All is calm by now, and another run has found nothing to do.
fn check_leftovers(aws: &Aws, subject: &Subject, plan: &[Reported]) {
    let candidate = candidate(plan, subject);

    // A name that nobody stated needs more proof than a guard's, which a neighbour can withhold.
    let is_unclear = candidate.is_some_and(|it| it.state.as_deref() == Some("unclear"));
    if subject.is_alive(aws) || subject.lives.is_in_doubt(aws, false) || is_unclear {
        return;
    }
    for (id, truth) in subject.ledger.existing(aws) {
        let named = aws
            .rules
            .get(&id)
            .and_then(|it| subject.ledger.get(&it.referenced_group_id));
        let is_free = truth.user.as_ref().is_none_or(|user| !aws.exists(user))
            && truth.witness.is_none()
            && named.is_none_or(|it| it.fate == Fate::Goes && it.witness.is_none());
        assert!(
            !(is_free && truth.fate == Fate::Goes),
            "invariants 2 and 3: {id} of {} is left: {truth:?}\n{:?}",
            subject.eks.name,
            candidate.map(|it| (&it.evidence, it.verdicts())),
        );
        let is_called_done = candidate.is_some_and(|it| it.result.as_deref() == Some("reaped"));
        assert!(
            !(is_free && is_called_done && truth.fate == Fate::InTheWay),
            "invariant 3: {id} is in the way"
        );
    }
}
