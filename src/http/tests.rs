#[path = "../../tests/it/support/server.rs"]
mod server;

use super::*;
use parking_lot::Mutex;
use server::{Response, Seen, Server, response};
use sha2::{Digest, Sha256};
use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::sync::Arc;
use std::time::{Duration, Instant};
use url::Url;

/// A server that remembers its requests.
struct Site(Server, Arc<Mutex<Vec<Seen>>>);

impl Site {
    fn start(handle: impl Fn(&Seen) -> Option<Response> + Send + Sync + 'static) -> Self {
        let log = Arc::new(Mutex::new(Vec::new()));
        let writer = log.clone();
        let server = Server::start(move |seen| {
            writer.lock().push(seen.clone());
            handle(&seen)
        });
        Self(server, log)
    }

    /// Answers with these statuses in turn, and hangs up for a 0.
    fn answering(statuses: &'static [u16]) -> Self {
        Self::start(|seen| match statuses[seen.index.min(statuses.len() - 1)] {
            0 => None,
            status => Some(response(status, &[], "text")),
        })
    }

    fn url(&self, path: &str) -> Url {
        format!("{}{path}", self.0.url()).parse().unwrap()
    }

    fn client(&self, credentials: Credentials) -> Client {
        client(&self.url("/"), credentials)
    }

    fn post(&self, path: &str) -> Request {
        Request::new(Method::POST, self.url(path)).body("text/plain", "data")
    }

    fn headers(&self, name: &str) -> Vec<String> {
        let header = |seen: &Seen| seen.header(name).unwrap_or_default().to_owned();
        self.1.lock().iter().map(header).collect()
    }
}

fn client(origin: &Url, credentials: Credentials) -> Client {
    let options = HttpOptions {
        retries: 3,
        ..HttpOptions::default()
    };
    Client::new(origin, credentials, &options).unwrap()
}

fn password() -> Credentials {
    Credentials::Password {
        user: "ada".into(),
        password: Secret::new("pa\"ss wörd"),
    }
}

fn bearer() -> Credentials {
    Credentials::Bearer(Secret::new("s3cret"))
}

#[test]
fn only_what_is_safe_is_sent_again() {
    // Replies, repeatable, tries, success, may have acted.
    let cases: [(&[u16], _, _, _, _); 9] = [
        (&[0, 503, 408, 200], true, 4, true, false),
        (&[429, 200], false, 2, true, false),
        (&[0, 200], false, 1, false, true),
        (&[503, 200], false, 1, false, true),
        (&[503], true, 4, false, true),
        (&[500], true, 2, false, true),
        (&[400], true, 1, false, false),
        (&[0, 400], true, 2, false, true),
        (&[429], false, 4, false, false),
    ];
    for (statuses, repeatable, tries, success, acted) in cases {
        let site = Site::answering(statuses);
        let mut request = site.post("/");
        request.repeatable = repeatable;
        let outcome = site.client(Credentials::None).send(&request);
        assert_eq!(
            site.headers("content-length"),
            vec!["4"; tries],
            "{statuses:?}"
        );
        assert_eq!(outcome.is_ok(), success, "{statuses:?}");
        assert_eq!(
            outcome.is_err_and(|failure| failure.may_have_acted()),
            acted
        );
    }
}

#[test]
fn the_caller_can_name_more_transient_replies() {
    let site = Site::answering(&[400, 500, 500, 200]);
    let request = (site.post("/").repeatable()).retry_if(|reply| reply.text() == "text");
    assert!(site.client(Credentials::None).send(&request).is_ok());
}

#[test]
fn retry_after_is_honoured() {
    let site = Site::start(|seen| match seen.index {
        0 => Some(response(429, &[("retry-after", "1")], "")),
        _ => Some(response(204, &[], "")),
    });
    let start = Instant::now();
    site.client(bearer()).send(&site.post("/")).unwrap();
    assert!(start.elapsed() >= Duration::from_secs(1));
}

#[test]
fn a_silent_server_times_out() {
    let site = Site::start(|_| {
        std::thread::sleep(Duration::from_secs(30));
        None
    });
    let request = site.post("/").timeout(Duration::from_millis(300));
    let failure = site.client(bearer()).send(&request).unwrap_err();
    assert!(failure.may_have_acted() && failure.is_transient());
    assert!(failure.to_string().contains("--timeout"), "{failure}");
}

#[test]
fn a_request_without_a_body_states_its_length() {
    let site = Site::answering(&[200]);
    let request = Request::new(Method::POST, site.url("/"));
    site.client(bearer()).send(&request).unwrap();
    assert_eq!(site.headers("content-length"), ["0"]);
    assert_eq!(site.headers("authorization"), ["Bearer s3cret"]);
}

#[test]
fn basic_goes_to_a_server_that_does_not_ask_for_digest() {
    let site = Site::answering(&[200]);
    let client = site.client(password());
    client.send(&site.post("/")).unwrap();
    client.send(&site.post("/")).unwrap();
    let basic = "Basic YWRhOnBhInNzIHfDtnJk";
    assert_eq!(site.headers("authorization"), ["", basic, basic]);
}

#[test]
fn digest_reuses_its_nonce_until_that_is_stale() {
    let site = Site::start(|seen| {
        let nonce = if seen.index < 3 { "old" } else { "new" };
        let header = seen.header("authorization").unwrap_or_default();
        let field = |name: &str| {
            let value = header
                .split(&format!(" {name}="))
                .nth(1)
                .unwrap_or_default();
            value
                .split(',')
                .next()
                .unwrap()
                .trim_matches('"')
                .to_owned()
        };
        let hash = |text: String| -> String {
            Sha256::digest(text)
                .iter()
                .map(|byte| format!("{byte:02x}"))
                .collect()
        };
        let expected = hash(format!(
            "{}:{nonce}:{}:{}:auth:{}",
            hash("ada:r:pa\"ss wörd".into()),
            field("nc"),
            field("cnonce"),
            hash(format!("POST:{}", seen.path_and_query))
        ));
        let challenge = format!(
            r#"Basic realm="r", Digest realm="r", nonce="{nonce}", qop="auth", algorithm=SHA-256"#
        );
        let status = if field("response") == expected {
            200
        } else {
            401
        };
        Some(response(status, &[("www-authenticate", &challenge)], ""))
    });
    let client = site.client(password());
    for _ in 0..3 {
        client.send(&site.post("/store?graph=a%20b")).unwrap();
    }
    let sent = site.headers("authorization");
    assert_eq!(sent.len(), 5);
    assert!(sent[1..].iter().all(|header| header.starts_with("Digest ")));
}

#[test]
fn credentials_stay_with_their_origin() {
    let other = Site::answering(&[200]);
    let target = other.url("/file").to_string();
    let site = Site::start(move |seen| {
        let target = if seen.path() == "/" { "/next" } else { &target };
        Some(response(302, &[("location", target)], ""))
    });
    let client = site.client(bearer());
    let request = Request::new(Method::GET, site.url("/")).header("Cookie", "a=b");
    assert_eq!(client.send(&request).unwrap().text(), "text");
    client.send(&other.post("/")).unwrap();
    assert_eq!(site.headers("authorization"), ["Bearer s3cret"; 2]);
    assert_eq!(other.headers("authorization"), ["", ""]);
    assert_eq!(other.headers("cookie"), ["", ""]);
}

#[test]
fn a_write_keeps_its_method_or_fails() {
    let site = Site::start(|seen| match seen.path()[1..].parse() {
        Ok(status) => Some(response(status, &[("location", "/new?token=abc")], "")),
        Err(_) => Some(response(
            200,
            &[],
            format!("{} {}", seen.method, seen.body.len()),
        )),
    });
    let client = site.client(bearer());
    assert_eq!(client.send(&site.post("/307")).unwrap().text(), "POST 4");
    for path in ["/301", "/302", "/303"] {
        let message = client.send(&site.post(path)).unwrap_err().to_string();
        assert!(message.contains("/new?token=***; use that"), "{message}");
    }
}

#[test]
fn an_echoed_secret_is_hidden() {
    let site = Site::start(|seen| {
        let echo = format!("{seen:?} {:?} pa\"ss wörd t/k", "pa\"ss wörd");
        Some(response(403, &[], echo))
    });
    for credentials in [password(), bearer()] {
        let is_password = matches!(credentials, Credentials::Password { .. });
        let request = site.post("/?access-token=t%2Fk&graph=g");
        let failure = site.client(credentials).send(&request).unwrap_err();
        let text = format!("{failure} {failure:?}");
        assert!(
            text.contains("?access-token=***&graph=g failed: 403"),
            "{text}"
        );
        for secret in ["s3cret", "YWRh", "t%2Fk", "t/k"] {
            assert!(!text.contains(secret), "{text}");
        }
        assert!(!is_password || !text.contains("wörd"), "{text}");
    }
}

#[test]
fn an_address_with_a_password_is_refused_unseen() {
    for address in [
        "http://ada:s3cret@127.0.0.1/",
        "http://s3cret@127.0.0.1/",
        "ada:s3cret@host",
    ] {
        let message = parse_url(address).unwrap_err().to_string();
        assert!(!message.contains("s3cret"), "{message}");
    }
}

/// Writes each of these replies as it stands, on a connection of its own.
fn raw_server(replies: Vec<String>) -> Url {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}/", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        for (reply, stream) in replies.iter().zip(listener.incoming()) {
            let mut stream = stream.unwrap();
            (BufReader::new(&stream).lines()).find(|line| line.as_ref().unwrap().is_empty());
            stream.write_all(reply.as_bytes()).unwrap();
        }
    });
    url.parse().unwrap()
}

#[test]
fn a_download_resumes_only_on_the_same_bytes() {
    let cut = "HTTP/1.1 200 OK\r\nETag: \"a\"\r\nContent-Length: 6\r\n\r\nabc";
    for (status, tag, range, resumes) in [
        (206, "a", "3-5/6", true),
        (206, "b", "3-5/6", false),
        (206, "a", "2-4/6", false),
        (200, "a", "3-5/6", false),
    ] {
        let rest = format!(
            "HTTP/1.1 {status} OK\r\nETag: \"{tag}\"\r\nContent-Range: bytes {range}\r\n\
             Content-Length: 3\r\n\r\ndef"
        );
        let url = raw_server(vec![cut.into(), rest]);
        let request = Request::new(Method::GET, url.clone());
        let mut stream = client(&url, bearer()).open(&request).unwrap();
        let mut text = String::new();
        assert_eq!(stream.read_to_string(&mut text).is_ok(), resumes);
        assert_eq!(text, if resumes { "abcdef" } else { "abc" });
    }
}

#[test]
fn tls_trusts_a_named_authority_and_no_stranger() {
    let identity = rcgen::generate_simple_self_signed(["127.0.0.1".to_owned()]).unwrap();
    let mut pem = tempfile::NamedTempFile::new().unwrap();
    pem.write_all(identity.cert.pem().as_bytes()).unwrap();
    let provider = Arc::new(rustls::crypto::aws_lc_rs::default_provider());
    let config = rustls::ServerConfig::builder_with_provider(provider)
        .with_safe_default_protocol_versions()
        .unwrap()
        .with_no_client_auth()
        .with_single_cert(
            vec![identity.cert.der().clone()],
            identity.signing_key.into(),
        );
    let config = Arc::new(config.unwrap());
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url: Url = format!("https://{}/", listener.local_addr().unwrap())
        .parse()
        .unwrap();
    std::thread::spawn(move || {
        for stream in listener.incoming() {
            let connection = rustls::ServerConnection::new(config.clone()).unwrap();
            let mut tls = rustls::StreamOwned::new(connection, stream.unwrap());
            if tls.read(&mut [0; 4096]).is_ok() {
                tls.write_all(b"HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\nok")
                    .unwrap();
            }
        }
    });
    let request = Request::new(Method::GET, url.clone()).repeatable();
    let failure = client(&url, bearer()).send(&request).unwrap_err();
    assert!(failure.to_string().contains("--ca-cert"), "{failure}");
    assert!(!failure.is_transient());
    let options = HttpOptions {
        ca_cert: Some(pem.path().into()),
        ..HttpOptions::default()
    };
    let client = Client::new(&url, bearer(), &options).unwrap();
    assert_eq!(client.send(&request).unwrap().text(), "ok");
}
