# List prices in US dollars per million tokens at the standard speed, as of December 2026.
# Current Claude models are priced from the pinned Claude Code's own cost figures, gpt-6.x from third-party price
# tables, and the rest from the catalogue in the pinned opencode.
# Anthropic's `cache_write` is the five-minute rate; writes to the one-hour cache are priced at it too.
models:
  claude-fable-5: {input: 10, output: 50, cache_read: 1, cache_write: 12.5}
  claude-fable-5-1: {input: 10, output: 50, cache_read: 0.25, cache_write: 12.5}
  claude-fable-5-2: {input: 8, output: 40, cache_read: 0.2, cache_write: 10}
  claude-haiku-4-5: {input: 1, output: 5, cache_read: 0.1, cache_write: 1.25}
  claude-haiku-5-5: {input: 0.1, output: 0.5, cache_read: 0.01, cache_write: 0.125}
  claude-opus-4-1: {input: 15, output: 75, cache_read: 1.5, cache_write: 18.75}
  claude-opus-4-5: {input: 5, output: 25, cache_read: 0.5, cache_write: 6.25}
  claude-opus-4-6: {input: 5, output: 25, cache_read: 0.5, cache_write: 6.25}
  claude-opus-4-7: {input: 5, output: 25, cache_read: 0.5, cache_write: 6.25}
  claude-opus-4-8: {input: 5, output: 25, cache_read: 0.5, cache_write: 6.25}
  claude-opus-5: {input: 5, output: 25, cache_read: 0.5, cache_write: 6.25}
  claude-opus-5-5: {input: 4, output: 20, cache_read: 0.2, cache_write: 5}
  claude-opus-5-6: {input: 4, output: 20, cache_read: 0.2, cache_write: 5}
  claude-sonnet-4-5: {input: 3, output: 15, cache_read: 0.3, cache_write: 3.75}
  claude-sonnet-4-6: {input: 3, output: 15, cache_read: 0.3, cache_write: 3.75}
  claude-sonnet-5: {input: 2, output: 10, cache_read: 0.2, cache_write: 2.5}
  claude-sonnet-5-5: {input: 2, output: 10, cache_read: 0.1, cache_write: 2.5}
  claude-sonnet-5-6: {input: 2, output: 10, cache_read: 0.1, cache_write: 2.5}
  gpt-4.1: {input: 2, output: 8, cache_read: 0.5}
  gpt-4.1-mini: {input: 0.4, output: 1.6, cache_read: 0.1}
  gpt-4.1-nano: {input: 0.1, output: 0.4, cache_read: 0.025}
  gpt-4o: {input: 2.5, output: 10, cache_read: 1.25}
  gpt-4o-2024-05-13: {input: 5, output: 15}
  gpt-4o-mini: {input: 0.15, output: 0.6, cache_read: 0.075}
  gpt-5: {input: 1.25, output: 10, cache_read: 0.125}
  gpt-5-mini: {input: 0.25, output: 2, cache_read: 0.025}
  gpt-5-nano: {input: 0.05, output: 0.4, cache_read: 0.005}
  gpt-5-pro: {input: 15, output: 120}
  gpt-5.1: {input: 1.25, output: 10, cache_read: 0.125}
  gpt-5.2: {input: 1.75, output: 14, cache_read: 0.175}
  gpt-5.2-pro: {input: 21, output: 168}
  gpt-5.3-codex: {input: 1.75, output: 14, cache_read: 0.175}
  gpt-5.3-codex-spark: {input: 1.75, output: 14, cache_read: 0.175}
  gpt-5.4: {input: 2.5, output: 15, cache_read: 0.25}
  gpt-5.4-mini: {input: 0.75, output: 4.5, cache_read: 0.075}
  gpt-5.4-nano: {input: 0.2, output: 1.25, cache_read: 0.02}
  gpt-5.4-pro: {input: 30, output: 180}
  gpt-5.5: {input: 5, output: 30, cache_read: 0.5}
  gpt-5.5-pro: {input: 30, output: 180}
  gpt-5.6: {input: 4, output: 20, cache_read: 0.4, cache_write: 5}
  gpt-5.6-luna: {input: 0.2, output: 1.2, cache_read: 0.02, cache_write: 0.25}
  gpt-5.6-sol: {input: 4, output: 20, cache_read: 0.4, cache_write: 5}
  gpt-5.6-terra: {input: 2, output: 12, cache_read: 0.2, cache_write: 2.5}
  gpt-6-astra: {input: 10, output: 50, cache_read: 1, cache_write: 12.5}
  gpt-6-luna: {input: 0.1, output: 0.5, cache_read: 0.01, cache_write: 0.125}
  gpt-6-sol: {input: 2, output: 10, cache_read: 0.2, cache_write: 2.5}
  gpt-6.1-sol: {input: 2, output: 10, cache_read: 0.1, cache_write: 2.5}
  gpt-6.1-terra: {input: 1, output: 5, cache_read: 0.05, cache_write: 1.25}
  gpt-6.2-astra: {input: 8, output: 40, cache_read: 0.4, cache_write: 10}
  gpt-6.2-sol: {input: 2, output: 10, cache_read: 0.1, cache_write: 2.5}
  gpt-6.3-astra: {input: 8, output: 40, cache_read: 0.4, cache_write: 10}
  o3: {input: 2, output: 8, cache_read: 0.5}
  o3-mini: {input: 1.1, output: 4.4, cache_read: 0.55}
  o3-pro: {input: 20, output: 80}
  o4-mini: {input: 1.1, output: 4.4, cache_read: 0.275}

# A call whose prompt has more than `above` tokens costs this many times as much, from its first token.
long_prompts:
  - above: 100000
    input_times: 5
    output_times: 5
    models: [claude-haiku-5-5]
  - above: 272000
    input_times: 2
    output_times: 1.5
    models:
      - gpt-5.4
      - gpt-5.4-pro
      - gpt-5.5
      - gpt-5.5-pro
      - gpt-5.6
      - gpt-5.6-luna
      - gpt-5.6-sol
      - gpt-5.6-terra
      - gpt-6-astra
      - gpt-6-luna
      - gpt-6-sol
      - gpt-6.1-sol
      - gpt-6.1-terra
      - gpt-6.2-astra
      - gpt-6.2-sol
      - gpt-6.3-astra
