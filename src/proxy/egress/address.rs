//! Tells addresses on the internet from those on this machine and its networks.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

pub fn is_private(address: IpAddr) -> bool {
    match address {
        IpAddr::V4(address) => is_private_v4(address),
        IpAddr::V6(address) => is_private_v6(address),
    }
}

fn is_private_v4(address: Ipv4Addr) -> bool {
    address.is_loopback()
        || address.is_private()
        || address.is_link_local()
        || matches!(
            address.octets(),
            [0, ..] // "this network", which Linux takes for loopback
                | [100, 64..=127, ..] // carrier-grade NAT
                | [168, 63, 129, 16] // Azure's host agent
                | [192, 0, 0, _] // protocol assignments
                | [198, 18..=19, ..] // benchmarking
                | [224..=255, ..] // multicast, reserved and broadcast
        )
}

fn is_private_v6(address: Ipv6Addr) -> bool {
    let embedded = |high: u16, low: u16| is_private_v4(Ipv4Addr::from(u32::from(high) << 16 | u32::from(low)));
    match address.segments() {
        [0, 0, 0, 0, 0, 0xffff, high, low] => embedded(high, low), // IPv4-mapped
        [0x64, 0xff9b, 0, 0, 0, 0, high, low] => embedded(high, low), // NAT64
        [0x2002, high, low, ..] => embedded(high, low),            // 6to4
        [0x2001, 0, ..] | [0x2001, 2, 0, ..] => true,              // Teredo, benchmarking
        [first, ..] => !(0x2000..=0x3fff).contains(&first),        // only 2000::/3 is global unicast
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const PRIVATE_V4: &str = "0.0.0.0 0.1.2.3 10.0.0.1 100.64.0.0 100.127.255.255 127.0.0.1 127.255.0.9 168.63.129.16
        169.254.0.1 172.16.0.0 172.31.255.255 192.0.0.8 192.168.1.1 198.18.0.0 198.19.255.255 224.0.0.1 255.255.255.255";
    const PUBLIC_V4: &str = "192.0.2.1 198.51.100.1 203.0.113.1 9.255.255.255 11.0.0.0 100.63.255.255 100.128.0.0
        172.15.255.255 172.32.0.0 198.17.255.255 198.20.0.0 223.255.255.255";

    #[test]
    fn an_ipv4_address_is_judged_alike_in_all_its_ipv6_forms() {
        for (addresses, private) in [(PRIVATE_V4, true), (PUBLIC_V4, false)] {
            for v4 in addresses.split_whitespace() {
                let [a, b, c, d] = v4.parse::<Ipv4Addr>().unwrap().octets();
                let six_to_four = format!("2002:{a:02x}{b:02x}:{c:02x}{d:02x}::1");
                for form in [v4.to_owned(), format!("::ffff:{v4}"), format!("64:ff9b::{v4}"), six_to_four] {
                    assert_eq!(is_private(form.parse().unwrap()), private, "{form}");
                }
            }
        }
    }

    #[test]
    fn only_global_unicast_ipv6_is_public() {
        let private = ":: ::1 ::10.0.0.1 fc00::1 fd12::1 fe80::1 fec0::1 ff02::1 64:ff9b:1::1 2001::1 2001:2::1";
        for (addresses, private) in [(private, true), ("2001:db8::1 3fff::1 2600::1", false)] {
            for address in addresses.split(' ') {
                assert_eq!(is_private(address.parse().unwrap()), private, "{address}");
            }
        }
    }
}
