//! The options by which an operator watches a run, and learns why it failed.

use std::time::Duration;

use jaot_abi::options::{LogForm, Text};

#[derive(Debug, Default)]
pub struct Monitoring {
    /// Each with its file, or the name of a standard stream.
    pub gc_logs: Vec<(String, LogForm)>,
    pub verbose_gc: bool,
    pub dumps_heap_on_out_of_memory: bool,
    pub exits_on_out_of_memory: bool,
    pub crashes_on_out_of_memory: bool,
    pub disables_attach: bool,
    pub starts_attach_listener: bool,
    pub starts_management_agent: bool,
    /// How long a program is idle before it gives memory back. Zero is never.
    pub idle_delay: Option<Duration>,
    pub(super) texts: Vec<(Text, String)>,
}

impl Monitoring {
    /// The values of an option that may be given several times.
    pub fn all(&self, option: Text) -> impl Iterator<Item = &str> {
        self.texts.iter().filter(move |text| text.0 == option).map(|text| text.1.as_str())
    }

    pub fn last(&self, option: Text) -> Option<&str> {
        self.all(option).last().filter(|text| !text.is_empty())
    }
}
