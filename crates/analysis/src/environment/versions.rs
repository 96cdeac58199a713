//! Versions, and ranges of them as npm, Python, RubyGems and version files write them.

use std::cmp::Ordering;
use std::fmt;

use agent_build_core::pattern;
use agent_build_core::text::{Pattern, among};

static NUMBERS: Pattern = pattern!(r"\d{1,9}(?:\.\d{1,9})+");
static COMPARISON: Pattern =
    pattern!(r"^[\s,]*(\^|~[=>]?|[<>!=]=?|)\s*v?(\d{1,9}(?:\.\d{1,9})*)(?:\.[xX*])*(?:$|[\s,])");
static SPAN: Pattern = pattern!(r"^(\S+) - (\S+)$");

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Version(Vec<u32>);

/// Any one of the alternatives must hold, with all of its bounds. The default takes every version.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Range(Vec<Vec<Bound>>);

/// A version is compared only as far as the bound's goes, so `3.12` stands for every `3.12.x`.
#[derive(Debug, Clone, PartialEq)]
struct Bound {
    allowed: &'static [Ordering],
    version: Version,
}

const SAME: &[Ordering] = &[Ordering::Equal];
const AT_LEAST: &[Ordering] = &[Ordering::Equal, Ordering::Greater];

impl Version {
    /// `None` for anything but numbers and dots, so also for a pre-release.
    pub fn parse(text: &str) -> Option<Self> {
        text.split('.').map(|part| part.parse().ok()).collect::<Option<_>>().map(Self)
    }

    /// The first in what a program prints about itself.
    pub fn find(output: &str) -> Option<Self> {
        Self::parse(NUMBERS.find(output)?.as_str())
    }

    fn cut(&self, parts: usize) -> Self {
        Self(self.0.iter().copied().take(parts).collect())
    }
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.iter().map(u32::to_string).collect::<Vec<_>>().join("."))
    }
}

impl Range {
    pub fn parse(text: &str) -> Option<Self> {
        let text = text.trim().to_lowercase();
        if text.is_empty() || among(&text, "* x any latest") {
            return Some(Self::default());
        }
        let alternatives = text.split('|').map(str::trim).filter(|alternative| !alternative.is_empty());
        alternatives.map(bounds).collect::<Option<Vec<_>>>().filter(|all| !all.is_empty()).map(Self)
    }

    pub fn is_any(&self) -> bool {
        self.0.is_empty()
    }

    pub fn has(&self, version: &Version) -> bool {
        let holds = |bound: &Bound| {
            let padded = version.0.iter().chain(std::iter::repeat(&0)).take(bound.version.0.len());
            bound.allowed.contains(&padded.cmp(&bound.version.0))
        };
        self.is_any() || self.0.iter().any(|bounds| bounds.iter().all(holds))
    }

    pub fn is_older_than(&self, version: &Version) -> bool {
        self.0.iter().flatten().all(|bound| bound.version < *version)
    }

    /// With each pinned version cut to its first `parts` numbers.
    pub fn widened(&self, parts: usize) -> Self {
        let widen = |bound: &Bound| match bound.allowed {
            SAME => Bound { allowed: SAME, version: bound.version.cut(parts) },
            _ => bound.clone(),
        };
        Self(self.0.iter().map(|bounds| bounds.iter().map(widen).collect()).collect())
    }
}

impl From<Version> for Range {
    fn from(version: Version) -> Self {
        Self(vec![vec![Bound { allowed: SAME, version }]])
    }
}

fn bounds(alternative: &str) -> Option<Vec<Bound>> {
    let spelled = SPAN.replace(alternative, ">=$1 <=$2");
    let (mut rest, mut bounds) = (&*spelled, Vec::new());
    while !rest.trim().is_empty() {
        let (whole, [sign, numbers]) = COMPARISON.captures(rest)?.extract();
        let version = Version::parse(numbers)?;
        let fixed_parts = match sign {
            "^" => Some(1 + version.0.iter().take_while(|part| **part == 0).count()),
            "~" => Some(2),
            "~=" | "~>" => Some(version.0.len().saturating_sub(1).max(1)),
            _ => None,
        };
        bounds.extend(fixed_parts.map(|parts| Bound { allowed: SAME, version: version.cut(parts) }));
        let allowed: &[Ordering] = match sign {
            "" | "=" | "==" => SAME,
            "!=" => &[Ordering::Less, Ordering::Greater],
            "<" => &[Ordering::Less],
            "<=" => &[Ordering::Less, Ordering::Equal],
            ">" => &[Ordering::Greater],
            "!" => return None,
            _ => AT_LEAST,
        };
        bounds.push(Bound { allowed, version });
        rest = &rest[whole.len()..];
    }
    Some(bounds)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn each_ecosystems_ranges_mean_what_they_do_there() {
        for (range, inside, outside) in [
            ("3.12", "3.12.7", "3.13.0"),
            ("v20.11.1", "20.11.1", "20.11.2"),
            ("20.x", "20.1.0", "2.0.0"),
            (">= 18", "18.0.0", "17.9.1"),
            ("^18.17 || >=20.5.0", "18.20.1", "19.0.0"),
            ("^0.4.2", "0.4.9", "0.5.0"),
            ("~1.2.3", "1.2.9", "1.3.0"),
            ("~=3.9", "3.13.1", "4.0"),
            ("~> 3.1.2", "3.1.4", "3.2.0"),
            (">=3.8, !=3.9.*, <4", "3.10.0", "3.9.2"),
            ("18 - 20", "20.9.0", "21.0.0"),
            ("3.10|3.11", "3.10.1", "3.1.0"),
        ] {
            let has = |version| Range::parse(range).unwrap().has(&Version::parse(version).unwrap());
            assert!(has(inside) && !has(outside), "{range}");
        }
    }

    #[test]
    fn what_is_no_range_is_refused() {
        for text in ["lts/iron", "3.13t", "pypy3.10", "|", ">=", "1.2.3; rm", "99999999999"] {
            assert_eq!(Range::parse(text), None, "{text}");
        }
    }

    proptest! {
        #[test]
        fn a_version_is_in_its_own_range_however_that_is_widened(parts in prop::collection::vec(0..30_u32, 1..4), kept in 1..4_usize) {
            let version = Version(parts);
            for sign in ["", "^", "~", "~=", ">=", "<="] {
                let range = Range::parse(&format!("{sign}{version}")).unwrap();
                prop_assert!(range.has(&version) && range.widened(kept).has(&version));
            }
        }

        #[test]
        fn no_text_breaks_the_reader(text in "[0-9.xv*|,<>=!~^ é-]{0,16}") {
            if let Some(range) = Range::parse(&text) {
                prop_assert!(!range.has(&Version(vec![1, 2])) || range.widened(1).has(&Version(vec![1, 2])));
            }
        }
    }
}
