version: 1
title: Forum moderation
state:
  post: >-
    Nobody asked for your opinion, you clueless fool. Go away and stop posting
    here.
questions:
  toxic:
    type: noul
    instructions: Is `post` toxic?
    criteria:
      "true": rude or hateful
      "false": civil
  harassment:
    type: noul
    instructions: Does `post` attack a person?
    criteria:
      "true": it picks on someone
      "false": nobody is attacked
  threat:
    type: noul
    instructions: Is `post` a threat?
    criteria:
      "true": it threatens harm
      "false": it threatens nobody
  spam:
    type: noul
    instructions: Is `post` spam?
    criteria:
      "true": an advert or a scam
      "false": a real contribution
  severity:
    type: score
    instructions: How badly does it break the rules?
    criteria: [not at all, a rude tone, abuse or spam, threats or hate]
