//! Whether text of one colour can be read on another.

/// The least difference in lightness at which text is taken to be readable.
const CONTRAST: f32 = 0.15;

const MIDDLING: [&str; 18] = [
    "red",
    "green",
    "blue",
    "orange",
    "purple",
    "magenta",
    "cyan",
    "teal",
    "brown",
    "gray",
    "grey",
    "olive",
    "violet",
    "lime",
    "gold",
    "pink",
    "lightblue",
    "lightgreen",
];

/// From 0 for black to 1 for white. `None` for a colour that is not known, or that may be transparent.
pub(super) fn lightness(colour: &str) -> Option<f32> {
    let colour = colour.trim().to_ascii_lowercase();
    let Some(digits) = colour.strip_prefix('#') else {
        return match colour.as_str() {
            "black" => Some(0.0),
            "white" => Some(1.0),
            name => MIDDLING.contains(&name).then_some(0.5),
        };
    };
    let digits: Vec<f32> = digits.chars().map(|digit| Some(digit.to_digit(16)? as f32)).collect::<Option<_>>()?;
    let ([red, green, blue] | [red, _, green, _, blue, _]) = digits[..] else { return None };
    Some((0.3 * red + 0.59 * green + 0.11 * blue) / 15.0)
}

pub(super) fn stands_out(text: f32, ground: f32) -> bool {
    (text - ground).abs() >= CONTRAST
}

/// In the light theme and in the dark one.
pub(super) fn shows_on_page(text: f32) -> bool {
    stands_out(text, 1.0) && stands_out(text, 0.07)
}
