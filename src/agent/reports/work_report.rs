//! Reads the report of an implementer or a test writer.

use std::collections::BTreeMap;

use agent_build_analysis::insight;
use agent_build_analysis::insight::PER_REPORT;

use super::forms::{Commit, Dispute, Exemption, Implementer, Reply, Status, Test};
use super::ids::Ids;
use super::{MAX_COMMAND_BYTES, few, forms, lines, said, shell_command};

pub fn read(report: Implementer, ids: &Ids) -> Result<agent_build_core::WorkReport, String> {
    let insight = |one: forms::Insight| insight::checked(&one.content, &lines(one.steps), &lines(one.tags));
    let mut step_proves = Vec::new();
    if let Some(names) = report.step_proves.filter(|names| said(&names.0)) {
        step_proves = ids.criteria.read("step_proves", &names.0)?;
    }
    Ok(agent_build_core::WorkReport {
        status: match report.status {
            Status::Delivered => agent_build_core::WorkStatus::Delivered,
            Status::Partial => agent_build_core::WorkStatus::Partial { remaining: lines(report.remaining).join("\n") },
            Status::Blocked => agent_build_core::WorkStatus::Blocked,
        },
        summary: report.summary.trim().into(),
        note: report.note.trim().into(),
        proposed_commits: proposed_commits(report.commits)?,
        disputes: disputes(report.disputes, ids)?,
        replies: replies(report.replies, ids)?,
        coverage: agent_build_core::Coverage {
            tests: tests(report.tests, ids)?,
            exempt: exemptions(report.exempt, ids)?,
            ..agent_build_core::Coverage::default()
        },
        step_proves,
        insights: report.insights.into_iter().filter_map(insight).take(PER_REPORT).collect(),
    })
}

fn proposed_commits(commits: Vec<Commit>) -> Result<Vec<agent_build_core::ProposedCommit>, String> {
    let mut proposed_commits = Vec::new();
    for Commit { message, paths } in few("commits", commits)? {
        if said(&message) {
            proposed_commits.push(agent_build_core::ProposedCommit { message, paths });
        } else if !paths.is_empty() {
            return Err("each entry of `commits` needs a `message`".into());
        }
    }
    Ok(proposed_commits)
}

fn disputes(given: Vec<Dispute>, ids: &Ids) -> Result<Vec<agent_build_core::Dispute>, String> {
    let mut disputes = Vec::new();
    for Dispute { finding, evidence } in few("disputes", given)? {
        for finding in ids.findings.read("disputes", &finding.0)? {
            if !said(&evidence) {
                return Err(format!("the dispute of {finding} needs `evidence`"));
            }
            disputes.push(agent_build_core::Dispute { finding, evidence: evidence.clone() });
        }
    }
    Ok(disputes)
}

fn replies(given: Vec<Reply>, ids: &Ids) -> Result<BTreeMap<u32, String>, String> {
    let mut replies: BTreeMap<u32, Vec<String>> = BTreeMap::new();
    for Reply { thread, reply } in few("replies", given)?.filter(|one| said(&one.reply)) {
        for thread in ids.threads.read("replies", &thread.0)? {
            replies.entry(thread.0).or_default().push(reply.clone());
        }
    }
    Ok(replies.into_iter().map(|(thread, parts)| (thread, parts.join("\n\n"))).collect())
}

fn tests(given: Vec<Test>, ids: &Ids) -> Result<Vec<agent_build_core::CriterionTest>, String> {
    let mut tests = Vec::new();
    for Test { criterion, path, command, holds_already } in few("tests", given)? {
        let criteria = ids.criteria.read("tests", &criterion.0)?;
        let command = shell_command("a test's `command`", &command)?
            .ok_or("each entry of `tests` needs a `command`. List a criterion that has no test under `exempt`")?;
        let path = path.trim().trim_start_matches("./");
        for criterion in criteria {
            let (path, command, holds_already) = (path.into(), command.clone(), holds_already == Some(true));
            tests.push(agent_build_core::CriterionTest { criterion, path, command, holds_already });
        }
        // They go into the pull request, once for each criterion.
        if tests.iter().map(|test| test.path.len() + test.command.len()).sum::<usize>() > MAX_COMMAND_BYTES {
            let most = MAX_COMMAND_BYTES / 1024;
            return Err(format!("the paths and commands under `tests` come to more than {most} KiB"));
        }
    }
    Ok(tests)
}

fn exemptions(given: Vec<Exemption>, ids: &Ids) -> Result<Vec<agent_build_core::Exemption>, String> {
    let mut exemptions = Vec::new();
    for Exemption { criterion, reason } in few("exemptions", given)? {
        for criterion in ids.criteria.read("exempt", &criterion.0)? {
            if !said(&reason) {
                return Err(format!("the exemption of {criterion} needs a `reason`"));
            }
            exemptions.push(agent_build_core::Exemption { criterion, reason: reason.clone() });
        }
    }
    Ok(exemptions)
}
