//! The flags that say where AWS is, and whose credentials to use.

use clap::{ArgAction, Args};

use crate::aws::session::{RoleOptions, SessionOptions};
use crate::sweep::config::table;
use crate::sweep::model::Identity;

#[derive(Args, Clone, Default, PartialEq)]
#[command(next_help_heading = "AWS")]
pub struct AwsFlags {
    /// Only a command for a whole account takes more than one.
    #[arg(id = "region", long, action = ArgAction::Set, value_name = "REGION", help = table::REGION.flag.as_ref().map(|flag| flag.help))]
    pub regions: Vec<String>,

    /// The profile in the shared AWS configuration
    #[arg(long, value_name = "NAME")]
    pub profile: Option<String>,

    /// A role to assume; repeatable, for a chain
    #[arg(long, value_name = "ARN", value_parser = role_arn)]
    pub role_arn: Vec<String>,

    /// The external id that those roles ask for
    #[arg(long, value_name = "ID", requires = "role_arn")]
    external_id: Option<String>,
}

fn role_arn(text: &str) -> Result<String, &'static str> {
    let is_arn = text.starts_with("arn:") && text.contains(":role/");
    is_arn
        .then(|| text.to_owned())
        .ok_or("give an ARN, such as arn:aws:iam::123456789012:role/deploy")
}

impl AwsFlags {
    pub fn region(&self) -> Option<&str> {
        self.regions.first().map(String::as_str)
    }

    /// The ways into AWS to try, in order. Flags come first, and then what the configuration says.
    pub fn candidates(&self, configured: &[Identity], account_id: Option<&str>) -> Vec<Self> {
        let leads_there = |it: &&Identity| {
            let account = it.role_arns.last().and_then(|arn| arn.split(':').nth(4));
            self.role_arn.is_empty()
                && (account.is_none() || account_id.is_none() || account == account_id)
        };
        let of_configuration = configured.iter().filter(leads_there).map(|it| Self {
            regions: self.regions.clone(),
            profile: self.profile.clone().or(it.profile.clone()),
            role_arn: it.role_arns.clone(),
            external_id: it.external_id.clone(),
        });
        let mut all = Vec::from_iter(of_configuration);
        all.insert(
            if self.profile.is_some() { 0 } else { all.len() },
            self.clone(),
        );
        all
    }

    pub fn session_options(&self) -> SessionOptions {
        let role = |arn: &String| RoleOptions {
            role_arn: Some(arn.clone()),
            external_id: self.external_id.clone(),
            ..RoleOptions::default()
        };
        SessionOptions {
            profile: self.profile.clone(),
            assume_role: Some(self.role_arn.iter().map(role).collect()),
            ..SessionOptions::default()
        }
    }
}
