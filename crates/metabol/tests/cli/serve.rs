//! `metabol serve`, as a process that clients reach over loopback.

mod api;
mod faults;
#[path = "../../../store/tests/store/place.rs"]
pub mod place;
#[path = "../../../store/tests/store/snapshot.rs"]
mod snapshot;

use std::ffi::OsStr;
use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};

use ureq::http::{Request, Response};

use crate::support::METABOL;

pub const TOKEN: &str = "the-main-token-of-these-tests";

/// A running collector, which is killed when dropped.
pub struct Collector {
    process: Child,
    pub url: String,
    /// What it printed before it listened.
    greeting: String,
    agent: ureq::Agent,
}

impl Collector {
    pub fn command(store: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(METABOL);
        command.args(["serve", "--listen", "127.0.0.1:0", "--store"]).arg(store);
        command.env("METABOL_TOKEN", TOKEN).env_remove("METABOL_UPLOAD_TOKEN");
        command
    }

    pub fn start(command: &mut Command) -> Collector {
        let mut process = command.stdin(Stdio::null()).stdout(Stdio::piped()).spawn().unwrap();
        let mut lines = BufReader::new(process.stdout.take().unwrap()).lines();
        let config = ureq::Agent::config_builder().http_status_as_error(false).proxy(None);
        let (url, greeting) = Default::default();
        let mut collector = Collector { process, url, greeting, agent: config.build().into() };
        while collector.url.is_empty() {
            let line = lines.next().expect("the collector ended").unwrap();
            match line.strip_prefix("Listening on ") {
                Some(url) => collector.url = url.into(),
                None => collector.greeting += &line,
            }
        }
        collector
    }

    /// `request` is a method and a path. There is no response if the connection fails.
    fn send(
        &self,
        request: &str,
        headers: &[(&str, &str)],
        body: &[u8],
    ) -> Option<Response<String>> {
        let (method, path) = request.split_once(' ').unwrap();
        let request = Request::builder().method(method).uri(format!("{}{path}", self.url));
        let request = headers.iter().fold(request, |request, &(name, it)| request.header(name, it));
        let response = match method {
            "POST" | "PUT" => self.agent.run(request.body(body).unwrap()),
            _ => self.agent.run(request.body(()).unwrap()),
        };
        let (head, mut body) = response.ok()?.into_parts();
        Some(Response::from_parts(head, body.read_to_string().ok()?))
    }

    fn send_as(&self, token: &str, request: &str, body: &[u8]) -> Option<Response<String>> {
        self.send(request, &[("authorization", &format!("Bearer {token}"))], body)
    }

    fn status(&self, token: &str, request: &str, body: &[u8]) -> Option<u16> {
        self.send_as(token, request, body).map(|response| response.status().as_u16())
    }

    fn signal(&self, signal: rustix::process::Signal) {
        let id = rustix::process::Pid::from_child(&self.process);
        rustix::process::kill_process(id, signal).unwrap();
    }
}

impl Drop for Collector {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}
