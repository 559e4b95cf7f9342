//! The instrumentation pass, in three steps that LLVM's own passes run between.
//!
//! [`mark`] runs first, while blocks are still the source's own, and leaves calls to an opaque
//! function. [`thin`] clears them out of loops before vectorisation. [`lower`] turns what is left
//! into probes and writes the map. Each step runs once for a module, however often it is asked.

mod groups;
mod lower;
mod mark;
mod marks;
mod thin;

use std::ffi::CStr;

use anyhow::{Context, Result, bail};
use metabol_llvm::{Module, Pass, PassError, Stage};
use metabol_map::{Entry, Unit};
use metabol_settings::{Record, Settings};

pub static PASSES: &[Pass] = &[
    Pass { name: "metabol-mark", stage: Stage::PipelineStart, run: mark_once },
    Pass { name: "metabol-thin", stage: Stage::OptimizerEarly, run: thin_if_marked },
    Pass { name: "metabol-lower", stage: Stage::OptimizerLast, run: lower_if_marked },
    Pass { name: "metabol", stage: Stage::OnRequest, run: instrument },
];

/// Holds the map from marking to lowering, and nothing after that.
const PROGRESS: &CStr = c"metabol.map";

fn instrument(module: &Module) -> Result<(), PassError> {
    mark_once(module)?;
    lower_if_marked(module)
}

fn mark_once(module: &Module) -> Result<(), PassError> {
    if module.note(PROGRESS).is_none() {
        let unit = mark::run(module, &settings()?)?;
        module.set_note(PROGRESS, &Entry::Unit(unit).encode().1);
    }
    Ok(())
}

fn thin_if_marked(module: &Module) -> Result<(), PassError> {
    if may_move_marks(&settings()?) {
        thin::run(module)?;
    }
    Ok(())
}

fn lower_if_marked(module: &Module) -> Result<(), PassError> {
    if let Some(unit) = pending_unit(module)? {
        lower::run(module, unit, &settings()?)?;
        module.set_note(PROGRESS, b"");
    }
    Ok(())
}

fn pending_unit(module: &Module) -> Result<Option<Unit>> {
    let frames = metabol_map::frames(module.note(PROGRESS).unwrap_or_default())?;
    match frames.first().map(|frame| frame.decode()).transpose()? {
        Some(Entry::Unit(unit)) => Ok(Some(unit)),
        Some(Entry::Link(_)) => bail!("the module's pending map is damaged"),
        None => Ok(None),
    }
}

fn settings() -> Result<Settings> {
    Settings::from_environment().context(metabol_settings::VARIABLE)
}

/// Counts, order and callbacks depend on when and how often a mark is reached, not only on whether.
fn may_move_marks(settings: &Settings) -> bool {
    settings.record == Record::Seen && !settings.callback
}
