//! A verdict together with its grounds.

use metabol_flow::Verdict;

/// Ordered so that the status of several copies of the same code is the greatest of them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Status {
    Dead,
    Unobserved(Doubt),
    /// Live on the word of a baseline alone.
    Known,
    Live,
}

/// Why code that was never seen to run is not dead.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Doubt {
    TooNew,
    RanBeforeEdit,
    Unprobed,
    OtherCopy,
    DefinedElsewhere,
    Exported,
    UnknownLink,
    PlainInputs,
    SystemCopy,
    NotRecorded,
    NeverRan,
    NoRuntime,
    CompileTime,
    EmptyDestructor,
    InlinedEarly,
    Listed,
    OptedOut,
    Naked,
}

impl Status {
    pub fn verdict(self) -> Verdict {
        match self {
            Status::Dead => Verdict::Dead,
            Status::Unobserved(_) => Verdict::Unobserved,
            Status::Known | Status::Live => Verdict::Live,
        }
    }

    pub fn doubt(self) -> Option<Doubt> {
        match self {
            Status::Unobserved(doubt) => Some(doubt),
            _ => None,
        }
    }

    pub fn is_live(self) -> bool {
        self.verdict() == Verdict::Live
    }
}

impl Doubt {
    /// The word for programs.
    pub fn code(self) -> &'static str {
        self.words().0
    }

    /// The phrase for people.
    pub fn reason(self) -> &'static str {
        self.words().1
    }

    fn words(self) -> (&'static str, &'static str) {
        match self {
            Doubt::TooNew => ("too-new", "it is too new: watched for too few days or runs"),
            Doubt::RanBeforeEdit => {
                ("ran-before-edit", "another version of its function ran, and this one has not")
            }
            Doubt::Unprobed => ("unprobed", "no probe tells it from the code around it"),
            Doubt::OtherCopy => {
                ("other-copy", "another file's definition may have run in its place")
            }
            Doubt::DefinedElsewhere => {
                ("defined-elsewhere", "its definition is in code that is not instrumented")
            }
            Doubt::Exported => (
                "exported",
                "a library exports this inline function, so its host's copy may have run",
            ),
            Doubt::UnknownLink => {
                ("unknown-link", "linked without `metabol cc`, so an unwatched copy may have run")
            }
            Doubt::PlainInputs => {
                ("plain-inputs", "a copy in an object that is not instrumented may have run")
            }
            Doubt::NotRecorded => ("not-recorded", "the evidence has no cells for its object"),
            Doubt::NeverRan => ("never-ran", "it is in a program that has no evidence"),
            Doubt::NoRuntime => ("no-runtime", "its binary was linked without the runtime"),
            Doubt::CompileTime => ("compile-time", "the compiler may have evaluated it"),
            Doubt::EmptyDestructor => {
                ("empty-destructor", "the compiler calls the base's destructor in its place")
            }
            Doubt::InlinedEarly => {
                ("inlined-early", "it came as optimised bitcode, and may have been inlined there")
            }
            Doubt::SystemCopy => (
                "system-copy",
                "another file takes it from a system header, where it has no probes",
            ),
            Doubt::Listed => ("listed", "an allowlist or ignorelist leaves it out"),
            Doubt::OptedOut => ("opted-out", "an attribute leaves it out"),
            Doubt::Naked => ("naked", "a naked function can take no probe"),
        }
    }
}
