//! What shows which controller made an object.

#[derive(Clone, Debug, PartialEq)]
pub struct Signature {
    pub creator: &'static str,
    /// What was recognised, for the evidence.
    pub sign: &'static str,
    pub purpose: Purpose,
    /// The Kubernetes object behind it, such as "Ingress default/web".
    pub workload: Option<String>,
}

/// What the rules need to know beyond "this controller made it".
#[derive(Clone, Debug, PartialEq)]
pub enum Purpose {
    Plain,
    /// Made for a node's pods, and never removed while that node lives.
    PodInterface {
        node: Option<String>,
        /// The CNI's own name for the cluster, which need not be the real one.
        cluster_hint: Option<String>,
    },
    /// Made together with an instance.
    PrimaryInterface,
    ControlPlaneInterface {
        cluster: String,
    },
    /// The `eks-cluster-sg-*` group.
    ClusterGroup,
    ClassicBalancerGroup {
        balancer: String,
    },
    /// Only EKS can end it.
    AutoModeInstance,
}

impl Signature {
    pub fn new(creator: &'static str, sign: &'static str) -> Self {
        Self {
            creator,
            sign,
            purpose: Purpose::Plain,
            workload: None,
        }
    }

    pub fn purpose(self, purpose: Purpose) -> Self {
        Self { purpose, ..self }
    }

    pub fn for_pods_of(self, node: Option<&str>) -> Self {
        self.purpose(Purpose::PodInterface {
            node: node.map(str::to_owned),
            cluster_hint: None,
        })
    }

    pub fn workload(self, kind: &str, name: Option<&str>) -> Self {
        Self {
            workload: name.map(|name| format!("{kind} {name}")),
            ..self
        }
    }

    /// The instance that a pod interface was made for.
    pub fn node(&self) -> Option<&str> {
        match &self.purpose {
            Purpose::PodInterface { node, .. } => node.as_deref(),
            _ => None,
        }
    }
}
