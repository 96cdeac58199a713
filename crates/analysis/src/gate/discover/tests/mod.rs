mod detection;
mod guides;
mod remedies;

use super::*;

/// A tree of `(path, text)`. As in a build, only the text of wanted files is known.
fn tree(entries: &[(&str, &str)]) -> Files {
    let wanted = entries.iter().filter(|(path, _)| WANTED.contains(path));
    Files {
        paths: entries.iter().map(|(path, _)| path.to_string()).collect(),
        texts: wanted.map(|(path, text)| (path.to_string(), text.to_string())).collect(),
    }
}

fn strings(texts: &[&str]) -> Vec<String> {
    texts.iter().map(|text| text.to_string()).collect()
}
