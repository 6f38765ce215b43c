//! How much memory this process may use.

use std::fs;
use std::path::Path;

pub fn default_max_size() -> usize {
    share_for_heap(available_memory()).min(address_space_limit() / 2)
}

/// What `ulimit -v` allows, of which HotSpot's heap takes at most half.
fn address_space_limit() -> usize {
    let mut limit = libc::rlimit { rlim_cur: libc::RLIM_INFINITY, rlim_max: libc::RLIM_INFINITY };
    // SAFETY: the call writes one limit.
    unsafe { libc::getrlimit(libc::RLIMIT_AS, &mut limit) };
    limit.rlim_cur as usize
}

/// As on HotSpot: a quarter, but on a small machine 126 MiB or else half.
fn share_for_heap(memory: usize) -> usize {
    (memory / 4).max((memory / 2).min(126 << 20))
}

/// Physical memory or the control group's limit, whichever is less.
pub fn available_memory() -> usize {
    // SAFETY: `sysconf` has no preconditions.
    let physical = unsafe { libc::sysconf(libc::_SC_PHYS_PAGES) * libc::sysconf(libc::_SC_PAGESIZE) } as usize;
    let read = |path: &Path| fs::read_to_string(path).ok();
    control_group_limit(read).map_or(physical, |limit| limit.min(physical))
}

/// The lowest limit on the process's group and its ancestors. A container may mount its own group as the root, so
/// levels that do not exist are skipped.
fn control_group_limit(read: impl Fn(&Path) -> Option<String>) -> Option<usize> {
    let groups = read(Path::new("/proc/self/cgroup"))?;
    let limits = groups.lines().filter_map(|line| {
        let (controllers, group) = line.split_once(':')?.1.split_once(":/")?;
        let (mount, file) = match controllers {
            "" => ("/sys/fs/cgroup", "memory.max"),
            _ if controllers.split(',').any(|it| it == "memory") => ("/sys/fs/cgroup/memory", "memory.limit_in_bytes"),
            _ => return None,
        };
        let limit = |level| read(&Path::new(mount).join(level).join(file))?.trim().parse().ok();
        Path::new(group).ancestors().filter_map(limit).min()
    });
    limits.min()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn limit(files: &[(&str, &str)]) -> Option<usize> {
        control_group_limit(|path| files.iter().find(|file| Path::new(file.0) == path).map(|file| file.1.to_owned()))
    }

    /// The sizes are those of `java -XX:MaxRAM=... -XX:+PrintFlagsFinal`.
    #[test]
    fn a_small_machine_gives_the_heap_a_larger_share() {
        assert_eq!([64, 128, 256, 400, 1024].map(|it| share_for_heap(it << 20) >> 20), [32, 64, 126, 126, 256]);
    }

    #[test]
    fn an_ancestor_limits_its_descendants() {
        let files = [
            ("/proc/self/cgroup", "0::/a/b/c\n"),
            ("/sys/fs/cgroup/a/b/c/memory.max", "max\n"),
            ("/sys/fs/cgroup/a/b/memory.max", "900\n"),
            ("/sys/fs/cgroup/a/memory.max", "500\n"),
        ];
        assert_eq!(limit(&files), Some(500));
    }

    #[test]
    fn a_version_1_container_sees_its_group_as_the_root() {
        let groups = ("/proc/self/cgroup", "5:cpu,cpuacct:/docker/x\n4:memory:/docker/x\n0::/\n");
        assert_eq!(limit(&[groups, ("/sys/fs/cgroup/memory/memory.limit_in_bytes", "700\n")]), Some(700));
    }

    #[test]
    fn there_is_no_limit_without_proc_or_sys() {
        assert_eq!(limit(&[]), None);
        assert_eq!(limit(&[("/proc/self/cgroup", "0::/\n")]), None);
    }
}
