//! Reads a reviewer's report.

use agent_build_core::FindingId;

use super::forms::{Assessment, Finding, Reviewer, Severity, Verdict};
use super::ids::Ids;
use super::{few, ids, lines, said, shell_command, tasks};

pub fn read(report: Reviewer, ids: &Ids) -> Result<agent_build_core::Verdict, String> {
    Ok(agent_build_core::Verdict {
        approve: report.verdict == Verdict::Approve,
        criteria: assessments(report.criteria, ids)?,
        tasks: report.tasks.into_iter().map(|task| tasks::assessment(task, ids)).collect::<Result<_, _>>()?,
        findings: claims(few("findings", report.findings)?.collect(), ids)?,
        exercised: lines(report.exercised),
        tests_adequate: report.tests_adequate,
    })
}

/// A criterion that is left out is the reviewer's to answer. The implementer could do nothing about it.
fn assessments(given: Vec<Assessment>, ids: &Ids) -> Result<Vec<agent_build_core::Assessment>, String> {
    let mut assessments = Vec::new();
    for Assessment { id, met, evidence } in given {
        for id in ids.criteria.read("criteria", &id.0)? {
            assessments.push(agent_build_core::Assessment { id, met, evidence: evidence.clone() });
        }
    }
    let mut missing = ids.criteria.all.clone();
    missing.retain(|id| assessments.iter().all(|assessment| assessment.id != *id));
    if !missing.is_empty() {
        let missing = ids::listed(&missing);
        return Err(format!("`criteria` leaves out {missing}. Give every criterion's `id`, `met` and `evidence`."));
    }
    Ok(assessments)
}

fn claims(findings: Vec<Finding>, ids: &Ids) -> Result<Vec<agent_build_core::Claim>, String> {
    let (mut claims, mut unknown_id) = (Vec::new(), None);
    for Finding { id, severity, path, line, problem, evidence, repro } in findings {
        let claim = agent_build_core::Claim {
            restates: None,
            severity: match severity {
                Severity::Blocking => agent_build_core::Severity::Blocking,
                Severity::Minor => agent_build_core::Severity::Minor,
            },
            path: path.trim().trim_start_matches("./").into(),
            line,
            problem,
            evidence: evidence.filter(|text| said(text)),
            repro: shell_command("a finding's `repro`", &repro.unwrap_or_default())?,
            side: None,
        };
        let name = id.map(|id| id.0).unwrap_or_default();
        if let Some(restated) = ids.findings.find(&name) {
            claims
                .extend(restated.into_iter().map(|id| agent_build_core::Claim { restates: Some(id), ..claim.clone() }));
        } else {
            claims.push(claim);
            if said(&name) {
                unknown_id = Some(name);
            }
        }
    }
    // Reviewers number their new findings, and those are kept. But an id may also be a slip for that of an open
    // finding, which would then be cleared.
    let is_restated = |id: &FindingId| claims.iter().any(|claim| claim.restates == Some(*id));
    match unknown_id {
        Some(name) if !ids.open_findings.iter().all(is_restated) => {
            Err(ids::unknown("findings", "finding", &name, &ids.open_findings) + " A new finding has no `id`.")
        }
        _ => Ok(claims),
    }
}
