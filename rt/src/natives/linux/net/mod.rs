//! `java.net`. Its sockets are built on [channels](super::channels).

pub mod inet_address;
pub mod network_interface;
pub mod reachability;
