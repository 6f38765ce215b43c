//! The processors that code can be made for.

use inkwell::targets::TargetMachine;

#[derive(Clone, Copy, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Cpu {
    /// Any x86-64; vectorised methods get a second version, for AVX2
    #[default]
    Portable,
    /// Only those that have all the features of this machine's
    Native,
    /// What that second version is for.
    #[value(skip)]
    Wide,
}

impl Cpu {
    /// What tells LLVM that a function is for this processor.
    pub fn attributes(self) -> Vec<(&'static str, String)> {
        let generic = |name: &str| vec![("target-cpu", name.to_owned()), ("tune-cpu", "generic".to_owned())];
        match self {
            Self::Portable => generic("x86-64"),
            Self::Wide => generic("x86-64-v3"),
            Self::Native => vec![
                ("target-cpu", TargetMachine::get_host_cpu_name().to_string()),
                ("target-features", TargetMachine::get_host_cpu_features().to_string()),
            ],
        }
    }
}
