//! `metabol push`: what it sends when, and what it keeps.

mod collector;
mod device;
mod mock;
mod wire;

use std::time::Duration;

use metabol_evidence::{Ledger, today};

use self::device::{Device, eventually};
use self::mock::{Mock, Request, refusal, reply, stored};

fn start() -> (Mock, Device) {
    let mock = Mock::start();
    let device = Device::new(&mock.url);
    (mock, device)
}

/// For each upload: how many days ago it starts and ends, and its runs.
fn summary(requests: &[Request]) -> Vec<(u32, u32, u64)> {
    let ago = |day: Option<metabol_map::Day>| today().0 - day.unwrap().0;
    let exposures = requests.iter().map(|request| request.exposure().1);
    exposures.map(|it| (ago(it.first_day), ago(it.last_day), it.runs)).collect()
}

fn merged(requests: &[Request]) -> Ledger {
    let mut all = Ledger::default();
    requests.iter().for_each(|request| all.merge(request.ledger()).unwrap());
    all
}

#[test]
fn only_changes_are_sent_and_each_day_keeps_its_hits() {
    let (mock, device) = start();
    let push = |options| {
        device.project.sh(&device.push(options));
        mock.take()
    };
    device.project.sh("./app argument");
    device.age(3);
    device.project.sh("./app; ./app");
    let sent = push("");
    assert_eq!(summary(&sent), [(3, 3, 1), (0, 0, 2)]);
    assert_eq!(merged(&sent), metabol_evidence::collect(&device.live_files(), None).ledger);
    let units = |request: &Request| request.ledger().evidence().pop_first().unwrap().1.units;
    assert_ne!(units(&sent[0]), units(&sent[1]));

    assert_eq!(summary(&push("")), []);
    device.project.sh("./app");
    assert_eq!(summary(&push("")), [(0, 0, 3)]);
    assert_eq!(summary(&push("--resend")), [(3, 3, 1), (0, 0, 3)]);
    assert_eq!(push("--label staging").len(), 2);
    assert_eq!(device.live_files().len(), 2);
}

#[test]
fn a_long_running_process_is_current_and_so_are_its_last_hits() {
    let (mock, device) = start();
    let mut app = device.spawn("exec ./app");
    app.read_line();
    device.age(5);
    device.project.sh(&device.push("--delete"));
    let while_running = mock.take();
    assert_eq!(summary(&while_running), [(5, 0, 1)]);

    app.send_line();
    app.read_line();
    drop(app);
    device.project.sh(&device.push("--delete"));
    let after_the_end = mock.take();
    assert_eq!(summary(&after_the_end), [(5, 0, 1)]);
    assert_ne!(after_the_end[0].body, while_running[0].body);
    assert_eq!(device.live_files().len(), 1);
}

#[test]
fn the_folders_of_one_host_are_one_device() {
    let (mock, device) = start();
    for folder in ["one", "two"] {
        device.project.sh(&format!("METABOL_DIR=$METABOL_DIR/{folder} ./app"));
        device.project.sh(&format!("({}); rm -r \"$METABOL_DIR\"/*", device.push("")));
    }
    let (_, exposure) = merged(&mock.take()).exposures().next().unwrap();
    assert_eq!((exposure.runs, exposure.hosts), (2, 1));
}

#[test]
fn the_spool_outlives_an_outage_and_the_evidence_folder() {
    let (mock, device) = start();
    device.project.sh("./app");
    device.age(9);
    mock.answer(|_| String::new());
    let error = device.project.error(&device.push("--delete"));
    assert!(error.contains("1 waiting in the spool") && error.contains("no answer"), "{error}");
    assert_eq!((mock.take().len(), device.live_files().len()), (4, 1));

    device.project.sh("rm \"$METABOL_DIR\"/*");
    let mut answers = [reply(429, "retry-after: 1\r\n", "")].into_iter();
    mock.answer(move |_| answers.next().unwrap_or_else(stored));
    device.project.sh(&device.push(""));
    let sent = mock.take();
    assert_eq!(summary(&sent), [(9, 9, 1); 2]);
    assert!(sent[1].time - sent[0].time >= Duration::from_secs(1));
    assert_eq!(device.spooled("waiting"), 0);
}

#[test]
fn what_is_rejected_is_kept_and_the_rest_goes_on() {
    let (mock, device) = start();
    for days in [7, 6, 5, 1] {
        device.project.sh("./app");
        device.age(days);
    }
    device.project.sh("metabol merge \"$METABOL_DIR\"/5-* -o \"$METABOL_DIR/merged\"");
    device.project.sh("echo junk >\"$METABOL_DIR/junk.metabol\"");
    mock.answer(|request| match today().0 - request.exposure().1.last_day.unwrap().0 {
        7 => refusal(422, "wrong build"),
        6 => refusal(500, "this one breaks me"),
        _ => stored(),
    });
    let error = device.project.error(&device.push("--delete"));
    assert!(error.contains("3 sent") && error.contains("junk.metabol"), "{error}");
    assert!(error.contains("/rejected/") && error.contains("wrong build"), "{error}");
    assert_eq!((device.spooled("rejected"), device.spooled("waiting")), (1, 1));

    let left = || device.project.sh("cd \"$METABOL_DIR\"; echo *").replace(".metabol", "");
    mock.take();
    mock.answer(|_| stored());
    device.project.sh(&device.push("--delete"));
    assert_eq!(summary(&mock.take()), [(6, 6, 1)]);
    assert_eq!(left(), "1-old 7-old junk merged\n");
    device.project.sh(&device.push("--delete --resend"));
    assert_eq!((left().as_str(), device.spooled("rejected")), ("1-old junk merged\n", 0));
}

#[test]
fn a_build_that_has_no_room_holds_up_no_other() {
    let (mock, device) = start();
    for days in [3, 2] {
        device.project.sh("./app");
        device.age(days);
    }
    device.project.sh("$CC -O1 app.c -o other; ./other");
    mock.answer(|request| match request.exposure().1.last_day == Some(today()) {
        true => stored(),
        false => reply(429, "retry-after: 600\r\n", ""),
    });
    assert!(device.project.error(&device.push("")).contains("2 waiting in the spool"));
    assert_eq!(summary(&mock.take()), [(3, 3, 1), (0, 0, 1)]);
}

#[test]
fn a_damaged_spool_loses_nothing() {
    let (mock, device) = start();
    device.project.sh("./app");
    for damage in ["rm spool/*/waiting/*", "truncate -s 20 spool/*/waiting/* spool/*/journal"] {
        mock.answer(|_| refusal(401, "who?"));
        device.project.error(&device.push("--resend"));
        device.project.sh(damage);
        mock.take();
        mock.answer(|_| stored());
        device.project.sh(&device.push(""));
        assert_eq!(summary(&mock.take()), [(0, 0, 1)]);
    }
}

#[test]
fn a_spool_in_the_evidence_folder_is_not_evidence() {
    let (mock, device) = start();
    device.project.sh("./app; ln -s \"$METABOL_DIR\" spool");
    mock.answer(|_| refusal(401, "who?"));
    for _ in 0..3 {
        assert!(device.project.error(&device.push("")).contains(" 1 waiting in the spool"));
    }
}

#[test]
fn a_service_rides_out_an_outage_and_a_kill_and_pushes_as_it_stops() {
    let (mock, device) = start();
    let has_sent = |runs| summary(&mock.take()).contains(&(0, 0, runs));
    mock.answer(|_| refusal(503, "away"));
    let service = device.spawn(&device.push("--interval 100ms"));
    device.project.sh("./app");
    eventually(|| has_sent(1));
    drop(service);

    let service = device.spawn(&device.push("--interval 100ms"));
    device.project.sh("./app");
    eventually(|| has_sent(2));
    mock.answer(|_| stored());
    eventually(|| device.spooled("waiting") == 0);
    drop(service);

    device.project.sh("./app");
    mock.answer(|_| refusal(503, "away"));
    let mut service = device.spawn(&device.push("--interval 1d"));
    eventually(|| device.spooled("waiting") == 1);
    device.project.sh("./app");
    mock.answer(|_| stored());
    device.project.sh(&format!("kill -TERM {}", service.0.id()));
    assert!(service.0.wait().unwrap().success());
    assert!(has_sent(4));
}
