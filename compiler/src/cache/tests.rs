use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;
use std::time::Duration;

use tempfile::{TempDir, tempdir};

use super::pack::Pack;
use super::store::MAX_SMALL_PACKS;
use super::*;

fn cache(folder: &TempDir) -> Cache {
    Cache { folder: folder.path().into(), limit: DEFAULT_LIMIT }
}

fn store(folder: &TempDir) -> Store {
    Store::open(cache(folder), "code/version").unwrap()
}

fn value(number: usize) -> Vec<u8> {
    number.to_string().repeat(number % 4).into()
}

/// The bytes with each one changed in turn, and cut short at each.
fn damaged(bytes: &[u8]) -> impl Iterator<Item = Vec<u8>> {
    let flipped = |at: usize| [&bytes[..at], &[bytes[at] ^ 1 << (at % 8)], &bytes[at + 1..]].concat();
    (0..bytes.len()).flat_map(move |at| [flipped(at), bytes[..at].to_vec()])
}

fn replace(path: &Path, contents: &[u8]) {
    fs::remove_file(path).and_then(|()| fs::write(path, contents)).unwrap();
}

#[test]
fn of_concurrent_builds_one_makes_an_entry() {
    let (folder, makers) = (tempdir().unwrap(), AtomicUsize::new(0));
    let make = || {
        makers.fetch_add(1, Ordering::Relaxed);
        thread::sleep(Duration::from_millis(20));
        Ok(b"made".into())
    };
    thread::scope(|scope| {
        for _ in 0..8 {
            scope.spawn(|| assert_eq!(cache(&folder).get_or_make("library/a", make).unwrap(), b"made"));
        }
    });
    assert_eq!(makers.into_inner(), 1);
    assert_eq!(fs::read_dir(folder.path().join("library")).unwrap().count(), 1);
}

#[test]
fn a_damaged_or_misplaced_entry_is_made_again() {
    let folder = tempdir().unwrap();
    let (cache, names) = (cache(&folder), ["library/a", "library/b"]);
    let [good, other] = names.map(|name| {
        cache.get_or_make(name, || Ok(name.into())).unwrap();
        fs::read(cache.path_of(name, ENTRY)).unwrap()
    });
    let path = cache.path_of(names[0], ENTRY);
    for bytes in damaged(&good).chain([other]) {
        replace(&path, &bytes);
        assert_eq!(cache.get_or_make(names[0], || Ok(names[0].into())).unwrap(), names[0].as_bytes());
        assert_eq!(fs::read(&path).unwrap(), good);
    }
}

#[test]
fn a_damaged_pack_never_gives_a_wrong_value() {
    let values: Vec<_> = (0..6).map(|number| (Key::of(&number), &*value(number).leak())).collect();
    let good = Pack::encode(&values);
    let found = |bytes: &[u8]| {
        let Some(pack) = Pack::parse(bytes) else { return 0 };
        assert!(pack.values().all(|pair| values.contains(&pair)));
        values.iter().filter_map(|&(key, value)| pack.get(key).inspect(|&got| assert_eq!(got, value))).count()
    };
    assert_eq!(found(&good), values.len());
    assert!(damaged(&good).filter(|bytes| found(bytes) == values.len() - 1).count() > values.len());
}

#[test]
fn a_value_that_is_made_again_hides_its_damaged_copy() {
    let (folder, key) = (tempdir().unwrap(), Key::of(&1));
    let first = store(&folder);
    first.put(Key::of(&2), value(2));
    first.put(key, value(1));
    first.save();
    drop(first);
    let path = &cache(&folder).entries()[0].path;
    replace(path, fs::read(path).unwrap().split_last().unwrap().1);

    let second = store(&folder);
    assert_eq!(second.get(key), None);
    second.put(key, value(1));
    second.save();
    let third = store(&folder);
    assert_eq!([third.get(Key::of(&2)).unwrap(), third.get(key).unwrap()], [value(2), value(1)]);
}

#[test]
fn small_packs_are_merged_and_lose_nothing() {
    let (folder, builds) = (tempdir().unwrap(), 3 * MAX_SMALL_PACKS);
    for number in 0..builds {
        let store = store(&folder);
        store.put(Key::of(&number), value(number));
        store.save();
        assert!(cache(&folder).entries().len() <= MAX_SMALL_PACKS);
    }
    let store = store(&folder);
    (0..builds).for_each(|number| assert_eq!(store.get(Key::of(&number)), Some(&value(number)[..])));
    assert_eq!(Store::open(cache(&folder), "code/other").unwrap().get(Key::of(&1usize)), None);
}

#[test]
fn one_limit_holds_for_all_parts_and_spares_what_was_used_last() {
    let folder = tempdir().unwrap();
    let cache = Cache { limit: 3_500, ..cache(&folder) };
    let fetch = |name| cache.get_or_make(name, || Ok(vec![7; 1_000])).unwrap();
    let names = || {
        let mut parts: Vec<_> = cache.entries().into_iter().map(|entry| entry.path).collect();
        parts.sort();
        parts.iter().map(|path| path.file_name().unwrap().to_str().unwrap()[..1].to_owned()).collect::<String>()
    };
    let code = store(&folder);
    code.put(Key::of(&0), vec![7; 1_000]);
    code.save();
    drop(code);
    let evicted = fetch("library/a");
    fetch("snapshot/b");
    for (age, entry) in (1..).zip(cache.entries()) {
        File::open(entry.path).unwrap().set_modified(SystemTime::now() - Duration::from_secs(60 * age)).unwrap();
    }
    assert_eq!(names(), "vab");

    assert!(store(&folder).get(Key::of(&0)).is_some());
    fetch("snapshot/b");
    fetch("snapshot/c");
    assert_eq!(names(), "vbc");
    assert_eq!(evicted, [7; 1_000]);
    assert_eq!(cache.get_or_make("library/huge", || Ok(vec![7; 4_000])).unwrap().len(), 4_000);
    assert_eq!(names(), "vbc");
}

#[test]
fn what_cannot_be_stored_is_still_used() {
    let folder = tempdir().unwrap();
    ["library", "code"].iter().for_each(|part| fs::write(folder.path().join(part), "").unwrap());
    assert_eq!(cache(&folder).get_or_make("library/a", || Ok(value(3))).unwrap(), value(3));
    let store = store(&folder);
    store.put(Key::of(&3), value(3));
    store.save();
    assert_eq!(store.get(Key::of(&3)).unwrap(), value(3));
}
