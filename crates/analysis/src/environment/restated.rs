//! The versions of its tools that a change asks for. Which tools there are is the base's to say.

use super::ci::Ci;
use super::files::Files;
use super::tools::{Need, ToolRequest, Toolchain};
use super::{Environment, needs};
use crate::gate::Gate;

impl Gate {
    /// The requests that the change from `base` to `changed` has altered, and that the base's toolchain does not meet.
    /// A version from `tools` in the settings stands.
    pub fn restated_tools(&self, base: &Files, changed: &Files, had: &Toolchain) -> Vec<ToolRequest> {
        let stated_in = |files| needs::tools(files, &self.entries, &self.whole_setup(), &Ci::read(files).versions);
        let before = stated_in(base);
        let restated = |request: ToolRequest| {
            let need = self.environment.tools.iter().find(|it| it.name == request.name)?.need;
            let is_new = !before.iter().any(|old| old.name == request.name && old.range() == request.range());
            let is_met = request.is_met_by(had.tool(&request.name)?);
            (need != Need::Firm && is_new && !is_met).then_some(ToolRequest { need, ..request })
        };
        stated_in(changed).into_iter().filter_map(restated).collect()
    }
}

impl Environment {
    /// Its requests, with each of `restated` in the place of the base's.
    pub fn tools_with<'a>(&'a self, restated: &'a [ToolRequest]) -> impl Iterator<Item = &'a ToolRequest> {
        self.tools.iter().map(|request| restated.iter().find(|it| it.name == request.name).unwrap_or(request))
    }
}
