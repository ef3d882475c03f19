//! Just enough of STS. A caller's name is its access key, and a role's key is the role's name.
//! The name `denied` is refused. `throttled`, and every other service, gets a throttling error.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::{TcpListener, TcpStream};

pub const ACCOUNT: &str = "111122223333";

#[derive(Debug, Clone)]
pub struct Call {
    /// Empty when the call is not signed.
    pub key: String,
    pub region: String,
    pub headers: BTreeMap<String, String>,
    pub params: BTreeMap<String, String>,
}

pub struct FakeSts {
    pub url: String,
    calls: Arc<Mutex<Vec<Call>>>,
}

impl FakeSts {
    pub async fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let calls = Arc::<Mutex<Vec<Call>>>::default();
        let log = Arc::clone(&calls);
        tokio::spawn(async move {
            while let Ok((stream, _)) = listener.accept().await {
                let mut stream = BufReader::new(stream);
                let call = read_call(&mut stream).await;
                let (status, body) = answer(&call);
                log.lock().unwrap().push(call);
                let length = body.len();
                let response = format!(
                    "HTTP/1.1 {status} \r\ncontent-length: {length}\r\nconnection: close\r\n\r\n{body}"
                );
                stream.write_all(response.as_bytes()).await.unwrap();
            }
        });
        Self { url, calls }
    }

    /// The calls since this was last asked.
    pub fn calls(&self) -> Vec<Call> {
        std::mem::take(&mut self.calls.lock().unwrap())
    }
}

async fn read_call(stream: &mut BufReader<TcpStream>) -> Call {
    let mut headers = BTreeMap::new();
    let mut line = String::new();
    while stream.read_line(&mut line).await.unwrap() > 2 {
        if let Some((name, value)) = line.trim_end().split_once(": ") {
            headers.insert(name.to_ascii_lowercase(), value.to_owned());
        }
        line.clear();
    }
    let header = |name| headers.get(name).map_or("", String::as_str);
    let mut body = vec![0; header("content-length").parse().unwrap_or(0)];
    stream.read_exact(&mut body).await.unwrap();
    // AWS4-HMAC-SHA256 Credential=KEY/DATE/REGION/…
    let scope = |index| header("authorization").split(['=', '/']).nth(index);
    Call {
        key: scope(1).unwrap_or_default().to_owned(),
        region: scope(3).unwrap_or_default().to_owned(),
        params: url::form_urlencoded::parse(&body).into_owned().collect(),
        headers,
    }
}

fn answer(call: &Call) -> (u16, String) {
    let action = call.params.get("Action").map_or("", String::as_str);
    let role = call.params.get("RoleArn");
    let name = role
        .and_then(|arn| arn.rsplit('/').next())
        .unwrap_or(&call.key);
    let error = |status, code| {
        let error = format!("<Error><Code>{code}</Code><Message>no</Message></Error>");
        (status, format!("<ErrorResponse>{error}</ErrorResponse>"))
    };
    let result = match (action, name) {
        (_, "denied") => return error(403, "AccessDenied"),
        (_, "throttled") => return error(400, "Throttling"),
        ("GetCallerIdentity", _) => {
            let partition = match call.region.as_str() {
                "us-gov-west-1" => "aws-us-gov",
                "cn-north-1" => "aws-cn",
                _ => "aws",
            };
            format!(
                "<Account>{ACCOUNT}</Account><Arn>arn:{partition}:iam::{ACCOUNT}:user/{name}</Arn>"
            )
        }
        ("AssumeRole" | "AssumeRoleWithWebIdentity", _) => format!(
            "<Credentials><AccessKeyId>{name}</AccessKeyId><SessionToken>t</SessionToken>\
             <SecretAccessKey>hunter2</SecretAccessKey>\
             <Expiration>2200-01-01T00:00:00Z</Expiration></Credentials>"
        ),
        _ => return error(503, "Throttling"),
    };
    let result = format!("<{action}Result>{result}</{action}Result>");
    (
        200,
        format!("<{action}Response>{result}</{action}Response>"),
    )
}
