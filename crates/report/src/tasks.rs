//! A plan's tasks: the live checklist, why some are blocked, and what the finished ones came to.

use agent_build_analysis::proof::Failure;
use agent_build_core::outline::{TaskId, TaskStatus};
use agent_build_core::{AttemptView, Cause, ChangedFiles, DroppedPolish, Item, PlanView, TaskState};

use super::task_name::name;
use super::text::{code, fenced, inline};
use super::{View, bullets, counted, document, feature, folded, listed, section, share, stop};

const MAX_BYTES: usize = 16_000;
/// A longer plan shows only the tasks around the one that is under way, and those that are blocked.
const MAX_ROWS: usize = 80;
const MAX_EXPLAINED: usize = 8;

fn plan_of(view: &View) -> Option<(AttemptView<'_>, PlanView<'_>)> {
    view.build.attempt().map(|attempt| (attempt, attempt.plan)).filter(|(_, plan)| !plan.items.is_empty())
}

fn heading(view: &View, plan: PlanView) -> String {
    let counts = view.build.counts();
    let rest = [(counts.blocked, "blocked"), (counts.pending, "to do")];
    let rest: String = rest.iter().filter(|part| part.0 > 0).map(|(count, how)| format!(", {count} {how}")).collect();
    if plan.is_planned() { format!("Tasks: {} of {} done{rest}", counts.done, counts.total) } else { "Polish".into() }
}

/// With a line on those that are left out.
fn rows(plan: PlanView<'_>) -> (Vec<&Item>, String) {
    let items = plan.items;
    let front = items.iter().position(|item| item.spec.status == TaskStatus::Pending).unwrap_or(0);
    let mut ranked: Vec<(usize, &Item)> = items.iter().enumerate().collect();
    let is_urgent = |item: &Item| item.spec.status == TaskStatus::Blocked || plan.current == Some(item);
    ranked.sort_by_key(|(index, item)| (!is_urgent(item), index.abs_diff(front)));
    ranked.truncate(MAX_ROWS);
    ranked.sort_by_key(|(index, _)| *index);
    let more = items.len() - ranked.len();
    (
        ranked.into_iter().map(|(_, item)| item).collect(),
        if more == 0 { String::new() } else { format!("And {more} more.") },
    )
}

fn title(item: &Item, room: usize) -> String {
    let source = item.spec.source.as_deref().filter(|source| ["redefiner", "optimizer", "improver"].contains(source));
    let cause = item.causes.last().map(|cause| match cause {
        Cause::Convention => "convention",
        Cause::Environment => "environment",
        Cause::Logic => "logic",
        Cause::FragileTest => "fragile test",
    });
    let tag = match (source, cause) {
        (Some(source), None) => format!(" _(added by the {source})_"),
        (Some(source), Some(cause)) => format!(" _(added by the {source}; cause: {cause})_"),
        (None, Some(cause)) => format!(" _(redefined; cause: {cause})_"),
        (None, None) => String::new(),
    };
    inline(&item.spec.title, room.min(200)) + &tag
}

pub fn checklist(view: &View) -> String {
    let Some((_, plan)) = plan_of(view) else { return String::new() };
    let (rows, more) = rows(plan);
    let (room, current) = (share(MAX_BYTES / 2, rows.len()), view.build.current_task().map(|task| task.id));
    let line = |item: &&Item| {
        let is_open = |id: &&TaskId| plan.item(id).is_some_and(|other| other.spec.status != TaskStatus::Done);
        let awaited: Vec<String> = item.spec.after.iter().filter(is_open).take(5).map(|id| name(view, id)).collect();
        let (tick, remark) = match item.spec.status {
            TaskStatus::Done => {
                ("x", view.build.branch().commit_of(&item.spec.id).map(|id| format!(" {}", commit(id))))
            }
            TaskStatus::Blocked => (" ", Some(" ⛔ blocked".into())),
            TaskStatus::Pending if current.as_ref() == Some(&item.spec.id) => (" ", Some(" ⏳".into())),
            TaskStatus::Pending => (" ", (!awaited.is_empty()).then(|| format!(" (waits for {})", awaited.join(", ")))),
        };
        let side = plan.feature.side_of(item).map(|side| format!(" ({})", code(side))).unwrap_or_default();
        format!("[{tick}] **{}** {}{side}{}", name(view, &item.spec.id), title(item, room), remark.unwrap_or_default())
    };
    section(&heading(view, plan), document([bullets(rows.iter().map(line)), more]), MAX_BYTES)
}

/// Bare, so that GitHub links it.
pub fn commit(id: &agent_build_core::CommitId) -> &str {
    id.0.get(..12).unwrap_or(&id.0)
}

pub fn blocked(view: &View) -> String {
    let Some((_, plan)) = plan_of(view) else { return String::new() };
    let blocked: Vec<&Item> = plan.items.iter().filter(|item| item.spec.status == TaskStatus::Blocked).collect();
    let bytes = MAX_BYTES / 3 / blocked.len().clamp(1, MAX_EXPLAINED);
    let explain = |item: &&Item| {
        let mut blocks = vec![format!("**{}** {}", name(view, &item.spec.id), title(item, 200))];
        let failures: Vec<Failure> = item.errors.iter().map(|error| Failure::new(error, &view.records)).collect();
        for (index, failure) in failures.iter().enumerate() {
            let earlier = index.checked_sub(1).and_then(|index| failures.get(index));
            let detail = if failure.detail.trim().is_empty() { String::new() } else { fenced(&failure.detail, bytes) };
            blocks.extend(match earlier {
                None => [format!("It {}:", failure.lead), detail],
                Some(earlier) if failure.repeats(earlier) => {
                    ["After a repair, the second error repeated the first:".into(), detail]
                }
                Some(_) => [format!("After a repair it {}, with a different error:", failure.lead), detail],
            });
        }
        blocks.extend(failures.is_empty().then(|| "The plan has it as blocked, so it was not run.".into()));
        document(blocks)
    };
    let more = (blocked.len() > MAX_EXPLAINED).then(|| format!("And {} more.", blocked.len() - MAX_EXPLAINED));
    section("Why tasks are blocked", document(blocked.iter().take(MAX_EXPLAINED).map(explain).chain(more)), MAX_BYTES)
}

/// For the tree that is delivered.
pub fn table(view: &View) -> String {
    let Some((attempt, plan)) = plan_of(view) else { return String::new() };
    let (rows, more) = rows(plan);
    let room = share(MAX_BYTES / 3, rows.len());
    let gate = attempt.last_gate().and_then(|gate| view.records.gate(gate.record));
    let checks = view.reviewed().map_or(&[][..], |reviewed| &reviewed.proof_records.test_audit.checks);
    let result = |command: &String| {
        let is_gated = gate.is_some_and(|gate| gate.tests.iter().any(|run| run.command == *command));
        is_gated
            .then_some(true)
            .or_else(|| checks.iter().find(|check| check.command == *command).map(|check| check.passes))
    };
    let passes = |command: &String| result(command) == Some(true);
    let mut cells = Vec::new();
    for item in rows {
        let id = &item.spec.id;
        let made = match (view.build.branch().commit_of(id), item.spec.status) {
            (Some(id), _) => commit(id),
            (None, TaskStatus::Done) if item.summary.is_empty() => "done before",
            (None, TaskStatus::Done) => "none of its own",
            (None, TaskStatus::Blocked) => "⛔ rolled back",
            (None, TaskStatus::Pending) => "not run",
        };
        let checked = match (item.spec.check.iter().any(passes), item.tests.iter().any(passes), item.is_agreed) {
            _ if item.spec.check.iter().chain(&item.tests).any(|command| result(command) == Some(false)) => {
                "⚠️ its check or a test fails"
            }
            (_, true, true) => "✅ tests, written first",
            (true, true, _) => "✅ check and tests",
            (true, false, _) => "✅ check",
            (false, true, _) => "✅ tests",
            (false, false, _) => "",
        };
        let assessed = attempt.rounds.last().and_then(|round| round.tasks.iter().find(|task| task.id == *id));
        let state = assessed.map_or("", |task| match task.state {
            TaskState::Pass => "pass",
            TaskState::Partial => "⚠️ partial",
            TaskState::Fail => "⚠️ fail",
        });
        let [side, step] = feature::cells(view, attempt, item);
        cells.push([name(view, id), title(item, room), side, made.into(), step, checked.into(), state.into()]);
    }
    let table = filled_columns(["", "Task", "Side", "Commit", "Journey step", "On this tree", "Reviewer"], &cells);
    document([section(&heading(view, plan), document([table, more]), MAX_BYTES), feature::contract(view), files(view)])
}

fn filled_columns<const N: usize>(head: [&str; N], rows: &[[String; N]]) -> String {
    let filled: Vec<usize> = (0..N).filter(|column| rows.iter().any(|row| !row[*column].is_empty())).collect();
    let line = |row: [&str; N]| filled.iter().map(|column| format!("| {} ", row[*column])).collect::<String>() + "|\n";
    let body = rows.iter().map(|row| line(row.each_ref().map(String::as_str)));
    [line(head), line(["---"; N])].into_iter().chain(body).collect()
}

pub fn files(view: &View) -> String {
    let &ChangedFiles { first_few: ref named, count } = view.build.branch().files();
    if count == 0 {
        return String::new();
    }
    let more = (count > named.len()).then(|| format!("And {} more.", count - named.len()));
    let list = super::text::fit(bullets(named.iter().map(|path| code(path)).chain(more)), MAX_BYTES / 4);
    folded(&format!("{} changed", counted(count, "file", "files")), &list)
}

/// Lines for the notes.
pub fn remarks(view: &View) -> Vec<String> {
    let Some(attempt) = view.build.attempt() else { return Vec::new() };
    let (passes, polish) = (attempt.plan.redefinitions, attempt.polish);
    let passes = (passes > 0)
        .then(|| format!("The plan had {}.", counted(passes.into(), "redefinition pass", "redefinition passes")));
    let dropped = polish.dropped.map(|DroppedPolish { stop, findings }| {
        let titles: Vec<&String> = polish.proposed.iter().map(|task| &task.title).collect();
        let tried = if titles.is_empty() { String::new() } else { format!(" It had tried: {}.", listed(&titles)) };
        let found =
            findings.iter().take(3).map(|one| format!(" The reviewer found: {}", inline(&one.claim.problem, 300)));
        let why = stop::why(stop);
        format!(
            "**The polish was dropped** ({why}), so this is the tree that was approved before it.{tried}{}",
            found.collect::<String>()
        )
    });
    let idle = polish.has_found_nothing.then(|| "The polish found nothing to change.".into());
    let skipped = view.base.iter().flat_map(|base| &base.plan).flat_map(|plan| &plan.outline.skipped);
    let skipped: Vec<&String> = skipped.collect();
    let skipped = (!skipped.is_empty()).then(|| {
        let why = "as they are set aside, struck out or in a ticked group";
        format!("These open boxes of the plan were **not built**, {why}: {}.", listed(&skipped))
    });
    [skipped, passes, dropped, idle].into_iter().flatten().collect()
}
