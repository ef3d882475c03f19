//! What a run says about the keep tags that it wrote.

use itertools::Itertools;

use super::Notice;
use super::command::Command;
use super::describe::{cloud_error, subject};
use super::listing::by_kind;
use super::notice::Level;
use super::prose::Prose;
use super::text::counted;
use crate::sweep::model::ErrorKind;
use crate::sweep::model::marks::KEEP_TAG;
use crate::sweep::run::keep_tags::Tagging;
use crate::sweep::run::outcome::Outcome;

pub fn notices(outcome: &Outcome) -> Vec<Notice> {
    let still_there = outcome
        .tagged
        .iter()
        .filter(|it| outcome.findings.get(&it.finding.object.key()).is_some());
    let (added, failed): (Vec<_>, Vec<_>) = still_there.partition(|it| it.result == Some(Ok(())));
    let what = |all: &[&Tagging]| {
        format!(
            "{} of {}",
            counted(all.len(), "kept object"),
            subject(&outcome.scope)
        )
    };
    let list = |all: &[&Tagging]| Prose::from(by_kind(all.iter().map(|it| &it.finding)));
    let mut notices = Vec::new();
    if !added.is_empty() {
        let meaning = format!(
            "Later runs keep them too. To let them go, remove the tag {KEEP_TAG} from each."
        );
        notices.push(Notice::new(
            Level::Note,
            format!("Tagged {}", what(&added)),
            Prose::paragraphs([list(&added), meaning.into()]),
        ));
    }
    if !failed.is_empty() {
        let errors = failed
            .iter()
            .filter_map(|it| it.result.as_ref()?.as_ref().err());
        let errors = Vec::from_iter(errors.unique_by(|it| it.api_call.permission()));
        let danger = format!(
            "A later sweep or reap will remove them, unless you tag them {KEEP_TAG} or give it the same --keep-id or --keep-tag."
        );
        let causes = errors
            .iter()
            .map(|it| cloud_error(it, &outcome.caller))
            .join("\n");
        let mut paragraphs = vec![list(&failed), danger.into(), causes.into()];
        if errors.iter().any(|it| it.kind == ErrorKind::Denied) {
            paragraphs.push(Prose::introducing(
                "This prints the policy that is needed:",
                Command::policy(&outcome.scope, &outcome.options),
            ));
        }
        let summary = format!("Could not tag {}", what(&failed));
        notices.push(Notice::warning(summary, paragraphs));
    }
    notices
}
