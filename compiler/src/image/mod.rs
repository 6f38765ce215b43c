//! Joins compiled functions into one piece of code, and builds the [image](jaot_abi::image) that goes with it.
//!
//! Nothing gets a place until some symbol asks for it, so the image holds just what the code refers to.

mod boot;
mod bytes;
mod class_files;
mod classes;
mod gates;
mod initialization;
mod lines;
mod literals;
mod presets;
mod sites;
mod stubs;
mod veneers;

use anyhow::{Result, ensure};
use bytes::ImageBytes;
use indexmap::{IndexMap, IndexSet};
use jaot_abi::calls::{
    Entry, LinkCell, ROOT_SLOTS_CAPACITY, ROOT_SLOTS_SYMBOL, STATIC_VALUES_CAPACITY, STATIC_VALUES_SYMBOL,
};
use jaot_abi::image::{CODE_SYMBOL, Gate, Header};
use jaot_abi::processor::Processor;
use jaot_abi::profile::ProbeSite;
use jaot_abi::snapshot::Snapshot;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use stubs::Stub;
use veneers::Veneers;

use crate::classes::{Catalog, Loader, Method, MethodName, Type};
use crate::compile::Program;
use crate::executable::{CarriedJars, CodeSymbol, Import, NativeCode};
use jaot_codegen::{Field, Glue, MachineCode, Relocation};
use jaot_ir::Symbol;

const STUB_ALIGNMENT: u32 = 16;

/// `has_lines` asks for the functions' source lines.
pub fn lay_out(program: &Program, snapshot: &Snapshot, jars: &CarriedJars, has_lines: bool) -> Result<NativeCode> {
    let Program { catalog, functions, classes, assumptions, .. } = program;
    let mut builder = Builder::new(catalog);
    builder.code.methods = functions.len();
    let dispatchers = dispatchers(functions, catalog.jdk.target);
    let codes = dispatchers.values().chain(functions.iter().map(|(_, code)| code));
    builder.veneers = Veneers::for_code(codes.map(|code| code.bytes.len()).sum(), builder.glue);
    let mut placed: Vec<_> = dispatchers.iter().map(|(symbol, code)| builder.place_dispatcher(*symbol, code)).collect();
    builder.name_text_from(0, "jaot_dispatchers");
    placed.extend(functions.iter().flat_map(|(method, code)| builder.place(*method, code, has_lines)));
    builder.veneers.iter_mut().for_each(|veneers| veneers.end_zone(&mut builder.code.text));
    builder.first_stub = builder.align_text(STUB_ALIGNMENT) as Entry;
    let gated = functions.iter().filter_map(|(it, _)| Some((*it, &assumptions.get(it)?[..])));
    let (nested, others): (Vec<_>, Vec<_>) = gated.partition(|(method, _)| method.class.loader() == Loader::Adopter);
    let gate_cells = builder.add_gates(nested.into_iter());
    let used: FxHashSet<_> = classes.iter().map(|class| class.name()).collect();
    // Each run writes to these records, so they had better share pages.
    for (class, _) in snapshot.start_up.iter().filter(|(class, _)| used.contains(class.as_str())) {
        builder.class_named(class);
    }
    let boot = builder.lay_out_boot(snapshot);
    for &(code, start) in &placed {
        builder.relocate(code, start);
    }
    for &class in classes {
        builder.class(Type::Class(class));
    }
    let sites = builder.describe_sites(&placed);
    let class_path_gates = builder.add_class_path_gates(others.into_iter());
    builder.finish(Header { functions: sites, gate_cells, class_path_gates, boot, ..Header::default() }, jars)
}

/// Those that the functions call, in the order that they are first named.
fn dispatchers(
    functions: &[(Method, MachineCode)],
    processor: Processor,
) -> IndexMap<Symbol, MachineCode, FxBuildHasher> {
    let mut dispatchers = IndexMap::default();
    for &symbol in functions.iter().flat_map(|(_, code)| code.versions()).flat_map(|code| &code.symbols) {
        if let Symbol::Dispatcher(lookup) = symbol {
            dispatchers.entry(symbol).or_insert_with(|| jaot_codegen::dispatcher(lookup, processor));
        }
    }
    dispatchers
}

/// The code and the image so far, and where each thing in them lies.
struct Builder {
    catalog: &'static Catalog,
    glue: &'static Glue,
    code: NativeCode,
    veneers: Option<Veneers>,
    image: ImageBytes,
    entries: FxHashMap<Method, Entry>,
    llvm_entries: Vec<Entry>,
    gates: FxHashMap<Method, Gate>,
    first_stub: Entry,
    stubs: IndexSet<Stub, FxBuildHasher>,
    classes: IndexMap<Type, classes::Placed, FxBuildHasher>,
    /// For each text, as UTF-16, its string and the array with its characters.
    literals: IndexMap<Vec<u16>, (u32, u32), FxBuildHasher>,
    resolved: FxHashMap<Symbol, Target>,
    probes: Vec<ProbeSite>,
    /// The objects that the heap starts with, and the static data that does not start as zeros, by offset.
    heap: Vec<u8>,
    first_root_slots: Vec<(u32, Vec<u8>)>,
    first_values: Vec<(u32, Vec<u8>)>,
    root_slots: u32,
    static_values: u32,
}

/// What a symbol stands for.
#[derive(Clone, Copy)]
enum Target {
    Number(u32),
    Code(Entry),
    /// So many bytes into something of the runtime's.
    Runtime(&'static str, u32),
}

impl Builder {
    fn new(catalog: &'static Catalog) -> Self {
        let glue = Glue::of(catalog.jdk.target);
        Self {
            catalog,
            glue,
            // No entry may be zero.
            code: NativeCode { text: vec![glue.padding], ..NativeCode::default() },
            veneers: None,
            image: ImageBytes::new(),
            entries: FxHashMap::default(),
            llvm_entries: Vec::new(),
            gates: FxHashMap::default(),
            first_stub: 0,
            stubs: IndexSet::default(),
            classes: IndexMap::default(),
            literals: IndexMap::default(),
            resolved: FxHashMap::default(),
            probes: Vec::new(),
            heap: Vec::new(),
            first_root_slots: Vec::new(),
            first_values: Vec::new(),
            // Slot zero is always null.
            root_slots: 4,
            static_values: 0,
        }
    }

    fn align_text(&mut self, alignment: u32) -> u32 {
        let end = self.code.text.len().next_multiple_of(alignment as usize);
        self.code.text.resize(end, self.glue.padding);
        end as u32
    }

    /// Gives each version of the method with its offset.
    fn place<'a>(&mut self, method: Method, code: &'a MachineCode, has_lines: bool) -> Vec<(&'a MachineCode, u32)> {
        let append = |code: &'a MachineCode| {
            let (start, size) = (self.append(code), code.bytes.len() as u32 - code.entry);
            let (name, source) =
                (MethodName::from(method).to_string(), has_lines.then(|| lines::source_of(method, code)).flatten());
            self.code.symbols.push(CodeSymbol { name, offset: start + code.entry, size, source });
            (code, start)
        };
        let placed: Vec<_> = code.versions().map(append).collect();
        let entries: Vec<_> = placed.iter().map(|(code, start)| (start + code.entry) as Entry).collect();
        let entry = if let [portable, wide] = entries[..] { self.choose_version(portable, wide) } else { entries[0] };
        self.entries.insert(method, entry);
        self.llvm_entries.extend(code.is_from_llvm.then_some(entry));
        placed
    }

    /// Appends the entry of a method that has two versions.
    fn choose_version(&mut self, portable: Entry, wide: Entry) -> Entry {
        let (entry, choice) = (self.align_text(STUB_ALIGNMENT) as Entry, self.glue.choice.expect("it has versions"));
        self.code.text.extend_from_slice(&choice(portable - entry, wide - entry).bytes);
        entry
    }

    fn place_dispatcher<'a>(&mut self, symbol: Symbol, code: &'a MachineCode) -> (&'a MachineCode, u32) {
        let offset = self.append(code);
        self.resolved.insert(symbol, Target::Code(offset as Entry));
        (code, offset)
    }

    fn append(&mut self, code: &MachineCode) -> u32 {
        self.veneers.iter_mut().for_each(|veneers| veneers.make_way(code, &mut self.code.text));
        let lacking_room = self.glue.room.saturating_sub(code.entry) as usize;
        self.code.text.extend(std::iter::repeat_n(self.glue.padding, lacking_room));
        let offset = self.align_text(code.alignment);
        self.code.text.extend_from_slice(&code.bytes);
        let end = self.code.text.len().max((offset + code.entry + self.glue.jump_size) as usize);
        self.code.text.resize(end, self.glue.padding);
        offset
    }

    /// Gives one name to all the code from `offset` on.
    fn name_text_from(&mut self, offset: u32, name: &str) {
        self.code.symbols.push(CodeSymbol {
            name: name.into(),
            offset,
            size: self.code.text.len() as u32 - offset,
            source: None,
        });
    }

    fn relocate(&mut self, code: &MachineCode, start: u32) {
        let cells = take(&mut self.static_values, code.cells * size_of::<LinkCell>() as u32);
        let targets: Vec<Target> = code.symbols.iter().map(|&symbol| self.resolve(symbol, cells)).collect();
        for &Relocation { offset, symbol, addend, field } in &code.relocations {
            self.patch(start + offset, field, targets[symbol as usize], addend);
        }
    }

    fn patch(&mut self, offset: u32, field: Field, target: Target, addend: i32) {
        let (place, value) = match target {
            Target::Number(number) => (0, number as i32),
            Target::Code(entry) => match &mut self.veneers {
                Some(veneers) if !field.reaches(offset.into(), entry.into()) => {
                    (offset, veneers.lead(offset as usize, entry, &mut self.code.text))
                }
                _ => (offset, entry),
            },
            // The linker has veneers of its own, but only at the ends of the code.
            Target::Runtime(name, _)
                if field == Field::Branch && self.veneers.is_some() && (offset as Entry) < self.first_stub =>
            {
                let stub = Target::Code(self.stub(Stub::Import(name)));
                return self.patch(offset, field, stub, addend);
            }
            Target::Runtime(symbol, inside) => {
                let addend = i64::from(inside) + i64::from(addend);
                return self.code.imports.push(Import { offset, field, symbol, addend });
            }
        };
        field.fill(&mut self.code.text[offset as usize..], place.into(), i64::from(value) + i64::from(addend));
    }

    /// `cells` is where the link cells of the function in question are.
    fn resolve(&mut self, symbol: Symbol, cells: u32) -> Target {
        if let Some(&known) = self.resolved.get(&symbol) {
            return known;
        }
        let catalog = self.catalog;
        let method = |name| catalog.method(name).expect("code names only methods that exist");
        let target = match symbol {
            Symbol::Cell(cell) => {
                return Target::Runtime(STATIC_VALUES_SYMBOL, cells + cell * size_of::<LinkCell>() as u32);
            }
            Symbol::Method(name) => Target::Code(self.entry(method(name))),
            Symbol::Entry(name) => Target::Number(self.entry(method(name)) as u32),
            Symbol::Stub(name) => Target::Code(self.stub(Stub::Enter(method(name)))),
            Symbol::Object(..) | Symbol::Surprises => unreachable!("only a running program has {symbol}"),
            Symbol::Dispatcher(_) => unreachable!("dispatchers are placed first"),
            Symbol::Initializer(name) => {
                self.class_named(name.key());
                Target::Code(self.stub(Stub::Initialize(name)))
            }
            Symbol::Helper(number) => Target::Code(self.stub(Stub::Helper(number))),
            Symbol::Class(name) => Target::Number(self.class_named(name.key()).record),
            Symbol::Literal(text) => Target::Number(self.literal(text)),
            Symbol::LiteralBytes(text) => Target::Number(self.literal_and_bytes(text).1),
            Symbol::Singleton(name) => Target::Number(self.singleton(name.key())),
            Symbol::StaticReferences(name) => {
                Target::Runtime(ROOT_SLOTS_SYMBOL, self.class_named(name.key()).places.static_references)
            }
            Symbol::MirrorSlot(name) => Target::Runtime(ROOT_SLOTS_SYMBOL, self.class_named(name.key()).places.mirror),
            Symbol::StaticValues(name) => {
                Target::Runtime(STATIC_VALUES_SYMBOL, self.class_named(name.key()).places.static_values)
            }
            Symbol::Probe(name, bci, probe) => {
                let (class, offset) = (
                    self.class_named(name.class.key()).record,
                    take(&mut self.static_values, probe.data_size() as u32),
                );
                self.probes.push(ProbeSite { class, method: name.index, bci, probe, offset });
                if symbol.is_absolute() {
                    Target::Number(offset)
                } else {
                    Target::Runtime(STATIC_VALUES_SYMBOL, offset)
                }
            }
            Symbol::Runtime(CODE_SYMBOL) => Target::Code(0),
            Symbol::Runtime(name) => Target::Runtime(name, 0),
        };
        *self.resolved.entry(symbol).or_insert(target)
    }

    fn entry(&mut self, method: Method) -> Entry {
        self.entries.get(&method).copied().unwrap_or_else(|| self.stub(Stub::Enter(method)))
    }

    /// `begun` has the parts of the header that are known already.
    fn finish(mut self, begun: Header, jars: &CarriedJars) -> Result<NativeCode> {
        self.complete_classes();
        self.write_stubs();
        let ([templates, class_files], literals, probes) =
            (self.write_templates(jars)?, self.literal_table(), self.image.add(&self.probes));
        let (boot, code_size) = (self.add_first_data(begun.boot), self.code.text.len() as u32);
        let (root_slots_used, static_values_used) = (self.root_slots, self.static_values);
        let fits =
            root_slots_used as usize <= ROOT_SLOTS_CAPACITY && static_values_used as usize <= STATIC_VALUES_CAPACITY;
        ensure!(
            fits && self.code.text.len() < 1 << 30,
            "the program is too large: it has over 1 GiB of code or static fields"
        );
        ensure!(
            self.glue.veneer.is_none() || self.veneers.is_some() || code_size < Field::BRANCH_REACH,
            "the program is too large: it has {} methods that are called but not compiled",
            self.stubs.len()
        );
        let header = Header {
            code_size,
            first_stub: self.first_stub,
            root_slots_used,
            static_values_used,
            templates,
            literals,
            llvm_entries: self.image.add(&self.llvm_entries),
            class_files,
            probes,
            boot,
            ..begun
        };
        Ok(NativeCode { image: self.image.finish(header), ..self.code })
    }
}

/// Takes bytes from a region of which `used` are taken.
fn take(used: &mut u32, size: u32) -> u32 {
    std::mem::replace(used, *used + size)
}
