//! Both ways to send evidence, against a real collector.

use std::fs;

use super::device::{Device, Running, TOKEN};
use crate::support::repository;

const MAIN_TOKEN: &str = "the-main-token-of-these-tests";

const POSTING_APP: &str = r#"
#include <stdio.h>
void never(void) { puts("never"); }
void used(void) { fputs("used", stderr); }
int main(int argc, char **argv) {
  argc > 1 ? never() : used();
  size_t size;
  void *snapshot = take_snapshot(&size);
  return !snapshot || fwrite(snapshot, 1, size, stdout) != size;
}
"#;

fn start() -> (Running, Device) {
    let mut device = Device::new("");
    let mut collector = device.spawn(&format!(
        "export METABOL_TOKEN={MAIN_TOKEN} METABOL_UPLOAD_TOKEN={TOKEN}
        exec metabol serve --listen 127.0.0.1:0 --store store.db"
    ));
    device.server = collector.read_line().replace("Listening on ", "");
    (collector, device)
}

#[track_caller]
fn register_and_check(device: &Device, runs: &str, live: &str) {
    let owner = |command: &str| {
        let server = &device.server;
        device
            .project
            .sh(&format!("METABOL_TOKEN={MAIN_TOKEN} metabol {command} --server {server}"))
    };
    owner("register app --release 1");
    let report = |format| owner(&format!("report app --min-days 1 --min-runs 1 --format {format}"));
    let (text, lcov) = (report("text"), report("lcov"));
    assert!(text.contains(runs), "{text}");
    assert!(lcov.contains("FNDA:0,never") && lcov.contains(&format!("FNDA:1,{live}")), "{lcov}");
}

#[test]
fn pushes_that_come_before_the_map_or_twice_count_once() {
    let (_collector, device) = start();
    for (arguments, options) in [("argument", ""), ("", ""), ("", "--resend")] {
        device.project.sh(&format!("./app {arguments}; {}", device.push(options)));
    }
    device.project.sh(&device.push("--resend"));
    register_and_check(&device, "3 runs on 1 host", "with_argument");
}

#[test]
fn an_app_posts_its_snapshot_as_the_manual_says() {
    let manual = fs::read_to_string(repository().join("docs/pushing.md")).unwrap();
    let block = |start| manual.split("```").find(|block| block.starts_with(start)).unwrap();
    let code = |start| block(start).split_once('\n').unwrap().1;
    let (_collector, device) = start();
    device.project.write("app.c", code("c\n").to_owned() + POSTING_APP);
    let (server, post) = (&device.server, code("sh\ncurl"));
    device.project.sh(&format!(
        "export SERVER={server} METABOL_UPLOAD_TOKEN={TOKEN} no_proxy=127.0.0.1
        $CC -Wall -Werror app.c -o app
        for run in 1 2; do ./app >snapshot; {post} {post} done"
    ));
    register_and_check(&device, "2 runs on 1 host", "used");
}
