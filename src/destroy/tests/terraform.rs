//! A stand-in for Terraform. It deletes in the order of dependencies, and fails where it is told to.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Result, ensure};
use serde_json::{Map, Value, json};
use tokio::time::sleep;
use tokio_util::sync::CancellationToken;

use crate::cli::Command;
use crate::cli::tests::rig::{Rig, Transcript, parse};
use crate::cli::tests::sample::{cluster, guard, nodes, plan_document, raw_state, vpc};
use crate::destroy::attempts::Attempts;
use crate::destroy::shim::Shim;
use crate::destroy::steps::Steps;
use crate::fake_aws::{Aws, Eks};
use crate::handover::{Entry, GuardInstruction};
use crate::shell::exit::Exit;
use crate::state::{Plan, block_of};

pub const ALWAYS: usize = usize::MAX;

/// As with a `moved` block that is yet to be applied, or with state from an older provider.
#[derive(Clone, Copy, PartialEq)]
pub enum Unplannable {
    Fails,
    CannotBeShown,
}

pub struct Terraform {
    pub rig: Rig,
    pub state: RefCell<Vec<Value>>,
    /// What a plan with no targets deletes.
    pub doomed: Vec<String>,
    /// How many more times the delete of each address fails.
    pub failures: RefCell<BTreeMap<&'static str, usize>>,
    /// More keys for a plan's JSON.
    pub plan_has: Value,
    /// The guards in the configuration, as [`block`] makes them.
    pub blocks: Vec<Value>,
    /// Set where Terragrunt runs it.
    pub shim: Option<Shim>,
    /// The values of the root module's variables.
    pub inputs: RefCell<Value>,
    /// What becomes of a plan that has targets.
    pub with_targets: Option<Unplannable>,
    /// The user gave `-target`, so every plan has some.
    pub is_targeted: bool,
    pub apply_seconds: u64,
    /// Cancelled when the first apply begins.
    pub applying: CancellationToken,
    pub failure_exit: Exit,
    pub can_refresh: Cell<bool>,
    pub is_remote: bool,
    /// How many more applies fail before they begin, as on a locked state.
    pub locked_applies: RefCell<usize>,
    pub interrupted: CancellationToken,
    /// Each plan, apply and `state rm`.
    pub log: RefCell<Vec<String>>,
    /// The file for the guards, if the latest apply was given one.
    pub handover: RefCell<Option<PathBuf>>,
    saved: RefCell<Vec<String>>,
    trouble: Cell<Option<Unplannable>>,
}

pub fn stack(eks: &Eks, guard_arguments: Value) -> [Value; 4] {
    [
        vpc(eks),
        nodes(eks),
        cluster(eks),
        guard(eks, guard_arguments),
    ]
}

pub fn depending_on(addresses: &[&str], mut resource: Value) -> Value {
    resource["depends_on"] = json!(addresses);
    resource
}

/// A guard as an ordinary plan shows it. `unknown` has `true` for what is known only after an apply.
pub fn block(address: &str, known: Value, unknown: Value) -> Value {
    let change = json!({"actions": ["create"], "after": known, "after_unknown": unknown});
    json!({"address": address, "mode": "managed", "type": "cleanup_guard", "change": change})
}

/// As a destroy plan shows its block, where every argument comes from a variable.
fn configured(block: &Value) -> Value {
    let names =
        ["after", "after_unknown"].map(|key| block["change"][key].as_object().unwrap().keys());
    let expression = |name| (name, json!({"references": ["var.given"]}));
    let expressions = Value::from_iter(names.into_iter().flatten().map(expression));
    json!({"address": block_of(address(block)), "expressions": expressions})
}

fn address(resource: &Value) -> &str {
    resource["address"].as_str().unwrap()
}

impl Terraform {
    pub fn deleting(resources: &[Value], doomed: &[&str]) -> Self {
        Self {
            rig: Rig::in_ci(),
            state: RefCell::new(resources.to_vec()),
            doomed: doomed.iter().map(ToString::to_string).collect(),
            failures: RefCell::default(),
            plan_has: json!({}),
            blocks: Vec::new(),
            shim: None,
            inputs: RefCell::default(),
            with_targets: None,
            is_targeted: false,
            apply_seconds: 300,
            applying: CancellationToken::new(),
            failure_exit: Exit::ERROR,
            can_refresh: Cell::new(true),
            is_remote: false,
            locked_applies: RefCell::default(),
            interrupted: CancellationToken::new(),
            log: RefCell::default(),
            handover: RefCell::default(),
            saved: RefCell::default(),
            trouble: Cell::default(),
        }
    }

    pub fn deleting_all(resources: &[Value]) -> Self {
        Self::deleting(resources, &Vec::from_iter(resources.iter().map(address)))
    }

    pub fn failing(self, address: &'static str, times: usize) -> Self {
        self.failures.borrow_mut().insert(address, times);
        self
    }

    pub fn with(mut self, change: impl FnOnce(&mut Self)) -> Self {
        change(&mut self);
        self
    }

    /// Runs `destroy` with these flags.
    pub async fn destroy(&self, aws: &mut Aws, flags: &str) -> Transcript {
        let folder = self.rig.path("");
        let cli = parse(&format!("destroy -chdir={folder} {flags}"));
        let Command::Destroy(mut destroy) = cli.command else {
            unreachable!()
        };
        if let Some(shim) = &self.shim {
            destroy.stand_in_for_terraform(shim.clone());
        }
        self.rig
            .with_context(aws, cli.json, async |context| {
                let arguments = destroy.check(context)?;
                destroy
                    .carry_out(
                        self,
                        &arguments,
                        Path::new(&folder),
                        &self.interrupted,
                        context,
                    )
                    .await
            })
            .await
    }

    pub fn handed_over(&self) -> BTreeMap<String, Entry> {
        let read = |path| serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap();
        self.handover
            .borrow()
            .as_ref()
            .map(read)
            .unwrap_or_default()
    }

    pub fn left(&self) -> Vec<String> {
        self.state
            .borrow()
            .iter()
            .map(|it| address(it).to_owned())
            .collect()
    }

    pub fn count(&self, step: &str) -> usize {
        self.log
            .borrow()
            .iter()
            .filter(|it| it.starts_with(step))
            .count()
    }

    fn dependents_of(&self, of: &str) -> Vec<String> {
        let depends = |it: &&Value| {
            it["depends_on"]
                .as_array()
                .is_some_and(|all| all.contains(&json!(of)))
        };
        self.state
            .borrow()
            .iter()
            .filter(depends)
            .map(|it| address(it).to_owned())
            .collect()
    }

    fn delete(&self, doomed: &str) -> bool {
        let mut failures = self.failures.borrow_mut();
        if let Some(times) = failures.get_mut(doomed).filter(|times| **times > 0) {
            *times -= 1;
            return false;
        }
        let is_waiting = |entry: &Entry| {
            matches!(
                entry.instruction,
                GuardInstruction::Wait | GuardInstruction::Fail
            )
        };
        if doomed.starts_with("cleanup_guard") && self.handed_over().values().any(is_waiting) {
            return false;
        }
        self.state.borrow_mut().retain(|it| address(it) != doomed);
        true
    }
}

impl Steps for Terraform {
    async fn plan(&self, refresh: bool) -> Result<Exit> {
        self.plan_again(&Map::new(), &[], refresh).await
    }

    async fn plan_again(
        &self,
        _: &Map<String, Value>,
        targets: &[String],
        refresh: bool,
    ) -> Result<Exit> {
        let flags = targets
            .iter()
            .map(String::as_str)
            .chain((!refresh).then_some("-refresh=false"));
        self.log
            .borrow_mut()
            .push(Vec::from_iter(["plan"].into_iter().chain(flags)).join(" "));
        let with_dependents = targets
            .iter()
            .flat_map(|it| self.dependents_of(it))
            .chain(targets.to_vec());
        let mut doomed = if targets.is_empty() {
            self.doomed.clone()
        } else {
            with_dependents.collect()
        };
        doomed.retain(|it| self.left().contains(it));
        self.saved.replace(doomed);
        self.trouble.set(
            self.with_targets
                .filter(|_| self.is_targeted || !targets.is_empty()),
        );
        let fails = self.trouble.get() == Some(Unplannable::Fails);
        Ok(if fails || (refresh && !self.can_refresh.get()) {
            self.failure_exit
        } else {
            Exit::CLEAR
        })
    }

    async fn show(&self) -> Result<Plan> {
        ensure!(self.trouble.get().is_none(), "`terraform show` failed");
        let saved = self.saved.borrow();
        let mut plan = plan_document(
            &self.state.borrow(),
            &Vec::from_iter(saved.iter().map(String::as_str)),
        );
        plan["variables"] = self.inputs.borrow().clone();
        plan["configuration"]["root_module"]["resources"] =
            self.blocks.iter().map(configured).collect();
        plan.as_object_mut()
            .unwrap()
            .extend(self.plan_has.as_object().unwrap().clone());
        Plan::read(plan.to_string().as_bytes(), "the plan")
    }

    async fn evaluate(&self, _: &Map<String, Value>, targets: &[String]) -> Result<Plan> {
        let can_show_all =
            self.with_targets == Some(Unplannable::CannotBeShown) && targets.is_empty();
        ensure!(
            self.with_targets.is_none() || can_show_all,
            "`terraform plan` failed"
        );
        let mut plan = plan_document(&self.state.borrow(), &[]);
        plan["resource_changes"] = json!(self.blocks);
        Plan::read(plan.to_string().as_bytes(), "the plan")
    }

    async fn apply(
        &self,
        _: &Map<String, Value>,
        handover: Option<&Path>,
        attempts: Option<&Attempts>,
    ) -> Result<Exit> {
        self.log.borrow_mut().push("apply".to_owned());
        self.applying.cancel();
        self.handover.replace(handover.map(Path::to_owned));
        if self
            .locked_applies
            .replace_with(|times| times.saturating_sub(1))
            > 0
        {
            sleep(Duration::from_secs(30)).await;
            return Ok(self.failure_exit);
        }
        attempts.inspect(|it| it.begun.cancel());
        sleep(Duration::from_secs(self.apply_seconds)).await;
        let (mut untried, mut exit) = (self.saved.take(), Exit::CLEAR);
        let is_ready = |it: &String| self.dependents_of(it).is_empty();
        while let Some(index) = untried.iter().position(is_ready) {
            let address = untried.remove(index);
            if !self.delete(&address) {
                exit = self.failure_exit;
            }
            attempts.inspect(|it| it.note(&format!("{address}: Destroying...")));
        }
        Ok(exit)
    }

    async fn pull_state(&self) -> Result<Vec<u8>> {
        Ok(raw_state(&self.state.borrow()).to_string().into_bytes())
    }

    async fn forget(&self, addresses: &[String]) -> Result<()> {
        self.log
            .borrow_mut()
            .push(format!("state rm {}", addresses.join(" ")));
        self.state
            .borrow_mut()
            .retain(|it| !addresses.iter().any(|own| own == address(it)));
        Ok(())
    }

    fn remote_run(&self) -> Option<String> {
        self.is_remote.then(|| "run-abc123".to_owned())
    }
}
