# A sample of format version 1. Every later release must open it whole, so never edit it.
version: 1
title: Sample
model: starter
task: typed_decisions
lang: en
auto_task_detection: true
max_len: 400
head_max_len: 160

state:
  message: Refund 1.10, please   # as the customer wrote it
  amount: 1.10

# What we ask
questions:
  # Labels that YAML 1.1 would mangle
  switch:
    type: choice
    instructions: Which?
    criteria: [yes, no, on, 1.10, 010, true, 2024-01-01]
  level:
    type: score  # lowest first
    instructions: How much?
    criteria:
    - none   # nothing at all
    - some
    option_order: [1, 0]

  sure:
    type: noul
    instructions: Is it so?
    criteria: {true: it is}
    labels: {false: No, true: Yes}

thresholds:
  switch: 0.80
temperatures: {level: 1.5}
cases:
  # from a real ticket
  - state: on
    expect: {switch: 1.10, level: 1, sure: true}
# The end
