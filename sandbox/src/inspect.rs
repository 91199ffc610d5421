//! What the system tells of a process or a port. Only Linux does; elsewhere the answer is `None`.

use std::fs::{self, File};
use std::io::{BufRead, BufReader};
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

/// Whether the process has died, and its parent has not waited for it.
pub fn is_zombie(pid: u32) -> Option<bool> {
    let status = cfg!(target_os = "linux").then(|| fs::read_to_string(format!("/proc/{pid}/stat")))?;
    Some(status.unwrap_or_default().rsplit_once(") ").is_some_and(|(_, fields)| fields.starts_with('Z')))
}

/// The addresses at which something listens on this TCP port.
pub fn listening_addresses(port: u16) -> Option<Vec<IpAddr>> {
    let rows = listeners("/proc/net/tcp")?.into_iter().chain(listeners("/proc/net/tcp6").unwrap_or_default());
    Some(rows.filter_map(|row| address(&row, port)).collect())
}

/// The kernel lists them first. The connections after them take seconds to read on a busy machine.
fn listeners(table: &str) -> Option<Vec<String>> {
    const LISTEN: &str = "0A";
    let rows = BufReader::new(File::open(table).ok()?).lines().map_while(Result::ok).skip(1);
    Some(rows.take_while(|row| row.split_whitespace().nth(3) == Some(LISTEN)).collect())
}

/// The address in a row of the table, if the row is about `port`.
fn address(row: &str, port: u16) -> Option<IpAddr> {
    let (address, its_port) = row.split_whitespace().nth(1)?.split_once(':')?;
    if u16::from_str_radix(its_port, 16).ok()? != port {
        return None;
    }
    let words =
        (0..address.len() / 8).filter_map(|index| u32::from_str_radix(address.get(index * 8..index * 8 + 8)?, 16).ok());
    let bytes: Vec<u8> = words.flat_map(u32::to_ne_bytes).collect();
    let short = <[u8; 4]>::try_from(bytes.as_slice()).map(|bytes| Ipv4Addr::from(bytes).into());
    short.or_else(|_| <[u8; 16]>::try_from(bytes.as_slice()).map(|bytes| Ipv6Addr::from(bytes).into())).ok()
}
