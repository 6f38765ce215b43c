//! HotSpot's messages for a `NullPointerException`: what could not be done, and which expression was null.
//!
//! Programs print these, so the analysis is as rough as HotSpot's. It sweeps the code in order until it has some
//! state for the failing instruction, and does not wait for the back edges of loops.

use crate::frames::Reference;
use crate::{
    ClassFile, Code, FieldType, Instruction, InvokeKind, Kind, Member, MemberRef, MethodType, Reader, Storage,
};

/// How many dereferences an expression shows.
const MAX_DEPTH: usize = 5;
/// How many stack slots the analysis may record in all.
const MAX_SLOTS: usize = 1_000_000;

/// The message for an exception that the instruction at `bci` raised, or `None` if that cannot raise one by itself.
pub fn null_pointer_message(class: &ClassFile, method: &Member, bci: u16) -> Option<String> {
    let code = method.code.as_ref()?;
    let (instruction, _) = Instruction::decode(code.bytecode, bci).ok()?;
    let action = failed_action(class, instruction)?;
    let depth = instruction.stack_effect(&class.pool).ok()?.pops - 1;
    let origins = Origins { class, method, code, states: sweep(class, code, bci)? };
    let Some((_, source)) = origins.source(bci, depth) else { return Some(action) };
    let cause = if matches!(source, Instruction::Invoke(..)) { "the return value of " } else { "" };
    Some(match origins.expression(bci, depth, MAX_DEPTH) {
        Some(expression) => format!("{action} because {cause}\"{expression}\" is null"),
        // HotSpot has begun the clause by the time that it finds nothing to say.
        None => format!("{action} because \""),
    })
}

fn failed_action(class: &ClassFile, instruction: Instruction) -> Option<String> {
    use Instruction::*;
    let member = |index| class.pool.member(index).ok();
    let array = |element: Storage| if element == Storage::Byte { "byte/boolean" } else { element.keyword() };
    Some(match instruction {
        ArrayLoad(element) => format!("Cannot load from {} array", array(element)),
        ArrayStore(element) => format!("Cannot store to {} array", array(element)),
        ArrayLength => "Cannot read the array length".to_owned(),
        Throw => "Cannot throw exception".to_owned(),
        MonitorEnter => "Cannot enter synchronized block".to_owned(),
        MonitorExit => "Cannot exit synchronized block".to_owned(),
        GetField(index) => format!("Cannot read field \"{}\"", member(index)?.name),
        PutField(index) => format!("Cannot assign field \"{}\"", member(index)?.name),
        // A constructor call is where the program itself made the exception.
        Invoke(kind, index) if kind != InvokeKind::Static && member(index)?.name != "<init>" => {
            format!("Cannot invoke \"{}\"", method_name(member(index)?)?)
        }
        _ => return None,
    })
}

/// What is known before an instruction.
#[derive(Clone, Default)]
struct State {
    /// The bci that pushed each slot, if it is the same on every path.
    sources: Vec<Option<u16>>,
    /// A bit for each of the first 64 locals that has been stored to. The others count as stored to.
    written: u64,
}

impl State {
    fn execute(&mut self, class: &ClassFile, bci: u16, instruction: Instruction) -> Option<()> {
        let effect = instruction.stack_effect(&class.pool).ok()?;
        let popped = self.sources.split_off(self.sources.len().checked_sub(effect.pops)?);
        match instruction {
            Instruction::Stack(operation) => self.sources.extend(operation.effect().1.iter().map(|&slot| popped[slot])),
            Instruction::CheckCast(_) => self.sources.extend(popped),
            Instruction::Store(_, local) => self.written |= 1_u64.unbounded_shl(local.into()),
            _ => self.sources.extend(std::iter::repeat_n(Some(bci), effect.pushes)),
        }
        Some(())
    }

    fn merge(&mut self, other: &Self) {
        self.written |= other.written;
        for (source, other) in self.sources.iter_mut().zip(&other.sources) {
            source.take_if(|source| Some(*source) != *other);
        }
    }
}

/// The state at each bci, as far as it is needed for `goal`.
fn sweep(class: &ClassFile, code: &Code, goal: u16) -> Option<Vec<Option<State>>> {
    let mut states = vec![None; code.bytecode.len() + 1];
    states[0] = Some(State::default());
    for handler in &code.handlers {
        states[usize::from(handler.target)].get_or_insert(State { sources: vec![Some(handler.target)], written: 0 });
    }
    let mut slots = 0;
    let mut found_more = true;
    while std::mem::take(&mut found_more) {
        for (bci, instruction) in code.instructions().map_while(Result::ok) {
            let Some(mut state) = states[usize::from(bci)].clone() else { continue };
            if bci == goal || slots > MAX_SLOTS {
                return Some(states);
            }
            state.execute(class, bci, instruction)?;
            let (_, next) = Instruction::decode(code.bytecode, bci).ok()?;
            // HotSpot lets a switch fall through, too.
            let falls_through = instruction.falls_through() || matches!(instruction, Instruction::Switch(_));
            for target in falls_through.then_some(next).into_iter().chain(instruction.branch_targets()) {
                let known = states.get_mut(usize::from(target))?;
                if let Some(known) = known {
                    state.merge(known);
                } else {
                    slots += state.sources.len();
                    found_more = true;
                }
                *known = Some(state.clone());
            }
        }
    }
    Some(states)
}

struct Origins<'a> {
    class: &'a ClassFile<'a>,
    method: &'a Member<'a>,
    code: &'a Code<'a>,
    states: Vec<Option<State>>,
}

impl Origins<'_> {
    /// The instruction that pushed the slot `depth` below the top of the stack at `bci`.
    fn source(&self, bci: u16, depth: usize) -> Option<(u16, Instruction<'_>)> {
        let source = (*self.states[usize::from(bci)].as_ref()?.sources.iter().nth_back(depth)?)?;
        Some((source, Instruction::decode(self.code.bytecode, source).ok()?.0))
    }

    fn expression(&self, bci: u16, depth: usize, budget: usize) -> Option<String> {
        use Instruction::*;
        let inner_budget = budget.checked_sub(1)?;
        let (source, instruction) = self.source(bci, depth)?;
        let member = |index| self.class.pool.member(index).ok();
        Some(match instruction {
            Null => "null".to_owned(),
            // HotSpot reads the operand of `sipush` as unsigned.
            Int(value @ ..-128) => (value as u16).to_string(),
            Int(value) => value.to_string(),
            Load(Kind::Int | Kind::Reference, local) => {
                let written = self.states[usize::from(bci)].as_ref()?.written;
                self.local_name(source, local, (!written).unbounded_shr(local.into()) & 1 == 1)
            }
            ArrayLoad(Storage::Int | Storage::Reference) => {
                let array = self.expression(source, 1, inner_budget);
                let index = self.expression(source, 0, budget);
                format!("{}[{}]", array.as_deref().unwrap_or("<array>"), index.as_deref().unwrap_or("..."))
            }
            GetStatic(index) => format!("{}.{}", class_name(member(index)?.class), member(index)?.name),
            GetField(index) => match self.expression(source, 0, inner_budget) {
                Some(object) => format!("{object}.{}", member(index)?.name),
                None => member(index)?.name.to_owned(),
            },
            Invoke(_, index) => method_name(member(index)?)?,
            _ => return None,
        })
    }

    fn local_name(&self, bci: u16, local: u16, is_unchanged: bool) -> String {
        if let Some(name) = self.declared_name(bci, local) {
            return name.to_owned();
        }
        let receiver = usize::from(!self.method.is_static());
        let numbered = (1..).zip(self.method.method_type().parameters());
        let mut slots = numbered.flat_map(|(number, parameter)| std::iter::repeat_n(number, parameter.kind().slots()));
        match usize::from(local).checked_sub(receiver).map(|slot| slots.nth(slot)) {
            None if is_unchanged => "this".to_owned(),
            Some(Some(number)) if is_unchanged => format!("<parameter{number}>"),
            _ => format!("<local{local}>"),
        }
    }

    fn declared_name(&self, bci: u16, local: u16) -> Option<&str> {
        let pool = &self.class.pool;
        let read_row = |row: &mut Reader| Ok([row.u16()?, row.u16()?, row.u16()?, row.u16()?, row.u16()?]);
        let tables = self.code.attributes.named(pool, "LocalVariableTable");
        let mut rows = tables.flat_map(|table| Reader::new(table).list(read_row).unwrap_or_default());
        let [_, _, name, ..] =
            rows.find(|&[start, length, _, _, slot]| slot == local && bci >= start && bci - start < length)?;
        pool.utf8(name).ok()
    }
}

fn class_name(name: &str) -> String {
    match name {
        "java/lang/Object" | "java/lang/String" => name["java/lang/".len()..].to_owned(),
        _ => name.replace('/', "."),
    }
}

fn method_name(method: MemberRef) -> Option<String> {
    let parameters: Vec<_> = MethodType::parse(method.descriptor).ok()?.parameters().map(parameter_name).collect();
    Some(format!("{}.{}({})", class_name(method.class), method.name, parameters.join(", ")))
}

/// HotSpot shortens every name that so much as starts like `Object` or `String`.
fn parameter_name(parameter: FieldType) -> String {
    let name = match parameter.class_name().map(Reference::named) {
        Some(Ok(class)) => class.to_string(),
        _ => parameter.storage().keyword().to_owned(),
    };
    match name.strip_prefix("java.lang.") {
        Some(simple) if simple.starts_with("Object") || simple.starts_with("String") => simple.to_owned(),
        _ => name,
    }
}
