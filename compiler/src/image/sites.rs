//! The table that leads from an address in the code to its [call site](jaot_abi::sites).

use jaot_abi::image::{FunctionRow, Slice};
use jaot_abi::record;
use jaot_abi::sites::{FunctionSites, Scope};

use super::{Builder, Target};
use jaot_codegen::MachineCode;
use jaot_ir::Symbol;

impl Builder {
    /// Takes the functions in the order of the code, each with its offset.
    pub(super) fn describe_sites(&mut self, functions: &[(&MachineCode, u32)]) -> Slice {
        let mut described = Vec::new();
        for &(code, start) in functions.iter().filter(|(code, _)| !code.scopes.is_empty()) {
            let scopes = code.scopes.iter().map(|&Scope { method, caller }| {
                let Target::Number(class) = self.resolve(Symbol::Class(method.class), 0) else {
                    unreachable!("a class is a number");
                };
                Scope { method: (record::number_of(class), method.index), caller }
            });
            let sites = FunctionSites { scopes: scopes.collect(), packed: &code.sites };
            described.push((start, postcard::to_stdvec(&sites).expect("plain data serialises")));
        }
        let row = |(start, bytes): &(u32, Vec<u8>)| FunctionRow {
            start: *start,
            sites: self.image.add_bytes(bytes, 1).address,
        };
        let rows: Vec<_> = described.iter().map(row).collect();
        self.image.add(&rows)
    }
}
