//! A stand-in for the collector, on loopback, that keeps each request as it was on the wire.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::Instant;

use flate2::read::GzDecoder;
use metabol_evidence::{BuildId, Exposure, Ledger};

#[derive(Clone)]
pub struct Request {
    /// The request line and the headers.
    pub head: Vec<String>,
    /// Decompressed.
    pub body: Vec<u8>,
    pub time: Instant,
}

impl Request {
    pub fn ledger(&self) -> Ledger {
        Ledger::unpack(&self.body).unwrap()
    }

    pub fn exposure(&self) -> (BuildId, Exposure) {
        let [only] = self.ledger().exposures().collect::<Vec<_>>()[..] else { panic!("builds") };
        only
    }
}

type Answer = Box<dyn FnMut(&Request) -> String + Send>;

pub struct Mock {
    pub url: String,
    state: Arc<Mutex<(Answer, Vec<Request>)>>,
}

pub fn reply(status: u16, headers: &str, body: &str) -> String {
    let length = body.len();
    format!(
        "HTTP/1.1 {status} X\r\nconnection: close\r\ncontent-length: {length}\r\n{headers}\r\n{body}"
    )
}

pub fn stored() -> String {
    reply(200, "", "{}")
}

pub fn refusal(status: u16, message: &str) -> String {
    reply(status, "", &serde_json::json!({ "error": message }).to_string())
}

impl Mock {
    pub fn start() -> Mock {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let state = Arc::new(Mutex::new((Box::new(|_: &Request| stored()) as Answer, Vec::new())));
        let shared = state.clone();
        thread::spawn(move || {
            for mut stream in listener.incoming().flatten() {
                let Ok(request) = read(&stream) else { continue };
                let (answer, requests) = &mut *shared.lock().unwrap();
                let _ = stream.write_all(answer(&request).as_bytes());
                requests.push(request);
            }
        });
        Mock { url, state }
    }

    /// An empty answer hangs up.
    pub fn answer(&self, answer: impl FnMut(&Request) -> String + Send + 'static) {
        self.state.lock().unwrap().0 = Box::new(answer);
    }

    /// The requests since the last call.
    pub fn take(&self) -> Vec<Request> {
        std::mem::take(&mut self.state.lock().unwrap().1)
    }
}

fn read(stream: &TcpStream) -> io::Result<Request> {
    let mut reader = BufReader::new(stream);
    let lines = (&mut reader).lines().map_while(Result::ok);
    let head: Vec<String> = lines.take_while(|line| !line.is_empty()).collect();
    let length = head.iter().find_map(|line| line.strip_prefix("content-length: ")?.parse().ok());
    let mut body = vec![0; length.ok_or(io::ErrorKind::InvalidData)?];
    reader.read_exact(&mut body)?;
    if head.iter().any(|line| line == "content-encoding: gzip") {
        GzDecoder::new(&std::mem::take(&mut body)[..]).read_to_end(&mut body)?;
    }
    Ok(Request { head, body, time: Instant::now() })
}
