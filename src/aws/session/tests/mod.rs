//! Sessions opened against a loopback STS, each in an environment of its own.

mod account;
mod clients;
mod fake_sts;
mod identity;
mod renewal;

use std::collections::HashMap;

use serde_json::Value as Json;
use tempfile::TempDir;

use super::{Session, SessionError};
use fake_sts::FakeSts;

struct Machine {
    aws: FakeSts,
    home: TempDir,
    variables: HashMap<String, String>,
}

impl Machine {
    /// Has a region, and the keys `ENV` in its environment.
    async fn new() -> Self {
        let (aws, home) = (FakeSts::start().await, TempDir::new().unwrap());
        std::fs::create_dir(home.path().join(".aws")).unwrap();
        let variables = [
            ("HOME", home.path().to_str().unwrap()),
            ("AWS_ENDPOINT_URL", &aws.url),
            ("AWS_EC2_METADATA_DISABLED", "true"),
            ("AWS_REGION", "us-east-1"),
            ("AWS_ACCESS_KEY_ID", "ENV"),
            ("AWS_SECRET_ACCESS_KEY", "hunter2"),
        ];
        let variables = variables.map(|(name, value)| (name.into(), value.into()));
        Self {
            variables: variables.into(),
            aws,
            home,
        }
    }

    fn set(&mut self, name: &str, value: &str) {
        self.variables.insert(name.into(), value.into());
    }

    fn unset(&mut self, name: &str) {
        self.variables.remove(name);
    }

    fn write(&self, path: &str, contents: &str) {
        std::fs::write(self.home.path().join(path), contents).unwrap();
    }

    async fn open(&self, block: Json) -> Result<Session, SessionError> {
        let options = serde_json::from_value(block).unwrap();
        Session::open(self.variables.clone().into(), &options, None, None).await
    }

    /// The access key, or the role's name, that the session acts as.
    async fn caller(&self, block: Json) -> String {
        let principal = self.open(block).await.unwrap().principal;
        principal.rsplit('/').next().unwrap().to_owned()
    }

    async fn refusal(&self, block: Json, expected: &str) -> SessionError {
        let error = self.open(block).await.err().expect(expected);
        assert!(error.to_string().contains(expected), "{error}");
        assert!(!format!("{error:?}").contains("hunter2"), "{error}");
        error
    }
}
