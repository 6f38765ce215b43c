//! Waiting for descriptors.

use std::ffi::CStr;

use libc::{c_int, c_short, epoll_event, pollfd};

use super::{RawFd, Result, calls, check};

calls! {
    pub fn epoll_create1(flags: c_int) -> RawFd;
    pub fn epoll_ctl(epoll: RawFd, operation: c_int, fd: RawFd, event: &mut epoll_event);
    pub fn eventfd(initial: u32, flags: c_int) -> RawFd;
    pub fn inotify_init1(flags: c_int) -> RawFd;
    pub fn inotify_add_watch(fd: RawFd, path: &CStr, mask: u32) -> c_int;
    pub fn inotify_rm_watch(fd: RawFd, watch: c_int);
}

/// Returns how many descriptors are ready. A negative timeout never ends.
pub fn poll(descriptors: &mut [pollfd], milliseconds: c_int) -> Result<c_int> {
    // SAFETY: the length is the slice's.
    check(unsafe { libc::poll(descriptors.as_mut_ptr(), descriptors.len() as libc::nfds_t, milliseconds) })
}

/// Returns the events that happened: none if the time ran out.
pub fn poll_one(fd: RawFd, events: c_short, milliseconds: c_int) -> Result<c_short> {
    let mut descriptors = [pollfd { fd, events, revents: 0 }];
    poll(&mut descriptors, milliseconds).map(|_| descriptors[0].revents)
}

pub fn epoll_wait(epoll: RawFd, events: &mut [epoll_event], milliseconds: c_int) -> Result<c_int> {
    // SAFETY: the length is the slice's.
    check(unsafe { libc::epoll_wait(epoll, events.as_mut_ptr(), events.len() as c_int, milliseconds) })
}
