//! Follows a session's updates, for the final message, the activity and the cost.

use std::path::PathBuf;
use std::sync::{Mutex, MutexGuard, PoisonError};

use agent_client_protocol::v1::schema::{ContentBlock, ContentChunk, SessionUpdate, ToolCallStatus, UsageUpdate};

use crate::agent::lines::MAX_LINE_BYTES;
use crate::agent::notices::NoticeSender;
use crate::agent::{AgentRequest, text};

pub struct Updates {
    notices: NoticeSender,
    work_dir: PathBuf,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    /// Until the prompt is sent, updates replay earlier turns.
    started: bool,
    message: String,
    /// A tool was called, so more text starts another message.
    message_ended: bool,
    last_activity: String,
    /// Agents give the cost of the whole session.
    cost_before: Option<f64>,
    cost_now: Option<f64>,
}

impl Updates {
    pub fn new(notices: NoticeSender, request: &AgentRequest) -> Self {
        let state = State { cost_before: request.session.is_none().then_some(0.0), ..State::default() };
        Self { notices, work_dir: request.work_dir.clone(), state: Mutex::new(state) }
    }

    pub fn start_turn(&self) {
        self.state().started = true;
    }

    pub fn read(&self, update: SessionUpdate) {
        let mut state = self.state();
        match update {
            SessionUpdate::UsageUpdate(UsageUpdate { cost: Some(cost), .. }) if cost.currency == "USD" => {
                *(if state.started { &mut state.cost_now } else { &mut state.cost_before }) = Some(cost.amount);
            }
            _ if !state.started => {}
            SessionUpdate::AgentMessageChunk(ContentChunk { content: ContentBlock::Text(chunk), .. }) => {
                if std::mem::take(&mut state.message_ended) {
                    state.message.clear();
                }
                state.message.push_str(&chunk.text);
                // The report comes last, so the start is what can go.
                if state.message.len() > 2 * MAX_LINE_BYTES {
                    let cut = state.message.ceil_char_boundary(state.message.len() - MAX_LINE_BYTES);
                    state.message.drain(..cut);
                }
            }
            SessionUpdate::ToolCall(call) => {
                state.message_ended = true;
                self.show(&mut state, &call.title);
            }
            // Some agents say what a call is about only once it runs.
            SessionUpdate::ToolCallUpdate(call) if call.fields.status != Some(ToolCallStatus::Failed) => {
                self.show(&mut state, call.fields.title.as_deref().unwrap_or_default());
            }
            _ => {}
        }
    }

    pub fn final_message(&self) -> String {
        self.state().message.clone()
    }

    /// None for a resumed session unless the agent said what it had cost before.
    pub fn cost_usd(&self) -> Option<f64> {
        let state = self.state();
        Some(state.cost_now? - state.cost_before?).filter(|cost| cost.is_finite() && *cost >= 0.0)
    }

    fn show(&self, state: &mut State, title: &str) {
        let activity = text::activity(text::relative(title, &self.work_dir));
        if !activity.is_empty() && activity != state.last_activity {
            self.notices.activity(&activity);
            state.last_activity = activity;
        }
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
