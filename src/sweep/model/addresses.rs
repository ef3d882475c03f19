//! Finds the owner of an IP address among CIDR blocks.

use std::collections::{BTreeSet, HashMap};
use std::net::IpAddr;

use ipnet::IpNet;

/// One address, or a range such as the prefix that is delegated to an interface for its pods.
pub fn address_block(text: &str) -> Option<IpNet> {
    let single = || text.parse::<IpAddr>().ok().map(IpNet::from);
    text.parse().ok().or_else(single).map(|block| block.trunc())
}

pub struct AddressBook<T> {
    holders: HashMap<IpNet, Vec<T>>,
    /// The prefix lengths that the blocks come in, which are few.
    lengths: BTreeSet<u8>,
}

impl<T: Clone> AddressBook<T> {
    pub fn new<'a>(entries: impl Iterator<Item = (&'a [IpNet], T)>) -> Self {
        let mut holders: HashMap<_, Vec<_>> = HashMap::new();
        for (blocks, holder) in entries {
            for block in blocks {
                holders.entry(*block).or_default().push(holder.clone());
            }
        }
        let lengths = holders.keys().map(IpNet::prefix_len).collect();
        Self { holders, lengths }
    }

    /// The narrowest block first.
    pub fn holders(&self, address: IpAddr) -> impl Iterator<Item = &T> {
        let lengths = self.lengths.iter().rev();
        let blocks = lengths.filter_map(move |length| IpNet::new(address, *length).ok());
        blocks
            .filter_map(|block| self.holders.get(&block.trunc()))
            .flatten()
    }
}
