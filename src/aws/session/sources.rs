//! Where a setting comes from: the provider block, then the environment, then the profile.

use std::path::PathBuf;

use aws_config::profile::ProfileSet;
use aws_runtime::env_config::file::{EnvConfigFileKind, EnvConfigFiles};
use aws_types::os_shim_internal::{Env, Fs};

use super::error::describe;
use super::options::given;
use super::{SessionError, SessionOptions};
use crate::sweep::model::is_region_name;

const DEFAULT_MAX_RETRIES: u32 = 25;

pub struct Sources<'a> {
    pub options: &'a SessionOptions,
    pub profiles: ProfileSet,
    env: Env,
}

/// A value, and the words that tell a user where to change it.
pub struct Setting {
    pub value: String,
    origin: String,
    attribute: Option<&'static str>,
}

impl Setting {
    pub fn argument(name: &'static str, value: &str) -> Self {
        Self {
            attribute: Some(name),
            ..Self::new(format!("`{name}`"), value)
        }
    }

    pub fn new(origin: impl Into<String>, value: impl Into<String>) -> Self {
        Self {
            value: value.into(),
            origin: origin.into(),
            attribute: None,
        }
    }

    /// `parse` ends a sentence that begins with the setting's name.
    pub fn parse<T>(
        &self,
        parse: impl FnOnce(&str) -> Result<T, String>,
    ) -> Result<T, SessionError> {
        parse(&self.value)
            .map_err(|fault| SessionError::at(self.attribute, format!("{} {fault}", self.origin)))
    }

    pub fn checked(self, check: fn(&str) -> Result<(), String>) -> Result<String, SessionError> {
        self.parse(check).map(|()| self.value)
    }
}

impl<'a> Sources<'a> {
    /// Reads the shared files. A profile that is named must exist, even if keys outrank it.
    pub async fn load(env: Env, options: &'a SessionOptions) -> Result<Self, SessionError> {
        let mut sources = Self {
            options,
            profiles: ProfileSet::default(),
            env,
        };
        let named = argument("profile", &options.profile)
            .or_else(|| sources.variable(&["AWS_PROFILE", "AWS_DEFAULT_PROFILE"]));
        let name = named.as_ref().map_or("default", |named| &named.value);

        let paths = sources.shared_files();
        // The builder panics when it is given no file at all.
        let mut files = EnvConfigFiles::builder().with_contents(EnvConfigFileKind::Config, "");
        for (kind, path) in paths.iter().filter(|(_, path)| path.exists()) {
            files = files.with_file(*kind, path);
        }
        let (files, selected) = (files.build(), Some(name.to_owned().into()));
        sources.profiles = aws_config::profile::load(&Fs::real(), &sources.env, &files, selected)
            .await
            .map_err(|error| SessionError::new(describe(&error)))?;

        if let Some(named) = &named {
            named.parse(|name| match sources.profiles.get_profile(name) {
                Some(_) => Ok(()),
                None => {
                    let paths = paths.iter().map(|(_, path)| path.display().to_string());
                    let paths = paths.collect::<Vec<_>>().join(" or ");
                    Err(format!("names {name:?}, which is not a profile in {paths}"))
                }
            })?;
        }
        Ok(sources)
    }

    fn shared_files(&self) -> Vec<(EnvConfigFileKind, PathBuf)> {
        let kinds = [
            (
                EnvConfigFileKind::Config,
                &self.options.shared_config_files,
                "AWS_CONFIG_FILE",
                "~/.aws/config",
            ),
            (
                EnvConfigFileKind::Credentials,
                &self.options.shared_credentials_files,
                "AWS_SHARED_CREDENTIALS_FILE",
                "~/.aws/credentials",
            ),
        ];
        let mut files = Vec::new();
        for (kind, listed, variable, default) in kinds {
            let mut paths = listed.clone().unwrap_or_default();
            paths.retain(|path| !path.is_empty());
            if paths.is_empty() {
                paths.push(self.text(&[variable]).unwrap_or(default.to_owned()));
            }
            files.extend(paths.iter().map(|path| (kind, self.expand(path))));
        }
        files
    }

    /// Expands `$NAME`, `${NAME}` and a leading `~`, as hashicorp/aws does in paths.
    pub fn expand(&self, path: &str) -> PathBuf {
        let mut path = path.to_owned();
        if let Ok(variable) = regex_lite::Regex::new(r"\$(?:(\w+)|\{(\w+)\})") {
            let value = |found: &regex_lite::Captures<'_>| {
                let name = found.get(1).or(found.get(2));
                name.and_then(|name| self.text(&[name.as_str()]))
                    .unwrap_or_default()
            };
            path = variable.replace_all(&path, value).into_owned();
        }
        let path = PathBuf::from(path);
        match (path.strip_prefix("~"), self.text(&["HOME", "USERPROFILE"])) {
            (Ok(rest), Some(home)) => PathBuf::from(home).join(rest),
            _ => path,
        }
    }

    /// The first of these variables that is set and not empty.
    pub fn variable(&self, names: &[&str]) -> Option<Setting> {
        names.iter().find_map(|&name| {
            let value = self.env.get(name).ok().filter(|value| !value.is_empty())?;
            Some(Setting::new(name, value))
        })
    }

    pub fn text(&self, names: &[&str]) -> Option<String> {
        self.variable(names).map(|setting| setting.value)
    }

    /// From the environment, or else from the selected profile.
    pub fn ambient(&self, variables: &[&str], key: &str) -> Option<Setting> {
        self.variable(variables).or_else(|| {
            let value = self.profiles.get(key).filter(|value| !value.is_empty())?;
            let profile = self.profiles.selected_profile();
            Some(Setting::new(
                format!("`{key}` in profile {profile:?}"),
                value,
            ))
        })
    }

    pub fn switch(&self, variable: &str, key: &str) -> Result<bool, SessionError> {
        let parse = |text: &str| {
            let parsed = text.to_ascii_lowercase().parse();
            parsed.map_err(|_| format!("must be true or false, not {text:?}"))
        };
        let setting = self.ambient(&[variable], key);
        setting.map_or(Ok(false), |setting| setting.parse(parse))
    }

    pub fn region(&self, chosen: Option<&str>) -> Result<Option<String>, SessionError> {
        chosen
            .filter(|region| !region.is_empty())
            .map(|region| Setting::new("the region", region))
            .or_else(|| argument("region", &self.options.region))
            .or_else(|| self.ambient(&["AWS_REGION", "AWS_DEFAULT_REGION"], "region"))
            .map(|setting| setting.checked(check_region))
            .transpose()
    }

    pub fn max_retries(&self) -> Result<u32, SessionError> {
        if given(&self.options.retry_mode).is_none()
            && let Some(mode) = self.ambient(&["AWS_RETRY_MODE"], "retry_mode")
        {
            mode.parse(check_retry_mode)?;
        }
        let attempts = self.ambient(&["AWS_MAX_ATTEMPTS"], "max_attempts");
        match (self.options.max_retries, attempts) {
            (Some(retries), _) => Ok(retries),
            (None, None) => Ok(DEFAULT_MAX_RETRIES),
            (None, Some(attempts)) => attempts.parse(|text| {
                let retries = text.parse::<u32>().ok().and_then(|it| it.checked_sub(1));
                retries.ok_or_else(|| format!("must be a whole number from 1 up, not {text:?}"))
            }),
        }
    }
}

pub fn argument(name: &'static str, value: &Option<String>) -> Option<Setting> {
    given(value).map(|value| Setting::argument(name, value))
}

pub fn check_region(text: &str) -> Result<(), String> {
    if is_region_name(text) {
        return Ok(());
    }
    Err(format!("must be a name such as eu-west-1, not {text:?}"))
}

pub fn check_retry_mode(text: &str) -> Result<(), String> {
    match text.to_ascii_lowercase().as_str() {
        "standard" | "adaptive" | "legacy" => Ok(()),
        _ => Err(format!(
            "must be standard, adaptive or legacy, not {text:?}"
        )),
    }
}

pub fn check_metadata_mode(text: &str) -> Result<(), String> {
    match text.to_ascii_lowercase().as_str() {
        "ipv4" | "ipv6" => Ok(()),
        _ => Err(format!("must be IPv4 or IPv6, not {text:?}")),
    }
}
