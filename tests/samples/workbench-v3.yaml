# Fitted values with their checkpoints, and aliases, which version 3 adds.
version: 3
model: starter
questions:
  intent:
    type: choice
    instructions: What is the writer asking for?
    criteria: [refund, support, other]
  mood: {type: score, instructions: How pleased is the writer?, criteria: [cross, calm, glad]}
methods:
  intent: {bias: {help: 0.4}}
thresholds: {intent: 0.5, mood: 0.1}
temperatures: {intent: 1.5}
fitted_on:
  intent: {bias: starter, temperature: starter, threshold: [starter, english]}
aliases:
  intent: {help: support}
  mood: {1: cross, 2: calm, 3: glad}
cases:
  - state: It crashes on start.
    expect: {intent: help, mood: cross}
