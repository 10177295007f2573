version: 1
title: Model routing
state:
  request: >-
    Write a Python function that merges two sorted lists, and add unit tests
    for it.
questions:
  difficulty:
    type: score
    instructions: How much work is `request`?
    criteria: [trivial, easy, several steps, expert work]
  domain:
    type: choice
    instructions: What kind of task is `request`?
    criteria:
      code: programming
      math_or_logic: sums, proofs, puzzles
      writing: stories, essays, letters
      factual_lookup: facts and definitions
      data_analysis: tables and statistics
      chitchat: small talk
  needs_tools:
    type: noul
    instructions: Does `request` need tools?
    criteria:
      "true": search, files or live data
      "false": knowledge is enough
  is_sensitive:
    type: noul
    instructions: Are the stakes high?
    criteria:
      "true": money, law, health or safety
      "false": an everyday matter
