//! Reads live files, as `metabol_abi::live` lays them out. Processes may be writing to them.

use std::fs::{File, TryLockError};
use std::io;
use std::mem::offset_of;
use std::os::unix::fs::FileExt;

use metabol_abi::hash;
use metabol_abi::live::{COUNT_MOVED, Header, MAGIC, MAX_SLOTS, Shape, Slot, VERSION, add_counts};
use metabol_abi::packed::Source;
use metabol_abi::unit::{CELL_COUNT, CELL_ORDER, CELL_SEEN, UNIT_VERSION, UnitEntry, cell_size};
use metabol_map::{Day, UnitId};

use crate::EvidenceError::{Damaged, TooLarge, Truncated, Version};
use crate::ledger::{Build, Unit};
use crate::packed::Fields;
use crate::{BuildId, EvidenceError};

/// The most that is read into memory at once: a packed file, or a live file up to its lanes.
pub const MAX_BYTES: u64 = 4 << 30;

/// A live file whose header is sound.
pub struct LiveFile<'a> {
    file: &'a File,
    shape: Shape,
    source: Source,
}

impl<'a> LiveFile<'a> {
    /// `head` is the start of the file, which has the magic.
    pub fn new(file: &'a File, head: &[u8], size: u64) -> Result<Self, EvidenceError> {
        let mut fields = Fields(&head[MAGIC.len()..]);
        let version = fields.word()?;
        if version != VERSION {
            return Err(Version(version));
        }
        let shape = Shape {
            version,
            build: fields.bytes()?,
            day: fields.word()?,
            host: fields.word()?,
            table_size: fields.word()?,
            table_offset: fields.word()?,
            cells_at: fields.word()?,
            cells_size: fields.word()?,
            slots: fields.word()?,
            check: fields.word()?,
        };
        if shape.check != hash(&head[MAGIC.len()..][..offset_of!(Shape, check)])
            || shape.slots > MAX_SLOTS as u64
            || shape.table_size > shape.cells_at
        {
            return Err(Damaged);
        }
        if shape.cells_at.saturating_add(shape.cells_size) > MAX_BYTES {
            return Err(TooLarge(MAX_BYTES));
        }
        if size < shape.file_size() {
            return Err(Truncated);
        }
        let day = shape.day.try_into().or(Err(Damaged))?;
        let (id, device, runs) = (fields.word()?, fields.word()?, fields.word()?);
        Ok(LiveFile {
            file,
            shape,
            source: Source { id, device, first_day: day, last_day: day, runs },
        })
    }

    pub fn build(&self) -> BuildId {
        BuildId(self.shape.build)
    }

    /// The hash of the name of the host that wrote the file, and the file's device id.
    pub fn host_and_device(&self) -> (u64, u64) {
        (self.shape.host, self.source.device)
    }

    /// `buffer` is only there to be reused from file to file.
    pub fn read(mut self, today: Day, buffer: &mut Vec<u8>) -> Result<Build, EvidenceError> {
        if self.source.last_day < today.0 && self.is_mapped() {
            self.source.last_day = today.0;
        }
        buffer.resize(self.shape.lane_at(0) as usize, 0);
        self.file.read_exact_at(buffer, 0)?;
        let (front, cells) = buffer.split_at(self.shape.cells_at as usize);
        let (table, slots) = front
            .get(size_of::<Header>()..)
            .and_then(|rest| rest.split_at_checked(self.shape.table_size as usize))
            .filter(|(table, _)| hash(table).to_le_bytes() == self.shape.build[8..])
            .ok_or(Damaged)?;
        let lane_counts = self.sum_lanes(slots)?;

        let mut build = Build::default();
        build.add_source(self.source);
        for (index, entry) in table.chunks_exact(size_of::<UnitEntry>()).enumerate() {
            let entry = parse_entry(entry)?;
            let field = index * size_of::<UnitEntry>() + offset_of!(UnitEntry, cells_offset);
            let start = self.shape.table_offset.wrapping_add(field as u64);
            let start = start.wrapping_add_signed(entry.cells_offset) as usize;
            let size = entry.probes as usize * cell_size(entry.cell_kind);
            let cells = cells.get(start..).and_then(|rest| rest.get(..size)).ok_or(Damaged)?;
            let lane_counts = lane_counts.get(start / 8..).unwrap_or_default();
            build.add_unit(UnitId(entry.id), self.unit(&entry, cells, lane_counts))?;
        }
        Ok(build)
    }

    /// Each process that maps the file holds a shared lock on it.
    fn is_mapped(&self) -> bool {
        matches!(self.file.try_lock().map(|()| self.file.unlock()), Err(TryLockError::WouldBlock))
    }

    /// The sum of each word over the lanes, or nothing if no lane was used.
    fn sum_lanes(&self, slots: &[u8]) -> io::Result<Vec<u64>> {
        let (mut sums, mut lane) = (Vec::new(), Vec::new());
        for (slot, fields) in (0..self.shape.slots).zip(slots.chunks_exact(size_of::<Slot>())) {
            if fields[offset_of!(Slot, used)..].iter().any(|&byte| byte != 0) {
                lane.resize(self.shape.cells_size as usize, 0);
                sums.resize(lane.len() / 8, 0);
                self.file.read_exact_at(&mut lane, self.shape.lane_at(slot))?;
                for (sum, count) in sums.iter_mut().zip(words(&lane)) {
                    *sum = add_counts(*sum, count);
                }
            }
        }
        Ok(sums)
    }

    fn unit(&self, entry: &UnitEntry, cells: &[u8], lane_counts: &[u64]) -> Unit {
        let mut unit = Unit::new(entry.cell_kind, entry.probes);
        if entry.cell_kind == CELL_SEEN {
            let (groups, tail) = cells.as_chunks();
            let mut last = [0; 8];
            last[..tail.len()].copy_from_slice(tail);
            for (hits, &group) in unit.hits.iter_mut().zip(groups) {
                *hits = mask_of_set_flags(group);
            }
            if let Some(hits) = unit.hits.get_mut(groups.len()) {
                *hits = mask_of_set_flags(last);
            }
            return unit;
        }
        for (probe, mut value) in (0..).zip(words(cells)) {
            let is_count = entry.cell_kind == CELL_COUNT;
            if let Some(&counted) = lane_counts.get(probe as usize).filter(|_| is_count) {
                value = add_counts(value, counted);
            }
            if value != 0 {
                unit.record(
                    self.source.id,
                    probe,
                    if is_count { value & !COUNT_MOVED } else { value },
                );
            }
        }
        unit
    }
}

fn parse_entry(bytes: &[u8]) -> Result<UnitEntry, EvidenceError> {
    let mut fields = Fields(bytes);
    let entry = UnitEntry {
        id: fields.word()?,
        cells_offset: i64::from_le_bytes(fields.bytes()?),
        probes: u32::from_le_bytes(fields.bytes()?),
        cell_kind: u16::from_le_bytes(fields.bytes()?),
        version: u16::from_le_bytes(fields.bytes()?),
    };
    let known = entry.version == UNIT_VERSION && entry.cell_kind <= CELL_ORDER;
    if known { Ok(entry) } else { Err(Damaged) }
}

fn words(bytes: &[u8]) -> impl Iterator<Item = u64> {
    bytes.as_chunks().0.iter().map(|&word| u64::from_le_bytes(word))
}

/// Bit `n` of the result is set if flag `n` is not 0.
fn mask_of_set_flags(flags: [u8; 8]) -> u8 {
    const LOW_BITS: u64 = 0x7f7f_7f7f_7f7f_7f7f;
    let flags = u64::from_le_bytes(flags);
    let top_bits = (((flags & LOW_BITS) + LOW_BITS) | flags) & !LOW_BITS;
    // The product gathers the top bit of each byte into the top byte.
    (top_bits.wrapping_mul(0x0002_0408_1020_4081) >> 56) as u8
}

#[test]
fn any_value_but_zero_sets_a_flags_bit() {
    let mut random = fastrand::Rng::with_seed(1);
    for mask in 0..=u8::MAX {
        let flags = std::array::from_fn(|bit| (mask >> bit & 1) * random.u8(1..));
        assert_eq!(mask_of_set_flags(flags), mask);
    }
}
