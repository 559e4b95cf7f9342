//! SARIF 2.1.0: a result for each dead function, and for each dead range of lines in another.
//!
//! Readers lay results over the file on disk, so a file that has changed gets none.

use std::io::{self, Write};
use std::path::Path;

use metabol_sources::State;
use metabol_verdict::{Definition, Place, Status};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_encode};
use serde_json::{Value, json};

use crate::root::relative;
use crate::words::{all_exposure, printable};
use crate::{Report, in_batches};

const SCHEMA: &str =
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";
const ROOT: &str = "SRCROOT";
const RESERVED: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_').remove(b'~');
const DEAD_FUNCTION: &str = "dead-function";
const DEAD_LINES: &str = "dead-lines";

struct Results<'a> {
    report: &'a Report,
    /// For each source, unless it has changed.
    artifacts: Vec<Option<Value>>,
    exposure: String,
}

pub fn write(report: &Report, out: &mut impl Write) -> io::Result<()> {
    let root = report.root();
    let artifacts = report.sources.iter().map(|source| {
        (source.state != State::Changed).then(|| artifact(relative(&source.path, &root)))
    });
    let results =
        Results { report, artifacts: artifacts.collect(), exposure: all_exposure(report) };
    let tool = json!({"driver": {
        "name": "metabol",
        "version": env!("CARGO_PKG_VERSION"),
        "rules": [
            rule(DEAD_FUNCTION, "A function never ran"),
            rule(DEAD_LINES, "Lines of a function never ran"),
        ],
    }});
    let warning = |text: &String| json!({"level": "warning", "message": message(text)});
    let warnings: Vec<Value> = report.warnings.iter().map(warning).collect();
    let invocations =
        json!([{"executionSuccessful": true, "toolExecutionNotifications": warnings}]);
    let bases = json!({ROOT: artifact(&root.join(""))});

    // The results are written as they are made.
    write!(out, r#"{{"$schema":"{SCHEMA}","version":"2.1.0","runs":[{{"tool":{tool},"#)?;
    write!(out, r#""invocations":{invocations},"originalUriBaseIds":{bases},"results":["#)?;
    let all = in_batches(report.verdicts.definitions(), |it| results.of(it)).flatten();
    for (at, result) in all.enumerate() {
        write!(out, "{}\n{result}", if at == 0 { "" } else { "," })?;
    }
    writeln!(out, "]}}]}}")
}

impl Results<'_> {
    fn of(&self, definition: Definition<'_>) -> Vec<String> {
        let symbol = &definition.functions()[0].symbol;
        let result = |rule: &str, first: Place, last: u32| {
            let name = metabol_names::full_name(symbol);
            let subject = if rule == DEAD_FUNCTION { "" } else { "This code in " };
            let mut location =
                json!({"artifactLocation": self.artifacts[first.file as usize].as_ref()?});
            if first.line != 0 {
                location["region"] = json!({"startLine": first.line, "endLine": last});
            }
            let result = json!({
                "ruleId": rule,
                "level": "note",
                "message": message(&format!("{subject}{name} never ran in {}.", self.exposure)),
                "locations": [{
                    "physicalLocation": location,
                    "logicalLocations": [
                        {"kind": "function", "fullyQualifiedName": name, "decoratedName": symbol},
                    ],
                }],
            });
            Some(result.to_string())
        };
        if definition.status() == Status::Dead {
            let place = definition.place();
            return Vec::from_iter(result(DEAD_FUNCTION, place, place.line));
        }
        let ranges = self.report.verdicts.ranges(definition).into_iter();
        let dead = ranges.filter(|range| range.status == Status::Dead);
        dead.filter_map(|range| result(DEAD_LINES, range.first, range.last)).collect()
    }
}

fn rule(id: &str, summary: &str) -> Value {
    let advice =
        "It was watched, in programs that ran, and it never did. Other runs may still need it.";
    json!({
        "id": id,
        "shortDescription": {"text": summary},
        "fullDescription": {"text": advice},
        "help": {"text": advice},
        "defaultConfiguration": {"level": "note"},
    })
}

fn artifact(path: &Path) -> Value {
    let uri = percent_encode(path.as_os_str().as_encoded_bytes(), RESERVED);
    match path.is_absolute() {
        true => json!({"uri": format!("file://{uri}")}),
        false => json!({"uri": uri.to_string(), "uriBaseId": ROOT}),
    }
}

/// In a message, brackets make links and braces make placeholders (sections 3.11.5 and 3.11.6).
fn message(text: &str) -> Value {
    let text = printable(text).replace('\\', r"\\").replace('[', r"\[").replace(']', r"\]");
    json!({"text": text.replace('{', "{{").replace('}', "}}")})
}
