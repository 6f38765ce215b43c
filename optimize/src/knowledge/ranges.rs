//! Interval arithmetic, with Java's meaning. Where a result may wrap around, it may be anything.

use jaot_classfile::{Kind, Operator, Storage};
use jaot_ir::{Builtin, Range};

use crate::fold;

pub fn arithmetic(operator: Operator, kind: Kind, left: Range, right: Range) -> Range {
    let all = Range::of_kind(kind);
    if let Some((left, right)) = left.single().zip(right.single()) {
        return fold::arithmetic(operator, kind, left, right).map_or(all, Range::only);
    }
    // For an operation that is monotonic in each argument.
    let corners = |right: Range, compute: fn(i128, i128) -> i128| {
        let results =
            [left.min, left.max].map(|one| [right.min, right.max].map(|other| compute(one.into(), other.into())));
        let results = results.as_flattened().iter().copied();
        let bounds = i64::try_from(results.clone().min()?).ok().zip(i64::try_from(results.max()?).ok());
        bounds.map(|(min, max)| Range::new(min, max)).filter(|range| range.is_within(all))
    };
    let distances = || {
        let (all, mask) = (Range::new(0, bits(kind) - 1), bits(kind) - 1);
        right.single().map_or(if right.is_within(all) { right } else { all }, |only| Range::only(only & mask))
    };
    let natural_max = |range: Range| (range.min >= 0).then_some(range.max);
    let range = match operator {
        Operator::Add => corners(right, |one, other| one + other),
        Operator::Sub => corners(right, |one, other| one - other),
        Operator::Mul => corners(right, |one, other| one * other),
        // The divisor is not zero.
        Operator::Div if right.min >= 0 => corners(right, |one, other| one / other.max(1)),
        Operator::Div => None,
        Operator::Rem => {
            let largest = right.min.unsigned_abs().max(right.max.unsigned_abs()).saturating_sub(1) as i64;
            Some(Range::new(left.min.clamp(-largest, 0), left.max.clamp(0, largest)))
        }
        Operator::Shl => corners(distances(), |one, other| one << other),
        Operator::Ushr if left.min < 0 => {
            let least = distances().min;
            (least > 0).then(|| Range::new(0, all.max >> (least - 1)))
        }
        Operator::Shr | Operator::Ushr => corners(distances(), |one, other| one >> other),
        Operator::And => [left, right].into_iter().filter_map(natural_max).min().map(|max| Range::new(0, max)),
        Operator::Or | Operator::Xor => {
            natural_max(left.join(right)).map(|max| Range::new(0, i64::MAX >> (max.leading_zeros() - 1)))
        }
    };
    range.unwrap_or(all)
}

pub fn convert(range: Range, to: Storage) -> Range {
    let all = Range::of_storage(to);
    if range.is_within(all) { range } else { all }
}

/// `kind` is that of the arguments, of which `last` may be the first.
pub fn builtin(builtin: Builtin, kind: Kind, first: Range, last: Range) -> Option<Range> {
    Some(match builtin {
        Builtin::Minimum => Range::new(first.min.min(last.min), first.max.min(last.max)),
        Builtin::Maximum => Range::new(first.min.max(last.min), first.max.max(last.max)),
        // The most negative number stays as it is.
        Builtin::Absolute if first.min > Range::of_kind(kind).min => {
            Range::new(0, first.min.abs().max(first.max.abs()))
        }
        Builtin::BitCount | Builtin::LeadingZeros | Builtin::TrailingZeros => Range::new(0, bits(kind)),
        _ => return None,
    })
}

fn bits(kind: Kind) -> i64 {
    if kind == Kind::Int { 32 } else { 64 }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_range_holds_every_result() {
        use Operator::*;
        for kind in [Kind::Int, Kind::Long] {
            let Range { min, max } = Range::of_kind(kind);
            let numbers = [min, min + 1, -65, -2, -1, 0, 1, 2, 31, 32, 63, 255, max / 2 + 1, max - 1, max];
            // Each stands for the range from its first number to its last.
            let runs = || (0..numbers.len()).flat_map(|start| (start..numbers.len()).map(move |end| start..=end));
            let range = |run: &[i64]| Range::new(run[0], run[run.len() - 1]);
            for operator in [Add, Sub, Mul, Div, Rem, Shl, Shr, Ushr, And, Or, Xor] {
                for (lefts, rights) in runs().flat_map(|one| runs().map(move |other| (one.clone(), other))) {
                    let (lefts, rights) = (&numbers[lefts], &numbers[rights]);
                    let found = arithmetic(operator, kind, range(lefts), range(rights));
                    for (&left, &right) in lefts.iter().flat_map(|left| rights.iter().map(move |right| (left, right))) {
                        let is_held = fold::arithmetic(operator, kind, left, right).is_none_or(|it| found.contains(it));
                        assert!(
                            is_held,
                            "{left} {operator:?} {right} is not in {found:?}, from {lefts:?} and {rights:?}"
                        );
                    }
                }
            }
        }
    }
}
