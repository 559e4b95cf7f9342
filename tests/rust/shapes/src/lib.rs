use std::fmt::Debug;
use std::num::ParseIntError;
use std::pin::Pin;
use std::task::{Context, Poll};

#[derive(Clone, Debug, PartialEq)]
pub enum Shape {
    Dot,
    Square(u32),
    Line { length: u32 },
}

pub struct Meters(pub u32); // ran

pub fn area(shape: &Shape) -> u32 {
    match shape {
        Shape::Dot => 0, // ran
        Shape::Square(side) => side * side, // ran
        Shape::Line { length } => {
            println!("a line of {length}"); // dead
            0
        }
    }
}

pub fn tiny(value: u32) -> u32 {
    value ^ 1 // live
}

#[inline(always)]
pub fn doubled(value: u32) -> u32 {
    if value > 1000 {
        println!("large"); // dead
    }
    value << 1 // live
}

/// Each instantiation takes one arm.
pub fn describe<T: Debug>(value: T) -> String {
    if size_of_val(&value) == 1 {
        format!("byte {value:?}") // live
    } else if size_of_val(&value) == 4 {
        format!("word {value:?}") // live
    } else {
        format!("other {value:?}") // dead
    }
}

pub const fn cube(value: u32) -> u32 {
    value * value * value // ran
}

macro_rules! constant {
    ($name:ident) => {
        pub const fn $name() -> u32 {
            7 // ran
        }
    };
}
constant!(seven); // ran

#[macro_export]
macro_rules! shout {
    ($loud:expr) => {
        if $loud {
            $crate::tiny(3); // ran
        }
    };
}

pub fn whisper(loud: bool) {
    shout!(loud); // live
}

pub fn sum(left: &str, right: &str) -> Result<u32, ParseIntError> {
    let left: u32 = left.parse()?; // live
    let right: u32 = right.parse()?; // live
    println!("both parsed"); // dead
    Ok(left + right)
}

pub fn letter(letter: char) -> Option<bool> {
    assert!( // ran
        letter != ' ',
    );
    let digit = letter.to_digit(36).map(|digit| {
        digit + 1
    })?; // ran
    match letter { // ran
        '0'..='9' | 'a'..='z' => Some(digit > 3),
        '<' | '>' => None,
        _ => Some(true),
    }
}

pub struct Guard;

impl Drop for Guard {
    fn drop(&mut self) {
        println!("unwound"); // live if it unwinds
    }
}

pub fn fail(values: &[u32], at: usize) -> u32 {
    let _guard = Guard;
    println!("before"); // live
    let value = values[at]; // live
    println!("after {value}"); // dead
    value // dead
}

pub struct Later(pub bool);

impl Future for Later {
    type Output = ();

    fn poll(mut self: Pin<&mut Self>, _: &mut Context) -> Poll<()> {
        if std::mem::replace(&mut self.0, true) { Poll::Ready(()) } else { Poll::Pending }
    }
}

pub async fn steps(count: u32) -> u32 {
    println!("first"); // live
    Later(false).await; // live
    if count > 9 {
        println!("many"); // dead
    }
    println!("second"); // live
    Later(false).await; // live
    println!("cancelled before this"); // dead
    count
}

pub trait Named {
    fn name(self: Box<Self>) -> &'static str {
        "default" // ran
    }
}

impl Named for Shape {}
