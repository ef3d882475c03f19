//! Which deletes an apply began. Only its output says so: state looks the same after a delete that
//! failed as after an apply that never got its lock.

use std::collections::BTreeSet;
use std::io::Write;

use serde_json::Value;
use tokio::io::{AsyncBufReadExt, AsyncRead, BufReader};

/// Copies `output` to `echo`, and returns the addresses.
pub async fn read(output: impl AsyncRead + Unpin, mut echo: impl Write) -> BTreeSet<String> {
    let (mut lines, mut tried) = (BufReader::new(output).split(b'\n'), BTreeSet::new());
    while let Ok(Some(line)) = lines.next_segment().await {
        // Terraform must go on, even if nobody listens.
        let _ = echo.write_all(&line).and_then(|()| echo.write_all(b"\n"));
        tried.extend(address(&line));
    }
    tried
}

fn address(line: &[u8]) -> Option<String> {
    let line = strip_ansi_escapes::strip_str(String::from_utf8_lossy(line));
    let json: Value = serde_json::from_str(&line).unwrap_or_default();
    let message = json
        .get("@message")
        .and_then(Value::as_str)
        .unwrap_or(&line);
    Some(message.split_once(": Destroying...")?.0.to_owned())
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
        );
        let mut echo = Vec::new();
        let tried = super::read(output.as_bytes(), &mut echo).await;
        assert_eq!(
            Vec::from_iter(tried),
            [
                "helm_release.a",
                "helm_release.b[0]",
                r#"helm_release.c["x y"]"#
            ]
        );
        assert_eq!(echo, output.as_bytes());
    }
}
