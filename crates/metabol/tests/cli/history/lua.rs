//! Three versions of Lua and a few edits as four releases. Each release's own report, which the
//! oracle test holds against llvm-cov, says what ran in it.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use super::{Fleet, function, functions, status};

/// Each runs what the others do not. Only the first two have the 35 days that make code dead.
const RELEASES: [(&str, (u32, u32), &str); 3] = [
    ("5.3.6", (100, 61), "print(os.time(), math.sqrt(2), ('a'):upper(), pcall(error))"),
    ("5.4.9", (60, 21), "print(math.deg(1), table.concat({1}), utf8.char(233), ('ab'):reverse())"),
    ("5.5.1", (20, 2), "print(coroutine.wrap(function() return ('%5d'):format(1) end)())"),
];
const SHIFT: u64 = 3;
const EDITS: &str = r"
    cp -r 5.4.9 edited; cd edited
    sed -i '1i\\n\n' lstrlib.c
    sed -i 's/l_mathop(180.0)/l_mathop(181.0)/' lmathlib.c
    sed -i 's/\btconcat\b/tjoin/; s/\btremove\b/tdrop/' ltablib.c
    mkdir text; mv lutf8lib.c text
    $CC -O0 -I. -c lstrlib.c lmathlib.c ltablib.c text/lutf8lib.c";
const SHIP: &str = "$CC *.o -lm -o lua; metabol register lua --release ${PWD##*/} $SERVER";

/// The live blocks of each function's key and body, as a baseline lists them.
type Live = BTreeMap<String, BTreeSet<usize>>;

#[test]
fn evidence_carries_exactly_where_the_code_is_the_same() {
    let lua = metabol_workloads::load("lua").unwrap();
    let package = lua.sources[0].ancestors().nth(2).unwrap().display();
    let main = lua.sources.last().unwrap().display();
    let fleet = Fleet::new(&[("empty.lua", "")]);
    for (host, (version, days, script)) in (1..).zip(RELEASES) {
        fleet.project.write("script.lua", script);
        fleet.sh(&format!(
            "cp -r '{package}/lua-{version}' {version}; cd {version}; cp '{main}' .; touch metabol.toml
             ls *.c | xargs -P2 -n1 $CC -O0 -c; {SHIP}"
        ));
        fleet.run(&format!("{version}/lua script.lua"), host, days, "production");
    }
    check_versions(&fleet);
    fleet.sh(&format!("{EDITS}; {SHIP}"));
    fleet.run("edited/lua empty.lua", 4, (1, 1), "production");
    check_edits(&fleet);
}

fn check_versions(fleet: &Fleet) {
    let own = RELEASES.map(|(version, ..)| live(fleet, &format!("{version}/lua --evidence runs")));
    let mut carried = 0;
    for (at, (version, ..)) in RELEASES.iter().enumerate() {
        let found = live(fleet, &format!("{version}/lua $SERVER --min-days 1"));
        for (body, blocks) in &own[at] {
            let expected = own.iter().filter_map(|it| it.get(body)).flatten().copied().collect();
            // Code that ran only before an edit is neither live nor idle, so it has no entry.
            assert_eq!(found.get(body).cloned().unwrap_or_default(), expected, "{version}: {body}");
            carried += usize::from(*blocks != expected);
        }
    }
    assert!(carried > 50, "{carried}");

    let own_reports = RELEASES.map(|it| fleet.json(&format!("{}/lua --evidence runs", it.0)));
    let ran = own_reports.iter().flat_map(by_name).filter(|(_, it)| it["verdict"] == "live");
    let ran: BTreeSet<_> = ran.map(|(name, _)| name).collect();
    let newest = fleet.json("5.5.1/lua $SERVER --min-days 1");
    for (name, found) in by_name(&newest) {
        assert!(found["verdict"] != "dead" || !ran.contains(&name), "{name:?} ran");
    }
    assert!(functions(&newest).any(|it| status(it) == "ran-before-edit"));

    // By default, only what an older release watched in the same form can be dead.
    let dead = live(fleet, "5.5.1/lua $SERVER");
    let idle = |live: &Live| -> BTreeSet<String> {
        live.iter().filter(|(_, blocks)| blocks.is_empty()).map(|it| it.0.clone()).collect()
    };
    let mut expected = idle(&live(fleet, "5.5.1/lua $SERVER --min-days 1"));
    let all = expected.len();
    expected.retain(|body| own[..2].iter().any(|older| older.contains_key(body)));
    assert_eq!(idle(&dead), expected);
    assert!(expected.len() > 50 && all > expected.len() + 50, "{} of {all}", expected.len());
}

fn check_edits(fleet: &Fleet) {
    let [before, after] = ["5.4.9", "edited"].map(|it| fleet.json(&format!("{it}/lua $SERVER")));
    let [old, new] = [&before, &after].map(by_name);
    let changed =
        new.iter().filter(|(name, it)| old.get(name).map(|old| status(old)) != Some(status(it)));
    let changed: Vec<_> = changed.map(|(name, it)| (name.1, status(it))).collect();
    assert_eq!(changed, ["math_deg", "math_rad", "tdrop", "tjoin"].map(|name| (name, "too-new")));
    let were = ["math_deg", "math_rad", "tremove", "tconcat"];
    assert_eq!(were.map(|name| status(function(&before, name))), ["live", "dead", "dead", "live"]);

    for (file, shift) in [("lstrlib.c", SHIFT), ("lutf8lib.c", 0)] {
        let lines = lines(&before, file, shift);
        assert_eq!(lines, self::lines(&after, file, 0), "{file}");
        assert!(["live", "dead"].iter().all(|status| lines.iter().any(|line| line.1 == *status)));
    }

    let aged = fleet.json("edited/lua $SERVER --min-days 1");
    let edited = ["math_deg", "math_rad"].map(|name| status(function(&aged, name)));
    assert_eq!(edited, ["ran-before-edit", "dead"]);
}

fn live(fleet: &Fleet, arguments: &str) -> Live {
    let baseline = fleet.sh(&format!("metabol baseline --max-expired 0 {arguments}"));
    let entry = |line: &str| {
        let words: Vec<&str> = line.split(' ').collect();
        (words[..2].join(" "), words[3].match_indices('x').map(|(block, _)| block).collect())
    };
    baseline.lines().skip(1).map(entry).collect()
}

fn files(report: &Value) -> impl Iterator<Item = (&str, &Value)> {
    let files = report["files"].as_array().unwrap().iter();
    files.map(|file| (file["path"].as_str().unwrap().rsplit('/').next().unwrap(), file))
}

/// Each function by the name of its file and its own.
fn by_name(report: &Value) -> BTreeMap<(&str, &str), &Value> {
    let all = files(report).flat_map(|(name, file)| {
        let functions = file["functions"].as_array().unwrap().iter();
        functions.map(move |it| ((name, it["name"].as_str().unwrap()), it))
    });
    all.collect()
}

fn lines<'a>(report: &'a Value, name: &str, shift: u64) -> Vec<(u64, &'a str, &'a Value)> {
    let (_, file) = files(report).find(|file| file.0 == name).unwrap();
    let lines = file["lines"].as_array().unwrap().iter();
    lines.map(|it| (it["line"].as_u64().unwrap() + shift, status(it), &it["history"])).collect()
}
