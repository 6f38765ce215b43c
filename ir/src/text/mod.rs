//! The text form of a function, which `jaot inspect` shows and the optimiser's tests are written in.
//!
//! ```text
//! function Example.first#3 -> Int, hot
//! b0(v0: Reference[null or exactly [I]):
//!     v2: Int[0..1] = Equal(v0, null)
//!     ThrowNullPointerIf(v2) at f0  ; first@1
//!     v4: Int[0..2147483645] = Length(v0)
//!     if v4 then b1 else b2, chance 993/1024
//! b1():
//!     v6: Int = Load[int element of int array](v0, 0)
//!     return(v6)
//! b2():
//!     return(-1)
//! f0: Example.first#3 @1
//! ```
//!
//! A method is followed by its index in its class, a kind by the value's [type](crate::Type), and a semicolon by a comment.
//! Constants are written where they are used. Parsing the text gives the function back, less the blocks, values and frames
//! that nothing leads to.

mod notation;
mod parse;
mod print;
mod vocabulary;

pub use parse::ParseError;
