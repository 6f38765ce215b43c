//! Call sites: what the collector, the unwinder and stack traces need to know wherever compiled code can be stopped.
//!
//! There are about as many sites as bytecode instructions, and a run looks at few of them. So each function's are
//! packed into some four bytes apiece, as variable-length differences, and unpacked one by one when first needed.

use serde::{Deserialize, Serialize};

const ROOT_SIZE: u32 = 8;
/// A set of roots is a mask, seven bits to a byte. This bit says that more follow.
const MORE: u8 = 0x80;

/// A place in the bytecode.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Position {
    /// An index into the function's scopes.
    pub scope: u32,
    pub bci: u16,
}

/// A method in a function. The first scope is the function's own, and the others are inlined.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Scope<Method> {
    pub method: Method,
    pub caller: Option<Position>,
}

/// What a [`FunctionRow`](crate::image::FunctionRow) points to, in postcard's encoding.
#[derive(Serialize, Deserialize)]
pub struct FunctionSites<'a> {
    /// Each method is a class record's [number](crate::record::number_of) and an index into its methods.
    pub scopes: Vec<Scope<(u32, u16)>>,
    /// What [`pack`] made.
    pub packed: &'a [u8],
}

/// Offsets are from the start of the function's bytes.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Site {
    /// Where a call returns to. For an instruction that may fault on null, it is one byte into that.
    pub return_offset: u32,
    pub position: Position,
    /// For each live reference, how many bytes below the frame pointer it is, in order. It is a whole address, or null.
    pub roots: Vec<u32>,
    /// Where to return instead, with an exception.
    pub handler: Option<u32>,
}

/// The sites are in order of offset.
pub fn pack(sites: &[Site]) -> Vec<u8> {
    let first_root = sites.iter().flat_map(|site| site.roots.first()).min().map_or(0, |root| root / ROOT_SIZE);
    let mut bytes = Vec::new();
    let put = |bytes: &mut Vec<u8>, number: u32| *bytes = postcard::to_extend(&number, std::mem::take(bytes)).unwrap();
    put(&mut bytes, first_root);
    let (mut offset, mut position, mut last_handler) = (0, Position::default(), 0);
    for site in sites {
        let (changes_scope, has_roots) = (site.position.scope != position.scope, !site.roots.is_empty());
        let flags = u32::from(site.handler.is_some()) << 1 | u32::from(changes_scope);
        put(&mut bytes, (site.return_offset - offset) << 2 | flags);
        put(&mut bytes, difference(position.bci.into(), site.position.bci.into()) << 1 | u32::from(has_roots));
        if changes_scope {
            put(&mut bytes, site.position.scope);
        }
        if let Some(handler) = site.handler {
            put(&mut bytes, difference(std::mem::replace(&mut last_handler, handler), handler));
        }
        let mask = bytes.len();
        for bit in site.roots.iter().map(|root| (root / ROOT_SIZE - first_root) as usize) {
            bytes.resize(mask + bit / 7 + 1, MORE);
            bytes[mask + bit / 7] |= 1 << (bit % 7);
        }
        bytes[mask..].last_mut().into_iter().for_each(|last| *last &= !MORE);
        (offset, position) = (site.return_offset, site.position);
    }
    bytes
}

/// Reads what [`pack`] wrote. Roots are left out unless `is_wanted` holds for the site's offset.
pub fn unpack(mut bytes: &[u8], is_wanted: impl Fn(u32) -> bool) -> impl Iterator<Item = Site> {
    let first_root = take(&mut bytes).unwrap_or(0);
    let (mut return_offset, mut position, mut last_handler) = (0, Position::default(), 0);
    std::iter::from_fn(move || {
        let (step, jump) = (take(&mut bytes)?, take(&mut bytes)?);
        return_offset += step >> 2;
        position.bci = apply(position.bci.into(), jump >> 1) as u16;
        if step & 1 != 0 {
            position.scope = take(&mut bytes)?;
        }
        if step & 2 != 0 {
            last_handler = apply(last_handler, take(&mut bytes)?);
        }
        let mask_size = if jump & 1 != 0 { bytes.iter().position(|byte| byte & MORE == 0)? + 1 } else { 0 };
        let mask = bytes.split_off(..mask_size)?;
        let bits = 0..if is_wanted(return_offset) { 7 * mask.len() } else { 0 };
        let roots = bits.filter(|bit| mask[bit / 7] >> (bit % 7) & 1 != 0);
        let roots = roots.map(|bit| (first_root + bit as u32) * ROOT_SIZE).collect();
        Some(Site { return_offset, position, roots, handler: (step & 2 != 0).then_some(last_handler) })
    })
}

fn take(bytes: &mut &[u8]) -> Option<u32> {
    let number;
    (number, *bytes) = postcard::take_from_bytes(bytes).ok()?;
    Some(number)
}

/// The sign is in the low bit, so that small differences are small numbers.
fn difference(from: u32, to: u32) -> u32 {
    from.abs_diff(to) << 1 | u32::from(to < from)
}

fn apply(from: u32, difference: u32) -> u32 {
    if difference & 1 == 0 { from + (difference >> 1) } else { from - (difference >> 1) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sites_survive_packing() {
        let site = |return_offset, scope, bci, roots: &[u32], handler| Site {
            return_offset,
            position: Position { scope, bci },
            roots: roots.into(),
            handler,
        };
        let sites = [
            site(5, 0, 0, &[], None),
            site(6, 3, 65_535, &[24, 80, 4_000], Some(90_000)),
            site(70_000, 3, 2, &[32], Some(7)),
            site(70_005, 0, 9, &[], Some(70_005)),
        ];
        assert_eq!(unpack(&pack(&sites), |_| true).collect::<Vec<_>>(), sites);
        assert_eq!(unpack(&pack(&[]), |_| true).count(), 0);
    }
}
