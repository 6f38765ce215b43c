//! Opening the [carried native libraries](jaot_abi::package::native_libraries), which are in no file that the dynamic
//! linker could find. It takes an open library for any later one's dependency of that name, so those go first.

use std::sync::Mutex;

use jaot_abi::package::native_libraries::{TOOLKIT, path_of};
use jaot_abi::package::split_list;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::{APPLICATION, files};
use crate::os::library::Library;

type Opened = FxHashMap<String, Library>;

pub fn is_carried(path: &str) -> bool {
    APPLICATION.needed_libraries.get(path).is_some()
}

/// Runs the initialisers of a library that [is carried](is_carried), unless it is open already. It stays open.
pub fn open(path: &str) -> Result<Library, String> {
    static OPENED: Mutex<Opened> = Mutex::new(FxHashMap::with_hasher(FxBuildHasher));
    open_among(path, &mut OPENED.lock().unwrap())
}

fn open_among(path: &str, opened: &mut Opened) -> Result<Library, String> {
    if let Some(&library) = opened.get(path) {
        return Ok(library);
    }
    for needed in APPLICATION.needed_libraries.get(path).and_then(split_list).into_iter().flatten() {
        open_among(needed, opened)?;
    }
    let bytes = files::find(path.as_bytes()).and_then(|node| node.ok()?.expand()).ok_or("it is damaged")?;
    let library = Library::open_bytes(path.rsplit('/').next().unwrap_or(path), &bytes, path == path_of(TOOLKIT.1))?;
    opened.insert(path.into(), library);
    Ok(library)
}
