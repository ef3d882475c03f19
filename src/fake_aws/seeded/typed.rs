//! A story's job as a user would give it: as flags, as a guard's arguments and as state. Also the
//! JSON report, as a script would read it.

use itertools::Itertools;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::cli::tests::sample;
use crate::fake_aws::Limits;
use crate::sweep::model::{Job, Tags};

fn quoted(flag: &str, values: impl IntoIterator<Item: AsRef<str>>) -> String {
    let one = |value: &str| format!(" --{flag} {}", shlex::try_quote(value).unwrap());
    values.into_iter().map(|it| one(it.as_ref())).collect()
}

/// The flags that hold for any cluster.
pub fn common_flags(job: &Job, limits: Limits) -> String {
    [
        quoted("keep-id", &job.restrictions.keep_ids),
        quoted("keep-tag", &job.restrictions.keep_tags),
        quoted(
            "also-remove",
            job.options.also_remove.iter().map(|it| it.plural()),
        ),
        quoted(
            "max-deletions",
            limits.max_deletions.map(|it| it.to_string()),
        ),
        quoted("timeout", [format!("{}s", limits.timeout.as_secs())]),
    ]
    .concat()
}

pub fn scope_flags(Job { scope, .. }: &Job) -> String {
    let pairs = |tags: &Tags| {
        tags.iter()
            .map(|(key, value)| format!("{key}={value}"))
            .join(",")
    };
    [
        quoted("vpc-id", [&scope.vpc_id]),
        quoted("cluster-name", &scope.cluster_name),
        quoted("security-group-id", &scope.guarded_groups),
        quoted("cluster-alias", &scope.aliases),
        quoted("owner-tags", scope.owner_tags.iter().map(pairs)),
        quoted("instance-profile-name", &scope.instance_profile_names),
        String::from_iter(scope.assume_teardown.then_some(" --assume-teardown")),
    ]
    .concat()
}

/// `None` if the story has no state.
pub fn state(Job { scope, managed, .. }: &Job) -> Option<Value> {
    let owned = managed.addresses.iter();
    let mut resources =
        Vec::from_iter(owned.map(|(id, address)| sample::resource(address, json!({"arn": id}))));
    resources.extend(scope.cluster_created.map(|created| {
        let cluster = json!({"name": scope.cluster_name, "created_at": created, "vpc_config": [{"vpc_id": scope.vpc_id}]});
        sample::resource(sample::CLUSTER, cluster)
    }));
    (!resources.is_empty()).then(|| sample::state(&resources))
}

/// One of the report's `scopes`, or of `reap`'s `clusters`.
#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct Reported {
    pub vpc_id: String,
    pub cluster_name: Option<String>,
    pub state: Option<String>,
    pub ending: String,
    pub result: Option<String>,
    pub evidence: Vec<String>,
    pub objects: Vec<ReportedObject>,
    pub blockers: Vec<ReportedBlocker>,
    /// The run's warnings and errors.
    #[serde(skip)]
    pub said: String,
}

#[derive(Debug, Deserialize)]
pub struct ReportedObject {
    pub id: String,
    pub outcome: String,
    pub reason_code: String,
    pub keep_tag: Option<String>,
}

#[derive(Debug, Deserialize)]
pub struct ReportedBlocker {
    pub id: String,
    pub severity: String,
    pub holds: Vec<String>,
}

impl Reported {
    /// A command that stopped before its first look prints no document, and has none.
    pub fn all(document: &str, key: &str) -> Vec<Self> {
        let mut document: Value = serde_json::from_str(document).unwrap_or_default();
        serde_json::from_value::<Option<_>>(document[key].take())
            .unwrap()
            .unwrap_or_default()
    }

    pub fn ids(&self, outcomes: &[&str]) -> impl Iterator<Item = &str> {
        let objects = self
            .objects
            .iter()
            .filter(|it| outcomes.contains(&it.outcome.as_str()));
        objects.map(|it| it.id.as_str())
    }

    /// What it says that it removed or tagged, or may have.
    pub fn changed(&self) -> impl Iterator<Item = &str> {
        let tagged = self.objects.iter().filter(|it| it.keep_tag.is_some());
        self.ids(&["removed", "unconfirmed"])
            .chain(tagged.map(|it| it.id.as_str()))
    }

    pub fn verdicts(&self) -> String {
        let line = |it: &ReportedObject| format!("\n  {} {} {}", it.id, it.outcome, it.reason_code);
        self.objects.iter().map(line).collect()
    }
}
