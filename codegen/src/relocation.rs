//! The places in code that depend on where its symbols come to lie.

use serde::{Deserialize, Serialize};

/// A field that is to stand for a symbol plus `addend`.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Relocation {
    /// That of the four bytes that have the field.
    pub offset: u32,
    /// An index into the function's symbols.
    pub symbol: u32,
    pub addend: i32,
    pub field: Field,
}

/// All but the first are the immediate operands of arm64's instructions.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Field {
    /// 32 bits: an absolute symbol as it is, and any other less the field's own address.
    Word,
    /// The distance of `b` or `bl`.
    Branch,
    /// That of `adrp`, in pages of [`Field::PAGE_SIZE`].
    Page,
    /// The rest of the address, for `add` or for an access whose size has this log2.
    PageOffset(u8),
    /// Makes an `adrp` give the whole address, which is within a MiB.
    Near,
    /// The halves of an absolute symbol, for `movz` and `movk`.
    Low,
    High,
}

impl Field {
    /// This is the instruction's own idea of a page, whatever the system's is.
    pub const PAGE_SIZE: u32 = 4096;
    /// How far a [`Field::Branch`] goes, either way.
    pub const BRANCH_REACH: u32 = 128 << 20;

    /// Whether the field at `place` can stand for `target`. Most fields span an executable.
    pub fn reaches(self, place: i64, target: i64) -> bool {
        let reach = match self {
            Self::Branch => i64::from(Self::BRANCH_REACH),
            Self::Near => 1 << 20,
            _ => return true,
        };
        (-reach..reach).contains(&(target - place))
    }

    /// Fills in the field at the start of `bytes`, which will lie at `place`. For an absolute symbol that is zero.
    pub fn fill(self, bytes: &mut [u8], place: i64, target: i64) {
        let word = bytes.first_chunk_mut().expect("a field is within its code");
        let bits = |number: i64, count: u32, position: u32| ((number & ((1 << count) - 1)) << position) as u32;
        let split = |number: i64| bits(number, 2, 29) | bits(number >> 2, 19, 5);
        let page = i64::from(Self::PAGE_SIZE);
        let field = match self {
            Self::Word => return *word = ((target - place) as i32).to_le_bytes(),
            Self::Branch => bits((target - place) >> 2, 26, 0),
            Self::Page => split(target.div_euclid(page) - place.div_euclid(page)),
            Self::Near => {
                // Without its top bit, `adrp` is `adr`.
                word[3] &= 0x7f;
                split(target - place)
            }
            Self::PageOffset(shift) => {
                assert!(target.trailing_zeros() >= shift.into(), "a symbol is not aligned for its access");
                bits(target.rem_euclid(page) >> shift, 12, 10)
            }
            Self::Low => bits(target, 16, 5),
            Self::High => bits(target >> 16, 16, 5),
        };
        *word = (u32::from_le_bytes(*word) | field).to_le_bytes();
    }
}
