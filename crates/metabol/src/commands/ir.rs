//! `metabol ir`: commands that work on LLVM IR.

mod instrument;

/// Work on LLVM IR and bitcode
#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    Instrument(instrument::Args),
}

pub fn run(args: Args) -> anyhow::Result<()> {
    match args.command {
        Command::Instrument(args) => instrument::run(args),
    }
}
