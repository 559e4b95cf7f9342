//! The web page, in headless Chromium. `browse.py` drives it.

use crate::report::PROGRAM;
use crate::support::{Project, repository};

const MARKUP: &str = "<img src=x onerror=alert(1)>";

#[test]
fn the_page_works_by_keyboard_and_text_stays_text() {
    let filler = "// filler\r\n".repeat(500_000);
    let main = format!("\u{feff}{PROGRAM}/* é\n</script>{MARKUP} */\n{filler}int last;\n");
    let project = Project::new(&[
        (&format!("{MARKUP}/main.c"), &main),
        ("edited.c", "int edited(int n) { return n + 1; }\n"),
    ]);
    project.sh(&format!(
        "$CC */main.c edited.c -o '{MARKUP}.app'; ./*.app; echo '// later' >>edited.c
         metabol report *.app --format html -o report.html"
    ));
    let driver = repository().join("crates/metabol/tests/cli/browse.py");
    // Debian's own Python, as only that has its Selenium.
    project.sh(&format!("/usr/bin/python3 '{}' report.html '{MARKUP}'", driver.display()));
}
