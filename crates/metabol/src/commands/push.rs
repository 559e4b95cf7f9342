//! `metabol push`: this machine's evidence goes to a collector.

use std::path::PathBuf;
use std::sync::mpsc::{self, Receiver};
use std::time::Duration;
use std::{env, fs, io, process, thread};

use anyhow::{Context, ensure};
use clap::builder::NonEmptyStringValueParser;
use metabol_client::Client;
use metabol_push::{Options, Pusher, Tally};
use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::iterator::Signals;

use crate::output;

/// Docker kills a process ten seconds after it asks it to stop.
const GRACE: Duration = Duration::from_secs(8);

/// Send this machine's evidence to a collector
///
/// The token comes from $METABOL_UPLOAD_TOKEN, or else $METABOL_TOKEN.
#[derive(clap::Args)]
pub struct Args {
    /// Evidence folders or files [default: $METABOL_DIR and every default folder that can be read]
    evidence: Vec<PathBuf>,
    /// The collector's address
    #[arg(long, value_name = "URL")]
    server: String,
    /// What kind of use this is, such as production, staging or tests
    #[arg(long, value_name = "NAME", value_parser = NonEmptyStringValueParser::new())]
    label: Option<String>,
    /// Keep running, and push this often: 30s, 10m, 1h, 1d
    #[arg(long, value_name = "DURATION", value_parser = parse_interval)]
    interval: Option<Duration>,
    /// Where evidence waits for the collector [default: ~/.local/state/metabol/spool]
    #[arg(long, value_name = "FOLDER", env = "METABOL_SPOOL")]
    spool: Option<PathBuf>,
    /// Delete the runtime's files that the collector has, once they are two days out of use
    #[arg(long)]
    delete: bool,
    /// Send everything again, even what was acknowledged or rejected. It still counts once
    #[arg(long)]
    resend: bool,
}

pub fn run(args: Args) -> anyhow::Result<()> {
    let Args { evidence, server, label, interval, spool, delete, resend } = args;
    let client = Client::for_uploads(&server)?;
    let server = client.server().to_owned();
    // A service may start before the first run has made its folder.
    for path in evidence.iter().filter(|_| interval.is_none()) {
        fs::metadata(path).with_context(|| format!("cannot read {}", path.display()))?;
    }
    let spool = spool.or_else(default_spool).context("no home folder; name one with --spool")?;
    let warn = |warning: &str| output::note("warning", warning);
    let mut pusher = Pusher::new(client, Options { evidence, label, spool, delete }, &warn);
    if resend {
        pusher.start_over()?;
    }
    let pushed = match interval {
        Some(interval) => pusher.push_every(interval, &stop_signal()?),
        None => pusher.push_once(),
    };

    let Tally { found, sent, rejected, waiting, deleted } = pusher.tally;
    if pushed.is_ok() && found + sent == 0 {
        let places: Vec<_> = pusher.places().iter().map(|it| it.display().to_string()).collect();
        warn(&format!("no evidence in {}", places.join(", ")));
    }
    let others = [(rejected, "set aside"), (waiting, "waiting in the spool"), (deleted, "deleted")];
    let others = others.iter().filter(|(count, _)| *count > 0);
    let others: String = others.map(|(count, state)| format!(", {count} {state}")).collect();
    output::note("push", format!("{sent} sent to {server}{others}"));
    pushed?;
    ensure!(
        rejected == 0 || interval.is_some(),
        "some evidence was set aside; when the cause is mended, push with --resend"
    );
    Ok(())
}

fn default_spool() -> Option<PathBuf> {
    let named = env::var_os("XDG_STATE_HOME").map(PathBuf::from).filter(|it| it.is_absolute());
    let state = named.or_else(|| Some(env::home_dir()?.join(".local/state")))?;
    Some(state.join("metabol/spool"))
}

/// Gets a message on SIGTERM or SIGINT. The process ends after [`GRACE`] even if the collector hangs,
/// which the spool survives.
fn stop_signal() -> io::Result<Receiver<()>> {
    let mut signals = Signals::new([SIGTERM, SIGINT])?;
    let (sender, receiver) = mpsc::channel();
    thread::spawn(move || {
        signals.forever().next();
        let _ = sender.send(());
        thread::sleep(GRACE);
        output::note("warning", "stopped before all was sent; the next push sends the rest");
        process::exit(0);
    });
    Ok(receiver)
}

fn parse_interval(text: &str) -> Result<Duration, &'static str> {
    let allowed = Duration::from_millis(100)..=Duration::from_secs(30 * 86_400);
    let span = text.parse::<jiff::Span>();
    let length = span.and_then(|span| span.to_duration(jiff::SpanRelativeTo::days_are_24_hours()));
    let length = length.and_then(Duration::try_from).ok().filter(|it| allowed.contains(it));
    length.ok_or("give a number and a unit, such as 30s, 10m or 1h, from 100ms to 30d")
}
