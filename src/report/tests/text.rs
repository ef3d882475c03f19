use crate::report::text::{clean, shell_word};

#[test]
fn ordinary_text_is_left_alone() {
    for text in [
        "arn:aws:iam::123456789012:role/ci",
        "default/web #1",
        "größe 名前",
    ] {
        assert_eq!(clean(text), text);
    }
}

#[test]
fn no_word_starts_a_workflow_command() {
    for text in [
        "::error::x",
        "a ::stop-commands::b",
        "x##[group]y",
        "###vso[task]",
        " :::set-output",
    ] {
        let cleaned = clean(text);
        assert!(
            !cleaned.contains("##") && cleaned.split(' ').all(|word| !word.starts_with("::")),
            "{cleaned}"
        );
    }
}

#[test]
fn a_shell_reads_a_word_back_unchanged() {
    for text in [
        "plain-1",
        "",
        "two words",
        "it's",
        "$(reboot)",
        "a###b",
        "::x :::y",
        "`id`; rm *",
        "a\\b\"c",
    ] {
        assert_eq!(shlex::split(&shell_word(text)), Some(vec![text.to_owned()]));
    }
    assert_eq!(shell_word("$(reboot)"), "'$(reboot)'");
}
