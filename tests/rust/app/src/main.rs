use std::hint::black_box;
use std::task::{Context, Waker};

use shapes::*;

const VOLUME: u32 = cube(3) + seven();

fn unused_at_run_time() {
    println!("never"); // dead
}

fn folded(flag: bool) -> u32 {
    let known = if flag { Some(3) } else { None }; // live
    let copy = known;
    match copy {
        Some(value) => value, // ran
        None => {
            println!("none"); // dead
            0
        }
    }
}

#[cfg(feature = "packages")]
fn packages() {
    println!("{}", native::clamp(black_box(5)));
    let text = "On 2024-05-17, Ada <ada@example.org> wrote:\n  HELLO   world";
    for pattern in [r"(?<y>\d{4})-(\d\d)", r"(?i)\bhel+o\s+", r"[a-z]+@[^>]*?\.(org|com)", "a{2", "(?m)^ +"] {
        match regex_lite::Regex::new(pattern) {
            Ok(regex) => println!("{} {:?}", regex.replace_all(text, "[$0]"), regex.captures(text)),
            Err(error) => println!("{error}"),
        }
    }
}

fn main() {
    let never = black_box(false);
    let shapes = black_box([Shape::Dot, Shape::Square(2)]);
    println!("{} {VOLUME}", shapes.iter().map(area).sum::<u32>());
    println!("{} {} {}", tiny(2), doubled(black_box(4)), folded(!never));
    println!("{} {}", describe(1u8), describe(1u32));
    println!("{:?} {}", sum("1", "x"), Meters(1).0);
    println!("{}", Box::new(Shape::Dot).name());
    black_box(letter(black_box('7')));
    whisper(never);
    shout!(!never);
    let called = |value: u32| {
        println!("called with {value}"); // live
    };
    let idle = |value: u32| { // ran
        println!("idle with {value}"); // dead
    };
    called(1);
    if never {
        idle(1); // dead
        unused_at_run_time(); // dead
        println!("{} {} {}", describe(1u64), cube(black_box(2)), seven());
        black_box([1].map(Meters));
    }
    let mut future = Box::pin(steps(black_box(1)));
    for _ in 0..2 {
        assert!(future.as_mut().poll(&mut Context::from_waker(Waker::noop())).is_pending());
    }
    drop(future);
    #[cfg(feature = "packages")]
    packages();
    println!("{}", std::panic::catch_unwind(|| fail(&[1], black_box(4))).is_err());
}
