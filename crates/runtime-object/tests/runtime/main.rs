//! Runs programs with hand-written units against the runtime, and reads what they recorded.

mod support;

mod api;
mod folders;
mod links;
mod modes;
mod processes;
