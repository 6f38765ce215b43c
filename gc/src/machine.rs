//! How much memory and how many processors this process may use.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

/// Going by the process's affinity and its control group.
pub static PROCESSORS: LazyLock<usize> = LazyLock::new(|| {
    let allowed = allowed_processors();
    ControlGroups::of_process().processors().map_or(allowed, |quota| quota.clamp(1, allowed))
});

/// Going by the process's affinity alone.
pub fn allowed_processors() -> usize {
    // Room for the 8,192 processors that Linux can be built for.
    let mut mask = [0u64; 128];
    // SAFETY: the size is the mask's.
    match unsafe { libc::sched_getaffinity(0, size_of_val(&mask), mask.as_mut_ptr().cast()) } {
        0 => mask.iter().map(|word| word.count_ones() as usize).sum(),
        // SAFETY: `sysconf` has no preconditions.
        _ => unsafe { libc::sysconf(libc::_SC_NPROCESSORS_ONLN) }.max(1) as usize,
    }
}

pub fn physical_memory() -> usize {
    // SAFETY: `sysconf` has no preconditions.
    unsafe { (libc::sysconf(libc::_SC_PHYS_PAGES) * libc::sysconf(libc::_SC_PAGESIZE)) as usize }
}

/// Physical memory or the control group's limit, whichever is less.
pub fn available_memory() -> usize {
    ControlGroups::of_process().memory().unwrap_or(usize::MAX).min(physical_memory())
}

pub fn default_max_size() -> usize {
    HeapShare::default().of(available_memory())
}

fn limit_on(resource: libc::__rlimit_resource_t) -> usize {
    let mut limit = libc::rlimit { rlim_cur: libc::RLIM_INFINITY, rlim_max: libc::RLIM_INFINITY };
    // SAFETY: the call writes one limit.
    unsafe { libc::getrlimit(resource, &mut limit) };
    limit.rlim_cur as usize
}

/// The percentages of memory that a heap without a stated size may take.
#[derive(Clone, Copy, Debug)]
pub struct HeapShare {
    pub usual: f64,
    pub when_small: f64,
}

impl Default for HeapShare {
    fn default() -> Self {
        Self { usual: 25.0, when_small: 50.0 }
    }
}

impl HeapShare {
    /// As on HotSpot: the usual share but at least 126 MiB, unless the share for a small machine is less than that.
    pub fn of(self, memory: usize) -> usize {
        const SMALL_HEAP: usize = 126 << 20;
        let [usual, small] =
            [self.usual, self.when_small].map(|percentage| (memory as f64 * percentage / 100.0) as usize);
        let share = if small < SMALL_HEAP { small } else { usual.max(SMALL_HEAP) };
        // HotSpot takes half the addresses too. Beyond the limit on data, a larger maximum would only cost larger tables.
        share.min(limit_on(libc::RLIMIT_AS) / 2).min(limit_on(libc::RLIMIT_DATA))
    }
}

struct ControlGroups<'a> {
    /// The text of `/proc/self/cgroup`.
    membership: &'a str,
    read: &'a dyn Fn(&Path) -> Option<String>,
}

#[derive(Clone, Copy, PartialEq)]
enum Version {
    One,
    Two,
}

impl ControlGroups<'_> {
    fn of_process() -> Self {
        static MEMBERSHIP: LazyLock<String> =
            LazyLock::new(|| fs::read_to_string("/proc/self/cgroup").unwrap_or_default());
        Self { membership: &MEMBERSHIP, read: &|path| fs::read_to_string(path).ok() }
    }

    fn memory(&self) -> Option<usize> {
        self.lowest_limit("memory", |version, group| {
            let file = if version == Version::One { "memory.limit_in_bytes" } else { "memory.max" };
            (self.read)(&group.join(file))?.trim().parse().ok()
        })
    }

    /// A part of a processor counts as a whole one.
    fn processors(&self) -> Option<usize> {
        let number = |text: &str| text.trim().parse::<usize>().ok().filter(|&it| it > 0);
        self.lowest_limit("cpu", |version, group| {
            let read = |file| (self.read)(&group.join(file));
            Some(match version {
                Version::One => number(&read("cpu.cfs_quota_us")?)?.div_ceil(number(&read("cpu.cfs_period_us")?)?),
                Version::Two => {
                    let setting = read("cpu.max")?;
                    let (quota, period) = setting.split_once(' ')?;
                    number(quota)?.div_ceil(number(period)?)
                }
            })
        })
    }

    /// The lowest limit on the process's group and its ancestors. A container may mount its own group as the root, so
    /// levels that do not exist are skipped.
    fn lowest_limit(&self, controller: &str, limit: impl Fn(Version, &Path) -> Option<usize>) -> Option<usize> {
        let group_of = |wanted: &str| {
            let mut groups = self.membership.lines().filter_map(|line| line.split_once(':')?.1.split_once(":/"));
            groups.find(|(controllers, _)| controllers.split(',').any(|it| it == wanted)).map(|(_, group)| group)
        };
        let (version, group) = match group_of(controller) {
            Some(group) => (Version::One, group),
            None => (Version::Two, group_of("")?),
        };
        let under = |mount: &Path| Path::new(group).ancestors().filter_map(|it| limit(version, &mount.join(it))).min();
        let (usual, marker) = match version {
            Version::One => (Path::new("/sys/fs/cgroup").join(controller), "notify_on_release"),
            Version::Two => ("/sys/fs/cgroup".into(), "cgroup.controllers"),
        };
        // The table of mounts is long, so it is read only if the hierarchy is not in its usual place.
        under(&usual).or_else(|| match (self.read)(&usual.join(marker)) {
            Some(_) => None,
            None => under(&self.mount_point(version, controller)?),
        })
    }

    fn mount_point(&self, version: Version, controller: &str) -> Option<PathBuf> {
        (self.read)(Path::new("/proc/self/mounts"))?.lines().find_map(|line| {
            let mut fields = line.split(' ').skip(1);
            let (place, kind, options) = (fields.next()?, fields.next()?, fields.next()?);
            let fits = match version {
                Version::One => kind == "cgroup" && options.split(',').any(|it| it == controller),
                Version::Two => kind == "cgroup2",
            };
            fits.then(|| place.into())
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn limits(files: &[(&str, &str)]) -> (Option<usize>, Option<usize>) {
        let read = |path: &Path| files.iter().find(|file| Path::new(file.0) == path).map(|file| file.1.to_owned());
        let membership = read(Path::new("/proc/self/cgroup")).unwrap_or_default();
        let groups = ControlGroups { membership: &membership, read: &read };
        (groups.memory(), groups.processors())
    }

    fn limit(files: &[(&str, &str)]) -> Option<usize> {
        limits(files).0
    }

    #[test]
    fn a_quota_of_processors_is_rounded_up() {
        let of_version_2 = |setting| limits(&[("/proc/self/cgroup", "0::/a\n"), ("/sys/fs/cgroup/cpu.max", setting)]).1;
        let settings = ["150000 100000\n", "200000 100000\n", "1000 100000\n", "max 100000\n"];
        assert_eq!(settings.map(of_version_2), [Some(2), Some(2), Some(1), None]);

        let of_version_1 = |quota| {
            let groups = ("/proc/self/cgroup", "4:cpuset:/\n3:cpu,cpuacct:/docker/x\n0::/\n");
            let period = ("/sys/fs/cgroup/cpu/cpu.cfs_period_us", "50000\n");
            limits(&[groups, period, ("/sys/fs/cgroup/cpu/cpu.cfs_quota_us", quota)]).1
        };
        assert_eq!(["75000\n", "50000\n", "-1\n"].map(of_version_1), [Some(2), Some(1), None]);
    }

    #[test]
    fn a_hierarchy_may_be_mounted_elsewhere() {
        let files = [
            ("/proc/self/cgroup", "2:memory:/a\n1:cpu:/a\n"),
            ("/proc/self/mounts", "cgroup /cgroup/m cgroup rw,memory 0 0\ncgroup /cgroup/c cgroup rw,cpu 0 0\n"),
            ("/cgroup/m/a/memory.limit_in_bytes", "700\n"),
            ("/cgroup/c/a/cpu.cfs_quota_us", "250\n"),
            ("/cgroup/c/a/cpu.cfs_period_us", "100\n"),
        ];
        assert_eq!(limits(&files), (Some(700), Some(3)));
    }

    /// The sizes are those of `java -XX:MaxRAM=... -XX:+PrintFlagsFinal`.
    #[test]
    fn a_small_machine_gives_the_heap_a_larger_share() {
        assert_eq!(
            [64, 128, 256, 400, 1024].map(|it| HeapShare::default().of(it << 20) >> 20),
            [32, 64, 126, 126, 256]
        );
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
