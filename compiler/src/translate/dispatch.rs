//! Virtual and interface calls.
//!
//! A call is direct only when the receiver's class is known or nothing can override the method. Anything else is a
//! guess, since a subclass can be defined at run time, so it is tested for, with the table lookup behind it.

use jaot_abi::calls::Helper;
use jaot_abi::linking::{Slot, interface_methods, select};
use jaot_classfile::{Access, FieldType, Kind};

use super::emit::values;
use super::heat::Heat;
use super::state::Operand;
use super::{Flow, Translator};
use crate::classes::{Class, Linked, Loader, Method, Type};
use jaot_ir::{Callee, Identified, Lookup, Op, Predicate, Symbol, Value};

/// How many receiver classes one call tests for.
const MAX_GUESSED_CLASSES: usize = 2;

/// The receivers that a call on one of the JDK's interfaces most often has. Only warm code tests for a second.
const USUAL_RECEIVERS: &[(&str, &[&str])] = &[
    ("java/lang/CharSequence", &["java/lang/String"]),
    ("java/util/Iterator", &["java/util/ArrayList$Itr"]),
    ("java/util/List", &["java/util/ArrayList", "java/util/ImmutableCollections$ListN"]),
    ("java/util/Map$Entry", &["java/util/HashMap$Node"]),
    (
        "java/util/Spliterator",
        &["java/util/ArrayList$ArrayListSpliterator", "java/util/AbstractList$RandomAccessSpliterator"],
    ),
];

/// Default methods of the JDK that few classes override.
const USUALLY_INHERITED: &[&str] = &["stream", "getExactSizeIfKnown", "hasCharacteristics"];

/// What the keys of collections most often are.
const USUAL_KEYS: [&str; 2] = ["java/lang/String", "java/lang/Integer"];

/// The share of a call's receivers that a class needs in the profile, to be tested for.
const MIN_RECEIVER_SHARE: f64 = 0.15;

#[derive(Clone, Copy)]
enum Guess {
    /// The receiver is of exactly this class, and so runs this method.
    Class(Class, Method),
    /// Whatever its class, it runs this method.
    Method(Method),
}

impl Translator<'_> {
    /// Calls what `resolved` selects. The receiver is not null, and `named` is the type that the instruction names.
    pub(super) fn dispatch(&mut self, named: Type, resolved: Method, arguments: &[Operand]) -> Flow<Option<Operand>> {
        let receiver = arguments[0];
        let object = self.catalog.core_class("java/lang/Object");
        let exact = receiver.exact_type().filter(|exact| exact.is_subtype_of(named));
        if let Some(Ok(target)) = exact.map(|exact| select(exact.class().unwrap_or(object), resolved)) {
            return self.call(target, arguments);
        }
        let known =
            receiver.bound.filter(|bound| bound.is_subtype_of(named)).unwrap_or(named).class().unwrap_or(object);
        // Among classes, a vtable serves as well as an interface table, and the method may even be final.
        let narrowed = select(known, resolved).ok().filter(|it| !known.is_interface() && !it.class.is_interface());
        let resolved = narrowed.unwrap_or(resolved);
        if resolved.slot() == Slot::Direct {
            self.check_implements(receiver, named);
            return self.call(resolved, arguments);
        }
        self.count_receiver(receiver);
        let guesses = self
            .profiled_guesses(named, known, resolved, arguments)
            .unwrap_or_else(|| self.guess(known, resolved, arguments));
        self.try_guesses(&guesses, named, resolved, arguments)
    }

    fn try_guesses(
        &mut self,
        guesses: &[Guess],
        named: Type,
        resolved: Method,
        arguments: &[Operand],
    ) -> Flow<Option<Operand>> {
        let receiver = arguments[0];
        let Some((&guess, rest)) = guesses.split_first() else {
            return Ok(self.call_selected(named, resolved, arguments));
        };
        let (target, receiver, actual, expected) = match guess {
            Guess::Class(class, target) => {
                class.note_use();
                (target, receiver.exactly(Type::Class(class)), self.class_of(receiver), Symbol::Class(class.id()))
            }
            Guess::Method(target) => {
                target.class.note_use();
                (target, receiver, self.look_up(receiver, named, resolved), Symbol::Entry(target.into()))
            }
        };
        let expected = self.symbol(expected);
        let is_right = self.test(Predicate::Equal, actual, expected);
        self.with_fallback(
            |this, failures| {
                this.require(is_right, true, failures)?;
                this.call(target, &[&[receiver], &arguments[1..]].concat())
            },
            |this| this.try_guesses(rest, named, resolved, arguments),
        )
    }

    /// Code that may be hot looks the method up in place, and the rest is smaller for calling a dispatcher.
    fn call_selected(&mut self, named: Type, resolved: Method, arguments: &[Operand]) -> Option<Operand> {
        let result = resolved.info().method_type().result.map(FieldType::kind);
        if self.heat >= Heat::Warm && self.local_heat() != Heat::Cold {
            let entry = self.look_up(arguments[0], named, resolved);
            return self.call_entry(entry, &values(arguments), result);
        }
        let lookup = match resolved.slot() {
            Slot::Interface(slot) => {
                let declaring = resolved.class.id();
                let named = named.class().filter(|it| it.is_interface()).map_or(declaring, Class::id);
                Lookup::Interface { named, declaring, slot }
            }
            Slot::Vtable(slot) => {
                self.check_implements(arguments[0], named);
                Lookup::Vtable(slot)
            }
            Slot::Direct => unreachable!("{:?} needs no lookup", resolved.info().name),
        };
        let call = self.emit(Op::Call(Callee::Selected(resolved.into(), lookup)), &values(arguments), result);
        result.map(|_| Operand::plain(call))
    }

    fn look_up(&mut self, receiver: Operand, named: Type, resolved: Method) -> Value {
        self.check_implements(receiver, named);
        let (class, method) = (self.class_of(receiver), resolved.into());
        let op = match resolved.slot() {
            Slot::Vtable(slot) => Op::VtableEntry { slot, method },
            Slot::Interface(slot) => Op::InterfaceEntry { slot, method },
            Slot::Direct => unreachable!("{method} needs no lookup"),
        };
        self.compute(op, &[class], Kind::Int)
    }

    fn check_implements(&mut self, receiver: Operand, named: Type) {
        if named.class().is_some_and(Class::is_interface) {
            let (implements, interface) = (self.instance_of(receiver, named, false), self.record(named));
            self.check(implements, true, Helper::ThrowNotImplemented, &[receiver.value, interface]);
        }
    }

    /// The profile has the receivers of every copy of this call, and some of those cannot come here.
    fn profiled_guesses(
        &self,
        named: Type,
        known: Class,
        resolved: Method,
        arguments: &[Operand],
    ) -> Option<Vec<Guess>> {
        let (counts, _) = self.scope.counts.filter(|_| self.local_heat() == Heat::Hot)?;
        // What a nested class's loader makes of a name is only a guess itself.
        let is_usable = |class: &Class| class.loader() != Loader::Adopter && class.is_instantiable();
        let seen = counts
            .receivers(self.scope.bci)
            .filter_map(|(name, share)| Some((self.catalog.class(name).filter(is_usable)?, share)));
        let (possible, impossible): (Vec<_>, Vec<_>) =
            seen.partition(|&(class, _)| class.is_subtype_of(known) && Type::Class(class).is_subtype_of(named));
        let total = 1.0 - impossible.iter().map(|&(_, share)| share).sum::<f64>();
        let guess = |(class, share): (Class, f64)| {
            let target = select(class, resolved).ok().filter(|_| share >= MIN_RECEIVER_SHARE * total)?;
            let pays = share > total / 2.0 || self.body_to_inline(target, arguments).is_some();
            pays.then_some(Guess::Class(class, target))
        };
        Some(possible.into_iter().filter_map(guess).take(MAX_GUESSED_CLASSES + 1).collect())
    }

    /// A test pays only if the method behind it is then inlined and, in code that is not hot, only if nothing is left of it.
    fn guess(&self, known: Class, resolved: Method, arguments: &[Operand]) -> Vec<Guess> {
        let heat = self.local_heat();
        let is_on_key = matches!(&*resolved.info().name, "hashCode" | "equals" | "compareTo")
            && matches!(known.name(), "java/lang/Object" | "java/lang/Comparable");
        if is_on_key && heat >= Heat::Warm && self.scope.method.class.name().starts_with("java/util/") {
            let classes = USUAL_KEYS.map(|name| self.catalog.core_class(name));
            return classes.into_iter().filter_map(|it| Some(Guess::Class(it, select(it, resolved).ok()?))).collect();
        }
        let likely = self.likely_classes.get(&arguments[0].value).filter(|class| class.is_subtype_of(known));
        let likely = likely.and_then(|&class| Some(Guess::Class(class, select(class, resolved).ok()?)));
        if heat == Heat::Cold || known.superclass().is_none() && likely.is_none() {
            return Vec::new();
        }
        let mut guesses =
            likely.map(|it| vec![it]).or_else(|| self.plausible_guesses(known, resolved)).unwrap_or_default();
        let is_eager = heat >= Heat::Warm || self.scope.is_in_loop();
        guesses.retain(|&(Guess::Class(_, target) | Guess::Method(target))| {
            self.body_to_inline(target, arguments).is_some_and(|body| is_eager || body.size == 0)
        });
        guesses
    }

    fn plausible_guesses(&self, known: Class, resolved: Method) -> Option<Vec<Guess>> {
        let for_class = |class| Some(Guess::Class(class, select(class, resolved).ok()?));
        let is_default = resolved.class.is_interface() && !resolved.is(Access::ABSTRACT);
        if is_default
            && resolved.class.is_library()
            && self.local_heat() >= Heat::Warm
            && USUALLY_INHERITED.contains(&&*resolved.info().name)
        {
            return Some(vec![Guess::Method(resolved)]);
        }
        if let Some((_, usual)) = USUAL_RECEIVERS.iter().find(|(interface, _)| *interface == known.name()) {
            let count = if self.local_heat() >= Heat::Warm { usual.len() } else { self.scope.is_in_loop().into() };
            return usual[..count].iter().map(|name| for_class(self.catalog.class(name)?)).collect();
        }
        // Lambdas implement such an interface too, and they are not counted among its subtypes.
        let abstract_methods = known.supertypes().flat_map(interface_methods).filter(|it| it.is(Access::ABSTRACT));
        if known.is_interface() && known.is_library() && abstract_methods.count() == 1 {
            return None;
        }
        let viewer = self.root.class;
        let find = || self.catalog.few_subtypes(known, viewer).map(Into::into);
        let classes = self.shared.few_subtypes.get((known, viewer.loader()), find);
        let usual = select(known, resolved).ok().filter(|it| !known.is_interface() && !it.is(Access::ABSTRACT));
        let Some(classes) = classes else { return Some(vec![Guess::Method(usual?)]) };
        let targets: Vec<Method> = classes.iter().flat_map(|&class| select(class, resolved)).collect();
        let only_target = targets.first().filter(|first| targets.iter().all(|target| target == *first));
        match only_target {
            Some(&target) if classes.len() > 1 => Some(vec![Guess::Method(target)]),
            _ if classes.len() <= MAX_GUESSED_CLASSES => classes.iter().map(|&class| for_class(class)).collect(),
            _ => Some(vec![Guess::Method(usual.filter(|_| known.is_instantiable())?)]),
        }
    }
}
