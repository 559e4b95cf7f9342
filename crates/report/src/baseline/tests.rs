use metabol_map::FunctionKey;
use metabol_verdict::{Block, Function, Place, Status};

use super::*;

const EXPIRY: Expiry = Expiry { max_age_days: 180, max_percent: 10 };

fn function(number: u64, statuses: &[Status], baseline_day: Option<Day>) -> Function {
    let body = Body {
        key: FunctionKey(number.wrapping_mul(0x9e37_79b9_7f4a_7c15)),
        hash: 1,
        baseline_day,
        blocks: statuses.iter().map(|&status| Block { status, count: 0 }).collect(),
        lines: [].into(),
    };
    Function {
        symbol: number.to_string().into(),
        place: Place { file: 0, line: 1 },
        status: statuses[0],
        count: 0,
        rank: None,
        generated: false,
        bodies: [body].into(),
    }
}

fn planned(functions: Vec<Function>, today: u32) -> Plan {
    plan(&Verdicts { functions, lines: vec![] }, None, Day(today), EXPIRY)
}

#[test]
fn an_entry_is_as_old_as_its_oldest_block() {
    use Status::{Dead, Known, Live};
    let entry = |statuses: &[Status]| {
        planned(vec![function(1, statuses, Some(Day(5)))], 9).rows.pop().map(|row| row.entry)
    };
    assert_eq!(entry(&[Live, Dead]), Some(Entry { day: Day(9), live: vec![true, false] }));
    assert_eq!(entry(&[Live, Known]), Some(Entry { day: Day(5), live: vec![true, true] }));
    assert_eq!(entry(&[Dead, Dead]), Some(Entry { day: Day(9), live: vec![false, false] }));
    assert_eq!(planned(vec![function(1, &[Live], None), function(1, &[Dead], None)], 9).rows, []);
}

#[test]
fn each_release_probes_a_small_share_again_and_in_time_everything() {
    for (gap, releases) in [(7, 26), (30, 11), (1000, 10)] {
        // For each function that the current build skips, its entry's day.
        let mut skipped = vec![Some(Day(0)); 1000];
        let mut probed_again = [false; 1000];
        for release in 1..=releases {
            let functions = skipped.iter().zip(0..).map(|(&day, number)| {
                function(number, &[if day.is_some() { Status::Known } else { Status::Live }], day)
            });
            let Plan { rows, expired } = planned(functions.collect(), release * gap);
            assert!(expired <= 100 && rows.len() + expired == 1000);
            skipped.fill(None);
            rows.iter()
                .for_each(|row| skipped[row.name.parse::<usize>().unwrap()] = Some(row.entry.day));
            probed_again
                .iter_mut()
                .zip(&skipped)
                .for_each(|(probed, day)| *probed |= day.is_none());
        }
        assert!(!probed_again.contains(&false), "every {gap} days");
    }
}
