//! Answers in the three wire formats.

use serde_json::{Value, json};

use crate::proxy::Usage;

pub const MODEL: &str = "answering-model";

#[derive(Clone, Copy, Debug)]
pub enum Wire {
    Messages,
    Responses,
    Chat,
}

pub fn event(data: Value) -> String {
    let name = data["type"].as_str().map(|name| format!("event: {name}\n")).unwrap_or_default();
    format!("{name}data: {data}\n\n")
}

impl Wire {
    pub const ALL: [Self; 3] = [Self::Messages, Self::Responses, Self::Chat];

    pub fn path(self) -> &'static str {
        match self {
            Self::Messages => "/anthropic/v1/messages",
            Self::Responses => "/openai/v1/responses",
            Self::Chat => "/openai/v1/chat/completions",
        }
    }

    pub fn whole(self, text: &str, usage: Usage) -> String {
        json!({"model": MODEL, "content": text, "error": null, "usage": self.usage(usage)}).to_string()
    }

    /// An opening event, one with the text, and those that close the stream.
    pub fn events(self, text: &str, usage: Usage) -> Vec<String> {
        let opening = self.usage(Usage { output: usage.output.min(1), ..usage });
        match self {
            Self::Messages => vec![
                event(json!({"type": "message_start", "message": {"model": MODEL, "usage": opening}})),
                event(json!({"type": "content_block_delta", "delta": {"type": "text_delta", "text": text}})),
                event(json!({"type": "message_delta", "usage": {"output_tokens": usage.output}})),
                event(json!({"type": "message_stop"})),
            ],
            Self::Responses => vec![
                event(json!({"type": "response.created", "response": {"model": MODEL, "usage": null}})),
                event(json!({"type": "response.output_text.delta", "delta": text})),
                event(json!({"type": "response.completed", "response": {"usage": self.usage(usage)}})),
            ],
            Self::Chat => vec![
                event(json!({"model": MODEL, "choices": [{"delta": {}}], "usage": null})),
                event(json!({"choices": [{"delta": {"content": text}, "finish_reason": "stop"}], "usage": null})),
                event(json!({"choices": [], "usage": self.usage(usage)})),
                "data: [DONE]\n\n".to_owned(),
            ],
        }
    }

    fn usage(self, Usage { input, output, cache_read, cache_write }: Usage) -> Value {
        let prompt = input + cache_read + cache_write;
        let details = json!({"cached_tokens": cache_read, "cache_write_tokens": cache_write});
        match self {
            Self::Messages => json!({
                "input_tokens": input,
                "output_tokens": output,
                "cache_read_input_tokens": cache_read,
                "cache_creation_input_tokens": cache_write,
            }),
            Self::Responses => {
                json!({"input_tokens": prompt, "input_tokens_details": details, "output_tokens": output})
            }
            Self::Chat => {
                json!({"prompt_tokens": prompt, "prompt_tokens_details": details, "completion_tokens": output})
            }
        }
    }
}
