//! What a model's name tells, in the spellings that agents, gateways and clouds give it.

use agent_build_core::pattern;
use agent_build_core::text::Pattern;
use url::Url;

/// Families that only their vendor serves, after whatever a cloud or a gateway puts before them.
static PAID_FAMILY: Pattern = pattern!(
    r"(?:^|[-._:])((?:claude|gemini-|grok-|chatgpt-|gpt-[0-9]|gpt-daybreak).*)$",
    r"|(?:^|[.:])((?:o[0-9]|codex)(?:[-:@].*)?)$",
    r"|^((?:opus|sonnet|haiku|fable)(?:plan|-[0-9].*)?)$",
);
/// Only open models state their size. Many are named after the paid model that they were trained to imitate.
static SIZE: Pattern = pattern!(r"[-_:][0-9]+(\.[0-9]+)?b($|[-_:.])");
/// Bedrock's `-v1:0`, Vertex's `@20250929` and a router's `:variant`.
static SELLERS_SUFFIX: Pattern = pattern!(r"(-v[0-9]+)?([:@].*)?$");
static PAID_HOST: Pattern = pattern!(
    r"(^|\.)(api\.anthropic\.com|api\.openai\.com|api\.x\.ai|(openai|services\.ai|cognitiveservices)\.azure\.com)$",
    r"|^bedrock.*\.(amazonaws\.com|api\.aws)$|(aiplatform|generativelanguage)\.googleapis\.com$",
);

/// The vendor's own name for a model of a paid family. `None` for any other model.
pub fn vendors_name(model: &str) -> Option<String> {
    let model = model.trim().to_lowercase();
    let name = model.rsplit('/').next()?.split('[').next().filter(|name| !SIZE.is_match(name))?;
    let found = PAID_FAMILY.captures(name)?.iter().skip(1).flatten().next()?.as_str();
    // A fine-tuned model costs more than its base.
    if name.starts_with("ft:") {
        return Some(name.to_owned());
    }
    let found = SELLERS_SUFFIX.replace(found, "");
    Some(match found.starts_with("claude") {
        true => found.trim_end_matches("-latest").replace('.', "-"),
        false => found.into_owned(),
    })
}

/// `anthropic/claude-opus-5-6` as Anthropic's API wants it. In `openai/gpt-oss-120b` the prefix is part of the name.
pub fn without_provider(model: &str) -> &str {
    let is_own = |(provider, name): &(&str, &str)| match provider.to_lowercase().as_str() {
        // Only routers write a dot in Claude's versions, and they want the prefix.
        "anthropic" => name.starts_with("claude") && !name.contains('.'),
        "openai" => vendors_name(name).is_some(),
        _ => false,
    };
    model.split_once('/').filter(is_own).map_or(model, |(_, name)| name)
}

pub fn without_date(model: &str) -> &str {
    let without = |shape: &str| {
        let (base, date) = model.split_at_checked(model.len().checked_sub(shape.len())?)?;
        let fits = |(byte, wanted): (u8, u8)| if wanted == b'#' { byte.is_ascii_digit() } else { byte == wanted };
        date.bytes().zip(shape.bytes()).all(fits).then_some(base)
    };
    ["-20######", "-20##-##-##"].into_iter().find_map(without).unwrap_or(model)
}

/// Whether every model at this address is paid for, whatever its name.
pub fn is_paid_host(address: &Url) -> bool {
    address.host_str().is_some_and(|host| PAID_HOST.is_match(host.trim_end_matches('.')))
}

/// Whether the model is known to take the usual levels of effort. Others may refuse a request that names one.
pub fn takes_effort(model: &str) -> bool {
    let Some(name) = vendors_name(model) else { return false };
    let words: Vec<&str> = without_date(&name).split(['-', '.']).collect();
    let version: Vec<u32> = words.iter().filter_map(|word| word.parse().ok()).collect();
    match words[0] {
        _ if words.contains(&"pro") || words.contains(&"chat") => false,
        "claude" => version >= vec![4, 6],
        "gpt" => version >= vec![5],
        "opus" | "opusplan" | "sonnet" | "fable" => version.is_empty(),
        family => matches!(family, "o3" | "o4"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_sellers_spelling_gives_the_vendors_name() {
        for (spelling, name) in [
            ("anthropic/claude-opus-5-6", "claude-opus-5-6"),
            ("Claude-Opus-5-6[1m]", "claude-opus-5-6"),
            ("openrouter/anthropic/claude-opus-5.6:thinking", "claude-opus-5-6"),
            ("us.anthropic.claude-opus-5-6-v1:0", "claude-opus-5-6"),
            ("arn:aws:bedrock:us-east-1:1:inference-profile/global.anthropic.claude-opus-5-6-v1", "claude-opus-5-6"),
            ("vertex_ai/claude-sonnet-4-5@20250929", "claude-sonnet-4-5"),
            ("team-claude-haiku-4-5-latest", "claude-haiku-4-5"),
            ("azure/gpt-6.2-sol", "gpt-6.2-sol"),
            ("openai.gpt-6.2-sol", "gpt-6.2-sol"),
            ("openai/o3", "o3"),
            ("ft:gpt-4.1:acme::1", "ft:gpt-4.1:acme::1"),
            ("opus[1m]", "opus"),
        ] {
            assert_eq!(vendors_name(spelling).as_deref(), Some(name), "{spelling}");
        }
    }

    #[test]
    fn open_models_are_of_no_paid_family() {
        for model in [
            "",
            "é",
            "openai/gpt-oss-120b",
            "gpt2",
            "marco-o1",
            "opus-mt-en",
            "claude/qwen",
            "qwen3-14b-claude-4.5-distill",
        ] {
            assert_eq!(vendors_name(model), None, "{model}");
        }
    }

    #[test]
    fn only_a_providers_own_name_loses_its_prefix() {
        assert_eq!(without_provider("anthropic/claude-opus-5-6"), "claude-opus-5-6");
        assert_eq!(without_provider("OpenAI/gpt-6.2-sol"), "gpt-6.2-sol");
        for model in ["openai/gpt-oss-120b", "anthropic/claude-sonnet-4.5", "bedrock/claude-opus-5-6", "qwen"] {
            assert_eq!(without_provider(model), model);
        }
    }

    #[test]
    fn the_vendors_and_their_clouds_are_paid_hosts() {
        let is_paid = |host: &str| is_paid_host(&format!("https://{host}/v1").parse().unwrap());
        for host in
            ["api.anthropic.com", "eu.api.openai.com", "acme.openai.azure.com", "bedrock-mantle.us-east-1.api.aws"]
        {
            assert!(is_paid(host), "{host}");
        }
        for host in ["localhost:8080", "api.openai.com.example.com", "ec2-1.compute.amazonaws.com"] {
            assert!(!is_paid(host), "{host}");
        }
    }

    #[test]
    fn effort_is_for_the_models_that_reason() {
        for model in ["claude-opus-5", "anthropic/claude-sonnet-4-6", "sonnet", "gpt-5", "gpt-6.2-sol", "o4-mini"] {
            assert!(takes_effort(model), "{model}");
        }
        for model in ["claude-sonnet-4-5", "claude-opus-4-20250514", "gpt-4.1", "gpt-4o", "gpt-5-pro", "qwen", "claude"]
        {
            assert!(!takes_effort(model), "{model}");
        }
    }
}
