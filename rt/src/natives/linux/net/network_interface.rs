//! `java.net.NetworkInterface`. Java knows only the interfaces that have an address.

use super::inet_address::{InetAddress, has_ipv6};
use crate::natives::linux::errors::{OrThrow, SOCKET_EXCEPTION};
use crate::natives::linux::marshal::PlatformString;
use crate::natives::linux::no_setup;
use crate::object::{Object, ObjectArray};
use crate::os::interfaces::{self, Binding};
use crate::{Env, Result, class, field, method, natives};

const INTERFACE: &str = "java/net/NetworkInterface";

natives! {
    "java/net/NetworkInterface" {
        "init" => no_setup,
        "getAll" => all,
        "getByName0" => by_name,
        "getByIndex0" => |env: &'s Env, index: i32| first(env, list(env)?, |interface| interface.index == index),
        "getByInetAddress0" => |env: &'s Env, address| first(env, list(env)?, |interface| interface.has(address)),
        "boundInetAddress0" => |env: &Env, address| list(env).map(|all| all.iter().any(|it| it.has(address))),
        "isUp0" => |env: &Env, name| has_flags(env, name, libc::IFF_UP | libc::IFF_RUNNING),
        "isLoopback0" => |env: &Env, name| has_flags(env, name, libc::IFF_LOOPBACK),
        "isP2P0" => |env: &Env, name| has_flags(env, name, libc::IFF_POINTOPOINT),
        "supportsMulticast0" => |env: &Env, name| has_flags(env, name, libc::IFF_MULTICAST),
        "getMacAddr0" => hardware_address,
        "getMTU0" => maximum_transmission_unit,
    }
}

struct Interface {
    name: PlatformString,
    index: i32,
    /// Its aliases' too.
    bindings: Vec<Binding>,
    /// `eth0:1` is an alias of `eth0`.
    aliases: Vec<Interface>,
}

/// In the JDK's order: of interfaces, aliases and addresses alike, the last found comes first.
fn list(env: &Env) -> Result<Vec<Interface>> {
    let has_ipv6 = has_ipv6(env)?;
    let listed = env.blocking(|| {
        let mut all = Vec::new();
        let ipv6 = if has_ipv6 { interfaces::ipv6_bindings() } else { Vec::new() };
        for binding in interfaces::ipv4_bindings()?.iter().chain(&ipv6) {
            let label = binding.label.to_bytes();
            let name = label.split(|&byte| byte == b':').next().unwrap_or(label);
            let interface = add(&mut all, name, binding);
            if name != label {
                add(&mut interface.aliases, label, binding);
            }
        }
        Ok(all)
    });
    listed.or_throw_detailed(env, SOCKET_EXCEPTION, "ioctl(SIOCGIFCONF) failed")
}

fn add<'a>(all: &'a mut Vec<Interface>, name: &[u8], binding: &Binding) -> &'a mut Interface {
    let position = all.iter().position(|interface| interface.name.to_bytes() == name).unwrap_or_else(|| {
        let name = PlatformString::new(name);
        let index = interfaces::index(&name).unwrap_or(-1);
        all.insert(0, Interface { name, index, bindings: Vec::new(), aliases: Vec::new() });
        0
    });
    all[position].bindings.insert(0, binding.clone());
    &mut all[position]
}

impl Interface {
    fn has(&self, address: InetAddress) -> bool {
        self.bindings.iter().any(|binding| binding.address == address.ip)
    }

    fn to_object<'s>(&self, env: &'s Env, parent: Option<Object<'s>>) -> Result<Object<'s>> {
        let interface = method!(INTERFACE, "<init>", "()V").construct(env, ())?;
        let name = Some(self.name.decode(env)?);
        interface.set(field!(INTERFACE, "name"), name);
        interface.set(field!(INTERFACE, "displayName"), name);
        interface.set(field!(INTERFACE, "index"), self.index);
        interface.set(field!(INTERFACE, "parent"), parent);
        interface.set(field!(INTERFACE, "virtual"), self.name.to_bytes().contains(&b':'));

        let addresses = self.bindings.iter().map(|binding| self.address_object(env, binding, interface));
        let addresses = addresses.collect::<Result<Vec<_>>>()?;
        let bindings = self.bindings.iter().zip(&addresses).map(|(it, &address)| binding_object(env, it, address));
        let bindings = ObjectArray::collect(env, class!("java/net/InterfaceAddress"), bindings)?;
        let addresses = ObjectArray::collect(env, class!("java/net/InetAddress"), addresses)?;
        let aliases = self.aliases.iter().map(|alias| alias.to_object(env, Some(interface)));
        interface.set(field!(INTERFACE, "childs"), Some(ObjectArray::collect(env, class!(INTERFACE), aliases)?));
        interface.set(field!(INTERFACE, "addrs"), Some(addresses));
        interface.set(field!(INTERFACE, "bindings"), Some(bindings));
        Ok(interface)
    }

    fn address_object<'s>(&self, env: &'s Env, binding: &Binding, interface: Object<'s>) -> Result<Object<'s>> {
        let address = InetAddress { ip: binding.address, scope: self.index as u32 }.to_object(env, None)?;
        if binding.address.is_ipv6()
            && let Some(holder) = address.get::<Option<Object>>(field!("java/net/Inet6Address", "holder6"))
        {
            holder.set(field!("java/net/Inet6Address$Inet6AddressHolder", "scope_ifname"), Some(interface));
        }
        Ok(address)
    }
}

fn binding_object<'s>(env: &'s Env, binding: &Binding, address: Object<'s>) -> Result<Object<'s>> {
    const BINDING: &str = "java/net/InterfaceAddress";
    let broadcast = binding.broadcast.map(|ip| InetAddress { ip: ip.into(), scope: 0 }.to_object(env, None));
    let broadcast = broadcast.transpose()?;
    let object = method!(BINDING, "<init>", "()V").construct(env, ())?;
    object.set(field!(BINDING, "address"), Some(address));
    object.set(field!(BINDING, "broadcast"), broadcast);
    object.set(field!(BINDING, "maskLength"), binding.prefix_length as i16);
    Ok(object)
}

/// Null if there is none.
fn all(env: &Env) -> Result<Option<ObjectArray<'_>>> {
    let all = list(env)?;
    let objects = all.iter().map(|interface| interface.to_object(env, None));
    (!all.is_empty()).then(|| ObjectArray::collect(env, class!(INTERFACE), objects)).transpose()
}

fn first<'s>(env: &'s Env, among: Vec<Interface>, wanted: impl Fn(&Interface) -> bool) -> Result<Option<Object<'s>>> {
    among.into_iter().find(wanted).map(|interface| interface.to_object(env, None)).transpose()
}

fn by_name(env: &Env, name: PlatformString) -> Result<Option<Object<'_>>> {
    let mut candidates = list(env)?;
    if name.to_bytes().contains(&b':') {
        candidates = candidates.into_iter().flat_map(|interface| interface.aliases).collect();
    }
    first(env, candidates, |interface| *interface.name == *name)
}

fn has_flags(env: &Env, name: PlatformString, wanted: i32) -> Result<bool> {
    let flags = interfaces::flags(&name).or_throw_detailed(env, SOCKET_EXCEPTION, "getFlags() failed")?;
    Ok(flags & wanted == wanted)
}

fn hardware_address(env: &Env, _: Option<Object>, name: PlatformString) -> Result<Option<Vec<u8>>> {
    let address = interfaces::hardware_address(&name);
    let address = address.or_throw_detailed(env, SOCKET_EXCEPTION, "ioctl(SIOCGIFHWADDR) failed")?;
    Ok((address != [0; 6]).then(|| address.to_vec()))
}

fn maximum_transmission_unit(env: &Env, name: PlatformString) -> Result<i32> {
    interfaces::maximum_transmission_unit(&name).or_throw_detailed(env, SOCKET_EXCEPTION, "ioctl(SIOCGIFMTU) failed")
}
