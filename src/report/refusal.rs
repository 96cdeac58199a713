use super::text::code;

/// Why a label starts nothing.
#[derive(Debug)]
pub enum Refusal {
    NotAllowed,
    NotAWriter(Option<String>),
    Closed,
}

pub fn refusal(refusal: &Refusal, label: &str) -> String {
    let label = code(label);
    let why = match refusal {
        Refusal::NotAllowed => {
            "this repository is not on the allow-list of this agent-build service. Its operator can add it under `allow`.".into()
        }
        Refusal::NotAWriter(login) => format!(
            "{} added the {label} label without write access to this repository. Someone with write access can add it again.",
            login.as_deref().map_or("an unknown account".into(), code),
        ),
        Refusal::Closed => format!("this issue is closed. Reopen it, then add the {label} label again."),
    };
    format!("**No build was started:** {why}\n")
}
