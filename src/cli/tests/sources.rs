//! Gives restrictions in each way that a user can, to the guard or to any command that removes or forgets.

use serde_json::{Value, json};
use strum::EnumIter;

use super::rig::Rig;
use super::sample::*;
use crate::destroy::Shim;
use crate::destroy::tests::terraform::{ALWAYS, Terraform, block, depending_on};
use crate::fake_aws::{Aws, Eks, Limits};
use crate::select;
use crate::sweep::config::stored::Arguments;
use crate::sweep::config::variables;
use crate::sweep::model::Restrictions;
use crate::sweep::run::endings::Patience;

/// Every listing shows a new tag after this many seconds.
const STALENESS: f64 = 10.0;

#[derive(Clone, Debug, PartialEq)]
pub enum Restriction {
    KeepId(String),
    /// The object of this id gets a tag of its own, which is kept.
    KeepTag(String),
    Report,
    Limit(usize),
}

#[derive(Clone, Copy, Debug, EnumIter, PartialEq)]
pub enum Source {
    Flag,
    Variable,
    /// In the state of the directory in which the command runs.
    StoredGuard,
    /// Its guard is in state without the restriction.
    EditedBlock,
    /// Its guard has left state.
    Block,
    /// The guard of a unit that the same Terragrunt run has destroyed.
    OtherUnit,
    SavedPlan,
    /// A flag that matches the VPC, and not the object.
    KeptVpc,
    /// A guard had it, and has finished.
    EarlierRun,
}

#[derive(Clone, Copy, Debug, EnumIter, PartialEq)]
pub enum Runner {
    Guard,
    /// A guard that does its own work under `destroy`.
    UnwatchedGuard,
    Sweep,
    SweepByFlags,
    /// State has only the VPC.
    SweepOfNetwork,
    Reap,
    ReapOfPlan,
    Destroy,
    DestroyOfNetwork,
    /// It removes node groups that state does not have.
    DestroyOfStrays,
    DestroyThatForgets,
    Prune,
}

impl Runner {
    pub fn finds_names(self) -> bool {
        matches!(
            self,
            Self::SweepOfNetwork | Self::DestroyOfNetwork | Self::Reap | Self::ReapOfPlan
        )
    }

    pub fn forgets(self) -> bool {
        matches!(self, Self::DestroyThatForgets | Self::Prune)
    }

    /// Whether a user can give it this restriction in this way.
    pub fn takes(self, restriction: &Restriction, source: Source) -> bool {
        use {Restriction::*, Runner::*, Source::*};
        let is_keep = matches!(restriction, KeepId(_) | KeepTag(_));
        let is_destroy = matches!(
            self,
            Destroy | DestroyOfNetwork | DestroyOfStrays | DestroyThatForgets
        );
        let has_only_network = matches!(self, SweepOfNetwork | DestroyOfNetwork);
        // Keeps and limits are about AWS's objects, and not about entries in state.
        let applies = *restriction == Report || !self.forgets();
        applies
            && match source {
                Flag => *restriction != Report && self != Guard,
                Variable => !matches!(restriction, KeepTag(_)),
                StoredGuard => !has_only_network,
                EditedBlock => (is_destroy && !has_only_network) || self == UnwatchedGuard,
                Block | OtherUnit => is_destroy,
                SavedPlan => is_keep && self == ReapOfPlan,
                KeptVpc => is_keep && self.finds_names(),
                // No run tags a node group, which only a live cluster has.
                EarlierRun => is_keep && self != DestroyOfStrays,
            }
    }
}

/// One run, with all that it has been given.
pub struct Setup {
    eks: Eks,
    runner: Runner,
    rig: Rig,
    also_remove: Vec<String>,
    flags: String,
    flags_of_plan: String,
    /// Objects and their tags' keys. A plan of `reap` is made before they are tagged.
    tags: Vec<(String, String)>,
    stored: Option<Value>,
    block: Option<Value>,
    shim: Option<Shim>,
}

pub struct Ran {
    pub said: String,
    pub has_forgotten: bool,
}

/// Adds one restriction to a guard's arguments.
fn add(arguments: &mut Option<Value>, name: &str, value: &Value) {
    match (&mut arguments.get_or_insert(json!({}))[name], value) {
        (Value::Array(known), Value::Array(more)) => known.extend(more.clone()),
        (Value::Object(known), Value::Object(more)) => known.extend(more.clone()),
        (other, _) => *other = value.clone(),
    }
}

impl Setup {
    pub fn new(eks: &Eks, runner: Runner, also_remove: Vec<String>) -> Self {
        let kinds = also_remove
            .iter()
            .map(|kind| format!(" --also-remove {kind}"));
        Self {
            eks: eks.clone(),
            runner,
            rig: Rig::in_ci(),
            flags: kinds.clone().collect(),
            flags_of_plan: kinds.collect(),
            also_remove,
            tags: Vec::new(),
            stored: None,
            block: None,
            shim: None,
        }
    }

    pub async fn give(&mut self, aws: &mut Aws, restriction: &Restriction, source: Source) {
        let key = format!("team-{}", aws.next_serial());
        let (flag, name, text, value) = match restriction {
            Restriction::KeepId(id) => {
                let id = if source == Source::KeptVpc {
                    &self.eks.vpc
                } else {
                    id
                };
                ("keep-id", "keep_ids", id.clone(), json!([id]))
            }
            Restriction::KeepTag(id) => {
                match source {
                    Source::KeptVpc => aws.tag(&self.eks.vpc, &key, "web"),
                    Source::EarlierRun => aws.tag(id, &key, "web"),
                    _ => self.tags.push((id.clone(), key.clone())),
                }
                (
                    "keep-tag",
                    "keep_tags",
                    format!("{key}=web"),
                    json!({key: "web"}),
                )
            }
            Restriction::Report => ("", "mode", "report".to_owned(), json!("report")),
            Restriction::Limit(limit) => (
                "max-deletions",
                "max_deletions",
                limit.to_string(),
                json!(limit),
            ),
        };
        let flag = format!(" --{flag} {text}");
        match source {
            Source::Flag | Source::KeptVpc => self.flags += &flag,
            Source::SavedPlan => self.flags_of_plan += &flag,
            Source::Variable => {
                let name = format!("CLEANUP_GUARD_{}", name.to_uppercase());
                *self.rig.environment.0.entry(name).or_default() += &format!(" {text}");
            }
            Source::StoredGuard => add(&mut self.stored, name, &value),
            Source::Block => add(&mut self.block, name, &value),
            Source::EditedBlock => {
                self.stored.get_or_insert(json!({}));
                add(&mut self.block, name, &value);
            }
            Source::OtherUnit => {
                let shim = self.shim.get_or_insert_with(|| self.rig.shim()).clone();
                // Its plan deletes nothing that a watch would cover, so all is left to the next unit.
                let unit = Terraform::deleting_all(&[guard(&self.eks, json!({name: value}))]);
                unit.with(|it| it.shim = Some(shim))
                    .destroy(aws, "-auto-approve")
                    .await;
            }
            // It stops at its limit, so that what it does not keep is left for the runner.
            Source::EarlierRun => {
                aws.wait(STALENESS).await;
                let stored = guard(&self.eks, json!({name: value, "max_deletions": 0}));
                Self::new(&self.eks, Runner::Guard, Vec::new())
                    .run_guard(aws, &stored, None)
                    .await;
            }
        }
    }

    async fn run_guard(&self, aws: &mut Aws, stored: &Value, handed_over: Option<Restrictions>) {
        let mut settings = Arguments(stored["values"].as_object().unwrap().clone())
            .parse()
            .unwrap();
        variables::apply(&mut settings, &self.rig.environment).unwrap();
        let job = select::guard::job(settings, handed_over);
        let limits = Limits {
            max_deletions: job.restrictions.max_deletions,
            ..Limits::default()
        };
        aws.sweep_with(job, limits, Patience::None).await;
    }

    fn state(&self) -> Vec<Value> {
        use Runner::*;
        let (eks, mut stored) = (&self.eks, self.stored.clone());
        let mut state = match self.runner {
            Guard | UnwatchedGuard => {
                add(&mut stored, "also_remove", &json!(self.also_remove));
                Vec::new()
            }
            SweepOfNetwork | DestroyOfNetwork => vec![vpc(eks)],
            DestroyOfStrays => vec![cluster(eks)],
            DestroyThatForgets | Prune => {
                vec![
                    cluster(eks),
                    depending_on(
                        &[CLUSTER],
                        resource("helm_release.web", json!({"id": "web"})),
                    ),
                ]
            }
            Sweep | SweepByFlags | Reap | ReapOfPlan | Destroy => vec![nodes(eks)],
        };
        state.extend(stored.map(|arguments| guard(eks, arguments)));
        state
    }

    pub async fn run(self, aws: &mut Aws) -> Ran {
        let (rig, eks, flags, resources) = (&self.rig, &self.eks, &self.flags, self.state());
        let plan = rig.path("plan");
        if self.runner == Runner::ReapOfPlan {
            Rig::in_ci()
                .run(
                    aws,
                    &format!("reap --older-than 0s --out {plan} {}", self.flags_of_plan),
                )
                .await;
        }
        for (id, key) in &self.tags {
            aws.tag(id, key, "web");
        }
        aws.wait(STALENESS).await;
        let (pulled, forgotten) = (
            rig.file("pulled", raw_state(&resources)),
            rig.file("forgotten", ""),
        );
        let stack = rig.in_stack(&format!(
            "[ $2 = pull ] && cat {pulled} || echo $3 >{forgotten}"
        ));
        let terraform = Terraform::deleting_all(&resources)
            .failing("helm_release.web", ALWAYS)
            .with(|it| {
                let planned = self.block.clone().map(|it| guard(eks, it)["values"].take());
                it.blocks
                    .extend(planned.map(|values| block(GUARD, values, json!({}))));
                (it.shim, it.rig.environment) = (self.shim.clone(), rig.environment.clone());
            });
        let line = match self.runner {
            Runner::Sweep | Runner::SweepOfNetwork => Some("sweep --yes".to_owned()),
            Runner::SweepByFlags => Some(format!("sweep --yes {}", super::sample::flags(eks))),
            Runner::Reap => Some("reap --yes --older-than 0s".to_owned()),
            Runner::ReapOfPlan => Some(format!("reap --plan {plan}")),
            Runner::Prune => Some("state prune --yes".to_owned()),
            _ => None,
        };
        let said = match line {
            Some(line) => rig
                .run(aws, &format!("{line} {stack} {flags}"))
                .await
                .to_string(),
            None if self.runner == Runner::Guard => String::new(),
            None => {
                let line =
                    format!("-auto-approve --forget-kubernetes --also-remove node_groups {flags}");
                terraform.destroy(aws, &line).await.to_string()
            }
        };
        if matches!(self.runner, Runner::Guard | Runner::UnwatchedGuard) {
            let handed_over = terraform
                .handed_over()
                .pop_first()
                .map(|(_, entry)| entry.restrictions);
            self.run_guard(aws, &resources[0], handed_over).await;
        }
        let has_forgotten = terraform.count("state rm") > 0
            || std::fs::metadata(rig.path("forgotten")).unwrap().len() > 0;
        Ran {
            said,
            has_forgotten,
        }
    }
}
