//! Escapes, quotes and formats text, so that no terminal, CI runner or shell acts on a tag or a name.

use itertools::Itertools;
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use crate::sweep::model::Kind;

/// One line that neither a terminal nor a CI runner will act on.
pub fn clean(text: &str) -> String {
    let mut cleaned = String::with_capacity(text.len());
    let mut characters = text.chars().peekable();
    while let Some(character) = characters.next() {
        let starts_word = cleaned.chars().next_back().is_none_or(char::is_whitespace);
        // `::` at the start of a line, which wrapping can make of any word, and `##` anywhere, are CI commands.
        let starts_command = characters.peek() == Some(&character)
            && (character == '#' || (character == ':' && starts_word));
        if is_invisible(character) || starts_command {
            cleaned.extend(character.escape_unicode());
        } else {
            cleaned.push(character);
        }
    }
    cleaned
}

/// Controls, line separators, and the marks that hide or reorder text.
fn is_invisible(character: char) -> bool {
    character.is_control()
        || matches!(character, '\u{61c}' | '\u{200b}'..='\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2060}'..='\u{2069}' | '\u{feff}')
}

/// One word of a POSIX shell command that is meant to be pasted.
pub fn shell_word(text: &str) -> String {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "-_./:,=@+".contains(c);
    if !text.is_empty() && !text.starts_with("::") && text.chars().all(is_plain) {
        return text.to_owned();
    }
    // An escape would change the word, and so lose a keep. Empty quotes split `##` and `::`, which CI runners act on.
    let mut quoted = text.replace('\'', r"'\''");
    for (pair, parted) in [("##", "#''#"), ("::", ":'':")] {
        while quoted.contains(pair) {
            quoted = quoted.replace(pair, parted);
        }
    }
    format!("'{}'", clean(&quoted))
}

/// "1 load balancer", "2 load balancers".
pub fn count(number: usize, kind: Kind) -> String {
    counted(number, kind.spec().noun)
}

pub fn counted(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// As `counted`, for each number that is not 0.
pub fn counted_if_any<const N: usize>(counts: [(usize, &str); N]) -> Vec<String> {
    let present = counts.into_iter().filter(|(number, _)| *number > 0);
    present
        .map(|(number, noun)| counted(number, noun))
        .collect()
}

/// "a, b and c".
pub fn series(words: impl IntoIterator<Item: Into<String>>, conjunction: &str) -> String {
    let words: Vec<String> = words.into_iter().map_into().collect();
    match words.as_slice() {
        [first @ .., last] if !first.is_empty() => {
            format!("{} {conjunction} {last}", first.join(", "))
        }
        _ => words.concat(),
    }
}

/// At most `columns` wide, with a mark where it was cut.
pub fn shortened(text: &str, columns: usize) -> String {
    if text.width() <= columns {
        return text.to_owned();
    }
    let mut used = 1;
    let fits = |character: &char| {
        used += character.width().unwrap_or(0);
        used <= columns
    };
    text.chars().take_while(fits).chain(['…']).collect()
}
