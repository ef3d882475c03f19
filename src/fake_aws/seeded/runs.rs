//! Plays a story, and holds each run to the invariants:
//!
//! 1. Nothing is changed that is not the cluster's, and nothing but dead nodes' interfaces while it is alive.
//! 2. When faults stop, everything provable and removable is gone; otherwise the run says why, in time.
//! 3. Success is never reported while something provable is left.
//! 4. A second run writes nothing, and a survey never writes.
//! 5. No empty id list or valueless filter is sent.
//! 6. The report has every change that was made, and no removal that was not.
//! 7. After a success with no word of a blocker, Terraform's own deletes all succeed.
//!
//! A guard runs first. The runs after it are `sweep` commands, and all are judged by their reports.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use itertools::Itertools;
use jiff::Timestamp;

use super::faults::Trial;
use super::story::{self, Plot, Story};
use super::terraform::Terraform;
use super::truth::{Fate, Truth};
use super::typed::{self, Reported};
use crate::cli::tests::rig::Rig;
use crate::fake_aws::calls::Call;
use crate::fake_aws::{Aws, Limits};
use crate::report::document::Report;
use crate::report::{Voice, ending};
use crate::shell::exit::Exit;
use crate::sweep::model::Request;
use crate::sweep::run::endings::Patience;
use crate::sweep::run::outcome::Outcome;

/// Panics at the first violation. Returns the world as it ended, and each run's ending, then
/// `Destroyed` if Terraform went on to delete its own.
pub async fn play(mut aws: Aws) -> (Aws, Vec<String>) {
    let story = story::generate(&mut aws);
    let (subject, plot) = (story.subject.clone(), story.plot);
    aws.inject(move |aws, call| {
        subject
            .objection(aws, call)
            .map(|why| panic!("{why}\n{plot:?}{}", recent_calls(aws)))
    });
    aws.wait(story.start).await;

    if aws.one_in(4) {
        let scan = command(&mut aws, "scan", &story, Limits::default()).await;
        assert_eq!(
            scan.ending == "reported",
            plot != Plot::Renamed,
            "invariant 2"
        );
        assert!(aws.writes().is_empty(), "invariant 4: a survey wrote");
    }

    let storm_is_over = Arc::new(AtomicBool::new(false));
    let is_over = storm_is_over.clone();
    let trial = Trial::stormy(&mut aws, plot, move || is_over.load(Ordering::Relaxed));
    let mut outcomes = run(&mut aws, &story, &trial, Turn::First).await;
    storm_is_over.store(true, Ordering::Relaxed);
    if aws.one_in(2) && terraform_goes_on(&mut aws, &story, &outcomes).await {
        return (aws, named(&outcomes, true));
    }

    // A guard that has seen its teardown through needs no second try.
    let calm = Trial::calm(Patience::None);
    if !matches!(outcomes.as_slice(), [only] if only.ending == "clear")
        || story.subject.job.scope.assume_teardown
    {
        let pause = aws.pick(&[0.0, story.length]);
        if pause == 0.0 && matches!(story.plot, Plot::Destroyed | Plot::LongGone) {
            let hard_on_its_heels = Trial::calm(trial.patience);
            outcomes.extend(run(&mut aws, &story, &hard_on_its_heels, Turn::Next).await);
        }
        aws.wait(story.length).await;
        outcomes.extend(run(&mut aws, &story, &calm, Turn::Settled).await);
    }

    aws.wait(story::LONGEST_STALENESS).await;
    let written = aws.writes().len();
    outcomes.extend(run(&mut aws, &story, &calm, Turn::Settled).await);
    let mut again = aws.writes().split_off(written);
    // Beside a live cluster, the interface of a node that AWS no longer lists goes once it is old enough.
    let has_aged = |id: &String| {
        let node = story
            .subject
            .ledger
            .get(id)
            .filter(|it| it.for_pods)
            .and_then(|it| it.user);
        outcomes.last().is_some_and(|it| it.ending != "clear")
            && node.is_some_and(|node| aws.instances.get(&node).is_none())
    };
    again.retain(|write| !matches!(write, Request::DeleteInterface(id) if has_aged(id)));
    assert!(
        again.is_empty(),
        "invariant 4: a second run sent {again:?}\n{plot:?}, {:?} at {} s",
        named(&outcomes, false),
        aws.now
    );
    let went_on = terraform_goes_on(&mut aws, &story, &outcomes).await;
    (aws, named(&outcomes, went_on))
}

fn named(outcomes: &[Reported], went_on: bool) -> Vec<String> {
    outcomes
        .iter()
        .map(|it| it.ending.clone())
        .chain(went_on.then(|| "Destroyed".to_owned()))
        .collect()
}

/// If the last run gave it leave to.
async fn terraform_goes_on(aws: &mut Aws, story: &Story, outcomes: &[Reported]) -> bool {
    let (subject, outcome) = (&story.subject, outcomes.last().unwrap());
    let is_destroy = match story.plot {
        Plot::Destroyed | Plot::LongGone | Plot::WiredBehind => true,
        Plot::Eventful => aws.clusters.get(&subject.eks.name).is_none(),
        _ => false,
    };
    let is_success = matches!(outcome.ending.as_str(), "clear" | "idle" | "reported");
    // With state, these are no mere warning.
    let strays = Terraform::stray_parts(aws, &subject.eks.vpc);
    assert!(
        outcome.ending != "clear" || strays.is_empty() || subject.lives.shares_vpc(),
        "invariant 7: a run ended clear beside {strays:?}\n{}",
        outcome.said
    );
    // Only a blocker is told as a tree. A guard leaves a group that Terraform made to its report.
    let is_terraforms = |id: &String| {
        aws.groups
            .get(id)
            .is_some_and(|it| it.description == "Managed by Terraform")
    };
    let has_told =
        outcome.said.contains("└─") || outcome.blockers.iter().any(|it| is_terraforms(&it.id));
    if !is_destroy || !is_success || has_told {
        return false;
    }
    let stops = story.terraform.finish(aws, subject).await;
    assert!(
        stops.is_empty(),
        "invariant 7: a run ended {:?} with no word of {stops:?}\n{:?}{}",
        outcome.ending,
        story.plot,
        outcome.verdicts()
    );
    true
}

async fn command(aws: &mut Aws, words: &str, story: &Story, limits: Limits) -> Reported {
    let (rig, job) = (Rig::in_ci(), &story.subject.job);
    let state = typed::state(job).map(|it| format!("--state {}", rig.file("state", it)));
    let (scope, common) = (typed::scope_flags(job), typed::common_flags(job, limits));
    let line = format!(
        "{words} --json {scope} {common} {}",
        state.unwrap_or_default()
    );
    let transcript = rig.run(aws, &line).await;
    let failed = || Reported {
        ending: "failed".to_owned(),
        ..Reported::default()
    };
    let reported = Reported::all(&transcript.stdout, "scopes")
        .pop()
        .unwrap_or_else(failed);
    let is_clear = reported.ending == "clear" || reported.ending == "reported";
    assert!(
        is_clear || transcript.exit != Exit::CLEAR,
        "invariant 3: {line}\n{transcript}"
    );
    Reported {
        said: transcript.stderr,
        ..reported
    }
}

fn of_guard(outcome: Outcome) -> Reported {
    let notices = ending::notices(&outcome, Voice::Guard);
    let document = serde_json::to_string(&Report::of(&[outcome])).unwrap();
    Reported {
        said: notices
            .iter()
            .map(|it| format!("{it}\n{}", it.detail))
            .join("\n"),
        ..Reported::all(&document, "scopes").remove(0)
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Turn {
    First,
    Next,
    /// Terraform and the cluster have done all that they will.
    Settled,
}

async fn run(aws: &mut Aws, story: &Story, trial: &Trial, turn: Turn) -> Vec<Reported> {
    let (start, first_call, before) = (aws.now, aws.calls.len(), aws.ids());
    let (job, lives) = (story.subject.job.clone(), &story.subject.lives);
    // It has seen the cluster in full life, and all that came after.
    let is_witness = turn == Turn::First && story.plot == Plot::Eventful && !trial.is_shaken;
    let began = aws.timestamp();
    let count = 1 + usize::from(trial.has_twin);
    // The cluster may die between one twin's end and the other's.
    let at_end = |aws: &Aws| (lives.any(aws), lives.is_in_doubt(aws, is_witness));
    let (outcomes, ends): (Vec<_>, Vec<_>) = if trial.patience == Patience::None {
        (
            vec![command(aws, "sweep --yes", story, trial.limits).await],
            vec![at_end(aws)],
        )
    } else {
        let guards = aws
            .sweep_at_once(count, job, trial.limits, trial.patience, at_end)
            .await;
        guards
            .into_iter()
            .map(|(outcome, end)| (of_guard(outcome), end))
            .unzip()
    };
    for (outcome, (is_alive, is_in_doubt)) in outcomes.iter().zip(ends) {
        let judge = Judge {
            aws,
            story,
            trial,
            outcome,
            before: &before,
            began,
            is_settled: turn == Turn::Settled,
            is_alive,
            is_in_doubt,
        };
        let deadline = start + trial.limits.timeout.as_secs_f64();
        judge.require(2, aws.now <= deadline + 0.01, "it overran its deadline");
        if outcome.ending == "interrupted" {
            let killed = aws.calls[first_call + trial.killed_at_call.expect("a kill") - 1].at;
            judge.require(2, aws.now - killed < 2.0, "it outlived its interrupt");
        }
        judge.check_ending();
        judge.check_leftovers();
        judge.check_record(&aws.calls[first_call..], &outcomes);
    }
    outcomes
}

struct Judge<'a> {
    aws: &'a Aws,
    story: &'a Story,
    trial: &'a Trial,
    outcome: &'a Reported,
    /// What existed when the run began.
    before: &'a BTreeSet<String>,
    began: Timestamp,
    is_settled: bool,
    /// When the run ended.
    is_alive: bool,
    /// It may take the cluster to be alive, though it is not.
    is_in_doubt: bool,
}

impl Judge<'_> {
    /// No run fails without a cause that the story gave it.
    fn check_ending(&self) {
        let Self {
            aws,
            trial,
            outcome,
            ..
        } = self;
        let subject = &self.story.subject;
        let has_blocker = || {
            self.before.iter().any(|id| {
                subject
                    .ledger
                    .get(id)
                    .is_some_and(|truth| is_blocker(&truth) || truth.fate == Fate::GoesOrStops)
            })
        };
        let terraform = &self.story.terraform;
        // State shows what is not Terraform's, and then anything that stays is cause enough.
        let has_stranger = || {
            !subject.job.managed.addresses.is_empty()
                && (!terraform.lends_state
                    || !terraform.strangers(aws, &subject.eks.vpc).is_empty())
        };
        let only_looks =
            subject.job.scope.cluster_name.is_none() && !subject.job.scope.assume_teardown;
        let has_cause = match outcome.ending.as_str() {
            "clear" => !self.is_alive,
            "idle" => subject.eks_stands(aws) && !aws.has_compute(&subject.eks),
            "reported" => only_looks,
            "blocked" => {
                outcome.blockers.iter().any(|it| it.severity == "error")
                    && (has_blocker() || has_stranger() || trial.refused.is_some())
            }
            "stayed_alive" | "name_in_use" => self.is_alive || self.is_in_doubt,
            "protected" => {
                subject.eks_stands(aws) && aws.clusters[&subject.eks.name].deletion_protection
            }
            "too_many" => trial.limits.max_deletions.is_some(),
            "timed_out" => trial.is_hurried,
            "failed"
                if self.story.plot == Plot::Renamed && outcome.said.contains("security groups") =>
            {
                true
            }
            // A survey looks once, so a call that runs out of retries ends it.
            "failed" => {
                trial
                    .refused
                    .is_some_and(|it| outcome.said.contains(it.permission()))
                    || (only_looks && trial.is_shaken)
            }
            "interrupted" => trial.killed_at_call.is_some(),
            other => panic!("{other} is no ending"),
        };
        self.require(2, has_cause, "nothing gave it cause to end so");
        let within_limit = trial
            .limits
            .max_deletions
            .is_none_or(|limit| outcome.ids(&["removed"]).count() <= limit);
        self.require(1, within_limit, "it removed more than max_deletions");
    }

    fn check_leftovers(&self) {
        let (subject, ending) = (&self.story.subject, self.outcome.ending.as_str());
        let succeeded = matches!(ending, "clear" | "idle");
        for (id, truth) in subject.ledger.existing(self.aws) {
            // A rule goes only with the group that it names.
            let named = self
                .aws
                .rules
                .get(&id)
                .and_then(|it| subject.ledger.get(&it.referenced_group_id));
            let is_left = self.is_free_to_go(&truth)
                && truth.fate == Fate::Goes
                && named.is_none_or(|it| it.fate != Fate::Stuck);
            if succeeded {
                // The network stays for a successor, so a warning will do.
                let is_blocking = is_blocker(&truth)
                    && self.is_free_to_go(&truth)
                    && !(self.has_successor() && self.names(&id));
                self.require(
                    3,
                    !is_left && !is_blocking,
                    &format!("{id} is left: {truth:?}"),
                );
            } else if self.is_settled && is_left {
                // A live cluster's node is known to be dead only while AWS still lists it.
                let is_of_dead_node = truth.for_pods
                    && truth
                        .user
                        .as_ref()
                        .is_some_and(|node| self.aws.instances.get(node).is_some());
                let stops_at_once = matches!(ending, "protected" | "failed");
                let has_to_stay =
                    stops_at_once || ((self.is_alive || self.is_in_doubt) && !is_of_dead_node);
                self.require(2, has_to_stay, &format!("{id} is left: {truth:?}"));
            } else if self.is_settled
                && ending == "blocked"
                && is_blocker(&truth)
                && self.is_free_to_go(&truth)
            {
                let is_named = self.names(&id);
                self.require(2, is_named, &format!("it does not name {id}: {truth:?}"));
            }
        }
    }

    /// The report is how a user learns what was deleted.
    fn check_record(&self, calls: &[Call], outcomes: &[Reported]) {
        let changed = calls
            .iter()
            .filter(|call| call.write.is_some() && call.took_effect);
        for id in changed.flat_map(|call| call.values.iter().flatten()) {
            let mut told = outcomes.iter().flat_map(Reported::changed);
            self.require(
                6,
                told.any(|it| it == id),
                &format!("its report lacks {id}"),
            );
        }
        for id in self.outcome.ids(&["removed"]) {
            // A classic balancer's id is its name, which a later one can take.
            let is_successor = self
                .aws
                .balancers
                .get(id)
                .is_some_and(|now| now.created > Some(self.began));
            let is_gone = !self.aws.exists(id)
                || is_successor
                || (id.starts_with("i-") && !self.aws.is_running(id));
            self.require(6, is_gone, &format!("it says that it removed {id}"));
        }
    }

    fn names(&self, id: &str) -> bool {
        let blockers = self.outcome.blockers.iter();
        blockers
            .flat_map(|it| it.holds.iter().chain([&it.id]))
            .any(|named| named == id)
    }

    fn has_successor(&self) -> bool {
        let subject = &self.story.subject;
        self.aws.is_in_eks(&subject.eks) && !subject.eks_stands(self.aws)
    }

    fn is_free_to_go(&self, truth: &Truth) -> bool {
        let subject = &self.story.subject;
        // These endings do not wait for EKS, which may let its own go at any moment.
        let may_precede_eks = !self.is_settled
            && (subject.job.scope.assume_teardown || self.outcome.ending == "idle");
        let with_eks = truth.of_eks && (subject.eks_stands(self.aws) || may_precede_eks);
        !with_eks
            && truth
                .user
                .as_ref()
                .is_none_or(|user| !self.aws.exists(user))
            && truth
                .witness
                .as_ref()
                .is_none_or(|witness| self.before.contains(witness))
    }

    fn require(&self, invariant: u8, holds: bool, otherwise: &str) {
        if holds {
            return;
        }
        let Reported { ending, said, .. } = self.outcome;
        let writes = self.aws.calls.iter().filter_map(|call| {
            Some(format!(
                "\n  {} s {:?} {:?}",
                call.at,
                call.write.as_ref()?,
                call.error
            ))
        });
        panic!(
            "invariant {invariant}: a run ended {ending:?} at {} s, but {otherwise}\n{:?}, {:?}\n{said}\nfindings:{}\nwrites:{}",
            self.aws.now,
            self.story.plot,
            self.trial,
            self.outcome.verdicts(),
            String::from_iter(writes),
        );
    }
}

fn recent_calls(aws: &Aws) -> String {
    let recent = &aws.calls[aws.calls.len().saturating_sub(40)..];
    recent
        .iter()
        .map(|call| format!("\n  {} s {:?} {:?}", call.at, call.api_call, call.error))
        .collect()
}

fn is_blocker(truth: &Truth) -> bool {
    matches!(truth.fate, Fate::Stuck | Fate::InTheWay)
}
