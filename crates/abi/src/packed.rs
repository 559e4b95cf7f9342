//! The packed file: a snapshot, or the result of a merge.
//!
//! [`MAGIC`], [`VERSION`], records, then the [`hash`] of all that. A record is a tag and the fields
//! that its method of [`Writer`] takes. Ids and the hash are eight bytes, little endian; other
//! numbers are LEB128.

use crate::hash;
use crate::unit::CELL_SEEN;

pub const MAGIC: [u8; 8] = *b"MTBLpack";
pub const VERSION: u64 = 1;

pub const TAG_BUILD: u64 = 1;
pub const TAG_SOURCE: u64 = 2;
pub const TAG_UNIT: u64 = 3;

/// The state of one live file. A later state of the same file replaces it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Source {
    pub id: u64,
    pub device: u64,
    pub first_day: u32,
    pub last_day: u32,
    pub runs: u64,
}

/// Where a [`Writer`] puts its bytes.
pub trait Output {
    fn push(&mut self, byte: u8);
    fn written(&self) -> &[u8];
}

pub struct Writer<O>(O);

impl<O: Output> Writer<O> {
    pub fn new(output: O) -> Self {
        let mut writer = Writer(output);
        writer.bytes(&MAGIC);
        writer.number(VERSION);
        writer
    }

    /// Starts the records of a build.
    pub fn build(&mut self, id: &[u8; 16]) {
        self.number(TAG_BUILD);
        self.bytes(id);
    }

    /// The counts of later units belong to this source.
    pub fn source(&mut self, source: &Source) {
        self.number(TAG_SOURCE);
        self.bytes(&source.id.to_le_bytes());
        self.bytes(&source.device.to_le_bytes());
        self.number(source.first_day.into());
        self.number(source.last_day.into());
        self.number(source.runs);
    }

    /// Each eight probes become a byte with a bit for each that was hit. Unless the cells are
    /// flags, the values of those probes follow the byte. `cell` is asked once for each probe, in
    /// order, and gives `None` for one that was not hit.
    pub fn unit(
        &mut self,
        id: u64,
        cell_kind: u16,
        probes: u32,
        mut cell: impl FnMut(usize) -> Option<u64>,
    ) {
        self.number(TAG_UNIT);
        self.bytes(&id.to_le_bytes());
        self.number(cell_kind.into());
        self.number(probes.into());
        for group in 0..(probes as usize).div_ceil(8) {
            let mut mask = 0;
            let mut values = [0; 8];
            for (bit, value) in values.iter_mut().enumerate().take(probes as usize - group * 8) {
                if let Some(found) = cell(group * 8 + bit) {
                    mask |= 1 << bit;
                    *value = found;
                }
            }
            self.0.push(mask);
            for (bit, &value) in values.iter().enumerate() {
                if cell_kind != CELL_SEEN && mask & 1 << bit != 0 {
                    self.number(value);
                }
            }
        }
    }

    pub fn finish(mut self) -> O {
        self.bytes(&hash(self.0.written()).to_le_bytes());
        self.0
    }

    fn bytes(&mut self, bytes: &[u8]) {
        bytes.iter().for_each(|&byte| self.0.push(byte));
    }

    fn number(&mut self, mut value: u64) {
        while value >= 0x80 {
            self.0.push(value as u8 | 0x80);
            value >>= 7;
        }
        self.0.push(value as u8);
    }
}
