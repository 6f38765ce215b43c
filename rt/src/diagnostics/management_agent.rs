//! The JDK's JMX agent, which has its own defaults for passwords and TLS.

use jaot_abi::linking::Class as _;

use super::{Outcome, explain, tool_class};
use crate::class::{Class, FromJava, IntoJava, MethodExt};
use crate::{Env, Result};

pub fn load(env: &Env) -> Outcome<Class> {
    tool_class(env, "jdk.management.agent", "jdk/internal/agent/Agent")
}

/// With the settings in the system properties.
pub fn start(env: &Env, agent: Class) -> Result<()> {
    agent.declared_method("startAgent", "()V").expect("JDK 25 has it").invoke(env, &[]).map(drop)
}

/// Calls one of the methods that the agent has for `jcmd`, and gives what that has to say.
pub(super) fn command(env: &Env, name: &str, argument: Option<&str>) -> Outcome {
    let method = load(env)?.declared_methods().find(|method| method.info().name == name).expect("JDK 25 has it");
    let call = || {
        let arguments = argument.map(|text| text.into_java(env)).transpose()?;
        let result = method.invoke(env, arguments.as_slice())?;
        result.kind().map_or(Ok(String::new()), |_| String::from_java(env, result))
    };
    explain(env, call())
}
