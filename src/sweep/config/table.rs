//! The one table of the guard's arguments. The schema, the state reader, the variables, the flags
//! and the commands to paste are all made from it.

use super::argument::{AppliesTo, Argument, Effect, Flag, Item, Presence, Shape, Syntax, Variable};
use super::parse::{self, Parsed};
use super::settings::Settings;
use crate::sweep::model::Kind;

pub const SCHEMA_VERSION: i64 = 0;

pub const CLUSTER_CREATED_AT: &str = "cluster_created_at";

/// What a guard stores besides its arguments: name, shape and description.
pub const COMPUTED: [(&str, Shape, &str); 4] = [
    (
        CLUSTER_CREATED_AT,
        Shape::Text,
        "When EKS made the cluster, as of the last apply or refresh that could see it. It proves \
        that the cluster was EKS's, and tells older volumes and load balancers from its own.",
    ),
    (
        "id",
        Shape::Text,
        "The cluster and its VPC, as Terraform shows them while it waits.",
    ),
    (
        "account_id",
        Shape::Text,
        "The account that the guard was made in. The delete refuses any other.",
    ),
    (
        "inherits_region",
        Shape::Switch,
        "Whether `region` came from the provider. If so, the delete refuses a provider \
        that is in another.",
    ),
];

// The variables that messages name.
pub const ASSUME_TEARDOWN_VARIABLE: &str = "CLEANUP_GUARD_ASSUME_TEARDOWN";
pub const KEEP_IDS_VARIABLE: &str = "CLEANUP_GUARD_KEEP_IDS";
pub const MAX_DELETIONS_VARIABLE: &str = "CLEANUP_GUARD_MAX_DELETIONS";
pub const MODE_VARIABLE: &str = "CLEANUP_GUARD_MODE";
pub const ON_FAILURE_VARIABLE: &str = "CLEANUP_GUARD_ON_FAILURE";
pub const TIMEOUT_VARIABLE: &str = "CLEANUP_GUARD_TIMEOUT";

// The headings of the help.
const SCOPE: &str = "Scope";
const LIMITS: &str = "Limits";
const OUTPUT: &str = "Output";
pub const AWS: &str = "AWS";

/// Those that make up a [`crate::sweep::model::Restrictions`].
pub static RESTRICTIONS: [&Argument; 4] = [&KEEP_IDS, &KEEP_TAGS, &MODE, &MAX_DELETIONS];

/// In the order of the help.
pub static ARGUMENTS: &[&Argument] = &[
    &VPC_ID,
    &CLUSTER_NAME,
    &SECURITY_GROUP_IDS,
    &CLUSTER_ALIASES,
    &OWNER_TAGS,
    &ASSUME_TEARDOWN,
    &ALSO_REMOVE,
    &INSTANCE_PROFILE_NAMES,
    &KEEP_IDS,
    &KEEP_TAGS,
    &MAX_DELETIONS,
    &TIMEOUTS,
    &REPORT_PATH,
    &REGION,
    &MODE,
    &ON_FAILURE,
    &TEARDOWN_WAIT,
];

pub static VPC_ID: Argument = Argument {
    name: "vpc_id",
    shape: Shape::Text,
    presence: Presence::Required,
    is_selector: true,
    is_checked: true,
    description: "The cluster's VPC.",
    variable: None,
    flag: Some(Flag {
        long: "vpc-id",
        alias: None,
        value_name: Some("ID"),
        heading: SCOPE,
        help: "The cluster's VPC. Unless you give `--state`, this directory's state then only protects what it manages",
        syntax: Syntax::Word,
        applies_to: AppliesTo::Selection,
        is_pasted: true,
    }),
    add: |to, item| set(&mut to.scope.vpc_id, parse::aws_id("vpc", item.text()?)?),
    items: |of| texts(Some(&of.scope.vpc_id).filter(|it| !it.is_empty())),
};

pub static CLUSTER_NAME: Argument = Argument {
    name: "cluster_name",
    shape: Shape::Text,
    presence: Presence::Found,
    is_selector: true,
    is_checked: true,
    description: "The cluster's name. By default it is read from the \
        `kubernetes.io/cluster/<name> = owned` tag of the guarded groups. In a guard, give a \
        plain name: a reference such as `module.eks.cluster_name` makes the cluster and the \
        guard wait for each other.",
    variable: None,
    flag: Some(Flag {
        long: "cluster-name",
        alias: None,
        value_name: Some("NAME"),
        heading: SCOPE,
        help: "The cluster [default: from state, or the security groups' `owned` tag]",
        syntax: Syntax::Word,
        applies_to: AppliesTo::Selection,
        is_pasted: true,
    }),
    add: |to, item| set(&mut to.scope.cluster_name, Some(parse::name(item.text()?)?)),
    items: |of| texts(&of.scope.cluster_name),
};

pub static SECURITY_GROUP_IDS: Argument = Argument {
    name: "security_group_ids",
    shape: Shape::SetWithNulls,
    presence: Presence::Optional,
    is_selector: true,
    is_checked: true,
    description: "The security groups that Terraform deletes after the guard, usually the node security group. A guard frees them, and never removes them. They do not narrow what it removes. Null elements are ignored.",
    variable: None,
    flag: Some(Flag {
        long: "security-group-id",
        alias: Some("security-group-ids"),
        value_name: Some("ID"),
        heading: SCOPE,
        help: "A security group to free for Terraform to delete, usually the nodes'. It is never removed, and does not narrow the sweep; repeatable",
        syntax: Syntax::Words,
        applies_to: AppliesTo::OneCluster,
        is_pasted: true,
    }),
    add: |to, item| {
        insert(
            &mut to.scope.guarded_groups,
            parse::aws_id("sg", item.text()?)?,
        )
    },
    items: |of| texts(&of.scope.guarded_groups),
};

pub static CLUSTER_ALIASES: Argument = Argument {
    name: "cluster_aliases",
    shape: Shape::Set,
    presence: Presence::Optional,
    is_selector: true,
    is_checked: true,
    description: "Other names for the cluster that its controllers were given, such as the Load \
        Balancer Controller's `--cluster-name`. An alias that is a live EKS cluster's name is an \
        error.",
    variable: Some(Variable {
        name: "CLEANUP_GUARD_CLUSTER_ALIASES",
        effect: Effect::Replaces(|of| of.scope.aliases.clear()),
        restricts: false,
    }),
    flag: Some(Flag {
        long: "cluster-alias",
        alias: Some("cluster-aliases"),
        value_name: Some("NAME"),
        heading: SCOPE,
        help: "Another name that the cluster's controllers were given; repeatable",
        syntax: Syntax::Words,
        applies_to: AppliesTo::OneCluster,
        is_pasted: true,
    }),
    add: |to, item| insert(&mut to.scope.aliases, parse::name(item.text()?)?),
    items: |of| texts(&of.scope.aliases),
};

pub static OWNER_TAGS: Argument = Argument {
    name: "owner_tags",
    shape: Shape::Maps,
    presence: Presence::Optional,
    is_selector: true,
    is_checked: true,
    description: "Tags that you say are the cluster's, for clusters that are not EKS and for test \
        rigs: an object with all the pairs of any one map is the cluster's. It overrides neither `keep_ids` nor `keep_tags`, and adds nothing to `also_remove`. With no cluster name, nothing is removed unless `assume_teardown` \
        is set.",
    variable: None,
    flag: Some(Flag {
        long: "owner-tags",
        alias: Some("owner-tag"),
        value_name: Some("K=V[,K=V]"),
        heading: SCOPE,
        help: "Treat whatever has all these tags as the cluster's; repeatable",
        syntax: Syntax::Pairs,
        applies_to: AppliesTo::OneCluster,
        is_pasted: true,
    }),
    add: |to, item| insert(&mut to.scope.owner_tags, parse::selector(item.tags()?)?),
    items: |of| {
        of.scope
            .owner_tags
            .iter()
            .cloned()
            .map(Item::Tags)
            .collect()
    },
};

pub static ASSUME_TEARDOWN: Argument = Argument {
    name: "assume_teardown",
    shape: Shape::Switch,
    presence: Presence::Optional,
    is_selector: false,
    is_checked: false,
    description: "Set this only if the guard is always destroyed together with its cluster. A \
        cluster with no node groups, Fargate profiles or self-managed nodes then counts as being \
        deleted, and the guard does not wait for it to go. A cluster that runs only on Auto Mode \
        or Karpenter has none of those while in full use. Unless one of its load balancers has a \
        healthy target, removing or replacing such a guard removes them all. Defaults to `false`.",
    variable: Some(Variable {
        name: ASSUME_TEARDOWN_VARIABLE,
        effect: Effect::NamesCluster,
        restricts: false,
    }),
    flag: Some(Flag {
        long: "assume-teardown",
        alias: None,
        value_name: None,
        heading: SCOPE,
        help: "Treat a cluster with no node groups, Fargate profiles or self-managed nodes as being deleted",
        syntax: Syntax::Word,
        applies_to: AppliesTo::OneCluster,
        is_pasted: false,
    }),
    add: |to, item| set(&mut to.scope.assume_teardown, *item == Item::on()),
    items: |of| Vec::from_iter(of.scope.assume_teardown.then(Item::on)),
};

pub static ALSO_REMOVE: Argument = Argument {
    name: "also_remove",
    shape: Shape::Set,
    presence: Presence::Optional,
    is_selector: true,
    is_checked: false,
    description: "Kinds that are only reported unless they are named here: {kinds}, or their \
        singulars. Volumes hold data, those of `Retain` claims included. `custom_named_balancers` \
        matters only where the cluster's age is not known.",
    variable: Some(Variable {
        name: "CLEANUP_GUARD_ALSO_REMOVE",
        effect: Effect::Replaces(|of| of.options.also_remove.clear()),
        restricts: false,
    }),
    flag: Some(Flag {
        long: "also-remove",
        alias: None,
        value_name: Some("KIND"),
        heading: SCOPE,
        help: "Also remove {kinds}; repeatable",
        syntax: Syntax::Kinds,
        applies_to: AppliesTo::EveryCluster,
        is_pasted: true,
    }),
    add: |to, item| {
        insert(
            &mut to.options.also_remove,
            parse::optional_kind(item.text()?)?,
        )
    },
    items: |of| {
        let kinds = Kind::optional().filter(|kind| of.options.also_remove.contains(kind));
        texts(kinds.map(Kind::plural))
    },
};

pub static INSTANCE_PROFILE_NAMES: Argument = Argument {
    name: "instance_profile_names",
    shape: Shape::Set,
    presence: Presence::Optional,
    is_selector: true,
    is_checked: false,
    description: "Exact names of instance profiles that have none of the cluster's tags. A guard removes them \
        without `also_remove`, once no instance in the region uses them. Their roles stay.",
    variable: None,
    flag: Some(Flag {
        long: "instance-profile-name",
        alias: Some("instance-profile-names"),
        value_name: Some("NAME"),
        heading: SCOPE,
        help: "Remove the untagged instance profile of this exact name; repeatable",
        syntax: Syntax::Word,
        applies_to: AppliesTo::OneCluster,
        is_pasted: true,
    }),
    add: |to, item| {
        insert(
            &mut to.scope.instance_profile_names,
            parse::profile_name(item.text()?)?,
        )
    },
    items: |of| texts(&of.scope.instance_profile_names),
};

pub static KEEP_IDS: Argument = Argument {
    name: "keep_ids",
    shape: Shape::Set,
    presence: Presence::Optional,
    is_selector: true,
    is_checked: false,
    description: "Ids, ARNs or names of objects to keep. A name may also be a `Name` tag, a \
        balancer's DNS name, a volume's PV name, or `namespace/name` of a Service, Ingress or \
        claim. Case is ignored, and `*` stands for any text. What a kept object needs is kept \
        with it. A guard's delete tags the object `cleanup-guard/keep`, so that later runs keep it too.",
    variable: Some(Variable {
        name: KEEP_IDS_VARIABLE,
        effect: Effect::Adds,
        restricts: true,
    }),
    flag: Some(Flag {
        long: "keep-id",
        alias: Some("keep-ids"),
        value_name: Some("ID"),
        heading: LIMITS,
        help: "Keep the object with this id, ARN, name or namespace/name, and tag it so that later runs keep it too; repeatable",
        syntax: Syntax::Word,
        applies_to: AppliesTo::EveryCluster,
        is_pasted: true,
    }),
    add: |to, item| insert(&mut to.restrictions.keep_ids, parse::keep_id(item.text()?)?),
    items: |of| texts(&of.restrictions.keep_ids),
};

pub static KEEP_TAGS: Argument = Argument {
    name: "keep_tags",
    shape: Shape::Map,
    presence: Presence::Optional,
    is_selector: true,
    is_checked: false,
    description: "An object with any one of these tags is kept. Case is ignored, and `*` stands for \
        any text. The tag `cleanup-guard/keep`, with any value, always keeps.",
    variable: None,
    flag: Some(Flag {
        long: "keep-tag",
        alias: Some("keep-tags"),
        value_name: Some("K=V"),
        heading: LIMITS,
        help: "Never remove an object with this tag; repeatable",
        syntax: Syntax::Word,
        applies_to: AppliesTo::EveryCluster,
        is_pasted: true,
    }),
    add: add_keep_tags,
    items: |of| texts(&of.restrictions.keep_tags),
};

pub static MAX_DELETIONS: Argument = Argument {
    name: "max_deletions",
    shape: Shape::Count,
    presence: Presence::Optional,
    is_selector: false,
    is_checked: false,
    description: "Fail before any batch once the objects removed, plus those still to be \
        removed, are more than this. Revoked rules count. By default there is no limit.",
    variable: Some(Variable {
        name: MAX_DELETIONS_VARIABLE,
        effect: Effect::Adds,
        restricts: true,
    }),
    flag: Some(Flag {
        long: "max-deletions",
        alias: None,
        value_name: Some("N"),
        heading: LIMITS,
        help: "Stop before removing more than this many objects",
        syntax: Syntax::Word,
        applies_to: AppliesTo::EveryCluster,
        is_pasted: true,
    }),
    add: |to, item| {
        set(
            &mut to.restrictions.max_deletions,
            Some(parse::count(item.text()?)?),
        )
    },
    items: |of| texts(of.restrictions.max_deletions),
};

pub static TIMEOUTS: Argument = Argument {
    name: "timeouts",
    shape: Shape::Timeouts,
    presence: Presence::Optional,
    is_selector: false,
    is_checked: false,
    description: "The deadline for the whole delete, such as `\"90m\"`. Defaults to `\"60m\"`.",
    variable: Some(Variable {
        name: TIMEOUT_VARIABLE,
        effect: Effect::Adds,
        restricts: true,
    }),
    flag: Some(Flag {
        long: "timeout",
        alias: None,
        value_name: Some("DURATION"),
        heading: LIMITS,
        help: "Give up on a cluster after this long [default: 60m]",
        syntax: Syntax::Word,
        applies_to: AppliesTo::EveryCluster,
        is_pasted: false,
    }),
    add: |to, item| set(&mut to.options.timeout, parse::duration(item.text()?)?),
    items: |of| texts([humantime::format_duration(of.options.timeout)]),
};

pub static REPORT_PATH: Argument = Argument {
    name: "report_path",
    shape: Shape::Text,
    presence: Presence::Optional,
    is_selector: false,
    is_checked: false,
    description: "Where the delete writes its JSON report, on failure too. A relative path \
        starts at Terraform's working directory.",
    variable: None,
    flag: Some(Flag {
        long: "report-path",
        alias: None,
        value_name: Some("FILE"),
        heading: OUTPUT,
        help: "Write the JSON report to this file too",
        syntax: Syntax::Word,
        applies_to: AppliesTo::EveryCluster,
        is_pasted: false,
    }),
    add: |to, item| {
        set(
            &mut to.options.report_path,
            Some(parse::path(item.text()?)?),
        )
    },
    items: |of| texts(of.options.report_path.as_ref().map(|path| path.display())),
};

pub static REGION: Argument = Argument {
    name: "region",
    shape: Shape::Text,
    presence: Presence::Found,
    is_selector: true,
    is_checked: true,
    description: "The VPC's region. Defaults to the provider's.",
    variable: None,
    flag: Some(Flag {
        long: "region",
        alias: None,
        value_name: Some("REGION"),
        heading: AWS,
        help: "The region [default: the one in state, or else the environment's]",
        syntax: Syntax::Word,
        applies_to: AppliesTo::Selection,
        is_pasted: true,
    }),
    add: |to, item| set(&mut to.region, Some(parse::region(item.text()?)?)),
    items: |of| texts(&of.region),
};

pub static MODE: Argument = Argument {
    name: "mode",
    shape: Shape::Text,
    presence: Presence::Optional,
    is_selector: false,
    is_checked: false,
    description: "What the delete does. `\"delete\"`, the default, removes leftovers. \
        `\"report\"` is a dry run: it lists what would be removed if the cluster were gone. \
        `\"off\"` makes no call.",
    variable: Some(Variable {
        name: MODE_VARIABLE,
        effect: Effect::Adds,
        restricts: true,
    }),
    flag: None,
    add: |to, item| set(&mut to.restrictions.mode, parse::mode(item.text()?)?),
    items: |of| texts([of.restrictions.mode]),
};

pub static ON_FAILURE: Argument = Argument {
    name: "on_failure",
    shape: Shape::Text,
    presence: Presence::Optional,
    is_selector: false,
    is_checked: false,
    description: "`\"fail\"`, the default, keeps the guard in state when the cleanup cannot \
        finish. `\"continue\"` turns that error into a warning. An interrupt, or a guard that \
        cannot start, is always an error.",
    variable: Some(Variable {
        name: ON_FAILURE_VARIABLE,
        effect: Effect::Adds,
        restricts: false,
    }),
    flag: None,
    add: |to, item| set(&mut to.options.on_failure, parse::on_failure(item.text()?)?),
    items: |of| texts([of.options.on_failure]),
};

pub static TEARDOWN_WAIT: Argument = Argument {
    name: "teardown_wait",
    shape: Shape::Text,
    presence: Presence::Optional,
    is_selector: false,
    is_checked: false,
    description: "How long the delete waits for a sign that a live cluster is being torn down, \
        before it fails. Defaults to `\"20m\"`.",
    variable: Some(Variable {
        name: "CLEANUP_GUARD_TEARDOWN_WAIT",
        effect: Effect::Adds,
        restricts: false,
    }),
    flag: None,
    add: |to, item| {
        set(
            &mut to.options.teardown_wait,
            parse::duration(item.text()?)?,
        )
    },
    items: |of| texts([humantime::format_duration(of.options.teardown_wait)]),
};

fn set<T>(field: &mut T, value: T) -> Parsed<()> {
    *field = value;
    Ok(())
}

fn insert<T>(field: &mut impl Extend<T>, value: T) -> Parsed<()> {
    field.extend([value]);
    Ok(())
}

fn texts(values: impl IntoIterator<Item: ToString>) -> Vec<Item> {
    values
        .into_iter()
        .map(|value| Item::Text(value.to_string()))
        .collect()
}

/// A flag gives text, and a configuration a map.
fn add_keep_tags(to: &mut Settings, item: &Item) -> Parsed<()> {
    let pair = |(key, value): (String, String)| format!("{}={}", key.trim(), value.trim());
    let typed = match item {
        Item::Text(text) => vec![text.clone()],
        Item::Tags(tags) => parse::tags(tags)?.into_iter().map(pair).collect(),
    };
    typed
        .iter()
        .try_for_each(|text| insert(&mut to.restrictions.keep_tags, parse::keep_tag(text)?))
}

impl Argument {
    /// Adds a flag's or a variable's value, and refuses a restriction with an unexpanded shell variable in it. A
    /// guard's stored values skip this check, since refusing one would stop its destroy.
    pub fn add_typed(&self, settings: &mut Settings, item: &Item) -> Parsed<()> {
        if RESTRICTIONS.iter().any(|it| it.name == self.name) {
            parse::expanded(&item.word())?;
        }
        (self.add)(settings, item)
    }
}
