//! How many objects each class has, as `jmap -histo` shows it.

use std::cmp::Reverse;
use std::fmt::Write;

use rustc_hash::FxHashMap;

use super::threads::dump::module_of;
use crate::Env;
use crate::heap::inspection;
use crate::object::Record;

pub fn of_heap(env: &Env, only_live: bool) -> String {
    let mut rows = inspection::inspect(env, only_live.then_some("Heap Inspection Initiated GC"), |_, heap| {
        let mut sums = FxHashMap::<u32, (usize, usize)>::default();
        for object in heap.objects() {
            let (count, size) = sums.entry(object.record().address()).or_default();
            (*count, *size) = (*count + 1, *size + object.bytes().len());
        }
        let row = |(record, (count, size))| {
            let class = Record::at(record).class();
            let module = module_of(env, class).map_or(String::new(), |module| format!(" ({module})"));
            (Reverse(size), format!("{class}{module}"), count)
        };
        sums.into_iter().map(row).collect::<Vec<_>>()
    });
    rows.sort_unstable();
    let mut text = format!(" num     #instances         #bytes  class name (module)\n{}\n", "-".repeat(55));
    for (place, (Reverse(size), name, count)) in (1..).zip(&rows) {
        _ = writeln!(text, "{place:4}: {count:13}  {size:13}  {name}");
    }
    let (count, size) = rows.iter().fold((0, 0), |(count, size), row| (count + row.2, size + row.0.0));
    text + &format!("Total {count:13}  {size:13}\n")
}
