//! Reads from an apply's output which deletes it began. State cannot tell: it looks the same after a failed delete as
//! after an apply that never got its lock.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::io::Write;

use serde_json::Value;
use tokio::io::{AsyncBufReadExt, AsyncRead, BufReader};
use tokio_util::sync::CancellationToken;

#[derive(Default)]
pub struct Attempts {
    /// Cancelled at the first delete, which shows that Terraform has accepted the plan.
    pub begun: CancellationToken,
    /// The addresses whose own delete was sent.
    pub tried: RefCell<BTreeSet<String>>,
}

impl Attempts {
    pub fn note(&self, message: &str) {
        if let Some((address, _)) = message.split_once(": Destroying...") {
            self.begun.cancel();
            self.tried.borrow_mut().insert(address.to_owned());
        } else if let Some((address, _)) = message.split_once(": Provisioning with ") {
            // If a destroy-time provisioner fails, the delete is never sent, and the output does not say so.
            self.tried.borrow_mut().remove(address);
        }
    }
}

/// Copies `output` to `echo`, and notes each delete in `attempts`.
pub async fn read(output: impl AsyncRead + Unpin, mut echo: impl Write, attempts: &Attempts) {
    let mut lines = BufReader::new(output).split(b'\n');
    while let Ok(Some(line)) = lines.next_segment().await {
        // Keep draining Terraform's output even if `echo` is closed.
        let _ = echo.write_all(&line).and_then(|()| echo.write_all(b"\n"));
        let line = strip_ansi_escapes::strip_str(String::from_utf8_lossy(&line));
        let json: Value = serde_json::from_str(&line).unwrap_or_default();
        let message = json.get("@message").and_then(Value::as_str);
        attempts.note(message.unwrap_or(&line));
    }
}

#[cfg(test)]
mod tests {
    #[tokio::test]
    async fn plain_coloured_and_json_output_name_the_deletes_that_began() {
        let output = concat!(
            "helm_release.a: Destroying... [id=a]\r\n",
            "\x1b[0m\x1b[1mhelm_release.b[0]: Destroying... [id=b]\x1b[0m\x1b[0m\n",
            r#"{"@message":"helm_release.c[\"x y\"]: Destroying... [id=c]"}"#,
            "\nhelm_release.d: Refreshing state... [id=d]\n",
            "helm_release.e: Destroying... [id=e]\n",
            "helm_release.e: Provisioning with 'local-exec'...\n",
        );
        let mut echo = Vec::new();
        let attempts = super::Attempts::default();
        super::read(output.as_bytes(), &mut echo, &attempts).await;
        assert_eq!(
            Vec::from_iter(attempts.tried.take()),
            [
                "helm_release.a",
                "helm_release.b[0]",
                r#"helm_release.c["x y"]"#
            ]
        );
        assert_eq!(echo, output.as_bytes());
    }
}
