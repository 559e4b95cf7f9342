//! Reads and writes packed files, as `metabol_abi::packed` lays them out.

use std::collections::BTreeMap;

use metabol_abi::hash;
use metabol_abi::packed::{
    MAGIC, Output, Source, TAG_BUILD, TAG_SOURCE, TAG_UNIT, VERSION, Writer,
};
use metabol_abi::unit::{CELL_COUNT, CELL_ORDER, CELL_SEEN};
use metabol_map::UnitId;

use crate::EvidenceError::{Damaged, Foreign, Truncated, Version};
use crate::ledger::{Sparse, Unit};
use crate::{BuildId, EvidenceError, Ledger};

impl Ledger {
    /// Reads a snapshot or a merged file. Time and memory are linear in its size.
    pub fn unpack(bytes: &[u8]) -> Result<Ledger, EvidenceError> {
        let mut fields = Fields(bytes.strip_prefix(&MAGIC).ok_or(Foreign)?);
        let version = fields.number()?;
        if version != VERSION {
            return Err(Version(version));
        }
        let (records, check) = fields.0.split_last_chunk().ok_or(Truncated)?;
        if hash(&bytes[..bytes.len() - check.len()]) != u64::from_le_bytes(*check) {
            return Err(Damaged);
        }

        let mut fields = Fields(records);
        let mut ledger = Ledger::default();
        let (mut build, mut source) = (None, None);
        while !fields.0.is_empty() {
            match (fields.number()?, &mut build, source) {
                (TAG_BUILD, ..) => {
                    build = Some(ledger.builds.entry(BuildId(fields.bytes()?)).or_default());
                    source = None;
                }
                (TAG_SOURCE, Some(build), _) => {
                    let found = fields.source()?;
                    source = Some(found.id);
                    build.add_source(found);
                }
                (TAG_UNIT, Some(build), Some(source)) => {
                    build.add_unit(UnitId(fields.word()?), fields.unit(source)?)?;
                }
                _ => return Err(Damaged),
            }
        }
        Ok(ledger)
    }

    /// The same evidence always gives the same bytes.
    pub fn pack(&self) -> Vec<u8> {
        let mut writer = Writer::new(Bytes(Vec::new()));
        for (id, build) in &self.builds {
            writer.build(&id.0);
            let mut counted = BTreeMap::<_, Vec<_>>::new();
            for (id, unit) in &build.units {
                for (source, counts) in &unit.counts {
                    counted.entry(source).or_default().push((id, unit, counts));
                }
            }
            for (id, source) in &build.sources {
                writer.source(source);
                for (id, unit, counts) in counted.remove(id).unwrap_or_default() {
                    writer.unit(id.0, unit.cell_kind, unit.probes, values_of(counts));
                }
            }
            for (id, unit) in &build.units {
                let mut order = values_of(&unit.order);
                writer.unit(id.0, unit.cell_kind, unit.probes, |probe| {
                    order(probe).or(unit.was_hit(probe).then_some(0))
                });
            }
        }
        writer.finish().0
    }
}

/// Looks up probes that are asked for in ascending order.
fn values_of(values: &Sparse) -> impl FnMut(usize) -> Option<u64> {
    let mut values = values.iter().peekable();
    move |wanted| values.next_if(|&&(probe, _)| probe as usize == wanted).map(|&(_, value)| value)
}

struct Bytes(Vec<u8>);

impl Output for Bytes {
    fn push(&mut self, byte: u8) {
        self.0.push(byte);
    }

    fn written(&self) -> &[u8] {
        &self.0
    }
}

/// What is left to read of a file.
pub(crate) struct Fields<'a>(pub &'a [u8]);

impl Fields<'_> {
    pub fn bytes<const N: usize>(&mut self) -> Result<[u8; N], EvidenceError> {
        let (head, rest) = self.0.split_first_chunk().ok_or(Truncated)?;
        self.0 = rest;
        Ok(*head)
    }

    pub fn word(&mut self) -> Result<u64, EvidenceError> {
        self.bytes().map(u64::from_le_bytes)
    }

    fn number<T: TryFrom<u64>>(&mut self) -> Result<T, EvidenceError> {
        let mut value = 0;
        for shift in (0..u64::BITS).step_by(7) {
            let [byte] = self.bytes()?;
            value |= u64::from(byte & 0x7f) << shift;
            if byte < 0x80 {
                return value.try_into().or(Err(Damaged));
            }
        }
        Err(Damaged)
    }

    fn source(&mut self) -> Result<Source, EvidenceError> {
        let source = Source {
            id: self.word()?,
            device: self.word()?,
            first_day: self.number()?,
            last_day: self.number()?,
            runs: self.number()?,
        };
        if source.first_day <= source.last_day { Ok(source) } else { Err(Damaged) }
    }

    fn unit(&mut self, source: u64) -> Result<Unit, EvidenceError> {
        let (cell_kind, probes): (u16, u32) = (self.number()?, self.number()?);
        let groups = probes.div_ceil(8);
        if self.0.len() < groups as usize {
            return Err(Truncated);
        }
        let mut unit = Unit::new(cell_kind, probes);
        match cell_kind {
            CELL_SEEN => {
                let (masks, rest) = self.0.split_at(groups as usize);
                unit.hits.copy_from_slice(masks);
                self.0 = rest;
            }
            CELL_COUNT | CELL_ORDER => {
                for group in 0..groups {
                    let [mask] = self.bytes()?;
                    for bit in (0..8).filter(|bit| mask >> bit & 1 != 0) {
                        unit.record(source, group * 8 + bit, self.number()?);
                    }
                }
            }
            _ => return Err(Damaged),
        }
        let past_the_end = probes as usize..groups as usize * 8;
        if past_the_end.into_iter().any(|probe| unit.was_hit(probe)) {
            return Err(Damaged);
        }
        Ok(unit)
    }
}
