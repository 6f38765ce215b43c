//! Starting what the options ask for on an operator's behalf, before any of the program runs.

use jaot_abi::options::Text;

use crate::diagnostics::{Outcome, attach, management_agent, recorder};
use crate::program::options;
use crate::{Env, Result, fatal};

pub fn start(env: &Env) -> Result<()> {
    let monitoring = &options::get().monitoring;
    if monitoring.starts_attach_listener && !monitoring.disables_attach {
        attach::listen();
    }
    let records =
        [Text::RecorderOptions, Text::StartRecording].into_iter().any(|it| monitoring.all(it).next().is_some());
    if records && or_warn("Flight Recorder", recorder::commands::load(env)).is_some() {
        recorder::commands::obey_options(env)
            .unwrap_or_else(|fault| fatal(format!("cannot start Flight Recorder: {fault}")));
    }
    let agent = monitoring.starts_management_agent.then(|| or_warn("the JMX agent", management_agent::load(env)));
    agent.flatten().map_or(Ok(()), |agent| management_agent::start(env, agent))
}

/// Such options are often set for every Java program on a machine, so one that lacks the module still runs.
fn or_warn<T>(tool: &str, loaded: Outcome<T>) -> Option<T> {
    loaded.inspect_err(|fault| eprintln!("jaot: warning: {tool} is not started, as {fault}")).ok()
}
