//! The collector: takes evidence and maps over HTTP.
