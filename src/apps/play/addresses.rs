//! Where players can reach the server.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};

use crate::support::error::{Result, error};

/// The beginnings of the names of interfaces that lead only to containers and virtual machines.
const VIRTUAL_INTERFACES: [&str; 7] =
    ["docker", "br-", "bridge", "virbr", "vmnet", "vboxnet", "vEthernet"];

/// An address of one of this machine's interfaces.
struct Candidate {
    ip: IpAddr,
    /// Whether it is a tunnel's, or a virtual network's.
    is_virtual: bool,
}

/// The address for this machine's own browser.
pub fn local(bound: SocketAddr) -> SocketAddr {
    match bound.ip() {
        ip if !ip.is_unspecified() => bound,
        IpAddr::V4(_) => (Ipv4Addr::LOCALHOST, bound.port()).into(),
        IpAddr::V6(_) => (Ipv6Addr::LOCALHOST, bound.port()).into(),
    }
}

/// The addresses for players, the likeliest first. There is at least one.
pub fn for_players(bound: SocketAddr) -> Result<Vec<SocketAddr>> {
    if !bound.ip().is_unspecified() {
        return Ok(vec![bound]);
    }
    let interfaces = if_addrs::get_if_addrs().map_err(
        |cause| error!(Io: "cannot list this machine's addresses: {cause}; give one to --bind"),
    )?;
    let usable = interfaces.iter().filter(|one| one.is_oper_up() && !one.is_link_local());
    let candidates = usable.map(|one| Candidate {
        ip: one.ip(),
        is_virtual: one.is_p2p()
            || VIRTUAL_INTERFACES.iter().any(|name| one.name.starts_with(name)),
    });
    Ok(ranked(bound, candidates.collect()))
}

fn ranked(bound: SocketAddr, mut candidates: Vec<Candidate>) -> Vec<SocketAddr> {
    candidates.retain(|one| !one.ip.is_loopback() && (one.ip.is_ipv4() || bound.is_ipv6()));
    candidates.sort_by_key(|one| (one.is_virtual, one.ip.is_ipv6()));
    if candidates.is_empty() {
        return vec![local(bound)];
    }
    candidates.iter().map(|one| (one.ip, bound.port()).into()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_real_interface_comes_first_and_loopback_only_as_a_last_resort() {
        let shown = |interfaces: &[(&str, bool)]| {
            let candidate =
                |&(ip, is_virtual): &(&str, _)| Candidate { ip: ip.parse().unwrap(), is_virtual };
            let all =
                ranked("0.0.0.0:80".parse().unwrap(), interfaces.iter().map(candidate).collect());
            all.iter().map(SocketAddr::to_string).collect::<Vec<_>>()
        };
        let all = [
            ("127.0.0.1", false),
            ("198.51.100.1", true),
            ("2001:db8::1", false),
            ("192.0.2.7", false),
        ];
        assert_eq!(shown(&all), ["192.0.2.7:80", "198.51.100.1:80"]);
        assert_eq!(shown(&all[..1]), ["127.0.0.1:80"]);
    }
}
