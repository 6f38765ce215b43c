//! C functions that are made at run time.

use std::io;
use std::sync::Mutex;

use super::CFrame;
use crate::os::{LARGEST_PAGE, allocate_pages, copy_code_page, machine};

unsafe extern "C" {
    static jaot_called_from_c: u8;
    static jaot_callback_page: u8;
}

/// Serves a call from C. Its second argument is the word that the [`callback`] was made with.
pub type CHandler = extern "C" fn(&mut CFrame, usize);

/// What a callback's code finds the largest page after itself.
#[repr(C, align(32))]
pub(super) struct Callback {
    entry: usize,
    pub handler: CHandler,
    pub word: usize,
}

static FREE_CALLBACKS: Mutex<Vec<usize>> = Mutex::new(Vec::new());

/// The address of a new C function.
pub fn callback(handler: CHandler, word: usize) -> io::Result<usize> {
    let mut free = FREE_CALLBACKS.lock().unwrap();
    if free.is_empty() {
        free.extend(new_callback_page()?);
    }
    let address = free.pop().expect("a page has many");
    let entry = (&raw const jaot_called_from_c).addr();
    // SAFETY: the page after the code is writable, and this part of it is unused.
    unsafe { ((address + LARGEST_PAGE) as *mut Callback).write(Callback { entry, handler, word }) };
    Ok(address)
}

/// Returns the callback's word.
///
/// # Safety
/// The address came from [`callback`], and is not called or freed again.
pub unsafe fn free_callback(address: usize) -> usize {
    // SAFETY: the caller's promise.
    let word = unsafe { (*((address + LARGEST_PAGE) as *const Callback)).word };
    FREE_CALLBACKS.lock().unwrap().push(address);
    word
}

/// Callbacks all have the same code, so a page of them is a copy of one in the executable.
fn new_callback_page() -> io::Result<impl Iterator<Item = usize>> {
    let page = allocate_pages(2)?.expose_provenance();
    // SAFETY: the page is new.
    unsafe { copy_code_page((&raw const jaot_callback_page).expose_provenance(), page)? };
    Ok((page..page + machine::page_size()).step_by(size_of::<Callback>()))
}

#[cfg(test)]
mod tests {
    use jaot_classfile::Kind;

    use super::*;
    use crate::arch::{CArguments, CCall, CPlace};

    /// More of each kind than there are registers for.
    fn arguments() -> impl Iterator<Item = (Kind, u64)> {
        [Kind::Long, Kind::Double].into_iter().cycle().zip(100..121)
    }

    #[test]
    fn a_callback_gets_the_arguments_of_a_call_and_gives_it_a_result() {
        extern "C" fn handler(frame: &mut CFrame, word: usize) {
            let mut given = CArguments::of(frame);
            // SAFETY: those are the arguments.
            let are_right = arguments().all(|(kind, bits)| unsafe { given.take(kind) } == bits);
            frame.set_result(if are_right { word as u64 } else { 0 });
        }
        let (mut call, function) = (CCall::new(), callback(handler, 42).unwrap());
        arguments().for_each(|(kind, bits)| call.push(kind, bits));
        // SAFETY: the handler takes them.
        unsafe { call.make(function) };
        assert_eq!([Kind::Long, Kind::Double].map(|kind| *call.at(CPlace::of_result(kind))), [42; 2]);
        // SAFETY: the call is over.
        assert_eq!(unsafe { free_callback(function) }, 42);
    }
}
