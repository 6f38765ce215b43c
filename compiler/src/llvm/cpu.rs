//! The processors that code can be made for.

use inkwell::targets::TargetMachine;
use jaot_abi::processor::{Processor, aarch64};

#[derive(Clone, Copy, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Cpu {
    /// Any of the target's; on x86-64, vectorised methods get a second version, for AVX2
    #[default]
    Portable,
    /// Only those that have all the features of this machine's
    Native,
    /// What that second version is for.
    #[value(skip)]
    Wide,
}

/// All that LLVM is told of where code is to run.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Machine {
    pub processor: Processor,
    pub cpu: Cpu,
}

impl Machine {
    pub fn portable(processor: Processor) -> Self {
        Self { processor, cpu: Cpu::Portable }
    }

    /// The one that a vectorised method gets a second version for.
    pub fn wider(self) -> Option<Self> {
        (self == Self::portable(Processor::X86_64)).then_some(Self { cpu: Cpu::Wide, ..self })
    }

    /// Whether its vectors may be longer than the 128 bits that a helper keeps.
    pub fn has_long_vectors(self) -> bool {
        self.processor == Processor::X86_64 && self.cpu != Cpu::Portable
    }

    /// What tells LLVM that a function is for this machine.
    pub fn attributes(self) -> Vec<(&'static str, String)> {
        let (name, mut features) = match (self.cpu, self.processor) {
            (Cpu::Native, _) => (
                TargetMachine::get_host_cpu_name().to_string(),
                vec![TargetMachine::get_host_cpu_features().to_string()],
            ),
            (Cpu::Portable, Processor::X86_64) => ("x86-64".to_owned(), Vec::new()),
            (Cpu::Wide, Processor::X86_64) => ("x86-64-v3".to_owned(), Vec::new()),
            (_, Processor::Aarch64) => ("generic".to_owned(), vec!["+neon".to_owned()]),
        };
        if self.processor == Processor::Aarch64 {
            // Vectors of no fixed length would give a frame none either.
            features.push(format!("+reserve-{},-sve,-sme", aarch64::THREAD_REGISTER));
        }
        let tuning = (self.cpu != Cpu::Native).then(|| ("tune-cpu", "generic".to_owned()));
        let features = (!features.is_empty()).then(|| ("target-features", features.join(",")));
        [("target-cpu", name)].into_iter().chain(tuning).chain(features).collect()
    }
}
