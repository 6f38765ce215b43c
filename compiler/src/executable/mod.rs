//! Makes the executable: one object file, with the code and all that is carried, linked with the runtime.

mod application;
mod archive;
mod contents;
mod debug_info;
mod elf;
mod java_home;
mod library;
mod linker;
mod output;
pub mod start_up;
mod symbols;
mod unwind;

use anyhow::Result;
pub use application::{BootLayer, CarriedJars, pack_application};
pub use archive::Blocks;
pub use contents::Contents;
pub use debug_info::Source;
pub use elf::PAGE_OFFSETS;
use jaot_abi::package::{APPLICATION_SYMBOL, LIBRARY_SYMBOL};
use jaot_abi::processor::Processor;
use jaot_codegen::Field;
pub use java_home::missing_vm_functions;
pub use library::pack_library;
pub use linker::Linker;
pub use output::{Output, write_program};

use crate::inputs::Jdk;
use crate::trim::Selection;
use elf::ObjectFile;

/// What the code generator makes. The default is nothing compiled.
#[derive(Default)]
pub struct NativeCode {
    pub text: Vec<u8>,
    /// The [image](jaot_abi::image).
    pub image: Vec<u8>,
    pub imports: Vec<Import>,
    pub symbols: Vec<CodeSymbol>,
    /// How many methods have code.
    pub methods: usize,
}

/// A field of the text that is to stand for `symbol + addend`.
pub struct Import {
    pub offset: u32,
    pub field: Field,
    /// A function or variable of the runtime, or a function of the C library.
    pub symbol: &'static str,
    pub addend: i64,
}

/// A name for a part of the text, for profilers and debuggers.
pub struct CodeSymbol {
    pub name: String,
    pub offset: u32,
    pub size: u32,
    /// With `-g`.
    pub source: Option<Source>,
}

/// The object file of a program with no code and no main class, which only boots the JDK.
pub fn boot_object(jdk: &Jdk, layer: &BootLayer) -> Result<Vec<u8>> {
    let selection = Selection::base(jdk);
    let application = layer.pack(jdk, &selection)?;
    object(Processor::HOST, &NativeCode::default(), &application, &pack_library(jdk, &selection)?)
}

/// The object file with the code and all that is carried.
pub fn object(processor: Processor, code: &NativeCode, application: &[u8], library: &[u8]) -> Result<Vec<u8>> {
    let mut object = ObjectFile::new(processor);
    object.add_code(code)?;
    object.add_image(&code.image);
    object.add_table(APPLICATION_SYMBOL, application);
    object.add_table(LIBRARY_SYMBOL, library);
    object.finish()
}
