//! Which receivers a virtual or interface call tests for, so that it can inline their methods.
//!
//! The best evidence is the call's own counts. Next come the program's classes, if they leave few possibilities, and
//! last what such calls meet in other programs.

use std::sync::Arc;

use jaot_abi::linking::{Method, interface_methods, select};
use jaot_classfile::Access;
use jaot_ir::Chance;

use super::{CallSite, Heat, accessors};
use crate::body::is_field_updater;
use crate::operand::Operand;
use crate::{Class, StaticFinal, Type};

/// How many guards one call gets, if it was counted and if not.
const MAX_MEASURED_GUESSES: usize = 3;
const MAX_BLIND_GUESSES: usize = 2;

/// The share of a call's receivers that a guess must cover.
const MIN_SHARE: f64 = 0.12;
/// The same for a guess from other programs, outside a loop.
const MIN_USUAL_SHARE: f64 = 0.3;
/// The share of a guess that only a class from outside the program can upset.
const LIKELY: f64 = 0.97;
/// A class with this much of the calls that go to one method stands for them all. Knowing it helps the inlined code.
const DOMINANT_SHARE: f64 = 0.8;
/// Code that is neither warm nor in a loop tests only for an accessor of up to this size.
const MAX_PLAIN_SIZE: usize = 4;

#[derive(Clone, Copy)]
pub struct Guess<C> {
    pub guard: Guard<C>,
    /// What the call runs if the guard passes.
    pub target: Method<C>,
    /// The share of the calls that it is expected to cover.
    share: f64,
}

#[derive(Clone, Copy)]
pub enum Guard<C> {
    /// The receiver is of exactly this class.
    Class(C),
    /// Whatever its class, the receiver selects the target.
    Target,
}

/// Pairs each guess with the chance that its guard passes, once those before it have failed.
pub fn with_chances<C: Class>(guesses: &[Guess<C>]) -> impl Iterator<Item = (Guess<C>, Chance)> {
    guesses.iter().scan(1.0, |left: &mut f64, &guess| {
        let chance = Chance::of(guess.share / left.max(guess.share));
        *left -= guess.share;
        Some((guess, chance))
    })
}

/// Whether the guesses leave next to none of the calls that were counted.
pub fn are_exhaustive<C>(guesses: &[Guess<C>]) -> bool {
    guesses.iter().map(|guess| guess.share).sum::<f64>() > 0.99
}

impl<C: Class> CallSite<'_, '_, C> {
    /// The instruction names the type `named`, and the receiver is an instance of `known`.
    pub fn guesses(&self, named: Type<C>, known: C, resolved: Method<C>, arguments: &[Operand<C>]) -> Vec<Guess<C>> {
        let is_inlined = |guess: &Guess<C>| self.body_to_inline(guess.target, arguments).is_some();
        let is_tiny = |guess: &Guess<C>| accessors::size(self.code.environment, guess.target, MAX_PLAIN_SIZE).is_some();
        if self.place.heat == Heat::Cold {
            return Vec::new();
        }
        if let Some(receivers) = self.measured_receivers(named, known) {
            // A direct call is worth a guard that nearly always passes, as the receiver's class is then known.
            let pays = |guess: &Guess<C>| {
                is_inlined(guess) || self.place.heat == Heat::Hot && guess.share > DOMINANT_SHARE && guess.is_of_class()
            };
            let guesses: Vec<_> = by_target(&receivers, resolved).into_iter().filter(pays).collect();
            let covered: f64 = guesses.iter().map(|guess| guess.share).sum();
            // Only the commonest classes are counted by name, and the rest may well select the same method.
            return match self.only_target(known, resolved).filter(|guess| covered < DOMINANT_SHARE && is_inlined(guess))
            {
                Some(guess) => vec![guess],
                None => guesses.into_iter().take(MAX_MEASURED_GUESSES).collect(),
            };
        }
        // A blind test pays only if the method behind it is inlined.
        let is_eager = self.place.heat >= Heat::Warm || self.place.is_in_loop;
        let guesses = self.blind_guesses(known, resolved, arguments[0]).into_iter();
        let count = if self.place.heat >= Heat::Warm { MAX_BLIND_GUESSES } else { 1 };
        let pays = |guess: &Guess<C>| match is_eager || is_field_updater(guess.target.class) {
            true => is_inlined(guess),
            false => is_tiny(guess),
        };
        guesses.take(count).filter(pays).collect()
    }

    /// The likeliest class of what a `for (x : items)` loop goes through, if it is likelier than all others together.
    pub fn usual_items(&self, named: C) -> Option<C> {
        let receivers = match self.place.heat {
            Heat::Cold => return None,
            Heat::Warm => self.usual_receivers(named, "iterator"),
            Heat::Plain | Heat::Hot => self.measured_receivers(Type::Class(named), named)?,
        };
        receivers.first().filter(|&&(_, share)| share > 0.5).map(|&(class, _)| class)
    }

    /// The counts have the receivers of every copy of this call, and some of those cannot come here.
    fn measured_receivers(&self, named: Type<C>, known: C) -> Option<Vec<(C, f64)>> {
        self.place.runs?;
        let is_possible =
            |&(class, _): &(C, f64)| class.is_subtype_of(known) && Type::Class(class).is_subtype_of(named);
        let seen = self.code.environment.receivers(self.code.method(), self.code.bci());
        let (possible, impossible): (Vec<_>, Vec<_>) = seen.into_iter().partition(is_possible);
        let total = 1.0 - impossible.iter().map(|&(_, share)| share).sum::<f64>();
        (!possible.is_empty()).then(|| possible.into_iter().map(|(class, share)| (class, share / total)).collect())
    }

    fn usual_receivers(&self, known: C, method: &str) -> Vec<(C, f64)> {
        let mut usual = self.code.environment.usual_receivers(known, method);
        usual.retain(|&(class, _)| class.is_instantiable() && class.is_subtype_of(known));
        usual
    }

    fn blind_guesses(&self, known: C, resolved: Method<C>, receiver: Operand<C>) -> Vec<Guess<C>> {
        if let Some(StaticFinal::Likely(class)) = self.code.expectation(receiver.value)
            && class.is_subtype_of(known)
        {
            return by_target(&[(class, LIKELY)], resolved);
        }
        let few = self.few_subtypes(known).filter(|classes| classes.len() <= MAX_BLIND_GUESSES);
        if let Some(classes) = few {
            let alike: Vec<_> = classes.iter().map(|&class| (class, LIKELY / classes.len() as f64)).collect();
            return by_target(&alike, resolved);
        }
        let usual = self.usual_receivers(known, &resolved.info().name);
        if !usual.is_empty() || known.superclass().is_none() {
            // The JDK's code serves every caller, so a long shot is worth more there.
            let takes_long_shots = self.place.is_in_loop || self.code.running().all(|it| it.class.is_library());
            let guesses = by_target(&usual, resolved).into_iter();
            return guesses.filter(|guess| takes_long_shots || guess.share >= MIN_USUAL_SHARE).collect();
        }
        // A class with many subclasses, or with instances of its own, has a method that most of them keep.
        let own = select(known, resolved).ok().filter(|it| !known.is_interface() && !it.is(Access::ABSTRACT));
        let own = own.filter(|_| known.is_instantiable() || self.few_subtypes(known).is_none());
        self.only_target(known, resolved).or(own.map(Guess::of_target)).into_iter().collect()
    }

    /// The method that all of the program's classes select, if they agree.
    fn only_target(&self, known: C, resolved: Method<C>) -> Option<Guess<C>> {
        let classes = self.few_subtypes(known)?;
        let mut targets = classes.iter().flat_map(|&class| select(class, resolved));
        let first = targets.next()?;
        targets.all(|target| target == first).then(|| Guess::of_target(first))
    }

    fn few_subtypes(&self, known: C) -> Option<Arc<[C]>> {
        // Lambdas implement such an interface too, and they are not counted among its subtypes.
        let interfaces = known.dispatch().interfaces.iter().copied().chain([known]);
        let abstract_methods = interfaces.flat_map(interface_methods).filter(|it| it.is(Access::ABSTRACT));
        if known.superclass().is_none() || known.is_interface() && known.is_library() && abstract_methods.count() == 1 {
            return None;
        }
        self.code.environment.few_subtypes(known, self.code.running().next()?.class)
    }
}

impl<C> Guess<C> {
    fn of_target(target: Method<C>) -> Self {
        Self { guard: Guard::Target, target, share: LIKELY }
    }

    fn is_of_class(&self) -> bool {
        matches!(self.guard, Guard::Class(_))
    }
}

/// One guess for each method that enough of the receivers select, the likeliest first. The receivers are in that order.
fn by_target<C: Class>(receivers: &[(C, f64)], resolved: Method<C>) -> Vec<Guess<C>> {
    let mut groups: Vec<(Guess<C>, f64)> = Vec::new();
    for &(class, share) in receivers {
        let Ok(target) = select(class, resolved) else { continue };
        match groups.iter_mut().find(|(first, _)| first.target == target) {
            Some((_, total)) => *total += share,
            None => groups.push((Guess { guard: Guard::Class(class), target, share }, share)),
        }
    }
    let for_group = |(first, total): (Guess<C>, f64)| match first.share >= DOMINANT_SHARE * total {
        true => first,
        false => Guess { guard: Guard::Target, share: total, ..first },
    };
    let mut guesses: Vec<_> = groups.into_iter().map(for_group).filter(|guess| guess.share >= MIN_SHARE).collect();
    guesses.sort_by(|one, other| other.share.total_cmp(&one.share));
    guesses
}
