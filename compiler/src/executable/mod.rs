//! Makes the executable from three parts: the program's object file, the class library's, and the runtime.

mod application;
mod contents;
mod elf;
mod library;
mod linker;
mod output;
mod unwind;

use anyhow::Result;
pub use contents::Contents;
use jaot_abi::package::{APPLICATION_SYMBOL, LIBRARY_SYMBOL};
pub use linker::Linker;
pub use output::Output;

use crate::cache;
use crate::inputs::{Inputs, Jdk};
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

/// Four bytes of the text that are to hold `symbol + addend`, less their own address.
pub struct Import {
    pub offset: u32,
    /// A function or variable of the runtime, or a function of the C library.
    pub symbol: &'static str,
    pub addend: i64,
}

/// A name for a part of the text, for profilers and debuggers.
pub struct CodeSymbol {
    pub name: String,
    pub offset: u32,
    pub size: u32,
}

/// The object file with all that is particular to this program.
pub fn program_object(code: &NativeCode, inputs: &Inputs, java_options: &[String]) -> Result<Vec<u8>> {
    object_with(code, &application::encode(inputs, java_options)?)
}

/// The object file of a program with no code and no main class, which only boots the JDK.
pub fn boot_object(jdk: &Jdk) -> Result<Vec<u8>> {
    object_with(&NativeCode::default(), &application::encode_empty(jdk)?)
}

fn object_with(code: &NativeCode, application: &[u8]) -> Result<Vec<u8>> {
    let mut object = ObjectFile::new();
    object.add_code(code)?;
    object.add_image(&code.image);
    object.add_table(APPLICATION_SYMBOL, application);
    object.finish()
}

/// The object file that holds the class library. It is made once for each JDK.
pub fn library_object(jdk: &Jdk) -> Result<&'static [u8]> {
    cache::get_or_make(&format!("library/{}-{}.o", library::FORMAT, jdk.fingerprint()), || {
        let library = library::encode(jdk)?;
        let mut object = ObjectFile::new();
        object.add_table(LIBRARY_SYMBOL, &library);
        object.finish()
    })
}
