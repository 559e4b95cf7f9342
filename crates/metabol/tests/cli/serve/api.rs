//! Tokens, limits and bad requests.

use std::io::{Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::os::unix::fs::MetadataExt;

use flate2::Compression;
use metabol_image::Image;
use metabol_store::{Filter, today};
use serde_json::Value;
use ureq::http::Response;

use super::place::{Kind, Place, on_both_stores};
use super::snapshot::{Snapshot, register, totals};
use super::{Collector, TOKEN};
use crate::support::Project;

const UPLOAD: &str = "POST /v1/evidence";

on_both_stores! {
    a_real_program_is_pushed_before_it_is_registered,
    bad_uploads_get_a_clear_4xx_and_store_nothing,
    a_generated_token_is_shown_once_and_apps_only_upload,
}

#[track_caller]
fn assert_refused(response: Option<Response<String>>, status: u16, cause: &str) {
    let response = response.unwrap();
    let body: Value = serde_json::from_str(response.body()).unwrap();
    assert_eq!(response.status(), status, "{body}");
    assert!(body["error"].as_str().unwrap().contains(cause), "{body}");
}

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

fn a_real_program_is_pushed_before_it_is_registered(place: &Place) {
    let collector = Collector::start(&mut Collector::command(&place.location));
    let project = Project::new(&[("app.c", "void unused(void) {}\nint main(void) {}\n")]);
    project.sh(&format!(
        "$CC app.c -o app; ./app; ./app; export METABOL_TOKEN={TOKEN}
        METABOL_UPLOAD_TOKEN=$(metabol token) metabol push $METABOL_DIR --spool spool --server {0}
        metabol register app --release 'v1 β' --server {0}
        metabol register app --release 'v1 β' --server {0}",
        collector.url
    ));
    let image = Image::open(&project.path("app"), &[]).unwrap();
    let days = place.open().days(image.build, &Filter::default()).unwrap();
    let hits = days[0].hits.values().flatten().map(|byte| byte.count_ones());
    assert_eq!((days[0].runs, days[0].hosts.count(), hits.sum::<u32>()), (2, 1, 1));

    let listed = collector.send_as(TOKEN, "GET /v1/builds", b"").unwrap();
    let listed: Vec<Value> = serde_json::from_str(listed.body()).unwrap();
    assert_eq!((listed.len(), listed[0]["release"].as_str()), (1, Some("v1 β")));
    let bundle = image.to_bundle();
    let put =
        |target: &str, body| collector.send_as(TOKEN, &format!("PUT /v1/builds/{target}"), body);
    assert_refused(put("00?release=1&name=a", &bundle), 409, &image.build.to_string());
    assert_refused(put("00?release=1&name=a", &bundle[..50]), 400, "cut short");
    assert_refused(put("00?name=a", &bundle), 400, "release");
    assert_refused(put("00?release=%00&name=a", &bundle), 400, "control characters");
}

fn bad_uploads_get_a_clear_4xx_and_store_nothing(place: &Place) {
    let store = place.open();
    register(&store, today());
    let collector = Collector::start(Collector::command(&place.location).arg("--max-upload=1"));
    let bearer = format!("Bearer {TOKEN}");
    let post = |query: &str, encoding, body: &[u8]| {
        let headers = [("authorization", &*bearer), ("content-encoding", encoding)];
        collector.send(&format!("{UPLOAD}{query}"), &headers, body)
    };
    let mut snapshot = Snapshot::new(1, today());
    let good = snapshot.pack();
    snapshot.units[1].1 += 1;
    assert_refused(post("", "identity", &snapshot.pack()), 409, "not those of build 0707");
    assert_refused(post("", "identity", &good[..good.len() - 1]), 400, "damaged");
    assert_refused(post("", "identity", b""), 400, "not an evidence file");
    assert_refused(post("", "identity", &vec![0; 8 << 20]), 413, "1048576 bytes");
    assert_refused(post("", "gzip", &gzip(&vec![0; 2 << 20])), 413, "1048576 bytes");
    assert_refused(post("", "gzip", &gzip(&good)[..30]), 400, "gzip");
    assert_refused(post("", "br", &good), 415, "gzip");
    assert_refused(post("?label=%3Cb%3E", "identity", &good), 400, "a label is");
    assert_refused(post("?lable=tests", "identity", &good), 400, "lable");
    assert_refused(post("/more", "identity", &good), 404, "no such request");

    let mut stream = TcpStream::connect(&collector.url["http://".len()..]).unwrap();
    let length = good.len() + 1;
    write!(stream, "{UPLOAD} HTTP/1.1\r\nauthorization: {bearer}\r\n").unwrap();
    write!(stream, "content-length: {length}\r\n\r\n").unwrap();
    stream.write_all(&good).and_then(|()| stream.shutdown(Shutdown::Write)).unwrap();
    let mut answer = String::new();
    stream.read_to_string(&mut answer).unwrap();
    assert!(answer.starts_with("HTTP/1.1 400") && answer.contains("cut short"), "{answer}");
    assert_eq!(totals(&store), (0, [].into()));

    assert_eq!(post("", "gzip", &gzip(&good)).unwrap().status(), 200);
    assert_eq!(totals(&store), (1, [1].into()));
    snapshot.build.0[0] = 0;
    snapshot.units[1].1 = 2 << 20;
    assert_eq!(post("", "gzip", &gzip(&snapshot.pack())).unwrap().status(), 200);
}

fn a_generated_token_is_shown_once_and_apps_only_upload(place: &Place) {
    let start = || Collector::start(Collector::command(&place.location).env("METABOL_TOKEN", ""));
    let (first, collector) = (start(), start());
    let main = first.greeting.split_once("METABOL_TOKEN=").unwrap().1;
    assert_eq!(collector.greeting, "");
    let app = metabol_server::upload_token(main);
    let snapshot = Snapshot::new(1, today()).pack();

    let description = collector.send("GET /openapi.json", &[], b"").unwrap();
    let description: Value = serde_json::from_str(description.body()).unwrap();
    for (path, methods) in description["paths"].as_object().unwrap() {
        for (method, operation) in methods.as_object().unwrap() {
            let request = format!("{} {}", method.to_uppercase(), path.replace(['{', '}'], ""));
            let status = |token| collector.status(token, &request, &snapshot).unwrap();
            let expected = match (&*request, operation.get("security")) {
                (UPLOAD, _) => [401, 401, 200],
                (_, None) => [401, 401, 403],
                _ => [200; 3],
            };
            assert_eq!(["", TOKEN, &app].map(status), expected, "{request}");
            let answer = collector.send_as(main, &request, &snapshot).unwrap();
            assert!(
                !["token", "no such request"]
                    .iter()
                    .any(|it| { !answer.status().is_success() && answer.body().contains(it) })
            );
        }
    }
    assert_eq!(collector.status(&app, "GET /", b""), Some(403));
}

#[test]
fn a_browser_may_only_read_and_a_chosen_upload_token_replaces_the_derived_one() {
    let place = Place::new(Kind::Sqlite);
    let mut command = Collector::command(&place.location);
    command.env("METABOL_TOKEN", "pass:word\r\n").env("METABOL_UPLOAD_TOKEN", "for-apps");
    let collector = Collector::start(&mut command);
    let snapshot = Snapshot::new(1, today()).pack();
    let basic = [("authorization", "Basic bWU6cGFzczp3b3Jk")];
    assert_eq!(collector.send("GET /v1/builds", &basic, b"").unwrap().status(), 200);
    let refused = collector.send(UPLOAD, &basic, &snapshot).unwrap();
    assert_eq!(refused.headers()["www-authenticate"], "Basic realm=\"metabol\"");
    assert_eq!(collector.status("for-apps", UPLOAD, &snapshot), Some(200));
    let derived = metabol_server::upload_token("pass:word");
    assert_eq!(collector.status(&derived, UPLOAD, &snapshot), Some(401));
    assert_eq!(std::fs::metadata(&place.location).unwrap().mode() & 0o77, 0);
}

#[test]
fn too_many_requests_and_too_much_unregistered_evidence_get_429() {
    let place = Place::new(Kind::Sqlite);
    let mut command = Collector::command(&place.location);
    let collector = Collector::start(command.args(["--max-rate=1", "--max-pending=0"]));
    let snapshot = Snapshot::new(1, today()).pack();
    assert_refused(collector.send_as(TOKEN, UPLOAD, &snapshot), 429, "is not registered");
    let mut answers = (0..100).flat_map(|_| collector.send("GET /healthz", &[], b""));
    assert_eq!(answers.find(|it| it.status() == 429).unwrap().headers()["retry-after"], "1");
}

#[test]
fn a_collector_that_cannot_start_says_why_and_shows_no_password() {
    let project =
        Project::new(&[("notes.txt", "These notes are no database, and stay as they are.")]);
    let serve = |rest: &str| project.error(&format!("metabol serve --listen 127.0.0.1:0 {rest}"));
    assert!(serve("--store notes.txt").contains("notes.txt: file is not a database"));
    assert!(project.read("notes.txt").starts_with("These notes"));
    assert!(serve("--store missing/store.db").contains("missing/store.db"));
    assert!(serve("--store mysql://host/db").contains("postgres://"));
    let nowhere = project.path("").to_str().unwrap().replace('/', "%2F");
    let error = serve(&format!("--store postgres://me:hunter2@{nowhere}/db"));
    assert!(error.contains("error connecting") && !error.contains("hunter2"), "{error}");
    let same = "METABOL_TOKEN=a METABOL_UPLOAD_TOKEN=a metabol serve --listen 127.0.0.1:0";
    assert!(project.error(same).contains("the upload token is the main token"));
}

#[test]
fn sslmode_require_checks_the_servers_certificate() {
    let (place, project) = (Place::new(Kind::Postgres), Project::new(&[]));
    project.sh(&format!(
        "cd '{}'
        openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test \
            -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE \
            -keyout server.key -out server.crt
        chown --reference=. server.key server.crt",
        place.path("data").display()
    ));
    let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
    place.stop_postgres();
    place.start_postgres(&format!("-h 127.0.0.1 -p {port} -c ssl=on"), &[]);
    let url = format!("postgres://metabol@127.0.0.1:{port}/postgres?sslmode=require");
    let error = project.error(&format!("metabol serve --listen 127.0.0.1:0 --store '{url}'"));
    assert!(error.contains("certificate"), "{error}");
    let trusted = place.path("data/server.crt");
    let collector = Collector::start(Collector::command(url).env("SSL_CERT_FILE", trusted));
    assert_eq!(collector.status(TOKEN, "GET /healthz", b""), Some(200));
}
