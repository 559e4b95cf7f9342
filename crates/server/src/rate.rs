//! Limits the requests that one address makes in a second.
//!
//! Invariant: only the addresses of the current second are held.

use std::collections::HashMap;
use std::net::{IpAddr, Ipv6Addr};
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

pub struct Limiter {
    limit: u32,
    window: Mutex<(Instant, HashMap<IpAddr, u32>)>,
}

impl Limiter {
    pub fn new(limit: u32) -> Limiter {
        Limiter { limit, window: Mutex::new((Instant::now(), HashMap::new())) }
    }

    pub fn allows(&self, address: IpAddr, now: Instant) -> bool {
        // One IPv6 host has a whole /64 to choose from.
        let address = match address.to_canonical() {
            IpAddr::V6(address) => Ipv6Addr::from_bits(address.to_bits() >> 64 << 64).into(),
            address => address,
        };
        let (start, counts) = &mut *self.window.lock().unwrap_or_else(PoisonError::into_inner);
        if now.duration_since(*start) >= Duration::from_secs(1) {
            *start = now;
            counts.clear();
        }
        let count = counts.entry(address).or_default();
        *count = count.saturating_add(1);
        *count <= self.limit
    }
}

#[test]
fn each_address_or_subnet_has_its_own_allowance_each_second() {
    let (limiter, now) = (Limiter::new(1), Instant::now());
    let allows = |address: &str, at| limiter.allows(address.parse().unwrap(), at);
    let addresses = ["192.0.2.1", "::ffff:192.0.2.1", "192.0.2.2", "2001:db8::1", "2001:db8::2"];
    assert_eq!(addresses.map(|it| allows(it, now)), [true, false, true, true, false]);
    assert!(allows("192.0.2.1", now + Duration::from_secs(1)));
}
