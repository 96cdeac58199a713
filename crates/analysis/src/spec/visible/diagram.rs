//! Finds what is not shown of the code blocks that GitHub draws: diagrams, maps, models and maths.

use agent_build_core::pattern;
use agent_build_core::text::Pattern;

use super::excerpt::Excerpt;
use super::{Cut, colour, maths};

const LEFT_OUT: &str = "(left out, since it may hide text)";

/// The lightness of Mermaid's labels and of its shapes, where a style sets none.
const USUAL_TEXT: f32 = 0.2;
const USUAL_FILL: f32 = 0.93;

/// All that a map or a model is drawn from, beside numbers.
const GEOMETRY: &str = "type coordinates geometry geometries features properties id bbox arcs objects transform scale \
    translate Feature FeatureCollection GeometryCollection Point MultiPoint LineString MultiLineString Polygon \
    MultiPolygon Topology null true false solid endsolid facet endfacet normal outer loop endloop vertex";

enum Drawing {
    Mermaid,
    Geometry,
    Maths,
}

impl Drawing {
    fn of(language: &str) -> Option<Self> {
        match language.to_ascii_lowercase().as_str() {
            "mermaid" | "mermaid-example" | "mmd" => Some(Self::Mermaid),
            "geojson" | "topojson" | "stl" => Some(Self::Geometry),
            "math" => Some(Self::Maths),
            _ => None,
        }
    }
}

pub(super) fn is_drawn(language: &str) -> bool {
    Drawing::of(language).is_some()
}

pub(super) fn hidden(language: &str, block: &Excerpt) -> Vec<Cut> {
    match Drawing::of(language) {
        Some(Drawing::Mermaid) => hidden_in_mermaid(block),
        Some(Drawing::Geometry) => hidden_in_geometry(block),
        Some(Drawing::Maths) => maths::hidden(block, 0..block.text.len()),
        None => Vec::new(),
    }
}

fn hidden_in_mermaid(block: &Excerpt) -> Vec<Cut> {
    static UNDRAWN: Pattern = pattern!(
        // Front matter, directives and comments.
        r"(?mi)\A\s*---[ \t]*\n(?s:.*?)\n[ \t]*---[ \t]*$",
        r"|%%\{(?s:.*?)(?:\}%%|\z)|%%.*|^[ \t]*(?:[%#]|//).*|<!--(?s:.*?)(?:-->|\z)",
        // Words for screen readers.
        r"|\baccDescr\s*\{[^}]*\}?|\bacc(?:Title|Descr)\s*:\s*.*",
    );
    // Tooltips, links and styles. In some kinds of diagram, a line that starts with such a word is drawn.
    static STATEMENT: Pattern = pattern!(
        r"(?mi)(?:^|;)[ \t]*(?:click|callback|links?|properties|details|style|classDef|linkStyle|cssClass)[ \t]+[\w\x22].*",
    );
    static HAS_NO_STATEMENTS: Pattern = pattern!(r"\A\s*(?:journey|mindmap|timeline)[ \t]*\n");
    // In these, `#` starts a comment anywhere, unless it spells a character.
    static HAS_HASH_COMMENTS: Pattern = pattern!(r"(?m)^\s*(?:sequenceDiagram|gantt|journey|timeline)\b");
    static HASH: Pattern = pattern!(r"#\w+;|(#.*)");
    let text = &block.text;
    if may_conceal(text) {
        return block.cut(0..text.len(), LEFT_OUT);
    }
    let mut parts: Vec<_> = UNDRAWN.find_iter(text).map(|found| found.range()).collect();
    if !HAS_NO_STATEMENTS.is_match(text) {
        parts.extend(STATEMENT.find_iter(text).map(|found| found.range()));
    }
    if HAS_HASH_COMMENTS.is_match(text) {
        parts.extend(HASH.captures_iter(text).filter_map(|found| Some(found.get(1)?.range())));
    }
    parts.into_iter().flat_map(|part| block.cut(part, "")).collect()
}

/// Whether a label may be there and not be seen. Which one cannot be told without drawing the diagram.
fn may_conceal(diagram: &str) -> bool {
    static CONCEALING: Pattern = pattern!(
        r"(?i)themeCSS|themeVariables|fontSize|\$\$.*\\|\$\$.*%",
        r"|<[a-z][a-z0-9]*\s[^<>\n]*(?:=|hidden)|<(?:style|script|template|details|dialog|title|svg|math|rp)[\s>]",
    );
    static STYLE: Pattern = pattern!(r"(?m)(?:^|;)[ \t]*(?:style|classDef|linkStyle)[ \t]+\S+[ \t]+([^;\n]*)");
    CONCEALING.is_match(diagram) || STYLE.captures_iter(diagram).any(|found| !is_readable(&found[1]))
}

/// `style` is such as `fill:#f9f,stroke:#333`.
fn is_readable(style: &str) -> bool {
    static PALE: Pattern = pattern!(r"^\s*(?:none|transparent|yellow|light[a-z]+)\s*$");
    static LEGIBLE: Pattern = pattern!(r"^\s*[1-9][0-9]p[xt]\s*$");
    let (mut text, mut fill) = (Some(USUAL_TEXT), Some(USUAL_FILL));
    for (property, value) in style.split(',').filter_map(|declaration| declaration.split_once(':')) {
        match property.trim() {
            "color" => text = colour::lightness(value),
            "fill" if PALE.is_match(value) => fill = Some(USUAL_FILL),
            "fill" => fill = colour::lightness(value),
            "font-size" if LEGIBLE.is_match(value) => {}
            "font-weight" | "font-style" | "rx" | "ry" => {}
            other if other.starts_with("stroke") => {}
            _ => return false,
        }
    }
    text.zip(fill).is_some_and(|(text, fill)| colour::stands_out(text, fill))
}

/// Names and properties are not drawn.
fn hidden_in_geometry(block: &Excerpt) -> Vec<Cut> {
    static TOKEN: Pattern = pattern!(r#""((?:[^"\\\n]|\\.)*)"|([^\s{}\[\],:"]+)"#);
    let words = TOKEN.captures_iter(&block.text).filter_map(|found| found.get(1).or(found.get(2)));
    let is_shape = |word: &str| word.parse::<f64>().is_ok() || GEOMETRY.split(' ').any(|known| known == word);
    words.filter(|word| !is_shape(word.as_str())).flat_map(|word| block.cut(word.range(), "")).collect()
}
