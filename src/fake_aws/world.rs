//! One account's state in one region, and the clock that moves it.

use std::collections::{BTreeMap, BTreeSet};

use jiff::{SignedDuration, Timestamp};
use tokio::time::Instant;
use tokio_util::sync::CancellationToken;

use super::calls::{Call, FrontDoor};
use super::table::{AnyTable, Table};
use crate::sweep::model::{
    ApiCall, Balancer, Cluster, EndpointService, Group, Instance, InstanceProfile, InstanceState,
    Interface, Named, NetworkObject, Part, Referrer, Rule, ScalingGroup, Tags, Target, TargetGroup,
    Volume,
};

pub const ACCOUNT: &str = "111122223333";
pub const REGION: &str = "eu-west-1";
pub const VPC: &str = "vpc-0aaaaaaaaaaaaaaaa";
pub const OTHER_VPC: &str = "vpc-0bbbbbbbbbbbbbbbb";

pub fn tags(pairs: &[(&str, &str)]) -> Tags {
    let pairs = pairs.iter();
    pairs.map(|&(k, v)| (k.to_owned(), v.to_owned())).collect()
}

/// The least and the most seconds that something takes.
#[derive(Clone, Copy, Debug)]
pub struct Delay(pub f64, pub f64);

impl Delay {
    pub const fn exactly(seconds: f64) -> Self {
        Self(seconds, seconds)
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Delays {
    pub latency: Delay,
    /// What each interface adds to the time of its listing.
    pub per_interface: f64,
    /// How far behind a read is.
    pub staleness: Delay,
    /// How long its interfaces outlive a balancer, a NAT gateway or an endpoint.
    pub release: Delay,
    pub termination: Delay,
    /// How long a terminated instance is still listed.
    pub listed_when_terminated: Delay,
    /// How long a dead target stays healthy.
    pub health_check: Delay,
    /// From a node group's `DELETING` to its nodes' shutting down.
    pub drain: Delay,
    pub cluster_deletion: Delay,
    pub nat_deletion: Delay,
}

impl Delays {
    /// The default: short, fixed, and with no stale reads.
    pub const SHORT: Self = Self {
        latency: Delay::exactly(0.05),
        per_interface: 0.0,
        staleness: Delay::exactly(0.0),
        release: Delay::exactly(3.0),
        termination: Delay::exactly(10.0),
        listed_when_terminated: Delay::exactly(3600.0),
        health_check: Delay::exactly(0.0),
        drain: Delay::exactly(5.0),
        cluster_deletion: Delay::exactly(20.0),
        nat_deletion: Delay::exactly(20.0),
    };

    /// The ranges that logs of real teardowns show.
    pub const REAL: Self = Self {
        latency: Delay(0.03, 0.2),
        per_interface: 0.0,
        staleness: Delay(0.0, 5.0),
        release: Delay(15.0, 180.0),
        termination: Delay(30.0, 300.0),
        listed_when_terminated: Delay::exactly(3600.0),
        health_check: Delay(10.0, 60.0),
        drain: Delay(90.0, 300.0),
        cluster_deletion: Delay(120.0, 600.0),
        nat_deletion: Delay(40.0, 180.0),
    };
}

pub(super) type Event = Box<dyn FnOnce(&mut Aws) + Send>;

pub struct Aws {
    pub interfaces: Table<Interface>,
    pub instances: Table<Instance>,
    pub groups: Table<Group>,
    pub rules: Table<Rule>,
    pub balancers: Table<Balancer>,
    pub target_groups: Table<TargetGroup>,
    pub launch_templates: Table<Named>,
    pub profiles: Table<InstanceProfile>,
    pub volumes: Table<Volume>,
    pub key_pairs: Table<Named>,
    /// By name.
    pub clusters: Table<Cluster>,
    /// By ARN.
    pub parts: Table<Part>,
    pub network: Table<NetworkObject>,
    pub endpoint_services: Vec<EndpointService>,
    /// By name, each with the call that gives its settings. All ECS services are in one cluster.
    pub referrers: Table<(ApiCall, Referrer)>,
    /// By name.
    pub scaling_groups: Table<ScalingGroup>,
    /// By target group.
    pub targets: BTreeMap<String, Vec<Target>>,
    /// Balancers and instances.
    pub protected: BTreeSet<String>,
    /// Instances with `disableApiStop`.
    pub stop_protected: BTreeSet<String>,
    /// Interfaces that are left `available` when their instance or balancer goes.
    pub leaky: BTreeSet<String>,

    pub delays: Delays,
    /// Caps each listing's own page size.
    pub page_size: usize,
    /// An empty page comes before each real one.
    pub empty_pages: bool,
    pub rate_limits: bool,
    /// The calls a second that other pipelines leave of the limit that all of ELB shares.
    pub elb_spare: Option<f64>,

    pub calls: Vec<Call>,
    /// How many interfaces all listings have returned.
    pub interfaces_listed: usize,
    /// Seconds since [`Aws::new`].
    pub now: f64,
    /// When AWS or a script, rather than a call, last removed or released an object.
    pub last_change: f64,
    pub rng: fastrand::Rng,
    pub(super) front_door: FrontDoor,
    /// The write in hand is only checked.
    pub(super) is_pretending: bool,
    pub(super) interrupts: CancellationToken,
    started: Instant,
    serial: u64,
    /// By millisecond, then in the order of scheduling.
    events: BTreeMap<(u64, u64), Event>,
}

macro_rules! tables {
    ($aws:ident, $($borrow:tt)+) => {
        [
            $($borrow)+ $aws.interfaces as $($borrow)+ dyn AnyTable,
            $($borrow)+ $aws.instances,
            $($borrow)+ $aws.groups,
            $($borrow)+ $aws.rules,
            $($borrow)+ $aws.balancers,
            $($borrow)+ $aws.target_groups,
            $($borrow)+ $aws.launch_templates,
            $($borrow)+ $aws.profiles,
            $($borrow)+ $aws.volumes,
            $($borrow)+ $aws.key_pairs,
            $($borrow)+ $aws.network,
        ]
    };
}

impl Aws {
    /// Two empty VPCs, [`VPC`] and [`OTHER_VPC`], each with a subnet and a gateway.
    pub fn new() -> Self {
        Self::seeded(0)
    }

    pub fn seeded(seed: u64) -> Self {
        // The client draws its jitter from this thread's generator, so a test runs the same every time.
        fastrand::seed(seed);
        let mut aws = Self {
            interfaces: Table::default(),
            instances: Table::default(),
            groups: Table::default(),
            rules: Table::default(),
            balancers: Table::default(),
            target_groups: Table::default(),
            launch_templates: Table::default(),
            profiles: Table::default(),
            volumes: Table::default(),
            key_pairs: Table::default(),
            clusters: Table::default(),
            parts: Table::default(),
            network: Table::default(),
            endpoint_services: Vec::new(),
            referrers: Table::default(),
            scaling_groups: Table::default(),
            targets: BTreeMap::new(),
            protected: BTreeSet::new(),
            stop_protected: BTreeSet::new(),
            leaky: BTreeSet::new(),
            delays: Delays::SHORT,
            page_size: usize::MAX,
            empty_pages: false,
            rate_limits: true,
            elb_spare: None,
            interfaces_listed: 0,
            calls: Vec::new(),
            now: 0.0,
            last_change: 0.0,
            rng: fastrand::Rng::with_seed(seed),
            front_door: FrontDoor::default(),
            is_pretending: false,
            interrupts: CancellationToken::new(),
            started: Instant::now(),
            serial: 0,
            events: BTreeMap::new(),
        };
        aws.add_vpc(VPC);
        aws.add_vpc(OTHER_VPC);
        aws
    }

    /// One more, with a subnet and a gateway.
    pub fn vpc(&mut self) -> String {
        let id = self.new_id("vpc");
        self.add_vpc(&id);
        id
    }

    /// A terminated instance does not exist, even while it is listed.
    pub fn exists(&self, id: &str) -> bool {
        match self.instances.get(id) {
            Some(instance) => instance.state != InstanceState::Terminated,
            None => tables!(self, &).iter().any(|table| table.has(id)),
        }
    }

    /// Of every object that exists, other than the parts of networks.
    pub fn ids(&self) -> BTreeSet<String> {
        let ids = tables!(self, &).into_iter().flat_map(AnyTable::ids);
        ids.filter(|id| self.exists(id) && !self.network.has(id))
            .collect()
    }

    pub fn network_ids(&self) -> BTreeSet<String> {
        self.network.ids().into_iter().collect()
    }

    pub fn tag(&mut self, id: &str, key: &str, value: &str) {
        if self.parts.get(id).is_some() {
            return self
                .parts
                .edit(id, |it| it.tags.extend(tags(&[(key, value)])));
        }
        self.add_tags(id, &[(key, value)]);
    }

    pub fn add_tags(&mut self, id: &str, pairs: &[(&str, &str)]) {
        self.edit_tags(id, &|own| own.extend(tags(pairs)));
    }

    pub fn untag(&mut self, id: &str, key: &str) {
        self.edit_tags(id, &|own| drop(own.remove(key)));
    }

    /// As if the tagging call had failed.
    pub fn strip_tags(&mut self, id: &str) {
        self.edit_tags(id, &Tags::clear);
    }

    /// Turns deletion or termination protection on.
    pub fn protect(&mut self, id: &str) {
        self.protected.insert(id.to_owned());
    }

    /// Someone else deletes it, whatever holds it. An instance vanishes from listings at once.
    pub fn remove(&mut self, id: &str) {
        self.release_balancer(id);
        self.release_instance(id);
        self.remove_rules_of(id);
        for table in tables!(self, &mut) {
            if table.has(id) {
                table.discard(id);
                self.last_change = self.now;
            }
        }
    }

    pub fn after(&mut self, seconds: f64, event: impl FnOnce(&mut Self) + Send + 'static) {
        let due = ((self.now + seconds) * 1000.0).round() as u64;
        let order = self.next_serial();
        self.events.insert((due, order), Box::new(event));
    }

    pub(super) fn after_delay(
        &mut self,
        delay: Delay,
        event: impl FnOnce(&mut Self) + Send + 'static,
    ) {
        let seconds = self.draw(delay);
        self.after(seconds, event);
    }

    /// Runs `event` in the first second in which `condition` holds.
    pub(super) fn once(
        &mut self,
        condition: impl Fn(&Self) -> bool + Send + 'static,
        event: impl FnOnce(&mut Self) + Send + 'static,
    ) {
        if condition(self) {
            event(self);
        } else {
            self.after(1.0, |aws| aws.once(condition, event));
        }
    }

    pub(super) fn draw(&mut self, Delay(least, most): Delay) -> f64 {
        least + (most - least) * self.rng.f64()
    }

    pub fn timestamp(&self) -> Timestamp {
        let start: Timestamp = Timestamp::constant(1_790_000_000, 0);
        start + SignedDuration::from_secs_f64(self.now)
    }

    pub fn next_serial(&mut self) -> u64 {
        self.serial += 1;
        self.serial
    }

    pub(super) fn new_id(&mut self, prefix: &str) -> String {
        format!("{prefix}-{:017x}", self.next_serial())
    }

    /// Events run only when someone looks, each with the clock at its own time.
    pub(super) fn catch_up(&mut self) {
        let present = self.started.elapsed().as_millis() as u64;
        while let Some(next) = self
            .events
            .first_entry()
            .filter(|next| next.key().0 <= present)
        {
            let ((due, _), event) = next.remove_entry();
            self.set_clock(due);
            event(self);
        }
        self.set_clock(present);
    }

    fn set_clock(&mut self, millisecond: u64) {
        let (now, lag) = (millisecond as f64 / 1000.0, self.delays.staleness.1);
        if now > self.now {
            self.now = now;
            for table in tables!(self, &mut) {
                table.set_clock(now, lag);
            }
            self.clusters.set_clock(now, lag);
            self.parts.set_clock(now, lag);
            self.scaling_groups.set_clock(now, lag);
        }
    }

    fn edit_tags(&mut self, id: &str, change: &dyn Fn(&mut Tags)) {
        let table = tables!(self, &mut).into_iter().find(|table| table.has(id));
        table
            .expect("the object to tag exists")
            .edit_tags(id, change);
    }
}
