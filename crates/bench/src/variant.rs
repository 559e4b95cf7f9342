//! The rows of the tables: each a way to build a program, and a way to run it.

use clap::ValueEnum;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, ValueEnum)]
pub enum Variant {
    Plain,
    SourceBased,
    TracePcGuard,
    PgoBlock,
    PgoConditional,
    BoolFlag,
    Static,
    Function,
    Erasing,
    ErasingForbidden,
    Count,
    Baseline,
    BaselineOther,
}

pub enum Instrumentation {
    /// Flags for clang, both to compile and to link.
    Clang(&'static str),
    /// The value of `-fsanitize-coverage`.
    SanitizerCoverage(&'static str),
    /// Options for `metabol cc`.
    Metabol(&'static str),
}

impl Variant {
    pub fn name(self) -> String {
        self.to_possible_value().expect("no variant is hidden").get_name().to_owned()
    }

    pub fn label(self) -> &'static str {
        match self {
            Self::Plain => "plain",
            Self::SourceBased => "source-based coverage",
            Self::TracePcGuard => "SanitizerCoverage `trace-pc-guard`",
            Self::PgoBlock => "`-pgo-block-coverage`",
            Self::PgoConditional => "`-pgo-block-coverage`, conditional",
            Self::BoolFlag => "SanitizerCoverage `bb,inline-bool-flag`",
            Self::Static => "metabol, static",
            Self::Function => "metabol, function granularity",
            Self::Erasing => "metabol, erasing",
            Self::ErasingForbidden => "metabol, erasing, patching forbidden",
            Self::Count => "metabol, count",
            Self::Baseline => "metabol, baseline",
            Self::BaselineOther => "metabol, baseline, other input",
        }
    }

    /// The variant whose executables this one runs.
    pub fn built_as(self) -> Self {
        match self {
            Self::ErasingForbidden => Self::Erasing,
            Self::BaselineOther => Self::Baseline,
            other => other,
        }
    }

    pub fn instrumentation(self) -> Instrumentation {
        use Instrumentation::{Clang, Metabol, SanitizerCoverage};
        match self {
            Self::Plain => Clang(""),
            Self::SourceBased => Clang("-fprofile-instr-generate -fcoverage-mapping"),
            Self::TracePcGuard => SanitizerCoverage("trace-pc-guard"),
            // Value profiling crashes with binary correlation, and coverage has no use for it.
            Self::PgoBlock => Clang(
                "-fprofile-generate -mllvm -pgo-block-coverage -mllvm -profile-correlate=binary \
                 -mllvm -disable-vp",
            ),
            Self::PgoConditional => Clang(
                "-fprofile-generate -mllvm -pgo-block-coverage -mllvm -profile-correlate=binary \
                 -mllvm -disable-vp -mllvm -conditional-counter-update",
            ),
            Self::BoolFlag => SanitizerCoverage("bb,inline-bool-flag"),
            Self::Static => Metabol("--probe static"),
            Self::Function => Metabol("--granularity function"),
            Self::Erasing | Self::ErasingForbidden => Metabol("--probe erasing"),
            Self::Count => Metabol("--record count"),
            Self::Baseline | Self::BaselineOther => Metabol(""),
        }
    }

    pub fn uses_metabol(self) -> bool {
        matches!(self.instrumentation(), Instrumentation::Metabol(_))
    }
}
