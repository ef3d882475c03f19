//! The secrets that this process has sent to AWS. An error may quote one back, as a refused
//! signature quotes the request's headers.

use std::collections::BTreeSet;
use std::sync::{Mutex, PoisonError};

/// A shorter one would be found inside ordinary words.
const SHORTEST: usize = 6;

static SENT: Mutex<BTreeSet<String>> = Mutex::new(BTreeSet::new());

pub fn note<'a>(secrets: impl IntoIterator<Item = &'a str>) {
    let secrets = secrets.into_iter().filter(|it| it.len() >= SHORTEST);
    let mut sent = SENT.lock().unwrap_or_else(PoisonError::into_inner);
    sent.extend(secrets.map(str::to_owned));
}

pub fn hidden_in(message: &str) -> String {
    let sent = SENT.lock().unwrap_or_else(PoisonError::into_inner);
    // In reverse order, so that a secret which starts with another is hidden whole.
    let secrets = sent.iter().rev();
    secrets.fold(message.to_owned(), |message, it| {
        message.replace(it, "(hidden)")
    })
}
