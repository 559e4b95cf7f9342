//! Values on their way into statements and out of rows.

use metabol_map::Day;

use crate::{Result, StoreError};

macro_rules! params {
    ($($value:expr),* $(,)?) => { &[$($crate::sql::Param::from($value)),*] };
}
pub(crate) use params;

#[derive(Clone, Copy)]
pub enum Param<'a> {
    Number(i64),
    Text(&'a str),
    Bytes(&'a [u8]),
}

/// Numbers stop at the largest that SQL has.
impl From<u64> for Param<'_> {
    fn from(number: u64) -> Self {
        Param::Number(number.try_into().unwrap_or(i64::MAX))
    }
}

impl From<Day> for Param<'_> {
    fn from(day: Day) -> Self {
        Param::Number(day.0.into())
    }
}

impl<'a> From<&'a str> for Param<'a> {
    fn from(text: &'a str) -> Self {
        Param::Text(text)
    }
}

impl<'a> From<&'a [u8]> for Param<'a> {
    fn from(bytes: &'a [u8]) -> Self {
        Param::Bytes(bytes)
    }
}

pub enum Value {
    Number(i64),
    Text(String),
    Bytes(Vec<u8>),
}

pub struct Row(pub(super) std::vec::IntoIter<Value>);

impl Row {
    /// The next column.
    pub fn take<T: Column>(&mut self) -> Result<T> {
        self.0.next().and_then(T::read).ok_or(StoreError::Damaged)
    }
}

pub trait Column: Sized {
    fn read(value: Value) -> Option<Self>;
}

impl Column for u64 {
    fn read(value: Value) -> Option<Self> {
        if let Value::Number(number) = value { number.try_into().ok() } else { None }
    }
}

impl Column for Day {
    fn read(value: Value) -> Option<Self> {
        u64::read(value)?.try_into().ok().map(Day)
    }
}

impl Column for String {
    fn read(value: Value) -> Option<Self> {
        if let Value::Text(text) = value { Some(text) } else { None }
    }
}

impl Column for Vec<u8> {
    fn read(value: Value) -> Option<Self> {
        if let Value::Bytes(bytes) = value { Some(bytes) } else { None }
    }
}
