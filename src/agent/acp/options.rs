//! Sets a session's model and effort, where the agent offers a choice.

use agent_client_protocol::v1::schema::{
    SessionConfigKind, SessionConfigOption, SessionConfigOptionCategory, SessionConfigSelect,
    SessionConfigSelectOptions, SessionId, SetSessionConfigOptionRequest,
};

use super::{AgentRequest, Connection, NoticeSender, ask};

pub async fn choose(
    agent: &Connection,
    session: &SessionId,
    mut options: Vec<SessionConfigOption>,
    request: &AgentRequest,
    notices: &NoticeSender,
) -> Result<(), String> {
    let set = |option: &SessionConfigOption, value: &str| {
        SetSessionConfigOptionRequest::new(session.clone(), option.id.clone(), value)
    };
    // An agent that offers no choice of model takes it from its own arguments.
    if let Some(model) = request.model.as_deref()
        && let Some((option, choice)) = find(&options, SessionConfigOptionCategory::Model)
    {
        let current = &*choice.current_value.0;
        if current != model && current.split_once('/').is_none_or(|(_provider, name)| name != model) {
            // The levels of effort depend on the model.
            options = ask(agent, &format!("use the model {model}"), set(option, model)).await?.config_options;
        }
    }
    if let Some(effort) = request.effort
        && let Some((option, choice)) = find(&options, SessionConfigOptionCategory::ThoughtLevel)
        && &*choice.current_value.0 != effort
    {
        if offers(choice, effort) {
            ask(agent, &format!("use the effort {effort}"), set(option, effort)).await?;
        } else {
            notices.activity(&format!("The agent has no effort `{effort}`, and keeps `{}`", choice.current_value.0));
        }
    }
    Ok(())
}

fn find(
    options: &[SessionConfigOption],
    category: SessionConfigOptionCategory,
) -> Option<(&SessionConfigOption, &SessionConfigSelect)> {
    let option = options.iter().find(|option| option.category.as_ref() == Some(&category))?;
    if let SessionConfigKind::Select(choice) = &option.kind { Some((option, choice)) } else { None }
}

fn offers(choice: &SessionConfigSelect, value: &str) -> bool {
    match &choice.options {
        SessionConfigSelectOptions::Ungrouped(options) => options.iter().any(|option| &*option.value.0 == value),
        SessionConfigSelectOptions::Grouped(groups) => {
            groups.iter().flat_map(|group| &group.options).any(|option| &*option.value.0 == value)
        }
        _ => false,
    }
}
