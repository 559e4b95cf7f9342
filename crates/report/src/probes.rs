//! Names the probes whose ids a program's callback received.
//!
//! An id is its unit's id plus the probe's index, wrapping.

use std::collections::{BTreeMap, HashMap};

use metabol_image::{Image, ImageError};
use metabol_map::{Entry, Probe, SiteId, Unit, UnitId};

use crate::words::printable;

pub struct ProbeNames {
    /// For each unit, its number of probes.
    units: BTreeMap<UnitId, u32>,
    sites: HashMap<(UnitId, usize), Vec<String>>,
}

impl ProbeNames {
    /// Decodes only the units that `ids` point into, one at a time.
    pub fn new(image: &Image, ids: &[&str]) -> Result<Self, ImageError> {
        let mut names =
            ProbeNames { units: image.units.iter().copied().collect(), sites: HashMap::new() };
        let mut wanted: BTreeMap<UnitId, Vec<usize>> = BTreeMap::new();
        for (unit, probe) in ids.iter().filter_map(|id| names.find(id)) {
            wanted.entry(unit).or_default().push(probe);
        }
        for frame in image.frames()? {
            let Some(probes) = wanted.get(&frame.id) else { continue };
            let Entry::Unit(unit) = image.decode(&frame)? else { continue };
            let entries: Vec<SiteId> = unit.entries().map(|(entry, _)| entry).collect();
            let known = probes.iter().filter_map(|&at| Some((at, unit.probes.get(at)?)));
            names
                .sites
                .extend(known.map(|(at, probe)| ((frame.id, at), sites(&unit, &entries, probe))));
        }
        Ok(names)
    }

    /// `NAME<tab>FILE:LINE` for each site that the probe stands for.
    pub fn describe(&self, id: &str) -> Option<&[String]> {
        self.sites.get(&self.find(id)?).map(Vec::as_slice)
    }

    /// Digits alone may be decimal or hexadecimal. Ids are too sparse for both to name a probe.
    fn find(&self, id: &str) -> Option<(UnitId, usize)> {
        let digits = id.strip_prefix("0x").or(id.strip_prefix("0X")).unwrap_or(id);
        let mut readings = id.parse().into_iter().chain(u64::from_str_radix(digits, 16));
        readings.find_map(|id| {
            let before = self.units.range(..=UnitId(id)).next_back();
            let (&unit, &probes) = before.or(self.units.last_key_value())?;
            let probe = id.wrapping_sub(unit.0);
            (probe < u64::from(probes)).then_some((unit, probe as usize))
        })
    }
}

fn sites(unit: &Unit, entries: &[SiteId], probe: &Probe) -> Vec<String> {
    let describe = |site: &SiteId| {
        let at = entries.partition_point(|entry| entry <= site) - 1;
        let (function, block) = (&unit.functions[at], (site.0 - entries[at].0) as usize);
        let line = function.lines[block].first().filter(|_| block != 0).unwrap_or(&function.place);
        let name = printable(&metabol_names::full_name(&function.symbol)).into_owned();
        format!("{name}\t{}:{}", printable(&unit.file(line.file).path.to_string()), line.number)
    };
    let mut sites: Vec<String> = probe.proves.iter().map(describe).collect();
    sites.extend(probe.permits.iter().map(|site| format!("{}\tperhaps", describe(site))));
    sites.dedup();
    sites
}
