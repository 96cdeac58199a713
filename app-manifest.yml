# What the GitHub App needs, and no more. The set-up page creates the App from it, and adds the addresses.
name: agent-build
description: Label an issue, get a reviewed pull request. It never merges.
public: false
default_events:
  - issues
  - issue_comment
  - pull_request
  - pull_request_review
  - check_run
  - status
  - push
default_permissions:
  contents: write # fetch the base, push agent/ branches
  issues: write # comments and labels
  pull_requests: write # open the pull request, answer its reviews
  checks: write # the receipt as a check run, and failed checks
  actions: read # the logs of failed jobs
  statuses: read # failed checks of other CI
  metadata: read # who has write access
