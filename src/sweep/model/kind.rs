//! The kinds of object that a look lists, and the key by which one is known.

use serde::{Deserialize, Serialize};

/// In the order in which reports list them, and with holders before what they hold. The names are
/// public, as in the JSON report.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
    strum::EnumString,
    strum::IntoStaticStr,
    strum::VariantArray,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Kind {
    NodeGroup,
    FargateProfile,
    Instance,
    LoadBalancer,
    TargetGroup,
    NetworkInterface,
    SecurityGroupRule,
    SecurityGroupVpcAssociation,
    SecurityGroup,
    LaunchTemplate,
    InstanceProfile,
    Volume,
    KeyPair,
    NatGateway,
    VpcEndpoint,
    ElasticIp,
    Subnet,
    RouteTable,
    NetworkAcl,
    InternetGateway,
    EgressOnlyInternetGateway,
    CarrierGateway,
    VpnGateway,
    PeeringConnection,
    Vpc,
}

impl Kind {
    pub fn all() -> impl DoubleEndedIterator<Item = Self> + Clone {
        <Self as strum::VariantArray>::VARIANTS.iter().copied()
    }

    pub fn name(self) -> &'static str {
        self.into()
    }
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Key {
    pub kind: Kind,
    pub id: String,
}

impl Key {
    pub fn new(kind: Kind, id: &str) -> Self {
        Self {
            kind,
            id: id.to_owned(),
        }
    }
}
