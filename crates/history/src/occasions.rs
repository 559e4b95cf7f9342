//! On which occasions each block of a unit ran. An occasion is a day, or a host of the sample.
//!
//! Inference runs once for a function, on the hits of all occasions together. Each block's set of
//! occasions then flows along the implications that it found.

use std::ops::Range;

use metabol_flow::{Implications, Verdict, without_baseline};
use metabol_map::Unit;

/// A row of bits for each probe or site, with a bit for each occasion.
pub(crate) struct Occasions {
    words: Vec<u64>,
    width: usize,
}

impl Occasions {
    /// `hits` has each occasion's bitmap of the unit's probes.
    pub fn of_probes(unit: &Unit, hits: &[&[u8]]) -> Self {
        let mut rows = Occasions::new(unit.probes.len(), hits.len().div_ceil(64).max(1));
        for (occasion, bitmap) in hits.iter().enumerate() {
            for (at, &byte) in bitmap.iter().enumerate() {
                for probe in ones(byte.into()).map(|bit| at * 8 + bit) {
                    if let Some(word) = rows.words.get_mut(probe * rows.width + occasion / 64) {
                        *word |= 1 << (occasion % 64);
                    }
                }
            }
        }
        rows
    }

    pub fn of_sites(unit: &Unit, probes: &Occasions) -> Self {
        let mut rows = Occasions::new(unit.site_count(), probes.width);
        let mut probed = vec![Verdict::Dead; unit.site_count()];
        for (at, probe) in unit.probes.iter().enumerate().filter(|&(at, _)| probes.any(at)) {
            for site in probe.permits.iter().map(|site| site.0 as usize) {
                probed[site] = probed[site].max(Verdict::Unobserved);
            }
            for site in probe.proves.iter().map(|site| site.0 as usize) {
                probed[site] = Verdict::Live;
                let row = rows.words[site * rows.width..].iter_mut();
                row.zip(probes.row(at)).for_each(|(ours, theirs)| *ours |= theirs);
            }
        }
        for (entry, function) in unit.entries() {
            let entry = entry.0 as usize;
            let probed = &probed[entry..entry + function.graph.len()];
            if probed.len() > 1 && probed.contains(&Verdict::Live) {
                let forgotten = without_baseline(&function.graph);
                let graph = forgotten.as_deref().unwrap_or(&function.graph);
                rows.spread(entry, probed, &Implications::new(graph, probed));
            }
        }
        rows
    }

    pub fn any(&self, row: usize) -> bool {
        self.row(row).iter().any(|&word| word != 0)
    }

    /// The row's occasions within `range`, in order.
    pub fn within(&self, row: usize, range: Range<usize>) -> impl Iterator<Item = usize> {
        self.masked(row, range).flat_map(|(at, word)| ones(word).map(move |bit| at * 64 + bit))
    }

    pub fn count(&self, row: usize, range: Range<usize>) -> u32 {
        self.masked(row, range).map(|(_, word)| word.count_ones()).sum()
    }

    fn new(rows: usize, width: usize) -> Self {
        Occasions { words: vec![0; rows * width], width }
    }

    fn row(&self, row: usize) -> &[u64] {
        &self.words[row * self.width..][..self.width]
    }

    fn masked(&self, row: usize, range: Range<usize>) -> impl Iterator<Item = (usize, u64)> {
        self.row(row).iter().enumerate().map(move |(at, word)| {
            let from = |end: usize| u64::MAX.unbounded_shl(end.saturating_sub(at * 64) as u32);
            (at, word & from(range.start) & !from(range.end))
        })
    }

    fn spread(&mut self, entry: usize, probed: &[Verdict], implications: &Implications) {
        let proven = (0..probed.len() as u32).filter(|&at| probed[at as usize] == Verdict::Live);
        let mut pending: Vec<u32> = proven.collect();
        while let Some(from) = pending.pop() {
            for to in implications.of(from) {
                let [source, target] = [from, to].map(|node| (entry + node as usize) * self.width);
                let mut added = 0;
                for at in 0..self.width {
                    added |= self.words[source + at] & !self.words[target + at];
                    self.words[target + at] |= self.words[source + at];
                }
                pending.extend((added != 0).then_some(to));
            }
        }
    }
}

fn ones(mut word: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let bit = (word != 0).then(|| word.trailing_zeros() as usize)?;
        word &= word - 1;
        Some(bit)
    })
}
