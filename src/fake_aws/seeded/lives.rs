//! Who really lives under the subject's name. It is written down as each cluster is made, and never
//! read from marks or from what the engine would call a sign.

use std::sync::{Arc, Mutex};

use crate::fake_aws::Aws;

type Condition = Arc<dyn Fn(&Aws) -> bool + Send + Sync>;

#[derive(Clone, Default)]
pub struct Lives(Arc<Mutex<Register>>);

#[derive(Clone, Default)]
struct Register {
    lives: Vec<Condition>,
    doubts: Vec<(Doubt, Condition)>,
    shares_vpc: bool,
    has_record: bool,
}

/// Nothing lives, but a careful run cannot know that.
#[derive(Clone, Copy, PartialEq)]
pub enum Doubt {
    ForAll,
    /// A run that watched the teardown from before its start can.
    ForLatecomers,
    /// A run that knows that the cluster was EKS's can.
    WithoutRecord,
}

impl Lives {
    /// While this holds, a live cluster's controllers bear the name.
    pub fn add(&self, lives: impl Fn(&Aws) -> bool + Send + Sync + 'static) {
        self.0.lock().unwrap().lives.push(Arc::new(lives));
    }

    pub fn add_node(&self, node: &str) {
        let node = node.to_owned();
        self.add(move |aws| aws.exists(&node));
    }

    pub fn doubt(&self, whose: Doubt, holds: impl Fn(&Aws) -> bool + Send + Sync + 'static) {
        self.0.lock().unwrap().doubts.push((whose, Arc::new(holds)));
    }

    /// Another cluster lives in the VPC, so nobody is deleting that.
    pub fn add_neighbour(&self) {
        self.0.lock().unwrap().shares_vpc = true;
    }

    /// Every run is told when EKS made the cluster.
    pub fn add_record(&self) {
        self.0.lock().unwrap().has_record = true;
    }

    pub fn shares_vpc(&self) -> bool {
        self.0.lock().unwrap().shares_vpc
    }

    pub fn any(&self, aws: &Aws) -> bool {
        self.0.lock().unwrap().lives.iter().any(|lives| lives(aws))
    }

    pub fn is_in_doubt(&self, aws: &Aws, is_witness: bool) -> bool {
        let register = self.0.lock().unwrap();
        let mut doubts = register.doubts.iter();
        let applies = |whose| match whose {
            Doubt::ForAll => true,
            Doubt::ForLatecomers => !is_witness,
            Doubt::WithoutRecord => !is_witness && !register.has_record,
        };
        doubts.any(|(whose, holds)| applies(*whose) && holds(aws))
    }
}
