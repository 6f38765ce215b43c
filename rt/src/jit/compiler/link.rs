//! Gives a function's code and data their places, and fills in its symbols.

use jaot_abi::calls::LinkCell;
use jaot_abi::loops::Handovers;
use jaot_abi::processor::Processor;
use jaot_abi::record;
use jaot_abi::sites::Scope;
use jaot_codegen::{Glue, MachineCode, Relocation, Stub};
use jaot_frontend::ObjectId;
use jaot_ir::{ClassId, Lookup, MethodName, Symbol};

use super::Failure;
use super::environment::RunEnvironment;
use super::types::class_with_id;
use crate::class::{Method, MethodExt};
use crate::heap::CodeData;
use crate::interpreter::Job;
use crate::jit::functions::{self, NewFunction};
use crate::object::{Object, statics};
use crate::program::code_space::{self, Block};
use crate::program::image;
use crate::program::sites::AddedFunction;
use crate::{Env, arch};

/// The function's values are its count of surprises, and then its link cells.
const FIRST_CELL: u32 = size_of::<u64>() as u32;
const CELL_SIZE: u32 = size_of::<LinkCell>() as u32;

pub fn link(
    env: &Env,
    job: Job,
    code: &MachineCode,
    environment: RunEnvironment,
    handovers: Option<Handovers>,
) -> Result<NewFunction, Failure> {
    let companions = companions(code);
    let mut bytes = Vec::new();
    let mut append = |code: &MachineCode| {
        assert!(code.alignment as usize <= code_space::ALIGNMENT);
        bytes.resize(bytes.len().next_multiple_of(code.alignment as usize), 0);
        bytes.extend_from_slice(&code.bytes);
        bytes.len() - code.bytes.len()
    };
    append(code);
    let offsets: Vec<_> = companions.iter().map(|(_, code)| append(code)).collect();
    let mut block = Block::allocate(bytes.len()).ok_or(Failure::NoRoom)?;

    let placed = || companions.iter().zip(&offsets);
    let entries: Vec<_> = placed().map(|((role, code), offset)| (*role, offset + code.entry as usize)).collect();
    let linker = Linker::new(env, job.method, code, &environment, block.range().start, &entries);
    linker.relocate(code, 0, &mut bytes);
    placed().for_each(|((_, code), &offset)| linker.relocate(code, offset, &mut bytes));
    let Linker { data, start, .. } = linker;
    if let Err(error) = block.fill(&bytes) {
        functions::discard(block, data);
        return Err(Failure::Refused(error));
    }

    let scope = |&Scope { method, caller }: &Scope<MethodName>| Scope {
        method: (record::number_of(class_with_id(method.class).record().address()), method.index),
        caller,
    };
    let scopes = code.scopes.iter().map(scope).collect();
    let sites = AddedFunction { scopes, packed: code.sites[..].into(), keepers: data.keepers() };
    let (entry, sources) = (start + code.entry as usize, environment.sources());
    Ok(NewFunction { job, code: block, entry, data, sources, sites, handovers })
}

/// Code that lies with a function, for the sake of one of its symbols.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Companion {
    /// What the symbol stands for. The build would share one copy among all functions.
    Itself(Symbol),
    /// A jump to it, for branches that do not reach it.
    Veneer(Symbol),
}

fn companions(code: &MachineCode) -> Vec<(Companion, MachineCode)> {
    const GLUE: &Glue = Glue::of(Processor::HOST);
    let itself = |symbol| match symbol {
        Symbol::Dispatcher(lookup) => Some(jaot_codegen::dispatcher(lookup, Processor::HOST)),
        Symbol::Initializer(class) => Some((GLUE.stub)(Stub::Initialize(class))),
        _ => None,
    };
    let mut all: Vec<_> = code.symbols.iter().filter_map(|&it| Some((Companion::Itself(it), itself(it)?))).collect();
    if let Some(veneer) = GLUE.veneer {
        let codes = std::iter::once(code).chain(all.iter().map(|(_, code)| code));
        let mut far: Vec<_> = codes.flat_map(MachineCode::branch_targets).collect();
        far.retain(|it| !matches!(it, Symbol::Dispatcher(_) | Symbol::Initializer(_)));
        far.sort_unstable();
        far.dedup();
        all.extend(far.into_iter().map(|symbol| (Companion::Veneer(symbol), veneer(symbol))));
    }
    all
}

/// The class that a symbol is of no use without. An object keeps its own class loaded, and an interface its superinterfaces.
fn class_behind(symbol: Symbol) -> Option<ClassId> {
    use Symbol::*;
    match symbol {
        Method(method) | Stub(method) | Entry(method) => Some(method.class),
        Initializer(class) | Class(class) | StaticReferences(class) | StaticValues(class) | MirrorSlot(class) => {
            Some(class)
        }
        Dispatcher(Lookup::Interface { named, .. }) => Some(named),
        _ => None,
    }
}

struct Linker<'a> {
    start: usize,
    companions: &'a [(Companion, usize)],
    data: CodeData,
    /// The objects in the data's root slots, from the position `first_object` on.
    objects: Vec<ObjectId>,
    first_object: usize,
}

impl<'a> Linker<'a> {
    fn new(
        env: &Env,
        method: Method,
        code: &MachineCode,
        environment: &RunEnvironment,
        start: usize,
        companions: &'a [(Companion, usize)],
    ) -> Self {
        let named =
            code.symbols.iter().filter_map(|&it| class_behind(it)).chain(code.scopes.iter().map(|it| it.method.class));
        let mut slots: Vec<_> = named.map(class_with_id).chain([method.class]).map(|class| class.keeper()).collect();
        slots.sort_unstable_by_key(|slot| slot.0);
        slots.dedup();
        let mut held: Vec<Object> = slots.into_iter().filter_map(|slot| slot.get(env)).collect();
        let first_object = held.len();

        let as_object = |&symbol: &Symbol| if let Symbol::Object(_, id) = symbol { Some(id) } else { None };
        let (mut objects, lasting): (Vec<_>, Vec<_>) =
            code.symbols.iter().filter_map(as_object).partition(|&id| environment.constants.get(id).is_guess);
        let keepers = first_object + objects.len();
        objects.extend(lasting);
        held.extend(objects.iter().map(|&id| environment.constants.get(id).object.during(env)));
        let data = CodeData::new(&held[..keepers], &held[keepers..], FIRST_CELL + code.cells * CELL_SIZE);
        Self { start, companions, data, objects, first_object }
    }

    /// The code lies at `offset` in the bytes.
    fn relocate(&self, code: &MachineCode, offset: usize, bytes: &mut [u8]) {
        let targets: Vec<_> = code.symbols.iter().map(|&symbol| self.resolve(symbol)).collect();
        for &Relocation { offset: inside, symbol, addend, field } in &code.relocations {
            let (at, name) = (offset + inside as usize, code.symbols[symbol as usize]);
            let place = if name.is_absolute() { 0 } else { self.start + at } as i64;
            let mut target = targets[symbol as usize] as i64 + i64::from(addend);
            if !field.reaches(place, target) {
                target = self.companion(Companion::Veneer(name)) as i64;
            }
            field.fill(&mut bytes[at..], place, target);
        }
    }

    fn companion(&self, wanted: Companion) -> usize {
        self.start + self.companions.iter().find(|it| it.0 == wanted).expect("it has been placed").1
    }

    fn resolve(&self, symbol: Symbol) -> usize {
        let method = |name: MethodName| Method { class: class_with_id(name.class), index: name.index };
        let record = |id| class_with_id(id).record();
        let (root_slot, value) =
            (|offset| statics::reference_at(offset).addr(), |offset| statics::value_at(offset).addr());
        match symbol {
            Symbol::Method(name) => image::entry_address(method(name).entry()),
            Symbol::Stub(name) => image::entry_address(method(name).stub()),
            Symbol::Entry(name) => method(name).entry() as usize,
            Symbol::Class(id) => record(id).address() as usize,
            Symbol::StaticReferences(id) => root_slot(record(id).static_references),
            Symbol::StaticValues(id) => value(record(id).static_values),
            Symbol::MirrorSlot(id) => root_slot(record(id).mirror),
            Symbol::Object(_, id) => {
                let position = self.objects.iter().position(|&it| it == id).expect("each object has a slot");
                root_slot(self.data.slot(self.first_object + position).0)
            }
            Symbol::Surprises => value(self.data.values()),
            Symbol::Cell(cell) => value(self.data.values() + FIRST_CELL + cell * CELL_SIZE),
            Symbol::Helper(number) => arch::helper_address(number),
            Symbol::Runtime(name) => arch::symbol_address(name).unwrap_or_else(|| panic!("there is no symbol {name}")),
            Symbol::Dispatcher(_) | Symbol::Initializer(_) => self.companion(Companion::Itself(symbol)),
            Symbol::Literal(_) | Symbol::LiteralBytes(_) | Symbol::Singleton(_) | Symbol::Probe(..) => {
                unreachable!("only a build has {symbol}")
            }
        }
    }
}
