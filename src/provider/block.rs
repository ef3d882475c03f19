//! The `provider "cleanup"` block. It takes hashicorp/aws's arguments, so that one can be copied.

use crate::aws::session::SessionOptions;
use crate::plugin::{Attribute, Block, Diagnostic, Schema, Type, Value};

const INVALID: &str = "Invalid provider configuration";
const IGNORED: &str = "Ignored. Accepted so that a `provider \"aws\"` block can be copied.";

/// Their values are never read, so they may stay unknown.
const IGNORED_NAMES: [&str; 7] = [
    "default_tags",
    "ignore_tags",
    "s3_us_east_1_regional_endpoint",
    "s3_use_path_style",
    "tag_policy_compliance",
    "token_bucket_rate_limiter_capacity",
    "user_agent",
];

/// Services that this provider never calls, but that copied blocks often name.
const IGNORED_ENDPOINTS: &str = "acm apigateway apigatewayv2 appautoscaling \
    cloudformation cloudfront cloudtrail cloudwatch cloudwatchevents cloudwatchlogs cognitoidp \
    dynamodb ecr ecs efs elasticache es eventbridge events firehose kinesis kms lambda logs \
    opensearch organizations rds redshift resourcegroupstaggingapi route53 s3 s3control \
    secretsmanager ses sfn sns sqs ssm stepfunctions wafv2";

pub fn schema() -> Schema {
    let block = Block::new(
        "Removes what Kubernetes left in AWS, so that `terraform destroy` works the first time.\n\n\
         This provider cannot see your `provider \"aws\"` block. If that block sets a region, a \
         profile or a role, copy it here: the arguments have the same names and precedence.",
    );
    Schema::new(0, ignored(network(identity(block))))
}

/// Checks the arguments that are known so far. Reads no file and calls nothing.
pub fn validate(config: &Value) -> Vec<Diagnostic> {
    let faults = arguments(config).filter_map(|(name, value)| {
        let mut alone = Value::Null;
        alone.set(name, value.clone());
        // An unknown element would read as a null one, which no list or map may hold.
        let known = value.is_wholly_known();
        match serde_json::from_value::<SessionOptions>(alone.to_json()) {
            Ok(options) => options.check().err().map(|error| error.to_string()),
            Err(_) if !known => None,
            Err(_) if name == "max_retries" => {
                Some("`max_retries` must be a whole number from 0 up".to_owned())
            }
            Err(_) => Some(format!("`{name}` must not hold a null element")),
        }
        .map(|fault| Diagnostic::error(INVALID, format!("{fault}.")).at(name))
    });
    faults.collect()
}

/// Fails while any argument that matters is unknown: to read it as unset could select another
/// identity. Such a block is normal during a plan, so keep the error until a session is needed.
pub fn options(config: &Value) -> Result<SessionOptions, Diagnostic> {
    let unknown = match config {
        Value::Unknown => Some("provider"),
        _ => arguments(config).find_map(|(name, it)| (!it.is_wholly_known()).then_some(name)),
    };
    if let Some(name) = unknown {
        return Err(Diagnostic::error(
            "Provider configuration is not known yet",
            format!(
                "`{name}` depends on a value that is known only after apply, so AWS cannot be \
                 called yet. Apply what it depends on first, or add that to `depends_on` here."
            ),
        ));
    }
    if let Some(fault) = validate(config).into_iter().next() {
        return Err(fault);
    }
    serde_json::from_value::<Option<SessionOptions>>(config.to_json())
        .map(Option::unwrap_or_default)
        .map_err(|error| Diagnostic::error(INVALID, error.to_string()))
}

fn arguments(config: &Value) -> impl Iterator<Item = (&str, &Value)> {
    let attributes = match config {
        Value::Object(attributes) => Some(attributes),
        _ => None,
    };
    let attributes = attributes.into_iter().flatten();
    attributes
        .map(|(name, value)| (name.as_str(), value))
        .filter(|(name, _)| !IGNORED_NAMES.contains(name))
}

/// Every argument of the provider is optional.
impl Block {
    fn optional(self, name: &'static str, value_type: Type, description: &str) -> Self {
        self.attribute(name, Attribute::optional(value_type, description))
    }

    fn text(self, name: &'static str, description: &str) -> Self {
        self.optional(name, Type::String, description)
    }

    fn secret(self, name: &'static str, description: &str) -> Self {
        self.attribute(
            name,
            Attribute::optional(Type::String, description).sensitive(),
        )
    }

    fn switch(self, name: &'static str, description: &str) -> Self {
        self.optional(name, Type::Bool, description)
    }

    fn list(self, name: &'static str, description: &str) -> Self {
        self.optional(name, Type::list(Type::String), description)
    }

    fn set(self, name: &'static str, description: &str) -> Self {
        self.optional(name, Type::set(Type::String), description)
    }

    fn map(self, name: &'static str, description: &str) -> Self {
        self.optional(name, Type::map(Type::String), description)
    }
}

fn identity(block: Block) -> Block {
    block
        .text(
            "region",
            "The region of guards and data sources that name none. Defaults to `AWS_REGION`, \
             `AWS_DEFAULT_REGION`, the profile's, then that of the EC2 instance whose role \
             is in use. It also selects the partition, such as GovCloud or China.",
        )
        .secret("access_key", "An access key id. Needs `secret_key`.")
        .secret("secret_key", "The secret of `access_key`.")
        .secret("token", "The session token of a temporary `access_key`.")
        .text(
            "profile",
            "A profile in the shared files, with keys, a role, SSO, a web identity or a \
             `credential_process`. Set here, it outranks keys in the environment; in \
             `AWS_PROFILE` or `AWS_DEFAULT_PROFILE`, it does not. A profile that does not \
             exist is an error. `mfa_serial` and `login_session` are not supported.",
        )
        .list(
            "shared_config_files",
            "Config files, of which later ones win. Defaults to `AWS_CONFIG_FILE`, then \
             `~/.aws/config`.",
        )
        .list(
            "shared_credentials_files",
            "Credentials files, of which later ones win. Defaults to \
             `AWS_SHARED_CREDENTIALS_FILE`, then `~/.aws/credentials`.",
        )
        .set(
            "allowed_account_ids",
            "The only accounts to work in. Empty allows any.",
        )
        .set("forbidden_account_ids", "Accounts never to work in.")
        .switch(
            "skip_credentials_validation",
            "Has no effect. `sts:GetCallerIdentity` is always called, because a guard must \
             refuse to delete in any account but its own.",
        )
        .switch(
            "skip_requesting_account_id",
            "Has no effect, for the same reason as `skip_credentials_validation`.",
        )
        .switch(
            "skip_region_validation",
            "Has no effect. Any well-formed region name is accepted.",
        )
        .switch(
            "skip_metadata_api_check",
            "Never ask the EC2 instance metadata service for credentials or a region. \
             `AWS_EC2_METADATA_DISABLED=true` does the same.",
        )
        .text(
            "ec2_metadata_service_endpoint",
            "The URL of the instance metadata service. Defaults to \
             `AWS_EC2_METADATA_SERVICE_ENDPOINT`, then the profile's.",
        )
        .text(
            "ec2_metadata_service_endpoint_mode",
            "`IPv4` or `IPv6`, for the instance metadata service. Defaults to \
             `AWS_EC2_METADATA_SERVICE_ENDPOINT_MODE`, the profile's, then `IPv4`.",
        )
        .list_block("assume_role", assume_role())
        .single_block("assume_role_with_web_identity", web_identity())
}

fn role(description: &str) -> Block {
    Block::new(description)
        .text(
            "duration",
            "How long each role session lasts, from `15m` to `12h`. Defaults to `1h`.",
        )
        .text(
            "policy",
            "A JSON policy that narrows the role's permissions.",
        )
        .set(
            "policy_arns",
            "Managed policies that narrow the role's permissions.",
        )
}

fn assume_role() -> Block {
    let description = "A role to assume. Several blocks form a chain, assumed in order.";
    role(description)
        .text(
            "role_arn",
            "The role's ARN. A lone block without one is ignored.",
        )
        .text(
            "session_name",
            "The name that CloudTrail shows. Defaults to `terraform-provider-cleanup`.",
        )
        .text(
            "external_id",
            "The external id that the role's trust policy asks for.",
        )
        .text(
            "source_identity",
            "The source identity of the role session.",
        )
        .map("tags", "Tags of the role session.")
        .set(
            "transitive_tag_keys",
            "The keys of the `tags` that pass to later roles in the chain.",
        )
}

fn web_identity() -> Block {
    let description = "A role to assume with an OpenID Connect token, before any `assume_role`.";
    role(description)
        .text("role_arn", "The role's ARN. Defaults to `AWS_ROLE_ARN`.")
        .text(
            "session_name",
            "The name that CloudTrail shows. Defaults to `AWS_ROLE_SESSION_NAME`, then \
             `terraform-provider-cleanup`.",
        )
        .secret(
            "web_identity_token",
            "The token itself. Conflicts with `web_identity_token_file`.",
        )
        .text(
            "web_identity_token_file",
            "A file that holds the token, read again at each renewal. Defaults to \
             `AWS_WEB_IDENTITY_TOKEN_FILE`.",
        )
}

fn network(block: Block) -> Block {
    block
        .optional(
            "max_retries",
            Type::Number,
            "How often to retry a call. A temporary failure that is not throttling is retried at most 7 \
             times, or for 30 seconds. Other errors are not retried. Defaults to one less than \
             `AWS_MAX_ATTEMPTS` or the profile's `max_attempts`, then 25.",
        )
        .text(
            "retry_mode",
            "`standard`, `adaptive` or `legacy`. All behave alike: calls are always paced to \
             AWS's limit for each action.",
        )
        .secret(
            "http_proxy",
            "The proxy for HTTP. Set here, it also serves HTTPS if that has no proxy of its own. \
             Defaults to `HTTP_PROXY` or `http_proxy`; `\"\"` means none.",
        )
        .secret(
            "https_proxy",
            "The proxy for HTTPS. Defaults to `HTTPS_PROXY` or `https_proxy`; `\"\"` means none.",
        )
        .text(
            "no_proxy",
            "Domains, addresses and CIDR blocks to reach directly, separated by commas. \
             Defaults to `NO_PROXY` or `no_proxy`. \
             `localhost` and metadata services are never proxied.",
        )
        .text(
            "custom_ca_bundle",
            "A PEM file of certificates to trust in place of the system's. Defaults to \
             `AWS_CA_BUNDLE`, then the profile's `ca_bundle`.",
        )
        .switch(
            "insecure",
            "Only `false` is accepted. Use `custom_ca_bundle` to trust a private CA.",
        )
        .text(
            "sts_region",
            "The region for calls to STS. Defaults to that of the other calls.",
        )
        .switch(
            "use_fips_endpoint",
            "Call FIPS endpoints, except where a custom one is set. \
             `AWS_USE_FIPS_ENDPOINT=true` or the profile's setting does the same. Unlike \
             hashicorp/aws, it does not fall back where a region has no such host. This chooses \
             hosts only: the provider's own cryptography is not FIPS-validated.",
        )
        .switch(
            "use_dualstack_endpoint",
            "Call dual-stack endpoints, except where a custom one is set. \
             `AWS_USE_DUALSTACK_ENDPOINT=true` or the profile's setting does the same.",
        )
        .set_block("endpoints", endpoints())
}

fn endpoints() -> Block {
    let block = Block::new(
        "Custom service URLs. They outrank `AWS_ENDPOINT_URL_<SERVICE>`, `AWS_ENDPOINT_URL` and \
         the profile's, which `AWS_IGNORE_CONFIGURED_ENDPOINT_URLS=true` turns off. For \
         SSO, set `AWS_ENDPOINT_URL_SSO`.",
    );
    let called = block
        .text("autoscaling", "The URL of EC2 Auto Scaling.")
        .text("ec2", "The URL of EC2.")
        .text("eks", "The URL of EKS.")
        .text(
            "elb",
            "The URL of Elastic Load Balancing, for classic balancers.",
        )
        .text("elasticloadbalancing", "Another name for `elb`.")
        .text("elbv2", "The URL of Elastic Load Balancing v2.")
        .text("elasticloadbalancingv2", "Another name for `elbv2`.")
        .text("iam", "The URL of IAM.")
        .text(
            "sts",
            "The URL of STS, also for roles that a profile names.",
        );
    IGNORED_ENDPOINTS
        .split_whitespace()
        .fold(called, |block, name| block.text(name, "Ignored."))
}

fn ignored(block: Block) -> Block {
    let default_tags = Block::new(IGNORED).map("tags", "Ignored.");
    let ignore_tags = Block::new(format!("{IGNORED} To keep an object, use `keep_tags`."))
        .set("keys", "Ignored.")
        .set("key_prefixes", "Ignored.");
    block
        .text("s3_us_east_1_regional_endpoint", IGNORED)
        .switch("s3_use_path_style", IGNORED)
        .text("tag_policy_compliance", IGNORED)
        .optional("token_bucket_rate_limiter_capacity", Type::Number, IGNORED)
        .list("user_agent", IGNORED)
        .list_block("default_tags", default_tags)
        .list_block("ignore_tags", ignore_tags)
}

#[cfg(test)]
mod tests;
