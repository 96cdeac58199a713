//! The pull request's body in its parts, so that ours can be rewritten and people's left alone.

use super::{MAX_BYTES, View, document, follow_up, pull_request, template, text};

const NOTICES: &str = "<!-- agent-build:notices -->";
const REPORT: &str = "<!-- agent-build:report -->";
const END: &str = "<!-- agent-build:end -->";
const OUR_DRAFT: &str = "<!-- agent-build:draft -->";

const GATE_EDIT: &str = "<!-- agent-build:gate-edit -->";
/// Kept free, so that a warning always fits.
const NOTICE_BYTES: usize = 3_000;

#[derive(Clone, Default)]
pub struct Body {
    above: String,
    notices: String,
    report: String,
    below: String,
}

impl Body {
    pub fn new(view: &View) -> Self {
        Self { above: pull_request::closing(view), ..Self::default() }
    }

    pub fn under(self, first_line: &str) -> Self {
        Self { above: document([first_line.into(), self.above]), ..self }
    }

    /// Where people have taken our markers out, all of the text is theirs.
    pub fn read(text: &str) -> Self {
        let parts = || {
            let (above, rest) = text.split_once(NOTICES)?;
            let (notices, rest) = rest.split_once(REPORT)?;
            let (report, below) = rest.split_once(END)?;
            Some([above, notices, report, below])
        };
        let [above, notices, report, below] =
            parts().unwrap_or(["", "", "", text]).map(|part| part.trim_matches(['\r', '\n']).into());
        Self { above, notices, report, below }
    }

    /// The repository's template is filled once. From then on it is people's text.
    pub fn with_template(self, view: &View, redact: impl Fn(&str) -> String) -> Self {
        Self { below: redact(&template::filled(view)), ..self }
    }

    pub fn without_drafts(self) -> Self {
        let remark = "This would be a draft, but this repository has no draft pull requests.";
        Self { above: document([self.above, remark.into()]), ..self }
    }

    /// With the receipt for `verify` hidden at its end.
    pub fn with_report(self, view: &View, redact: impl Fn(&str) -> String) -> Self {
        let room = MAX_BYTES.saturating_sub(self.above.len() + self.below.len() + NOTICE_BYTES);
        let hidden = view.receipt().map(|receipt| receipt.to_comment(&redact));
        let hidden = hidden.filter(|hidden| hidden.len() <= room / 2).unwrap_or_default();
        let report = pull_request::report(view, |summary| self.below.contains(&redact(summary)));
        let gate_edit = if view.rests_on_gate_edit() { GATE_EDIT } else { "" };
        let report = text::fit(redact(&report), room.saturating_sub(hidden.len() + GATE_EDIT.len()));
        Self { report: document([report, gate_edit.into(), hidden]), ..self }
    }

    pub fn with_notices(self, view: &View, is_our_draft: bool, redact: impl Fn(&str) -> String) -> Self {
        let notices = text::fit(redact(&follow_up::notices(view, is_our_draft)), NOTICE_BYTES - OUR_DRAFT.len());
        Self { notices: document([notices, if is_our_draft { OUR_DRAFT.into() } else { String::new() }]), ..self }
    }

    /// Whether its report says that only an edit of the gate makes that pass.
    pub fn tells_of_gate_edit(&self) -> bool {
        self.report.contains(GATE_EDIT)
    }

    pub fn is_our_draft(&self) -> bool {
        self.notices.contains(OUR_DRAFT)
    }

    pub fn text(&self) -> String {
        let Self { above, notices, report, below } = self.clone();
        document([above, NOTICES.into(), notices, REPORT.into(), report, END.into(), below])
            .trim_end()
            .replace("-->\n\n<!--", "-->\n<!--")
    }
}
