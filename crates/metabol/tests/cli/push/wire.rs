//! What `push` and `register` send, and to whom.

use std::fs;

use metabol_image::Image;

use super::device::{Device, TOKEN};
use super::mock::{Mock, refusal, reply, stored};
use super::start;
use crate::support::{METABOL, Project, repository};

fn holds(bytes: &[u8], part: &[u8]) -> bool {
    bytes.windows(part.len()).any(|window| window == part)
}

#[test]
fn nothing_about_the_machine_or_its_user_is_on_the_wire() {
    let (mock, device) = start();
    device.project.sh("SECRET=private-value ./app private-argument");
    device.project.sh(&device.push("--label 'a b&c'"));
    let [request] = &mock.take()[..] else { panic!("one upload") };

    assert_eq!(request.head[0], "POST /v1/evidence?label=a%20b%26c HTTP/1.1");
    let mut headers = request.head[1..].to_vec();
    headers.retain(|header| !header.starts_with("content-length: "));
    headers.sort();
    let expected = [
        "accept-encoding: gzip",
        "accept: */*",
        &format!("authorization: Bearer {TOKEN}"),
        "content-encoding: gzip",
        "content-type: application/octet-stream",
        &format!("host: {}", mock.url.trim_start_matches("http://")),
        concat!("user-agent: metabol/", env!("CARGO_PKG_VERSION")),
    ];
    assert_eq!(headers, expected);

    // A ledger has no field for text, so a body that it reproduces hides none.
    assert_eq!(request.ledger().pack(), request.body);
    let mut host_hash = None;
    metabol_evidence::for_each_part(&device.live_files(), |part| host_hash = part.host);
    assert!(!holds(&request.body, &host_hash.unwrap().to_le_bytes()));
    let facts = device.project.sh("uname -n; id -un; pwd; echo private; echo evidence");
    for fact in facts.lines().filter(|fact| fact.len() > 3) {
        assert!(!holds(&request.body, fact.as_bytes()), "{fact}");
    }
}

#[test]
fn answers_that_are_not_the_collectors_keep_the_evidence_and_the_token() {
    let (mock, device) = start();
    let elsewhere = Mock::start();
    device.project.sh("./app");
    for (answer, advice) in [
        (reply(307, &format!("location: {}/\r\n", elsewhere.url), ""), "give the final address"),
        (reply(200, "content-type: text/html\r\n", "<p>Log in"), "not as a metabol collector"),
        (reply(400, "", "The plain request was sent to a TLS port"), "not as a metabol collector"),
        (refusal(401, &format!("{TOKEN} is \x1b[1mwrong")), "the token in METABOL_UPLOAD_TOKEN"),
    ] {
        mock.answer(move |_| answer.clone());
        let error = device.project.error(&device.push(""));
        assert!(error.contains(advice), "{error}");
        assert!(!error.contains(TOKEN) && !error.contains('\x1b'), "{error}");
        assert_eq!((mock.take().len(), device.spooled("waiting")), (1, 1));
    }
    assert!(elsewhere.take().is_empty());
}

#[test]
fn mistakes_in_the_command_are_explained_before_anything_is_sent() {
    let (mock, project) = (Mock::start(), Project::new(&[]));
    let (url, address) = (&mock.url, mock.url.trim_start_matches("http://"));
    for (token, arguments, advice) in [
        ("", format!("--server {url}"), "set METABOL_UPLOAD_TOKEN or METABOL_TOKEN"),
        ("hunter2é", format!("--server {url}"), "copy it again"),
        ("hunter2", format!("--server {address}"), "must start with https://"),
        ("hunter2", format!("--server http://me:hunter2@{address}"), "no user or password"),
        ("hunter2", format!("--server {url} missing"), "cannot read missing"),
        ("hunter2", format!("--server {url} --interval 0s"), "a number and a unit"),
        ("hunter2", format!("--server {url} --interval 10"), "a number and a unit"),
    ] {
        let outcome = project.try_sh(&format!(
            "METABOL_UPLOAD_TOKEN= METABOL_TOKEN={token} metabol push . --spool spool {arguments}"
        ));
        assert_ne!(outcome.status, Some(0));
        assert!(outcome.stderr.contains(advice), "{outcome:?}");
        assert!(!outcome.stderr.contains("hunter2"), "{outcome:?}");
    }
    assert!(mock.take().is_empty());
}

#[test]
fn https_needs_a_certificate_that_is_trusted() {
    let mut device = Device::new("");
    device.project.write("tls.py", include_str!("tls.py"));
    device.project.sh("./app; for name in other cert; do
            openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=$name \
                -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:false \
                -keyout key.pem -out $name.pem
        done");
    let mut server = device.spawn("exec python3 tls.py");
    device.server = format!("https://127.0.0.1:{}", server.read_line());
    let trusting = |file| format!("export SSL_CERT_FILE={file}; {}", device.push(""));
    let error = device.project.error(&trusting("other.pem"));
    assert!(error.contains("no secure connection") && error.contains("SSL_CERT_FILE"), "{error}");
    assert_eq!(device.spooled("waiting"), 1);
    device.project.sh(&trusting("cert.pem"));
    assert_eq!(device.spooled("waiting"), 0);
}

#[test]
fn register_sends_all_of_a_release_or_nothing() {
    let (mock, device) = start();
    let (project, url) = (&device.project, &mock.url);
    let register = |binaries| {
        format!("METABOL_TOKEN={TOKEN} metabol register {binaries} --release 1.0+é --server {url}")
    };
    project.sh("clang-22 app.c -o plain; mkdir bin; cp app 'bin/my app'");
    assert!(
        project.error(&register("app plain")).contains("plain: the binary is not instrumented")
    );
    assert!(mock.take().is_empty());

    let mut answers = [refusal(503, "starting")].into_iter();
    mock.answer(move |_| answers.next().unwrap_or_else(stored));
    let printed = project.sh(&register("\"$PWD/bin/my app\" app"));
    let [_, request] = &mock.take()[..] else { panic!("one retry") };
    let original = Image::open(&project.path("app"), &[]).unwrap();
    let build = original.build;
    assert_eq!(printed, format!("registered my app in release 1.0+é as build {build}\n"));
    let target = format!("/v1/builds/{build}?release=1.0%2B%C3%A9&name=my%20app");
    assert_eq!(request.head[0], format!("PUT {target} HTTP/1.1"));

    let sent = Image::from_bundle(&request.body).unwrap();
    assert_eq!((sent.build, &sent.units), (build, &original.units));
    assert_eq!(sent.frames().unwrap().len(), original.frames().unwrap().len());
    assert!(!sent.function_sizes().is_empty());
    assert_eq!(sent.function_sizes(), original.function_sizes());
    assert!(!holds(&request.body, project.sh("pwd").trim().as_bytes()));
}

#[test]
fn systemd_accepts_the_example_unit() {
    let unit = fs::read_to_string(repository().join("examples/metabol-push.service")).unwrap();
    let unit = unit.replace("/usr/local/bin/metabol", METABOL);
    let project = Project::new(&[("metabol-push.service", &unit)]);
    assert_eq!(project.sh("systemd-analyze verify ./metabol-push.service 2>&1"), "");
}
