//! Which receivers a virtual or interface call tests for, so that it can inline their methods.

use jaot_abi::linking::{Method, interface_methods, select};
use jaot_classfile::Access;
use jaot_ir::Chance;

use super::{CallSite, Heat};
use crate::body::is_field_updater;
use crate::operand::Operand;
use crate::{Class, StaticFinal, Type};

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
pub struct Guess<C> {
    pub guard: Guard<C>,
    /// What the call runs if the guard passes.
    pub target: Method<C>,
    /// That it passes, if the guards before it have failed.
    pub chance: Chance,
}

#[derive(Clone, Copy)]
pub enum Guard<C> {
    /// The receiver is of exactly this class.
    Class(C),
    /// Whatever its class, the receiver selects the target.
    Target,
}

impl<C: Class> Guess<C> {
    fn of_class(class: C, resolved: Method<C>) -> Option<Self> {
        Some(Self { guard: Guard::Class(class), target: select(class, resolved).ok()?, chance: Chance::usually(true) })
    }

    fn of_target(target: Method<C>) -> Self {
        Self { guard: Guard::Target, target, chance: Chance::usually(true) }
    }
}

impl<C: Class> CallSite<'_, '_, C> {
    /// The instruction names the type `named`, and the receiver is an instance of `known`.
    pub fn guesses(&self, named: Type<C>, known: C, resolved: Method<C>, arguments: &[Operand<C>]) -> Vec<Guess<C>> {
        match self.place.heat {
            Heat::Hot => self.measured_guesses(named, known, resolved, arguments),
            _ => self.blind_guesses(known, resolved, arguments),
        }
    }

    /// The likeliest class of what a `for (x : items)` loop goes through, which it calls by the name `named`.
    pub fn usual_items(&self, named: &str) -> Option<C> {
        match self.place.runs {
            Some(_) => self.receivers().first().filter(|it| it.1 > 0.5 && self.place.heat != Heat::Cold).map(|it| it.0),
            None => (self.place.heat >= Heat::Warm && named == "java/util/List")
                .then(|| self.code.core_class("java/util/ArrayList")),
        }
    }

    fn receivers(&self) -> Vec<(C, f64)> {
        self.code.environment.receivers(self.code.method(), self.code.bci())
    }

    /// The counts have the receivers of every copy of this call, and some of those cannot come here.
    fn measured_guesses(
        &self,
        named: Type<C>,
        known: C,
        resolved: Method<C>,
        arguments: &[Operand<C>],
    ) -> Vec<Guess<C>> {
        let is_possible =
            |&(class, _): &(C, f64)| class.is_subtype_of(known) && Type::Class(class).is_subtype_of(named);
        let (possible, impossible): (Vec<_>, Vec<_>) = self.receivers().into_iter().partition(is_possible);
        let total = 1.0 - impossible.iter().map(|&(_, share)| share).sum::<f64>();
        let guess = |(class, share): (C, f64)| {
            let guess = Guess::of_class(class, resolved).filter(|_| share >= MIN_RECEIVER_SHARE * total)?;
            (share > total / 2.0 || self.body_to_inline(guess.target, arguments).is_some()).then_some(guess)
        };
        possible.into_iter().filter_map(guess).take(MAX_GUESSED_CLASSES + 1).collect()
    }

    /// A test pays only if the method behind it is then inlined and, in code that is not hot, only if nothing is left of it.
    fn blind_guesses(&self, known: C, resolved: Method<C>, arguments: &[Operand<C>]) -> Vec<Guess<C>> {
        let heat = self.place.heat;
        let is_on_key = matches!(&*resolved.info().name, "hashCode" | "equals" | "compareTo")
            && matches!(known.name(), "java/lang/Object" | "java/lang/Comparable");
        if is_on_key && heat >= Heat::Warm && self.code.method().class.name().starts_with("java/util/") {
            return USUAL_KEYS
                .iter()
                .filter_map(|name| Guess::of_class(self.code.core_class(name), resolved))
                .collect();
        }
        let likely = match self.code.expectation(arguments[0].value) {
            Some(StaticFinal::Likely(class)) if class.is_subtype_of(known) => Guess::of_class(class, resolved),
            _ => None,
        };
        if heat == Heat::Cold || known.superclass().is_none() && likely.is_none() {
            return Vec::new();
        }
        let mut guesses =
            likely.map(|it| vec![it]).or_else(|| self.plausible_guesses(known, resolved)).unwrap_or_default();
        let is_eager =
            |target: Method<C>| heat >= Heat::Warm || self.place.is_in_loop || is_field_updater(target.class);
        guesses.retain(|it| {
            self.body_to_inline(it.target, arguments).is_some_and(|body| is_eager(it.target) || body.size == 0)
        });
        guesses
    }

    fn plausible_guesses(&self, known: C, resolved: Method<C>) -> Option<Vec<Guess<C>>> {
        let (environment, is_warm) = (self.code.environment, self.place.heat >= Heat::Warm);
        let is_default = resolved.class.is_interface() && !resolved.is(Access::ABSTRACT);
        if is_default && resolved.class.is_library() && is_warm && USUALLY_INHERITED.contains(&&*resolved.info().name) {
            return Some(vec![Guess::of_target(resolved)]);
        }
        if let Some((_, usual)) = USUAL_RECEIVERS.iter().find(|(interface, _)| *interface == known.name()) {
            let count = if is_warm { usual.len() } else { self.place.is_in_loop.into() };
            return usual[..count].iter().map(|name| Guess::of_class(self.code.core_class(name), resolved)).collect();
        }
        // Lambdas implement such an interface too, and they are not counted among its subtypes.
        let interfaces = known.dispatch().interfaces.iter().copied().chain([known]);
        let abstract_methods = interfaces.flat_map(interface_methods).filter(|it| it.is(Access::ABSTRACT));
        if known.is_interface() && known.is_library() && abstract_methods.count() == 1 {
            return None;
        }
        let usual = select(known, resolved).ok().filter(|it| !known.is_interface() && !it.is(Access::ABSTRACT));
        let Some(classes) = environment.few_subtypes(known, self.code.running().next()?.class) else {
            return Some(vec![Guess::of_target(usual?)]);
        };
        let targets: Vec<_> = classes.iter().flat_map(|&class| select(class, resolved)).collect();
        let only_target = targets.first().filter(|first| targets.iter().all(|target| target == *first));
        match only_target {
            Some(&target) if classes.len() > 1 => Some(vec![Guess::of_target(target)]),
            _ if classes.len() <= MAX_GUESSED_CLASSES => {
                classes.iter().map(|&class| Guess::of_class(class, resolved)).collect()
            }
            _ => Some(vec![Guess::of_target(usual.filter(|_| known.is_instantiable())?)]),
        }
    }
}
