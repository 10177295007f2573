version: 1
title: Inbound email
state:
  from: accounts@example.com
  subject: Invoice 2291 shows the wrong total
  body: >-
    Hello, the invoice you sent lists twelve seats, but we have ten. Could you
    send a corrected one this week? Thank you.
questions:
  category:
    type: choice
    instructions: Which team is `body` for?
    criteria:
      billing: invoices and payments
      technical: faults and errors
      sales: quotes, demos, buying
      security: scams and break-ins
      hr: jobs, leave, salaries
      other: anything else
  is_spam:
    type: noul
    instructions: Is this email spam?
    criteria:
      "true": unwanted bulk mail
      "false": ordinary mail
  is_phishing:
    type: noul
    instructions: Is this email phishing?
    criteria:
      "true": a trick for logins or money
      "false": an honest message
  urgency:
    type: score
    instructions: How soon must we act?
    criteria: [whenever, within days, right now]
  needs_reply:
    type: noul
    instructions: Should someone write back?
    criteria:
      "true": the sender awaits an answer
      "false": no answer is needed
