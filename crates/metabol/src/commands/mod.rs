//! The subcommands. Each module has an `Args`, whose doc comment is its help, and a `run` that
//! takes it and returns `anyhow::Result` of `()` or of an exit status.

use std::process::{ExitCode, Termination};

macro_rules! commands {
    ($($variant:ident($module:ident),)*) => {
        #[derive(clap::Subcommand)]
        pub enum Command {
            $($variant($module::Args),)*
        }

        impl Command {
            pub fn run(self) -> anyhow::Result<ExitCode> {
                match self {
                    $(Self::$variant(args) => $module::run(args).map(Termination::report),)*
                }
            }
        }
    };
}

mod baseline;
mod build;
mod cache;
mod cc;
mod compare;
mod completions;
mod doctor;
mod dsym;
mod flags;
mod fleet;
mod header;
mod ir;
mod merge;
mod names;
mod prune;
mod push;
mod reading;
mod register;
mod report;
mod serve;
mod show;
mod token;
mod why;
mod xcconfig;

commands! {
    Cc(cc),
    Build(build),
    Report(report),
    Show(show),
    Why(why),
    Compare(compare),
    Prune(prune),
    Merge(merge),
    Baseline(baseline),
    Register(register),
    Push(push),
    Serve(serve),
    Token(token),
    Ir(ir),
    Names(names),
    Flags(flags),
    Header(header),
    Xcconfig(xcconfig),
    Dsym(dsym),
    Cache(cache),
    Doctor(doctor),
    Completions(completions),
}
