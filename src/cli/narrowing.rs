//! The flags that narrow `scan --all` and `reap`.

use anyhow::Result;
use clap::{Arg, ArgAction, Args};

use crate::report::usage;
use crate::select::Flags;
use crate::sweep::config::narrowing::Narrowing;
use crate::sweep::config::{parse, table};

#[derive(Args)]
pub struct VpcTags {
    /// Only the VPCs that have this tag; repeatable
    #[arg(long, value_name = "KEY=VALUE", value_parser = pair)]
    pub vpc_tag: Vec<(String, String)>,
}

/// This tag chooses what may be removed, so unlike a tag to keep, it must be given exactly.
fn pair(text: &str) -> Result<(String, String), String> {
    if text.contains('*') || parse::expanded(text).is_err() {
        return Err("give the tag exactly, with no `*` and no variable left unexpanded".to_owned());
    }
    match text
        .split_once('=')
        .map(|(key, value)| (key.trim(), value.trim()))
    {
        Some((key, value)) if !key.is_empty() && !value.is_empty() => {
            Ok((key.to_owned(), value.to_owned()))
        }
        _ => Err("give a key and a value, such as Environment=ci".to_owned()),
    }
}

/// For `--vpc-id` and `--cluster-name`, which otherwise take one value.
pub fn repeatable(flag: Arg) -> Arg {
    flag.action(ArgAction::Append)
}

impl VpcTags {
    /// Takes `--vpc-id` and `--cluster-name` out of `flags`, where they would name one cluster.
    pub fn narrowing(&self, flags: &mut Flags) -> Result<Narrowing> {
        let invalid =
            |flag: &'static str| move |problem| usage(format!("invalid `--{flag}`: {problem}"));
        let mut narrowing = Narrowing::default();
        for id in flags.take(&table::VPC_ID) {
            narrowing
                .vpc_ids
                .insert(parse::aws_id("vpc", &id).map_err(invalid("vpc-id"))?);
        }
        for pattern in flags.take(&table::CLUSTER_NAME) {
            parse::name(&pattern.replace('*', "x")).map_err(invalid("cluster-name"))?;
            narrowing.cluster_names.insert(pattern.trim().to_owned());
        }
        for (key, value) in self.vpc_tag.iter().cloned() {
            narrowing.vpc_tags.0.entry(key).or_default().insert(value);
        }
        (flags.vpc_id, flags.cluster_name) = (None, None);
        Ok(narrowing)
    }
}
