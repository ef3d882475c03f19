//! Chooses where credentials come from, and which roles are then assumed. Nothing is fetched here.
//!
//! Exactly one source is chosen. If it fails no other is tried, since another would be another
//! identity.

use std::path::PathBuf;

use aws_config::profile::Profile;
use aws_credential_types::Credentials;

use super::SessionError;
use super::options::{RoleOptions, given};
use super::sources::Sources;

const WEB_IDENTITY_BLOCK: &str = "assume_role_with_web_identity";

pub struct Chain {
    pub source: Source,
    /// Names the source in messages.
    pub source_name: String,
    /// The argument that chose the source, if one did.
    pub attribute: Option<&'static str>,
    /// Assumed in order, each with the argument that asked for it.
    pub roles: Vec<(RoleOptions, Option<&'static str>)>,
}

pub enum Source {
    Keys(Credentials),
    WebIdentity(Box<RoleOptions>, Token),
    Process(String),
    Sso(Sso),
    Container,
    Instance,
}

pub enum Token {
    Inline(String),
    File(PathBuf),
}

pub struct Sso {
    pub session: Option<String>,
    pub start_url: String,
    pub region: String,
    pub account_id: String,
    pub role_name: String,
}

impl Chain {
    pub fn choose(sources: &Sources<'_>) -> Result<Self, SessionError> {
        let mut chain = Self::choose_source(sources)?;
        let roles = sources.options.assume_role.as_deref().unwrap_or_default();
        for role in roles {
            if given(&role.role_arn).is_some() {
                chain.roles.push((role.clone(), Some("assume_role")));
            // A lone block with no ARN is how modules make the role optional.
            } else if roles.len() > 1 {
                let message = "each `assume_role` block of a chain needs a `role_arn`";
                return Err(SessionError::at("assume_role", message));
            }
        }
        Ok(chain)
    }

    /// Names whatever yields the final credentials.
    pub fn origin(&self) -> String {
        match self.roles.last().and_then(|(it, _)| given(&it.role_arn)) {
            Some(role_arn) => format!("role {role_arn}"),
            None => self.source_name.clone(),
        }
    }

    fn choose_source(sources: &Sources<'_>) -> Result<Self, SessionError> {
        let options = sources.options;
        let [id, secret, token] =
            [&options.access_key, &options.secret_key, &options.token].map(given);
        let halves = "`access_key` and `secret_key`";
        if let Some(source) =
            keys(id, secret, token, halves).map_err(|it| SessionError::at("access_key", it))?
        {
            return Ok(Self::new(source, "`access_key`", Some("access_key")));
        }
        // A `dynamic` block often leaves one with nothing set.
        let web_identity_block = options.assume_role_with_web_identity.as_ref();
        if let Some(block) = web_identity_block.filter(|block| **block != RoleOptions::default()) {
            let source = web_identity(sources, block.clone())
                .map_err(|fault| SessionError::at(WEB_IDENTITY_BLOCK, fault))?;
            let name = format!("`{WEB_IDENTITY_BLOCK}`");
            return Ok(Self::new(source, name, Some(WEB_IDENTITY_BLOCK)));
        }

        // A profile named in the block outranks the environment; one in AWS_PROFILE does not.
        let attribute = given(&options.profile).map(|_| "profile");
        if attribute.is_none() {
            if let Some(source) = environment_keys(sources) {
                return Ok(Self::new(source, "AWS_ACCESS_KEY_ID", None));
            }
            if sources.text(&["AWS_WEB_IDENTITY_TOKEN_FILE"]).is_some() {
                let source = web_identity(sources, RoleOptions::default());
                let source = source.map_err(SessionError::new)?;
                return Ok(Self::new(source, "AWS_WEB_IDENTITY_TOKEN_FILE", None));
            }
        }
        let name = sources.profiles.selected_profile();
        if let Some(profile) = sources.profiles.get_profile(name) {
            let mut roles = Vec::new();
            let source =
                follow(sources, profile, &mut Vec::new(), &mut roles).map_err(|fault| {
                    SessionError::at(attribute, format!("profile {name:?}: {fault}"))
                })?;
            if let Some(source) = source {
                return Ok(Self {
                    roles: roles.into_iter().map(|role| (role, attribute)).collect(),
                    ..Self::new(source, format!("profile {name:?}"), attribute)
                });
            }
        }
        Self::of_this_machine(sources, attribute)
    }

    fn of_this_machine(
        sources: &Sources<'_>,
        attribute: Option<&'static str>,
    ) -> Result<Self, SessionError> {
        let container = [
            "AWS_CONTAINER_CREDENTIALS_RELATIVE_URI",
            "AWS_CONTAINER_CREDENTIALS_FULL_URI",
        ];
        if sources.text(&container).is_some() {
            return Ok(Self::new(Source::Container, "the container's role", None));
        }
        let profile = sources.profiles.selected_profile();
        if is_metadata_allowed(sources) {
            let name = format!("the EC2 instance's role, as profile {profile:?} has none");
            return Ok(Self::new(Source::Instance, name, attribute));
        }
        let message = match attribute {
            Some(_) => format!("profile {profile:?} holds no credentials"),
            None => format!(
                "no AWS credentials were found in the provider block, the environment or profile \
                 {profile:?}, and instance metadata is switched off"
            ),
        };
        Err(SessionError::at(attribute, message))
    }

    fn new(source: Source, name: impl Into<String>, attribute: Option<&'static str>) -> Self {
        Self {
            source,
            source_name: name.into(),
            attribute,
            roles: Vec::new(),
        }
    }
}

fn is_metadata_allowed(sources: &Sources<'_>) -> bool {
    let disabled = sources.text(&["AWS_EC2_METADATA_DISABLED"]);
    sources.options.skip_metadata_api_check != Some(true)
        && !disabled.is_some_and(|text| text.eq_ignore_ascii_case("true"))
}

fn keys(
    id: Option<&str>,
    secret: Option<&str>,
    token: Option<&str>,
    halves: &str,
) -> Result<Option<Source>, String> {
    match (id, secret, token) {
        (None, None, None) => Ok(None),
        (Some(id), Some(secret), token) => {
            let token = token.map(str::to_owned);
            let keys = Credentials::new(id, secret, token, None, "keys");
            Ok(Some(Source::Keys(keys)))
        }
        _ => Err(format!("{halves} must both be set")),
    }
}

fn environment_keys(sources: &Sources<'_>) -> Option<Source> {
    let id = sources.text(&["AWS_ACCESS_KEY_ID", "AWS_ACCESS_KEY"])?;
    let secret = sources.text(&["AWS_SECRET_ACCESS_KEY", "AWS_SECRET_KEY"])?;
    let token = sources.text(&["AWS_SESSION_TOKEN"]);
    let keys = Credentials::new(id, secret, token, None, "environment");
    Some(Source::Keys(keys))
}

/// Fills what `role` leaves out from the environment.
fn web_identity(sources: &Sources<'_>, mut role: RoleOptions) -> Result<Source, String> {
    let or_variable = |value: &Option<String>, name: &str| {
        let value = given(value).map(str::to_owned);
        value.or_else(|| sources.text(&[name]))
    };
    role.session_name = or_variable(&role.session_name, "AWS_ROLE_SESSION_NAME");
    role.role_arn = or_variable(&role.role_arn, "AWS_ROLE_ARN");
    if role.role_arn.is_none() {
        return Err("a web identity needs `role_arn` or AWS_ROLE_ARN".to_owned());
    }
    let file = or_variable(&role.web_identity_token_file, "AWS_WEB_IDENTITY_TOKEN_FILE");
    let token = match (given(&role.web_identity_token), file) {
        (Some(token), _) => Token::Inline(token.to_owned()),
        (None, Some(file)) => Token::File(sources.expand(&file)),
        (None, None) => Err("a web identity needs `web_identity_token`, \
            `web_identity_token_file` or AWS_WEB_IDENTITY_TOKEN_FILE")?,
    };
    Ok(Source::WebIdentity(Box::new(role), token))
}

fn property<'a>(profile: &'a Profile, key: &str) -> Option<&'a str> {
    profile.get(key).filter(|value| !value.is_empty())
}

/// Finds a profile's source, if it has one, and adds the roles that lead from there to `roles`.
fn follow<'a>(
    sources: &'a Sources<'_>,
    profile: &'a Profile,
    visited: &mut Vec<&'a str>,
    roles: &mut Vec<RoleOptions>,
) -> Result<Option<Source>, String> {
    let get = |key| property(profile, key);
    let own_keys = keys(
        get("aws_access_key_id"),
        get("aws_secret_access_key"),
        get("aws_session_token"),
        "`aws_access_key_id` and `aws_secret_access_key`",
    )?;
    // A source profile's keys are used as they are, whatever role it names.
    if !visited.is_empty() && own_keys.is_some() {
        return Ok(own_keys);
    }
    if visited.contains(&profile.name()) {
        return Err(format!("`source_profile` loops at {:?}", profile.name()));
    }
    visited.push(profile.name());

    let role = profile_role(profile)?;
    let source = if let Some(name) = get("source_profile") {
        let parent = sources.profiles.get_profile(name);
        let parent = parent.ok_or_else(|| format!("source profile {name:?} does not exist"))?;
        let source = follow(sources, parent, visited, roles)?;
        Some(source.ok_or_else(|| format!("source profile {name:?} holds no credentials"))?)
    } else if own_keys.is_some() {
        own_keys
    } else if let Some(name) = get("credential_source") {
        Some(named_source(sources, name)?)
    } else if let Some(file) = get("web_identity_token_file") {
        let role = role.ok_or("`web_identity_token_file` needs a `role_arn`")?;
        let token = Token::File(sources.expand(file));
        return Ok(Some(Source::WebIdentity(Box::new(role), token)));
    } else if ["sso_session", "sso_start_url", "sso_account_id"].map(get) != [None; 3] {
        Some(Source::Sso(sso(sources, profile)?))
    } else if let Some(command) = get("credential_process") {
        Some(Source::Process(command.to_owned()))
    } else if get("login_session").is_some() {
        return Err(format!("`login_session` is not supported. {EXPORT_ADVICE}"));
    } else {
        None
    };
    if role.is_some() && source.is_none() {
        return Err("`role_arn` needs a `source_profile` or a `credential_source`".to_owned());
    }
    roles.extend(role);
    Ok(source)
}

const EXPORT_ADVICE: &str = "Use a profile whose `credential_process` is \
    `aws configure export-credentials --profile NAME`";

fn profile_role(profile: &Profile) -> Result<Option<RoleOptions>, String> {
    let get = |key| property(profile, key).map(str::to_owned);
    if get("role_arn").is_none() {
        return Ok(None);
    }
    if get("mfa_serial").is_some() {
        return Err(format!(
            "a provider cannot ask for the code that `mfa_serial` needs. {EXPORT_ADVICE}"
        ));
    }
    let role = RoleOptions {
        role_arn: get("role_arn"),
        session_name: get("role_session_name"),
        external_id: get("external_id"),
        duration: get("duration_seconds").map(|seconds| format!("{seconds}s")),
        ..RoleOptions::default()
    };
    if role.duration.is_some() && role.duration_seconds().is_none() {
        return Err("`duration_seconds` must be from 900 to 43200".to_owned());
    }
    Ok(Some(role))
}

fn named_source(sources: &Sources<'_>, name: &str) -> Result<Source, String> {
    match name {
        "Environment" => environment_keys(sources).ok_or("but the environment holds no keys"),
        "EcsContainer" => Ok(Source::Container),
        "Ec2InstanceMetadata" if is_metadata_allowed(sources) => Ok(Source::Instance),
        "Ec2InstanceMetadata" => Err("but instance metadata is switched off"),
        _ => Err("not Environment, EcsContainer or Ec2InstanceMetadata"),
    }
    .map_err(|fault| format!("`credential_source` is {name:?}, {fault}"))
}

fn sso(sources: &Sources<'_>, profile: &Profile) -> Result<Sso, String> {
    let session_name = property(profile, "sso_session");
    let session = session_name.map(|name| {
        let session = sources.profiles.sso_session(name);
        session.ok_or_else(|| format!("there is no [sso-session {name}] section"))
    });
    let session = session.transpose()?;
    let require = |key| {
        let value = session.and_then(|session| session.get(key));
        let value = value.or_else(|| property(profile, key)).map(str::to_owned);
        value.ok_or_else(|| format!("`{key}` is missing"))
    };
    Ok(Sso {
        session: session_name.map(str::to_owned),
        start_url: require("sso_start_url")?,
        region: require("sso_region")?,
        account_id: require("sso_account_id")?,
        role_name: require("sso_role_name")?,
    })
}
