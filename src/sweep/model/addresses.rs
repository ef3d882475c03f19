//! Blocks of IP addresses, and finding who holds an address.

use std::collections::{BTreeSet, HashMap};
use std::net::IpAddr;

/// One address, or a range such as the prefix that is delegated to an interface for its pods.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct AddressBlock {
    is_ipv4: bool,
    /// Without the host bits.
    prefix: u128,
    host_bits: u32,
}

impl AddressBlock {
    pub fn parse(text: &str) -> Option<Self> {
        let (address, length) = text
            .split_once('/')
            .map_or((text, None), |(a, l)| (a, Some(l)));
        let base: IpAddr = address.parse().ok()?;
        let width: u32 = if base.is_ipv4() { 32 } else { 128 };
        let length = length.map_or(Some(width), |length| length.parse().ok())?;
        Some(Self::around(base, width.checked_sub(length)?))
    }

    pub fn contains(&self, address: IpAddr) -> bool {
        *self == Self::around(address, self.host_bits)
    }

    fn around(address: IpAddr, host_bits: u32) -> Self {
        let bits = match address {
            IpAddr::V4(address) => address.to_bits().into(),
            IpAddr::V6(address) => address.to_bits(),
        };
        Self {
            is_ipv4: address.is_ipv4(),
            prefix: bits.checked_shr(host_bits).unwrap_or(0),
            host_bits,
        }
    }
}

pub struct AddressBook<T> {
    holders: HashMap<AddressBlock, Vec<T>>,
    /// The sizes that the blocks come in, which are few.
    host_bits: BTreeSet<u32>,
}

impl<T: Clone> AddressBook<T> {
    pub fn new<'a>(entries: impl Iterator<Item = (&'a [AddressBlock], T)>) -> Self {
        let mut book = Self {
            holders: HashMap::new(),
            host_bits: BTreeSet::new(),
        };
        for (blocks, holder) in entries {
            for block in blocks {
                book.host_bits.insert(block.host_bits);
                book.holders.entry(*block).or_default().push(holder.clone());
            }
        }
        book
    }

    pub fn holders(&self, address: IpAddr) -> impl Iterator<Item = &T> {
        let blocks = self
            .host_bits
            .iter()
            .map(move |bits| AddressBlock::around(address, *bits));
        blocks
            .filter_map(|block| self.holders.get(&block))
            .flatten()
    }
}
