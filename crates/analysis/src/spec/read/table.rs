//! Criteria in the rows of a table.

use agent_build_core::pattern;
use agent_build_core::text::Pattern;

use super::dialect::Role;
use super::inline::{STRUCK, without_struck};
use super::label::Meaning;
use super::line::key;
use super::{dialect, label, marker};

/// A header is repeated in every row, so a longer one is not a keyword.
const MAX_KEYWORD_BYTES: usize = 40;

static CRITERION: Pattern = pattern!(
    r"\b(?:criteri|critere|kriteri|kryteri|критери|requirement|requisito|exigence|anforderung|требовани)|",
    r"^(?:condition|statement|check)s?$|标准|標準|基準|条件",
);
static DESCRIPTION: Pattern =
    pattern!(r"^(?:description|descripcion|descricao|beschreibung|описание|描述|内容|behaviou?r)$");
static BOOKKEEPING: Pattern = pattern!(
    r"^(?:|id|no|nr|ref|status|state|done|met|priority|owner|type|area|category|notes?|comments?|evidence|tests?)$|",
    r"^(?:verif|checked|tested|how to|pass)",
);
static INDEX: Pattern = pattern!(r"^(?:[a-z]{0,3} ?[0-9 ]*[a-z]?)$");

/// One text for each row, or `None` when no column clearly holds criteria.
pub(super) fn criteria(rows: &[Vec<String>], follows_item: bool) -> Option<Vec<String>> {
    let (header, rows) = rows.split_first()?;
    let keys: Vec<String> = header.iter().map(|cell| key(cell)).collect();
    let role =
        |column: usize| if header[column].len() <= MAX_KEYWORD_BYTES { dialect::keyword(&keys[column]) } else { None };
    let steps: Vec<usize> = (0..keys.len()).filter(|&column| role(column).is_some()).collect();
    if steps.len() > 1 && steps.iter().any(|&column| role(column) == Some(Role::Then)) {
        return Some(rows.iter().map(|row| scenario(header, row, &steps)).collect());
    }

    let has_words = |&column: &usize| rows.iter().any(|row| !INDEX.is_match(&key(cell(row, column))));
    let worded: Vec<usize> = (0..keys.len()).filter(has_words).collect();
    let only = |test: &dyn Fn(usize) -> bool| {
        let mut found = worded.iter().copied().filter(|&column| test(column));
        match (found.next(), found.next()) {
            (only, None) => only,
            _ => None,
        }
    };
    let named =
        only(&|column| CRITERION.is_match(&keys[column]) || label::meaning(&header[column]) == Meaning::Criteria);
    // After an item, a table that does not name criteria is that item's data.
    let implied =
        || only(&|column| DESCRIPTION.is_match(&keys[column])).or(only(&|column| !BOOKKEEPING.is_match(&keys[column])));
    let column = if follows_item { named? } else { named.or_else(implied)? };
    Some(rows.iter().map(|row| without_struck(marker::split(cell(row, column)).text)).collect())
}

fn cell(row: &[String], column: usize) -> &str {
    row.get(column).map_or("", String::as_str)
}

fn scenario(header: &[String], row: &[String], columns: &[usize]) -> String {
    let steps = columns.iter().filter_map(|&column| {
        let (keyword, step) = (cell(header, column), cell(row, column));
        let has_keyword = format!("{} ", key(step)).starts_with(&format!("{} ", key(keyword)));
        let is_empty = step.trim_matches(['-', '–', '—', STRUCK]).is_empty();
        (!is_empty).then(|| if has_keyword { step.to_owned() } else { format!("{keyword} {step}") })
    });
    steps.collect::<Vec<_>>().join(" ")
}
