//! What the system tells of a process or a port. Only Linux does; elsewhere the answer is `None`.

use std::fs;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

/// Whether the process has died, and its parent has not waited for it.
pub fn is_zombie(pid: u32) -> Option<bool> {
    let status = cfg!(target_os = "linux").then(|| fs::read_to_string(format!("/proc/{pid}/stat")))?;
    Some(status.unwrap_or_default().rsplit_once(") ").is_some_and(|(_, fields)| fields.starts_with('Z')))
}

/// The addresses at which something listens on this TCP port.
pub fn listening_addresses(port: u16) -> Option<Vec<IpAddr>> {
    let table = fs::read_to_string("/proc/net/tcp").ok()? + &fs::read_to_string("/proc/net/tcp6").unwrap_or_default();
    Some(table.lines().filter_map(|row| listener(row, port)).collect())
}

/// The address in a row of the table, if the row is a listener on `port`.
fn listener(row: &str, port: u16) -> Option<IpAddr> {
    const LISTEN: &str = "0A";
    let columns: Vec<&str> = row.split_whitespace().collect();
    let (address, its_port) = columns.get(1)?.split_once(':')?;
    if *columns.get(3)? != LISTEN || u16::from_str_radix(its_port, 16).ok()? != port {
        return None;
    }
    let words =
        (0..address.len() / 8).filter_map(|index| u32::from_str_radix(address.get(index * 8..index * 8 + 8)?, 16).ok());
    let bytes: Vec<u8> = words.flat_map(u32::to_ne_bytes).collect();
    let short = <[u8; 4]>::try_from(bytes.as_slice()).map(|bytes| Ipv4Addr::from(bytes).into());
    short.or_else(|_| <[u8; 16]>::try_from(bytes.as_slice()).map(|bytes| Ipv6Addr::from(bytes).into())).ok()
}
