version: 1
title: Support ticket triage
state:
  message: >-
    You billed my card twice for March and nobody has answered my last two
    emails. Please send the extra $49 back today, my rent is due tomorrow.
questions:
  intent:
    type: choice
    instructions: What is `message` asking for?
    criteria:
      refund: money back
      technical_help: a fix for a fault
      billing_question: invoices or payments
      information: facts or how-to
      cancellation: to end a plan
      other: anything else
  is_urgent:
    type: noul
    instructions: Is `message` urgent?
    criteria:
      "true": it cannot wait
      "false": there is no hurry
  frustration:
    type: score
    instructions: How upset is the customer?
    criteria: [calm, uneasy, annoyed, furious]
  refund_requested:
    type: noul
    instructions: Do they want a refund?
    criteria:
      "true": they ask for money back
      "false": they do not ask for it
  churn_risk:
    type: noul
    instructions: Might the customer leave?
    criteria:
      "true": they may cancel or switch
      "false": no sign of leaving
